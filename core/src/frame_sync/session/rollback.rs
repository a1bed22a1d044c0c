//! The game's state: loading it, rolling it back, saving it and stepping it.
//!
//! One save slot suffices for rollback: we save just before the first predicted frame, and never roll back past it.
//! Further slots only shorten rollbacks.

use super::config::SessionConfig;
use super::saves::Saves;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::{Answer, Load, Request, Save};
use crate::frame_sync::log::{Opening, RoomState, Timeline};
use crate::frame_sync::step::Pass;
use crate::mem::{Arena, clamped_mut, copy};
use crate::net::bump;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LoadState {
    /// The log has not opened.
    Awaiting,
    Downloading {
        slot: u8,
        received: u32,
        len: u32,
    },
    /// The game is to be started, and then loaded from the slot if there is one.
    Starting(Option<u8>),
    Loading(u8),
    Running,
    /// A load failed, so only the relay's snapshot can help.
    Lost,
}

#[derive(Clone, Copy)]
pub(super) enum Task {
    Start,
    Step(Pass),
    Save(u8),
    Load(u8),
}

pub(super) enum Failure {
    Save,
    /// With how many loads in a row have failed.
    Load(u8),
}

#[derive(Default)]
pub(super) struct Counters {
    pub rollbacks: u32,
    pub rollback_depth: u32,
    pub replayed_steps: u32,
    pub resyncs: u32,
}

pub(super) struct Rollback<'m> {
    pub timeline: Timeline<'m>,
    pub saves: Saves<'m>,
    pub counters: Counters,
    load: LoadState,
    confirmed: Frame,
    /// The newest frame that the game has ever been at, and the newest since the log last opened.
    shown: Frame,
    reached: Frame,
    /// Where prediction ends, while only predicted frames are left to step. Then nothing else needs deciding until a
    /// packet comes or time passes.
    predicting_to: Option<Frame>,
    max_prediction: u16,
    step_budget: u16,
    steps_left: u16,
    /// The step budget ran out with frames to go.
    is_catching_up: bool,
    has_opened: bool,
    /// The C interface writes here through a pointer, so it must not move into a table.
    answer: Answer,
    /// The slot that the game was last asked to save to.
    saving_to: u8,
    /// The game failed to save the state that it is at.
    cannot_save: bool,
    load_failures: u8,
}

impl<'m> Rollback<'m> {
    pub(super) const fn memory(config: &SessionConfig<'_>) -> usize {
        Timeline::memory(&config.room.params(), config.local_seats as usize)
            .saturating_add(Saves::memory(config.save_slots, config.room.state_bytes))
    }

    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Option<Self> {
        Some(Self {
            timeline: Timeline::new(arena, config.room.params(), config.local_seats.into())?,
            saves: Saves::new(arena, config.save_slots, config.room.state_bytes)?,
            counters: Counters::default(),
            load: LoadState::Awaiting,
            confirmed: Frame(0),
            shown: Frame(0),
            reached: Frame(0),
            predicting_to: None,
            max_prediction: if config.local_seats == 0 { 0 } else { config.max_prediction },
            step_budget: config.step_budget,
            steps_left: 0,
            is_catching_up: false,
            has_opened: false,
            answer: Answer::Unasked,
            saving_to: 0,
            cannot_save: false,
            load_failures: 0,
        })
    }

    pub(super) fn room(&self) -> &RoomState<'m> {
        &self.timeline.room
    }

    pub(super) fn load_state(&self) -> LoadState {
        self.load
    }

    pub(super) fn confirmed(&self) -> Frame {
        self.confirmed
    }

    pub(super) fn is_catching_up(&self) -> bool {
        self.is_catching_up
    }

    /// How many frames the game may be past the last one with all inputs.
    pub(super) fn prediction(&self) -> u32 {
        u32::from(self.max_prediction).min(2 * self.room().params.window())
    }

    /// Forgets the states of a log that has begun again.
    pub(super) fn restart(&mut self) {
        self.load = LoadState::Awaiting;
        self.saves.clear();
    }

    /// Takes the start of a log, and says whether there was an earlier one.
    pub(super) fn open(&mut self, Opening { frame, state_len }: Opening) -> bool {
        let is_reload = core::mem::replace(&mut self.has_opened, true);
        if is_reload {
            bump(&mut self.counters.resyncs);
        } else {
            (self.confirmed, self.shown) = (frame, frame);
        }
        (self.shown, self.reached, self.cannot_save) = (self.shown.max(frame), frame, false);
        self.load = LoadState::Starting(None);
        if let Some((len, slot)) = state_len.and_then(|len| Some((len, self.saves.claim()?))) {
            self.load = LoadState::Downloading { slot, received: 0, len };
            self.download(&[]);
        }
        is_reload
    }

    /// If a snapshot is arriving, takes its part of `bytes` and gives that part's length.
    pub(super) fn download(&mut self, bytes: &[u8]) -> Option<usize> {
        let LoadState::Downloading { slot, received, len } = &mut self.load else { return None };
        let count = copy(
            clamped_mut(self.saves.buffer(*slot), *received as usize, (*len - *received) as usize),
            bytes,
        );
        *received += count as u32;
        if received == len {
            self.saves.store(*slot, self.timeline.oldest(), *len);
            self.load = LoadState::Starting(Some(*slot));
        }
        Some(count)
    }

    /// Moves on from `Starting` or `Loading`.
    pub(super) fn next_load_task(&mut self) -> Task {
        let task;
        (self.load, task) = match self.load {
            LoadState::Starting(slot) => (slot.map_or(LoadState::Running, LoadState::Loading), Task::Start),
            LoadState::Loading(slot) => (LoadState::Running, Task::Load(slot)),
            other => (other, Task::Start),
        };
        task
    }

    /// Notes that a packet has come or time has passed.
    pub(super) fn reconsider(&mut self) {
        self.predicting_to = None;
    }

    pub(super) fn begin_update(&mut self) {
        (self.steps_left, self.is_catching_up, self.predicting_to) = (self.step_budget, false, None);
    }

    /// A game that updates less often than it ticks is not catching up by stepping what is due.
    pub(super) fn allow_steps(&mut self, steps: u16) {
        self.steps_left = self.steps_left.saturating_add(steps);
    }

    pub(super) fn request(&mut self, task: Task) -> Request<'_> {
        let frame = self.timeline.cursor();
        match task {
            Task::Start => Request::Start(self.timeline.room.game_start(frame)),
            Task::Step(pass) => Request::Step(self.timeline.step(pass)),
            Task::Save(slot) => {
                (self.saving_to, self.answer) = (slot, Answer::NotSaved);
                let buffer =
                    clamped_mut(self.saves.buffer(slot), 0, self.timeline.room.params.state_bytes as usize);
                Request::Save(Save { frame, buffer, answer: &mut self.answer })
            }
            Task::Load(slot) => {
                self.answer = Answer::Loaded;
                Request::Load(Load { frame, state: self.saves.state(slot), answer: &mut self.answer })
            }
        }
    }

    pub(super) fn has_answer(&self) -> bool {
        !matches!(self.answer, Answer::Unasked)
    }

    /// Takes the game's answer to the last save or load.
    pub(super) fn apply_answer(&mut self) -> Result<(), Failure> {
        match core::mem::take(&mut self.answer) {
            Answer::Unasked => {}
            Answer::Saved(len) => self.saves.store(self.saving_to, self.timeline.cursor(), len),
            Answer::Loaded => self.load_failures = 0,
            Answer::NotSaved => {
                self.cannot_save = true;
                return Err(Failure::Save);
            }
            Answer::NotLoaded => {
                (self.load, self.load_failures) = (LoadState::Lost, self.load_failures + 1);
                return Err(Failure::Load(self.load_failures));
            }
        }
        Ok(())
    }

    /// The goal, if nothing has happened since it was set that could change it.
    pub(super) fn known_goal(&self) -> Option<Frame> {
        self.predicting_to.filter(|_| self.timeline.first_incorrect().is_none())
    }

    /// The frame to go back to, after a misprediction or a halt that the game has passed.
    pub(super) fn rollback_frame(&mut self) -> Option<Frame> {
        let cursor = self.timeline.cursor();
        if let Some(frame) = self.timeline.first_incorrect() {
            bump(&mut self.counters.rollbacks);
            self.counters.rollback_depth = (cursor - frame).unsigned_abs();
            return Some(frame);
        }
        self.room().stop().filter(|&stop| cursor > stop && stop >= self.timeline.oldest())
    }

    /// Confirms what it can short of `checkpoint`, gives up all that is older than the newest state there, and gives
    /// the frame.
    pub(super) fn confirm(&mut self, checkpoint: Option<Frame>) -> Frame {
        let (cursor, old) = (self.timeline.cursor(), self.timeline.oldest());
        let confirmed = cursor.min(self.room().playable()).up_to(checkpoint);
        self.confirmed = self.confirmed.max(confirmed);
        let oldest = if confirmed == cursor {
            cursor
        } else {
            self.saves.newest(confirmed).map_or(old, |(_, frame)| frame)
        };
        if oldest != old {
            self.timeline.release(oldest);
            self.saves.drop_before(oldest);
        }
        confirmed
    }

    /// Goes to the newest state at or before `limit`. There is one, unless the log has gone back on a complete frame.
    pub(super) fn rewind(&mut self, limit: Frame) -> Option<Task> {
        let (slot, frame) = self.saves.newest(limit)?;
        self.saves.drop_after(slot, frame);
        self.timeline.rewind(frame);
        self.cannot_save = false;
        Some(Task::Load(slot))
    }

    /// A request to save the state that the game is at, unless that has just failed.
    pub(super) fn save(&mut self) -> Option<Task> {
        (!self.cannot_save).then(|| self.saves.claim().map(Task::Save))?
    }

    /// Sets the frame to step to. `next_input` is the first that lacks this client's inputs.
    pub(super) fn set_goal(&mut self, head: Frame, next_input: Option<Frame>) -> Frame {
        let room = self.room();
        let reach = next_input.map_or(room.complete, |next| next.min(room.complete + self.prediction()));
        let goal = head.min(reach.max(room.complete)).up_to(room.stop());
        self.predicting_to = (self.timeline.cursor() >= room.playable()).then_some(goal);
        goal
    }

    /// The next step towards a `goal` that is ahead, or the save that must come before it.
    pub(super) fn next_step(&mut self, goal: Frame, checkpoint: Option<Frame>) -> Option<Task> {
        // Short of the goal the game has not halted, so every complete frame may be played.
        let (cursor, playable) = (self.timeline.cursor(), self.room().complete);
        if cursor >= playable {
            let saved = self.saves.latest();
            // Saves are spread evenly over the predicted frames.
            let is_due = saved.is_none_or(|saved| (cursor - saved) * self.saves.count() >= goal - playable);
            if saved != Some(cursor)
                && (is_due || checkpoint == Some(cursor))
                && let Some(save) = self.save()
            {
                return Some(save);
            }
            // A prediction with no save behind it could not be undone.
            saved?;
        }
        if cursor >= self.reached {
            self.is_catching_up = self.steps_left == 0;
            self.steps_left = self.steps_left.checked_sub(1)?;
            self.reached = cursor + 1;
        }
        let again = if cursor < self.confirmed { Pass::AfterConfirmation } else { Pass::Again };
        let pass = if cursor < self.shown { again } else { Pass::First };
        if pass != Pass::First {
            bump(&mut self.counters.replayed_steps);
        }
        (self.shown, self.cannot_save) = (self.shown.max(cursor + 1), false);
        Some(Task::Step(pass))
    }
}

//! The game's state: loading it, rolling it back, saving it and stepping it.
//!
//! One save slot suffices for rollback: we save just before the first predicted frame, and never roll back past it.
//! Further slots only shorten rollbacks.

use super::config::SessionConfig;
use super::overload::Overload;
use super::saves::Saves;
use super::transfer::{Download, Transfer};
use crate::features::ADAPTIVE;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::{Answer, Load, Request, Save};
use crate::frame_sync::log::{Opening, RoomState, Timeline};
use crate::frame_sync::step::Pass;
use crate::mem::Arena;
use crate::net::bump;

#[derive(Clone, Copy)]
pub(super) enum LoadState {
    /// The log has not opened.
    Awaiting,
    Downloading(Download),
    /// The game is to be started, and then loaded from the slot if there is one.
    Starting(Option<u8>),
    Loading(u8),
    /// The game is to save the snapshot again, to show its own digest of it.
    Checking(u8),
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
    /// With how many loads in a row have failed, and whether this one gave a state with the wrong digest.
    Load(u8, bool),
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
    pub transfer: Transfer<'m>,
    pub counters: Counters,
    pub overload: [Overload; ADAPTIVE as usize],
    load: LoadState,
    /// Where the log last opened, and the game's own digest that the snapshot there has yet to show.
    opened_at: Frame,
    unchecked: Option<u64>,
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
    /// The room's count of rematches, once a log has opened.
    game: Option<u8>,
    /// The C interface writes here through a pointer, so it must not move into a table.
    answer: Answer,
    /// The slot that the game was last asked to save to, and whether with its own digest.
    saving_to: (u8, bool),
    /// The game failed to save the state that it is at.
    cannot_save: bool,
    load_failures: u8,
}

impl<'m> Rollback<'m> {
    pub(super) const fn memory(config: &SessionConfig<'_>) -> usize {
        Timeline::memory(&config.room.params(), config.local_seats as usize)
            .saturating_add(Saves::memory(config.save_slots, config.room.state_bytes))
            .saturating_add(Transfer::memory(config.room.state_bytes))
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Self {
        Self {
            timeline: Timeline::new(arena, config.room.params(), config.local_seats.into()),
            saves: Saves::new(arena, config.save_slots, config.room.state_bytes),
            transfer: Transfer::new(arena, config.room.state_bytes),
            counters: Counters::default(),
            overload: core::array::from_fn(|_| Overload::new()),
            load: LoadState::Awaiting,
            opened_at: Frame(0),
            unchecked: None,
            confirmed: Frame(0),
            shown: Frame(0),
            reached: Frame(0),
            predicting_to: None,
            max_prediction: if config.local_seats == 0 { 0 } else { config.max_prediction },
            step_budget: config.step_budget,
            steps_left: 0,
            is_catching_up: false,
            game: None,
            answer: Answer::Unasked,
            saving_to: (0, false),
            cannot_save: false,
            load_failures: 0,
        }
    }

    pub(super) fn room(&self) -> &RoomState<'m> {
        &self.timeline.room
    }

    pub(super) fn load_state(&self) -> LoadState {
        self.load
    }

    /// Whether the stream has got past the opening and the snapshot.
    pub(super) fn is_reading_log(&self) -> bool {
        !matches!(self.load, LoadState::Awaiting | LoadState::Downloading(_))
    }

    pub(super) fn confirmed(&self) -> Frame {
        self.confirmed
    }

    pub(super) fn opened_at(&self) -> Frame {
        self.opened_at
    }

    pub(super) fn is_catching_up(&self) -> bool {
        self.is_catching_up
    }

    /// How many frames the game may be past the last one with all inputs.
    pub(super) fn prediction(&self) -> u32 {
        let limit = self.overload.first().map_or(u16::MAX, |overload| overload.limit);
        u32::from(self.max_prediction.min(limit)).min(2 * self.room().params.window())
    }

    /// The furthest that the game may go towards `head`.
    pub(super) fn reach(&self, head: Frame) -> Frame {
        let (room, prediction) = (self.room(), self.prediction());
        // Lockstep waits for the log even where it has every input, since the relay may yet fill one.
        if head <= room.complete + prediction || self.max_prediction == 0 {
            return head.min(room.complete + prediction);
        }
        head.min(self.timeline.known(head) + prediction).min(room.complete + 2 * room.params.window())
    }

    /// Forgets the states of a log that has begun again.
    pub(super) fn restart(&mut self) {
        (self.load, self.predicting_to) = (LoadState::Awaiting, None);
        self.saves.clear();
    }

    /// Makes the next log count as another game's.
    pub(super) fn forget_game(&mut self) {
        self.game = None;
    }

    /// Takes the start of a log, and says whether there was an earlier one of the same game.
    #[inline(never)]
    pub(super) fn open(
        &mut self,
        Opening { frame, state_len, is_compressed, own_digest, .. }: Opening,
    ) -> bool {
        let is_reload = self.game.replace(self.timeline.room.rematches) == self.game;
        if is_reload {
            bump(&mut self.counters.resyncs);
        } else {
            (self.confirmed, self.shown) = (frame, frame);
            self.saves.begin_game();
        }
        (self.shown, self.reached, self.cannot_save) = (self.shown.max(frame), frame, false);
        (self.load, self.opened_at, self.unchecked) = (LoadState::Starting(None), frame, None);
        if let Some((len, slot)) = state_len.and_then(|len| Some((len, self.saves.claim()?))) {
            (self.load, self.unchecked) =
                (LoadState::Downloading(Download::new(slot, len, is_compressed)), own_digest);
            // An empty state is whole at once.
            _ = self.download(&[]);
        }
        is_reload
    }

    /// While a snapshot is arriving, takes its part of `bytes` and gives that part's length. `None` if it makes no sense.
    #[inline(never)]
    pub(super) fn download(&mut self, bytes: &[u8]) -> Option<usize> {
        let LoadState::Downloading(download) = &mut self.load else { return None };
        let Download { slot, state_len, .. } = *download;
        let count = self.transfer.download(download, bytes, self.saves.buffer(slot, state_len))?;
        if download.received == download.len() {
            self.saves.store(slot, self.opened_at, state_len, None);
            if self.unchecked.is_none() {
                self.saves.offer_evidence(slot, self.opened_at);
            }
            self.load = LoadState::Starting(Some(slot));
        }
        Some(count)
    }

    /// Moves on from `Starting`, `Loading` or `Checking`.
    pub(super) fn next_load_task(&mut self) -> Task {
        let task;
        (self.load, task) = match self.load {
            LoadState::Starting(slot) => (slot.map_or(LoadState::Running, LoadState::Loading), Task::Start),
            LoadState::Loading(slot) if self.unchecked.is_some() => {
                (LoadState::Checking(slot), Task::Load(slot))
            }
            LoadState::Loading(slot) => (LoadState::Running, Task::Load(slot)),
            LoadState::Checking(slot) => (LoadState::Running, Task::Save(slot)),
            other => (other, Task::Start),
        };
        task
    }

    /// Notes that a packet has come, time has passed or the game has sent a command.
    pub(super) fn reconsider(&mut self) {
        self.predicting_to = None;
    }

    /// Takes the microseconds since the last rendered frame, if this update begins another.
    pub(super) fn begin_update(&mut self, micros: Option<u32>) {
        if let (Some(micros), Some(overload)) = (micros, self.overload.first_mut()) {
            overload.observe(micros, self.timeline.room.params.tick.micros(), self.is_catching_up);
        }
        (self.steps_left, self.is_catching_up, self.predicting_to) = (self.step_budget, false, None);
    }

    /// A game that updates less often than it ticks is not catching up by stepping what is due.
    pub(super) fn allow_steps(&mut self, steps: u16) {
        self.steps_left = self.steps_left.saturating_add(steps);
    }

    #[inline(always)]
    pub(super) fn request(
        &mut self,
        task: Task,
        is_checkpoint: impl FnOnce(Frame, &RoomState<'_>) -> bool,
    ) -> Request<'_> {
        let frame = self.timeline.cursor();
        match task {
            Task::Start => Request::Start(self.timeline.room.game_start(frame)),
            Task::Step(pass) => Request::Step(self.timeline.step(pass)),
            Task::Save(slot) => {
                let wants_digest = self.unchecked.is_some() || is_checkpoint(frame, self.room());
                (self.saving_to, self.answer) = ((slot, wants_digest), Answer::NotSaved);
                let buffer = self.saves.buffer(slot, self.timeline.room.params.state_bytes);
                Request::Save(Save { frame, wants_digest, buffer, answer: &mut self.answer })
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
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn apply_answer(&mut self) -> Result<(), Failure> {
        match core::mem::take(&mut self.answer) {
            Answer::Unasked => {}
            Answer::Saved(len, digest) => {
                let ((slot, was_asked), frame) = (self.saving_to, self.timeline.cursor());
                self.saves.store(slot, frame, len, was_asked.then_some(digest));
                if let Some(agreed) = self.unchecked.take() {
                    if digest != Some(agreed) {
                        return Err(self.lose(true));
                    }
                    self.load_failures = 0;
                    self.saves.offer_evidence(slot, frame);
                }
            }
            Answer::Loaded if self.unchecked.is_some() => {}
            Answer::Loaded => self.load_failures = 0,
            Answer::NotSaved if self.unchecked.is_none() => {
                self.cannot_save = true;
                return Err(Failure::Save);
            }
            // The relay could not check such a snapshot, so the fault may well be in its bytes.
            Answer::NotSaved | Answer::NotLoaded => return Err(self.lose(self.unchecked.is_some())),
        }
        Ok(())
    }

    fn lose(&mut self, is_snapshot_bad: bool) -> Failure {
        (self.load, self.load_failures) = (LoadState::Lost, self.load_failures + 1);
        Failure::Load(self.load_failures, is_snapshot_bad)
    }

    /// The goal, if nothing has happened since it was set that could change it.
    pub(super) fn known_goal(&self) -> Option<Frame> {
        self.predicting_to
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
    #[cfg_attr(target_os = "none", inline(never))]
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
        self.saves.drop_after(slot);
        self.timeline.rewind(frame);
        self.cannot_save = false;
        Some(Task::Load(slot))
    }

    /// A request to save the state that the game is at, unless that has just failed.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn save(&mut self) -> Option<Task> {
        (!self.cannot_save).then(|| self.saves.claim().map(Task::Save))?
    }

    /// A request to save the confirmed state that the game is at, in place of any earlier save of it.
    pub(super) fn save_checkpoint(&mut self) -> Option<Task> {
        self.saves.clear();
        self.save()
    }

    /// Sets the frame to step to. `next_input` is the first that lacks this client's inputs.
    pub(super) fn set_goal(&mut self, head: Frame, next_input: Option<Frame>) -> Frame {
        let room = self.room();
        let reach = next_input.map_or(room.complete, |next| self.reach(head.min(next)));
        let goal = head.min(reach.max(room.complete)).up_to(room.stop());
        self.predicting_to = (self.timeline.cursor() >= room.playable()).then_some(goal);
        goal
    }

    /// The next step towards a `goal` that is ahead, or the save that must come before it.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn next_step(
        &mut self,
        goal: Frame,
        checkpoint: impl FnOnce(&RoomState<'_>) -> Option<Frame>,
    ) -> Option<Task> {
        // Short of the goal the game has not halted, so every complete frame may be played.
        let (cursor, playable) = (self.timeline.cursor(), self.room().complete);
        if cursor >= playable {
            let saved = self.saves.latest();
            // Saves are spread evenly over the predicted frames.
            let is_due = saved.is_none_or(|saved| (cursor - saved) * self.saves.count() >= goal - playable);
            if saved != Some(cursor)
                && (is_due || checkpoint(self.room()) == Some(cursor))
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
        self.overload.iter_mut().for_each(|overload| overload.count_step(pass != Pass::First));
        match pass {
            Pass::First => self.shown = cursor + 1,
            _ => bump(&mut self.counters.replayed_steps),
        }
        self.cannot_save = false;
        Some(Task::Step(pass))
    }
}

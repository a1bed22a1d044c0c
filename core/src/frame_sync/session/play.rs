//! Deciding what the game does next: roll back, save, or step.
//!
//! One rule makes a single slot enough: while the game's own state is confirmed no older one is needed, and it
//! is saved just before the first guess. Further slots only shorten rollbacks.

use core::ops::ControlFlow::{self, Break, Continue};

use super::checkpoints::Reload;
use super::tape::Cut;
use super::{Session, Stage};
use crate::frame_sync::error::CloseReason;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::{Answer, Load, Request, Save};
use crate::frame_sync::step::Pass;
use crate::frame_sync::traffic::bump;
use crate::mem::part_mut;

/// Failed loads in a row that end a session.
const LOAD_FAILURES: u8 = 3;
/// Pongs that a client wants before it enters.
const ENTRY_SAMPLES: u8 = 3;

#[derive(Clone, Copy)]
enum Task {
    Start,
    Step(Pass),
    Save(u8),
    Load(u8),
    Record(Cut),
}

#[derive(Default)]
pub(super) struct Progress {
    pub is_open: bool,
    pub confirmed: Frame,
    /// The newest frame that the game has ever been at, and the newest since it was last opened.
    pub shown: Frame,
    reached: Frame,
    /// Where guessing ends, while only guesses are left to step. Then nothing else needs deciding until a packet
    /// comes or time passes.
    pub guessing_to: Option<Frame>,
    pub steps_left: u16,
    /// The step budget ran out with frames to go.
    pub is_hurried: bool,
    /// The slot that the game was last asked to save to.
    saving_to: u8,
    answer: Answer,
    /// The game failed to save the state that it is at.
    cannot_save: bool,
    load_failures: u8,
}

impl Progress {
    pub(super) fn open(&mut self, frame: Frame) {
        if !core::mem::replace(&mut self.is_open, true) {
            (self.confirmed, self.shown) = (frame, frame);
        }
        (self.shown, self.reached, self.cannot_save) = (self.shown.max(frame), frame, false);
    }
}

impl Session<'_> {
    /// The next thing for the game to do. Poll until `None`, doing each before polling again.
    pub fn poll_request(&mut self) -> Option<Request<'_>> {
        self.take_answer();
        let task = self.next_task()?;
        let frame = self.timeline.cursor();
        Some(match task {
            Task::Start => Request::Start(self.timeline.ledger.game_start(frame)),
            Task::Step(pass) => Request::Step(self.timeline.step(pass)),
            Task::Save(slot) => {
                (self.progress.saving_to, self.progress.answer) = (slot, Answer::NotSaved);
                let buffer =
                    part_mut(self.saves.buffer(slot), 0, self.timeline.ledger.shape.state_bytes as usize);
                Request::Save(Save { frame, buffer, answer: &mut self.progress.answer })
            }
            Task::Load(slot) => {
                self.progress.answer = Answer::Loaded;
                Request::Load(Load {
                    frame,
                    state: self.saves.state(slot),
                    answer: &mut self.progress.answer,
                })
            }
            Task::Record(cut) => Request::Record(self.entry(cut)?),
        })
    }

    #[inline(always)]
    pub(super) fn take_answer(&mut self) {
        if !matches!(self.progress.answer, Answer::Unasked) {
            self.heed_answer();
        }
    }

    fn heed_answer(&mut self) {
        match core::mem::take(&mut self.progress.answer) {
            Answer::Unasked => {}
            Answer::Saved(len) => self.saves.store(self.progress.saving_to, self.timeline.cursor(), len),
            Answer::NotSaved => (self.progress.cannot_save, self.news.save_failed) = (true, true),
            Answer::Loaded => self.progress.load_failures = 0,
            Answer::NotLoaded => self.lose_state(),
        }
    }

    /// The game's state is unknown, so only the relay's snapshot can help.
    fn lose_state(&mut self) {
        warning!("the game could not load its state");
        (self.stage, self.is_live) = (Stage::Lost, false);
        if self.checkpoints.reload != Reload::Asked {
            self.checkpoints.reload = Reload::Now;
        }
        self.progress.load_failures += 1;
        if self.progress.load_failures == LOAD_FAILURES {
            self.close(CloseReason::LoadFailed);
        }
    }

    fn next_task(&mut self) -> Option<Task> {
        match self.stage {
            _ if self.closed.is_some() => None,
            Stage::Starting(slot) if self.timeline.ledger.is_started() => {
                self.tape.note_opening(slot, self.timeline.floor(), self.timeline.ledger.adoptions);
                self.stage = slot.map_or(Stage::Running, Stage::Loading);
                Some(Task::Start)
            }
            Stage::Loading(slot) => {
                self.stage = Stage::Running;
                Some(Task::Load(slot))
            }
            Stage::Starting(_) => self.rest(),
            Stage::Running => {
                let goal = match self.progress.guessing_to {
                    Some(goal) if self.timeline.stale().is_none() => goal,
                    _ => match self.settle() {
                        Break(task) => return task,
                        Continue(goal) => goal,
                    },
                };
                self.move_on(goal)
            }
            Stage::Awaiting | Stage::Downloading { .. } | Stage::Lost => None,
        }
    }

    /// Deals with all that comes before a step, and then gives the frame to step to.
    fn settle(&mut self) -> ControlFlow<Option<Task>, Frame> {
        self.progress.guessing_to = None;
        loop {
            if let Some(cut) = self.next_cut() {
                return Break(Some(Task::Record(cut)));
            }
            let cursor = self.timeline.cursor();
            if let Some(stale) = self.timeline.stale() {
                bump(&mut self.counters.rollbacks);
                self.counters.rollback_depth = (cursor - stale).unsigned_abs();
                return Break(self.rewind(stale));
            }
            if let Some(stop) =
                self.timeline.ledger.stop().filter(|&stop| cursor > stop && stop >= self.timeline.floor())
            {
                return Break(self.rewind(stop));
            }
            let (playable, checkpoint) = (self.timeline.ledger.playable(), self.due_checkpoint());
            let confirmed = cursor.min(playable).up_to(checkpoint);
            self.release(confirmed);
            if self.is_blocked {
                let before = self.channel.inbox.unread(&self.channel.inbox_bytes).len();
                self.read_log();
                if self.channel.inbox.unread(&self.channel.inbox_bytes).len() < before {
                    continue;
                }
            }
            if checkpoint == Some(confirmed) {
                let slot = self
                    .saves
                    .newest(confirmed)
                    .filter(|&(_, frame)| frame == confirmed)
                    .map(|(slot, _)| slot);
                match slot {
                    None if cursor > confirmed => return Break(self.rewind(confirmed)),
                    None if !self.progress.cannot_save => return Break(self.saves.claim().map(Task::Save)),
                    _ => self.pass_checkpoint(confirmed, slot),
                }
                continue;
            }
            let has_room = self.seats.give(self.pacer.head, &mut self.timeline, &mut self.channel);
            if self.timeline.stale().is_some() {
                continue;
            }
            // Without wrong guesses nothing moves the oldest save on, so the timeline would fill up.
            if (self.is_blocked || !has_room) && self.timeline.floor() < confirmed {
                return Break(self.rewind(confirmed));
            }
            let goal = self.goal();
            self.progress.guessing_to = (cursor >= playable).then_some(goal);
            return Continue(goal);
        }
    }

    /// Gives up all that is older than the newest state at or before `confirmed`.
    fn release(&mut self, confirmed: Frame) {
        self.progress.confirmed = self.progress.confirmed.max(confirmed);
        let (cursor, old) = (self.timeline.cursor(), self.timeline.floor());
        let floor = match confirmed == cursor {
            true => cursor,
            false => self.saves.newest(confirmed).map_or(old, |(_, frame)| frame),
        };
        if floor != old {
            self.timeline.release(floor);
            self.saves.drop_before(floor);
        }
    }

    fn rewind(&mut self, limit: Frame) -> Option<Task> {
        let Some((slot, frame)) = self.saves.newest(limit) else {
            // Only a log that goes back on a sealed frame leads here.
            self.close(CloseReason::BadLog);
            return None;
        };
        self.saves.drop_after(slot, frame);
        self.timeline.rewind(frame);
        self.progress.cannot_save = false;
        Some(Task::Load(slot))
    }

    /// The frame that the game should be stepped to.
    pub(super) fn goal(&self) -> Frame {
        let ledger = &self.timeline.ledger;
        let prediction = self.prediction();
        let reach =
            self.seats.next_frame().map_or(ledger.sealed, |next| next.min(ledger.sealed + prediction));
        self.pacer.head.min(reach.max(ledger.sealed)).up_to(ledger.stop())
    }

    fn move_on(&mut self, goal: Frame) -> Option<Task> {
        let cursor = self.timeline.cursor();
        if cursor >= goal {
            return self.rest();
        }
        // Short of the goal the game has not halted, so all that is sealed may be played.
        let playable = self.timeline.ledger.sealed;
        if cursor >= playable {
            let saved = self.saves.latest();
            // Saves are spread evenly over the guessed frames.
            let is_due = saved.is_none_or(|saved| (cursor - saved) * self.saves.count() >= goal - playable);
            if saved != Some(cursor)
                && (is_due || self.due_checkpoint() == Some(cursor))
                && !self.progress.cannot_save
                && let Some(slot) = self.saves.claim()
            {
                return Some(Task::Save(slot));
            }
            // A guess with no save behind it could not be undone.
            saved?;
        }
        let progress = &mut self.progress;
        if cursor >= progress.reached {
            progress.is_hurried = progress.steps_left == 0;
            progress.steps_left = progress.steps_left.checked_sub(1)?;
            progress.reached = cursor + 1;
        }
        let again = if cursor < progress.confirmed { Pass::AfterConfirmation } else { Pass::Again };
        let pass = if cursor < progress.shown { again } else { Pass::First };
        if pass != Pass::First {
            bump(&mut self.counters.replayed_steps);
        }
        (progress.shown, progress.cannot_save) = (progress.shown.max(cursor + 1), false);
        Some(Task::Step(pass))
    }

    /// There is nothing to step. If that is because the whole log has been played, it is time to enter.
    fn rest(&mut self) -> Option<Task> {
        if !self.is_live && self.has_whole_log() && self.channel.sync.samples() >= ENTRY_SAMPLES {
            match self.seats.is_spectator() {
                true => self.is_live = true,
                false => self.seats.ask_to_enter(&mut self.channel),
            }
        }
        None
    }

    pub(super) fn has_whole_log(&self) -> bool {
        self.channel.at_end && self.channel.inbox.is_empty()
    }
}

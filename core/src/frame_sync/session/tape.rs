//! Which part of the confirmed history a recording game is handed next.

use super::{Session, Stage};
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::Entry;

#[derive(Clone, Copy)]
pub(super) enum Cut {
    Start(Frame),
    Step(Frame),
    Snapshot(u8, Frame),
    Adopted(u8, Frame),
    Checkpoint,
    End,
}

#[derive(Default)]
pub(super) struct Tape {
    is_on: bool,
    /// The first frame not yet recorded; `None` before the start is.
    next: Option<Frame>,
    /// A snapshot to record before anything overwrites its slot.
    snapshot: Option<Cut>,
    last_snapshot: Frame,
    /// The room's count of adoptions, as of the last opening.
    adoptions: u8,
    owes_agreement: bool,
    has_ended: bool,
}

impl Tape {
    pub(super) fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    /// Whether the log must wait, because another verdict would overwrite the last.
    pub(super) fn is_behind(&self) -> bool {
        self.owes_agreement
    }

    pub(super) fn note_agreement(&mut self) {
        self.owes_agreement = self.is_on;
    }

    pub(super) fn offer_keyframe(&mut self, slot: u8, frame: Frame, interval: u32) {
        if self.is_on && frame >= self.last_snapshot + interval.max(1) {
            self.snapshot = Some(Cut::Snapshot(slot, frame));
        }
    }

    /// Notes that the game is set to the state at `frame`. A recording needs that if it has not got so far, or if its
    /// frames do not lead there.
    pub(super) fn note_opening(&mut self, slot: Option<u8>, frame: Frame, adoptions: u8) {
        let is_adopted = core::mem::replace(&mut self.adoptions, adoptions) != adoptions;
        self.snapshot = slot.filter(|_| self.is_on).and_then(|slot| match self.next {
            Some(next) if next >= frame => is_adopted.then_some(Cut::Adopted(slot, frame)),
            _ => Some(Cut::Snapshot(slot, frame)),
        });
    }
}

impl Session<'_> {
    pub(super) fn next_cut(&mut self) -> Option<Cut> {
        if !self.tape.is_on || self.tape.has_ended || self.stage != Stage::Running {
            return None;
        }
        let ending = self.ending();
        let (tape, floor) = (&mut self.tape, self.timeline.floor());
        let Some(next) = tape.next else {
            (tape.next, tape.last_snapshot) = (Some(floor), floor);
            return Some(Cut::Start(floor));
        };
        let skips_to_snapshot =
            matches!(tape.snapshot, Some(Cut::Snapshot(_, frame)) if frame == floor && next <= floor);
        // The log can seal any number of frames at once. Those beyond the timeline wait for the game's steps.
        if !skips_to_snapshot && next < self.timeline.ledger.playable() && self.timeline.holds(next) {
            tape.next = Some(next + 1);
            Some(Cut::Step(next))
        } else if let Some(cut @ (Cut::Snapshot(_, frame) | Cut::Adopted(_, frame))) = tape.snapshot.take() {
            (tape.next, tape.last_snapshot) = (Some(next.max(frame)), frame);
            Some(cut)
        } else if core::mem::take(&mut tape.owes_agreement) {
            Some(Cut::Checkpoint)
        } else {
            tape.has_ended = ending.is_some();
            tape.has_ended.then_some(Cut::End)
        }
    }

    pub(super) fn entry(&self, cut: Cut) -> Option<Entry<'_>> {
        Some(match cut {
            Cut::Start(frame) => Entry::Start(self.timeline.ledger.game_start(frame)),
            Cut::Step(frame) => Entry::Step(self.timeline.view(frame)),
            Cut::Snapshot(slot, frame) => Entry::Snapshot { frame, state: self.saves.state(slot) },
            Cut::Adopted(slot, frame) => Entry::Adopted { frame, state: self.saves.state(slot) },
            Cut::Checkpoint => {
                self.checkpoints.agreed.map(|(frame, digest)| Entry::Checkpoint { frame, digest })?
            }
            Cut::End => Entry::End(self.ending()?),
        })
    }
}

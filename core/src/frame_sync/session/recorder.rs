//! Chooses the next replay entry.

use super::rollback::Rollback;
use super::saves::Kept;
use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::{Ending, Entry};
use crate::frame_sync::log::Timeline;

/// An entry that does not borrow yet.
#[derive(Clone, Copy)]
pub(super) enum PendingEntry {
    Start(Frame),
    Step(Frame),
    Snapshot(u8, Frame),
    Adopted(u8, Frame),
    Checkpoint,
    End,
}

impl PendingEntry {
    pub(super) fn entry<'a>(
        self,
        rollback: &'a Rollback<'_>,
        agreed: Option<(Frame, Digest)>,
        ending: Option<Ending>,
    ) -> Option<Entry<'a>> {
        Some(match self {
            Self::Start(frame) => Entry::Start(rollback.room().game_start(frame)),
            Self::Step(frame) => Entry::Step(rollback.timeline.view(frame)),
            Self::Snapshot(slot, frame) => Entry::Snapshot { frame, state: rollback.saves.state(slot) },
            Self::Adopted(slot, frame) => Entry::Adopted { frame, state: rollback.saves.state(slot) },
            Self::Checkpoint => agreed.map(|(frame, digest)| Entry::Checkpoint { frame, digest })?,
            Self::End => Entry::End(ending?),
        })
    }
}

#[derive(Default)]
pub(super) struct Recorder {
    /// The first frame not yet recorded; `None` before the start is.
    next: Option<Frame>,
    /// A snapshot to record before anything overwrites its slot.
    snapshot: Option<PendingEntry>,
    last_snapshot: Frame,
    /// The room's count of adoptions, as of the last opening.
    adoptions: u8,
    /// While this is set the log must wait, because another verdict would overwrite the last.
    pub owes_checkpoint: bool,
    has_ended: bool,
}

impl Recorder {
    /// Takes an agreed state, if a snapshot is due.
    pub(super) fn offer(&mut self, agreed: Option<Kept>, interval: u32) {
        if let Some(Kept { slot, frame, .. }) =
            agreed.filter(|kept| kept.frame >= self.last_snapshot + interval.max(1))
        {
            self.snapshot = Some(PendingEntry::Snapshot(slot, frame));
        }
    }

    /// Notes that the game is set to the state in `slot`. A recording needs that if it has not got so far, or if its
    /// frames do not lead there.
    pub(super) fn note_opening(&mut self, slot: Option<u8>, timeline: &Timeline<'_>) {
        let (frame, adoptions) = (timeline.oldest(), timeline.room.adoptions);
        let is_adopted = core::mem::replace(&mut self.adoptions, adoptions) != adoptions;
        self.snapshot = slot.and_then(|slot| match self.next {
            Some(next) if next >= frame => is_adopted.then_some(PendingEntry::Adopted(slot, frame)),
            _ => Some(PendingEntry::Snapshot(slot, frame)),
        });
    }

    pub(super) fn next(&mut self, timeline: &Timeline<'_>, is_ended: bool) -> Option<PendingEntry> {
        use PendingEntry::*;
        let oldest = (!self.has_ended).then(|| timeline.oldest())?;
        let Some(next) = self.next else {
            (self.next, self.last_snapshot) = (Some(oldest), oldest);
            return Some(Start(oldest));
        };
        let skips_to_snapshot =
            matches!(self.snapshot, Some(Snapshot(_, frame)) if frame == oldest && next <= oldest);
        // The log can complete any number of frames at once. Those beyond the timeline wait for the game's steps.
        if !skips_to_snapshot && next < timeline.room.playable() && timeline.holds(next) {
            self.next = Some(next + 1);
            Some(Step(next))
        } else if let Some(entry @ (Snapshot(_, frame) | Adopted(_, frame))) = self.snapshot.take() {
            (self.next, self.last_snapshot) = (Some(next.max(frame)), frame);
            Some(entry)
        } else if core::mem::take(&mut self.owes_checkpoint) {
            Some(Checkpoint)
        } else {
            self.has_ended = is_ended;
            is_ended.then_some(End)
        }
    }
}

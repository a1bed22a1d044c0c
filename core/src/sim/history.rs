//! One history of a room that changes hosts. No relay has all of it, so it is joined from its players' recordings.

use std::boxed::Box;
use std::collections::VecDeque;
use std::vec::Vec;

use crate::frame_sync::{Entry, Frame, Session, Start, Status, Step};

/// An entry with its own copy of the bytes that it borrowed.
struct OwnedEntry(Entry<'static>, [Vec<u8>; 2]);

/// `entry` with other bytes, and those that it had.
fn swap_bytes<'a, 'b>(entry: Entry<'a>, [first, second]: [&'b [u8]; 2]) -> (Entry<'b>, [&'a [u8]; 2]) {
    match entry {
        Entry::Start(start) => (Entry::Start(Start { settings: first, ..start }), [start.settings, &[]]),
        Entry::Step(step @ Step { cells, commands: [logged, _], .. }) => {
            (Entry::Step(Step { cells: first, commands: [second, &[]], ..step }), [cells, logged])
        }
        Entry::Snapshot { frame, state } => (Entry::Snapshot { frame, state: first }, [state, &[]]),
        Entry::Adopted { frame, state } => (Entry::Adopted { frame, state: first }, [state, &[]]),
        Entry::Checkpoint { frame, digest } => (Entry::Checkpoint { frame, digest }, [&[]; 2]),
        Entry::End(ending) => (Entry::End(ending), [&[]; 2]),
    }
}

/// What one player has recorded, and a new host could still undo.
#[derive(Default)]
pub(super) struct Pending {
    entries: VecDeque<OwnedEntry>,
    /// Of the game that they belong to.
    seed: Option<u64>,
}

impl Pending {
    pub(super) fn push(&mut self, entry: Entry<'_>) {
        if let Entry::Start(start) = entry {
            // The player was rewound, or is in another game.
            self.entries.clear();
            self.seed = Some(start.seed);
        }
        let (entry, bytes) = swap_bytes(entry, [&[]; 2]);
        self.entries.push_back(OwnedEntry(entry, bytes.map(Vec::from)));
    }
}

/// How far a game's history has been given.
#[derive(Clone, Copy)]
struct Progress {
    seed: u64,
    next_step: Frame,
    snapshot: Option<Frame>,
    adopted: Option<Frame>,
    checkpoint: Option<Frame>,
    has_ended: bool,
}

pub(super) struct History {
    recorder: Box<dyn FnMut(Entry<'_>)>,
    game: Option<Progress>,
}

impl History {
    pub(super) fn new(recorder: impl FnMut(Entry<'_>) + 'static) -> Self {
        Self { recorder: Box::new(recorder), game: None }
    }

    /// Takes those of a player's entries that are durable, and gives the recorder any that it has not had.
    pub(super) fn take(&mut self, pending: &mut Pending, session: &Session<'_>) {
        let is_durable = |owned: &mut OwnedEntry| match (owned.0, session.status()) {
            (_, Status::Ended(_)) => true,
            (Entry::Step(step), Status::Playing | Status::Paused) => step.frame() < session.durable_frame(),
            (entry, _) => !matches!(entry, Entry::Step(_)),
        };
        while let Some(OwnedEntry(entry, bytes)) = pending.entries.pop_front_if(is_durable) {
            if self.advance(pending.seed, entry) {
                (self.recorder)(swap_bytes(entry, bytes.each_ref().map(Vec::as_slice)).0);
            }
        }
    }

    /// Says whether `entry`, of the game with this seed, comes next.
    fn advance(&mut self, seed: Option<u64>, entry: Entry<'_>) -> bool {
        let game = match (entry, &mut self.game) {
            (_, Some(game)) if Some(game.seed) == seed => game,
            (
                Entry::Start(Start { seed, frame: next_step, .. }),
                None | Some(Progress { has_ended: true, .. }),
            ) => {
                let (snapshot, adopted, checkpoint) = (None, None, None);
                self.game =
                    Some(Progress { seed, next_step, snapshot, adopted, checkpoint, has_ended: false });
                return true;
            }
            _ => return false,
        };
        let next_step = game.next_step;
        let is_later = |last: &mut Option<Frame>, frame| {
            let is_later = frame <= next_step && last.is_none_or(|last| last < frame);
            *last = if is_later { Some(frame) } else { *last };
            is_later
        };
        match entry {
            Entry::Step(step) if step.frame() == next_step => {
                game.next_step += 1;
                true
            }
            Entry::Snapshot { frame, .. } => is_later(&mut game.snapshot, frame),
            Entry::Adopted { frame, .. } => is_later(&mut game.adopted, frame),
            Entry::Checkpoint { frame, .. } => is_later(&mut game.checkpoint, frame),
            Entry::End(ending) if ending.frame <= next_step => !core::mem::replace(&mut game.has_ended, true),
            _ => false,
        }
    }
}

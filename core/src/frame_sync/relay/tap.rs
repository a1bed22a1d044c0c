//! Reading a relay's log as the game's history.

use core::mem::replace;

use super::Relay;
use super::log::Log;
use super::store::Store;
use crate::auth::Digest;
use crate::frame_sync::config::RoomConfig;
use crate::frame_sync::error::ConfigError;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::{Ending, Entry};
use crate::frame_sync::log::Timeline;
use crate::frame_sync::step::Pass;
use crate::frame_sync::wire::migration::Term;
use crate::frame_sync::wire::record::Record;
use crate::frame_sync::wire::{self, Item};
use crate::mem::{Arena, total};

/// Reads a [`Relay`]'s confirmed history, to record it or to run the game on the server.
///
/// Drain it after each [`Relay::advance`]. If it falls so far behind that the log is gone, it goes on from the relay's
/// snapshot. From a [`Node`](crate::frame_sync::Node)'s relay it gives only durable frames, and after a change of host
/// it starts again at that relay's first snapshot.
pub struct Tap<'m> {
    timeline: Timeline<'m>,
    /// The offset of the next record, once it has opened.
    offset: Option<u32>,
    has_started: bool,
    /// The frame of the last snapshot given.
    snapshot: Option<Frame>,
    /// The relay's count of adoptions, as of the last one given.
    adoptions: u8,
    /// The room's count of rematches, and the relay's term.
    game: (u8, Option<Term>),
    ending: Option<Ending>,
}

#[cfg(feature = "std")]
impl Tap<'static> {
    /// Like [`Tap::new`], but allocates its own memory.
    pub fn owned(room: &RoomConfig<'_>) -> Result<Self, ConfigError> {
        Self::new_in(room, Arena::Heap)
    }
}

impl<'m> Tap<'m> {
    /// The size of the block that [`Tap::new`] needs. It may have any alignment.
    pub const fn memory_bytes(room: &RoomConfig<'_>) -> usize {
        total(&[Timeline::memory(&room.params(), 0)])
    }

    /// A tap for a relay with these rules.
    pub fn new(room: &RoomConfig<'_>, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::new_in(room, Arena::new(memory))
    }

    fn new_in(room: &RoomConfig<'_>, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        room.check()?;
        ConfigError::check_memory(&arena, Self::memory_bytes(room))?;
        Ok(Self {
            timeline: Timeline::new(&mut arena, room.params(), 0),
            offset: None,
            has_started: false,
            snapshot: None,
            adoptions: 0,
            game: (0, None),
            ending: None,
        })
    }

    /// The next entry. A snapshot that is ahead of the steps so far, or before the first, must be loaded; the
    /// others, like checkpoints and adoptions, come a little after their frame.
    pub fn poll_entry<'a>(&'a mut self, relay: &'a Relay<'_>) -> Option<Entry<'a>> {
        let Log { store, room, closed_at, durable_offset, .. } = &relay.room.log;
        let game = (room.rematches, store.lineage().map(|lineage| lineage.end.term));
        store.has_snapshot.then_some(())?;
        if replace(&mut self.game, game) != game {
            (self.offset, self.has_started, self.snapshot, self.ending) = (None, false, None, None);
        }
        let current = store.current();
        if replace(&mut self.adoptions, store.adoptions()) != store.adoptions() && self.has_started {
            self.snapshot = Some(current.frame).filter(|&frame| frame <= self.timeline.cursor());
            return Some(Entry::Adopted { frame: current.frame, state: state_in(store)? });
        }
        let new_snapshot = current.state_len.is_some() && self.snapshot != Some(current.frame);
        let mut unread = match self.offset.and_then(|offset| store.log_from(offset)) {
            Some(unread) => unread,
            None => {
                self.open(store.current_opening())?;
                if new_snapshot && !replace(&mut self.has_started, true) {
                    return Some(Entry::Start(self.timeline.room.game_start(current.frame)));
                }
                self.offset = Some(current.cut);
                if new_snapshot {
                    return self.take_snapshot(store);
                }
                store.log_from(current.cut)?
            }
        };
        let cursor = self.timeline.cursor();
        if self.timeline.oldest() != cursor {
            self.timeline.release(cursor);
        }
        let undurable_len = durable_offset.map_or(0, |durable| store.behind(durable));
        loop {
            if !self.has_started && self.timeline.room.is_started() {
                self.has_started = true;
                return Some(Entry::Start(self.timeline.room.game_start(cursor)));
            } else if cursor < self.timeline.room.playable() {
                return Some(Entry::Step(self.timeline.step(Pass::First)));
            } else if self.ending.is_some() {
                return self.ending.take().map(Entry::End);
            } else if unread.len() <= undurable_len {
                // The steps before a snapshot may not be durable yet.
                return (new_snapshot && current.frame <= cursor).then(|| self.take_snapshot(store))?;
            }
            let read = self.read_record(&mut unread, *closed_at);
            debug_assert!(read.is_some(), "{unread:?} cannot follow the log");
            if let Some((frame, digest)) = read? {
                return Some(Entry::Checkpoint { frame, digest });
            }
        }
    }

    /// Starts over from the two records that open a stream.
    #[cold]
    fn open(&mut self, opening: &[u8]) -> Option<()> {
        let layout = self.timeline.room.layout();
        let (settings, len) = Record::read(opening, layout).ok()?;
        let (Record::Begin(body), _) = Record::read(opening.get(len..)?, layout).ok()? else { return None };
        self.timeline.apply(&settings)?;
        self.timeline.begin(body).map(drop)
    }

    fn take_snapshot<'a>(&mut self, store: &'a Store<'_>) -> Option<Entry<'a>> {
        let frame = *self.snapshot.insert(store.current().frame);
        Some(Entry::Snapshot { frame, state: state_in(store)? })
    }

    /// Moves past the first record of `unread`, and gives the checkpoint that it settles, if any.
    fn read_record(&mut self, unread: &mut &[u8], closed_at: Option<u32>) -> Option<Option<(Frame, Digest)>> {
        let (item, len) = wire::split(unread, self.timeline.room.layout()).ok()?;
        (*unread, self.offset) = (unread.get(len..)?, Some(self.offset?.wrapping_add(len as u32)));
        let record = match item {
            Item::Inputs(inputs) => return self.timeline.advance(&inputs).map(|()| None),
            Item::Other { kind, body } => Record::read_body(kind, body)?,
        };
        self.timeline.apply(&record)?;
        let Record::Verdict { frame, digest } = record else { return Some(None) };
        let (digest, end) = (digest.copied(), self.timeline.room.end);
        self.ending = end
            .filter(|&(last, _)| last == frame && self.offset == closed_at)
            .map(|(frame, reason)| Ending { frame, digest, reason });
        Some(digest.map(|digest| (frame, digest)))
    }
}

/// The state in a relay's snapshot.
fn state_in<'a>(store: &'a Store<'_>) -> Option<&'a [u8]> {
    let opening = store.current_opening();
    opening.get(opening.len() - store.current().state_len.unwrap_or(0) as usize..)
}

summary!(Tap<'_>, |it| frame: it.timeline.cursor());

//! Reading a relay's log as the game's history.

use super::Relay;
use super::log::Log;
use crate::frame_sync::config::RoomConfig;
use crate::frame_sync::error::ConfigError;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::{Ending, Entry};
use crate::frame_sync::log::Timeline;
use crate::frame_sync::step::Pass;
use crate::frame_sync::wire::migration::Term;
use crate::frame_sync::wire::record::Record;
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
        if core::mem::replace(&mut self.game, game) != game {
            (self.offset, self.has_started, self.snapshot, self.ending) = (None, false, None, None);
        }
        let current = store.current();
        let state = || {
            let opening = store.current_opening();
            opening.get(opening.len() - current.state_len.unwrap_or(0) as usize..)
        };
        if core::mem::replace(&mut self.adoptions, store.adoptions()) != store.adoptions() && self.has_started
        {
            self.snapshot = Some(current.frame).filter(|&frame| frame <= self.timeline.cursor());
            return Some(Entry::Adopted { frame: current.frame, state: state()? });
        }
        let new_snapshot = current.state_len.is_some() && self.snapshot != Some(current.frame);
        loop {
            let timeline = &mut self.timeline;
            let Some((offset, log)) = self.offset.and_then(|offset| Some((offset, store.log_from(offset)?)))
            else {
                let opening = store.current_opening();
                let (settings, len) = Record::read(opening, timeline.room.layout()).ok()?;
                let (Record::Begin(body), _) =
                    Record::read(opening.get(len..)?, timeline.room.layout()).ok()?
                else {
                    return None;
                };
                timeline.apply(&settings)?;
                timeline.begin(body)?;
                if new_snapshot && !core::mem::replace(&mut self.has_started, true) {
                    return Some(Entry::Start(self.timeline.room.game_start(current.frame)));
                }
                self.offset = Some(current.cut);
                if new_snapshot {
                    break;
                }
                continue;
            };
            let cursor = timeline.cursor();
            if timeline.oldest() != cursor {
                timeline.release(cursor);
            }
            if timeline.room.is_started() && !core::mem::replace(&mut self.has_started, true) {
                return Some(Entry::Start(self.timeline.room.game_start(cursor)));
            } else if cursor < timeline.room.playable() {
                return Some(Entry::Step(self.timeline.step(Pass::First)));
            } else if let Some(ending) = self.ending.take() {
                return Some(Entry::End(ending));
            }
            let is_durable = durable_offset.is_none_or(|durable| store.behind(durable) < log.len());
            let Ok((record, len)) = Record::read(if is_durable { log } else { &[] }, timeline.room.layout())
            else {
                // The steps before a snapshot may not be durable yet.
                (new_snapshot && current.frame <= cursor).then_some(())?;
                break;
            };
            let applied = timeline.apply(&record);
            debug_assert!(applied.is_some(), "{record:?} cannot follow the log");
            applied?;
            self.offset = Some(offset.wrapping_add(len as u32));
            if let Record::Verdict { frame, digest } = record {
                let digest = digest.copied();
                let is_last = self.offset == *closed_at;
                self.ending = timeline
                    .room
                    .end
                    .filter(|&(last, _)| is_last && last == frame)
                    .map(|(frame, reason)| Ending { frame, digest, reason });
                if let Some(digest) = digest {
                    return Some(Entry::Checkpoint { frame, digest });
                }
            }
        }
        self.snapshot = Some(current.frame);
        Some(Entry::Snapshot { frame: current.frame, state: state()? })
    }
}

summary!(Tap<'_>, |it| frame: it.timeline.cursor());

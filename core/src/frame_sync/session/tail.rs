//! The end of the log as this client has it, kept for a new host who has less.

use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::inputs::Layout;
use crate::frame_sync::wire::migration::{Lineage, Position};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, clamped, larger, table_bytes};

pub(crate) struct Tail<'m> {
    /// A ring whose length is a power of two, indexed by the log's offset.
    ring: Table<'m, u8>,
    len: u32,
    /// `None` in a room that cannot move.
    lineage: Option<Lineage>,
    /// Where the stream is being read. After a reload that is short of the end, which the relay may count on us to keep.
    cursor: u32,
}

/// Two windows of the busiest play.
const fn ring_len(params: &RoomParams) -> usize {
    let commands = 2 * (params.seat_count() + 1) * params.command_bytes as usize;
    larger(2 * params.window as usize * Layout::of(params).record_bytes() + commands, 256).next_power_of_two()
}

impl<'m> Tail<'m> {
    pub(super) const fn memory(params: &RoomParams) -> usize {
        table_bytes::<u8>(ring_len(params))
    }

    pub(super) fn new(arena: &mut Arena<'m>, params: &RoomParams) -> Self {
        Self { ring: arena.table(ring_len(params)), len: 0, lineage: None, cursor: 0 }
    }

    pub(crate) fn lineage(&self) -> Option<Lineage> {
        self.lineage
    }

    pub(super) fn end(&self) -> Position {
        self.lineage.unwrap_or_default().end
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.lineage.is_some_and(|lineage| lineage.end.offset == self.cursor)
    }

    /// Where in the log the stream has got to, with `unread` bytes still in the inbox.
    pub(super) fn received(&self, unread: usize) -> Option<Position> {
        Some(Position { offset: self.cursor.wrapping_add(unread as u32), ..self.lineage?.end })
    }

    pub(super) fn clear(&mut self) {
        (self.lineage, self.len) = (None, 0);
    }

    /// Takes the start of a stream, and says whether it goes on from what is here without a gap.
    pub(super) fn open(&mut self, start: Option<Lineage>) -> bool {
        let is_within = |start: Lineage| start.end.term == self.end().term && start.end <= self.end();
        let is_kept = self.lineage.is_some() && start.is_some_and(is_within);
        if !is_kept {
            (self.lineage, self.len) = (start, 0);
        }
        self.cursor = start.unwrap_or_default().end.offset;
        is_kept
    }

    /// Takes the stream's next record, and says whether it is new.
    pub(super) fn push(&mut self, record: &Record<'_>, bytes: &[u8]) -> bool {
        let (is_new, mask) = (self.is_at_end(), self.ring.len().wrapping_sub(1));
        if let Some(lineage) = self.lineage.as_mut().filter(|_| is_new) {
            if let Record::Term { term, .. } = *record {
                lineage.begin(term);
            }
            for &byte in bytes {
                self.ring
                    .get_mut(lineage.end.offset as usize & mask)
                    .into_iter()
                    .for_each(|place| *place = byte);
                lineage.end.offset = lineage.end.offset.wrapping_add(1);
            }
            self.len = (self.len + bytes.len() as u32).min(self.ring.len() as u32);
        }
        self.cursor = self.cursor.wrapping_add(bytes.len() as u32);
        is_new
    }

    pub(crate) fn len(&self) -> u32 {
        self.len
    }

    /// The bytes from `offset` to the end, in two parts, if they are kept.
    pub(crate) fn from(&self, offset: u32) -> Option<[&[u8]; 2]> {
        let len = Some(self.end().offset.wrapping_sub(offset)).filter(|&len| len <= self.len)? as usize;
        let first = clamped(&self.ring, offset as usize & self.ring.len().wrapping_sub(1), len);
        Some([first, clamped(&self.ring, 0, len - first.len())])
    }
}

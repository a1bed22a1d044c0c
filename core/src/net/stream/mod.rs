//! Reliable byte streams, and the buffers at their ends.

mod assembler;
mod window;

pub(crate) use assembler::Assembler;
pub(super) use window::SendWindow;

use bytemuck::{Pod, Zeroable};

use super::packet::Segment;
use crate::codec::Writer;
use crate::mem::{Arena, Table, clamped, clamped_mut, shift, table_bytes};

/// The most unacknowledged bytes in a stream.
pub(crate) const MAX_WINDOW: usize = 16 << 10;

/// What a stream's receiver tells its sender.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ack {
    pub offset: u16,
    pub is_blocked: bool,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Cursors {
    assembler: Assembler,
    /// The unread part of the inbox.
    read: u16,
    whole: u16,
    /// The unacknowledged part of the outbox.
    queued: u32,
}

/// An inbox and an outbox for each of several connections. One that does not exist is empty and full.
pub(crate) struct Streams<'m> {
    cursors: Table<'m, Cursors>,
    bytes: Table<'m, u8>,
    inbox_len: u32,
    outbox_len: u32,
}

impl<'m> Streams<'m> {
    pub(crate) fn empty() -> Self {
        Self { cursors: Table::Lent(&mut []), bytes: Table::Lent(&mut []), inbox_len: 0, outbox_len: 0 }
    }

    pub(crate) const fn memory(count: usize, inbox_len: usize, outbox_len: usize) -> usize {
        table_bytes::<Cursors>(count)
            .saturating_add(table_bytes::<u8>(count.saturating_mul(inbox_len + outbox_len)))
    }

    pub(crate) fn new(arena: &mut Arena<'m>, count: usize, inbox_len: usize, outbox_len: usize) -> Self {
        let (cursors, bytes) =
            (arena.table(count), arena.table(count.saturating_mul(inbox_len + outbox_len)));
        Self { cursors, bytes, inbox_len: inbox_len as u32, outbox_len: outbox_len as u32 }
    }

    pub(crate) fn inbox_len(&self) -> usize {
        self.inbox_len as usize
    }

    fn start(&self, index: usize) -> usize {
        index * (self.inbox_len + self.outbox_len) as usize
    }

    pub(crate) fn reset(&mut self, index: usize) {
        if let Some(cursors) = self.cursors.get_mut(index) {
            *cursors = Cursors::zeroed();
        }
    }

    /// Empties the inbox, for a stream that begins again.
    pub(crate) fn restart_inbox(&mut self, index: usize) {
        if let Some(cursors) = self.cursors.get_mut(index) {
            *cursors = Cursors { queued: cursors.queued, ..Cursors::zeroed() };
        }
    }

    pub(crate) fn ack(&self, index: usize) -> Ack {
        let ack = |it: &Cursors| Ack {
            offset: it.assembler.ack(),
            is_blocked: u32::from(it.whole - it.read) > self.inbox_len / 2,
        };
        self.cursors.get(index).map(ack).unwrap_or_default()
    }

    /// Stores as much of `segment` as fits, and says whether there is more to read for it.
    pub(crate) fn store(&mut self, index: usize, segment: Segment<'_>) -> bool {
        let start = self.start(index);
        let Some(Cursors { assembler, read, whole, .. }) = self.cursors.get_mut(index) else { return false };
        let inbox = clamped_mut(&mut self.bytes, start, self.inbox_len as usize);
        if *read > 0 {
            shift(inbox, usize::from(*read)..usize::from(*whole) + assembler.reach(), 0);
            (*read, *whole) = (0, *whole - *read);
        }
        let added = assembler.store(segment, inbox.get_mut(usize::from(*whole)..).unwrap_or_default());
        *whole += added as u16;
        added > 0
    }

    /// Whether all of `segment` has arrived, and nothing after it.
    pub(crate) fn ends_with(&self, index: usize, segment: Segment<'_>) -> bool {
        segment.offset.wrapping_add(segment.bytes.len() as u16) == self.ack(index).offset
    }

    pub(crate) fn has_unread(&self, index: usize) -> bool {
        self.cursors.get(index).is_some_and(|it| it.read < it.whole)
    }

    pub(crate) fn unread(&self, index: usize) -> &[u8] {
        self.cursors
            .get(index)
            .map_or(&[], |it| self.inbox(index, it.read.into(), (it.whole - it.read).into()))
    }

    /// Where [`Streams::unread`] starts in the inbox. What has been read stays there until the next store.
    pub(crate) fn read_position(&self, index: usize) -> usize {
        self.cursors.get(index).map_or(0, |it| it.read.into())
    }

    pub(crate) fn inbox(&self, index: usize, start: usize, len: usize) -> &[u8] {
        clamped(&self.bytes, self.start(index) + start, len)
    }

    /// The offset in the stream of the first byte that has not been read.
    pub(crate) fn read_offset(&self, index: usize) -> u16 {
        self.ack(index).offset.wrapping_sub(self.unread(index).len() as u16)
    }

    pub(crate) fn consume(&mut self, index: usize, len: usize) {
        if let Some(it) = self.cursors.get_mut(index) {
            it.read += len.min((it.whole - it.read).into()) as u16;
        }
    }

    /// Queues what `write` produces, if all of it fits.
    pub(crate) fn push(&mut self, index: usize, write: impl FnOnce(&mut Writer<'_>)) -> bool {
        let start = self.start(index) + self.inbox_len as usize;
        let Some(Cursors { queued, .. }) = self.cursors.get_mut(index) else { return false };
        let mut out = Writer::new(clamped_mut(
            &mut self.bytes,
            start + *queued as usize,
            (self.outbox_len - *queued) as usize,
        ));
        write(&mut out);
        out.finish().map(|len| *queued += len as u32).is_some()
    }

    pub(crate) fn unacked(&self, index: usize) -> &[u8] {
        let queued = self.cursors.get(index).map_or(0, |it| it.queued as usize);
        clamped(&self.bytes, self.start(index) + self.inbox_len as usize, queued)
    }

    /// The free bytes in the outbox.
    pub(crate) fn remaining(&self, index: usize) -> usize {
        self.cursors.get(index).map_or(0, |it| (self.outbox_len - it.queued) as usize)
    }

    /// Forgets the oldest `len` bytes of the outbox.
    pub(crate) fn settle(&mut self, index: usize, len: usize) {
        let start = self.start(index) + self.inbox_len as usize;
        if let Some(Cursors { queued, .. }) = self.cursors.get_mut(index).filter(|_| len > 0) {
            shift(&mut self.bytes, start + len..start + *queued as usize, start);
            *queued = queued.saturating_sub(len as u32);
        }
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;
    use crate::math::Rng;
    use std::vec::Vec;

    #[test]
    fn any_order_of_overlapping_segments_gives_the_stream() {
        let mut rng = Rng::new(1);
        let stream: Vec<u8> = (0..80_000).map(|_| rng.next_u32() as u8).collect();
        let (mut streams, mut got) = (Streams::new(&mut Arena::Heap, 2, 200, 9), Vec::<u8>::new());
        while got.len() < stream.len() {
            let start = (got.len() + rng.below(300) as usize).saturating_sub(40);
            streams.store(
                1,
                Segment { offset: start as u16, bytes: clamped(&stream, start, rng.below(24) as usize) },
            );
            let taken = clamped(streams.unread(1), 0, rng.below(30) as usize);
            got.extend(taken);
            streams.consume(1, taken.len());
        }
        assert_eq!(got, stream);
    }
}

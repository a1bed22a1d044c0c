//! Reliable byte streams, and the buffers at their ends.

mod assembler;
mod inbox;
mod outbox;
mod state;
mod window;

pub(crate) use assembler::Assembler;
pub(crate) use inbox::{Ack, Inbox};
pub(crate) use outbox::Outbox;
pub(super) use state::{Incoming, StreamState};
pub(super) use window::SendWindow;

use bytemuck::{Pod, Zeroable};

use super::packet::Segment;
use crate::codec::Writer;
use crate::mem::{Arena, Table, clamped, clamped_mut, table_bytes};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Cursors {
    inbox: Inbox,
    outbox: Outbox,
}

/// An inbox and an outbox for each of several connections. One that does not exist is empty and full.
pub(crate) struct Streams<'m> {
    cursors: Table<'m, Cursors>,
    bytes: Table<'m, u8>,
    inbox_len: u32,
    outbox_len: u32,
}

impl<'m> Streams<'m> {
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

    pub(crate) fn ack(&self, index: usize) -> Ack {
        self.cursors.get(index).map(|it| it.inbox.ack(self.inbox_len as usize)).unwrap_or_default()
    }

    /// Stores as much of `segment` as fits, and says whether there is more to read for it.
    pub(crate) fn store(&mut self, index: usize, segment: Segment<'_>) -> bool {
        let start = self.start(index);
        let buffer = clamped_mut(&mut self.bytes, start, self.inbox_len as usize);
        self.cursors.get_mut(index).is_some_and(|it| it.inbox.store(segment, buffer))
    }

    pub(crate) fn has_unread(&self, index: usize) -> bool {
        self.cursors.get(index).is_some_and(|it| !it.inbox.is_empty())
    }

    pub(crate) fn unread(&self, index: usize) -> &[u8] {
        self.cursors.get(index).map_or(&[], |it| self.inbox(index, it.inbox.read.into(), it.inbox.len()))
    }

    /// Where [`Streams::unread`] starts in the inbox. What has been read stays there until the next store.
    pub(crate) fn read_position(&self, index: usize) -> usize {
        self.cursors.get(index).map_or(0, |it| it.inbox.read.into())
    }

    pub(crate) fn inbox(&self, index: usize, start: usize, len: usize) -> &[u8] {
        clamped(&self.bytes, self.start(index) + start, len)
    }

    pub(crate) fn consume(&mut self, index: usize, len: usize) {
        if let Some(it) = self.cursors.get_mut(index) {
            it.inbox.consume(len);
        }
    }

    /// Queues what `write` produces, if all of it fits.
    pub(crate) fn push(&mut self, index: usize, write: impl FnOnce(&mut Writer<'_>)) -> bool {
        self.outbox(index).is_some_and(|(outbox, buffer)| outbox.push(buffer, write))
    }

    fn outbox(&mut self, index: usize) -> Option<(&mut Outbox, &mut [u8])> {
        let start = self.start(index) + self.inbox_len as usize;
        Some((
            &mut self.cursors.get_mut(index)?.outbox,
            clamped_mut(&mut self.bytes, start, self.outbox_len as usize),
        ))
    }

    pub(crate) fn unacked(&self, index: usize) -> &[u8] {
        let queued = self.cursors.get(index).map_or(0, |it| it.outbox.len());
        clamped(&self.bytes, self.start(index) + self.inbox_len as usize, queued)
    }

    /// The free bytes in the outbox.
    pub(crate) fn remaining(&self, index: usize) -> usize {
        self.cursors.get(index).map_or(0, |it| self.outbox_len as usize - it.outbox.len())
    }

    /// Forgets the oldest `len` bytes of the outbox.
    pub(crate) fn settle(&mut self, index: usize, len: usize) {
        self.outbox(index).into_iter().for_each(|(outbox, buffer)| outbox.settle(buffer, len));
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

//! The bytes of a stream that have arrived and are not read yet.

use bytemuck::{Pod, Zeroable};

use super::assembler::Assembler;
use crate::mem::shift;
use crate::net::packet::Segment;

/// What a stream's receiver tells its sender.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ack {
    pub offset: u16,
    pub is_blocked: bool,
}

/// Keeps its bytes in a buffer that its owner lends to each call.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Inbox {
    /// The unread part of the buffer. What has been read stays there until the next store.
    pub(super) read: u16,
    whole: u16,
    assembler: Assembler,
}

impl Inbox {
    /// The offset of the first missing byte.
    pub(crate) fn end(&self) -> u16 {
        self.assembler.ack()
    }

    pub(crate) fn ack(&self, buffer_len: usize) -> Ack {
        Ack { offset: self.end(), is_blocked: self.len() > buffer_len / 2 }
    }

    /// How many bytes are unread.
    pub(crate) fn len(&self) -> usize {
        usize::from(self.whole - self.read)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.read == self.whole
    }

    /// What is new in `segment`, if nothing has to be read before it. The owner can then read it where it is, and
    /// [skip](Self::skip) as much as it has taken.
    pub(crate) fn in_order<'s>(&self, segment: Segment<'s>) -> Option<&'s [u8]> {
        self.assembler.in_order(segment).filter(|new| self.is_empty() && !new.is_empty())
    }

    pub(crate) fn skip(&mut self, len: usize) {
        self.assembler.skip(len);
    }

    /// Stores as much of `segment` as fits, and says whether there is more to read for it.
    #[inline(never)]
    pub(crate) fn store(&mut self, segment: Segment<'_>, buffer: &mut [u8]) -> bool {
        if self.read > 0 {
            shift(buffer, usize::from(self.read)..usize::from(self.whole) + self.assembler.reach(), 0);
            (self.read, self.whole) = (0, self.whole - self.read);
        }
        let added = self.assembler.store(segment, buffer.get_mut(self.whole.into()..).unwrap_or_default());
        self.whole += added as u16;
        added > 0
    }

    /// Whether all of `segment` has arrived, and nothing after it.
    pub(crate) fn ends_with(&self, segment: Segment<'_>) -> bool {
        segment.offset.wrapping_add(segment.bytes.len() as u16) == self.end()
    }

    pub(crate) fn unread<'b>(&self, buffer: &'b [u8]) -> &'b [u8] {
        buffer.get(self.read.into()..self.whole.into()).unwrap_or_default()
    }

    pub(crate) fn consume(&mut self, len: usize) {
        self.read += len.min(self.len()) as u16;
    }
}

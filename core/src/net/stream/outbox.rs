//! The bytes of a stream that are not acknowledged yet.

use bytemuck::{Pod, Zeroable};

use crate::codec::Writer;
use crate::mem::{clamped, shift};

/// Keeps its bytes at the front of a buffer that its owner lends to each call.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Outbox(u32);

impl Outbox {
    pub(crate) fn len(&self) -> usize {
        self.0 as usize
    }

    /// Queues what `write` produces, if all of it fits.
    #[inline(always)]
    pub(crate) fn push(&mut self, buffer: &mut [u8], write: impl FnOnce(&mut Writer<'_>)) -> bool {
        let mut out = Writer::new(buffer.get_mut(self.len()..).unwrap_or_default());
        write(&mut out);
        out.finish().map(|len| self.0 += len as u32).is_some()
    }

    pub(crate) fn unacked<'b>(&self, buffer: &'b [u8]) -> &'b [u8] {
        clamped(buffer, 0, self.len())
    }

    /// Forgets the oldest `len` bytes.
    pub(crate) fn settle(&mut self, buffer: &mut [u8], len: usize) {
        if len > 0 {
            shift(buffer, len..self.len(), 0);
            self.0 = self.0.saturating_sub(len as u32);
        }
    }
}

//! A client's hello, which is kept whole so that every retry is the same bytes.

use super::wire::{Cookie, Credential, Prefix, hello_overhead};
use crate::auth::Digest;
use crate::codec::{Reader, Writer};
use crate::mem::{Arena, Table, clamped};
use crate::net::crypto::Security;

/// The prefix, then the protected payload. After an encrypted payload comes the same in the clear.
pub(super) struct HelloBuffer<'m> {
    bytes: Table<'m, u8>,
    prefix_len: u16,
    payload_len: u16,
    /// With what protects the payload.
    len: u16,
}

impl<'m> HelloBuffer<'m> {
    pub(super) fn new(arena: &mut Arena<'m>, capacity: usize) -> Self {
        Self { bytes: arena.table(capacity), prefix_len: 0, payload_len: 0, len: 0 }
    }

    /// Writes all that does not depend on the cookie.
    pub(super) fn write(
        &mut self,
        security: Security,
        (room, claims): (&[u8], &[u8]),
        write_payload: impl Fn(&mut Writer<'_>),
    ) {
        let mut out = Writer::new(&mut self.bytes);
        out.reserve(Prefix::START_BYTES);
        let prefix_len = out.counted(room).counted(claims).len();
        if security.is_encrypted() {
            out.reserve(Writer::measure(&write_payload) + hello_overhead(security));
        }
        let start = out.len();
        write_payload(&mut out);
        let payload_len = out.finish_reserved().saturating_sub(start);
        (self.prefix_len, self.payload_len) = (prefix_len as u16, payload_len as u16);
        self.len = (prefix_len + payload_len + hello_overhead(security)) as u16;
    }

    pub(super) fn write_start(&mut self, echo: u32, security: Security, credential: Credential, nonce: u64) {
        Prefix::write_start(&mut Writer::new(&mut self.bytes), echo, security, credential, nonce);
    }

    /// What goes on the wire.
    pub(super) fn as_bytes(&self) -> &[u8] {
        clamped(&self.bytes, 0, self.len.into())
    }

    pub(super) fn nonce(&self) -> u64 {
        clamped(&self.bytes, 0, Prefix::START_BYTES).last_chunk().copied().map_or(0, u64::from_le_bytes)
    }

    pub(super) fn room(&self) -> Option<&[u8]> {
        Reader::new(self.bytes.get(Prefix::START_BYTES..)?).counted()
    }

    pub(super) fn transcript(&self, cookie: Cookie) -> Digest {
        Prefix::transcript(cookie, clamped(&self.bytes, 0, self.prefix_len.into()))
    }

    /// An encrypted hello's payload in the clear.
    pub(super) fn clear_payload(&self) -> &[u8] {
        clamped(&self.bytes, self.len.into(), self.payload_len.into())
    }

    /// An encrypted hello's payload in the clear, and the place for its Noise message.
    pub(super) fn split_encrypted(&mut self) -> Option<(&[u8], &mut [u8])> {
        let (hello, rest) = self.bytes.split_at_mut_checked(self.len.into())?;
        Some((rest.get(..self.payload_len.into())?, hello.get_mut(self.prefix_len.into()..)?))
    }

    /// A tagged hello's payload, and the place for its tag.
    pub(super) fn split_tagged(&mut self) -> Option<(&mut [u8], &mut [u8])> {
        self.bytes
            .get_mut(self.prefix_len.into()..self.len.into())?
            .split_at_mut_checked(self.payload_len.into())
    }
}

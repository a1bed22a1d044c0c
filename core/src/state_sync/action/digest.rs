//! The hashes behind the cache challenge.

use super::ids::ClientId;
use super::wire::WireAction;
use crate::auth::Key;
use crate::codec::Writer;

/// SipHash-2-4 under the key of all zeros.
pub(crate) fn hash(first: &[u8], second: &[u8]) -> u64 {
    Key::from_bytes([0; 16]).tag(first, second)
}

/// Stands for one cached action.
pub(super) fn mark(actor: Option<ClientId>, wire: &WireAction<'_>) -> u64 {
    let mut head = [0; 10];
    let mut out = Writer::new(&mut head);
    out.u16(ClientId::code(actor)).u8(wire.policy as u8).u8(wire.kind).u16(wire.id.0).u32(wire.stamp.0);
    hash(&head, wire.payload)
}

/// Answers a challenge over one half of a cache. It is a sum, so a ring may be read from any point.
pub(super) fn proof(nonce: u64, marks: impl Iterator<Item = u64>) -> u64 {
    marks.fold(nonce, |sum, mark| sum.wrapping_add(hash(&nonce.to_le_bytes(), &mark.to_le_bytes())))
}

//! An object, as the game sees it.

use crate::state_sync::action::ClientId;
use crate::state_sync::reckon::{MAX_PAYLOAD_BYTES, Motion, Payload};

/// The longest state of an object.
pub const MAX_STATE_BYTES: usize = MAX_PAYLOAD_BYTES;

/// Names an object on every machine, from the moment that it is spawned. It is never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ObjectId(pub u32);

impl ObjectId {
    /// The server counts below this bit. Above it, each client has a range of its own, so a predicted spawn keeps its id.
    pub(super) const BY_CLIENT: u32 = 1 << 31;
    pub(super) const COUNT_BITS: u32 = 21;

    pub(super) fn by_client(client: ClientId, count: u32) -> Self {
        Self(
            Self::BY_CLIENT | u32::from(client.0) << Self::COUNT_BITS | count & ((1 << Self::COUNT_BITS) - 1),
        )
    }

    /// Of two by one client, whether this was spawned later.
    pub(super) fn is_after(self, other: Self) -> bool {
        (self.0.wrapping_sub(other.0) << (u32::BITS - Self::COUNT_BITS)) as i32 > 0
    }
}

/// An object at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Object {
    /// Its id.
    pub id: ObjectId,
    /// Its index in [`Rules::kinds`](super::Rules::kinds).
    pub kind: u8,
    /// Its owner; `None` for the server.
    pub owner: Option<ClientId>,
    /// On a client, where to draw it. On the server, its extrapolated position.
    pub motion: Motion,
    state: Payload,
}

impl Object {
    pub(super) fn new(id: u32, (kind, owner): (u8, u16), motion: Motion, state: &[u8]) -> Self {
        Self { id: ObjectId(id), kind, owner: ClientId::from_code(owner), motion, state: Payload::new(state) }
    }

    /// Game-defined bytes, such as health.
    pub fn state(&self) -> &[u8] {
        self.state.get()
    }
}

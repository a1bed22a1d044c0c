//! The numbers of clients and of their actions.

/// A client's number, below [`Rules::clients`](super::Rules::clients). It is used again after the client leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ClientId(pub u16);

impl ClientId {
    /// The number, to index a table with.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// An actor as it is stored and sent: zero is the server.
    pub(crate) fn code(actor: Option<Self>) -> u16 {
        actor.map_or(0, |client| client.0.wrapping_add(1))
    }

    pub(crate) fn from_code(code: u16) -> Option<Self> {
        code.checked_sub(1).map(Self)
    }
}

/// Counts one actor's actions, and wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ActionId(pub u16);

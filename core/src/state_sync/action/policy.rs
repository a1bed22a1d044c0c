//! The ways to decide on an action.

/// Who decides on an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Policy {
    /// Client-side prediction: the actor starts at once, and rolls back if the server refuses.
    #[doc(alias = "client-side prediction", alias = "reconciliation")]
    Predict = 0,
    /// Server authority: the server decides first, and everyone starts at the same instant.
    #[doc(alias = "server authoritative")]
    Verify = 1,
    /// Peer to peer: the actor decides, and tells the other clients without the server.
    Mutual = 2,
    /// An important kind is verified while the ping is low and predicted while it is high. An unimportant one is
    /// mutual, and is also cached and reported to the server, which checks the cache.
    Combined = 3,
}

impl Policy {
    pub(super) fn from_code(code: u8) -> Self {
        match code {
            0 => Self::Predict,
            1 => Self::Verify,
            2 => Self::Mutual,
            _ => Self::Combined,
        }
    }
}

//! Relay events.

use crate::auth::Digest;
use crate::frame_sync::error::LeaveReason;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::Ending;
use crate::net::Address;
use crate::time::Duration;

/// Names a connection in its room until it leaves. A later connection may get the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct PeerId(pub u8);

/// An open connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Peer {
    /// The connection's id.
    pub id: PeerId,
    /// The client's address.
    pub address: Address,
    /// Its seats; none for a spectator.
    pub seats: Seats,
    /// The round-trip time that the client reports, to within 8 ms.
    pub round_trip: Duration,
}

/// An event from a relay. The latest 12 are kept, and no one call makes more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum RelayEvent {
    /// A player or spectator was admitted, and is loading.
    #[non_exhaustive]
    Admitted {
        /// Which connection.
        peer: PeerId,
        /// The seats kept for it.
        seats: Seats,
    },
    /// A connection came back from a new address, with its resume token, or with a connect token for the same player.
    #[non_exhaustive]
    Returned {
        /// Which connection.
        peer: PeerId,
    },
    /// A player has caught up and takes its seats.
    #[non_exhaustive]
    Joined {
        /// Which connection.
        peer: PeerId,
        /// Its seats.
        seats: Seats,
        /// Its first frame.
        frame: Frame,
    },
    /// A connection is over.
    #[non_exhaustive]
    Left {
        /// Which connection.
        peer: PeerId,
        /// The seats that it had.
        seats: Seats,
        /// Why the connection ended.
        reason: LeaveReason,
    },
    /// A match is counting down to its first frame.
    Started,
    /// The game halts at a frame.
    #[non_exhaustive]
    Paused {
        /// The frame.
        frame: Frame,
    },
    /// The game goes on.
    Resumed,
    /// A majority agreed on a state.
    #[non_exhaustive]
    Checkpoint {
        /// The frame that it is at.
        frame: Frame,
        /// Its digest.
        digest: Digest,
    },
    /// A desync was detected.
    #[non_exhaustive]
    Desync {
        /// The checkpoint at which they differ.
        frame: Frame,
        /// The seats that were outvoted and will reload. There are none in a tie, or if only spectators were.
        outvoted: Seats,
        /// Whether all players voted and no digest had a majority.
        is_tie: bool,
    },
    /// Reloading did not break a tie, so everyone loads one player's state.
    #[non_exhaustive]
    Adopted {
        /// The frame that the state is at.
        frame: Frame,
        /// The connection whose state was adopted.
        peer: PeerId,
    },
    /// An upload is whole, and joiners start from it. It matches the agreed digest, unless that is the game's own, which
    /// only the clients who load it can check.
    #[non_exhaustive]
    Snapshot {
        /// The frame that it is at.
        frame: Frame,
        /// Its length.
        state_bytes: u32,
    },
    /// An upload did not match the agreed digest, and was thrown away.
    #[non_exhaustive]
    BadSnapshot {
        /// Who sent it.
        peer: PeerId,
    },
    /// The game is over. Clients stay connected until they leave.
    Ended(Ending),
    /// All players of a match that has ended want another, so the room is back in its lobby. They keep their seats and
    /// join again, and frames count from 0. A host that wants one match only shuts the relay down at the end.
    Rematch,
}

//! Session status and events.

use crate::auth::Digest;
use crate::features::{DIAGNOSTICS, MIGRATION};
use crate::frame_sync::error::CloseReason;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::Ending;

/// A session's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// Waiting for the relay to accept this client.
    Connecting,
    /// Loading a snapshot and catching up with the log.
    Joining,
    /// In a match that has not started.
    Lobby,
    /// Playing or watching, or counting down to it.
    Playing,
    /// Paused on the same frame as everyone else.
    Paused,
    /// The game is over, and its state is the final one.
    Ended(Ending),
    /// The connection is over.
    Closed(CloseReason),
}

/// A [`Status`] without its details, in one byte.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Connecting,
    Joining,
    Lobby,
    Playing,
    Paused,
    Ended,
    Closed,
}

/// An event from a session. Only the latest unread event of each kind is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Event {
    /// The status has changed.
    Status(Status),
    /// The [roster](super::Session::roster) has changed.
    Roster,
    /// This client's confirmed state at a checkpoint.
    #[non_exhaustive]
    Checkpoint {
        /// The frame that the state is at.
        frame: Frame,
        /// Its digest.
        digest: Digest,
    },
    /// A majority agreed on a checkpoint.
    #[non_exhaustive]
    Agreed {
        /// The frame that the state is at.
        frame: Frame,
        /// The majority's digest.
        digest: Digest,
    },
    /// A desync was detected. [`Session::checkpoint_state`](super::Session::checkpoint_state) has this client's state,
    /// to compare.
    #[non_exhaustive]
    Desync {
        /// The checkpoint at which they differ.
        frame: Frame,
        /// Whether a majority overruled this client, which then reloads. Otherwise it was a tie, and every player does.
        was_outvoted: bool,
    },
    /// After a desync, [`Session::desync`](super::Session::desync) has both states.
    #[non_exhaustive]
    DesyncStates {
        /// The checkpoint that they are at.
        frame: Frame,
        /// The first byte that differs.
        offset: usize,
    },
    /// A majority overruled other players, who reload.
    #[non_exhaustive]
    Outvoted {
        /// The checkpoint at which their states differ.
        frame: Frame,
        /// Their seats.
        seats: Seats,
    },
    /// The game has loaded the relay's snapshot, after a desync, a failed load or a long absence.
    #[non_exhaustive]
    Reloaded {
        /// The frame that the snapshot is at.
        frame: Frame,
    },
    /// The game failed to save. Until it succeeds, the session neither predicts nor votes.
    SaveFailed,
    /// The connection is up, but too slow to keep up with the game.
    SlowLink,
    /// No packet has arrived from the relay for 1.2 s, or for 0.5 s if another player could take its place.
    RelaySilent,
    /// Packets from the relay have resumed, or a new host has taken over.
    RelayBack,
    /// Another player hosts now. The [resume token](super::Session::resume_token) is a new one.
    #[non_exhaustive]
    HostChanged {
        /// The new host's seat.
        seat: u8,
    },
    /// A host migration has undone some frames that this client had confirmed. The game loads the new host's state, and
    /// commands that were not in a durable frame are lost.
    #[non_exhaustive]
    Rewound {
        /// The first frame that may be undone. It is what [`Session::durable_frame`](super::Session::durable_frame)
        /// was.
        frame: Frame,
    },
}

/// The events that wait to be read.
#[derive(Clone, Copy, Default)]
pub(super) struct PendingEvents {
    /// The status that the last event gave.
    pub reported: Phase,
    pub roster: bool,
    pub checkpoint: bool,
    pub agreed: bool,
    pub save_failed: bool,
    pub slow_link: bool,
    pub desync: Option<(Frame, bool)>,
    pub outvoted: [Option<(Frame, Seats)>; DIAGNOSTICS as usize],
    pub reloaded: Option<Frame>,
    pub rewound: [Option<Frame>; MIGRATION as usize],
    /// Whether the relay is silent, and whether the last event said so.
    pub is_silent: bool,
    pub reported_silent: bool,
}

/// Who is in the room, as last reported by the relay. The game's rules must use [`Step`](crate::frame_sync::Step)
/// instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Roster<'a> {
    /// The seats with a player.
    pub taken: Seats,
    /// The seats that are ready to start, or after a match, that have asked for a rematch.
    pub ready: Seats,
    /// The seats whose inputs the relay is filling in, or that the game is waiting for.
    pub lagging: Seats,
    /// The player who has been in a match longest, and may change its settings, kick, and end it.
    pub owner: Option<u8>,
    /// For a [`Node`](crate::frame_sync::Node), the seat of the player who hosts.
    pub host: Option<u8>,
    /// The players who could become the host. Each machine appears as its lowest seat.
    pub heirs: Seats,
    /// The game's settings.
    pub settings: &'a [u8],
}

//! Hub events.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use tickwire::frame_sync::{Address, Frame, Mode, Refusal, RelayEvent};

/// An event from a hub.
#[derive(Debug)]
#[non_exhaustive]
pub struct Event {
    /// The name of the room that it concerns, if any. This is untrusted text.
    pub room: Option<Arc<str>>,
    /// What happened.
    pub kind: EventKind,
}

/// What happened to a room, a connection attempt or a port.
#[derive(Debug)]
#[non_exhaustive]
pub enum EventKind {
    /// The room was made, with the rules of its first player.
    #[non_exhaustive]
    Opened {
        /// The game that it plays.
        game_id: u32,
        /// Whether it is an arena or a match.
        mode: Mode,
        /// Frames per second, rounded down.
        tick_hz: u8,
        /// Frames per second, with the fraction.
        tick_rate: f64,
        /// How many seats it has.
        seats: u8,
        /// What it counts against [`HubConfig::max_memory_bytes`](super::HubConfig::max_memory_bytes).
        memory_bytes: usize,
        /// The file that it is recorded to.
        recording: Option<PathBuf>,
    },
    /// The room has come from another node of the cluster, and is in play here.
    #[non_exhaustive]
    TookOver {
        /// Whether that node handed it over. Otherwise it was lost, and the players have brought the room.
        was_handed: bool,
        /// The frame that it goes on from.
        frame: Frame,
        /// The file that it is recorded to from now on.
        recording: Option<PathBuf>,
    },
    /// This node of a cluster has begun to hand its rooms over, and then stops.
    Draining,
    /// This node has not been able to renew its lease in etcd, for this reason. Its rooms play on, and it takes no new one.
    LeaseLost(String),
    /// It holds a lease again.
    LeaseRenewed,
    /// The players want another match, so the room is back in its lobby. This stands for [`RelayEvent::Rematch`].
    #[non_exhaustive]
    Rematch {
        /// The file that the next match is recorded to. That of the last one is closed.
        recording: Option<PathBuf>,
    },
    /// Any other event of the room's relay.
    #[non_exhaustive]
    Relay {
        /// The relay's event.
        event: RelayEvent,
        /// Where the peer is, if the event names one.
        address: Option<Address>,
    },
    /// A client was refused. Its repeated tries are reported once.
    #[non_exhaustive]
    Refused {
        /// The client's address.
        address: Address,
        /// What it was told.
        refusal: Refusal,
        /// The hub's limit that it met, if that is why.
        limit: Option<Limit>,
    },
    /// A web page was refused a WebSocket. Its browser will not tell it why. At most one per second is reported.
    #[non_exhaustive]
    OriginRefused {
        /// Where the browser is.
        address: Address,
        /// What [`HubConfig::allowed_origins`](super::HubConfig::allowed_origins) lacks, up to 300 bytes of it. This is
        /// untrusted text.
        origin: String,
    },
    /// The recording has met an error or a limit on its size, and has stopped. The room plays on, and a rematch is
    /// recorded again.
    RecordingFailed(io::Error),
    /// The room is gone, and its recording is closed.
    Closed(CloseReason),
    /// A serial port is open, at the start or again.
    #[non_exhaustive]
    Plugged {
        /// Its name.
        port: Arc<str>,
        /// The address of the client on it.
        address: Address,
    },
    /// A serial port has failed. Its client keeps its seats for the room's timeout.
    #[non_exhaustive]
    Unplugged {
        /// Its name.
        port: Arc<str>,
        /// How it failed.
        cause: io::Error,
    },
}

/// One of the limits in a [`HubConfig`](super::HubConfig), or the system's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// The number of rooms.
    Rooms,
    /// The memory of all rooms.
    Memory,
    /// The size of a state.
    StateBytes,
    /// The spectators in a room.
    Spectators,
    /// The connections or the rooms of one IP address.
    PerIp,
    /// The system has no more memory for this process.
    SystemMemory,
    /// The memory of the rooms that one IP address has made.
    MemoryPerIp,
}

/// Why a room was closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CloseReason {
    /// Everyone had left, and its game was over or had never begun.
    Finished,
    /// It stood empty for [`HubConfig::idle_timeout`](super::HubConfig::idle_timeout).
    Idle,
    /// The hub shut down.
    Stopped,
    /// It was empty, and a new room needed its place or its memory.
    Evicted,
    /// It has gone to another node of the cluster.
    Moved,
}

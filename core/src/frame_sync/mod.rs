//! Frame sync: rollback netcode. Every player runs the same deterministic game on the same inputs.
//!
//! A [`Relay`], the server, merges everyone's inputs into one log. Each client's [`Session`] predicts the inputs that
//! have not arrived, so local input has no lag, and rolls its [`Game`] back when a prediction was wrong. A frame is
//! *confirmed* once it has run with the log's inputs. A *seat* is a player's slot, and a *digest* is a checksum of the
//! game's state.
//!
//! - [`Node`] is a session that can also host, with host migration.
//! - [`Gate`] answers handshakes in front of many rooms.
//! - [`replay`] writes and reads recordings.
//! - [`SyncTest`] finds nondeterminism in a game without any network.

/// The relay's side of a cluster, and of quick match. `tickwire_host::relay` has a whole node on it.
#[cfg(all(feature = "cluster", feature = "std"))]
pub mod cluster {
    pub use super::relay::{ClusterRoom, Phase, read_rules, write_rules};
    pub use super::wire::cluster::KNOWN_NODES;
}

mod applicant;
mod compression;
mod config;
mod error;
mod frame;
mod game;
mod gate;
mod log;
mod node;
mod params;
mod relay;
pub mod replay;
mod session;
mod step;
mod sync_test;
mod tick;
mod wire;

pub(crate) use wire::broadcast::{BroadcastKey, MAX_BROADCAST_SEATS};

pub use crate::net::{
    Address, Admission, GateConfig, MAX_NAME_BYTES, MAX_PACKET_BYTES, MAX_TICKET_BYTES, MIN_PACKET_BYTES,
    ParseTokenError, ResumeToken, Security, Traffic,
};
pub use applicant::Applicant;
pub use config::{
    MAX_INPUT_BYTES, MAX_LOCAL_SEATS, MAX_SEATS, MAX_SETTINGS_BYTES, MAX_STATE_BYTES, Mode, RoomConfig,
};
pub use error::{CallError, CloseReason, ConfigError, EndReason, LeaveReason, Refusal, Setting};
pub use frame::{Frame, Seats};
pub use game::{Ending, Entry, Game, Load, Request, Save, Start, StateError};
pub use gate::{Gate, Rooms};
pub use node::{Node, NodeConfig};
pub use relay::{Peer, PeerId, Relay, RelayConfig, RelayEvent, Tap};
pub use session::{Desync, Event, MAX_QUEUE_BYTES, Roster, SeatStats, Session, SessionConfig, Stats, Status};
pub use step::{Command, Input, Step};
pub use sync_test::{Mismatch, MismatchKind, SyncTest};

//! A game's objects, from a server to the clients who can see them.
//!
//! The game spawns objects, and says how its own ones move and what state they have. The [`Server`] validates owners'
//! movement, tests shots with lag compensation, and keeps every [`Client`] up to date with what is in its view.
//! [Actions](super::action) run on the same connection. `docs/replication.md` has a whole game.

mod client;
mod config;
mod delivery;
mod error;
mod event;
mod object;
mod rules;
mod schema;
mod server;
mod wire;

pub use client::Client;
pub use config::{ClientConfig, ServerConfig};
pub use error::CallError;
pub use event::{ClientEvent, DespawnReason, ServerEvent};
pub use object::{MAX_STATE_BYTES, Object, ObjectId};
pub use rules::{Kind, Rules, Visibility};
pub use server::Server;

pub use super::action::{ClientId, CloseReason, ConfigError, MAX_PACKET_BYTES};
pub use super::contact::Body;
pub use super::reckon::Motion;

/// The smallest buffer for packets. An object's update is never split across packets.
pub const MIN_PACKET_BYTES: usize = wire::MIN_BODY_BYTES as usize + super::action::DATAGRAM_OVERHEAD_BYTES;

//! Client-side prediction and server authority for one-off actions, such as a shot or a purchase.
//!
//! A game lists its [`Kind`]s of action in [`Rules`] that a [`Server`] and every [`Client`] share. Each kind has a
//! [`Policy`]:
//!
//! | Policy | The actor | The others |
//! |---|---|---|
//! | [`Predict`](Policy::Predict) | acts at once, and rolls back if the server refuses | play it faster to catch up |
//! | [`Verify`](Policy::Verify) | waits for the server | start at the same instant as the actor |
//! | [`Mutual`](Policy::Mutual) | decides alone, and tells its peers directly | play it faster to catch up |
//! | [`Combined`](Policy::Combined) | one of those, by the kind's rank and the ping | as that policy |
//!
//! Actions arrive exactly once over links that lose, repeat and reorder packets. The same connection carries datagrams,
//! which are not resent and suit PDUs, and tells each client the server's time. `docs/actions.md` has an example, and
//! `docs/action-wire.md` the bytes.

mod client;
mod config;
mod digest;
mod error;
mod event;
mod ids;
mod kinds;
mod policy;
mod queue;
mod rules;
mod server;
mod streams;
mod timing;
mod wire;

pub use client::Client;
pub use config::{ClientConfig, LinkConfig, ServerConfig};
pub use error::{CallError, CloseReason, ConfigError};
pub use event::{Action, Audience, ClientEvent, Datagram, Destination, Peer, ServerEvent};
pub use ids::{ActionId, ClientId};
pub use policy::Policy;
pub use rules::{Kind, List, Rules};
pub use server::Server;
pub use timing::Timing;

pub(super) use digest::hash;

pub use crate::net::{
    Address, Admission, Applicant, MAX_PACKET_BYTES, MIN_PACKET_BYTES, ResumeToken, Traffic,
};

/// The most that `write_datagram` adds to the game's bytes.
pub const DATAGRAM_OVERHEAD_BYTES: usize = crate::net::DATAGRAM_OVERHEAD_BYTES;

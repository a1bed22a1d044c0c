//! State sync over UDP: the core's [replication](tickwire::state_sync::replication) with a socket, the system's clock and
//! random numbers.
//!
//! A [`Server`] or a [`Client`] dereferences to the core's, which has the game's calls. A client can also
//! [host](Client::host) a server in its own loop. `docs/replication.md` has a whole game.
#![deny(missing_docs)]

mod client;
mod server;

pub use client::Client;
pub use server::Server;

/// The longest that leaving blocks.
const LINGER: tickwire::time::Duration = tickwire::time::Duration::from_secs(3);

//! Plays a frame sync game, through a dedicated relay or in a room that the players host.
//!
//! A [`Client`] runs everything but the game itself: `docs/game-loop.md` has examples. A [`Transport`] carries its
//! packets. [`connect`] gives the socket alone, for a loop that has its own clock or puts something between the session
//! and the network.
#![deny(missing_docs)]

mod address;
mod driver;
mod endpoint;
mod impairment;
mod network;
mod pomelo;
mod transport;
mod udp;

pub use address::{connect, take_key};
pub use driver::{Client, Closed};
pub use transport::Transport;

pub(crate) use address::{invalid, listen_address, udp_part};
pub(crate) use network::Network;
pub(crate) use udp::Udp;

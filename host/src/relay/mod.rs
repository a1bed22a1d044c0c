//! A relay for many rooms.
//!
//! A [`Hub`] holds the rooms, and knows neither sockets nor the clock. A [`Server`] gives it both.
//!
//! ```
//! use tickwire_host::relay::{Hub, HubConfig, Server};
//!
//! let mut server = Server::new(Hub::new(&HubConfig::new())?)?;
//! let address = server.listen_udp(([127, 0, 0, 1], 0).into())?;
//! server.listen_tcp(([127, 0, 0, 1], 0).into())?;
//! let stopper = server.stopper();
//! let thread = std::thread::spawn(move || server.run(|event| println!("{event:?}")));
//! // Players send their packets to `address`, or to the other port over TCP or WebSocket.
//! stopper.stop();
//! thread.join().unwrap()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(missing_docs)]

mod batch;
mod capacity;
#[cfg_attr(not(feature = "cluster"), allow(dead_code, reason = "only `etcd` makes a member"))]
mod cluster;
mod config;
mod counters;
mod denial;
mod error;
#[cfg(feature = "cluster")]
mod etcd;
mod event;
mod gate_rooms;
mod guard;
mod http;
mod hub;
mod listener;
mod metrics;
mod monitor;
#[cfg_attr(not(feature = "cluster"), allow(dead_code, reason = "only `etcd` makes nodes"))]
mod nodes;
mod notices;
mod origin;
mod outbox;
mod port;
mod queue;
mod record_folder;
mod recording;
mod room;
mod rooms;
mod routes;
mod serial;
mod server;
mod tcp;
mod udp;

pub use config::HubConfig;
pub use error::ConfigError;
#[cfg(feature = "cluster")]
pub use etcd::{ClusterConfig, ClusterError};
pub use event::{CloseReason, Event, EventKind, Limit};
pub use hub::Hub;
pub use server::{Server, Stopper};

//! The parts of tickwire that need an operating system.

pub mod client;
mod clock;
mod entropy;
mod pomelo_routes;
pub mod relay;
pub mod replay;
pub mod replication;
mod socket;
pub mod stream;
pub mod udp;

pub use entropy::entropy;

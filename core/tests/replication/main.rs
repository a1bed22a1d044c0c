//! Replication, between a server and its clients on virtual time.

mod harness;
mod joins;
mod owners;
mod shots;
mod soak;
mod spawns;
mod views;

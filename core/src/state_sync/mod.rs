//! Netcode for games that are not deterministic. `docs/state-sync.md` helps to choose.
//!
//! | Module | Job |
//! |---|---|
//! | [`replication`] | A whole game's objects, from a server to the clients who can see them. It is built on the other three |
//! | [`reckon`] | Dead reckoning: an owner sends a motion update (PDU) only when extrapolation has drifted |
//! | [`contact`] | Continuous collision detection |
//! | [`action`] | Client-side prediction and server authority for one-off actions, over a connection that carries PDUs too |

pub mod action;
pub mod contact;
#[cfg(test)]
mod literals;
pub mod reckon;
pub mod replication;

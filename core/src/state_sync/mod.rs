//! Netcode for games that are not deterministic. `docs/state-sync.md` helps to choose.
//!
//! | Module | Job |
//! |---|---|
//! | [`replication`] | A whole game's objects, from a server to the clients who can see them. It is built on the other three |
//! | [`reckon`] | Dead reckoning: owners send a PDU only when the others would guess wrong |
//! | [`contact`] | The tracer: when moving things touch and part |
//! | [`action`] | Who decides on an action and when it shows, over a connection that carries PDUs too |

pub mod action;
pub mod contact;
pub mod reckon;
pub mod replication;

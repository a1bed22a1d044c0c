//! A game's objects, from a server to the clients who can see them.

mod client;
mod config;
mod event;
mod kind;
mod rules;
mod server;

pub use {client::*, config::*, event::*, kind::*, rules::*, server::*};

use tickwire::state_sync::replication::{CallError, MAX_PACKET_BYTES, MIN_PACKET_BYTES, ObjectId};

use crate::action::*;
use crate::net::*;
use crate::prelude::*;
use crate::reckon::tkw_motion;

/// The smallest buffer for replication's packets. An object's update is never split across packets.
pub const TKW_MIN_REPLICATION_PACKET_BYTES: u32 = 138;

const _: () = assert!(TKW_MIN_REPLICATION_PACKET_BYTES as usize == MIN_PACKET_BYTES);

unsafe fn packet_buffer<'a>(buffer: *mut u8, capacity: u32) -> Result<&'a mut [u8]> {
    unsafe { scratch(buffer, capacity, (capacity as usize).clamp(MIN_PACKET_BYTES, MAX_PACKET_BYTES)) }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Self(match error {
            CallError::NotFound => TKW_ERROR_NOT_FOUND,
            CallError::NotAllowed => TKW_ERROR_NOT_ALLOWED,
            CallError::Length => TKW_ERROR_LENGTH,
            CallError::Full => TKW_ERROR_FULL,
            CallError::NotNow => TKW_ERROR_NOT_NOW,
            CallError::OutOfWorld => TKW_ERROR_OUT_OF_WORLD,
            CallError::TooFast => TKW_ERROR_TOO_FAST,
            _ => TKW_ERROR_OTHER,
        })
    }
}

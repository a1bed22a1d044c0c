//! Frame sync: every player runs the same deterministic game on the same inputs.

mod lender;
mod reasons;
mod relay;
mod replay;
mod request;
mod room;
mod session;
mod sync_test;

// After the types that they lend.
#[cfg(has_sockets)]
mod client;
mod node;
mod station;

pub use {
    node::*, reasons::*, relay::*, replay::*, request::*, room::*, session::*, station::*, sync_test::*,
};

#[cfg(has_sockets)]
pub(crate) use {client::tkw_client, request::RequestSlot};

use tickwire::frame_sync::{CallError, ConfigError};

use crate::prelude::*;

/// A frame number. The inputs of frame `n` turn the state at `n` into the state at `n + 1`. Numbers wrap, so
/// compare them as `(int32_t)(a - b) < 0`.
pub type tkw_frame = u32;
/// A set of seats: bit `n` is seat `n`.
pub type tkw_seats = u32;

/// In place of a seat: nobody, or the relay as a command's author.
pub const TKW_NO_SEAT: u32 = 255;

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self(match error {
            ConfigError::Memory { .. } => TKW_ERROR_MEMORY,
            ConfigError::Feature(_) => TKW_ERROR_UNSUPPORTED,
            ConfigError::Credentials(_) => TKW_ERROR_CREDENTIALS,
            _ => TKW_ERROR_CONFIG,
        })
    }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Self(match error {
            CallError::NotFound => TKW_ERROR_NOT_FOUND,
            CallError::InputLength => TKW_ERROR_INPUT_LENGTH,
            CallError::Length => TKW_ERROR_LENGTH,
            CallError::Full => TKW_ERROR_FULL,
            CallError::NotNow => TKW_ERROR_NOT_NOW,
            CallError::NotAllowed => TKW_ERROR_NOT_ALLOWED,
            _ => TKW_ERROR_OTHER,
        })
    }
}

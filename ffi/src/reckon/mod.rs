//! Dead reckoning: an object's owner sends a motion update (a PDU) only when the others' extrapolation has drifted.

mod motion;
mod path;
mod pdu;
mod replica;
mod replicas;
mod sender;

pub use {motion::*, path::*, pdu::*, replica::*, replicas::*, sender::*};

use tickwire::state_sync::reckon::{CallError, ConfigError};

use crate::prelude::*;

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self(if matches!(error, ConfigError::Memory { .. }) { TKW_ERROR_MEMORY } else { TKW_ERROR_CONFIG })
    }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Self(match error {
            CallError::OutOfRange | CallError::TooFast => TKW_ERROR_OUTSIDE_FORMAT,
            CallError::Length => TKW_ERROR_LENGTH,
            CallError::BufferTooSmall => TKW_ERROR_BUFFER,
            CallError::NotFound => TKW_ERROR_NOT_FOUND,
            _ => TKW_ERROR_OTHER,
        })
    }
}

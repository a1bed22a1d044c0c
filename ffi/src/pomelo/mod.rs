//! The protocol of the pomelo and pinus game servers.

mod body;
mod catalog;
mod client;
mod client_config;
mod connection;
mod event;
mod handlers;
mod wire;

pub use {body::*, catalog::*, client::*, client_config::*, connection::*, event::*, handlers::*, wire::*};

use tickwire::pomelo::{ConfigError, Error};

use crate::prelude::*;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Truncated => TKW_ERROR_TRUNCATED,
            Error::PackageType(_) | Error::MessageType(_) => TKW_ERROR_MALFORMED,
            Error::Range => TKW_ERROR_RANGE,
            Error::Utf8 => TKW_ERROR_UTF8,
            Error::Skipped(_) => TKW_ERROR_SKIPPED,
            Error::TooLarge | Error::NameTooLong => TKW_ERROR_LENGTH,
            Error::Full => TKW_ERROR_FULL,
            Error::TooDeep => TKW_ERROR_TOO_DEEP,
            Error::Json => TKW_ERROR_JSON,
            Error::Schema | Error::UnknownType(_) => TKW_ERROR_SCHEMA,
            Error::UnknownField | Error::UnknownTag(_) => TKW_ERROR_UNKNOWN_FIELD,
            Error::WrongValue(_) => TKW_ERROR_WRONG_VALUE,
            Error::MissingField(_) => TKW_ERROR_MISSING_FIELD,
            Error::NotKept => TKW_ERROR_NOT_KEPT,
            Error::NotFound => TKW_ERROR_NOT_FOUND,
            Error::NotNow => TKW_ERROR_NOT_NOW,
            Error::TimedOut => TKW_ERROR_TIMED_OUT,
            Error::Disconnected => TKW_ERROR_DISCONNECTED,
            Error::SavedCatalog => TKW_ERROR_SAVED_CATALOG,
            Error::BufferTooSmall => TKW_ERROR_BUFFER,
            _ => TKW_ERROR_OTHER,
        })
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self(if matches!(error, ConfigError::Memory { .. }) { TKW_ERROR_MEMORY } else { TKW_ERROR_CONFIG })
    }
}

fn read_code(code: u32) -> Result<u16> {
    code.try_into().map_err(|_| Failure(TKW_ERROR_RANGE))
}

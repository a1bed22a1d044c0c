//! Client-side prediction and server authority for one-off actions, such as a shot or a purchase.

mod client;
mod client_config;
mod event;
mod lender;
mod packets;
mod peers;
mod rules;
mod screen;
mod server;
mod server_actions;
mod server_config;
#[cfg(has_sockets)]
mod socket;

#[cfg(has_sockets)]
pub(crate) use socket::{Role, tkw_replication_socket};
pub use {
    client::*, client_config::*, event::*, lender::*, packets::*, peers::*, rules::*, screen::*, server::*,
    server_actions::*, server_config::*,
};

use tickwire::state_sync::action::{CallError, ClientId, ConfigError};

use crate::net::*;
use crate::prelude::*;

/// In place of a client's number: the server, as an actor, a sender or a destination.
pub const TKW_ACTION_SERVER: u32 = 65_535;

pub(crate) fn client_id(client: u32) -> ClientId {
    ClientId(narrow16(client))
}

pub(crate) fn number(client: Option<ClientId>) -> u32 {
    client.map_or(TKW_ACTION_SERVER, |client| client.0.into())
}

/// All 256 indices can be kinds, so one that does not fit cannot just saturate.
pub(crate) fn kind_index(action_kind: u32) -> Result<u8> {
    action_kind.try_into().map_err(|_| Failure(TKW_ERROR_NOT_FOUND))
}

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
            CallError::Length => TKW_ERROR_LENGTH,
            CallError::Full => TKW_ERROR_FULL,
            CallError::NotNow => TKW_ERROR_NOT_NOW,
            CallError::NotAllowed => TKW_ERROR_NOT_ALLOWED,
            _ => TKW_ERROR_OTHER,
        })
    }
}

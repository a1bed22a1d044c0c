//! `tickwire_sockets.h`: the host crate's clients and the simulated network. Unlike the rest, these objects allocate.

mod link;

mod screen;

mod client;

mod replication;

pub use {client::*, link::*, replication::*, screen::*};

use std::io;

use tickwire::{frame_sync, state_sync};

use crate::prelude::*;

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        // A key in the address can make the settings wrong.
        let cause = error.get_ref();
        if let Some(&cause) = cause.and_then(|it| it.downcast_ref::<frame_sync::ConfigError>()) {
            cause.into()
        } else if let Some(&cause) =
            cause.and_then(|it| it.downcast_ref::<state_sync::replication::ConfigError>())
        {
            cause.into()
        } else if error.kind() == io::ErrorKind::InvalidInput {
            Self(TKW_ERROR_ADDRESS)
        } else {
            Self(TKW_ERROR_NETWORK)
        }
    }
}

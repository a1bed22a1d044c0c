//! A client's settings, and the memory that follows from them.

use super::requests::Requests;
use crate::mem::{larger, table_bytes, total};
use crate::pomelo::ConfigError;
use crate::pomelo::error::MIN_SEND_BYTES;
use crate::time::Duration;

/// The settings of a [`Client`](super::Client).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ClientConfig {
    /// The largest message that can be received. The handshake may be any size. Default 1 MiB.
    pub receive_bytes: u32,
    /// Buffer space for packages that wait to be sent, the hello among them. Default 1 MiB.
    pub send_bytes: u32,
    /// Buffer space for route codes and schemas; see [`CatalogBuilder`](crate::pomelo::CatalogBuilder). Default 256
    /// KiB.
    pub catalog_bytes: u32,
    /// The most requests that wait for a response at once. Default 256.
    pub requests: u16,
    /// The longest name of a route, field or type. Default 255.
    pub name_bytes: u8,
    /// Whether to keep the handshake's schemas. A game that has them compiled in need not. Default true.
    pub keep_schemas: bool,
    /// The time from [`Dial`](super::ClientEvent::Dial) to the end of the handshake. Default 10 s.
    pub handshake_timeout: Duration,
    /// The time for a response. Default 10 s.
    pub request_timeout: Duration,
    /// The time for any bytes to come after a heartbeat. Zero, the default, is two of the server's intervals.
    pub heartbeat_timeout: Duration,
    /// How often in a row to dial again. Default `u32::MAX`.
    pub max_retries: u32,
    /// The wait before the first retry. It doubles with each, and a random part of up to half is taken off.
    /// Default 1 s.
    pub retry_wait: Duration,
    /// The maximum wait between retries. Default 30 s.
    pub max_retry_wait: Duration,
}

impl ClientConfig {
    /// The defaults, which suit a desktop or a phone.
    pub const fn new() -> Self {
        Self {
            receive_bytes: 1 << 20,
            send_bytes: 1 << 20,
            catalog_bytes: 256 << 10,
            requests: 256,
            name_bytes: u8::MAX,
            keep_schemas: true,
            handshake_timeout: Duration::from_secs(10),
            request_timeout: Duration::from_secs(10),
            heartbeat_timeout: Duration::ZERO,
            max_retries: u32::MAX,
            retry_wait: Duration::from_secs(1),
            max_retry_wait: Duration::from_secs(30),
        }
    }

    /// Sizes that add up to less than 1 KiB, for a microcontroller that [keeps](super::Client::keep) a few routes.
    pub const fn small() -> Self {
        Self {
            receive_bytes: 192,
            send_bytes: 192,
            catalog_bytes: 464,
            requests: 2,
            name_bytes: 40,
            ..Self::new()
        }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub const fn check(&self) -> Result<(), ConfigError> {
        let retry_wait = self.retry_wait.as_micros();
        Err(match self {
            Self { send_bytes: ..MIN_SEND_BYTES, .. } => ConfigError::SendBytes,
            Self { handshake_timeout: Duration::ZERO, .. } => ConfigError::HandshakeTimeout,
            Self { request_timeout: Duration::ZERO, .. } => ConfigError::RequestTimeout,
            _ if retry_wait == 0 || retry_wait > self.max_retry_wait.as_micros() => ConfigError::RetryWait,
            _ => return Ok(()),
        })
    }

    /// The size of the block that [`Client::new`](super::Client::new) needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[
            table_bytes::<u8>(self.receive_bytes as usize),
            table_bytes::<u8>(self.send_bytes as usize),
            table_bytes::<u8>(self.catalog_bytes as usize),
            table_bytes::<u8>(self.word_bytes()),
            Requests::memory(self.requests, self.name_bytes),
        ])
    }

    /// Holds a name, and any key or version of pomelo's own.
    pub(super) const fn word_bytes(&self) -> usize {
        larger(self.name_bytes as usize, 32)
    }
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self::new()
    }
}

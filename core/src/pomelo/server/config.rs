//! The settings of the server's end.

use crate::mem::{table_bytes, total};
use crate::pomelo::ConfigError;
use crate::pomelo::error::MIN_SEND_BYTES;
use crate::time::Duration;

const MAX_HEARTBEAT_MICROS: u64 = Duration::from_secs(24 * 3600).as_micros();

/// The settings of a [`Connection`](super::Connection).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ConnectionConfig {
    /// The largest hello or message that can be received. Default 64 KiB.
    pub receive_bytes: u32,
    /// Buffer space for packages that wait to be sent, the answer to the hello among them. Default 256 KiB.
    pub send_bytes: u32,
    /// The interval that the client is told, to the millisecond: up to 24 hours, or zero for no heartbeats. Some
    /// clients take only whole seconds. Default 3 s.
    pub heartbeat: Duration,
    /// The time from one heartbeat to the next; as in pomelo, messages do not count. With no heartbeats, the time
    /// between any bytes. Zero, the default, is two intervals, or 90 s with no heartbeats.
    pub heartbeat_timeout: Duration,
    /// The time from the start to the client's ack. Default 10 s.
    pub handshake_timeout: Duration,
}

impl ConnectionConfig {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            receive_bytes: 64 << 10,
            send_bytes: 256 << 10,
            heartbeat: Duration::from_secs(3),
            heartbeat_timeout: Duration::ZERO,
            handshake_timeout: Duration::from_secs(10),
        }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub const fn check(&self) -> Result<(), ConfigError> {
        let (interval, timeout) = (self.heartbeat.as_micros(), self.heartbeat_timeout.as_micros());
        Err(match self {
            Self { send_bytes: ..MIN_SEND_BYTES, .. } => ConfigError::SendBytes,
            Self { handshake_timeout: Duration::ZERO, .. } => ConfigError::HandshakeTimeout,
            _ if !matches!(interval, 0 | 1000..=MAX_HEARTBEAT_MICROS) => ConfigError::Heartbeat,
            _ if timeout != 0 && timeout <= interval => ConfigError::HeartbeatTimeout,
            _ => return Ok(()),
        })
    }

    /// The size of the block that [`Connection::new`](super::Connection::new) needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[table_bytes::<u8>(self.receive_bytes as usize), table_bytes::<u8>(self.send_bytes as usize)])
    }

    pub(super) fn silence(&self) -> Duration {
        match (self.heartbeat_timeout, self.heartbeat) {
            (Duration::ZERO, Duration::ZERO) => Duration::from_secs(90),
            (Duration::ZERO, interval) => interval + interval,
            (timeout, _) => timeout,
        }
    }
}

impl Default for ConnectionConfig {
    fn default() -> Self {
        Self::new()
    }
}

//! A hub's configuration errors.

use std::{fmt, io};

use tickwire::frame_sync::MAX_STATE_BYTES;

/// Names the setting of a [`HubConfig`](super::HubConfig) that is at fault, or what the system would not give.
#[derive(Debug)]
#[non_exhaustive]
pub enum ConfigError {
    /// `max_state_bytes` is zero, or more than any room can have.
    StateBytes,
    /// `max_spectators` is more than any room can have.
    Spectators,
    /// `max_packet_rate` is zero.
    PacketRate,
    /// Both `key` and `token_keys` are set, and the key would let nobody in.
    KeyAndTokens,
    /// Both `token_keys` have the same number, so a token could not name the second.
    TokenKeyNumbers,
    /// This one of `allowed_origins` is neither `*` nor as a browser would send it.
    Origin(String),
    /// `record_folder` cannot be made, or takes no files.
    RecordFolder(io::Error),
    /// The system gives no randomness.
    Entropy(io::Error),
}

pub(super) const MAX_SPECTATORS: u8 = u8::MAX - tickwire::frame_sync::MAX_SEATS;

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StateBytes => write!(f, "the largest state must be from 1 to {MAX_STATE_BYTES} bytes"),
            Self::Spectators => write!(f, "a room holds at most {MAX_SPECTATORS} spectators"),
            Self::PacketRate => f.write_str("the packet rate must not be zero"),
            Self::KeyAndTokens => {
                f.write_str("a relay asks for a room key or for connect tokens, not for both")
            }
            Self::TokenKeyNumbers => f.write_str("the two token keys must have different numbers"),
            Self::Origin(text) => write!(
                f,
                "{text:?} is not an origin; write a scheme and a host in ASCII, with a port only if it is not \
                 the usual one and with no path, such as https://example.com or http://localhost:8080, or * for any"
            ),
            Self::RecordFolder(cause) => cause.fmt(f),
            Self::Entropy(cause) => write!(f, "the system gives no randomness: {cause}"),
        }
    }
}

impl std::error::Error for ConfigError {}

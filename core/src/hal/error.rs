//! A link's configuration and send errors.

use core::fmt;

/// Why a [`Link`](super::Link) could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConfigError {
    /// `queued_packets` is zero.
    QueuedPackets,
    /// The supplied memory is too small.
    Memory {
        /// The required size in bytes.
        needed: usize,
    },
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::QueuedPackets => f.write_str("queued_packets must be at least 1"),
            Self::Memory { needed } => write!(f, "the memory block must hold {needed} bytes"),
        }
    }
}

impl core::error::Error for ConfigError {}

/// Why a [`Link`](super::Link) did not take a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SendError {
    /// The packet is longer than [`LinkConfig::packet_bytes`](super::LinkConfig::packet_bytes).
    TooLarge,
    /// Earlier packets are still waiting for the UART.
    Full,
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "the packet is longer than the link's limit",
            Self::Full => "the link's queue is full",
        })
    }
}

impl core::error::Error for SendError {}

//! Configuration errors, call errors and drop reasons.

use core::fmt;

/// Why a constructor failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConfigError {
    /// The grid of positions has a step that is not positive, or is more than its range.
    Position,
    /// The velocity grid's step is not positive, or is more than its range.
    Velocity,
    /// The acceleration grid's step is not positive, or is more than its range.
    Acceleration,
    /// The angular velocity grid's step is not positive, or is more than its range.
    AngularVelocity,
    /// The bits for an orientation are not from 4 to 16.
    OrientationBits,
    /// The threshold is less than the step of positions, so that no PDU could meet it.
    Threshold,
    /// The angle threshold is less than a full turn over 2 to the power of the orientation's bits.
    AngleThreshold,
    /// The heartbeat is not from 1 ms to 60 s.
    Heartbeat,
    /// The repair delay is not from 1 ms to 5 s.
    Repair,
    /// The number of replicas is not from 1 to 1,048,576.
    Replicas,
    /// The room for a payload is over [`MAX_PAYLOAD_BYTES`](super::MAX_PAYLOAD_BYTES).
    PayloadBytes,
    /// The blend time is not from 1 ms to 10 s.
    BlendTime,
    /// The timeout is zero.
    Timeout,
    /// The supplied memory is too small.
    Memory {
        /// The required size in bytes.
        needed: usize,
    },
}

impl ConfigError {
    pub(super) fn unless(self, is_fine: bool) -> Result<(), Self> {
        if is_fine { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Position => "the step of positions must be positive, and at most their range",
            Self::Velocity => "the step of velocities must be positive, and at most their range",
            Self::Acceleration => "the step of accelerations must be positive, and at most their range",
            Self::AngularVelocity => {
                "the step of angular velocities must be positive, and at most their range"
            }
            Self::OrientationBits => "the bits for an orientation must be from 4 to 16",
            Self::Threshold => "the threshold must be at least the step of positions",
            Self::AngleThreshold => "the angle threshold is finer than the bits for an orientation allow",
            Self::Heartbeat => "the heartbeat must be from 1 ms to 60 s",
            Self::Repair => "the repair delay must be from 1 ms to 5 s",
            Self::Replicas => "the number of replicas must be from 1 to 1048576",
            Self::PayloadBytes => "the room for a payload must be at most 32 bytes",
            Self::BlendTime => "the blend time must be from 1 ms to 10 s",
            Self::Timeout => "the timeout must be more than zero",
            Self::Memory { needed } => return write!(f, "the memory block must hold {needed} bytes"),
        })
    }
}

impl core::error::Error for ConfigError {}

/// Why a call did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CallError {
    /// The position is outside the range of the format.
    OutOfRange,
    /// The payload is over [`MAX_PAYLOAD_BYTES`](super::MAX_PAYLOAD_BYTES).
    Length,
    /// The PDU does not fit the buffer.
    BufferTooSmall,
    /// No replica has this id.
    NotFound,
    /// The velocity is so far outside the range of the format that receivers would fall several thresholds behind.
    TooFast,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfRange => "the position is outside the range of `Format::position`",
            Self::TooFast => "the velocity is outside the range of `Format::velocity`",
            Self::Length => "the payload is over 32 bytes",
            Self::BufferTooSmall => "the PDU does not fit the buffer",
            Self::NotFound => "no replica has this id",
        })
    }
}

impl core::error::Error for CallError {}

/// Why a PDU was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Dropped {
    /// The bytes are not a PDU of this format.
    Malformed,
    /// The PDU is a duplicate, arrived out of order, or is older than the timeout.
    Stale,
    /// It is from over 1 s in the future, so the two clocks disagree.
    Early,
    /// The object is another owner's.
    Forbidden,
    /// The owner has not yet applied a correction. Send it [`Replica::pdu`](super::Replica::pdu) again.
    Overruled,
    /// Its payload is longer than the table has room for.
    Oversized,
    /// The table has no room for another replica.
    Full,
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "the bytes are not a PDU of this format",
            Self::Stale => "the PDU tells nothing new",
            Self::Early => "the PDU is from the future",
            Self::Forbidden => "the object is another owner's",
            Self::Overruled => "the owner has not yet taken up a correction",
            Self::Oversized => "the payload is longer than the table has room for",
            Self::Full => "the table of replicas is full",
        })
    }
}

impl core::error::Error for Dropped {}

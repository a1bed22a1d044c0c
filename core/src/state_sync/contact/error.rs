//! Configuration errors and call errors.

use super::limits::{MAX_MOVERS, MAX_RADIUS, MAX_ROWS};
use core::fmt;

/// Why a tracer could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConfigError {
    /// The number of movers is outside its limits.
    Movers,
    /// The number of pairs is over its limit.
    Pairs,
    /// The number of corrections is over its limit.
    Corrections,
    /// The cell size is outside its limits.
    CellSize,
    /// The tolerance is outside its limits.
    Tolerance,
    /// The supplied memory is too small.
    Memory {
        /// The required size in bytes.
        needed: usize,
    },
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Movers => write!(f, "the number of movers must be from 1 to {MAX_MOVERS}"),
            Self::Pairs => write!(f, "the number of pairs must be at most {MAX_ROWS}"),
            Self::Corrections => write!(f, "the number of corrections must be at most {MAX_ROWS}"),
            Self::CellSize => f.write_str("the cell size must be from 1/8 to 1024"),
            Self::Tolerance => f.write_str("the tolerance must be from 1/4096 to 1"),
            Self::Memory { needed } => write!(f, "the memory block must hold {needed} bytes"),
        }
    }
}

impl core::error::Error for ConfigError {}

/// Why a call failed. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CallError {
    /// The id is not below [`TracerConfig::movers`](super::TracerConfig::movers).
    IdTooLarge,
    /// A mover already has this id.
    IdTaken,
    /// No mover has this id.
    NotFound,
    /// A size is negative, or the radius is over [`Body::MAX_RADIUS`](super::Body::MAX_RADIUS).
    Size,
    /// The correction is older than the mover's current path.
    Stale,
    /// [`TracerConfig::corrections`](super::TracerConfig::corrections) are already waiting. Poll up to this one's
    /// time, and it need not wait.
    Full,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IdTooLarge => f.write_str("the id must be less than the tracer's number of movers"),
            Self::IdTaken => f.write_str("a mover already has this id"),
            Self::NotFound => f.write_str("no mover has this id"),
            Self::Size => {
                write!(
                    f,
                    "no size may be negative, and the radius may be at most {}",
                    MAX_RADIUS.floor_to_int()
                )
            }
            Self::Stale => f.write_str("the correction is older than the path in force"),
            Self::Full => f.write_str("too many corrections are waiting for their time"),
        }
    }
}

impl core::error::Error for CallError {}

//! A tracer's settings, and the memory that follows from them.

use super::error::ConfigError;
use super::grid::Grid;
use super::limits::{MAX_CELL, MAX_MOVERS, MAX_ROWS, MIN_CELL, MIN_TOLERANCE};
use super::rewind::Past;
use super::slot::{Course, Slot};
use super::touching::Touching;
use super::waiting::Waiting;
use super::wake::Wake;
use crate::heap::Heap;
use crate::math::Fixed;
use crate::mem::{table_bytes, total};

/// The settings of a [`Tracer`](super::Tracer).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct TracerConfig {
    /// Movers, regions included: 1 to 4,194,304. Their ids are the numbers below this.
    pub movers: u32,
    /// Pairs that can touch at once: up to 16,777,216. Default two for each mover.
    pub pairs: u32,
    /// Corrections that can wait for their time to come: up to 16,777,216. Default one for each mover.
    pub corrections: u32,
    /// The side of a cell of the broad phase, which affects only speed: 1/8 to 1024, rounded up to a power of two.
    /// One to two times the distance between neighbours is best. Default 16.
    pub cell_size: Fixed,
    /// How closely a path that is no line or parabola is followed: 1/4096 to 1. Such a mover may enter from twice
    /// this far away, and exit at four times. Default 1/1024.
    pub tolerance: Fixed,
}

impl TracerConfig {
    /// The defaults for this many movers.
    pub const fn new(movers: u32) -> Self {
        Self {
            movers,
            pairs: movers.saturating_mul(2),
            corrections: movers,
            cell_size: Fixed::from_int(16),
            tolerance: Fixed::from_ratio(1, 1024),
        }
    }

    /// The size of the block that [`Tracer::new`](super::Tracer::new) needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[
            table_bytes::<Slot>(self.movers as usize),
            table_bytes::<Course>(self.movers as usize),
            table_bytes::<Past>(self.movers as usize),
            Heap::<Wake>::table_bytes(self.movers),
            Grid::table_bytes(self.movers),
            Touching::table_bytes(self.movers, self.pairs),
            Waiting::table_bytes(self.movers, self.corrections),
        ])
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        if !(1..=MAX_MOVERS).contains(&self.movers) {
            Err(ConfigError::Movers)
        } else if self.pairs > MAX_ROWS {
            Err(ConfigError::Pairs)
        } else if self.corrections > MAX_ROWS {
            Err(ConfigError::Corrections)
        } else if !(MIN_CELL..=MAX_CELL).contains(&self.cell_size) {
            Err(ConfigError::CellSize)
        } else if !(MIN_TOLERANCE..=Fixed::ONE).contains(&self.tolerance) {
            Err(ConfigError::Tolerance)
        } else {
            Ok(())
        }
    }

    /// A cell is `1 << cell_bits` steps wide.
    pub(super) fn cell_bits(&self) -> u32 {
        i32::BITS - (self.cell_size.to_bits() - 1).leading_zeros()
    }
}

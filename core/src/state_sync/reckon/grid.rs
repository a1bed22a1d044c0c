//! Numbers and rotations as small whole numbers. What has been rounded once is not changed by a second time.

use super::bits::{BitReader, BitWriter};
use super::model::Motion;
use crate::math::{Angle, Fixed, Quat, Vec3, wide};

/// The values that one component can have on the wire: the multiples of a step, from `-range` to under `range`.
#[doc(alias = "quantization")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Grid {
    step: Fixed,
    /// On each side of zero. None if the arguments made no sense.
    cells: i32,
}

impl Grid {
    /// A grid whose range is rounded down to whole steps. A ratio that is a power of two wastes no bits.
    pub const fn new(range: Fixed, step: Fixed) -> Self {
        let (range, size) = (range.to_bits(), step.to_bits());
        Self { step, cells: if range > 0 && size > 0 { range / size } else { 0 } }
    }

    /// The distance between neighbouring values.
    pub const fn step(self) -> Fixed {
        self.step
    }

    /// The magnitude of the least value. The greatest is a step less.
    pub const fn range(self) -> Fixed {
        self.value(self.cells)
    }

    /// The size of a component on the wire.
    pub const fn bits(self) -> u32 {
        u32::BITS - (2 * self.cells as u32).saturating_sub(1).leading_zeros()
    }

    pub(super) fn is_usable(self) -> bool {
        self.cells > 0
    }

    pub(super) fn holds(self, value: Fixed) -> bool {
        // A sender asks on every tick, and the first test takes no division.
        value.abs() < self.value(self.cells - 1) || (-self.cells..self.cells).contains(&self.nearest(value))
    }

    /// The nearest value of the grid.
    pub(super) fn round(self, value: Fixed) -> Fixed {
        self.value(self.cell(value))
    }

    pub(super) fn write(self, bits: &mut BitWriter<'_, '_>, value: Fixed) {
        bits.put(self.cell(value) as u32, self.bits());
    }

    pub(super) fn read(self, bits: &mut BitReader<'_, '_>) -> Option<Fixed> {
        let cell = bits.take_signed(self.bits())?;
        (-self.cells..self.cells).contains(&cell).then(|| self.value(cell))
    }

    const fn value(self, cell: i32) -> Fixed {
        Fixed::from_bits(cell.wrapping_mul(self.step.to_bits()))
    }

    fn cell(self, value: Fixed) -> i32 {
        self.nearest(value).min(self.cells - 1).max(-self.cells)
    }

    /// Ties go away from zero.
    fn nearest(self, value: Fixed) -> i32 {
        let step = self.step.to_bits().unsigned_abs();
        let cells = (value.to_bits().unsigned_abs() + step / 2).checked_div(step).unwrap_or(0);
        if value < Fixed::ZERO {
            0i32.saturating_sub_unsigned(cells)
        } else {
            0i32.saturating_add_unsigned(cells)
        }
    }
}

/// How orientations are written: in the plane as a heading, and in space as three ratios to the largest component.
#[derive(Clone, Copy)]
pub(super) struct OrientationCodec {
    pub is_flat: bool,
    /// From 4 to 16.
    pub bits: u32,
}

impl OrientationCodec {
    /// No orientation is further than this from its rounded form.
    pub fn step(self) -> Angle {
        Angle::from_bits(1 << (32 - self.bits))
    }

    pub fn round(self, orientation: Quat) -> Quat {
        if orientation == Quat::IDENTITY {
            orientation
        } else if self.is_flat {
            self.facing(self.heading(orientation))
        } else {
            let (largest, ratios) = self.ratios(orientation);
            self.rotation(largest, ratios)
        }
    }

    pub fn write(self, bits: &mut BitWriter<'_, '_>, orientation: Quat) {
        if self.is_flat {
            bits.put(self.heading(orientation), self.bits);
        } else {
            let (largest, ratios) = self.ratios(orientation);
            bits.put(largest, 2);
            for ratio in ratios {
                bits.put(ratio as u32, self.bits);
            }
        }
    }

    pub fn read(self, bits: &mut BitReader<'_, '_>) -> Option<Quat> {
        if self.is_flat {
            return Some(self.facing(bits.take(self.bits)?));
        }
        let largest = bits.take(2)?;
        let mut ratio = || bits.take_signed(self.bits).filter(|&ratio| ratio > -self.one());
        Some(self.rotation(largest, [ratio()?, ratio()?, ratio()?]))
    }

    fn heading(self, orientation: Quat) -> u32 {
        let heading = Motion { orientation, ..Motion::REST }.heading();
        heading.to_bits().wrapping_add(self.step().to_bits() / 2) >> (32 - self.bits)
    }

    fn facing(self, heading: u32) -> Quat {
        let up = Vec3::new(Fixed::ZERO, Fixed::ZERO, Fixed::ONE);
        Quat::from_axis_angle(up, Angle::from_bits(heading << (32 - self.bits)))
    }

    /// A ratio of 1.
    fn one(self) -> i32 {
        1 << (self.bits - 1)
    }

    /// Which component is the largest, and the others over it. Those stay under 1, so that it stays the largest.
    fn ratios(self, orientation: Quat) -> (u32, [i32; 3]) {
        let [w, x, y, z] = orientation.to_bits();
        let mut choice = (0, w, [x, y, z]);
        for other in [(1, x, [w, y, z]), (2, y, [w, x, z]), (3, z, [w, x, y])] {
            if other.1.unsigned_abs() > choice.1.unsigned_abs() {
                choice = other;
            }
        }
        let (index, largest, others) = choice;
        let ratio = |part| {
            let fine = wide::mul(part, self.one() << 8).checked_div(largest.into()).unwrap_or(0);
            wide::round(fine, 8).min(self.one() - 1).max(1 - self.one())
        };
        (index, others.map(ratio))
    }

    fn rotation(self, largest: u32, [a, b, c]: [i32; 3]) -> Quat {
        let one = self.one();
        Quat::from_components(match largest {
            0 => [one, a, b, c],
            1 => [a, one, b, c],
            2 => [a, b, one, c],
            _ => [a, b, c, one],
        })
    }
}

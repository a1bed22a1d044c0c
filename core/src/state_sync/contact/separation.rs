//! A quick proof that two movers pass each other by, which is true of most neighbours.

use super::body::Shape;
use super::pair::ENTER_MARGIN;
use super::segment::{Curve, FINE_BITS, Segment, micros_between};
use crate::time::Instant;

/// More steps than rounding can make this differ from the search for a contact.
const ROUNDING: i64 = 2;
/// A direction keeps this many bits, so that its product with a length fits in 64.
const DIRECTION_BITS: u32 = 16;

/// One mover from now on.
pub(super) struct SeparationTest {
    now: Instant,
    axes: [Curve; 3],
    half_size: [u32; 3],
    reach: i64,
}

impl SeparationTest {
    #[inline]
    pub fn new(segment: &Segment, shape: &Shape, now: Instant) -> Self {
        let age = micros_between(segment.start, now);
        let axes = if age == 0 { segment.axes } else { segment.axes.map(|axis| axis.after(age)) };
        let reach = i64::from(shape.radius) + segment.slack + ENTER_MARGIN + ROUNDING;
        Self { now, axes, half_size: shape.half_size, reach }
    }

    /// True only if the other mover stays out of reach before `until`. Both segments must last that long.
    #[inline]
    pub fn is_clear(&self, segment: &Segment, shape: &Shape, until: Instant) -> bool {
        let (age, span) = (micros_between(segment.start, self.now), micros_between(self.now, until));
        let reach = self.reach + i64::from(shape.radius) + segment.slack;
        let axis = |own: &Curve, other: &Curve, size: u32, other_size: u32| {
            (other.after(age).minus(own), (reach + i64::from(size) + i64::from(other_size)) << FINE_BITS)
        };
        let stays_beyond = |(curve, limit): (Curve, i64)| {
            let (least, greatest) = curve.extent(span);
            least > limit || greatest < -limit
        };
        let x = axis(&self.axes[0], &segment.axes[0], self.half_size[0], shape.half_size[0]);
        let y = axis(&self.axes[1], &segment.axes[1], self.half_size[1], shape.half_size[1]);
        passes_aside(x, y)
            || stays_beyond(x)
            || stays_beyond(y)
            || stays_beyond(axis(&self.axes[2], &segment.axes[2], self.half_size[2], shape.half_size[2]))
    }
}

/// Whether, seen along the z axis, the path is a straight line that misses the box with these limits.
#[inline]
fn passes_aside((x, x_limit): (Curve, i64), (y, y_limit): (Curve, i64)) -> bool {
    let excess = (i64::BITS - (x.speed.abs() | y.speed.abs()).leading_zeros()).saturating_sub(DIRECTION_BITS);
    let (east, north) = (x.speed >> excess, y.speed >> excess);
    // Each part of the direction may have lost up to 1.
    let doubt = (x.place.abs() + x_limit) + (y.place.abs() + y_limit);
    let aside = (x.place * north - y.place * east).abs();
    x.bend | y.bend == 0 && aside > x_limit * north.abs() + y_limit * east.abs() + doubt
}

//! A short stretch of a mover's path, in units that need no division.

use super::body::Shape;
use super::bounds::Bounds;
use crate::math::Fixed;
use crate::state_sync::reckon::Path;
use crate::time::{Duration, Instant};
use bytemuck::{Pod, Zeroable};

/// Lengths here have this many more fraction bits than a step.
pub(super) const FINE_BITS: u32 = 8;
/// Rates here are for each *beat*: 2^20 microseconds, or about a second.
pub(super) const BEAT_BITS: u32 = 20;

/// Segments last from about 16 ms to about 4 s.
const SHORTEST_BITS: u32 = 14;
const LONGEST_BITS: u32 = 22;
pub(super) const LONGEST: u32 = 1 << LONGEST_BITS;

/// Steps by which rounding can take a segment further from a curved path than the tolerance.
const CURVE_ROUNDING: i64 = 64;

/// The seconds in a beat, and half their square, in Q32.
const BEAT: i64 = (1 << (32 + BEAT_BITS)) / 1_000_000;
const HALF_BEAT_SQUARED: i64 = ((1_i128 << (31 + 2 * BEAT_BITS)) / 1_000_000_000_000) as i64;

/// One coordinate over time: `place + speed * t + bend * t²`, with `t` in beats.
///
/// A path stays in range, which keeps each term below 2^41. The faster a segment the shorter it is, so products with
/// its microseconds fit in 64 bits, for the difference of two segments as well.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Curve {
    pub place: i64,
    pub speed: i64,
    pub bend: i64,
}

impl Curve {
    /// The curve from `seconds`, in Q32, after the given state.
    #[inline]
    fn new(position: Fixed, velocity: Fixed, acceleration: Fixed, seconds: i64) -> Self {
        // Velocities are in Q40 here.
        let (initial, acceleration) =
            (i64::from(velocity.to_bits()) << 24, i64::from(acceleration.to_bits()));
        let gain = product(acceleration, seconds, 8);
        Self {
            place: (i64::from(position.to_bits()) << FINE_BITS) + product(initial + (gain >> 1), seconds, 48),
            speed: product(initial + gain, BEAT, 48),
            bend: (acceleration * HALF_BEAT_SQUARED) >> (32 - FINE_BITS),
        }
    }

    /// The same curve, with time counted from `micros` later.
    #[inline]
    pub fn after(&self, micros: u32) -> Self {
        let half_gain = over(self.bend, micros);
        let mean = self.speed + half_gain;
        Self { place: self.place + over(mean, micros), speed: mean + half_gain, bend: self.bend }
    }

    /// This curve as seen from another.
    #[inline]
    pub fn minus(&self, other: &Self) -> Self {
        Self {
            place: self.place - other.place,
            speed: self.speed - other.speed,
            bend: self.bend - other.bend,
        }
    }

    /// The least and the greatest place in the first `micros`, or a little beyond them.
    #[inline]
    pub fn extent(&self, micros: u32) -> (i64, i64) {
        let (control, end) = (self.control(micros), self.after(micros).place);
        (self.place.min(control).min(end), self.place.max(control).max(end))
    }

    /// With the start and the end, this point encloses the first `micros` of the curve: they are its Bézier points.
    #[inline]
    pub fn control(&self, micros: u32) -> i64 {
        self.place + (over(self.speed, micros) >> 1)
    }
}

#[inline]
fn over(rate: i64, micros: u32) -> i64 {
    (rate * i64::from(micros)) >> BEAT_BITS
}

#[inline]
fn product(a: i64, b: i64, shift: u32) -> i64 {
    // A Cortex-M0 takes long over 128 bits, and many terms are zero.
    if a == 0 { 0 } else { ((i128::from(a) * i128::from(b)) >> shift) as i64 }
}

/// In Q32. No path moves for as long as the limit.
fn seconds(span: Duration) -> i64 {
    const PER_MICRO: u64 = (1 << 56) / 1_000_000;
    ((span.as_micros().min(1 << 27) * PER_MICRO) >> 24) as i64
}

/// Microseconds from `start` to `time`. Only a segment at rest lasts longer than the limit, where time is immaterial.
pub(super) fn micros_between(start: Instant, time: Instant) -> u32 {
    (time - start).as_micros().min(LONGEST.into()) as u32
}

/// The part of a path that crosses about one cell of the broad phase.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Segment {
    pub start: Instant,
    /// How many steps the path may be from the segment.
    pub slack: i64,
    pub axes: [Curve; 3],
}

impl Segment {
    /// The segment of mover `id` from `start`, and its end. Each comes afresh from the path, so errors do not add up.
    pub fn new(path: &Path, start: Instant, id: u32, cell_bits: u32, tolerance: Fixed) -> (Self, Instant) {
        let until = path.parabola_until(start, tolerance);
        // A parabola is taken from its own start, where nothing has been rounded.
        let ([p, v, a], seconds) = if path.is_parabola() && until != Instant::MAX {
            (path.first_parabola(), seconds(start - path.start()))
        } else {
            (path.parabola_at(start), 0)
        };
        let slack = if path.is_parabola() { 0 } else { i64::from(tolerance.to_bits()) + CURVE_ROUNDING };
        let axes = [
            Curve::new(p.x, v.x, a.x, seconds),
            Curve::new(p.y, v.y, a.y, seconds),
            Curve::new(p.z, v.z, a.z, seconds),
        ];
        let (speed, bend) = axes
            .iter()
            .fold((0, 0), |(speed, bend), axis| (axis.speed.abs().max(speed), axis.bend.abs().max(bend)));
        if speed == 0 && bend == 0 {
            return (Self { start, axes, slack }, until);
        }

        let extra = LONGEST_BITS - BEAT_BITS;
        let (mut micros, mut straight, mut curved) = (LONGEST, speed << extra, bend << (2 * extra));
        while straight + curved > 1 << (cell_bits + FINE_BITS) && micros > 1 << SHORTEST_BITS {
            (micros, straight, curved) = (micros >> 1, straight >> 1, curved >> 2);
        }
        // Movers that start together would otherwise all need new segments in the same tick.
        micros -= (micros >> 6) * (id & 15);
        (Self { start, axes, slack }, until.min(start + Duration::from_micros(micros.into())))
    }

    /// The most speed on any axis within a beat of the start.
    #[inline]
    pub fn top_speed(&self) -> i64 {
        self.axes.iter().fold(0, |top, axis| top.max(axis.speed.abs() + 2 * axis.bend.abs()))
    }

    /// Holds the shape from the start of the segment until `end`.
    pub fn bounds(&self, shape: &Shape, end: Instant) -> Bounds {
        const ROUNDING: i64 = 2;
        let micros = micros_between(self.start, end);
        let mut bounds = Bounds::zeroed();
        let sides = bounds.low.iter_mut().zip(&mut bounds.high);
        for ((low, high), (axis, half_size)) in sides.zip(self.axes.iter().zip(shape.half_size)) {
            let (least, greatest) = axis.extent(micros);
            let reach = i64::from(half_size) + i64::from(shape.radius) + self.slack + ROUNDING;
            *low = Bounds::coarse((least >> FINE_BITS) - reach);
            *high = Bounds::coarse((greatest >> FINE_BITS) + reach);
        }
        bounds
    }
}

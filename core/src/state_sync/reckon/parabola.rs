//! `p + v t + a t² / 2`, with no division, no change of units and no check for overflow.
//!
//! Rates are held for each 2^20 µs, so a count of microseconds is already the time in Q12.20. The time stops at a
//! horizon, before which the result is known to fit.

use bytemuck::{Pod, Zeroable};

use super::narrow::{Factor, HALF, Sum, TIME_BITS};
use crate::math::{Vec3, wide};
use crate::time::Duration;

/// The longest extrapolation, in microseconds. Under 2^26, half its square fits 31 bits.
pub(super) const HORIZON: i32 = 64_000_000;
/// 2^20 µs in seconds, and its square, in Q2.30.
const SPAN: i32 = 1_125_899_907;
const SPAN_SQUARED: i32 = 1_180_591_621;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub(super) struct Parabola {
    pub velocity: [i32; 3],
    pub acceleration: [i32; 3],
    /// The last microsecond at which it moves: [`HORIZON`], or sooner at the edge of the number range.
    pub horizon: i32,
}

impl Parabola {
    pub fn new(position: Vec3, velocity: Vec3, acceleration: Vec3) -> Self {
        let mut parabola = Self {
            velocity: scale(velocity, SPAN).to_bits(),
            acceleration: scale(acceleration, SPAN_SQUARED).to_bits(),
            horizon: HORIZON,
        };
        let rates = parabola.velocity.into_iter().zip(parabola.acceleration);
        for (p, (v, a)) in position.to_bits().into_iter().zip(rates) {
            if v | a != 0 {
                parabola.horizon = last_in_range(p, v, a, parabola.horizon);
            }
        }
        parabola
    }

    /// The position at a time from zero to the horizon.
    #[inline(always)]
    pub fn position(&self, origin: Vec3, micros: i32) -> Vec3 {
        if wide::LACKS_LONG_MULTIPLY {
            return self.position_by_parts(origin, micros);
        }
        let half_square = half_square(micros);
        let axis = |p: i32, v, a| p.wrapping_add(travel(v, a, micros, half_square) as i32);
        let ([x, y, z], [vx, vy, vz], [ax, ay, az]) = (origin.to_bits(), self.velocity, self.acceleration);
        Vec3::from_bits([axis(x, vx, ax), axis(y, vy, ay), axis(z, vz, az)])
    }

    /// The same bits from 32-bit products alone, cut so that no sum has a carry to pass on.
    #[inline(always)]
    fn position_by_parts(&self, origin: Vec3, micros: i32) -> Vec3 {
        let (time, half_square) = (Factor::new(micros as u32), Factor::half_square(micros as u32));
        let ([x, y, z], [vx, vy, vz], [ax, ay, az]) = (origin.to_bits(), self.velocity, self.acceleration);
        Vec3::from_bits([
            Sum::new(x).plus(vx, time).plus(ax, half_square).total(),
            Sum::new(y).plus(vy, time).plus(ay, half_square).total(),
            Sum::new(z).plus(vz, time).plus(az, half_square).total(),
        ])
    }
}

#[inline(always)]
fn half_square(micros: i32) -> i32 {
    (wide::mul(micros, micros) >> (TIME_BITS + 1)) as i32
}

#[inline(always)]
fn travel(velocity: i32, acceleration: i32, micros: i32, half_square: i32) -> i64 {
    wide::mul(velocity, micros).wrapping_add(wide::mul(acceleration, half_square) + HALF) >> TIME_BITS
}

/// How long, up to `limit`, one coordinate stays in range.
fn last_in_range(position: i32, velocity: i32, acceleration: i32, limit: i32) -> i32 {
    let fits = |velocity, acceleration, micros| {
        i32::try_from(i64::from(position) + travel(velocity, acceleration, micros, half_square(micros)))
            .is_ok()
    };
    // The usual case needs no search: even the terms that push the same way do not reach the edge.
    if fits(velocity.max(0), acceleration.max(0), limit) && fits(velocity.min(0), acceleration.min(0), limit)
    {
        return limit;
    }
    // Rounding makes the path ragged by less than this, so a search that keeps clear by it misses nothing.
    let margin = i64::from(acceleration.unsigned_abs() >> TIME_BITS) + 2;
    let is_clear = |micros| {
        let reached = i64::from(position) + travel(velocity, acceleration, micros, half_square(micros));
        reached.abs() <= i64::from(i32::MAX) - margin
    };
    let apex = (-i64::from(velocity) << TIME_BITS).checked_div(acceleration.into()).unwrap_or(0);
    let apex = wide::saturate(apex).max(0);
    greatest(limit, |micros| is_clear(micros) && is_clear(apex.min(micros)))
}

/// The greatest number up to `limit` for which `holds` does, if it holds for all below that; else zero.
pub(super) fn greatest(limit: i32, holds: impl Fn(i32) -> bool) -> i32 {
    if holds(limit) {
        return limit;
    }
    let (mut good, mut bad) = (0, limit);
    while bad - good > 1 {
        let middle = good + (bad - good) / 2;
        *(if holds(middle) { &mut good } else { &mut bad }) = middle;
    }
    good
}

/// `vector` times a Q2.30 factor, rounded to nearest. Saturates.
pub(super) fn scale(vector: Vec3, factor: i32) -> Vec3 {
    Vec3::from_bits(vector.to_bits().map(|part| wide::round(wide::mul(part, factor), 30)))
}

/// What `rate`, which is for a second, comes to in `micros`. Saturates.
pub(crate) fn times(rate: Vec3, micros: i32) -> Vec3 {
    /// The seconds that the horizon leaves room for have this many fraction bits.
    const BITS: u32 = 24;
    let seconds = wide::round(wide::mul(micros, SPAN), 30 + TIME_BITS - BITS);
    Vec3::from_bits(rate.to_bits().map(|part| wide::round(wide::mul(part, seconds), BITS)))
}

/// The rate of a `change` that took `span`, rounded toward zero. Saturates.
pub(super) fn per_second(change: Vec3, span: Duration) -> Vec3 {
    let micros = i64::try_from(span.as_micros()).unwrap_or(i64::MAX).max(1);
    let rate = |part| (i64::from(part) * 1_000_000).checked_div(micros).map_or(0, wide::saturate);
    Vec3::from_bits(change.to_bits().map(rate))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;

    #[test]
    fn the_cortex_m0_gets_the_same_bits() {
        let mut rng = Rng::new(1);
        let number = |rng: &mut Rng| match rng.below(8) {
            0 => [i32::MIN, -1, 0xf_ffff, i32::MAX][rng.below(4) as usize],
            _ => rng.next_u32() as i32 >> rng.below(32),
        };
        for _ in 0..200_000 {
            let [origin, velocity, acceleration] = [(); 3].map(|()| [(); 3].map(|()| number(&mut rng)));
            let (origin, parabola) =
                (Vec3::from_bits(origin), Parabola { velocity, acceleration, horizon: 0 });
            let micros = number(&mut rng) & ((1 << 26) - 1);
            let by_parts = parabola.position_by_parts(origin, micros);
            assert_eq!(by_parts, parabola.position(origin, micros), "{parabola:?} at {micros}");
        }
    }
}

//! Hiding a correction.
//!
//! What is shown is the new path plus an offset that shrinks to nothing. For every smoother that offset is a cubic in
//! time, and they differ only in its slopes at the two ends.

use bytemuck::{Pod, Zeroable};

use super::model::Motion;
use super::parabola::{scale, times};
use super::path::Path;
use crate::math::wide::{self, UNIT};
use crate::math::{Fixed, Quat, Vec3};
use crate::time::{Duration, Instant};

/// How a replica is interpolated from where it is drawn onto a new path.
#[doc(alias = "interpolation")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Smoother {
    /// Jumps. The most accurate.
    Snap,
    /// Goes straight to where the path will be. Velocity jumps at both ends.
    Linear,
    /// Leaves with the velocity that it has. Velocity jumps on arrival.
    Quadratic,
    /// Leaves with the velocity that it has, and arrives with the path's. The smoothest.
    #[default]
    Cubic,
    /// Projective velocity blending: fades from the old course to the new. Velocity jumps at both ends.
    Projective,
}

/// How long blends take, with the reciprocal that spares each frame a division.
#[derive(Clone, Copy)]
pub(crate) struct BlendTime {
    micros: i32,
    /// 2^40 over `micros`.
    reciprocal: i32,
}

impl BlendTime {
    pub const LIMITS: core::ops::RangeInclusive<Duration> =
        Duration::from_millis(1)..=Duration::from_secs(10);

    pub fn new(span: Duration) -> Self {
        let micros = span.as_micros() as i32;
        Self { micros, reciprocal: (1i64 << 40).checked_div(micros.into()).map_or(0, wide::saturate) }
    }

    pub fn duration(self) -> Duration {
        Duration::from_micros(self.micros.unsigned_abs().into())
    }

    #[inline]
    fn halved(self, times: u16) -> Self {
        Self {
            micros: self.micros.wrapping_shr(times.into()),
            reciprocal: self.reciprocal.wrapping_shl(times.into()),
        }
    }

    /// A change for each blend as a change for each second.
    fn per_second(self, change: Vec3) -> Vec3 {
        change * Fixed::from_bits(wide::round(wide::mul(self.reciprocal, 1_000_000), 24))
    }
}

/// How much a blend is shortened. If each were cut off by the next, their lags would add up.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Speedup {
    /// How many PDUs in a row have come within half a blend of the last.
    streak: u16,
    halvings: u16,
}

impl Speedup {
    /// For a PDU that is `interval` after the last. A run of them brings the blend down to one or two intervals.
    pub fn next(self, blend_time: BlendTime, interval: Duration) -> Self {
        let interval = interval.as_micros().clamp(1000, i32::MAX as u64) as i32;
        match blend_time.micros.checked_div(interval).and_then(i32::checked_ilog2) {
            Some(most @ 1..) => Self {
                streak: self.streak.saturating_add(1),
                halvings: self.streak.saturating_sub(1).min(most as u16),
            },
            _ => Self::zeroed(),
        }
    }
}

/// The offset from a path. All zeros is none.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Blend {
    pub end: Instant,
    /// A Bézier curve, whose fourth point is zero.
    points: [Vec3; 3],
    turn: Quat,
    pub speedup: Speedup,
}

impl Blend {
    /// Leads from what is `shown` at `now` onto `path`.
    pub fn new(
        smoother: Smoother,
        (blend_time, speedup): (BlendTime, Speedup),
        now: Instant,
        shown: &Motion,
        path: &Path,
    ) -> Self {
        let blend_time = blend_time.halved(speedup.halvings);
        let end = now + blend_time.duration();
        let target = path.motion_at(now);
        let gap = shown.position - target.position;
        let drift = times(shown.velocity - target.velocity, blend_time.micros);
        let (leaving, arriving) = match smoother {
            Smoother::Snap => return Self::zeroed(),
            Smoother::Linear => {
                let bend =
                    path.position_at(end) - target.position - times(target.velocity, blend_time.micros);
                (bend - gap, -bend - gap)
            }
            Smoother::Quadratic => (drift, -gap - gap - drift),
            Smoother::Cubic => (drift, Vec3::ZERO),
            Smoother::Projective => (drift - gap, -gap),
        };
        let turn = if shown.orientation == target.orientation {
            Quat::IDENTITY
        } else {
            shown.orientation * target.orientation.inverse()
        };
        Self { end, points: [gap, gap + scale(leaving, UNIT / 3), scale(-arriving, UNIT / 3)], turn, speedup }
    }

    /// Moves a position of the path to where it is shown.
    #[inline]
    pub fn position(&self, blend_time: BlendTime, now: Instant, on_path: Vec3) -> Vec3 {
        if now >= self.end {
            on_path
        } else {
            on_path + self.offset(self.progress(blend_time.halved(self.speedup.halvings), now))
        }
    }

    /// The same for a whole motion. The angular velocity stays that of the path.
    pub fn motion(&self, blend_time: BlendTime, now: Instant, mut motion: Motion) -> Motion {
        if now >= self.end {
            return motion;
        }
        let blend_time = blend_time.halved(self.speedup.halvings);
        let (u, [a, b, c]) = (self.progress(blend_time, now), self.points);
        let (early, late) = ((b - a).lerp(c - b, u), (c - b).lerp(-c, u));
        motion.position += self.offset(u);
        motion.velocity += blend_time.per_second(early.lerp(late, u)) * Fixed::from_int(3);
        motion.acceleration +=
            blend_time.per_second(blend_time.per_second(late - early)) * Fixed::from_int(6);
        if self.turn != Quat::IDENTITY {
            let eased = u * u * (Fixed::from_int(3) - u - u);
            motion.orientation = self.turn.nlerp(Quat::IDENTITY, eased) * motion.orientation;
        }
        motion
    }

    /// From 0 to 1.
    fn progress(&self, blend_time: BlendTime, now: Instant) -> Fixed {
        let left = (self.end - now).as_micros().min(blend_time.micros.unsigned_abs().into()) as i32;
        Fixed::from_bits(wide::round(
            wide::mul(blend_time.micros.wrapping_sub(left), blend_time.reciprocal),
            24,
        ))
    }

    fn offset(&self, u: Fixed) -> Vec3 {
        // In Q2.30. The weights sum to at most 1, so nothing overflows.
        let product = |a, b| (wide::mul(a, b) >> 30) as i32;
        let done = u.to_bits().clamp(0, 1 << 16) << 14;
        let left = UNIT - done;
        let both = 3 * product(done, left);
        let weights = [product(product(left, left), left), product(both, left), product(both, done)];
        let [a, b, c] = self.points;
        let axis = |points: [Fixed; 3]| wide::round(wide::dot(points.map(Fixed::to_bits), weights), 30);
        Vec3::from_bits([axis([a.x, b.x, c.x]), axis([a.y, b.y, c.y]), axis([a.z, b.z, c.z])])
    }
}

//! Extrapolated paths.

use bytemuck::{Pod, Zeroable};

use super::curve::{Curve, Point};
use super::model::{Model, Motion};
use super::parabola::{HORIZON, Parabola, times};
use crate::math::{Fixed, Quat, Vec2, Vec3};
use crate::time::{Duration, Instant};

/// An extrapolated trajectory: a model and a motion, which can be evaluated at any instant.
///
/// The object stands still before the path's start, and from 64 s after it. Nothing wraps: a line or a parabola ends
/// where it meets the edge of [`Fixed`]'s range, and a curve saturates. Speeds and accelerations hold up to 29,000 on
/// each axis, and turn rates up to 500 radians per second.
///
/// Its bytes may be copied, as into a saved state, but their layout can change with the version. To store or send a
/// path, use a [`Pdu`](super::Pdu).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Path {
    pub(super) start: Instant,
    pub(super) parabola: Parabola,
    /// As the model takes it.
    pub(crate) motion: Motion,
    curve: Curve,
    model: u64,
}

impl Path {
    /// The path of an object that has `motion` at `start`. What the model does not name is ignored.
    pub fn new(model: Model, start: Instant, motion: &Motion) -> Self {
        let motion = model.filter(motion);
        let curve = Curve::new(model, &motion);
        let parabola = if curve.is_parabola() {
            let [velocity, acceleration] = in_world(model, &motion, [motion.velocity, motion.acceleration]);
            Parabola::new(motion.position, velocity, acceleration)
        } else {
            Parabola { horizon: Curve::horizon(model), ..Parabola::zeroed() }
        };
        Self { start, parabola, motion, curve, model: model as u64 }
    }

    /// When it begins.
    pub const fn start(&self) -> Instant {
        self.start
    }

    /// The position. Along a line or a parabola this takes no division.
    #[inline]
    pub fn position_at(&self, now: Instant) -> Vec3 {
        let micros = self.micros(now, self.parabola.horizon);
        if self.is_parabola() {
            self.parabola.position(self.motion.position, micros)
        } else {
            self.curved_position(micros)
        }
    }

    /// The position's x and y, without the work for z.
    #[inline]
    pub fn flat_position_at(&self, now: Instant) -> Vec2 {
        let micros = self.micros(now, self.parabola.horizon);
        if self.is_parabola() {
            self.parabola.position(self.motion.position, micros).xy()
        } else {
            self.curved_position(micros).xy()
        }
    }

    /// The orientation.
    pub fn orientation_at(&self, now: Instant) -> Quat {
        self.motion.orientation_after(self.micros(now, HORIZON))
    }

    /// The whole motion, with velocity and acceleration in the world's frame whatever the model.
    pub fn motion_at(&self, now: Instant) -> Motion {
        let [position, velocity, acceleration] = self.parabola_at(now);
        let is_turning = self.start <= now && now < self.after(HORIZON);
        let angular_velocity = if is_turning { self.motion.angular_velocity } else { Vec3::ZERO };
        Motion { position, velocity, acceleration, orientation: self.orientation_at(now), angular_velocity }
    }

    /// The position, velocity and acceleration, in the world's frame.
    pub(crate) fn parabola_at(&self, now: Instant) -> [Vec3; 3] {
        let (micros, origin) = (self.micros(now, self.parabola.horizon), self.motion.position);
        let [position, velocity, acceleration] = if self.is_parabola() {
            let [velocity, acceleration] = self.in_world([self.motion.velocity, self.motion.acceleration]);
            let gain = if acceleration == Vec3::ZERO { Vec3::ZERO } else { times(acceleration, micros) };
            [self.parabola.position(origin, micros), velocity + gain, acceleration]
        } else {
            let Point { offset, velocity, acceleration } = self.point(micros);
            let [offset, velocity, acceleration] = self.in_world([offset, velocity, acceleration]);
            [origin + offset, velocity, acceleration]
        };
        let is_moving = self.start <= now && micros < self.parabola.horizon;
        if is_moving { [position, velocity, acceleration] } else { [position, Vec3::ZERO, Vec3::ZERO] }
    }

    /// Until when the parabola of [`motion_at(now)`](Self::motion_at) stays within `tolerance` of this path.
    ///
    /// That is later than `now`, and [`Instant::MAX`] for an object that will not move again. A curve is cut no finer
    /// than 1 ms. The rounding of the velocity and the acceleration, a few steps each, comes on top.
    #[doc(hidden)]
    pub fn parabola_until(&self, now: Instant, tolerance: Fixed) -> Instant {
        let (horizon, micros) = (self.parabola.horizon, self.micros(now, self.parabola.horizon));
        if micros >= horizon || [self.motion.velocity, self.motion.acceleration] == [Vec3::ZERO; 2] {
            Instant::MAX
        } else if now < self.start {
            self.start
        } else if self.is_parabola() {
            self.after(horizon)
        } else {
            let speed = self.point(micros).velocity.length();
            self.after(micros.saturating_add(self.curve.parabola_micros(
                self.model(),
                micros,
                speed,
                tolerance,
            )))
        }
    }

    /// The position, velocity and acceleration at the start, in the world's frame.
    #[inline]
    pub(crate) fn first_parabola(&self) -> [Vec3; 3] {
        let [velocity, acceleration] = self.in_world([self.motion.velocity, self.motion.acceleration]);
        [self.motion.position, velocity, acceleration]
    }

    /// If the path has run out by `now`, one that goes on in the same way.
    #[inline]
    pub(crate) fn renewed(&self, now: Instant) -> Option<Self> {
        /// Some 18 hours. This bounds the work for a path from long ago, which stays where it ended.
        const MAX_AGE: Duration = Duration::from_micros(HORIZON as u64 * 1024);
        let has_run_out = (Duration::from_micros(HORIZON as u64)..MAX_AGE).contains(&(now - self.start))
            && self.parabola.horizon == HORIZON
            && [self.motion.velocity, self.motion.acceleration] != [Vec3::ZERO; 2];
        has_run_out.then(|| {
            let (model, last) = (self.model(), self.after(HORIZON - 1));
            Self::new(model, last, &model.localize(&self.motion_at(last)))
        })
    }

    /// The parabola from `start` that has this position, velocity and acceleration at `end`, up to 64 s later.
    pub(crate) fn ending_with(
        [position, velocity, acceleration]: [Vec3; 3],
        start: Instant,
        end: Instant,
    ) -> Self {
        let micros = (end - start).as_micros().min(HORIZON as u64) as i32;
        let gain = times(acceleration, micros);
        let position = position - times(velocity - gain * Fixed::HALF, micros);
        Self::new(Model::Fvw, start, &Motion::new(position, velocity - gain, acceleration))
    }

    pub(crate) fn model(&self) -> Model {
        Model::from_code(self.model as u8).unwrap_or(Model::Static)
    }

    #[inline(always)]
    pub(crate) fn is_parabola(&self) -> bool {
        self.curve.is_parabola()
    }

    /// The time since the start, from zero to `limit`.
    #[inline(always)]
    fn micros(&self, now: Instant, limit: i32) -> i32 {
        (now - self.start).as_micros().min(u64::from(limit as u32)) as i32
    }

    fn after(&self, micros: i32) -> Instant {
        self.start + Duration::from_micros(micros.unsigned_abs().into())
    }

    #[inline(never)]
    fn curved_position(&self, micros: i32) -> Vec3 {
        let [offset] = self.in_world([self.point(micros).offset]);
        self.motion.position + offset
    }

    fn point(&self, micros: i32) -> Point {
        self.curve.point(self.model(), self.motion.velocity, micros)
    }

    fn in_world<const N: usize>(&self, vectors: [Vec3; N]) -> [Vec3; N] {
        in_world(self.model(), &self.motion, vectors)
    }
}

fn in_world<const N: usize>(model: Model, motion: &Motion, vectors: [Vec3; N]) -> [Vec3; N] {
    if model.is_in_body_frame() { vectors.map(|vector| motion.orientation.rotate(vector)) } else { vectors }
}

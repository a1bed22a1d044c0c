//! Motion, and the extrapolation models.

use bytemuck::{Pod, Zeroable};

use super::parabola::{per_second, times};
use crate::math::{Angle, Fixed, Quat, Vec2, Vec3};
use crate::time::Duration;

/// A rule of extrapolation. The first nine are those of DIS, with its numbers.
///
/// Their letters say: **F**ixed or **R**otating orientation; constant velocity (**P**) or acceleration (**V**); given
/// in the **W**orld's frame or the **B**ody's. The last three are in the world's frame, and rotate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Model {
    /// Stays where it is.
    Static = 1,
    /// A straight line.
    Fpw = 2,
    /// A straight line, while it spins.
    Rpw = 3,
    /// A parabola, while it spins.
    Rvw = 4,
    /// A parabola.
    Fvw = 5,
    /// A straight line, given in the body's frame.
    Fpb = 6,
    /// A circle or a helix: the velocity turns with the body.
    Rpb = 7,
    /// A spiral: the velocity turns with the body, and the acceleration is its rate of change in the body's frame.
    Rvb = 8,
    /// A parabola, given in the body's frame.
    Fvb = 9,
    /// Keeps turning at the rate that the acceleration gives. The speed changes for 1 s, and not below zero.
    Turn = 10,
    /// Glides to a halt: the velocity decays with a time constant of 0.2 s.
    Coast = 11,
    /// Accelerates for 2 s, then keeps its velocity.
    Burst = 12,
}

impl Model {
    /// The model whose `as u8` is `code`.
    pub const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            1 => Self::Static,
            2 => Self::Fpw,
            3 => Self::Rpw,
            4 => Self::Rvw,
            5 => Self::Fvw,
            6 => Self::Fpb,
            7 => Self::Rpb,
            8 => Self::Rvb,
            9 => Self::Fvb,
            10 => Self::Turn,
            11 => Self::Coast,
            12 => Self::Burst,
            _ => return None,
        })
    }

    pub(super) const fn moves(self) -> bool {
        !matches!(self, Self::Static)
    }

    pub(super) const fn accelerates(self) -> bool {
        matches!(self, Self::Rvw | Self::Fvw | Self::Rvb | Self::Fvb | Self::Turn | Self::Burst)
    }

    pub(super) const fn rotates(self) -> bool {
        !matches!(self, Self::Static | Self::Fpw | Self::Fvw | Self::Fpb | Self::Fvb)
    }

    pub(super) const fn is_in_body_frame(self) -> bool {
        matches!(self, Self::Fpb | Self::Rpb | Self::Rvb | Self::Fvb)
    }

    /// `motion` without what this model ignores.
    pub(super) fn filter(self, motion: &Motion) -> Motion {
        let only_if = |is_used, vector| if is_used { vector } else { Vec3::ZERO };
        Motion {
            velocity: only_if(self.moves(), motion.velocity),
            acceleration: only_if(self.accelerates(), motion.acceleration),
            angular_velocity: only_if(self.rotates(), motion.angular_velocity),
            ..*motion
        }
    }

    /// A motion in the world's frame, as this model takes it.
    pub(super) fn localize(self, motion: &Motion) -> Motion {
        let mut local = *motion;
        if self.is_in_body_frame() {
            let to_body = motion.orientation.inverse();
            local.velocity = to_body.rotate(motion.velocity);
            local.acceleration = to_body.rotate(motion.acceleration);
        }
        if self == Self::Rvb {
            // The model turns the velocity by itself.
            local.acceleration -= motion.angular_velocity.cross(local.velocity);
        }
        self.filter(&local)
    }
}

/// Where an object is and how that changes, in the game's units and seconds.
///
/// Velocity and acceleration are in the world's frame, except in a [`Pdu`](super::Pdu) or a
/// [`Path::new`](super::Path::new) whose model is in the body's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
#[non_exhaustive]
pub struct Motion {
    /// Where it is.
    pub position: Vec3,
    /// Units per second.
    pub velocity: Vec3,
    /// Units per second squared.
    pub acceleration: Vec3,
    /// The rotation from the body's frame to the world's. The identity takes no room in a PDU.
    pub orientation: Quat,
    /// Radians per second about the body's own axes.
    pub angular_velocity: Vec3,
}

impl Motion {
    /// Standing at the origin.
    pub const REST: Self = Self {
        position: Vec3::ZERO,
        velocity: Vec3::ZERO,
        acceleration: Vec3::ZERO,
        orientation: Quat::IDENTITY,
        angular_velocity: Vec3::ZERO,
    };

    /// Motion in space, with no rotation.
    pub const fn new(position: Vec3, velocity: Vec3, acceleration: Vec3) -> Self {
        Self { position, velocity, acceleration, ..Self::REST }
    }

    /// The same, with an orientation and a spin about the body's own axes.
    #[must_use]
    pub const fn oriented(self, orientation: Quat, angular_velocity: Vec3) -> Self {
        Self { orientation, angular_velocity, ..self }
    }

    /// Motion in the plane z = 0.
    pub const fn flat(position: Vec2, velocity: Vec2, acceleration: Vec2) -> Self {
        Self::new(
            position.extend(Fixed::ZERO),
            velocity.extend(Fixed::ZERO),
            acceleration.extend(Fixed::ZERO),
        )
    }

    /// The same, facing `heading` in the plane and turning by `turn_rate` radians per second.
    #[must_use]
    pub fn facing(self, heading: Angle, turn_rate: Fixed) -> Self {
        let about_z = |size| Vec3::new(Fixed::ZERO, Fixed::ZERO, size);
        let orientation = Quat::from_axis_angle(about_z(Fixed::ONE), heading);
        self.oriented(orientation, about_z(turn_rate))
    }

    /// The direction of the body's x axis in the plane.
    pub fn heading(&self) -> Angle {
        self.orientation.to_euler().0
    }

    /// The motion after reaching `position` in `elapsed`, by backward differences: for a game that knows only
    /// positions. If no time has passed, velocity and acceleration stay as they are.
    #[must_use]
    pub fn moved_to(self, position: Vec3, elapsed: Duration) -> Self {
        if elapsed == Duration::ZERO {
            return Self { position, ..self };
        }
        let velocity = per_second(position - self.position, elapsed);
        Self { position, velocity, acceleration: per_second(velocity - self.velocity, elapsed), ..self }
    }

    pub(super) fn is_oriented(&self) -> bool {
        self.orientation != Quat::IDENTITY || self.angular_velocity != Vec3::ZERO
    }

    pub(crate) fn is_still(&self) -> bool {
        [self.velocity, self.acceleration, self.angular_velocity] == [Vec3::ZERO; 3]
    }

    /// The orientation after spinning for `micros`, which may be negative.
    pub(super) fn orientation_after(&self, micros: i32) -> Quat {
        let radians = times(self.angular_velocity, micros);
        if radians == Vec3::ZERO {
            self.orientation
        } else {
            self.orientation * Quat::from_rotation_vector(radians)
        }
    }
}

//! Motion, and the extrapolation models.

use tickwire::state_sync::reckon::{Model, Motion};

use crate::prelude::*;

/// Only for a sender: it chooses the best model automatically, at about five times the work.
pub const TKW_MODEL_AUTO: u32 = 0;
/// Stays where it is. This and the next eight are the models of DIS, with its numbers.
pub const TKW_MODEL_STATIC: u32 = 1;
/// A straight line.
pub const TKW_MODEL_FPW: u32 = 2;
/// A straight line, while it spins.
pub const TKW_MODEL_RPW: u32 = 3;
/// A parabola, while it spins.
pub const TKW_MODEL_RVW: u32 = 4;
/// A parabola.
pub const TKW_MODEL_FVW: u32 = 5;
/// A straight line, given in the body's frame.
pub const TKW_MODEL_FPB: u32 = 6;
/// A circle or a helix, given in the body's frame: the velocity turns with the body.
pub const TKW_MODEL_RPB: u32 = 7;
/// A spiral: the same, with an acceleration in the body's frame.
pub const TKW_MODEL_RVB: u32 = 8;
/// A parabola, given in the body's frame.
pub const TKW_MODEL_FVB: u32 = 9;
/// Keeps turning at the rate that the acceleration gives. The speed changes for 1 s.
pub const TKW_MODEL_TURN: u32 = 10;
/// Glides to a halt, with a time constant of 0.2 s.
pub const TKW_MODEL_COAST: u32 = 11;
/// Accelerates for 2 s, then keeps its velocity.
pub const TKW_MODEL_BURST: u32 = 12;

/// Where an object is and how that changes, in the game's units and seconds. Start from `tkw_motion_rest`:
/// all zeros are no orientation. Rates are in the world's frame, except beside a model that is in the body's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_motion {
    /// Where it is.
    pub position: tkw_vec3,
    /// Units per second.
    pub velocity: tkw_vec3,
    /// Units per second squared.
    pub acceleration: tkw_vec3,
    /// The rotation from the body's frame to the world's.
    pub orientation: tkw_quat,
    /// Radians per second about the body's own axes.
    pub angular_velocity: tkw_vec3,
}

impl tkw_motion {
    pub(crate) fn core(&self) -> Motion {
        Motion::new(self.position.core(), self.velocity.core(), self.acceleration.core())
            .oriented(self.orientation.core(), self.angular_velocity.core())
    }
}

impl From<Motion> for tkw_motion {
    fn from(motion: Motion) -> Self {
        Self {
            position: motion.position.into(),
            velocity: motion.velocity.into(),
            acceleration: motion.acceleration.into(),
            orientation: motion.orientation.into(),
            angular_velocity: motion.angular_velocity.into(),
        }
    }
}

pub(super) fn read_model(model: u32) -> Result<Model> {
    Model::from_code(narrow8(model)).ok_or(Failure(TKW_ERROR_ENUM))
}

/// Standing at the origin.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_motion_rest() -> tkw_motion {
    Motion::REST.into()
}

/// Motion in the plane z = 0.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_motion_flat(
    position: tkw_vec2,
    velocity: tkw_vec2,
    acceleration: tkw_vec2,
) -> tkw_motion {
    Motion::flat(position.core(), velocity.core(), acceleration.core()).into()
}

/// The same, facing `heading` in the plane and turning by `turn_rate` radians per second.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_motion_facing(
    motion: tkw_motion,
    heading: tkw_angle,
    turn_rate: tkw_fixed,
) -> tkw_motion {
    motion.core().facing(turn(heading), fixed(turn_rate)).into()
}

/// The direction of the body's x axis in the plane.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_motion_heading(motion: tkw_motion) -> tkw_angle {
    motion.core().heading().to_bits()
}

/// The motion after reaching `position` in `elapsed`, by backward differences: for a game that knows only
/// positions.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_motion_moved_to(
    motion: tkw_motion,
    position: tkw_vec3,
    elapsed: tkw_duration,
) -> tkw_motion {
    motion.core().moved_to(position.core(), Duration::from_micros(elapsed)).into()
}

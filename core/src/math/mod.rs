//! Deterministic fixed-point arithmetic: results are bit-identical on every target, in debug and release builds.
//!
//! Nothing here panics. Numbers and vectors saturate, angles wrap, and each operation states how it rounds. A *step* is
//! [`Fixed::EPSILON`]. Every type is [`Pod`](bytemuck::Pod), so a game state made of them is saved by copying its
//! bytes.
//!
//! ```
//! use tickwire::math::{Angle, Fixed, Vec2};
//!
//! let heading = Angle::from_degrees(Fixed::from_int(90));
//! let position = Vec2::from_angle(heading) * Fixed::from_ratio(3, 2);
//! assert_eq!(position.y.to_f32(), 1.5);
//! assert!(position.is_within(Vec2::ZERO, Fixed::from_int(2)));
//! ```

/// Implements a binary operator and its assigning form from one expression.
macro_rules! operator {
    ($Op:ident::$op:ident, $Assign:ident::$assign:ident, |$a:ident: $A:ty, $b:ident: $B:ty| $body:expr) => {
        impl core::ops::$Op<$B> for $A {
            type Output = Self;

            #[inline]
            fn $op(self, $b: $B) -> Self {
                let $a = self;
                $body
            }
        }

        impl core::ops::$Assign<$B> for $A {
            #[inline]
            fn $assign(&mut self, other: $B) {
                *self = core::ops::$Op::$op(*self, other);
            }
        }
    };
}

mod angle;
mod quat;
mod rng;
mod scalar;
mod trig;
mod vector;
pub(crate) mod wide;

pub use angle::Angle;
pub use quat::Quat;
pub use rng::Rng;
pub use scalar::Fixed;
pub use vector::{Vec2, Vec3};

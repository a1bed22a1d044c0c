//! The Q16.16 number.

use core::fmt;
use core::ops::Neg;

use bytemuck::{Pod, Zeroable};
use fixed::types::I16F16;

use super::wide;

/// A Q16.16 fixed-point number, from -32768 to just under 32768, in steps of 1/65536.
///
/// Every operator saturates. `+` and `-` are otherwise exact, `*` rounds toward minus infinity, and `/` rounds toward
/// zero. Dividing by zero gives [`MIN`](Self::MIN) or [`MAX`](Self::MAX) by the sign of the dividend, and 0 / 0 is 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Fixed(I16F16);

impl Fixed {
    /// 0.
    pub const ZERO: Self = Self::from_bits(0);
    /// One step: 1/65536.
    pub const EPSILON: Self = Self::from_bits(1);
    /// 0.5.
    pub const HALF: Self = Self::from_ratio(1, 2);
    /// 1.
    pub const ONE: Self = Self::from_int(1);
    /// π, to the nearest step.
    pub const PI: Self = Self::from_bits(205_887);
    /// -32768.
    pub const MIN: Self = Self::from_bits(i32::MIN);
    /// One step under 32768.
    pub const MAX: Self = Self::from_bits(i32::MAX);

    /// The number `bits / 65536`.
    pub const fn from_bits(bits: i32) -> Self {
        Self(I16F16::from_bits(bits))
    }

    /// The number times 65536.
    pub const fn to_bits(self) -> i32 {
        self.0.to_bits()
    }

    /// A whole number. Saturates.
    pub const fn from_int(value: i32) -> Self {
        Self::saturate((value as i64) << 16)
    }

    /// `numerator / denominator`, by the rules of `/`.
    pub const fn from_ratio(numerator: i32, denominator: i32) -> Self {
        match ((numerator as i64) << 16).checked_div(denominator as i64) {
            Some(bits) => Self::saturate(bits),
            None if numerator > 0 => Self::MAX,
            None if numerator < 0 => Self::MIN,
            None => Self::ZERO,
        }
    }

    /// The nearest number, with ties away from zero. Saturates; NaN is 0.
    pub fn from_f32(value: f32) -> Self {
        Self::from_bits(libm::roundf(value * 65536.0) as i32)
    }

    /// The nearest number, with ties away from zero. Saturates; NaN is 0.
    pub fn from_f64(value: f64) -> Self {
        Self::from_bits(libm::round(value * 65536.0) as i32)
    }

    /// The nearest `f32`, which is exact between -256 and 256.
    pub const fn to_f32(self) -> f32 {
        self.to_bits() as f32 / 65536.0
    }

    /// The exact value.
    pub const fn to_f64(self) -> f64 {
        self.to_bits() as f64 / 65536.0
    }

    /// The whole number at or below this one.
    pub const fn floor_to_int(self) -> i32 {
        self.to_bits() >> 16
    }

    /// The nearest whole number, with ties toward plus infinity.
    pub const fn round_to_int(self) -> i32 {
        wide::round(self.to_bits() as i64, 16)
    }

    /// The magnitude. Saturates.
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The square root, rounded down. A negative number gives 0.
    pub const fn sqrt(self) -> Self {
        if self.0.is_negative() {
            return Self::ZERO;
        }
        Self::from_bits(((self.to_bits() as u64) << 16).isqrt() as i32)
    }

    /// The square root of `self² + other²`, rounded down. Only the result saturates.
    pub fn hypot(self, other: Self) -> Self {
        Self::from_bits(wide::length([self.to_bits(), other.to_bits()]))
    }

    /// `self + (to - self) * t`, rounded toward minus infinity. Only the result saturates.
    ///
    /// It is exact at `t` = 0 and 1, and extrapolates beyond them.
    pub const fn lerp(self, to: Self, t: Self) -> Self {
        let travel = wide::mul(to.to_bits(), t.to_bits()) - wide::mul(self.to_bits(), t.to_bits());
        Self::saturate(self.to_bits() as i64 + (travel >> 16))
    }

    /// `self + other`, wrapping on overflow.
    pub const fn wrapping_add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    /// `self - other`, wrapping on overflow.
    pub const fn wrapping_sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }

    /// `self * other`, rounded toward minus infinity and wrapping on overflow.
    #[inline]
    pub const fn wrapping_mul(self, other: Self) -> Self {
        Self::from_bits((wide::mul(self.to_bits(), other.to_bits()) >> 16) as i32)
    }

    /// `-self`, wrapping on overflow: [`MIN`](Self::MIN) stays as it is.
    pub const fn wrapping_neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }

    /// Narrows a product of two numbers, rounding toward minus infinity.
    #[inline]
    pub(super) const fn from_product(product: i64) -> Self {
        Self::saturate(product >> 16)
    }

    /// Narrows a Q2.30 value, rounding to nearest.
    pub(super) const fn from_unit(value: i32) -> Self {
        Self::from_bits(wide::round(value as i64, 14))
    }

    #[inline]
    const fn saturate(bits: i64) -> Self {
        Self::from_bits(wide::saturate(bits))
    }
}

operator!(Add::add, AddAssign::add_assign, |a: Fixed, b: Fixed| Fixed(a.0.saturating_add(b.0)));
operator!(Sub::sub, SubAssign::sub_assign, |a: Fixed, b: Fixed| Fixed(a.0.saturating_sub(b.0)));
operator!(Mul::mul, MulAssign::mul_assign, |a: Fixed, b: Fixed| {
    Fixed::from_product(wide::mul(a.to_bits(), b.to_bits()))
});
operator!(Div::div, DivAssign::div_assign, |a: Fixed, b: Fixed| Fixed::from_ratio(a.to_bits(), b.to_bits()));

impl Neg for Fixed {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Fixed {
    fn format(&self, f: defmt::Formatter<'_>) {
        // An `f32` would hide the low bits, which is where a desync starts.
        defmt::write!(f, "{=f64}", self.to_f64());
    }
}

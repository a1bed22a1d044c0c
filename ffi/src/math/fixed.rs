//! The Q16.16 number.

use tickwire::math::Fixed;

use super::fixed;

/// A Q16.16 fixed-point number, from -32768 to just under 32768, times 65536. A step is 1/65536. Compare with C's
/// operators. Every function saturates unless it says that it wraps.
pub type tkw_fixed = i32;

/// 0.5.
pub const TKW_FIXED_HALF: tkw_fixed = 32_768;
/// 1.
pub const TKW_FIXED_ONE: tkw_fixed = 65_536;
/// Pi, to the nearest step.
pub const TKW_FIXED_PI: tkw_fixed = 205_887;

/// A whole number.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_from_int(value: i32) -> tkw_fixed {
    Fixed::from_int(value).to_bits()
}

/// A ratio of whole numbers, by the rules of `tkw_fixed_div`.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_from_ratio(numerator: i32, denominator: i32) -> tkw_fixed {
    Fixed::from_ratio(numerator, denominator).to_bits()
}

/// The nearest number, with ties away from zero. NaN is 0.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_from_float(value: f32) -> tkw_fixed {
    Fixed::from_f32(value).to_bits()
}

/// The nearest number, with ties away from zero. NaN is 0.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_from_double(value: f64) -> tkw_fixed {
    Fixed::from_f64(value).to_bits()
}

/// The nearest float, which is exact between -256 and 256.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_to_float(value: tkw_fixed) -> f32 {
    fixed(value).to_f32()
}

/// The exact value.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_to_double(value: tkw_fixed) -> f64 {
    fixed(value).to_f64()
}

/// The whole number at or below `value`.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_floor_to_int(value: tkw_fixed) -> i32 {
    fixed(value).floor_to_int()
}

/// The nearest whole number, with ties toward plus infinity.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_round_to_int(value: tkw_fixed) -> i32 {
    fixed(value).round_to_int()
}

/// `a + b`.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_add(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    (fixed(a) + fixed(b)).to_bits()
}

/// `a - b`.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_sub(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    (fixed(a) - fixed(b)).to_bits()
}

/// `a * b`, rounded toward minus infinity.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_mul(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    (fixed(a) * fixed(b)).to_bits()
}

/// `a / b`, rounded toward zero. Dividing by zero saturates by the sign of `a`, and 0 / 0 is 0.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_div(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    (fixed(a) / fixed(b)).to_bits()
}

/// `-value`.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_neg(value: tkw_fixed) -> tkw_fixed {
    (-fixed(value)).to_bits()
}

/// The magnitude.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_abs(value: tkw_fixed) -> tkw_fixed {
    fixed(value).abs().to_bits()
}

/// The square root, rounded down. A negative number gives 0.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_sqrt(value: tkw_fixed) -> tkw_fixed {
    fixed(value).sqrt().to_bits()
}

/// The square root of `a * a + b * b`, rounded down. Only the result saturates.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_hypot(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    fixed(a).hypot(fixed(b)).to_bits()
}

/// `from + (to - from) * t`, rounded toward minus infinity. Only the result saturates.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_lerp(from: tkw_fixed, to: tkw_fixed, t: tkw_fixed) -> tkw_fixed {
    fixed(from).lerp(fixed(to), fixed(t)).to_bits()
}

/// `a + b`. Wraps.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_wrapping_add(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    fixed(a).wrapping_add(fixed(b)).to_bits()
}

/// `a - b`. Wraps.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_wrapping_sub(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    fixed(a).wrapping_sub(fixed(b)).to_bits()
}

/// `a * b`, rounded toward minus infinity. Wraps.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_wrapping_mul(a: tkw_fixed, b: tkw_fixed) -> tkw_fixed {
    fixed(a).wrapping_mul(fixed(b)).to_bits()
}

/// `-value`. Wraps.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_fixed_wrapping_neg(value: tkw_fixed) -> tkw_fixed {
    fixed(value).wrapping_neg().to_bits()
}

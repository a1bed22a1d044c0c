// Deterministic fixed-point numbers and angles. What is constexpr here equals its C function.
#pragma once

#include "../tickwire.h"

#include <type_traits>

namespace tickwire {

/// Q16.16. Its operators saturate. No float converts to it implicitly, and its bytes can be saved as they
/// are.
class Fixed {
public:
    constexpr Fixed() = default;
    constexpr explicit Fixed(int32_t whole) : bits_(saturate(int64_t{whole} * TKW_FIXED_ONE).bits_) {}
    /// It would drop the fraction: use `from_ratio` or `from_double`.
    template <class T, class = std::enable_if_t<std::is_floating_point_v<T>>> explicit Fixed(T) = delete;

    static constexpr Fixed from_bits(tkw_fixed bits) {
        Fixed value;
        value.bits_ = bits;
        return value;
    }
    static constexpr Fixed from_ratio(int32_t numerator, int32_t denominator) {
        return from_bits(numerator) / from_bits(denominator);
    }
    static Fixed from_float(float value) { return from_bits(tkw_fixed_from_float(value)); }
    static Fixed from_double(double value) { return from_bits(tkw_fixed_from_double(value)); }
    static constexpr Fixed min() { return from_bits(INT32_MIN); }
    static constexpr Fixed max() { return from_bits(INT32_MAX); }
    static constexpr Fixed half() { return from_bits(TKW_FIXED_HALF); }
    static constexpr Fixed pi() { return from_bits(TKW_FIXED_PI); }

    constexpr tkw_fixed bits() const { return bits_; }
    float to_float() const { return tkw_fixed_to_float(bits_); }
    double to_double() const { return tkw_fixed_to_double(bits_); }
    int32_t floor_to_int() const { return tkw_fixed_floor_to_int(bits_); }
    int32_t round_to_int() const { return tkw_fixed_round_to_int(bits_); }

    constexpr Fixed abs() const { return bits_ < 0 ? -*this : *this; }
    Fixed sqrt() const { return from_bits(tkw_fixed_sqrt(bits_)); }
    Fixed hypot(Fixed other) const { return from_bits(tkw_fixed_hypot(bits_, other.bits_)); }
    Fixed lerp(Fixed to, Fixed t) const { return from_bits(tkw_fixed_lerp(bits_, to.bits_, t.bits_)); }
    Fixed wrapping_add(Fixed other) const { return from_bits(tkw_fixed_wrapping_add(bits_, other.bits_)); }
    Fixed wrapping_sub(Fixed other) const { return from_bits(tkw_fixed_wrapping_sub(bits_, other.bits_)); }
    Fixed wrapping_mul(Fixed other) const { return from_bits(tkw_fixed_wrapping_mul(bits_, other.bits_)); }
    Fixed wrapping_neg() const { return from_bits(tkw_fixed_wrapping_neg(bits_)); }

    constexpr Fixed operator-() const { return saturate(-int64_t{bits_}); }
    friend constexpr Fixed operator+(Fixed a, Fixed b) { return saturate(int64_t{a.bits_} + b.bits_); }
    friend constexpr Fixed operator-(Fixed a, Fixed b) { return saturate(int64_t{a.bits_} - b.bits_); }
    friend constexpr Fixed operator*(Fixed a, Fixed b) { return saturate(int64_t{a.bits_} * b.bits_ >> 16); }
    friend constexpr Fixed operator/(Fixed a, Fixed b) {
        const int64_t scaled = int64_t{a.bits_} * TKW_FIXED_ONE;
        return saturate(b.bits_ == 0 ? scaled * TKW_FIXED_ONE : scaled / b.bits_);
    }
    constexpr Fixed &operator+=(Fixed other) { return *this = *this + other; }
    constexpr Fixed &operator-=(Fixed other) { return *this = *this - other; }
    constexpr Fixed &operator*=(Fixed other) { return *this = *this * other; }
    constexpr Fixed &operator/=(Fixed other) { return *this = *this / other; }

    friend constexpr bool operator==(Fixed a, Fixed b) { return a.bits_ == b.bits_; }
    friend constexpr bool operator!=(Fixed a, Fixed b) { return a.bits_ != b.bits_; }
    friend constexpr bool operator<(Fixed a, Fixed b) { return a.bits_ < b.bits_; }
    friend constexpr bool operator<=(Fixed a, Fixed b) { return a.bits_ <= b.bits_; }
    friend constexpr bool operator>(Fixed a, Fixed b) { return a.bits_ > b.bits_; }
    friend constexpr bool operator>=(Fixed a, Fixed b) { return a.bits_ >= b.bits_; }

private:
    static constexpr Fixed saturate(int64_t bits) {
        return bits < INT32_MIN ? min() : bits > INT32_MAX ? max() : from_bits(static_cast<tkw_fixed>(bits));
    }

    tkw_fixed bits_ = 0;
};

static_assert((Fixed::from_bits(-1) * Fixed::half()).bits() == -1, "right shifts must round down");

/// A direction or a turn. Its operators wrap, and it is ordered from zero up to a full turn.
class Angle {
public:
    constexpr Angle() = default;

    static constexpr Angle from_bits(tkw_angle bits) {
        Angle angle;
        angle.bits_ = bits;
        return angle;
    }
    static constexpr Angle from_degrees(Fixed degrees) {
        return from_bits(static_cast<tkw_angle>(int64_t{degrees.bits()} * TKW_FIXED_ONE / 360));
    }
    static Angle from_radians(Fixed radians) { return from_bits(tkw_angle_from_radians(radians.bits())); }
    static Angle atan2(Fixed y, Fixed x) { return from_bits(tkw_angle_atan2(y.bits(), x.bits())); }
    static constexpr Angle quarter_turn() { return from_bits(TKW_QUARTER_TURN); }
    static constexpr Angle half_turn() { return from_bits(TKW_HALF_TURN); }

    constexpr tkw_angle bits() const { return bits_; }
    Fixed to_degrees() const { return Fixed::from_bits(tkw_angle_to_degrees(bits_)); }
    Fixed to_radians() const { return Fixed::from_bits(tkw_angle_to_radians(bits_)); }
    Fixed sin() const { return Fixed::from_bits(tkw_angle_sin(bits_)); }
    Fixed cos() const { return Fixed::from_bits(tkw_angle_cos(bits_)); }
    Angle abs_diff(Angle other) const { return from_bits(tkw_angle_abs_diff(bits_, other.bits_)); }
    Angle lerp(Angle to, Fixed t) const { return from_bits(tkw_angle_lerp(bits_, to.bits_, t.bits())); }

    constexpr Angle operator-() const { return from_bits(0U - bits_); }
    friend constexpr Angle operator+(Angle a, Angle b) { return from_bits(a.bits_ + b.bits_); }
    friend constexpr Angle operator-(Angle a, Angle b) { return from_bits(a.bits_ - b.bits_); }
    constexpr Angle &operator+=(Angle other) { return *this = *this + other; }
    constexpr Angle &operator-=(Angle other) { return *this = *this - other; }

    friend constexpr bool operator==(Angle a, Angle b) { return a.bits_ == b.bits_; }
    friend constexpr bool operator!=(Angle a, Angle b) { return a.bits_ != b.bits_; }
    friend constexpr bool operator<(Angle a, Angle b) { return a.bits_ < b.bits_; }
    friend constexpr bool operator<=(Angle a, Angle b) { return a.bits_ <= b.bits_; }
    friend constexpr bool operator>(Angle a, Angle b) { return a.bits_ > b.bits_; }
    friend constexpr bool operator>=(Angle a, Angle b) { return a.bits_ >= b.bits_; }

private:
    tkw_angle bits_ = 0;
};

} // namespace tickwire

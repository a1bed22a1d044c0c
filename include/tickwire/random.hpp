// Seeded random numbers.
#pragma once

#include "fixed.hpp"
#include "result.hpp"

namespace tickwire {

/// Keep it in the game's state. Draw one number per statement: compilers differ on the order of a call's
/// arguments.
class Rng {
public:
    /// Acts as the seed 0.
    constexpr Rng() = default;
    explicit Rng(uint64_t seed) : raw_(tkw_rng_new(seed)) {}

    uint32_t next() { return *detail::fetch<uint32_t>(tkw_rng_next, &raw_); }
    uint32_t below(uint32_t bound) { return *detail::fetch<uint32_t>(tkw_rng_below, &raw_, bound); }
    int32_t range(int32_t start, int32_t end) {
        return *detail::fetch<int32_t>(tkw_rng_range, &raw_, start, end);
    }
    Fixed fixed() { return Fixed::from_bits(*detail::fetch<tkw_fixed>(tkw_rng_fixed, &raw_)); }
    bool chance(Fixed probability) {
        return *detail::fetch<tkw_bool>(tkw_rng_chance, &raw_, probability.bits()) != 0;
    }
    Angle angle() { return Angle::from_bits(*detail::fetch<tkw_angle>(tkw_rng_angle, &raw_)); }

private:
    tkw_rng raw_{};
};

} // namespace tickwire

//! The length of a tick, exact enough for rates such as 59.7275 Hz.

use crate::time::Duration;

/// [`RoomConfig::tick_fraction`](super::RoomConfig::tick_fraction) counts this many to a hertz.
pub(crate) const FRACTIONS: u32 = 10_000;

/// In 32,768ths of a microsecond, so that counting frames takes no division.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tick(u32);

impl Tick {
    const SHIFT: u32 = 15;
    const PART: u32 = (1 << Self::SHIFT) - 1;

    /// A rate below 10 Hz counts as that.
    pub(crate) const fn of(hz: u8, fraction: u16) -> Self {
        let rate = if hz < 10 { 10 } else { hz as u32 } * FRACTIONS + fraction as u32;
        // A long division of 10^10 << SHIFT, which is 5^10 << 25, so that firmware needs no 64-bit one. A rate has 22 bits.
        let first = 5u32.pow(10) << 7;
        let second = (first % rate) << 9;
        let third = (second % rate) << 9;
        Self((first / rate) << 18 | (second / rate) << 9 | (third / rate))
    }

    /// Rounded down.
    pub(crate) const fn micros(self) -> u32 {
        self.0 >> Self::SHIFT
    }

    /// The next tick in whole microseconds. `carry` keeps what is left over.
    pub(crate) fn next_micros(self, carry: &mut u16) -> u32 {
        let sum = self.0 + u32::from(*carry);
        *carry = (sum & Self::PART) as u16;
        sum >> Self::SHIFT
    }

    /// The microseconds that `count` ticks take, rounded up.
    pub(crate) fn times(self, count: u32) -> u64 {
        (u64::from(count) * u64::from(self.0) + u64::from(Self::PART)) >> Self::SHIFT
    }

    /// The whole ticks in `span`.
    pub(crate) fn count_in(self, span: Duration) -> u64 {
        let dividend = span.as_micros().min(u64::MAX >> Self::SHIFT) << Self::SHIFT;
        if cfg!(target_os = "none") {
            divide_bitwise(dividend, self.0)
        } else {
            dividend / u64::from(self.0).max(1)
        }
    }
}

/// In firmware, the compiler's 64-bit division would take 1 KiB.
fn divide_bitwise(mut bits: u64, divisor: u32) -> u64 {
    let mut remainder = 0;
    for _ in 0..u64::BITS {
        (remainder, bits) = (remainder << 1 | bits >> 63, bits << 1);
        if remainder >= u64::from(divisor) {
            (remainder, bits) = (remainder - u64::from(divisor), bits | 1);
        }
    }
    bits
}

/// Ticks per second.
pub(crate) const fn rate(hz: u8, fraction: u16) -> f64 {
    (hz as u32 * FRACTIONS + fraction as u32) as f64 / FRACTIONS as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn firmware_divides_like_everyone_else() {
        for dividend in [0, 1, 3_276_799_999, 3_276_800_000, 0x1234_5678_9ABC_DEF0, u64::MAX] {
            for divisor in [1, 7, 3_276_800_000, u32::MAX] {
                assert_eq!(divide_bitwise(dividend, divisor), dividend / u64::from(divisor));
            }
        }
    }

    #[test]
    fn every_rate_has_its_exact_length() {
        for (hz, fraction) in (10..=u8::MAX).flat_map(|hz| [0, 1, 7275, 9999, u16::MAX].map(|it| (hz, it))) {
            let rate = u64::from(hz) * 10_000 + u64::from(fraction);
            assert_eq!(u64::from(Tick::of(hz, fraction).0), (10_000_000_000 << Tick::SHIFT) / rate);
        }
    }

    #[test]
    fn an_hour_of_ticks_is_right_to_a_few_microseconds_and_counts_back() {
        for (hz, fraction) in [(10, 0), (60, 0), (59, 7275), (60, 988), (120, 0)] {
            let (tick, count) = (Tick::of(hz, fraction), 3600 * u32::from(hz));
            let micros = tick.times(count);
            assert!((micros as f64 - f64::from(count) * 1e6 / rate(hz, fraction)).abs() < 14.0);
            let counts = [micros - 1, micros].map(|micros| tick.count_in(Duration::from_micros(micros)));
            assert_eq!(counts, [count - 1, count].map(u64::from));
        }
    }
}

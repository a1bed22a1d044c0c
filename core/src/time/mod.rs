//! Instants, durations and clock synchronisation.
//!
//! Nothing here reads a clock. Arithmetic saturates. [`Instant`] and [`Duration`] are [`Pod`], so a game state can hold
//! them.

mod estimate;
mod monotonic;
mod ping;
mod sync;

pub(crate) use estimate::Estimate;
pub(crate) use monotonic::MonotonicClock;
pub use ping::{Ping, Pong};
pub use sync::ClockSync;

use bytemuck::{Pod, Zeroable};
use core::ops::{Add, AddAssign, Sub};

/// Spans inside the protocols are 32-bit, which a small chip works with in a third of the code. They stop at nine minutes,
/// so that sums of a few cannot overflow.
pub(crate) const MAX_MICROS: u32 = (1 << 29) - 1;

/// A point in time, in microseconds from an origin of the caller's choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Instant(u64);

/// A span of time, in microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Duration(u64);

macro_rules! units {
    ($type:ident) => {
        impl $type {
            /// The smallest value.
            pub const ZERO: Self = Self(0);
            /// The largest value.
            pub const MAX: Self = Self(u64::MAX);

            /// From microseconds.
            pub const fn from_micros(micros: u64) -> Self {
                Self(micros)
            }

            /// From milliseconds.
            pub const fn from_millis(millis: u64) -> Self {
                Self(millis.saturating_mul(1000))
            }

            /// From seconds.
            pub const fn from_secs(secs: u64) -> Self {
                Self(secs.saturating_mul(1_000_000))
            }

            /// In microseconds.
            pub const fn as_micros(self) -> u64 {
                self.0
            }

            /// In whole milliseconds.
            pub const fn as_millis(self) -> u64 {
                if cfg!(target_os = "none") { thousands(self.0) } else { self.0 / 1000 }
            }
        }

        impl Add<Duration> for $type {
            type Output = Self;

            #[cfg_attr(target_os = "none", inline(never))]
            fn add(self, span: Duration) -> Self {
                Self(self.0.saturating_add(span.0))
            }
        }

        impl AddAssign<Duration> for $type {
            fn add_assign(&mut self, span: Duration) {
                *self = *self + span;
            }
        }

        impl Sub<Duration> for $type {
            type Output = Self;

            #[cfg_attr(target_os = "none", inline(never))]
            fn sub(self, span: Duration) -> Self {
                Self(self.0.saturating_sub(span.0))
            }
        }
    };
}

units!(Instant);
units!(Duration);

impl Instant {
    /// This deadline on a timer that counts `hz` ticks per second from the same origin. It is rounded up, so that the
    /// loop does not wake early and spin. `None` is never, as for [`Instant::MAX`].
    pub fn to_ticks_ceil(self, hz: u32) -> Option<u64> {
        let (seconds, micros) = (self.0 / 1_000_000, self.0 % 1_000_000);
        let ticks = seconds.checked_mul(hz.into())?.checked_add((micros * u64::from(hz)).div_ceil(1_000_000));
        ticks.filter(|_| self != Self::MAX)
    }

    /// Microseconds from `other` to `self`, which may be negative.
    pub(crate) const fn offset_from(self, other: Self) -> i64 {
        self.0.wrapping_sub(other.0) as i64
    }

    /// Microseconds from `earlier`, up to [`MAX_MICROS`]. Zero if that is later.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn micros_since(self, earlier: Self) -> u32 {
        Duration(self.0.saturating_sub(earlier.0)).micros()
    }

    /// For a [`MonotonicClock`]'s instants, which are too far from the end of time to need saturating.
    pub(crate) const fn plus(self, micros: u32) -> Self {
        Self(self.0.wrapping_add(micros as u64))
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) const fn offset_by(self, micros: i64) -> Self {
        Self(self.0.saturating_add_signed(micros))
    }
}

impl Duration {
    /// In whole milliseconds, up to 71 minutes so that it takes no 64-bit division.
    pub(crate) const fn millis(self) -> u32 {
        (if self.0 > u32::MAX as u64 { u32::MAX } else { self.0 as u32 }) / 1000
    }

    /// In microseconds, up to [`MAX_MICROS`].
    pub(crate) const fn micros(self) -> u32 {
        if self.0 > MAX_MICROS as u64 { MAX_MICROS } else { self.0 as u32 }
    }
}

impl Sub for Instant {
    type Output = Duration;

    /// Zero if `earlier` is later.
    #[cfg_attr(target_os = "none", inline(never))]
    fn sub(self, earlier: Self) -> Duration {
        Duration(self.0.saturating_sub(earlier.0))
    }
}

impl From<core::time::Duration> for Duration {
    fn from(span: core::time::Duration) -> Self {
        Self::from_secs(span.as_secs()) + Self(span.subsec_micros().into())
    }
}

impl From<Duration> for core::time::Duration {
    fn from(span: Duration) -> Self {
        Self::from_micros(span.0)
    }
}

/// A long division by 1000. In firmware, the compiler's 64-bit division would take 1 KiB.
const fn thousands(value: u64) -> u64 {
    let high = (value >> 32) as u32;
    let middle = (high % 1000) << 16 | value as u32 >> 16;
    let low = (middle % 1000) << 16 | value as u16 as u32;
    ((high / 1000) as u64) << 32 | (((middle / 1000) << 16) | (low / 1000)) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn firmware_counts_milliseconds_like_everyone_else() {
        for micros in
            [0, 999, 1000, 65_535_999, 1 << 32, 999 << 32 | 0xFFFF_FFFF, 0x1234_5678_9ABC_DEF0, u64::MAX]
        {
            assert_eq!(thousands(micros), micros / 1000);
        }
    }

    #[test]
    fn arithmetic_saturates() {
        assert_eq!(Instant::MAX + Duration::from_secs(1), Instant::MAX);
        assert_eq!(Instant::ZERO - Instant::from_secs(1), Duration::ZERO);
        assert_eq!(Duration::from(core::time::Duration::MAX), Duration::MAX);
    }
}

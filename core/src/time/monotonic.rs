//! Makes the caller's clock monotonic.

use super::Instant;

/// A smaller step back is a caller who read the clock early, and must not be counted twice.
const RESET_MICROS: u64 = 100_000;
/// Nine years. A leap to the end of the caller's clock leaves ours far from its own.
const MAX_STEP_MICROS: u64 = (1 << 48) - 1;

/// Turns a caller's clock into one that starts at zero and never runs backwards.
pub(crate) struct MonotonicClock {
    /// The last reading. Before the first it is the end of time, from which any reading is a reset.
    callers: Instant,
    ours: Instant,
}

impl Default for MonotonicClock {
    fn default() -> Self {
        Self { callers: Instant::MAX, ours: Instant::ZERO }
    }
}

impl MonotonicClock {
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn read(&mut self, now: Instant) -> Instant {
        if now == self.callers {
            return self.ours;
        } else if now > self.callers {
            self.ours.0 = self.ours.0.wrapping_add((now.0 - self.callers.0).min(MAX_STEP_MICROS));
            self.callers = now;
        } else if self.callers.0 - now.0 > RESET_MICROS {
            self.callers = now;
        }
        self.ours
    }

    /// What [`MonotonicClock::read`] would give.
    pub(crate) fn peek(&self, now: Instant) -> Instant {
        self.ours + (now - self.callers)
    }

    pub(crate) fn now(&self) -> Instant {
        self.ours
    }

    /// One of our instants on the caller's clock; the last reading if it has passed.
    pub(crate) fn to_callers(&self, instant: Instant) -> Instant {
        (if self.callers == Instant::MAX { Instant::ZERO } else { self.callers }) + (instant - self.ours)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_time_survives_a_clock_that_is_set_back() {
        let mut steady = MonotonicClock::default();
        let readings = [9000, 9050, 9049, 9060, 1000, 1010].map(|ms| steady.read(Instant::from_millis(ms)));
        assert_eq!(readings.map(Instant::as_millis), [0, 50, 50, 60, 60, 70]);
        assert_eq!(steady.to_callers(Instant::from_millis(100)), Instant::from_millis(1040));
    }
}

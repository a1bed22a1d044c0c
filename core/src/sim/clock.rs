//! A simulated machine's own clock.

use crate::time::{Duration, Instant};

/// It read `local` at the simulation's `since`, and runs fast by `drift_ppm`.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub since: Instant,
    pub local: Instant,
    drift_ppm: i32,
}

impl Clock {
    pub(super) fn new(since: Instant, local: Instant) -> Self {
        Self { since, local, drift_ppm: 0 }
    }

    pub(super) fn set_drift(&mut self, now: Instant, ppm: i32) {
        *self = Self { since: now, local: self.read(now), drift_ppm: ppm.clamp(-500_000, 500_000) };
    }

    /// What it reads at the simulation's `time`.
    #[inline]
    pub(super) fn read(self, time: Instant) -> Instant {
        let elapsed = time - self.since;
        if self.drift_ppm == 0 {
            return self.local + elapsed;
        }
        (self.local + elapsed)
            .offset_by((elapsed.as_micros() as i64).wrapping_mul(self.drift_ppm.into()) / 1_000_000)
    }

    /// The simulation's time, after `now`, at which it reads `deadline`.
    #[inline]
    pub(super) fn reaches(self, now: Instant, deadline: Instant) -> Instant {
        if deadline == Instant::MAX {
            return Instant::MAX;
        }
        let mut wait = (deadline - self.read(now)).as_micros();
        if self.drift_ppm != 0 {
            wait = wait.saturating_mul(1_000_000).div_ceil((1_000_000 + self.drift_ppm) as u64);
        }
        now + Duration::from_micros(wait.max(1))
    }
}

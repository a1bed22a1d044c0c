//! The system's time, as the core counts it.

use tickwire::time::Instant;

/// Real time since it was started, and what it read then.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock(std::time::Instant, Instant);

impl Clock {
    pub fn start() -> Self {
        Self::start_at(Instant::ZERO)
    }

    pub fn start_at(now: Instant) -> Self {
        Self(std::time::Instant::now(), now)
    }

    pub fn now(self) -> Instant {
        self.1 + self.0.elapsed().into()
    }
}

/// Seconds since 1970 on the system's clock, which may be set at any time.
pub(crate) fn unix_seconds() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

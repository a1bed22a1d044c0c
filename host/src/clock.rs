//! The system's time, as the core counts it.

use tickwire::time::Instant;

/// Real time since it was started, unless it is stopped, and what it read then.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock(Option<std::time::Instant>, Instant);

impl Clock {
    pub fn start() -> Self {
        Self::start_at(Instant::ZERO)
    }

    pub fn start_at(now: Instant) -> Self {
        Self(Some(std::time::Instant::now()), now)
    }

    pub fn stopped_at(now: Instant) -> Self {
        Self(None, now)
    }

    /// The same clock, running on from its time if it was stopped.
    pub fn running(self) -> Self {
        if self.0.is_some() { self } else { Self::start_at(self.1) }
    }

    pub fn now(self) -> Instant {
        self.0.map_or(self.1, |start| self.1 + start.elapsed().into())
    }
}

/// Seconds since 1970 on the system's clock, which may be set at any time.
pub(crate) fn unix_seconds() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

//! Triggers for simple jobs.

use crate::time::{Duration, Instant};

/// What a repeating job does about runs whose time passed while nobody polled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Missed {
    /// Makes every one of them, in a burst. For game logic.
    CatchUp,
    /// Makes one run for them all, then keeps to its original schedule. For drawing and sampling.
    Skip,
}

/// A start, a period and a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Trigger {
    pub(super) start: Instant,
    pub(super) period: Period,
    pub(super) count: i32,
    pub(super) missed: Missed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) enum Period {
    None,
    Every(Duration),
    Hertz(u16),
}

impl Trigger {
    /// The count of a job that runs until it is cancelled.
    pub const FOREVER: i32 = -1;
    /// The longest period: a thousand years.
    pub const MAX_PERIOD: Duration = Duration::from_secs(1000 * 366 * 86_400);

    /// One run.
    pub const fn once(at: Instant) -> Self {
        Self { start: at, period: Period::None, count: 1, missed: Missed::CatchUp }
    }

    /// A run at `start` and one each `period` after it, for ever, catching up.
    pub const fn every(start: Instant, period: Duration) -> Self {
        Self { period: Period::Every(period), count: Self::FOREVER, ..Self::once(start) }
    }

    /// Like [`Trigger::every`], for a rate whose period is no whole number of microseconds. Run `n` is due `n / rate`
    /// seconds after `start`, rounded down to a microsecond, so there is no drift.
    pub const fn hertz(start: Instant, rate: u16) -> Self {
        Self { period: Period::Hertz(rate), count: Self::FOREVER, ..Self::once(start) }
    }

    /// Ends the job after `count` runs, or never if that is [`Trigger::FOREVER`]. Skipped runs do not count.
    pub const fn count(self, count: i32) -> Self {
        Self { count, ..self }
    }

    /// Chooses what becomes of missed runs.
    pub const fn missed(self, missed: Missed) -> Self {
        Self { missed, ..self }
    }
}

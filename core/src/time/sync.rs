//! Clock synchronisation: round trip, offset and drift.

use super::{Duration, Estimate, Instant, Pong};

/// Estimates another machine's clock from its pongs. It follows a drift of up to 2%.
///
/// ```
/// use tickwire::time::{ClockSync, Duration, Instant, Ping, Pong};
///
/// let mut sync = ClockSync::new();
/// let ping = Ping::new(Instant::from_millis(100));
/// let pong = Pong::new(ping, Instant::from_millis(5020), Duration::ZERO);
/// sync.handle_pong(Instant::from_millis(140), pong);
/// assert_eq!(sync.round_trip(), Duration::from_millis(40));
/// assert_eq!(sync.remote_time(Instant::from_millis(200)), Some(Instant::from_millis(5100)));
/// ```
#[doc(alias = "time sync", alias = "NTP")]
#[derive(Clone, Copy)]
pub struct ClockSync(pub(crate) Estimate);

impl ClockSync {
    /// An estimate that knows nothing yet.
    pub const fn new() -> Self {
        Self(Estimate::new())
    }

    /// Learns from a pong that arrived at `now`, and returns its round trip. Longer ones count as nine minutes.
    pub fn handle_pong(&mut self, now: Instant, pong: Pong) -> Duration {
        Duration::from_micros(self.0.handle_pong(now, pong).into())
    }

    /// What the other clock reads at `now`, or `None` before the first pong.
    pub fn remote_time(&self, now: Instant) -> Option<Instant> {
        self.0.remote_time(now)
    }

    /// The smoothed round-trip time (ping).
    pub fn round_trip(&self) -> Duration {
        self.0.round_trip()
    }

    /// The shortest round trip of the last four to eight seconds.
    pub fn best_round_trip(&self) -> Duration {
        self.0.best_round_trip()
    }

    /// Jitter: the mean excess of a round-trip time over the shortest one.
    pub fn jitter(&self) -> Duration {
        self.0.jitter()
    }

    /// How much faster the other clock runs, in parts per million.
    pub fn drift_ppm(&self) -> i32 {
        self.0.drift_ppm()
    }
}

impl Default for ClockSync {
    fn default() -> Self {
        Self::new()
    }
}

summary!(ClockSync, |it| round_trip: it.round_trip(), jitter: it.jitter(), drift_ppm: it.drift_ppm());

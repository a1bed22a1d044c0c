//! The client's heartbeats.

use crate::time::{Duration, Instant};

/// pomelo destroys a socket that is idle for 90 s, even with heartbeats off.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

/// Beats once an interval. The server answers each at once, so answering its beats in turn would never end.
pub(super) struct Heartbeat {
    interval: Duration,
    /// [`Duration::MAX`] if the server does not answer.
    timeout: Duration,
    next_beat: Instant,
    /// Runs from a beat rather than from the last bytes, so that a stall of our own is not blamed on the server.
    silent_at: Instant,
    unanswered: Option<Instant>,
    pub(super) beat_due: bool,
    pub(super) round_trip: Option<Duration>,
}

impl Heartbeat {
    pub(super) fn new(now: Instant, interval: Option<Duration>, timeout: Duration) -> Self {
        let (interval, timeout) = match interval {
            None => (KEEP_ALIVE, Duration::MAX),
            Some(interval) if timeout == Duration::ZERO => (interval, interval + interval),
            Some(interval) => (interval, timeout),
        };
        let (next_beat, silent_at) = (now + interval, Instant::MAX);
        Self { interval, timeout, next_beat, silent_at, unanswered: None, beat_due: false, round_trip: None }
    }

    pub(super) fn handle_bytes(&mut self) {
        self.silent_at = Instant::MAX;
    }

    pub(super) fn handle_heartbeat(&mut self, now: Instant) {
        self.round_trip = self.unanswered.take().map(|sent| now - sent).or(self.round_trip);
    }

    /// Returns whether the server is still there.
    pub(super) fn update(&mut self, now: Instant) -> bool {
        if now >= self.next_beat {
            (self.beat_due, self.next_beat) = (true, now + self.interval);
            self.unanswered.get_or_insert(now);
            self.silent_at = self.silent_at.min(now + self.timeout);
        }
        now < self.silent_at
    }

    pub(super) fn next_deadline(&self) -> Instant {
        self.next_beat.min(self.silent_at)
    }
}

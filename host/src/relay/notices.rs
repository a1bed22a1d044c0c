//! When a room tells its clients its name and the cluster's nodes.

use tickwire::time::{Duration, Instant};

const FIRST_WAIT: Duration = Duration::from_millis(25);
const SLOW_WAIT: Duration = Duration::from_millis(400);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// A notice may be lost, so it is repeated at ever longer intervals.
#[derive(Default)]
pub(super) struct Notices {
    due: Instant,
    wait: Duration,
}

impl Notices {
    /// There is news that a client needs at once.
    pub fn hurry(&mut self) {
        (self.due, self.wait) = (Instant::ZERO, FIRST_WAIT);
    }

    /// There is news for every room.
    pub fn renew(&mut self) {
        (self.due, self.wait) = (Instant::ZERO, self.wait.min(SLOW_WAIT));
    }

    pub fn take_due(&mut self, now: Instant) -> bool {
        let is_due = now >= self.due;
        if is_due {
            (self.due, self.wait) =
                (now + self.wait, (self.wait + self.wait).clamp(FIRST_WAIT, LONGEST_WAIT));
        }
        is_due
    }
}

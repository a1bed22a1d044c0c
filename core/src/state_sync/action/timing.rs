//! How a late action catches up with its actor.

use crate::math::Fixed;
use crate::time::{Duration, Instant};

/// When an action happens and how far along to show it, on this machine's clock.
///
/// An action is always shown from its beginning. If it came late, it plays faster until it has caught up with the
/// actor, before it ends. Animate it by [`progress`](Self::progress).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Timing {
    /// When the action started for its actor.
    pub start: Instant,
    /// Its kind's duration.
    pub duration: Duration,
    /// When the action started on this machine.
    pub shown: Instant,
    /// When it has caught up; `None` if it came within the allowed error, and so runs at its own speed.
    pub meet: Option<Instant>,
}

/// A client's settings for catching up.
#[derive(Clone, Copy)]
pub(super) struct CatchUp {
    pub allowed_error: Duration,
    pub percent: u16,
}

impl Timing {
    pub(super) fn punctual(start: Instant, duration: Duration) -> Self {
        Self { start, duration, shown: start, meet: None }
    }

    pub(super) fn arriving(now: Instant, start: Instant, duration: Duration, catch_up: CatchUp) -> Self {
        let late = now - start;
        let meet = (late > catch_up.allowed_error).then(|| {
            let gain = u64::from(catch_up.percent.saturating_sub(100)).max(1);
            let needed = late.as_micros().saturating_mul(100) / gain;
            let remaining = (start + duration - now).as_micros();
            now + Duration::from_micros(needed.min(remaining - remaining / 4))
        });
        Self { start, duration, shown: now, meet }
    }

    /// How much of the action to show at `now`, from zero to its duration.
    pub fn elapsed(&self, now: Instant) -> Duration {
        let elapsed = match self.meet {
            None => now - self.shown,
            Some(meet) if now >= meet => now - self.start,
            Some(meet) => {
                let covered = (now - self.shown).as_micros().saturating_mul((meet - self.start).as_micros());
                Duration::from_micros(covered.checked_div((meet - self.shown).as_micros()).unwrap_or(0))
            }
        };
        elapsed.min(self.duration)
    }

    /// The same as a fraction, from 0 to 1. An action of no duration is always complete.
    pub fn progress(&self, now: Instant) -> Fixed {
        let scaled = self.elapsed(now).as_micros().saturating_mul(1 << 16);
        scaled.checked_div(self.duration.as_micros()).map_or(Fixed::ONE, |bits| Fixed::from_bits(bits as i32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What shows at these times of a one-second action that began at zero and arrives at `late`.
    fn shown<const N: usize>(late: u64, times: [u64; N]) -> [u64; N] {
        let catch_up = CatchUp { allowed_error: Duration::from_millis(50), percent: 200 };
        let timing =
            Timing::arriving(Instant::from_millis(late), Instant::ZERO, Duration::from_secs(1), catch_up);
        times.map(|time| timing.elapsed(Instant::from_millis(time)).as_millis())
    }

    #[test]
    fn within_the_allowed_error_it_runs_at_its_own_speed() {
        assert_eq!(shown(50, [0, 50, 150, 1050, 2000]), [0, 0, 100, 1000, 1000]);
    }

    #[test]
    fn a_late_action_runs_twice_as_fast_until_it_meets_the_actor() {
        assert_eq!(shown(200, [200, 300, 400, 500, 1000]), [0, 200, 400, 500, 1000]);
    }

    #[test]
    fn a_very_late_action_runs_faster_still_to_arrive_before_the_end() {
        assert_eq!(shown(800, [800, 875, 950, 1000]), [0, 475, 950, 1000]);
    }

    #[test]
    fn an_action_that_is_over_shows_its_end() {
        assert_eq!(shown(1500, [1500]), [1000]);
    }

    #[test]
    fn progress_is_the_share_of_the_duration() {
        let progress = |duration| Timing::punctual(Instant::ZERO, duration).progress(Instant::from_secs(1));
        assert_eq!([Duration::from_secs(2), Duration::ZERO].map(progress), [Fixed::HALF, Fixed::ONE]);
    }
}

//! Notices a loop that runs at a display's rate, and keeps ticks on its beat.
//!
//! With such a loop, a tick that falls near the start of a rendered frame would land now in one frame and now in the
//! next. Instead each tick follows the last by the same number of frames, until that is a whole frame off schedule.

use crate::time::Instant;

/// Calls that are closer than this belong to one rendered frame.
const SAME_FRAME_MICROS: u32 = 1000;
/// How many even intervals make a beat, and over how many the period is averaged.
const BEAT_INTERVALS: u8 = 16;
const MEAN_INTERVALS: u8 = 64;

#[derive(Default)]
pub(super) struct Cadence {
    last_call: Instant,
    /// When the latest call was expected.
    pub expected: Instant,
    /// The mean time between calls, in sixteenths of a microsecond.
    period: u32,
    /// Counts even intervals up, and uneven ones faster down.
    even: u8,
    /// The latest call came well before the beat.
    is_early: bool,
}

impl Cadence {
    /// Notes a call, and gives the microseconds since the last rendered frame if it begins another.
    pub(super) fn observe(&mut self, now: Instant) -> Option<u32> {
        let micros = self.elapsed(now);
        (micros >= SAME_FRAME_MICROS).then_some(())?;
        let interval = micros << 4;
        let is_even = 3 * interval.abs_diff(self.period) < self.period;
        self.expected = self.last_call.offset_by((self.period >> 4).into());
        (self.last_call, self.is_early) = (now, !is_even && interval < self.period);
        self.even = if is_even { (self.even + 1).min(MEAN_INTERVALS) } else { self.even.saturating_sub(8) };
        if is_even {
            let shift = if self.even < BEAT_INTERVALS { 3 } else { MEAN_INTERVALS.ilog2() };
            self.period = self.period - (self.period >> shift) + (interval >> shift);
        } else if self.even == 0 {
            self.period = interval;
        }
        Some(micros)
    }

    /// The microseconds since the rendered frame began.
    pub(super) fn elapsed(&self, now: Instant) -> u32 {
        (now - self.last_call).as_micros().min(1_000_000) as u32
    }

    /// The loop's period in microseconds, if a tick is within 3% of one to four of them.
    pub(super) fn beat(&self, tick_micros: u32) -> Option<u32> {
        let period = self.period >> 4;
        let fits = |count: u32| (count * period).abs_diff(tick_micros) < tick_micros / 32;
        (self.even >= BEAT_INTERVALS && !self.is_early && (1..=4).any(fits)).then_some(period)
    }
}

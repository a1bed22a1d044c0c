//! Notices a loop that runs at a display's rate, and keeps ticks on its beat.
//!
//! With such a loop, a tick that falls near the start of a rendered frame would land now in one frame and now in the
//! next. Instead each tick follows the last by the same number of frames, until that is a whole frame off schedule.

/// Calls that are closer than this belong to one rendered frame.
const SAME_FRAME_MICROS: u32 = 1000;
/// How many even intervals make a beat, and over how many the period is averaged.
const BEAT_INTERVALS: u8 = 16;
const MEAN_INTERVALS: u8 = 64;
const MAX_INTERVAL_MICROS: u32 = 1_000_000;

/// Times are microseconds from the latest call, as the pacer's are.
#[derive(Default)]
pub(super) struct Cadence {
    /// Counts even intervals up, and uneven ones faster down.
    even: u8,
    /// How long ago the rendered frame began.
    elapsed: u32,
    /// The mean time between rendered frames, in sixteenths of a microsecond.
    period: u32,
    /// The period in microseconds while ticks keep to it, and otherwise zero.
    beat: i32,
    /// When the rendered frame was expected, and when the current tick really began.
    expected: i32,
    pub last_tick: i32,
}

impl Cadence {
    /// Notes a call `micros` after the last, and gives the time since the last rendered frame if it begins another.
    pub(super) fn observe(&mut self, micros: u32, tick_micros: u32) -> Option<u32> {
        self.last_tick = self.last_tick.wrapping_sub(micros as i32);
        self.elapsed = self.elapsed(micros);
        if self.elapsed < SAME_FRAME_MICROS {
            self.expected -= micros as i32;
            return None;
        }
        let micros = core::mem::take(&mut self.elapsed);
        let interval = micros << 4;
        let is_even = 3 * interval.abs_diff(self.period) < self.period;
        let is_early = !is_even && interval < self.period;
        self.expected = (self.period >> 4) as i32 - micros as i32;
        self.even = if is_even { (self.even + 1).min(MEAN_INTERVALS) } else { self.even.saturating_sub(8) };
        if is_even {
            let shift = if self.even < BEAT_INTERVALS { 3 } else { MEAN_INTERVALS.ilog2() };
            self.period = self.period - (self.period >> shift) + (interval >> shift);
        } else if self.even == 0 {
            self.period = interval;
        }
        // A tick must be within 3% of one to four periods.
        let period = self.period >> 4;
        let fits = |count: u32| (count * period).abs_diff(tick_micros) < tick_micros / 32;
        self.beat =
            if self.even >= BEAT_INTERVALS && !is_early && (1..5).any(fits) { period as i32 } else { 0 };
        Some(micros)
    }

    /// How long the rendered frame has lasted, `micros` after the latest call.
    pub(super) fn elapsed(&self, micros: u32) -> u32 {
        (self.elapsed + micros).min(MAX_INTERVAL_MICROS)
    }

    pub(super) fn has_beat(&self) -> bool {
        self.beat > 0
    }

    /// When the current tick ends: as `scheduled`, or on the beat if that is up to a rendered frame sooner.
    pub(super) fn tick_end(&self, scheduled: i32, tick_micros: u32) -> i32 {
        let on_beat = self.last_tick.wrapping_add(tick_micros as i32 - self.beat / 2);
        on_beat.max(scheduled - self.beat).min(scheduled)
    }

    /// Notes the start of a tick of `length`, whose end is `scheduled`.
    pub(super) fn begin_tick(&mut self, length: i32, scheduled: i32, tick_micros: u32) {
        // A rendered frame that was missed has its tick too.
        self.last_tick = self.last_tick.wrapping_add(length).max(self.expected);
        if self.tick_end(scheduled, tick_micros) > 0 {
            self.last_tick = 0;
        }
    }
}

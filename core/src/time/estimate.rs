//! The filter that turns pongs into a round trip, an offset and a drift.

use bytemuck::{Pod, Zeroable};

use super::{Duration, Instant, MAX_MICROS, Ping, Pong};

/// The tightest limits on the offset that a few seconds of pongs have given. They count from the estimate.
///
/// No packet arrives before it leaves, so each direction bounds the offset from one side. Delay only
/// loosens a bound, which is why late packets cannot pass for drift.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Bounds {
    lower: i32,
    upper: i32,
    round_trip: u32,
}

impl Bounds {
    fn and(self, other: Self) -> Self {
        Self {
            lower: self.lower.max(other.lower),
            upper: self.upper.min(other.upper),
            round_trip: self.round_trip.min(other.round_trip),
        }
    }

    fn shift(&mut self, micros: i32) {
        (self.lower, self.upper) = (self.lower.wrapping_add(micros), self.upper.wrapping_add(micros));
    }

    fn middle(self) -> i32 {
        self.lower.wrapping_add(self.upper) >> 1
    }
}

/// Drift is kept in parts per 2^20, so that applying it takes no division.
const DRIFT_SHIFT: u32 = 20;
const MAX_DRIFT: i32 = (1 << DRIFT_SHIFT) / 50;
const PERIOD_MICROS: u32 = 4_000_000;
const PERIOD_SAMPLES: u8 = 4;
/// An error above this is a clock that stopped or was set.
const JUMP_MICROS: u32 = 150_000;
/// A pong this much slower than the best says nothing about the path's usual delay.
const STALL_MICROS: u32 = 250_000;
/// After this many such pongs in a row, the path has changed.
const STALL_SAMPLES: u8 = 60;

/// The state of a [`ClockSync`](super::ClockSync), in a form that a table can hold.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Estimate {
    samples: u8,
    period_samples: u8,
    periods: u8,
    stalled: u8,
    drift: i32,
    /// The local time at which the offset and both bounds hold.
    measured: Instant,
    offset: i64,
    current: Bounds,
    previous: Bounds,
    /// How long the current bounds have been gathered for.
    period_micros: u32,
    pub round_trip_micros: u32,
    pub best_round_trip_micros: u32,
    pub jitter_micros: u32,
}

impl Estimate {
    pub(crate) const fn new() -> Self {
        let unknown = Bounds { lower: 0, upper: 0, round_trip: 0 };
        Self {
            samples: 0,
            period_samples: 0,
            periods: 0,
            stalled: 0,
            drift: 0,
            measured: Instant::ZERO,
            offset: 0,
            current: unknown,
            previous: unknown,
            period_micros: 0,
            round_trip_micros: 0,
            best_round_trip_micros: 0,
            jitter_micros: 0,
        }
    }

    /// Gives the pong's round trip in microseconds.
    pub(crate) fn handle_pong(&mut self, now: Instant, pong: Pong) -> u32 {
        let round_trip =
            Ping::new(now).0.wrapping_sub(pong.ping.0).saturating_sub(pong.held.micros()).min(MAX_MICROS);
        self.offset = self.offset_at(now);
        self.period_micros = (self.period_micros + now.micros_since(self.measured)).min(MAX_MICROS);
        self.measured = now;

        let lowest = pong.received.offset_from(now).wrapping_add(pong.held.micros().into());
        let error = self.offset.wrapping_sub(lowest);
        let has_jumped =
            (error as u64).wrapping_add(JUMP_MICROS.into()) > u64::from(round_trip + 2 * JUMP_MICROS);
        let lower = if has_jumped || self.samples == 0 { 0 } else { -(error as i32) };
        let sample = Bounds { lower, upper: lower + round_trip as i32, round_trip };
        if has_jumped || self.samples == 0 {
            debug!("measuring the clock afresh");
            (self.samples, self.period_samples, self.periods, self.period_micros) = (0, 0, 0, 0);
            (self.offset, self.current, self.previous) = (lowest, sample, sample);
            (self.round_trip_micros, self.best_round_trip_micros, self.jitter_micros) =
                (round_trip, round_trip, 0);
        }

        let excess = round_trip.saturating_sub(self.best_round_trip_micros);
        self.samples = self.samples.saturating_add(1);
        self.round_trip_micros = self.round_trip_micros - self.round_trip_micros / 4 + round_trip / 4;
        self.stalled = if excess > STALL_MICROS { self.stalled.saturating_add(1) } else { 0 };
        if self.stalled == 0 || self.stalled > STALL_SAMPLES {
            self.jitter_micros = self.jitter_micros - self.jitter_micros / 8 + excess / 8;
            self.add(sample);
        }
        let best = self.current.and(self.previous);
        let correction = best.middle().max(sample.lower).min(sample.upper);
        (self.offset, self.best_round_trip_micros) =
            (self.offset.wrapping_add(correction.into()), best.round_trip);
        self.current.shift(-correction);
        self.previous.shift(-correction);
        round_trip
    }

    fn add(&mut self, sample: Bounds) {
        if self.period_micros < PERIOD_MICROS || self.period_samples < PERIOD_SAMPLES {
            self.current = self.current.and(sample);
            self.period_samples = self.period_samples.saturating_add(1);
            return;
        }
        // Periods with unlike round trips differ by their queues, not by their clocks.
        let (this, last) = (self.current.round_trip, self.previous.round_trip);
        if self.periods > 0 && this.abs_diff(last) < 20_000 + last / 8 {
            let slip = self.current.middle().wrapping_sub(self.previous.middle());
            let weight = (self.period_micros * u32::from(self.periods)) >> 10;
            let size = ((slip.unsigned_abs().min(JUMP_MICROS) << (DRIFT_SHIFT - 10)) / weight.max(1)) as i32;
            let change = if slip < 0 { -size } else { size };
            self.drift = (self.drift + change).clamp(-MAX_DRIFT, MAX_DRIFT);
            // The bounds describe the middle of their period, and were carried on at the old rate.
            self.current.shift((change * (PERIOD_MICROS >> 8) as i32) >> (DRIFT_SHIFT - 7));
        }
        self.periods = (self.periods + 1).min(8);
        self.previous = core::mem::replace(&mut self.current, sample);
        (self.period_micros, self.period_samples) = (0, 1);
    }

    fn drift_over(&self, span: Duration) -> i64 {
        (span.as_micros() as i64).wrapping_mul(self.drift.into()) >> DRIFT_SHIFT
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn offset_at(&self, now: Instant) -> i64 {
        self.offset.wrapping_add(self.drift_over(now - self.measured))
    }

    pub(crate) fn remote_time(&self, now: Instant) -> Option<Instant> {
        (self.samples > 0).then(|| now.offset_by(self.offset_at(now)))
    }

    /// How much later than [`Estimate::remote_time`] it is if pings take no time, and all the delay is the pongs'.
    pub(crate) fn headroom_micros(&self) -> i32 {
        self.current.upper.min(self.previous.upper)
    }

    pub(crate) fn round_trip(&self) -> Duration {
        Duration::from_micros(self.round_trip_micros.into())
    }

    pub(crate) fn best_round_trip(&self) -> Duration {
        Duration::from_micros(self.best_round_trip_micros.into())
    }

    pub(crate) fn jitter(&self) -> Duration {
        Duration::from_micros(self.jitter_micros.into())
    }

    pub(crate) fn drift_ppm(&self) -> i32 {
        self.drift_over(Duration::from_secs(1)) as i32
    }

    /// Pongs since the estimate began or a clock jumped, up to 255.
    pub(crate) fn samples(&self) -> u8 {
        self.samples
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;

    /// Pings twice a second over `seconds`, and returns the worst error of the last quarter in microseconds.
    fn follow(
        sync: &mut Estimate,
        seconds: core::ops::Range<u64>,
        remote: impl Fn(u64) -> u64,
        mut delay: impl FnMut() -> u64,
    ) -> u64 {
        let judged_from = seconds.end * 2 - (seconds.end - seconds.start) / 2;
        let mut worst = 0;
        for half in seconds.start * 2..seconds.end * 2 {
            let sent = half * 500_000;
            let arrived = sent + delay();
            let back = Instant::from_micros(arrived + delay());
            let received = Instant::from_micros(remote(arrived));
            let ping = Ping::new(Instant::from_micros(sent));
            sync.handle_pong(back, Pong { ping, received, held: Duration::ZERO });
            if half >= judged_from {
                let estimate = sync.remote_time(back).unwrap().as_micros();
                worst = worst.max(estimate.abs_diff(remote(back.as_micros())));
            }
        }
        worst
    }

    #[test]
    fn follows_drift_through_jitter() {
        for (seed, ppm) in [(1, 0), (2, 10_000), (3, -10_000), (4, 100)] {
            let mut rng = Rng::new(seed);
            let mut sync = Estimate::new();
            let remote = |time: u64| (time as i64 + 7_000_000 + time as i64 * ppm / 1_000_000) as u64;
            let error = follow(&mut sync, 0..120, remote, || 40_000 + u64::from(rng.below(20_000)));
            assert!(error < 5000, "{error} us at {ppm} ppm");
            assert!((i64::from(sync.drift_ppm()) - ppm).abs() < 500, "{} for {ppm}", sync.drift_ppm());
        }
    }

    #[test]
    fn a_burst_of_late_pongs_moves_nothing() {
        let mut sync = Estimate::new();
        follow(&mut sync, 0..20, |time| time + 1000, || 10_000);
        let mut delays = [2_000_000, 10_000].into_iter().cycle();
        assert!(follow(&mut sync, 20..40, |time| time + 1000, || delays.next().unwrap()) <= 1);
        assert_eq!(sync.best_round_trip(), Duration::from_millis(20));
    }

    #[test]
    fn a_jump_is_measured_afresh_across_the_stamps_wrap() {
        let mut sync = Estimate::new();
        follow(&mut sync, 4280..4294, |time| time, || 10_000);
        assert!(follow(&mut sync, 4294..4296, |time| time + 9_000_000, || 10_000) <= 1);
        assert_eq!(sync.samples(), 4);
    }
}

//! A track as a game would have it: in fixed point, at any instant, with a format that holds it.

use tickwire::math::{Fixed, Vec3};
use tickwire::state_sync::reckon::{Format, Grid, Motion};
use tickwire::time::{Duration, Instant};

use crate::failure::{Failure, Result};
use crate::table::Track;

/// How far from its middle a track may go: the range of `Fixed`, less room for the coarsest rounding.
const MAX_REACH: f64 = 32_000.0;
const MAX_SPEED_RANGE: f64 = 16_384.0;
const MAX_TICKS: u64 = 10_000_000;

pub struct Trajectory {
    pub is_flat: bool,
    /// What was taken off every position. Zero unless the track lies far out.
    pub origin: [f64; 3],
    /// The least and the greatest of each coordinate, from the origin.
    pub bounds: [(f64, f64); 3],
    samples: Vec<(Instant, [f64; 3])>,
    tick_hz: u32,
    /// On any one axis, from tick to tick.
    top_speed: f64,
}

impl Trajectory {
    pub fn new(track: Track, scale: f64, tick_hz: u32) -> Result<Self> {
        let in_units = |(time, position): (std::time::Duration, [f64; 3])| {
            (Instant::ZERO + time.into(), position.map(|part| part * scale))
        };
        let mut samples: Vec<_> = track.samples.into_iter().map(in_units).collect();
        let bounds = [0, 1, 2].map(|axis| {
            let parts = samples.iter().map(|(_, position)| position[axis]);
            parts.fold((f64::MAX, f64::MIN), |(low, high), part| (low.min(part), high.max(part)))
        });
        let is_near = reach(bounds) < Format::SPACE.position.range().to_f64() - 1.0;
        let origin = bounds.map(|(low, high)| if is_near { 0.0 } else { low.midpoint(high).round() });
        let bounds = [0, 1, 2].map(|axis| (bounds[axis].0 - origin[axis], bounds[axis].1 - origin[axis]));
        if reach(bounds) > MAX_REACH {
            return Err(Failure::input(format!(
                "the track is {:.0} units across, and fixed point holds {}; use larger units, as with --scale 0.01",
                2.0 * reach(bounds),
                2.0 * MAX_REACH
            )));
        }
        for (_, position) in &mut samples {
            *position = [0, 1, 2].map(|axis| position[axis] - origin[axis]);
        }
        let mut trajectory =
            Self { is_flat: track.is_flat, origin, bounds, samples, tick_hz, top_speed: 0.0 };
        match trajectory.end().as_micros() * u64::from(tick_hz) / 1_000_000 {
            0 => Err(Failure::input(format!(
                "the track lasts {} s, less than one tick; check the unit of its times",
                trajectory.seconds()
            ))),
            ticks @ MAX_TICKS.. => Err(Failure::input(format!(
                "the track has {ticks} ticks, and the limit is {MAX_TICKS}; lower --tick-hz or use a part of it"
            ))),
            _ => {
                let speeds = trajectory.ticks().flat_map(|(_, motion)| floats(motion.velocity));
                trajectory.top_speed = speeds.fold(0.0, |top, speed| speed.abs().max(top));
                Ok(trajectory)
            }
        }
    }

    pub fn end(&self) -> Instant {
        self.samples.last().map_or(Instant::ZERO, |sample| sample.0)
    }

    pub fn seconds(&self) -> f64 {
        seconds(self.end())
    }

    /// Samples are joined by straight lines.
    pub fn position_at(&self, now: Instant) -> [f64; 3] {
        let next = self.samples.partition_point(|sample| sample.0 <= now).clamp(1, self.samples.len() - 1);
        let ((from, a), (to, b)) = (self.samples[next - 1], self.samples[next]);
        let part = (now - from).as_micros() as f64 / (to - from).as_micros() as f64;
        [0, 1, 2].map(|axis| a[axis] + (b[axis] - a[axis]) * part)
    }

    /// What the sender is shown. Rates come from earlier ticks alone.
    pub fn ticks(&self) -> impl Iterator<Item = (Instant, Motion)> {
        let mut last = (Instant::ZERO, Motion::REST);
        instants(self.tick_hz, self.end()).enumerate().map(move |(tick, now)| {
            let [x, y, z] = self.position_at(now).map(Fixed::from_f64);
            let mut motion = last.1.moved_to(Vec3::new(x, y, z), now - last.0);
            if tick == 1 {
                // The first velocity was unknown, not zero.
                motion.acceleration = Vec3::ZERO;
            }
            last = (now, motion);
            last
        })
    }

    /// The default format, scaled by a power of two as `threshold` is to 0.5, and widened until it holds the track.
    pub fn format(&self, threshold: f64) -> Format {
        let mut format = if self.is_flat { Format::PLANE } else { Format::SPACE };
        let scale = (2.0 * threshold).log2().floor().exp2();
        let fit = |grid: Grid, needed: f64, limit: f64| {
            let step = grid.step().to_f64() * scale;
            let range = (grid.range().to_f64() * scale).max((needed + step).log2().ceil().exp2());
            Grid::new(Fixed::from_f64(range.min(limit)), Fixed::from_f64(step))
        };
        // Between whole milliseconds, a PDU tells of a moment ago.
        let reach = reach(self.bounds) + self.top_speed / 1000.0;
        format.position = fit(format.position, reach, Fixed::MAX.to_f64());
        format.velocity = fit(format.velocity, self.top_speed, MAX_SPEED_RANGE);
        format.acceleration =
            fit(format.acceleration, format.velocity.range().to_f64() / 4.0, MAX_SPEED_RANGE);
        format
    }
}

/// From zero to `end`, without drift.
pub fn instants(hertz: u32, end: Instant) -> impl Iterator<Item = Instant> {
    let nth = move |count: u64| Instant::ZERO + Duration::from_micros(count * 1_000_000 / u64::from(hertz));
    (0..).map(nth).take_while(move |&now| now <= end)
}

pub fn seconds(instant: Instant) -> f64 {
    instant.as_micros() as f64 / 1e6
}

pub fn floats(vector: Vec3) -> [f64; 3] {
    [vector.x, vector.y, vector.z].map(Fixed::to_f64)
}

fn reach(bounds: [(f64, f64); 3]) -> f64 {
    bounds.into_iter().fold(0.0, |reach, (low, high)| high.max(-low).max(reach))
}

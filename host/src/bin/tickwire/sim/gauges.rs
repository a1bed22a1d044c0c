//! Measurements over time, in memory that does not grow with the run.

use tickwire::frame_sync::{Frame, Stats};

use super::network::Machine;
use super::plan::Plan;
use crate::plot::{Chart, Panel, Series};

/// A run is cut into at most this many spans, and each keeps only its extremes.
const SPANS: u32 = 200;

const TITLES: [&str; 4] =
    ["Ping, ms", "Frame gap, ms behind the target", "Tick length, ms", "Rollback depth, frames"];
/// Most ticks have no rollback, so the troughs of this gauge would only fill its panel.
const ROLLBACK_DEPTH: usize = 3;

/// A frame and a value.
type Point = (u32, f64);

#[derive(Clone, Copy)]
struct Span {
    low: Point,
    high: Point,
}

#[derive(Clone, Default)]
struct Track {
    gauges: [Vec<Span>; TITLES.len()],
    rollbacks: u32,
}

pub struct Gauges {
    tracks: Vec<Track>,
    span_frames: u32,
    tick_hz: f64,
}

impl Gauges {
    pub fn new(plan: &Plan<'_>) -> Self {
        let tracks = vec![Track::default(); plan.seats().into()];
        Self { tracks, span_frames: plan.frames.div_ceil(SPANS), tick_hz: plan.args.tick_hz }
    }

    pub fn sample<'a>(&mut self, frame: Frame, machines: impl Iterator<Item = Machine<'a>>) {
        for (track, Machine { session, is_off, .. }) in self.tracks.iter_mut().zip(machines) {
            if is_off || session.input_frame().is_none() {
                continue;
            }
            let values = track.read(&session.stats());
            for (spans, value) in track.gauges.iter_mut().zip(values) {
                let point = (frame.0, value);
                match spans
                    .last_mut()
                    .filter(|span| span.low.0 / self.span_frames == frame.0 / self.span_frames)
                {
                    Some(span) if value < span.low.1 => span.low = point,
                    Some(span) if value > span.high.1 => span.high = point,
                    Some(_) => {}
                    None => spans.push(Span { low: point, high: point }),
                }
            }
        }
    }

    pub fn into_chart(self, title: String) -> Chart {
        let panel = |(gauge, title): (usize, &str)| Panel {
            title: title.into(),
            series: (0..self.tracks.len()).map(|player| self.series(player, gauge)).collect(),
        };
        Chart {
            title,
            x_label: "Time, s".into(),
            panels: TITLES.into_iter().enumerate().map(panel).collect(),
        }
    }

    fn series(&self, player: usize, gauge: usize) -> Series {
        let spans = self.tracks[player].gauges[gauge].iter();
        let extremes =
            spans.flat_map(|span| [Some(span.high), (gauge != ROLLBACK_DEPTH).then_some(span.low)]);
        let in_seconds = |(frame, value): Point| (f64::from(frame) / self.tick_hz, value);
        Series { name: format!("player {player}"), points: extremes.flatten().map(in_seconds).collect() }
    }
}

impl Track {
    fn read(&mut self, stats: &Stats) -> [f64; TITLES.len()] {
        let has_rolled_back = std::mem::replace(&mut self.rollbacks, stats.rollbacks) != stats.rollbacks;
        [
            stats.round_trip.as_micros() as f64 / 1000.0,
            (stats.behind.as_micros() as f64 - stats.ahead.as_micros() as f64) / 1000.0,
            stats.tick_length.as_micros() as f64 / 1000.0,
            if has_rolled_back { stats.rollback_depth.into() } else { 0.0 },
        ]
    }
}

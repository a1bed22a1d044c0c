//! The rooms of the latency sweep, which both rollback libraries play.

use tickwire::math::Rng;
use tickwire::sim::{LinkProfile, Pipe};
use tickwire::time::Duration;

use crate::arguments::Arguments;
use crate::frame_sync::{Mixer, Script};
use crate::meter::report;

const TICK_HZ: u8 = 60;
const FRAMES: u32 = 1800;
const DELAYS: u64 = 24;
const ROOMS_PER_DELAY: u64 = 4;
/// The delays lie evenly between two and five ticks, and none is a whole number of them.
const LEAST_MICROS: u64 = 33_333;
const SPAN_MICROS: u64 = 50_000;
const ROUGH_JITTER: Duration = Duration::from_millis(6);
const ROUGH_LOSS: f64 = 0.01;

pub struct Room {
    pub script: Script,
    pub rng: Rng,
    leg: LinkProfile,
    ticks: u64,
    predicted_frames: u64,
}

impl Room {
    /// Half of the way from one player to another, in one direction.
    pub fn leg(&mut self) -> Pipe {
        Pipe::new(self.leg.clone(), self.rng.next_u32().into())
    }

    /// Notes how many frames a player has predicted, just after it has moved on to a new one.
    pub fn count_tick(&mut self, predicted_frames: u32) {
        self.ticks += 1;
        self.predicted_frames += u64::from(predicted_frames);
    }
}

/// From `PLAYERS IS_ROUGH`. Has each room played, and reports the mean `predicted` frames and game `steps`.
pub fn run(arguments: &mut Arguments, play: impl Fn(&mut Room) -> Vec<Mixer>) {
    let (players, is_rough) = (arguments.required("PLAYERS"), arguments.required("IS_ROUGH"));
    let (mut ticks, mut predicted_frames, mut frames, mut steps) = (0, 0, 0, 0);
    for seed in 0..DELAYS * ROOMS_PER_DELAY {
        let delay = LEAST_MICROS + SPAN_MICROS * (2 * (seed % DELAYS) + 1) / (2 * DELAYS);
        let mut leg = LinkProfile::with_delay(Duration::from_micros(delay / 2));
        if is_rough {
            (leg.jitter, leg.loss) = (ROUGH_JITTER, ROUGH_LOSS);
        }
        let script = Script::random(players, FRAMES, TICK_HZ, seed);
        let mut room = Room { script, rng: Rng::new(!seed), leg, ticks: 0, predicted_frames: 0 };
        let games = play(&mut room);
        steps += room.script.verify(games.iter());
        frames += games.iter().map(Mixer::frame).sum::<u64>();
        ticks += room.ticks;
        predicted_frames += room.predicted_frames;
    }
    report("predicted", predicted_frames as f64 / ticks as f64);
    report("steps", steps as f64 / frames as f64);
}

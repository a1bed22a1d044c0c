//! Picks a model by running a silent sender for each of five, and counting how often each has had to speak.

use super::SenderConfig;
use crate::math::wide::{self, UNIT};
use crate::math::{Fixed, Vec3};
use crate::state_sync::reckon::parabola::scale;
use crate::state_sync::reckon::{Model, Motion, Path};
use crate::time::{Duration, Instant};

/// The first wins a tie.
const MODELS: [Model; 5] = [Model::Fpw, Model::Turn, Model::Coast, Model::Burst, Model::Fvw];
/// The time constants, in microseconds, of the counts and of the mean acceleration.
const MEMORY: i32 = 20_000_000;
const AVERAGING: i32 = 500_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Chooser {
    rivals: [Rival; MODELS.len()],
    mean_acceleration: Vec3,
    latest: Option<Instant>,
}

#[derive(Clone, Debug, Default)]
struct Rival {
    path: Option<Path>,
    recent_pdus: Fixed,
}

impl Chooser {
    /// Shows every rival the truth.
    pub fn observe(&mut self, config: &SenderConfig, now: Instant, truth: &Motion) {
        let elapsed = self.latest.replace(now).map_or(Duration::ZERO, |latest| now - latest);
        self.mean_acceleration = self.mean_acceleration.lerp(truth.acceleration, share::<AVERAGING>(elapsed));
        // They compete on position alone.
        let truth = Motion { orientation: Motion::REST.orientation, angular_velocity: Vec3::ZERO, ..*truth };
        for (rival, model) in self.rivals.iter_mut().zip(MODELS) {
            rival.recent_pdus = rival.recent_pdus.lerp(Fixed::ZERO, share::<MEMORY>(elapsed));
            let is_good =
                |path: &Path| now - path.start < config.heartbeat && config.is_near(path, now, &truth);
            if !rival.path.as_ref().is_some_and(is_good) {
                let motion = claim(config, model, &truth, self.mean_acceleration);
                rival.path = config.format.round(&motion).ok().map(|motion| Path::new(model, now, &motion));
                rival.recent_pdus += Fixed::ONE;
            }
        }
    }

    /// What the leading rival would send.
    pub fn choose(&self, config: &SenderConfig, truth: &Motion) -> (Model, Motion) {
        let leader = self.rivals.iter().zip(MODELS).min_by_key(|(rival, _)| rival.recent_pdus);
        let model = match leader.map_or(Model::Fvw, |(_, model)| model) {
            Model::Fpw if truth.angular_velocity != Vec3::ZERO => Model::Rpw,
            Model::Fvw if truth.angular_velocity != Vec3::ZERO => Model::Rvw,
            model => model,
        };
        (model, claim(config, model, truth, self.mean_acceleration))
    }

    /// What went before a jump says nothing of the acceleration after it.
    pub fn forget_motion(&mut self) {
        self.mean_acceleration = Vec3::ZERO;
    }
}

/// The motion that serves `model` best.
fn claim(config: &SenderConfig, model: Model, truth: &Motion, mean_acceleration: Vec3) -> Motion {
    let acceleration = match model {
        // Few turns are held at their full strength.
        Model::Turn => scale(truth.acceleration, UNIT / 4 * 3),
        // The mean outlasts a halt, and would set the object off again.
        Model::Burst if !config.is_halt(truth.velocity) => mean_acceleration,
        _ => truth.acceleration,
    };
    model.filter(&Motion { acceleration, ..*truth })
}

/// `elapsed` over `MICROS`, up to 1.
fn share<const MICROS: i32>(elapsed: Duration) -> Fixed {
    let micros = elapsed.as_micros().min(MICROS as u64) as i32;
    Fixed::from_bits(wide::round(wide::mul(micros, const { ((1 << 48) / MICROS as i64) as i32 }), 32))
}

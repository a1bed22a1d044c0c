//! Picks a model by simulating a sender for each of five, and counting their PDUs.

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
    candidates: [Candidate; MODELS.len()],
    mean_acceleration: Vec3,
    latest: Option<Instant>,
}

#[derive(Clone, Debug, Default)]
struct Candidate {
    path: Option<Path>,
    recent_pdus: Fixed,
}

impl Chooser {
    pub fn observe(&mut self, config: &SenderConfig, now: Instant, truth: &Motion) {
        let elapsed = self.latest.replace(now).map_or(Duration::ZERO, |latest| now - latest);
        self.mean_acceleration = self.mean_acceleration.lerp(truth.acceleration, share::<AVERAGING>(elapsed));
        // They compete on position alone.
        let truth = Motion { orientation: Motion::REST.orientation, angular_velocity: Vec3::ZERO, ..*truth };
        for (candidate, model) in self.candidates.iter_mut().zip(MODELS) {
            candidate.recent_pdus = candidate.recent_pdus.lerp(Fixed::ZERO, share::<MEMORY>(elapsed));
            let is_good =
                |path: &Path| now - path.start < config.heartbeat && config.is_near(path, now, &truth);
            if !candidate.path.as_ref().is_some_and(is_good) {
                let motion = motion_for(config, model, &truth, self.mean_acceleration);
                candidate.path =
                    config.format.round(&motion).ok().map(|motion| Path::new(model, now, &motion));
                candidate.recent_pdus += Fixed::ONE;
            }
        }
    }

    /// What the leading candidate would send.
    pub fn choose(&self, config: &SenderConfig, truth: &Motion) -> (Model, Motion) {
        let leader = self.candidates.iter().zip(MODELS).min_by_key(|(candidate, _)| candidate.recent_pdus);
        let model = match leader.map_or(Model::Fvw, |(_, model)| model) {
            Model::Fpw if truth.angular_velocity != Vec3::ZERO => Model::Rpw,
            Model::Fvw if truth.angular_velocity != Vec3::ZERO => Model::Rvw,
            model => model,
        };
        (model, motion_for(config, model, truth, self.mean_acceleration))
    }

    /// What went before a jump says nothing of the acceleration after it.
    pub fn forget_motion(&mut self) {
        self.mean_acceleration = Vec3::ZERO;
    }
}

/// The motion that serves `model` best.
fn motion_for(config: &SenderConfig, model: Model, truth: &Motion, mean_acceleration: Vec3) -> Motion {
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

//! A sender's settings, and the tests that follow from them.

use crate::math::{Angle, Fixed, Vec3};
use crate::state_sync::reckon::pdu::TICK;
use crate::state_sync::reckon::{ConfigError, Format, Model, Motion, Path};
use crate::time::{Duration, Instant};

const MAX_HEARTBEAT: Duration = Duration::from_secs(60);
/// The last repeat of a final PDU is seven of these old, and its time must not have wrapped.
const MAX_REPAIR: Duration = Duration::from_secs(5);

/// The settings of a [`Sender`](super::Sender).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SenderConfig {
    /// The object's id, which no other living object may have.
    pub id: u32,
    /// Add one each time that an id is used again. Default 0.
    pub generation: u8,
    /// What the PDUs will be encoded with. Default [`Format::SPACE`].
    pub format: Format,
    /// The model, or `None` to choose the best one automatically, at about five times the work. An object that spins
    /// fast gets the rotating form of a fixed one. Default [`Model::Fpw`].
    pub model: Option<Model>,
    /// The position error that triggers a PDU: at least the format's step. Default 1.
    pub threshold: Fixed,
    /// The orientation error that triggers an update. Default 3 degrees.
    pub angle_threshold: Angle,
    /// The maximum time between PDUs: up to 60 s. Default 8 s.
    pub heartbeat: Duration,
    /// How soon a PDU with a change is followed by another, in case it was lost: up to 5 s. After a stop the wait is
    /// twice as long, after a sharp change 4 times and after a slight one 16 times. Default 250 ms.
    pub repair: Duration,
}

impl SenderConfig {
    /// The defaults.
    pub const fn new(id: u32) -> Self {
        Self {
            id,
            generation: 0,
            format: Format::SPACE,
            model: Some(Model::Fpw),
            threshold: Fixed::ONE,
            angle_threshold: Angle::from_degrees(Fixed::from_int(3)),
            heartbeat: Duration::from_secs(8),
            repair: Duration::from_millis(250),
        }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.format.check()?;
        ConfigError::Threshold.unless(self.threshold >= self.format.position.step())?;
        ConfigError::AngleThreshold.unless(self.angle_threshold >= self.format.orientation_codec().step())?;
        ConfigError::Heartbeat.unless((TICK..=MAX_HEARTBEAT).contains(&self.heartbeat))?;
        ConfigError::Repair.unless((TICK..=MAX_REPAIR).contains(&self.repair))
    }

    pub(crate) fn is_near(&self, path: &Path, now: Instant, truth: &Motion) -> bool {
        path.position_at(now).is_within(self.format.project(truth.position), self.threshold)
    }

    pub(crate) fn is_aligned(&self, path: &Path, now: Instant, truth: &Motion) -> bool {
        let shown = Motion { orientation: path.orientation_at(now), ..*truth };
        shown.orientation == truth.orientation || self.angle_between(&shown, truth) <= self.angle_threshold
    }

    pub(super) fn angle_between(&self, a: &Motion, b: &Motion) -> Angle {
        if self.format.flat {
            a.heading().abs_diff(b.heading())
        } else {
            a.orientation.angle_to(b.orientation)
        }
    }

    /// The model for `truth`: one that rotates, if a fixed orientation would need over ten PDUs a second.
    pub(super) fn model_for(&self, model: Model, truth: &Motion) -> Model {
        let spin = truth.angular_velocity;
        let spin = if self.format.flat { spin - self.format.project(spin) } else { spin };
        let is_slow =
            || spin.is_within(Vec3::ZERO, self.angle_threshold.to_radians().abs() * Fixed::from_int(10));
        match model {
            Model::Fpw | Model::Fpb if !is_slow() => Model::Rpw,
            Model::Fvw | Model::Fvb if !is_slow() => Model::Rvw,
            _ => model,
        }
    }

    /// Whether the speed that the format cuts off puts receivers four thresholds behind in an eighth of a second.
    pub(super) fn is_too_fast(&self, truth: &Motion) -> bool {
        let velocity = match self.model {
            Some(model) => model.localize(truth).velocity,
            None => truth.velocity,
        };
        !self.format.excess(velocity).is_within(Vec3::ZERO, self.threshold * Fixed::from_int(32))
    }

    /// Whether `velocity` is too small for the format to show.
    pub(crate) fn is_halt(&self, velocity: Vec3) -> bool {
        velocity.is_within(Vec3::ZERO, (self.format.velocity.step() - Fixed::EPSILON) * Fixed::HALF)
    }

    /// The repair delay times 2 to the power of `doublings`.
    pub(super) fn repair_after(&self, doublings: u32) -> Duration {
        Duration::from_micros(self.repair.as_micros() << doublings)
    }
}

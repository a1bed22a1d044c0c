//! The rules that a server and its clients share.

use super::object::MAX_STATE_BYTES;
use crate::math::{Angle, Fixed, Vec3};
use crate::state_sync::action::{self, ConfigError};
use crate::state_sync::contact::Body;
use crate::state_sync::reckon::Smoother;
use crate::time::Duration;

/// The most for a distance, a speed or an acceleration. Twice as much still fits a [`Fixed`].
const MAX_SIZE: u32 = 16_000;

/// Which clients get the objects of a kind. An owner always gets its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Visibility {
    /// Those within the view radius.
    Near = 0,
    /// All, as for a scoreboard.
    Everyone = 1,
    /// No others, as for a hand of cards.
    Owner = 2,
}

/// A kind of object, like a prefab.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Kind {
    /// Units per second: up to 16,000. The server corrects an owner who goes faster.
    pub top_speed: Fixed,
    /// How much acceleration is extrapolated, as for a grenade. It is left out while an owner moves the object. Default 0.
    pub top_acceleration: Fixed,
    /// Its collision shape, if any. Its `owner` is not used. Default none.
    pub body: Option<Body>,
    /// Who gets it. Default [`Visibility::Near`].
    pub visibility: Visibility,
    /// After this it is despawned, or sooner if it leaves the world: up to a day. Default none.
    pub lifetime: Option<Duration>,
    /// Whether it is a projectile, which its first hit despawns. It passes through its owner's objects. Default false.
    pub is_shot: bool,
    /// Whether a client that owns one moves it. Otherwise the server does. Default true.
    pub owner_moves: bool,
    /// Whether a client that moves one sets its state too. Default false.
    pub owner_sets_state: bool,
    /// If clients may spawn it, how far from their avatars; [`Fixed::MAX`] for anywhere. Default none.
    pub spawn_reach: Option<Fixed>,
}

impl Kind {
    /// The layer of a [`shot`](Self::shot). Shots pass through each other unless their masks have it.
    pub const SHOTS: u32 = 1 << 30;

    /// A kind that the server spawns, and that touches nothing.
    pub const fn new(top_speed: Fixed) -> Self {
        Self {
            top_speed,
            top_acceleration: Fixed::ZERO,
            body: None,
            visibility: Visibility::Near,
            lifetime: None,
            is_shot: false,
            owner_moves: true,
            owner_sets_state: false,
            spawn_reach: None,
        }
    }

    /// A shot that a client may fire from within 5 units of its avatar. For a hitscan weapon, use a high speed and a
    /// short lifetime.
    pub const fn shot(speed: Fixed, radius: Fixed, lifetime: Duration) -> Self {
        Self {
            body: Some(Body::sphere(radius).with_layers(Self::SHOTS, !Self::SHOTS)),
            lifetime: Some(lifetime),
            is_shot: true,
            owner_moves: false,
            spawn_reach: Some(Fixed::from_int(5)),
            ..Self::new(speed)
        }
    }

    /// The same with a shape.
    #[must_use]
    pub const fn with_body(self, body: Body) -> Self {
        Self { body: Some(body), ..self }
    }

    /// The same kind with another visibility.
    #[must_use]
    pub const fn seen_by(self, visibility: Visibility) -> Self {
        Self { visibility, ..self }
    }

    fn check(&self) -> Result<(), ConfigError> {
        check_size("top_speed", self.top_speed, MAX_SIZE)?;
        check_size("top_acceleration", self.top_acceleration, MAX_SIZE)?;
        check_size("spawn_reach", self.spawn_reach.unwrap_or(Fixed::ZERO), 1 << 15)?;
        ConfigError::check_span(
            "lifetime in ms",
            self.lifetime.unwrap_or(Duration::from_secs(1)),
            1,
            86_400_000,
        )?;
        let Body { radius, half_size: Vec3 { x, y, z }, .. } = self.body.unwrap_or(Body::sphere(Fixed::ZERO));
        check_size("a body's radius", radius, Body::MAX_RADIUS.floor_to_int() as u32)?;
        [x, y, z].into_iter().try_for_each(|size| check_size("a body's half_size", size, MAX_SIZE))
    }
}

pub(super) fn check_size(setting: &'static str, size: Fixed, max: u32) -> Result<(), ConfigError> {
    let units = u64::try_from(size.to_bits()).map_or(u64::MAX, |bits| bits.div_ceil(1 << 16));
    ConfigError::check(setting, units, 0, max)
}

/// A game's world and its kinds of object. A server refuses a client whose rules differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Rules<'a> {
    /// The game's id, the number of clients, and the kinds of action, of which there are none by default.
    pub actions: action::Rules<'a>,
    /// From the origin to the world's edges: each up to 16,000. With z at zero the world is flat.
    pub world: Vec3,
    /// 1 to 256 kinds. An object names its kind by the index here.
    pub kinds: &'a [Kind],
    /// The step of positions, velocities and accelerations on the wire: at least 1/4096. Default 1/64.
    pub precision: Fixed,
    /// The position error that triggers an update: at least twice `precision`. Default 1/4.
    pub threshold: Fixed,
    /// The orientation error that triggers an update: at least 1 degree. Default 3 degrees.
    pub angle_threshold: Angle,
    /// The longest state of an object: up to 32. Default 32.
    pub state_bytes: u8,
    /// The most objects that one client moves. Default 16.
    pub moved_objects: u8,
    /// The most spawns of one client that can await the server. Default 16.
    pub pending_spawns: u8,
    /// How clients smooth corrections. The server uses it for lag compensation, but lets clients differ. Default
    /// [`Smoother::Cubic`].
    pub smoother: Smoother,
    /// How long the smoothing takes: 1 ms to 1 s. Default 200 ms.
    pub blend_time: Duration,
}

impl<'a> Rules<'a> {
    /// The defaults, which suit metres.
    pub const fn new(game_id: u32, world: Vec3, kinds: &'a [Kind]) -> Self {
        Self {
            actions: action::Rules::new(game_id, &[]),
            world,
            kinds,
            precision: Fixed::from_ratio(1, 64),
            threshold: Fixed::from_ratio(1, 4),
            angle_threshold: Angle::from_degrees(Fixed::from_int(3)),
            state_bytes: MAX_STATE_BYTES as u8,
            moved_objects: 16,
            pending_spawns: 16,
            smoother: Smoother::Cubic,
            blend_time: Duration::from_millis(200),
        }
    }

    /// The same with these kinds of action.
    #[must_use]
    pub const fn with_actions(mut self, kinds: &'a [action::Kind]) -> Self {
        self.actions.kinds = kinds;
        self
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        let Vec3 { x, y, z } = self.world;
        [x, y, z].into_iter().try_for_each(|size| check_size("world", size, MAX_SIZE))?;
        ConfigError::check("kinds of object", self.kinds.len() as u64, 1, 256)?;
        self.kinds.iter().try_for_each(Kind::check)?;
        let steps = |size: Fixed| size.to_bits().max(0) as u64;
        ConfigError::check("precision in 65536ths", steps(self.precision), 16, 1 << 22)?;
        ConfigError::check(
            "threshold in 65536ths",
            steps(self.threshold),
            2 * steps(self.precision) as u32,
            1 << 26,
        )?;
        let degrees = ((u64::from(self.angle_threshold.to_bits()) + 1) * 360) >> 32;
        ConfigError::check("angle_threshold in degrees", degrees, 1, 180)?;
        ConfigError::check("state_bytes", self.state_bytes.into(), 0, MAX_STATE_BYTES as u32)?;
        ConfigError::check_span("blend_time in ms", self.blend_time, 1, 1000)
    }
}

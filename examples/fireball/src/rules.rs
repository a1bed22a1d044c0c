//! The arena and its kinds of object. The origin is its centre.

use tickwire::math::{Fixed, Vec2};
use tickwire::state_sync::action::{self, Policy};
use tickwire::state_sync::replication::{Body, Kind, Motion, Object, Rules};
use tickwire::time::{Duration, Instant};

pub const WIZARDS: usize = 8;
pub const NAMES: [&str; WIZARDS] = ["Ruby", "Azure", "Jade", "Amber", "Violet", "Frost", "Rose", "Sage"];
pub const FULL_HEALTH: u8 = 4;
pub const WINNING_SCORE: u8 = 5;

/// From the centre to the walls.
pub const ARENA: Vec2 = point(36, 20);
pub const WIZARD_RADIUS: Fixed = Fixed::from_ratio(3, 2);
pub const FIREBALL_RADIUS: Fixed = Fixed::from_ratio(4, 5);
pub const WALK_SPEED: Fixed = Fixed::from_int(11);
pub const FIREBALL_SPEED: Fixed = Fixed::from_int(28);
/// Each pit's centre, and from there to its edges.
pub const PITS: [(Vec2, Vec2); 3] =
    [(point(0, 0), point(3, 5)), (point(-19, 8), point(5, 3)), (point(19, -8), point(5, 3))];

/// A player's avatar. Its state is its health.
pub const WIZARD: u8 = 0;
pub const FIREBALL: u8 = 1;
/// A player's line of the scoreboard. Its state is the score.
pub const CARD: u8 = 2;
/// Stands for a wizard that is down, until its lifetime is over. Its state is 1 after a fall, and then who scored, if any.
pub const TOMB: u8 = 3;
/// The winner of a round has this for a while.
pub const CROWN: u8 = 4;
pub const SIDE_WALL: u8 = 5;
pub const END_WALL: u8 = 6;
/// Each of [`PITS`] is a kind, from this one on.
pub const FIRST_PIT: u8 = 7;

/// The only kind of action.
pub const TAUNT: u8 = 0;

const WIZARD_LAYER: u32 = 1;

/// The game's rules, with taunts by `policy`, handed to `with` because they borrow their kinds.
pub fn with_rules<T>(policy: Policy, with: impl FnOnce(Rules<'_>) -> T) -> T {
    let wizard = Body::sphere(WIZARD_RADIUS).with_layers(WIZARD_LAYER, !WIZARD_LAYER);
    // Unlike most shots, fireballs stop each other.
    let fireball = Body::sphere(FIREBALL_RADIUS).with_layers(Kind::SHOTS, u32::MAX);
    let token = |seconds: Option<u64>| {
        let mut kind = Kind::new(Fixed::ZERO);
        (kind.owner_moves, kind.lifetime) = (false, seconds.map(Duration::from_secs));
        kind
    };
    let region = |half_size: Vec2, mask| {
        Kind::new(Fixed::ZERO)
            .with_body(Body::region(half_size.extend(Fixed::ZERO)).with_layers(Body::REGIONS, mask))
    };
    let mut kinds = vec![
        Kind::new(WALK_SPEED).with_body(wizard),
        Kind::shot(FIREBALL_SPEED, FIREBALL_RADIUS, Duration::from_secs(3)).with_body(fireball),
        token(None),
        token(Some(2)),
        token(Some(3)),
        region(Vec2::new(Fixed::HALF, ARENA.y), Kind::SHOTS),
        region(Vec2::new(ARENA.x, Fixed::HALF), Kind::SHOTS),
    ];
    // A wizard falls once its centre is over the edge.
    kinds.extend(PITS.map(|(_, size)| region(size - Vec2::new(WIZARD_RADIUS, WIZARD_RADIUS), WIZARD_LAYER)));

    let actions = [action::Kind::new(policy, Duration::from_secs(1))];
    let mut rules =
        Rules::new(u32::from_le_bytes(*b"fire"), ARENA.extend(Fixed::ZERO), &kinds).with_actions(&actions);
    (rules.actions.clients, rules.actions.important_percent) = (WIZARDS as u16, 100);
    with(rules)
}

pub const fn point(x: i32, y: i32) -> Vec2 {
    Vec2::new(Fixed::from_int(x), Fixed::from_int(y))
}

pub fn moving(place: Vec2, velocity: Vec2) -> Motion {
    Motion::flat(place, velocity, Vec2::ZERO)
}

pub fn seconds(span: Duration) -> Fixed {
    Fixed::from_f64(span.as_micros() as f64 / 1e6)
}

/// The nearest place where a wizard fits between the walls.
pub fn confine(place: Vec2) -> Vec2 {
    let Vec2 { x, y } = ARENA - Vec2::new(WIZARD_RADIUS, WIZARD_RADIUS);
    Vec2::new(place.x.clamp(-x, x), place.y.clamp(-y, y))
}

/// The first byte of an object's state, such as a wizard's health.
pub fn value(object: &Object) -> u8 {
    object.state().first().copied().unwrap_or(0)
}

/// Charges for casting, kept as the time at which all are back.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mana(Instant);

impl Mana {
    pub const CHARGES: u64 = 3;
    const RECHARGE: Duration = Duration::from_millis(900);

    pub fn charges(self, now: Instant) -> u64 {
        Self::CHARGES.saturating_sub((self.0 - now).as_micros().div_ceil(Self::RECHARGE.as_micros()))
    }

    pub fn spend(&mut self, now: Instant) {
        self.0 = self.0.max(now) + Self::RECHARGE;
    }

    pub fn refund(&mut self) {
        self.0 = self.0 - Self::RECHARGE;
    }
}

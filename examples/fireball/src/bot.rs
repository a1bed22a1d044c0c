//! A player who sees only what its client shows, and is a little slow.

use tickwire::math::{Angle, Fixed, Rng, Vec2};
use tickwire::state_sync::replication::{Client, Object};
use tickwire::time::{Duration, Instant};

use crate::player::Intent;
use crate::rules::{FIREBALL, PITS, TOMB, confine};

const REACTION: Duration = Duration::from_millis(200);
/// How far it looks along its way for pits and walls, and how near a fireball must be to be dodged.
const LOOKAHEAD: [i32; 3] = [2, 4, 7];
const ALARM: Fixed = Fixed::from_int(14);
const SLIP_DEGREES: i32 = 14;

pub struct Bot {
    rng: Rng,
    next_thought: Instant,
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::new(seed), next_thought: Instant::ZERO }
    }

    pub fn think(&mut self, intent: &mut Intent, client: &Client<'_>, now: Instant, wizard: &Object) {
        if now < self.next_thought {
            return;
        }
        self.next_thought = now + REACTION;
        let (place, mut direction) = (wizard.motion.position.xy(), intent.direction);
        if direction == Vec2::ZERO || self.one_in(8) {
            direction = Vec2::from_angle(self.rng.angle());
        }
        for fireball in client.objects(now).filter(|it| it.kind == FIREBALL && it.owner != wizard.owner) {
            let (away, course) = (place - fireball.motion.position.xy(), fireball.motion.velocity.xy());
            if away.length() < ALARM && away.dot(course) > Fixed::ZERO && self.one_in(2) {
                direction = (Vec2::new(-course.y, course.x).normalize() * course.cross(away)).normalize();
            }
        }
        // After a few tries it walks on regardless.
        for _ in 0..8 {
            if LOOKAHEAD.iter().any(|&ahead| !is_floor(place + direction * Fixed::from_int(ahead))) {
                direction = Vec2::from_angle(self.rng.angle());
            }
        }
        let slip = Angle::from_degrees(Fixed::from_int(self.rng.range(-SLIP_DEGREES..SLIP_DEGREES)));
        let taunts = client.objects(now).any(|it| it.kind == TOMB) && self.one_in(20);
        *intent = Intent { direction, casts: self.one_in(8), taunts, slip };
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.below(count) == 0
    }
}

fn is_floor(place: Vec2) -> bool {
    let is_over = |&(centre, size): &(Vec2, Vec2)| {
        (place.x - centre.x).abs() <= size.x + Fixed::ONE && (place.y - centre.y).abs() <= size.y + Fixed::ONE
    };
    confine(place) == place && !PITS.iter().any(is_over)
}

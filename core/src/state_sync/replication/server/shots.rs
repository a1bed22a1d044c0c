//! Lag compensation. A client's shot is traced against each moving target as that client showed it.
//!
//! The tracer has one path for each object, while what a client shows is a delay behind that and blended. So the tracer
//! finds every other contact, and leaves these pairs alone.

use super::objects::{Objects, Row};
use super::owners::distance;
use crate::math::{Fixed, Vec3};
use crate::state_sync::replication::schema::{Class, Schema};
use crate::time::{Duration, Instant};

/// Over this long, both count as moving in a straight line.
const STEP: Duration = Duration::from_millis(16);

/// Whether the pair is tested in the shooter's view, provided that the target is in it.
pub(super) fn is_compensated(shot: &Row, target: &Row, schema: &Schema<'_>) -> bool {
    let is_ball = |class: &Class| class.half_size == Vec3::ZERO;
    shot.traced != Instant::MAX
        && schema.class(shot.kind).is_ok_and(is_ball)
        && schema
            .class(target.kind)
            .is_ok_and(|class| is_ball(class) && class.top_speed > Fixed::ZERO && !class.is_shot)
}

/// A shooter's view.
pub(super) struct ShooterView<'a, 'm> {
    pub objects: &'a Objects<'m>,
    pub schema: &'a Schema<'m>,
    /// The least, usual and greatest delay of an update. A hit under any of them counts.
    pub delays: [Duration; 3],
    /// For how long an older path can still show.
    pub memory: Duration,
}

impl ShooterView<'_, '_> {
    /// The first of `targets` that `shot` meets between its last trace and `until`.
    pub(super) fn first_hit(
        &self,
        shot: &Row,
        until: Instant,
        targets: impl Iterator<Item = usize>,
    ) -> Option<(Instant, usize)> {
        let (class, until) = (self.schema.class(shot.kind).ok()?, until.min(shot.expires));
        let (from, to) = (shot.published.position_at(shot.traced), shot.published.position_at(until));
        let (reach, span) =
            (from.distance(to), (until - shot.traced + self.memory).as_micros().min(10_000_000));
        let hits = targets.filter_map(|index| {
            let target = self
                .objects
                .live(index)
                .filter(|it| it.owner != shot.owner && is_compensated(shot, it, self.schema))?;
            let other = self
                .schema
                .class(target.kind)
                .ok()
                .filter(|it| it.layers & class.mask != 0 && it.mask & class.layers != 0)?;
            let speed = other.top_speed.max(target.published.motion.velocity.length());
            let drift = distance(speed, 2 * span as i32);
            let radius = class.radius + other.radius;
            target
                .published
                .position_at(until)
                .is_within(to, reach + radius + drift + self.schema.threshold())
                .then_some(())?;
            let impacts =
                self.delays.into_iter().filter_map(|delay| self.impact(shot, (target, delay), radius, until));
            Some((impacts.min()?, index))
        });
        hits.min()
    }

    fn impact(
        &self,
        shot: &Row,
        (target, delay): (&Row, Duration),
        radius: Fixed,
        until: Instant,
    ) -> Option<Instant> {
        let gap = |time| shot.published.position_at(time) - target.seen_at(self.schema, time, delay);
        let (mut start, mut from) = (shot.traced, gap(shot.traced));
        while start < until {
            let end = until.min(start + STEP);
            let to = gap(end);
            if let Some(share) = entry_fraction(from, to, radius) {
                return Some(
                    start + Duration::from_micros(((end - start).as_micros() * share.to_bits() as u64) >> 16),
                );
            }
            (start, from) = (end, to);
        }
        None
    }
}

/// The share of the way from `from` to `to` at which a point first is within `radius` of the origin.
fn entry_fraction(from: Vec3, to: Vec3, radius: Fixed) -> Option<Fixed> {
    let (length, direction) = (from.distance(to), (to - from).normalize());
    let along = -from.dot(direction);
    (from + direction * along.min(length).max(Fixed::ZERO)).is_within(Vec3::ZERO, radius).then_some(())?;
    let miss = (from + direction * along).length();
    let depth = (radius - miss).max(Fixed::ZERO).sqrt() * (radius + miss).sqrt();
    Some(if length > Fixed::ZERO {
        ((along - depth) / length).min(Fixed::ONE).max(Fixed::ZERO)
    } else {
        Fixed::ZERO
    })
}

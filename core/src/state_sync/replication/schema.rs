//! The rules in the form that both sides keep, and the dead reckoning that follows from them.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::error::CallError;
use super::rules::{Kind, Rules};
use crate::math::{Fixed, Vec3};
use crate::mem::{Arena, Table, table_bytes};
use crate::state_sync::action;
use crate::state_sync::contact::Body;
use crate::state_sync::reckon::{
    Blend, BlendTime, Format, Grid, Model, Motion, Path, SenderConfig, Smoother, times, whole_tick,
};
use crate::time::{Duration, Instant};

/// How often the server looks at every object. A path is replaced if it would drift too far before the next scan.
pub(super) const SCAN_MICROS: i32 = 100_000;
/// A PDU's time reaches back 60 s, so a path is replaced well before.
const MAX_AGE: Duration = Duration::from_secs(20);
/// A true path is begun anew long before it would end.
pub(super) const RENEWAL: Duration = Duration::from_secs(30);
/// After this long at rest, an object's exact position is sent.
const SETTLE: Duration = Duration::from_secs(1);

/// A [`Kind`] as plain bytes.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Class {
    pub top_speed: Fixed,
    top_acceleration: Fixed,
    /// Negative if clients may not spawn it.
    pub spawn_reach: Fixed,
    /// Zero for none.
    pub lifetime_millis: u32,
    pub radius: Fixed,
    pub half_size: Vec3,
    /// Zero without a body.
    pub layers: u32,
    pub mask: u32,
    pub visibility: u8,
    pub is_shot: bool,
    pub owner_moves: bool,
    pub owner_sets_state: bool,
}

impl Class {
    fn new(kind: &Kind) -> Self {
        let Body { radius, half_size, layers, mask, .. } =
            kind.body.unwrap_or(Body::sphere(Fixed::ZERO).with_layers(0, 0));
        Self {
            top_speed: kind.top_speed,
            top_acceleration: kind.top_acceleration,
            spawn_reach: kind.spawn_reach.unwrap_or(Fixed::MIN),
            lifetime_millis: kind.lifetime.map_or(0, |span| span.as_millis() as u32),
            radius,
            half_size,
            layers,
            mask,
            visibility: kind.visibility as u8,
            is_shot: kind.is_shot,
            owner_moves: kind.owner_moves,
            owner_sets_state: kind.owner_sets_state,
        }
    }

    pub(super) fn body(&self) -> Option<Body> {
        let Self { radius, half_size, layers, mask, .. } = *self;
        (layers != 0).then_some(Body { radius, half_size, layers, mask, owner: None })
    }

    /// The top speed, with room for rounding and for a clock that runs fast.
    pub(super) fn speed_limit(&self, schema: &Schema<'_>) -> Fixed {
        self.top_speed + self.top_speed * Fixed::from_ratio(1, 16) + schema.format().velocity.step()
    }
}

pub(super) struct Schema<'m> {
    classes: Table<'m, Class>,
    world: Vec3,
    sender: SenderConfig,
    smoother: Smoother,
    blend_time: BlendTime,
    pub state_bytes: u8,
}

impl Rules<'_> {
    /// Stands for the game's id and all that both sides must agree on.
    pub(super) fn fingerprint(&self) -> u32 {
        let hash = |before: u64, words: &[u32]| {
            words.iter().fold(before, |it, word| action::hash(&it.to_le_bytes(), &word.to_le_bytes()))
        };
        let (bits, Vec3 { x, y, z }) = (|size: Fixed| size.to_bits() as u32, self.world);
        let sizes = u32::from_le_bytes([self.state_bytes, self.moved_objects, self.pending_spawns, 0]);
        let start = hash(
            self.actions.game_id.into(),
            &[bits(x), bits(y), bits(z), bits(self.precision), bits(self.threshold), sizes],
        );
        self.kinds.iter().map(Class::new).fold(start, |before, it| {
            let flags =
                u32::from_le_bytes([it.is_shot, it.owner_moves, it.owner_sets_state, false].map(u8::from));
            hash(before, &[bits(it.top_speed), bits(it.top_acceleration), bits(it.spawn_reach), flags])
        }) as u32
    }

    /// The format of PDUs that fits the world and its speeds.
    pub(super) fn format(&self) -> Format {
        let (step, Vec3 { x, y, z }) = (self.precision, self.world);
        let grid = |range: Fixed| Grid::new(range + step + step, step);
        let most = |size: fn(&Kind) -> Fixed| self.kinds.iter().map(size).fold(Fixed::ZERO, Fixed::max);
        let speed = most(|kind| kind.top_speed);
        Format {
            flat: z == Fixed::ZERO,
            position: grid(x.max(y).max(z)),
            velocity: grid(speed + speed),
            acceleration: grid(most(|kind| kind.top_acceleration)),
            ..Format::SPACE
        }
    }
}

fn at_most(vector: Vec3, length: Fixed) -> Vec3 {
    if vector.is_within(Vec3::ZERO, length) { vector } else { vector.normalize() * length }
}

impl<'m> Schema<'m> {
    pub(super) const fn memory(rules: &Rules<'_>) -> usize {
        table_bytes::<Class>(rules.kinds.len())
    }

    pub(super) fn new(rules: &Rules<'_>, arena: &mut Arena<'m>) -> Self {
        let mut classes = arena.table(rules.kinds.len());
        classes.iter_mut().zip(rules.kinds).for_each(|(class, kind)| *class = Class::new(kind));
        let Rules { world, threshold, angle_threshold, smoother, state_bytes, .. } = *rules;
        let sender =
            SenderConfig { format: rules.format(), threshold, angle_threshold, ..SenderConfig::new(0) };
        Self { classes, world, sender, smoother, blend_time: BlendTime::new(rules.blend_time), state_bytes }
    }

    pub(super) fn class(&self, kind: u8) -> Result<&Class, CallError> {
        self.classes.get(usize::from(kind)).ok_or(CallError::NotFound)
    }

    pub(super) fn format(&self) -> &Format {
        &self.sender.format
    }

    pub(super) fn blend_time(&self) -> Duration {
        self.blend_time.duration()
    }

    pub(super) fn threshold(&self) -> Fixed {
        self.sender.threshold
    }

    /// From the origin to the world's furthest corner.
    pub(super) fn world_radius(&self) -> Fixed {
        self.world.length()
    }

    /// The nearest place in the world.
    pub(super) fn confine(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let confine = |part: Fixed, edge: Fixed| part.min(edge).max(-edge);
        Vec3::new(confine(x, self.world.x), confine(y, self.world.y), confine(z, self.world.z))
    }

    /// Whether a place is in the world, but for rounding.
    pub(super) fn is_inside(&self, position: Vec3) -> bool {
        self.confine(position).is_within(position, self.format().position.step())
    }

    /// Where an object of this kind is shown. One without a lifetime is never beyond the edge, where it is about to halt.
    pub(super) fn bound(&self, kind: u8, position: Vec3) -> Vec3 {
        if self.class(kind).is_ok_and(|class| class.lifetime_millis == 0) {
            self.confine(position)
        } else {
            position
        }
    }

    /// Brings `truth` to rest where it is at `time`, or at the world's edge.
    pub(super) fn halt(&self, truth: &mut Path, time: Instant) {
        let (position, orientation) = (self.confine(truth.position_at(time)), truth.orientation_at(time));
        *truth = Path::new(Model::Rvw, time, &Motion { position, orientation, ..Motion::REST });
    }

    /// Keeps a motion that the game has given going, for as long as it stays in the world.
    #[inline(never)]
    pub(super) fn renew(&self, truth: &mut Path, now: Instant) {
        if !self.is_inside(truth.position_at(now)) {
            self.halt(truth, now);
        } else if now - truth.start() >= RENEWAL && !truth.motion.is_still() {
            *truth = Path::new(truth.model(), now, &truth.motion_at(now));
        }
    }

    pub(super) fn check_state(&self, state: &[u8]) -> Result<(), CallError> {
        (state.len() <= usize::from(self.state_bytes)).then_some(()).ok_or(CallError::Length)
    }

    /// The path of a motion that the game has given, which holds until it gives another.
    pub(super) fn truth(&self, now: Instant, motion: &Motion) -> Result<Path, CallError> {
        let mut motion = *motion;
        if self.format().flat {
            (motion.velocity.z, motion.acceleration.z) = (Fixed::ZERO, Fixed::ZERO);
        }
        self.is_inside(motion.position)
            .then(|| Path::new(Model::Rvw, now, &motion))
            .ok_or(CallError::OutOfWorld)
    }

    /// The path to send, for an object that has `truth` at `now`. An owner's is a line, which cannot gain
    /// speed by itself.
    pub(super) fn describe(&self, now: Instant, truth: &Motion, class: &Class, is_by_owner: bool) -> Path {
        let (time, range) = (whole_tick(now), self.format().velocity.range());
        let velocity = at_most(truth.velocity, if is_by_owner { class.speed_limit(self) } else { range });
        let acceleration =
            at_most(truth.acceleration, if is_by_owner { Fixed::ZERO } else { class.top_acceleration });
        let position = self.confine(truth.position + times(velocity, time.offset_from(now) as i32));
        let motion = self
            .format()
            .round(&Motion { position, velocity, acceleration, ..*truth })
            .unwrap_or(Motion::REST);
        let model = match (motion.is_still(), motion.acceleration == Vec3::ZERO) {
            (true, _) => Model::Static,
            (false, true) => Model::Rpw,
            (false, false) => Model::Rvw,
        };
        Path::new(model, time, &motion)
    }

    /// Whether `published` no longer serves for an object that has `truth` at `now`.
    pub(super) fn is_outdated(&self, published: &Path, now: Instant, truth: &Motion) -> bool {
        let (sender, age) = (&self.sender, now - published.start());
        let soon = Motion { position: truth.position + times(truth.velocity, SCAN_MICROS), ..*truth };
        let is_stale = match (published.motion.is_still(), sender.is_halt(truth.velocity)) {
            (true, true) => {
                age >= SETTLE
                    && !published.motion.position.is_within(truth.position, sender.format.position.step())
            }
            (true, false) => false,
            (false, is_halt) => age >= MAX_AGE || (is_halt && published.motion.velocity != Vec3::ZERO),
        };
        is_stale
            || !sender.is_near(published, now, truth)
            || !sender.is_near(published, now.offset_by(SCAN_MICROS.into()), &soon)
            || !sender.is_aligned(published, now, truth)
    }
}

/// A path as a client shows it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SmoothedPath {
    pub path: Path,
    blend: Blend,
}

impl SmoothedPath {
    pub(super) fn new(path: Path) -> Self {
        Self { path, blend: Blend::zeroed() }
    }

    pub(super) fn jump(&mut self, path: &Path) {
        self.path = *path;
        self.blend = Blend::zeroed();
    }

    /// Takes up `path` at `now`, and hides the correction.
    #[inline(never)]
    pub(super) fn follow(&mut self, schema: &Schema<'_>, now: Instant, path: &Path) {
        let speedup = self.blend.speedup.next(schema.blend_time, path.start() - self.path.start());
        self.blend = Blend::new(
            schema.smoother,
            (schema.blend_time, speedup),
            now,
            &self.motion_at(schema, now),
            path,
        );
        self.path = *path;
    }

    pub(super) fn motion_at(&self, schema: &Schema<'_>, now: Instant) -> Motion {
        self.blend.motion(schema.blend_time, now, self.path.motion_at(now))
    }
}

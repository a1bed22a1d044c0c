//! Lag compensation: the stretch of a late path that was over before the tracer heard of it.
//!
//! It is searched against where the others were then. A contact on it enters now, and the mover's ordinary look at its
//! neighbours then finds that the pair has parted.

use super::bounds::Bounds;
use super::pair::Pair;
use super::segment::{BEAT_BITS, FINE_BITS, Segment};
use super::{Event, EventKind, Tracer};
use crate::math::Vec3;
use crate::state_sync::reckon::Path;
use crate::time::{Duration, Instant};
use bytemuck::{Pod, Zeroable};
use core::ops::ControlFlow;

/// A path that is older than this on arrival is no news, but the state of something that has long been there.
const MAX_REWIND: Duration = Duration::from_secs(1);
/// An epoch outlasts a segment and a rewind.
const EPOCH_BITS: u32 = 23;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Exit {
    millis: u32,
    /// The other mover's.
    serial: u32,
}

/// A mover's recent past.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Past {
    /// The start of the last path that the game gave.
    pub told_at: Instant,
    /// It touches nothing before this.
    since: Instant,
    /// The start of the stretch that is yet to be searched, or the end of time.
    unsearched: Instant,
    /// Tells it from other movers that have had its id.
    serial: u32,
    /// The position, velocity and acceleration just before the path in force.
    before: [Vec3; 3],
    /// The newest first. A late path must not bring a contact again that the path before it has brought.
    exits: [Exit; 3],
    /// Whether the search has given an event.
    has_hit: u64,
}

impl Past {
    pub fn new(path: &Path, now: Instant, serial: u32) -> Self {
        let start = path.start();
        let since = if now - start <= MAX_REWIND { start } else { now };
        let unsearched = if since < now { since } else { Instant::MAX };
        Self { told_at: start, since, unsearched, serial, ..Self::zeroed() }
    }

    /// Notes that the game replaces `old` with `new`.
    pub fn correct(&mut self, old: &Path, new: &Path, now: Instant) {
        self.leave(old, new.start());
        // An answer to a hit, such as a bounce, holds from that hit on.
        if old != new && core::mem::take(&mut self.has_hit) != 0 {
            self.unsearched = Instant::MAX;
        }
        self.told_at = new.start();
        if old != new && self.told_at < now && now - self.told_at <= MAX_REWIND {
            self.unsearched = self.unsearched.min(self.told_at.max(self.since));
        }
    }

    /// Notes that `path` is in force only until `end`.
    pub fn leave(&mut self, path: &Path, end: Instant) {
        if path.start() < end {
            self.before = path.parabola_at(end);
        }
    }

    /// Notes that it could not touch the same things before `now`.
    pub fn begin_again(&mut self, now: Instant) {
        if self.unsearched == Instant::MAX {
            self.since = self.since.max(now);
        }
    }

    fn has_left(&self, other: &Self, since: Instant) -> bool {
        let is_recent = |exit: &Exit| exit.millis.wrapping_sub(since.as_millis() as u32) as i32 >= 0;
        self.exits.iter().any(|exit| exit.serial == other.serial && is_recent(exit))
    }
}

/// The greatest speed of any segment in this epoch and the last.
#[derive(Default)]
pub(super) struct TopSpeed {
    epoch: u64,
    speeds: [i64; 2],
}

impl TopSpeed {
    #[inline]
    pub fn note(&mut self, segment: &Segment) {
        let epoch = segment.start.as_micros() >> EPOCH_BITS;
        if core::mem::replace(&mut self.epoch, epoch) != epoch {
            self.speeds = [0, self.speeds[0]];
        }
        self.speeds[0] = self.speeds[0].max(segment.top_speed());
    }
}

impl Tracer<'_> {
    pub(super) fn note_exit(&mut self, one: u32, other: u32) {
        for (id, other) in [(one, other), (other, one)] {
            let serial = self.pasts.get(other as usize).map_or(0, |past| past.serial);
            if let Some(Past { exits, .. }) = self.pasts.get_mut(id as usize) {
                *exits = [Exit { millis: self.now.as_millis() as u32, serial }, exits[0], exits[1]];
            }
        }
    }

    /// Enters the first contact on a mover's unsearched stretch that the game has not heard of.
    pub(super) fn rewind(&mut self, id: u32) -> Option<Event> {
        let from = self.pasts.get(id as usize)?.unsearched;
        if from == Instant::MAX {
            return None;
        }
        let hit = self.first_hit(id, from);
        let has_entered = hit.is_some_and(|(_, other)| self.touching.begin(id, other).is_some());
        let past = self.pasts.get_mut(id as usize)?;
        (past.unsearched, past.has_hit) = if has_entered { (from, 1) } else { (Instant::MAX, 0) };
        let (happened, other) = hit?;
        for mover in [id, other] {
            self.slots.get_mut(mover as usize)?.may_touch = 1;
        }
        self.restart(id);
        let kind = if has_entered { EventKind::Enter } else { EventKind::Overflow };
        Some(Event { happened, ..Event::new(self.now, kind, id, other) })
    }

    fn first_hit(&self, id: u32, from: Instant) -> Option<(Instant, u32)> {
        let (shape, past) = (&self.slots.get(id as usize)?.shape, self.pasts.get(id as usize)?);
        let (mut time, mut first) = (from, None::<(Instant, u32)>);
        while time < self.now && first.is_none() {
            let (segment, end) = self.past_segment(id, time)?;
            let bounds = segment.bounds(shape, end);
            let [newer, older] = self.top_speed.speeds;
            _ = self.grid.overlapping(&self.widen(bounds, newer.max(older), time), id, |other| {
                let is_known = |it: &Past| {
                    past.has_left(it, from)
                        || it.has_left(past, from)
                        || self.touching(id).any(|it| it == other)
                };
                if let Some(hit) = self.meeting((id, &segment, end), bounds, other)
                    && first.is_none_or(|first| (hit, other) < first)
                    && !self.pasts.get(other as usize).is_some_and(is_known)
                {
                    first = Some((hit, other));
                }
                ControlFlow::Continue(())
            });
            time = end;
        }
        first
    }

    /// When a past segment, which lies in `bounds`, first touched `other`.
    fn meeting(
        &self,
        (id, segment, end): (u32, &Segment, Instant),
        bounds: Bounds,
        other: u32,
    ) -> Option<Instant> {
        let (shape, slot) = (&self.slots.get(id as usize)?.shape, self.slots.get(other as usize)?);
        if !shape.admits(other, &slot.shape) || !slot.shape.admits(id, shape) {
            return None;
        }
        let is_near = || {
            let reach = self.widen(bounds, slot.segment.top_speed(), segment.start);
            reach.overlaps(&slot.segment.bounds(&slot.shape, self.now))
        };
        if self.courses.get(other as usize)?.path.start() <= segment.start.min(slot.segment.start)
            && !is_near()
        {
            return None;
        }
        let mut time = segment.start.max(self.pasts.get(other as usize)?.since);
        while time < end {
            let (other_segment, until) = self.past_segment(other, time)?;
            let pair = Pair::new((segment, shape), (&other_segment, &slot.shape));
            if let Some(hit) = pair.next_change(false, time, until.min(end)) {
                return Some(hit);
            }
            time = until;
        }
        None
    }

    /// Adds how far a mover at `speed` may have gone since `time`, and a cell for the jumps of its corrections.
    fn widen(&self, bounds: Bounds, speed: i64, time: Instant) -> Bounds {
        let micros = (self.now - time).as_micros() as i64;
        bounds.widened(
            ((speed >> FINE_BITS).saturating_mul(micros) >> BEAT_BITS) + (1 << self.grid.cell_bits()),
        )
    }

    /// The segment that a mover was on at `time`, and its end, which is now at the latest.
    fn past_segment(&self, id: u32, time: Instant) -> Option<(Segment, Instant)> {
        let current = &self.courses.get(id as usize)?.path;
        let (path, until) = if time >= current.start() {
            (*current, self.now)
        } else {
            (Path::ending_with(self.pasts.get(id as usize)?.before, time, current.start()), current.start())
        };
        let (segment, end) = Segment::new(&path, time, id, self.grid.cell_bits(), self.tolerance);
        Some((segment, end.min(until).min(self.now)))
    }
}

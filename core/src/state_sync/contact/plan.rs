//! A mover's wake-up: it reports due events, and schedules its next wake-up.
//!
//! The queue holds one time for each mover and nothing else, so it cannot overflow or go stale. The invariant: no pair
//! touches or parts before the earlier of its two movers' times. A mover that wakes looks at all its neighbours and
//! restores that; if its reason for waking has gone, it merely finds nothing due.

use super::scan::{Change, NeighbourScan};
use super::segment::Segment;
use super::wake::Wake;
use super::{Event, EventKind, NONE, Tracer};
use crate::state_sync::reckon::Path;
use crate::time::{Duration, Instant};

/// How soon a pair that found the table full tries again.
const RETRY: Duration = Duration::from_millis(50);

impl Tracer<'_> {
    /// Wakes a mover at the tracer's time. An exit is left in the table of pairs; any other event is returned.
    pub(super) fn wake(&mut self, Wake { id, partner, .. }: Wake) -> Option<Event> {
        self.apply_due_corrections(id);
        let (slot, course) = (self.slots.get_mut(id as usize)?, self.courses.get_mut(id as usize)?);
        if self.now < course.path.start() {
            Wake { time: course.path.start(), id, partner }.schedule(slot, &mut self.queue);
            return None;
        }
        let has_new_segment = course.segment_end <= self.now;
        if has_new_segment {
            while let Some(path) = course.path.renewed(self.now) {
                self.pasts.get_mut(id as usize)?.leave(&course.path, path.start());
                course.path = path;
            }
            (slot.segment, course.segment_end) =
                Segment::new(&course.path, self.now, id, self.grid.cell_bits(), self.tolerance);
            self.top_speed.note(&slot.segment);
            slot.is_left_alone = 0;
            if slot.may_touch != 0 {
                self.touching.forget_holds(id);
            }
            self.grid.remove(id);
            self.grid.insert(id, slot.segment.bounds(&slot.shape, course.segment_end));
        }
        let mut next = Wake { time: course.segment_end, id, partner: NONE };
        if slot.may_wait != 0 {
            let correction = self.waiting.first(id).map(Path::start);
            (next.time, slot.may_wait) =
                (next.time.min(correction.unwrap_or(Instant::MAX)), correction.is_some().into());
        }
        let event = self.scan(&mut next, partner, has_new_segment);
        next.schedule(self.slots.get_mut(id as usize)?, &mut self.queue);
        event
    }

    #[inline]
    pub(super) fn apply_due_corrections(&mut self, id: u32) {
        if self.slots.get(id as usize).is_some_and(|slot| slot.may_wait != 0) {
            self.apply_waiting(id);
        }
    }

    #[inline(never)]
    fn apply_waiting(&mut self, id: u32) {
        if let Some((course, past)) = self.courses.get_mut(id as usize).zip(self.pasts.get_mut(id as usize)) {
            while let Some(path) = self.waiting.pop_due(id, self.now) {
                past.correct(&course.path, path, self.now);
                (course.path, course.segment_end) = (*path, self.now);
            }
        }
    }

    /// Makes at most one change, so that the game can answer each before the next is decided.
    fn scan(&mut self, next: &mut Wake, expected: u32, has_new_segment: bool) -> Option<Event> {
        let (id, now) = (next.id, self.now);
        let mut scan = NeighbourScan::new(&mut self.slots, &mut self.queue, &self.grid, now, *next);
        let mut event = None;
        match scan.run(&mut self.touching, &self.courses, (expected, has_new_segment)) {
            Some(Change::Exit { pair, other }) => {
                self.touching.end(pair);
                scan.after_exit(other);
                *next = scan.next;
                self.note_exit(id, other);
                return None;
            }
            Some(Change::Enter { other }) if self.touching.begin(id, other).is_some() => {
                scan.after_enter(other);
                event = Some(Event::new(now, EventKind::Enter, id, other));
            }
            Some(Change::Enter { other }) => {
                scan.next.time = scan.next.time.min(now + RETRY);
                if let Some(course) = self.courses.get_mut(id as usize).filter(|it| it.quiet_until <= now) {
                    course.quiet_until = now + Duration::from_micros(1);
                    event = Some(Event::new(now, EventKind::Overflow, id, other));
                }
            }
            None => {}
        }
        *next = scan.next;
        event
    }
}

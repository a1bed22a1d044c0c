//! A mover's wake-up: it reports due events, and schedules its next wake-up.
//!
//! The queue holds one time for each mover and nothing else, so it cannot overflow or go stale. The invariant: no pair
//! touches or parts before the earlier of its two movers' times. A mover that wakes looks at all its neighbours and
//! restores that; if its reason for waking has gone, it merely finds nothing due.

use super::leg::Leg;
use super::outlook::Outlook;
use super::pair::Pair;
use super::slot::{Course, Slot};
use super::{Event, EventKind, NONE, Tracer};
use crate::heap::{Entry, Heap};
use crate::state_sync::reckon::Path;
use crate::time::{Duration, Instant};
use bytemuck::{Pod, Zeroable};

/// How soon a pair that found the table full tries again.
const RETRY: Duration = Duration::from_millis(50);
/// A mover with more contacts than this wakes so often that it pays to note how long each of the others holds.
const FEW_CONTACTS: u32 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Wake {
    pub time: Instant,
    pub id: u32,
    /// The mover that it expects to meet or leave, if any.
    pub partner: u32,
}

impl Entry for Wake {
    fn slot(&self) -> usize {
        self.id as usize
    }

    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        self.time < other.time
    }
}

impl Wake {
    pub fn schedule(self, slot: &mut Slot, queue: &mut Heap<'_, Self>) {
        slot.wake = self.time;
        if self.time == Instant::MAX {
            queue.remove(self.slot());
        } else {
            queue.set(self);
        }
    }
}

/// One mover's look at its neighbours.
struct Survey<'a, 'm> {
    slots: &'a mut [Slot],
    queue: &'a mut Heap<'m, Wake>,
    now: Instant,
    rank: u32,
    outlook: Outlook,
    /// The earliest reason so far to wake again.
    next: Wake,
}

impl Survey<'_, '_> {
    /// Whether the pair with `other` changes now. A later change brings a wake forward.
    fn is_due(&mut self, other: u32, other_rank: u32, is_touching: bool) -> bool {
        let Some(time) = self.next_change(other, is_touching) else { return false };
        if other_rank < self.rank {
            // The smaller mover has fewer neighbours, so a region with thousands in it is not woken for each of them.
            if let Some(slot) = self.slots.get_mut(other as usize) {
                Wake { time, id: other, partner: self.next.id }.schedule(slot, self.queue);
            }
        } else if time > self.now {
            (self.next.time, self.next.partner) = (time, other);
        } else {
            return true;
        }
        false
    }

    fn next_change(&self, other: u32, is_touching: bool) -> Option<Instant> {
        let (a, b) = (self.next.id.min(other), self.next.id.max(other));
        let until = self.slots.get(other as usize)?.wake.min(self.next.time);
        if until <= self.now {
            return None;
        }
        let (first, second) = (self.slots.get(a as usize)?, self.slots.get(b as usize)?);
        if !first.shape.admits(b, &second.shape) || !second.shape.admits(a, &first.shape) {
            return is_touching.then_some(self.now);
        }
        Pair::new((&first.leg, &first.shape), (&second.leg, &second.shape)).next_change(
            is_touching,
            self.now,
            until,
        )
    }

    /// A time before which a touching pair cannot exit, unless either mover gets a new leg.
    fn holds_until(&self, other: u32, courses: &[Course]) -> Option<Instant> {
        let (a, b) = (self.next.id.min(other), self.next.id.max(other));
        let (first, second) = (self.slots.get(a as usize)?, self.slots.get(b as usize)?);
        let until = courses.get(a as usize)?.leg_end.min(courses.get(b as usize)?.leg_end);
        let may_touch = first.shape.admits(b, &second.shape) && second.shape.admits(a, &first.shape);
        let pair = || Pair::new((&first.leg, &first.shape), (&second.leg, &second.shape));
        (may_touch && until > self.now).then(|| pair().holds_until(self.now, until))
    }

    fn mark(&mut self, id: u32, is_marked: bool) {
        if let Some(slot) = self.slots.get_mut(id as usize) {
            slot.is_marked = is_marked.into();
        }
    }

    /// Whether `other` is worth a search: it is not touching already, and does not clearly pass by.
    #[inline]
    fn may_enter(&self, other: u32) -> bool {
        let Some(other) = self.slots.get(other as usize) else { return false };
        let until = other.wake.min(self.next.time);
        other.is_marked == 0 && until > self.now && !self.outlook.is_clear(&other.leg, &other.shape, until)
    }
}

impl Tracer<'_> {
    /// Wakes a mover at the tracer's time. An exit is left in the table of pairs; any other event is returned.
    pub(super) fn wake(&mut self, Wake { id, partner, .. }: Wake) -> Option<Event> {
        self.apply_due_corrections(id);
        let (slot, course) = (self.slots.get_mut(id as usize)?, self.courses.get_mut(id as usize)?);
        if self.now < course.path.start() {
            Wake { time: course.path.start(), id, partner }.schedule(slot, &mut self.queue);
            return None;
        }
        if course.leg_end <= self.now {
            while let Some(path) = course.path.renewed(self.now) {
                self.pasts.get_mut(id as usize)?.leave(&course.path, path.start());
                course.path = path;
            }
            (slot.leg, course.leg_end) =
                Leg::new(&course.path, self.now, id, self.grid.cell_bits(), self.tolerance);
            self.top_speed.note(&slot.leg);
            if slot.may_touch != 0 {
                self.touching.for_each_of(id, |_, _, holds| *holds = Instant::ZERO);
            }
            self.grid.remove(id);
            self.grid.insert(id, slot.leg.bounds(&slot.shape, course.leg_end));
        }
        let mut next = Wake { time: course.leg_end, id, partner: NONE };
        if slot.may_wait != 0 {
            let correction = self.waiting.first(id).map(Path::start);
            (next.time, slot.may_wait) =
                (next.time.min(correction.unwrap_or(Instant::MAX)), correction.is_some().into());
        }
        let event = self.survey(&mut next, partner);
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
                (course.path, course.leg_end) = (*path, self.now);
            }
        }
    }

    /// Makes at most one change, so that the game can answer each before the next is decided.
    fn survey(&mut self, next: &mut Wake, expected: u32) -> Option<Event> {
        let (id, now, is_full) = (next.id, self.now, self.touching.is_full());
        let (rank, slot) = (self.grid.rank(id), self.slots.get_mut(id as usize)?);
        slot.may_touch = (slot.may_touch != 0 && self.touching.of(id).next().is_some()).into();
        // The list of `NONE` is empty, and takes no look at the table.
        let listed = if slot.may_touch != 0 { id } else { NONE };
        let outlook = Outlook::new(&slot.leg, &slot.shape, now);
        let mut survey =
            Survey { slots: &mut self.slots, queue: &mut self.queue, now, rank, outlook, next: *next };
        let (mut exit, mut enter) = (None, None);

        let mut count = 0;
        self.touching.for_each_of(listed, |pair, other, holds| {
            survey.mark(other, true);
            count += 1;
            if *holds == Instant::ZERO && count > FEW_CONTACTS {
                *holds = survey.holds_until(other, &self.courses).unwrap_or(Instant::ZERO);
            }
            if *holds < survey.next.time
                && survey.is_due(other, self.grid.rank(other), true)
                && exit.replace((pair, other)).is_some()
            {
                survey.next.time = now;
            }
        });
        self.grid.neighbours(id, &mut |other| {
            if !survey.may_enter(other) || !survey.is_due(other, self.grid.rank(other), false) {
                return;
            }
            if exit.is_some() || (enter.is_some() && !is_full) {
                survey.next.time = now;
            } else if enter != Some(expected) {
                enter = Some(other);
            }
        });
        self.touching.of(listed).for_each(|(_, other)| survey.mark(other, false));

        let mut event = None;
        if let Some((pair, other)) = exit {
            self.touching.end(pair);
            survey.is_due(other, rank, false);
        } else if let Some(other) = enter {
            if self.touching.begin(id, other).is_some() {
                for mover in [id, other] {
                    survey.slots.get_mut(mover as usize)?.may_touch = 1;
                }
                survey.is_due(other, rank, true);
                event = Some(Event::new(now, EventKind::Enter, id, other));
            } else {
                survey.next.time = survey.next.time.min(now + RETRY);
                if let Some(course) = self.courses.get_mut(id as usize).filter(|it| it.quiet_until <= now) {
                    course.quiet_until = now + Duration::from_micros(1);
                    event = Some(Event::new(now, EventKind::Overflow, id, other));
                }
            }
        }
        *next = survey.next;
        if let Some((_, other)) = exit {
            self.note_exit(id, other);
        }
        event
    }
}

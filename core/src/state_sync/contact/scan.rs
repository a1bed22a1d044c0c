//! One mover's look at its contacts and its neighbours.
//!
//! To the microsecond, what a search finds depends on where it starts and ends, and each find shortens the next search.
//! So pairs are searched in a fixed order, and a shortcut may only leave out a search that would find nothing.

use super::NONE;
use super::grid::Grid;
use super::pair::Pair;
use super::separation::SeparationTest;
use super::slot::{Course, Slot};
use super::touching::Touching;
use super::wake::Wake;
use crate::heap::Heap;
use crate::time::Instant;
use core::ops::ControlFlow;

/// A mover with more contacts than this wakes so often that it pays to note what need not be searched again.
const FEW_CONTACTS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Enter { other: u32 },
    Exit { pair: u32, other: u32 },
}

pub(super) struct NeighbourScan<'a, 'm> {
    slots: &'a mut [Slot],
    queue: &'a mut Heap<'m, Wake>,
    grid: &'a Grid<'m>,
    now: Instant,
    /// The earliest reason so far to wake again.
    pub next: Wake,
    due: Option<Change>,
}

impl<'a, 'm> NeighbourScan<'a, 'm> {
    pub fn new(
        slots: &'a mut [Slot],
        queue: &'a mut Heap<'m, Wake>,
        grid: &'a Grid<'m>,
        now: Instant,
        next: Wake,
    ) -> Self {
        Self { slots, queue, grid, now, next, due: None }
    }

    /// Gives a change that is due now. If the table is full, an entry is that of `expected` if it can be.
    #[inline]
    pub fn run(
        &mut self,
        touching: &mut Touching<'_>,
        courses: &[Course],
        (expected, has_new_segment): (u32, bool),
    ) -> Option<Change> {
        let (id, is_full) = (self.next.id, touching.is_full());
        let slot = self.slots.get_mut(id as usize)?;
        slot.may_touch = (slot.may_touch != 0 && touching.of(id).next().is_some()).into();
        // The list of `NONE` is empty, and takes no look at the table.
        let (listed, is_left_alone) = (if slot.may_touch != 0 { id } else { NONE }, slot.is_left_alone != 0);
        let is_crowded = touching.of(listed).nth(FEW_CONTACTS).is_some();

        if listed != NONE {
            self.search_contacts(touching, is_crowded.then_some(courses));
        }
        if !is_left_alone {
            mark(self.slots, touching.of(listed), 1);
            self.search_neighbours(is_full.then_some(expected), is_crowded, has_new_segment);
            mark(self.slots, touching.of(listed), 0);
        }
        self.due
    }

    /// Looks for the exit of a pair that has just entered.
    pub fn after_enter(&mut self, other: u32) {
        self.both(other, |slot| slot.may_touch = 1);
        self.is_due(other, self.grid.rank(self.next.id), true);
    }

    /// Looks for the next entry of a pair that has just parted.
    pub fn after_exit(&mut self, other: u32) {
        if !self.recedes(other) {
            self.both(other, |slot| slot.is_left_alone = 0);
            self.is_due(other, self.grid.rank(self.next.id), false);
        }
    }

    /// With `courses`, it notes how long each pair holds.
    #[inline(never)]
    fn search_contacts(&mut self, touching: &mut Touching<'_>, courses: Option<&[Course]>) {
        let mut cursor = touching.first_of(self.next.id);
        while let Some((pair, other, holds)) =
            touching.find(&mut cursor, |other, holds| holds < self.next.time && holds < self.until(other))
        {
            if let Some(courses) = courses.filter(|_| *holds == Instant::ZERO) {
                *holds = self.holds_until(other, courses).unwrap_or(Instant::ZERO);
            }
            if *holds < self.until(other)
                && self.is_due(other, self.grid.rank(other), true)
                && self.due.replace(Change::Exit { pair, other }).is_some()
            {
                self.next.time = self.now;
            }
        }
    }

    #[inline]
    fn search_neighbours(
        &mut self,
        expected: Option<u32>,
        is_crowded: bool,
        has_new_segment: bool,
    ) -> Option<()> {
        let (id, grid) = (self.next.id, self.grid);
        let slot = self.slots.get(id as usize)?;
        let separation = SeparationTest::new(&slot.segment, &slot.shape, self.now);
        let mut all_recede = is_crowded;
        grid.neighbours(id, |other| {
            let Some(slot) = self.slots.get_mut(other as usize) else { return ControlFlow::Continue(()) };
            // Not writing keeps its cache line clean.
            if has_new_segment && slot.is_left_alone != 0 {
                slot.is_left_alone = 0;
            }
            if slot.is_marked != 0 || (slot.wake <= self.now && !all_recede) {
                return ControlFlow::Continue(());
            }
            all_recede = all_recede && self.recedes(other);
            if !all_recede && self.may_enter(other, &separation) {
                self.search_entry(other, expected);
            }
            let is_done = self.next.time <= self.now && !has_new_segment && !all_recede;
            if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        self.slots.get_mut(id as usize).map(|slot| slot.is_left_alone = all_recede.into())
    }

    /// Whether `other` is worth a search: it does not clearly pass by.
    #[inline(never)]
    fn may_enter(&self, other: u32, separation: &SeparationTest) -> bool {
        let Some(other) = self.slots.get(other as usize) else { return false };
        let until = other.wake.min(self.next.time);
        until > self.now && !separation.is_clear(&other.segment, &other.shape, until)
    }

    #[inline(never)]
    fn search_entry(&mut self, other: u32, expected: Option<u32>) {
        if self.is_due(other, self.grid.rank(other), false) {
            match (self.due, expected) {
                (Some(Change::Enter { other }), Some(expected)) if other == expected => {}
                (None, _) | (Some(Change::Enter { .. }), Some(_)) => self.due = Some(Change::Enter { other }),
                _ => self.next.time = self.now,
            }
        }
    }

    /// Whether the pair with `other` changes now. A later change brings a wake forward.
    fn is_due(&mut self, other: u32, other_rank: u32, is_touching: bool) -> bool {
        let Some(time) = self.next_change(other, is_touching) else { return false };
        if other_rank < self.grid.rank(self.next.id) {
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
        let until = Some(self.until(other)).filter(|&until| until > self.now)?;
        match self.pair(other) {
            Some(pair) => pair.next_change(is_touching, self.now, until),
            None => is_touching.then_some(self.now),
        }
    }

    /// A time before which a touching pair cannot exit, unless either mover gets a new segment.
    fn holds_until(&self, other: u32, courses: &[Course]) -> Option<Instant> {
        let until =
            courses.get(self.next.id as usize)?.segment_end.min(courses.get(other as usize)?.segment_end);
        (until > self.now).then_some(())?;
        Some(self.pair(other)?.holds_until(self.now, until))
    }

    /// Whether the pair cannot enter, unless either mover gets a new segment.
    #[inline(never)]
    fn recedes(&self, other: u32) -> bool {
        self.pair(other).is_none_or(|pair| pair.recedes(self.now))
    }

    /// The end of a search for the pair with `other`.
    fn until(&self, other: u32) -> Instant {
        self.slots.get(other as usize).map_or(self.now, |slot| slot.wake.min(self.next.time))
    }

    /// `None` if the two may not touch.
    #[inline]
    fn pair(&self, other: u32) -> Option<Pair> {
        let (a, b) = (self.next.id.min(other), self.next.id.max(other));
        let (first, second) = (self.slots.get(a as usize)?, self.slots.get(b as usize)?);
        (first.shape.admits(b, &second.shape) && second.shape.admits(a, &first.shape))
            .then(|| Pair::new((&first.segment, &first.shape), (&second.segment, &second.shape)))
    }

    fn both(&mut self, other: u32, change: impl Fn(&mut Slot)) {
        for id in [self.next.id, other] {
            self.slots.get_mut(id as usize).into_iter().for_each(&change);
        }
    }
}

fn mark(slots: &mut [Slot], contacts: impl Iterator<Item = (u32, u32)>, is_marked: u8) {
    for (_, other) in contacts {
        slots.get_mut(other as usize).into_iter().for_each(|slot| slot.is_marked = is_marked);
    }
}

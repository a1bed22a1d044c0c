//! The pairs that have entered and not yet been reported to exit.

use super::NONE;
use crate::mem::{Arena, Table, table_bytes};
use crate::time::Instant;
use bytemuck::{Pod, Zeroable};

/// One mover's side of a pair, in that mover's list. The two sides are at indices that differ in the lowest bit.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Side {
    other: u32,
    previous: u32,
    next: u32,
}

pub(super) struct Touching<'m> {
    /// The start of each mover's list.
    firsts: Table<'m, u32>,
    sides: Table<'m, Side>,
    /// For each pair, a time before which it cannot exit on its movers' present segments. Zero if none is known.
    holds: Table<'m, Instant>,
    /// Unused pairs, linked through one side.
    free: u32,
    /// Pairs that are in no mover's list and wait to be reported, linked likewise.
    ended: u32,
}

impl<'m> Touching<'m> {
    pub const fn table_bytes(movers: u32, pairs: u32) -> usize {
        table_bytes::<u32>(movers as usize)
            .saturating_add(table_bytes::<[Side; 2]>(pairs as usize))
            .saturating_add(table_bytes::<Instant>(pairs as usize))
    }

    pub fn new(movers: u32, pairs: u32, arena: &mut Arena<'m>) -> Option<Self> {
        let (firsts, sides) = (arena.take(movers as usize)?, arena.take(2 * pairs as usize)?);
        let mut table = Self { firsts, sides, holds: arena.take(pairs as usize)?, free: NONE, ended: NONE };
        table.firsts.fill(NONE);
        for pair in (0..pairs).rev() {
            table.sides.get_mut(2 * pair as usize)?.next = core::mem::replace(&mut table.free, 2 * pair);
        }
        Some(table)
    }

    pub fn is_full(&self) -> bool {
        self.free == NONE
    }

    pub fn has_ended(&self) -> bool {
        self.ended != NONE
    }

    /// Each pair that `id` is in, with the other mover.
    pub fn of(&self, id: u32) -> impl Iterator<Item = (u32, u32)> {
        let mut index = self.first_of(id);
        core::iter::from_fn(move || {
            let side = self.sides.get(index as usize)?;
            Some((core::mem::replace(&mut index, side.next), side.other))
        })
    }

    /// A cursor for [`Touching::find`].
    pub fn first_of(&self, id: u32) -> u32 {
        self.firsts.get(id as usize).copied().unwrap_or(NONE)
    }

    /// The next pair in a mover's list that is wanted, with the other mover and its [`holds`](Self::holds).
    #[inline]
    pub fn find(
        &mut self,
        cursor: &mut u32,
        is_wanted: impl Fn(u32, Instant) -> bool,
    ) -> Option<(u32, u32, &mut Instant)> {
        loop {
            let side = self.sides.get(*cursor as usize)?;
            let pair = core::mem::replace(cursor, side.next);
            if is_wanted(side.other, *self.holds.get(pair as usize / 2)?) {
                return Some((pair, side.other, self.holds.get_mut(pair as usize / 2)?));
            }
        }
    }

    /// Forgets how long the pairs of `id` hold.
    pub fn forget_holds(&mut self, id: u32) {
        let mut cursor = self.first_of(id);
        while let Some((_, _, holds)) = self.find(&mut cursor, |_, _| true) {
            *holds = Instant::ZERO;
        }
    }

    pub fn begin(&mut self, one: u32, other: u32) -> Option<()> {
        let pair = self.free;
        self.free = self.sides.get(pair as usize)?.next;
        *self.holds.get_mut(pair as usize / 2)? = Instant::ZERO;
        self.link(pair, one, other)?;
        self.link(pair ^ 1, other, one)
    }

    /// Takes a pair out of both movers' lists, and keeps it for [`Touching::pop_ended`].
    pub fn end(&mut self, pair: u32) -> Option<()> {
        self.unlink(pair)?;
        self.unlink(pair ^ 1)?;
        self.sides.get_mut(pair as usize)?.next = core::mem::replace(&mut self.ended, pair);
        Some(())
    }

    /// Ends every pair that `id` is in.
    pub fn end_all(&mut self, id: u32) {
        while self.firsts.get(id as usize).copied().and_then(|pair| self.end(pair)).is_some() {}
    }

    /// Frees a pair that has ended, and gives its movers.
    pub fn pop_ended(&mut self) -> Option<(u32, u32)> {
        let pair = self.ended;
        let one = self.sides.get(pair as usize ^ 1)?.other;
        let side = self.sides.get_mut(pair as usize)?;
        self.ended = core::mem::replace(&mut side.next, self.free);
        self.free = pair;
        Some((one, side.other))
    }

    fn link(&mut self, index: u32, id: u32, other: u32) -> Option<()> {
        let next = core::mem::replace(self.firsts.get_mut(id as usize)?, index);
        *self.sides.get_mut(index as usize)? = Side { other, previous: NONE, next };
        if let Some(next) = self.sides.get_mut(next as usize) {
            next.previous = index;
        }
        Some(())
    }

    fn unlink(&mut self, index: u32) -> Option<()> {
        let Side { previous, next, .. } = *self.sides.get(index as usize)?;
        let id = self.sides.get(index as usize ^ 1)?.other;
        match self.sides.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => *self.firsts.get_mut(id as usize)? = next,
        }
        if let Some(next) = self.sides.get_mut(next as usize) {
            next.previous = previous;
        }
        Some(())
    }
}

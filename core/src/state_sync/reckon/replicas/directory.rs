//! The replica table's index: slots by id, the expiry order and the free list.
//!
//! A slot that is released keeps its id until it is needed, and the longest released goes first. So the table
//! remembers the dead for as long as it has room to, and their late PDUs do not bring them back.

use bytemuck::{Pod, Zeroable};

use crate::mem::{Arena, Table, table_bytes};

/// Is no slot's number.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    id: u32,
    /// In the same bucket.
    next: u32,
    /// Its neighbours in its queue.
    older: u32,
    newer: u32,
}

/// Slots from the oldest to the newest, linked through their entries.
struct Queue {
    oldest: u32,
    newest: u32,
}

impl Queue {
    const EMPTY: Self = Self { oldest: NONE, newest: NONE };

    fn push_newest(&mut self, entries: &mut [Entry], slot: usize) {
        self.link(entries, slot, self.newest, NONE);
    }

    fn link(&mut self, entries: &mut [Entry], slot: usize, older: u32, newer: u32) {
        self.join(entries, older, slot as u32);
        self.join(entries, slot as u32, newer);
    }

    fn remove(&mut self, entries: &mut [Entry], slot: usize) {
        if let Some(&Entry { older, newer, .. }) = entries.get(slot) {
            self.join(entries, older, newer);
        }
    }

    fn join(&mut self, entries: &mut [Entry], older: u32, newer: u32) {
        *entries.get_mut(older as usize).map_or(&mut self.oldest, |entry| &mut entry.newer) = newer;
        *entries.get_mut(newer as usize).map_or(&mut self.newest, |entry| &mut entry.older) = older;
    }
}

pub(crate) struct Directory<'m> {
    buckets: Table<'m, u32>,
    entries: Table<'m, Entry>,
    /// Slots from this one on have never had an id.
    unused: u32,
    /// All have the same timeout, so the order in which they were heard of is the order in which they expire.
    in_use: Queue,
    released: Queue,
}

impl<'m> Directory<'m> {
    pub const fn memory(slots: usize) -> usize {
        table_bytes::<u32>(Self::buckets(slots)).saturating_add(table_bytes::<Entry>(slots))
    }

    const fn buckets(slots: usize) -> usize {
        match slots.checked_next_power_of_two() {
            Some(buckets) => buckets,
            None => usize::MAX,
        }
    }

    pub fn new(arena: &mut Arena<'m>, slots: usize) -> Self {
        let mut buckets = arena.table(Self::buckets(slots));
        buckets.fill(NONE);
        Self { buckets, entries: arena.table(slots), unused: 0, in_use: Queue::EMPTY, released: Queue::EMPTY }
    }

    /// How many slots have ever had an id. They are the first ones.
    pub fn used(&self) -> usize {
        self.unused as usize
    }

    pub fn id(&self, slot: usize) -> u32 {
        self.entries.get(slot).map_or(0, |entry| entry.id)
    }

    #[inline]
    pub fn find(&self, id: u32) -> Option<usize> {
        let mut slot = *self.buckets.get(self.bucket(id))? as usize;
        loop {
            let entry = self.entries.get(slot)?;
            if entry.id == id {
                return Some(slot);
            }
            slot = entry.next as usize;
        }
    }

    /// Gives a slot to an id that has none, as the newest in use.
    pub fn insert(&mut self, id: u32) -> Option<usize> {
        let slot = if self.used() < self.entries.len() {
            self.unused += 1;
            self.unused - 1
        } else {
            let slot = self.released.oldest;
            let Entry { id, next, .. } = *self.entries.get(slot as usize)?;
            self.released.remove(&mut self.entries, slot as usize);
            *self.link_to(id, slot)? = next;
            slot
        };
        let bucket = self.bucket(id);
        let next = core::mem::replace(self.buckets.get_mut(bucket)?, slot);
        *self.entries.get_mut(slot as usize)? = Entry { id, next, older: NONE, newer: NONE };
        self.in_use.push_newest(&mut self.entries, slot as usize);
        Some(slot as usize)
    }

    /// Lets a slot that is in use be given to another id.
    pub fn release(&mut self, slot: usize) {
        self.in_use.remove(&mut self.entries, slot);
        self.released.push_newest(&mut self.entries, slot);
    }

    /// Puts a released slot back in use, as the newest.
    pub fn reclaim(&mut self, slot: usize) {
        self.released.remove(&mut self.entries, slot);
        self.in_use.push_newest(&mut self.entries, slot);
    }

    /// `slot` must be in use.
    pub fn make_newest(&mut self, slot: usize) {
        self.in_use.remove(&mut self.entries, slot);
        self.in_use.push_newest(&mut self.entries, slot);
    }

    /// `slot` must be in use.
    pub fn make_oldest(&mut self, slot: usize) {
        self.in_use.remove(&mut self.entries, slot);
        self.in_use.link(&mut self.entries, slot, NONE, self.in_use.oldest);
    }

    /// Of the slots in use.
    pub fn oldest(&self) -> Option<usize> {
        (self.in_use.oldest != NONE).then_some(self.in_use.oldest as usize)
    }

    /// The slots in use.
    pub fn newest_first(&self) -> impl Iterator<Item = usize> {
        let mut next = self.in_use.newest as usize;
        core::iter::from_fn(move || {
            let older = self.entries.get(next)?.older as usize;
            Some(core::mem::replace(&mut next, older))
        })
    }

    /// What points at `slot`, in the bucket of its `id`.
    fn link_to(&mut self, id: u32, slot: u32) -> Option<&mut u32> {
        let bucket = self.bucket(id);
        let first = self.buckets.get_mut(bucket)?;
        if *first == slot {
            return Some(first);
        }
        let mut before = *first as usize;
        while self.entries.get(before)?.next != slot {
            before = self.entries.get(before)?.next as usize;
        }
        Some(&mut self.entries.get_mut(before)?.next)
    }

    #[inline]
    fn bucket(&self, id: u32) -> usize {
        // Ids that count up fill neighbouring buckets; the high bits, such as an owner's number, move the whole run.
        let mask = self.buckets.len().wrapping_sub(1) as u32;
        let high = (id & !mask).wrapping_mul(0x9E37_79B9);
        (id.wrapping_add(high >> 12).wrapping_add(high >> 22) & mask) as usize
    }
}

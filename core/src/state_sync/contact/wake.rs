//! A mover's entry in the queue.

use super::slot::Slot;
use crate::heap::{Entry, Heap};
use crate::time::Instant;
use bytemuck::{Pod, Zeroable};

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

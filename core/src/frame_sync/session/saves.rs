//! The save slots: which state each holds, and which may be overwritten.

use bytemuck::{Pod, Zeroable};

use crate::frame_sync::frame::Frame;
use crate::mem::{Arena, Table, clamped, row, row_mut, table_bytes};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    frame: Frame,
    /// The state's length, and [`Slot::USABLE`].
    bits: u32,
}

impl Slot {
    /// Set while a rollback may start from here.
    const USABLE: u32 = 1 << 31;

    fn is_usable(&self) -> bool {
        self.bits & Self::USABLE != 0
    }

    fn give_up(&mut self) {
        self.bits &= !Self::USABLE;
    }
}

/// Why a checkpoint's state is kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// The relay may yet ask for it.
    Vote,
    Upload,
    /// It differs from someone else's.
    Evidence,
    /// For as long as the slot can be spared.
    Spare,
}

#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub slot: u8,
    pub frame: Frame,
    pub purpose: Purpose,
}

pub(super) struct Saves<'m> {
    slots: Table<'m, Slot>,
    bytes: Table<'m, u8>,
    slot_bytes: u32,
    /// The slot that was last saved to or rolled back to. No usable state is newer.
    latest: u8,
    /// At most one checkpoint is kept, so a slot is always left for rollback.
    pub kept: Option<Kept>,
}

impl<'m> Saves<'m> {
    pub(super) const fn memory(count: u8, state_bytes: u32) -> usize {
        table_bytes::<Slot>(count as usize)
            .saturating_add(table_bytes::<u8>((count as usize).saturating_mul(state_bytes as usize)))
    }

    pub(super) fn new(arena: &mut Arena<'m>, count: u8, state_bytes: u32) -> Option<Self> {
        let (slots, bytes) =
            (arena.take(count.into())?, arena.take(usize::from(count) * state_bytes as usize)?);
        Some(Self { slots, bytes, slot_bytes: state_bytes, latest: 0, kept: None })
    }

    pub(super) fn slot_bytes(&self) -> usize {
        self.slot_bytes as usize
    }

    /// The frame of the newest usable state.
    pub(super) fn latest(&self) -> Option<Frame> {
        self.slots.get(usize::from(self.latest)).filter(|slot| slot.is_usable()).map(|slot| slot.frame)
    }

    pub(super) fn count(&self) -> i32 {
        self.slots.len() as i32
    }

    pub(super) fn state(&self, slot: u8) -> &[u8] {
        let len = self.slots.get(usize::from(slot)).map_or(0, |slot| slot.bits & !Slot::USABLE);
        clamped(row(&self.bytes, slot.into(), self.slot_bytes()), 0, len as usize)
    }

    pub(super) fn buffer(&mut self, slot: u8) -> &mut [u8] {
        row_mut(&mut self.bytes, slot.into(), self.slot_bytes as usize)
    }

    pub(super) fn kept_state(&self) -> &[u8] {
        self.kept.map_or(&[], |kept| self.state(kept.slot))
    }

    /// The slot with the newest usable state at or before `limit`, and its frame.
    pub(super) fn newest(&self, limit: Frame) -> Option<(u8, Frame)> {
        // A state after `limit` wraps round to an age above any real one.
        let (mut best, mut least_age) = (0, 1 << 31);
        for (index, slot) in self.slots.iter().enumerate() {
            let age = (limit - slot.frame) as u32;
            if age < least_age && slot.is_usable() {
                (best, least_age) = (index as u8, age);
            }
        }
        (least_age < 1 << 31).then_some((best, limit - least_age))
    }

    /// The slot with a usable state at `frame`.
    pub(super) fn at(&self, frame: Frame) -> Option<u8> {
        self.newest(frame).filter(|&(_, newest)| newest == frame).map(|(slot, _)| slot)
    }

    /// Lets the kept state go when its slot is needed, if `is_done` with it.
    pub(super) fn release_kept(&mut self, is_done: impl FnOnce(&Kept) -> bool) {
        if let Some(kept) = self.kept.as_mut().filter(|kept| is_done(kept)) {
            kept.purpose = Purpose::Spare;
        }
    }

    /// A slot to write into. A spare checkpoint gives way only when there are just two.
    pub(super) fn claim(&mut self) -> Option<u8> {
        let kept = self.kept.filter(|kept| kept.purpose != Purpose::Spare || self.slots.len() > 2);
        let kept = kept.map_or(usize::MAX, |kept| kept.slot.into());
        let is_free = |(index, slot): (usize, &Slot)| !slot.is_usable() && index != kept;
        let index = self.slots.iter().enumerate().position(is_free)? as u8;
        self.kept.take_if(|kept| kept.slot == index);
        Some(index)
    }

    pub(super) fn store(&mut self, slot: u8, frame: Frame, len: u32) {
        self.latest = slot;
        if let Some(slot) = self.slots.get_mut(usize::from(slot)) {
            *slot = Slot { frame, bits: len | Slot::USABLE };
        }
    }

    pub(super) fn drop_before(&mut self, first: Frame) {
        self.slots.iter_mut().filter(|slot| slot.frame < first).for_each(Slot::give_up);
    }

    /// Makes the state in `slot`, which is at `frame`, the newest.
    pub(super) fn drop_after(&mut self, slot: u8, frame: Frame) {
        self.slots.iter_mut().filter(|slot| slot.frame > frame).for_each(Slot::give_up);
        self.latest = slot;
    }

    pub(super) fn clear(&mut self) {
        self.slots.iter_mut().for_each(Slot::give_up);
    }
}

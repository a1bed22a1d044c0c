//! The save slots: which state each holds, and which may be overwritten.

use bytemuck::{Pod, Zeroable};

use super::evidence::{Desync, Evidence};
use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::mem::{Arena, Table, clamped, first_difference, row, row_mut, table_bytes};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    frame: Frame,
    /// The state's length, and the flags below.
    bits: u32,
    own_digest: [u8; 8],
}

impl Slot {
    /// Set while a rollback may start from here.
    const USABLE: u32 = 1 << 31;
    /// The game was asked for its own digest, and gave one.
    const ASKED: u32 = 1 << 30;
    const HAS_DIGEST: u32 = 1 << 29;
    const LEN: u32 = Self::HAS_DIGEST - 1;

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
    evidence: Option<Evidence>,
}

impl<'m> Saves<'m> {
    pub(super) const fn memory(count: u8, state_bytes: u32) -> usize {
        table_bytes::<Slot>(count as usize)
            .saturating_add(table_bytes::<u8>((count as usize).saturating_mul(state_bytes as usize)))
    }

    pub(super) fn new(arena: &mut Arena<'m>, count: u8, state_bytes: u32) -> Self {
        let (slots, bytes) =
            (arena.table(count.into()), arena.table(usize::from(count) * state_bytes as usize));
        Self { slots, bytes, slot_bytes: state_bytes, latest: 0, kept: None, evidence: None }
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
        let len = self.slots.get(usize::from(slot)).map_or(0, |slot| slot.bits & Slot::LEN);
        clamped(row(&self.bytes, slot.into(), self.slot_bytes()), 0, len as usize)
    }

    /// The game's own digest of a state if it gave one, or else that of the bytes.
    pub(super) fn digest(&self, slot: u8) -> Digest {
        match self.slots.get(usize::from(slot)).filter(|slot| slot.bits & Slot::HAS_DIGEST != 0) {
            Some(slot) => Digest::own(u64::from_le_bytes(slot.own_digest)),
            None => Digest::of(self.state(slot)),
        }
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

    /// The slot with a usable state at `frame`, if it was saved as a checkpoint.
    pub(super) fn checkpoint_at(&self, frame: Frame) -> Option<u8> {
        let (slot, _) = self.newest(frame).filter(|&(_, newest)| newest == frame)?;
        self.slots.get(usize::from(slot)).filter(|it| it.bits & Slot::ASKED != 0).map(|_| slot)
    }

    /// Keeps the checkpoint at `frame` as one side of a desync, unless both sides of an earlier one are kept.
    pub(super) fn note_desync(&mut self, frame: Frame) {
        let Some(kept) = self.kept.as_mut().filter(|kept| kept.frame == frame) else { return };
        kept.purpose = Purpose::Evidence;
        let ours = kept.slot;
        if self.count() >= Evidence::LEAST_SLOTS
            && self.evidence.is_none_or(|it| it.theirs.is_none() && it.frame != frame)
        {
            self.evidence =
                Some(Evidence { frame, digest: self.digest(ours), ours, theirs: None, is_reported: false });
        }
    }

    /// Takes a confirmed state that may be the other side.
    pub(super) fn offer_evidence(&mut self, slot: u8, frame: Frame) {
        if let Some(evidence) = self.evidence.filter(|it| it.frame == frame && it.theirs.is_none())
            && self.digest(slot) != evidence.digest
        {
            self.evidence = Some(Evidence { theirs: Some(slot), ..evidence });
        }
    }

    pub(super) fn drop_evidence_before(&mut self, frame: Frame) {
        self.evidence.take_if(|evidence| evidence.frame < frame);
    }

    pub(super) fn desync(&self) -> Option<Desync<'_>> {
        let Evidence { frame, ours, theirs, .. } = self.evidence?;
        let (ours, theirs) = (self.state(ours), self.state(theirs?));
        Some(Desync { frame, ours, theirs, offset: first_difference(ours, theirs) })
    }

    pub(super) fn take_new_desync(&mut self) -> Option<Desync<'_>> {
        self.evidence.as_mut().filter(|it| it.theirs.is_some() && !it.is_reported)?.is_reported = true;
        self.desync()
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
        let is_evidence = |index| self.evidence.is_some_and(|evidence| evidence.holds(index as u8));
        let is_free =
            |(index, slot): (usize, &Slot)| !slot.is_usable() && index != kept && !is_evidence(index);
        let index = self.slots.iter().enumerate().position(is_free)? as u8;
        self.kept.take_if(|kept| kept.slot == index);
        Some(index)
    }

    /// `own_digest` is the game's answer, if it was asked.
    pub(super) fn store(&mut self, slot: u8, frame: Frame, len: u32, own_digest: Option<Option<u64>>) {
        self.latest = slot;
        let (flags, digest) = match own_digest {
            None => (0, 0),
            Some(None) => (Slot::ASKED, 0),
            Some(Some(digest)) => (Slot::ASKED | Slot::HAS_DIGEST, digest),
        };
        if let Some(slot) = self.slots.get_mut(usize::from(slot)) {
            *slot = Slot { frame, bits: len | Slot::USABLE | flags, own_digest: digest.to_le_bytes() };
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

    /// Lets go of the states of an earlier match.
    pub(super) fn begin_game(&mut self) {
        (self.kept, self.evidence) = (None, None);
    }
}

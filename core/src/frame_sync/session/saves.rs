//! The save slots: which state each holds, and which may be overwritten.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::evidence::{Desync, Evidence};
use crate::auth::Digest;
use crate::features::DIAGNOSTICS;
use crate::frame_sync::frame::Frame;
use crate::mem::{Arena, Table, first_difference, table_bytes};

/// In place of a slot's index.
const NONE: u8 = u8::MAX;

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
struct Slot {
    /// A rollback may start from here. Such slots form a list, from the oldest state to the latest.
    is_usable: bool,
    next: u8,
    /// The game was asked for its own digest, and gave one.
    was_asked: bool,
    has_digest: bool,
    frame: Frame,
    len: u32,
    own_digest: [u8; 8],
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
    /// The ends of the list of usable slots.
    oldest: u8,
    latest: u8,
    /// The slot that was last given up, and so is likely to be free and in the cache. It links to the one before.
    freed: u8,
    /// At most one checkpoint is kept, so a slot is always left for rollback.
    pub kept: Option<Kept>,
    evidence: [Option<Evidence>; DIAGNOSTICS as usize],
}

impl<'m> Saves<'m> {
    pub(super) const fn memory(count: u8, state_bytes: u32) -> usize {
        table_bytes::<Slot>(count as usize)
            .saturating_add(table_bytes::<u8>((count as usize).saturating_mul(state_bytes as usize)))
    }

    pub(super) fn new(arena: &mut Arena<'m>, count: u8, state_bytes: u32) -> Self {
        let (slots, bytes) =
            (arena.table(count.into()), arena.table(usize::from(count) * state_bytes as usize));
        Self {
            slots,
            bytes,
            slot_bytes: state_bytes,
            oldest: NONE,
            latest: NONE,
            freed: 0,
            kept: None,
            evidence: [None; _],
        }
    }

    pub(super) fn slot_bytes(&self) -> usize {
        self.slot_bytes as usize
    }

    /// The frame of the newest usable state.
    pub(super) fn latest(&self) -> Option<Frame> {
        self.slot(self.latest).map(|slot| slot.frame)
    }

    fn slot(&self, index: u8) -> Option<&Slot> {
        self.slots.get(usize::from(index))
    }

    fn evidence(&self) -> Option<&Evidence> {
        self.evidence.first()?.as_ref()
    }

    pub(super) fn count(&self) -> i32 {
        self.slots.len() as i32
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn state(&self, slot: u8) -> &[u8] {
        let (start, len) =
            (usize::from(slot) * self.slot_bytes(), self.slot(slot).map_or(0, |slot| slot.len));
        self.bytes.get(start..start + len as usize).unwrap_or_default()
    }

    /// The game's own digest of a state if it gave one, or else that of the bytes.
    pub(super) fn digest(&self, slot: u8) -> Digest {
        match self.slot(slot).filter(|slot| slot.has_digest) {
            Some(slot) => Digest::own(u64::from_le_bytes(slot.own_digest)),
            None => Digest::of(self.state(slot)),
        }
    }

    /// The first `len` bytes of a slot.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn buffer(&mut self, slot: u8, len: u32) -> &mut [u8] {
        let start = usize::from(slot) * self.slot_bytes();
        self.bytes.get_mut(start..start + len.min(self.slot_bytes) as usize).unwrap_or_default()
    }

    pub(super) fn kept_state(&self) -> &[u8] {
        self.kept.map_or(&[], |kept| self.state(kept.slot))
    }

    /// The slot with the newest usable state at or before `limit`, and its frame.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn newest(&self, limit: Frame) -> Option<(u8, Frame)> {
        let (mut index, mut newest) = (self.oldest, None);
        while let Some(slot) = self.slot(index).filter(|slot| slot.frame <= limit) {
            (newest, index) = (Some((index, slot.frame)), slot.next);
        }
        newest
    }

    /// The slot with a usable state at `frame`, if it was saved as a checkpoint.
    pub(super) fn checkpoint_at(&self, frame: Frame) -> Option<u8> {
        let (slot, _) = self.newest(frame).filter(|&(_, newest)| newest == frame)?;
        self.slot(slot).filter(|it| it.was_asked).map(|_| slot)
    }

    /// Keeps the checkpoint at `frame` as one side of a desync, unless both sides of an earlier one are kept.
    pub(super) fn note_desync(&mut self, frame: Frame) {
        let Some(kept) = self.kept.as_mut().filter(|kept| kept.frame == frame) else { return };
        kept.purpose = Purpose::Evidence;
        let ours = kept.slot;
        if DIAGNOSTICS
            && self.count() >= Evidence::LEAST_SLOTS
            && self.evidence().is_none_or(|it| it.theirs.is_none() && it.frame != frame)
        {
            self.evidence =
                [Some(Evidence { frame, digest: self.digest(ours), ours, theirs: None, is_reported: false });
                    _];
        }
    }

    /// Takes a confirmed state that may be the other side.
    pub(super) fn offer_evidence(&mut self, slot: u8, frame: Frame) {
        if let Some(&evidence) = self.evidence().filter(|it| it.frame == frame && it.theirs.is_none())
            && self.digest(slot) != evidence.digest
        {
            self.evidence = [Some(Evidence { theirs: Some(slot), ..evidence }); _];
        }
    }

    pub(super) fn drop_evidence_before(&mut self, frame: Frame) {
        self.evidence.iter_mut().for_each(|it| _ = it.take_if(|evidence| evidence.frame < frame));
    }

    pub(super) fn desync(&self) -> Option<Desync<'_>> {
        let Evidence { frame, ours, theirs, .. } = *self.evidence()?;
        let (ours, theirs) = (self.state(ours), self.state(theirs?));
        Some(Desync { frame, ours, theirs, offset: first_difference(ours, theirs) })
    }

    pub(super) fn take_new_desync(&mut self) -> Option<Desync<'_>> {
        self.evidence
            .first_mut()?
            .as_mut()
            .filter(|it| it.theirs.is_some() && !it.is_reported)?
            .is_reported = true;
        self.desync()
    }

    /// Lets the kept state go when its slot is needed, if `is_done` with it.
    pub(super) fn release_kept(&mut self, is_done: impl FnOnce(&Kept) -> bool) {
        if let Some(kept) = self.kept.as_mut().filter(|kept| is_done(kept)) {
            kept.purpose = Purpose::Spare;
        }
    }

    /// A slot to write into. A spare checkpoint gives way only when there are just two.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn claim(&mut self) -> Option<u8> {
        let kept = match self.kept {
            Some(Kept { purpose: Purpose::Spare, .. }) if self.slots.len() <= 2 => NONE,
            kept => kept.map_or(NONE, |kept| kept.slot),
        };
        let (mut index, mut next) = (self.freed, 0u8);
        while self.slot(index).is_none_or(|slot| slot.is_usable)
            || index == kept
            || self.evidence().is_some_and(|it| it.holds(index))
        {
            self.slot(next)?;
            (index, next) = (next, next.wrapping_add(1));
        }
        if kept == NONE {
            self.kept.take_if(|kept| kept.slot == index);
        }
        Some(index)
    }

    /// Notes a state that is no older than any usable one. `own_digest` is the game's answer, if it was asked.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn store(&mut self, index: u8, frame: Frame, len: u32, own_digest: Option<Option<u64>>) {
        let Some(slot) = self.slots.get_mut(usize::from(index)) else { return };
        self.freed = core::mem::replace(&mut slot.next, NONE);
        (slot.is_usable, slot.frame, slot.len) = (true, frame, len);
        (slot.was_asked, slot.has_digest) = (own_digest.is_some(), false);
        if let Some(Some(digest)) = own_digest {
            (slot.has_digest, slot.own_digest) = (true, digest.to_le_bytes());
        }
        let last = core::mem::replace(&mut self.latest, index);
        if last != index {
            *self.slots.get_mut(usize::from(last)).map_or(&mut self.oldest, |last| &mut last.next) = index;
        }
    }

    pub(super) fn drop_before(&mut self, first: Frame) {
        while let Some(slot) = self.slots.get_mut(usize::from(self.oldest)) {
            if slot.frame >= first {
                return;
            }
            (slot.is_usable, slot.next, self.freed, self.oldest) =
                (false, self.freed, self.oldest, slot.next);
        }
        self.latest = NONE;
    }

    /// Makes a usable state the latest. With `NONE`, gives up all.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn drop_after(&mut self, latest: u8) {
        let link = self.slots.get_mut(usize::from(latest)).map_or(&mut self.oldest, |slot| &mut slot.next);
        let mut index = core::mem::replace(link, NONE);
        while let Some(slot) = self.slots.get_mut(usize::from(index)) {
            (slot.is_usable, slot.next, self.freed, index) = (false, self.freed, index, slot.next);
        }
        self.latest = latest;
    }

    pub(super) fn clear(&mut self) {
        self.drop_after(NONE);
    }

    /// Lets go of the states of an earlier match.
    pub(super) fn begin_game(&mut self) {
        (self.kept, self.evidence) = (None, [None; _]);
    }
}

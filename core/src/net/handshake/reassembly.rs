//! Piecing together hellos that span packets, in slots that their senders must share.

use bytemuck::{Pod, Zeroable};

use super::wire::{Cookie, HELLO_UNIT};
use crate::auth::Key;
use crate::mem::{Arena, Table, clamped, clamped_mut, copy, row, row_mut, table_bytes};
use crate::net::address::{Address, Packed};
use crate::net::traffic::DropReason;
use crate::time::{Duration, Instant};

/// How long a hello that has stopped growing keeps its slot.
const TIMEOUT: Duration = Duration::from_millis(600);
/// On a radio a hello's packets come at once or not at all, and every device connects as soon as it hears a host.
const RADIO_TIMEOUT: Duration = Duration::from_millis(10);
/// With this many slots, an honest hello is likely to be whole before chance picks its slot for another.
const MANY_SLOTS: usize = 16;
const UNIT_WORDS: usize = 6;

/// One packet's part of a hello, from a proven address.
pub(super) struct Fragment<'p> {
    pub from: Address,
    pub cookie: Cookie,
    /// The length of the whole hello.
    pub total: usize,
    /// Where `bytes` start, in [`HELLO_UNIT`]s.
    pub unit: usize,
    pub bytes: &'p [u8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    touched: Instant,
    host: u64,
    cookie: Cookie,
    address: Packed,
    /// One bit for each unit that has arrived.
    arrived: [u32; UNIT_WORDS],
    total: u32,
    missing_units: u32,
}

pub(super) struct Reassembly<'m> {
    slots: Table<'m, Slot>,
    bytes: Table<'m, u8>,
    hello_bytes: usize,
}

impl<'m> Reassembly<'m> {
    /// The longest hello that a slot can keep track of.
    pub(super) const MAX_BYTES: usize = UNIT_WORDS * 32 * HELLO_UNIT;

    pub(super) const fn memory(slots: usize, hello_bytes: usize) -> usize {
        table_bytes::<Slot>(slots).saturating_add(table_bytes::<u8>(slots.saturating_mul(hello_bytes)))
    }

    pub(super) fn new(arena: &mut Arena<'m>, slots: usize, hello_bytes: usize) -> Self {
        Self { slots: arena.table(slots), bytes: arena.table(slots * hello_bytes), hello_bytes }
    }

    pub(super) fn hello_bytes(&self) -> usize {
        self.hello_bytes
    }

    /// The hello in a slot that [`Reassembly::gather`] has just given.
    pub(super) fn get(&self, index: usize) -> &[u8] {
        let len = self.slots.get(index).map_or(0, |slot| slot.total as usize);
        clamped(row(&self.bytes, index, self.hello_bytes), 0, len)
    }

    /// Keeps a fragment if it can. Gives the slot if that completes a hello, or ends a repeat of one.
    #[inline(never)]
    pub(super) fn gather(
        &mut self,
        now: Instant,
        fragment: &Fragment<'_>,
        (secret, is_radio): (&Key, bool),
    ) -> Result<Option<usize>, DropReason> {
        let &Fragment { from: address, cookie, total, unit, bytes } = fragment;
        let end = unit * HELLO_UNIT + bytes.len();
        if bytes.is_empty() || end > total || (end < total && !bytes.len().is_multiple_of(HELLO_UNIT)) {
            return Err(DropReason::Malformed);
        }
        let timeout = if is_radio { RADIO_TIMEOUT } else { TIMEOUT };
        let is_idle = |slot: &Slot| slot.missing_units == 0 || now - slot.touched > timeout;
        let own = self.slots.iter().position(|slot| slot.address == address.0 && slot.total > 0);
        let free = own.or_else(|| self.slots.iter().position(is_idle));
        let Some(index) = free.or_else(|| self.contest(now, fragment, secret)) else { return Ok(None) };
        let slot = self.slots.get_mut(index).ok_or(DropReason::Malformed)?;
        if own.is_none() || slot.cookie != cookie || slot.total != total as u32 {
            let (host, missing_units) = (address.host(), total.div_ceil(HELLO_UNIT) as u32);
            *slot = Slot {
                touched: now,
                host,
                cookie,
                address: address.0,
                total: total as u32,
                missing_units,
                ..Slot::zeroed()
            };
        }
        let was_missing = slot.missing_units;
        for unit in unit..end.div_ceil(HELLO_UNIT) {
            if let Some(word) = slot.arrived.get_mut(unit / 32).filter(|word| **word >> (unit % 32) & 1 == 0)
            {
                *word |= 1 << (unit % 32);
                (slot.missing_units, slot.touched) = (slot.missing_units.saturating_sub(1), now);
            }
        }
        copy(
            clamped_mut(row_mut(&mut self.bytes, index, self.hello_bytes), unit * HELLO_UNIT, bytes.len()),
            bytes,
        );
        Ok((slot.missing_units == 0 && (was_missing > 0 || end == total)).then_some(index))
    }

    /// With every slot busy, picks one at random, and gives it to a newcomer whose host has the better claim.
    ///
    /// Only a first fragment may take a slot, or those who lost one would take others' and nobody would finish. For
    /// the same reason, equals wait their turn where slots are few.
    fn contest(&self, now: Instant, fragment: &Fragment<'_>, secret: &Key) -> Option<usize> {
        (fragment.unit == 0).then_some(())?;
        let chance = secret.tag(&fragment.from.0, &now.as_micros().to_le_bytes()) as u16;
        let index = (usize::from(chance) * self.slots.len()) >> u16::BITS;
        let held_by = |host: u64| self.slots.iter().filter(|slot| slot.host == host).count();
        let margin = if self.slots.len() < MANY_SLOTS { 2 } else { 0 };
        (held_by(self.slots.get(index)?.host) >= held_by(fragment.from.host()) + margin).then_some(index)
    }
}

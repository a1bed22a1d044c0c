//! A queue of actions with their payloads. Scheduled, pending and cached actions are each in one.

use bytemuck::{Pod, Zeroable};

use super::event::Action;
use super::ids::{ActionId, ClientId};
use super::policy::Policy;
use super::timing::Timing;
use super::wire::{Stamp, WireAction};
use crate::mem::{Arena, Table, clamped, clamped_mut, copy, row, row_mut, table_bytes};
use crate::time::Instant;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub start: Instant,
    id: u16,
    actor: u16,
    len: u16,
    /// Which row holds its bytes. Entries change places; rows do not.
    row: u16,
    pub kind: u8,
    policy: u8,
    /// The owner's.
    pub flags: u8,
    padding: [u8; 5],
}

impl Entry {
    pub(super) fn id(&self) -> ActionId {
        ActionId(self.id)
    }

    pub(super) fn actor(&self) -> Option<ClientId> {
        ClientId::from_code(self.actor)
    }
}

/// A ring. A removed entry's bytes stay readable until the next push.
pub(super) struct ActionQueue<'m> {
    entries: Table<'m, Entry>,
    /// A payload, then `extra_bytes` of the owner's.
    rows: Table<'m, u8>,
    payload_bytes: usize,
    extra_bytes: usize,
    head: usize,
    len: usize,
}

impl<'m> ActionQueue<'m> {
    pub(super) const fn memory(capacity: usize, payload_bytes: u16, extra_bytes: u16) -> usize {
        let rows = capacity.saturating_mul(payload_bytes as usize + extra_bytes as usize);
        table_bytes::<Entry>(capacity).saturating_add(table_bytes::<u8>(rows))
    }

    pub(super) fn new(capacity: usize, payload: u16, extra: u16, arena: &mut Arena<'m>) -> Self {
        let (payload_bytes, extra_bytes) = (usize::from(payload), usize::from(extra));
        let mut entries = arena.table::<Entry>(capacity);
        entries.iter_mut().enumerate().for_each(|(row, entry)| entry.row = row as u16);
        let rows = arena.table(capacity.saturating_mul(payload_bytes + extra_bytes));
        Self { entries, rows, payload_bytes, extra_bytes, head: 0, len: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn remaining(&self) -> usize {
        self.entries.len().saturating_sub(self.len)
    }

    fn place(&self, index: usize) -> usize {
        let place = self.head.wrapping_add(index);
        place.checked_sub(self.entries.len()).unwrap_or(place)
    }

    pub(super) fn get(&self, index: usize) -> Option<Entry> {
        self.entries.get(self.place(index)).filter(|_| index < self.len).copied()
    }

    pub(super) fn get_mut(&mut self, index: usize) -> Option<&mut Entry> {
        let (place, is_used) = (self.place(index), index < self.len);
        self.entries.get_mut(place).filter(|_| is_used)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Entry> {
        (0..self.len).filter_map(|index| self.get(index))
    }

    /// Adds at the back, unless the queue is full.
    pub(super) fn push(
        &mut self,
        actor: Option<ClientId>,
        wire: &WireAction<'_>,
        start: Instant,
    ) -> Option<&mut Entry> {
        if self.remaining() == 0 {
            return None;
        }
        let index = self.len;
        self.len += 1;
        self.set_payload(index, wire.payload);
        let entry = self.get_mut(index)?;
        (entry.start, entry.id, entry.actor) = (start, wire.id.0, ClientId::code(actor));
        (entry.kind, entry.policy, entry.flags) = (wire.kind, wire.policy as u8, 0);
        Some(entry)
    }

    /// Adds at the back, at the cost of the front if the queue is full.
    pub(super) fn push_over(&mut self, actor: Option<ClientId>, wire: &WireAction<'_>, start: Instant) {
        if self.remaining() == 0 {
            self.pop();
        }
        self.push(actor, wire, start);
    }

    /// Adds behind every entry that starts no later, unless the queue is full.
    pub(super) fn schedule(
        &mut self,
        actor: Option<ClientId>,
        wire: &WireAction<'_>,
        start: Instant,
    ) -> Option<Entry> {
        let entry = *self.push(actor, wire, start)?;
        for index in (1..self.len).rev() {
            let Some(later) = self.get(index - 1).filter(|other| other.start > start) else { break };
            *self.get_mut(index)? = later;
            *self.get_mut(index - 1)? = entry;
        }
        Some(entry)
    }

    pub(super) fn pop(&mut self) -> Option<Entry> {
        let entry = self.get(0)?;
        (self.head, self.len) = (self.place(1), self.len.saturating_sub(1));
        Some(entry)
    }

    /// Removes the front if it starts by `now`.
    pub(super) fn pop_due(&mut self, now: Instant) -> Option<Entry> {
        self.get(0).filter(|entry| entry.start <= now).and_then(|_| self.pop())
    }

    pub(super) fn set_payload(&mut self, index: usize, payload: &[u8]) {
        let Some(entry) = self.get(index) else { return };
        let payload_bytes = self.payload_bytes;
        let len = copy(clamped_mut(self.row_mut(&entry), 0, payload_bytes), payload);
        if let Some(entry) = self.get_mut(index) {
            entry.len = len as u16;
        }
    }

    fn row_mut(&mut self, entry: &Entry) -> &mut [u8] {
        row_mut(&mut self.rows, entry.row.into(), self.payload_bytes + self.extra_bytes)
    }

    pub(super) fn extra(&mut self, entry: &Entry) -> &mut [u8] {
        let (start, len) = (self.payload_bytes, self.extra_bytes);
        clamped_mut(self.row_mut(entry), start, len)
    }

    pub(super) fn wire(&self, entry: &Entry) -> WireAction<'_> {
        let bytes = row(&self.rows, entry.row.into(), self.payload_bytes + self.extra_bytes);
        WireAction {
            policy: Policy::from_code(entry.policy),
            kind: entry.kind,
            id: entry.id(),
            stamp: Stamp::new(entry.start),
            payload: clamped(bytes, 0, entry.len.into()),
        }
    }

    pub(super) fn action(&self, entry: &Entry, timing: Timing) -> Action<'_> {
        Action::new(entry.actor(), self.wire(entry), timing)
    }
}

//! The objects that a client has, and their pending events.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::mem::{Arena, Table, clamped, copy, row, row_mut, table_bytes};
use crate::state_sync::reckon::{Directory, Path};
use crate::state_sync::replication::schema::{Schema, SmoothedPath};
use crate::state_sync::replication::wire::Identity;
use crate::state_sync::replication::{ClientConfig, ClientEvent, DespawnReason, Object};
use crate::time::Instant;

pub(super) const SPAWNED: u8 = 1;
pub(super) const CORRECTED: u8 = 2;
pub(super) const CHANGED: u8 = 4;
const GONE: u8 = 8;

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub shown: SmoothedPath,
    pub owner: u16,
    pub kind: u8,
    /// The count of its jumps.
    pub epoch: u8,
    /// The events that it is owed.
    pub events: u8,
    state_len: u8,
    reason: u8,
    is_used: bool,
}

/// The server names objects by slot. It reuses one only once we have acknowledged it as free.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Slot {
    pub id: u32,
    /// The datagram of its newest record.
    pub sequence: u32,
    pub is_taken: u32,
}

pub(super) struct View<'m> {
    pub slots: Table<'m, Slot>,
    directory: Directory<'m>,
    entries: Table<'m, Entry>,
    states: Table<'m, u8>,
    state_bytes: usize,
    /// No entry before this is owed an event.
    first_event: usize,
}

const fn entries(config: &ClientConfig<'_>) -> usize {
    config.slots() + config.rules.pending_spawns as usize
}

impl<'m> View<'m> {
    pub(super) const fn memory(config: &ClientConfig<'_>) -> usize {
        let count = entries(config);
        let states = table_bytes::<u8>(count * config.rules.state_bytes as usize);
        table_bytes::<Slot>(config.slots()) + Directory::memory(count) + table_bytes::<Entry>(count) + states
    }

    pub(super) fn new(config: &ClientConfig<'_>, arena: &mut Arena<'m>) -> Self {
        let (count, state_bytes) = (entries(config), usize::from(config.rules.state_bytes));
        Self {
            slots: arena.table(config.slots()),
            directory: Directory::new(arena, count),
            entries: arena.table(count),
            states: arena.table(count * state_bytes),
            state_bytes,
            first_event: usize::MAX,
        }
    }

    /// An object that is in view, and that is not about to go.
    pub(super) fn find(&self, id: u32) -> Option<usize> {
        self.directory.find(id).filter(|&index| self.entry(index).is_some())
    }

    pub(super) fn entry(&self, index: usize) -> Option<&Entry> {
        self.entries.get(index).filter(|entry| entry.is_used && entry.events & GONE == 0)
    }

    pub(super) fn entry_mut(&mut self, index: usize) -> Option<&mut Entry> {
        self.entries.get_mut(index)
    }

    /// `None` if there is no space until the game has heard of those that are gone.
    pub(super) fn insert(
        &mut self,
        Identity { id, kind, owner }: Identity,
        path: &Path,
        epoch: u8,
    ) -> Option<usize> {
        let index = match self.directory.find(id) {
            Some(index) if self.entries.get(index)?.is_used => return None,
            Some(index) => {
                self.directory.reclaim(index);
                index
            }
            None => self.directory.insert(id)?,
        };
        *self.entries.get_mut(index)? =
            Entry { shown: SmoothedPath::new(*path), owner, kind, epoch, is_used: true, ..Entry::zeroed() };
        self.raise(index, SPAWNED);
        Some(index)
    }

    pub(super) fn remove(&mut self, index: usize, reason: DespawnReason) {
        self.entries.get_mut(index).into_iter().for_each(|entry| entry.reason = reason as u8);
        self.raise(index, GONE);
    }

    pub(super) fn raise(&mut self, index: usize, events: u8) {
        if let Some(entry) = self.entries.get_mut(index) {
            // `Spawned` has all that there is to know.
            entry.events |= if entry.events & SPAWNED != 0 { events & GONE } else { events };
            self.first_event = self.first_event.min(index);
        }
    }

    pub(super) fn state(&self, index: usize) -> &[u8] {
        let len = self.entries.get(index).map_or(0, |entry| entry.state_len.into());
        clamped(row(&self.states, index, self.state_bytes), 0, len)
    }

    /// Says whether that is a change.
    pub(super) fn set_state(&mut self, index: usize, state: &[u8]) -> bool {
        let is_change = self.state(index) != state;
        let len = copy(row_mut(&mut self.states, index, self.state_bytes), state);
        self.entries.get_mut(index).into_iter().for_each(|entry| entry.state_len = len as u8);
        is_change
    }

    /// `time` is the server's.
    pub(super) fn object(&self, index: usize, schema: &Schema<'_>, time: Instant) -> Option<Object> {
        let Entry { shown, kind, owner, .. } = self.entries.get(index)?;
        let mut motion = shown.motion_at(schema, time);
        motion.position = schema.bound(*kind, motion.position);
        Some(Object::new(self.directory.id(index), (*kind, *owner), motion, self.state(index)))
    }

    /// Whether the game has been told of an object's coming, and not yet of its going.
    pub(super) fn is_known(&self, index: usize) -> bool {
        self.entries.get(index).is_some_and(|entry| entry.is_used && entry.events & SPAWNED == 0)
    }

    pub(super) fn index_of(&self, id: u32) -> Option<usize> {
        self.directory.find(id)
    }

    pub(super) fn used(&self) -> usize {
        self.directory.used()
    }

    pub(super) fn has_event(&self) -> bool {
        self.first_event != usize::MAX
    }

    pub(super) fn poll_event(&mut self, schema: &Schema<'_>, time: Instant) -> Option<ClientEvent<'static>> {
        let mut entries = self.entries.iter().enumerate().take(self.used()).skip(self.first_event);
        self.first_event =
            entries.find(|(_, entry)| entry.events != 0).map_or(usize::MAX, |(index, _)| index);
        let (index, object) = (self.first_event, self.object(self.first_event, schema, time)?);
        let entry = self.entries.get_mut(index)?;
        let first = entry.events & entry.events.wrapping_neg();
        entry.events &= !first;
        Some(match first {
            SPAWNED => ClientEvent::Spawned(object),
            CORRECTED => ClientEvent::Corrected(object),
            CHANGED => ClientEvent::Changed(object),
            _ => {
                entry.is_used = false;
                self.directory.release(index);
                ClientEvent::Despawned(object, DespawnReason::from_code(entry.reason))
            }
        })
    }
}

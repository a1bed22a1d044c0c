//! Requests that wait for a response. A response names no route, so each remembers its own.

use crate::mem::{self, Arena, Table, table_bytes};
use crate::pomelo::{Error, valid_start};
use crate::time::Instant;
use bytemuck::{Pod, Zeroable};

/// From here on, pomelo's 32-bit arithmetic garbles an id.
const MAX_ID: u32 = i32::MAX as u32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Request {
    pub(super) deadline: Instant,
    pub(super) id: u32,
    /// Its row of `routes`. Free entries own the free rows.
    row: u16,
    route_len: u16,
}

pub(super) struct Requests<'m> {
    entries: Table<'m, Request>,
    routes: Table<'m, u8>,
    name_bytes: usize,
    len: usize,
    last_id: u32,
}

impl<'m> Requests<'m> {
    pub(super) const fn memory(count: u16, name_bytes: u8) -> usize {
        table_bytes::<Request>(count as usize) + table_bytes::<u8>(count as usize * name_bytes as usize)
    }

    pub(super) fn new_in(arena: &mut Arena<'m>, count: u16, name_bytes: u8) -> Option<Self> {
        let name_bytes = usize::from(name_bytes);
        let mut entries = arena.take::<Request>(count.into())?;
        entries.iter_mut().zip(0..count).for_each(|(entry, row)| entry.row = row);
        Some(Self {
            entries,
            routes: arena.take(usize::from(count) * name_bytes)?,
            name_bytes,
            len: 0,
            last_id: 0,
        })
    }

    pub(super) fn name_bytes(&self) -> usize {
        self.name_bytes
    }

    /// The id for a new request, if there is room for one.
    pub(super) fn next_id(&self, route: &str) -> Result<u32, Error> {
        if route.len() > self.name_bytes {
            return Err(Error::NameTooLong);
        }
        self.entries.get(self.len).ok_or(Error::Full)?;
        let mut id = self.last_id;
        loop {
            id = if id == MAX_ID { 1 } else { id + 1 };
            if self.waiting().all(|request| request.id != id) {
                return Ok(id);
            }
        }
    }

    pub(super) fn add(&mut self, id: u32, route: &str, deadline: Instant) {
        let Some(entry) = self.entries.get_mut(self.len) else { return };
        let route_len =
            mem::copy(mem::row_mut(&mut self.routes, entry.row.into(), self.name_bytes), route.as_bytes());
        *entry = Request { deadline, id, route_len: route_len as u16, row: entry.row };
        (self.len, self.last_id) = (self.len + 1, id);
    }

    pub(super) fn get_mut(&mut self, id: u32) -> Option<&mut Request> {
        self.entries.iter_mut().take(self.len).find(|request| request.id == id)
    }

    /// Ends a request, and returns its route.
    pub(super) fn remove(&mut self, id: u32) -> Option<&str> {
        let last_index = self.len.checked_sub(1)?;
        let last = *self.entries.get(last_index)?;
        let removed = core::mem::replace(self.get_mut(id)?, last);
        *self.entries.get_mut(last_index)? = removed;
        self.len = last_index;
        let row = mem::row(&self.routes, removed.row.into(), self.name_bytes);
        Some(valid_start(mem::clamped(row, 0, removed.route_len.into())))
    }

    /// The one whose time runs out first.
    pub(super) fn earliest(&self) -> Option<Request> {
        self.waiting().min_by_key(|request| (request.deadline, request.id)).copied()
    }

    fn waiting(&self) -> impl Iterator<Item = &Request> {
        self.entries.iter().take(self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_wrap_before_bit_31_and_pass_over_those_in_use() {
        let mut memory = [0; 128];
        let mut requests = Requests::new_in(&mut Arena::new(&mut memory), 3, 8).unwrap();
        requests.add(1, "old", Instant::MAX);
        requests.last_id = MAX_ID - 1;
        for expected in [MAX_ID, 2] {
            assert_eq!(requests.next_id("new"), Ok(expected));
            requests.add(expected, "new", Instant::MAX);
        }
        assert_eq!(requests.next_id("new"), Err(Error::Full));
        assert_eq!(requests.remove(1), Some("old"));
    }
}

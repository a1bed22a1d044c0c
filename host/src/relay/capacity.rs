//! Room limits and eviction.

use std::cmp::Reverse;

use tickwire::frame_sync::Address;

use super::config::HubConfig;
use super::denial::Denial;
use super::event::Limit;
use super::guard::{Quota, subscriber, system_can_give};
use super::room::Room;

#[derive(Clone, Copy, Default)]
struct Usage {
    rooms: usize,
    bytes: usize,
}

impl Usage {
    fn subtract(&mut self, room: &Room) {
        self.rooms -= 1;
        self.bytes -= room.memory_bytes;
    }
}

pub(super) struct Capacity {
    used: Usage,
    max: Usage,
    rooms_by_ip: Quota,
    bytes_by_ip: Quota,
}

impl Capacity {
    pub fn new(config: &HubConfig) -> Self {
        Self {
            used: Usage::default(),
            max: Usage { rooms: config.max_rooms as usize, bytes: config.max_memory_bytes },
            rooms_by_ip: Quota::count(config),
            bytes_by_ip: Quota::memory(config),
        }
    }

    pub fn used_bytes(&self) -> usize {
        self.used.bytes
    }

    pub fn add(&mut self, room: &Room) {
        self.used.rooms += 1;
        self.used.bytes += room.memory_bytes;
        self.rooms_by_ip.add(room.creator, 1);
        self.bytes_by_ip.add(room.creator, room.memory_bytes);
    }

    pub fn remove(&mut self, room: &Room) {
        self.used.subtract(room);
        self.rooms_by_ip.remove(room.creator, 1);
        self.bytes_by_ip.remove(room.creator, room.memory_bytes);
    }

    /// Whether `creator` could make a room of `bytes` if the rooms in `without` were gone.
    pub fn check<'a>(
        &self,
        creator: Address,
        bytes: usize,
        without: impl IntoIterator<Item = &'a Room>,
    ) -> Result<(), Denial> {
        let mut all = self.used;
        let mut own = Usage { rooms: self.rooms_by_ip.held(creator), bytes: self.bytes_by_ip.held(creator) };
        for room in without {
            all.subtract(room);
            if is_made_by(room, creator) {
                own.subtract(room);
            }
        }
        let share = self.bytes_by_ip.limit(creator).unwrap_or(usize::MAX);
        if let Some(limit) = self.rooms_by_ip.limit(creator).filter(|&limit| own.rooms >= limit) {
            Err(Denial::per_ip(limit))
        } else if own.rooms > 0 && bytes > share.saturating_sub(own.bytes) {
            Err(Denial::full(Limit::MemoryPerIp))
        } else if all.rooms >= self.max.rooms {
            Err(Denial::full(Limit::Rooms))
        } else if bytes > self.max.bytes.saturating_sub(all.bytes) {
            Err(Denial::full(Limit::Memory))
        } else if !system_can_give(bytes.saturating_sub(self.used.bytes - all.bytes)) {
            Err(Denial::full(Limit::SystemMemory))
        } else {
            Ok(())
        }
    }

    /// The one of the `empty` rooms to close when `creator` has met `denial`. Taking from the address that holds most
    /// keeps one who makes room after room from pushing out everyone else's.
    pub fn choose_eviction<'a>(
        &self,
        creator: Address,
        denial: Denial,
        empty: impl Iterator<Item = &'a Room>,
    ) -> Option<&'a Room> {
        let is_own_limit = matches!(denial.1, Some(Limit::PerIp | Limit::MemoryPerIp));
        empty.filter(|room| !is_own_limit || is_made_by(room, creator)).max_by_key(|room| {
            (
                room.is_spent(),
                self.bytes_by_ip.held(room.creator),
                room.memory_bytes,
                Reverse(room.last_leave),
            )
        })
    }
}

fn is_made_by(room: &Room, address: Address) -> bool {
    subscriber(address).is_some_and(|ip| subscriber(room.creator) == Some(ip))
}

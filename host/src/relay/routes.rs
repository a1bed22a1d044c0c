//! The map from addresses to rooms.

use std::collections::HashMap;

use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};

use super::guard::{Budget, Quota};

/// How long an address that has left still reaches its room, which repeats a close that was lost.
pub(super) const LINGER: Duration = Duration::from_secs(4);

/// Names a room for good: no later room gets the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RoomId(pub u64);

pub(super) struct Route {
    pub room: RoomId,
    pub budget: Budget,
    expires: Instant,
}

impl Route {
    fn is_member(&self) -> bool {
        self.expires == Instant::MAX
    }
}

pub(super) struct Routes {
    by_address: HashMap<Address, Route>,
    /// The connections in rooms.
    pub quota: Quota,
}

impl Routes {
    pub fn new(quota: Quota) -> Self {
        Self { by_address: HashMap::new(), quota }
    }

    pub fn get(&mut self, now: Instant, address: Address) -> Option<&mut Route> {
        self.by_address.get_mut(&address).filter(|route| now < route.expires)
    }

    pub fn room_of(&mut self, now: Instant, address: Address) -> Option<RoomId> {
        self.get(now, address).map(|route| route.room)
    }

    pub fn is_member(&self, address: Address) -> bool {
        self.by_address.get(&address).is_some_and(Route::is_member)
    }

    pub fn arrive(&mut self, address: Address, room: RoomId) {
        let new = Route { room, budget: Budget::default(), expires: Instant::ZERO };
        let route = self.by_address.entry(address).or_insert(new);
        if !route.is_member() {
            self.quota.add(address, 1);
        }
        (route.room, route.expires) = (room, Instant::MAX);
    }

    pub fn depart(&mut self, now: Instant, address: Address, room: RoomId) {
        if let Some(route) = self.by_address.get_mut(&address).filter(|it| it.room == room && it.is_member())
        {
            route.expires = now + LINGER;
            self.quota.remove(address, 1);
        }
    }

    pub fn forget_expired(&mut self, now: Instant) {
        self.by_address.retain(|_, route| now < route.expires);
    }
}

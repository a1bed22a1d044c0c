//! The rooms of a hub: making them, waking them and closing them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use tickwire::frame_sync::{Address, Admission, Applicant, Refusal, Relay, Setting};
use tickwire::time::Instant;

use super::capacity::Capacity;
use super::config::HubConfig;
use super::denial::Denial;
use super::event::{CloseReason, Limit};
use super::guard::{Quota, Rate};
use super::outbox::Outbox;
use super::record_folder::RecordFolder;
use super::room::Room;
use super::routes::{RoomId, Routes};
use crate::entropy;

pub(super) type Screen = Box<dyn FnMut(&Applicant<'_>) -> Admission + Send>;

pub(super) struct Rooms {
    pub screen: Screen,
    pub routes: Routes,
    pub outbox: Outbox,
    pub config: HubConfig,
    pub rate: Rate,
    pub capacity: Capacity,
    folder: Option<RecordFolder>,
    by_id: BTreeMap<RoomId, Box<Room>>,
    by_name: BTreeMap<Arc<str>, RoomId>,
    /// An entry is stale unless its time is the room's `due`.
    deadlines: BinaryHeap<Reverse<(Instant, RoomId)>>,
    /// The rooms that the next advance must visit.
    awake: Vec<RoomId>,
    opened: u64,
}

impl Rooms {
    pub fn new(config: HubConfig, folder: Option<RecordFolder>) -> Self {
        Self {
            screen: Box::new(|_| Admission::Admit),
            routes: Routes::new(Quota::count(&config)),
            outbox: Outbox::new(),
            rate: Rate::per_second(config.max_packet_rate),
            capacity: Capacity::new(&config),
            config,
            folder,
            by_id: BTreeMap::new(),
            by_name: BTreeMap::new(),
            deadlines: BinaryHeap::new(),
            awake: Vec::new(),
            opened: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Room> {
        self.by_id.values().map(Box::as_ref)
    }

    pub fn named(&self, name: &str) -> Option<&Room> {
        self.by_name.get(name).map(|id| &*self.by_id[id])
    }

    /// In the order of their names' bytes.
    pub fn named_after<'a>(&'a self, after: Option<&'a str>) -> impl Iterator<Item = &'a Room> {
        let names = self.by_name.range::<str, _>((after.map_or(Unbounded, Excluded), Unbounded));
        names.map(|(_, id)| &*self.by_id[id])
    }

    /// Gives a packet to its sender's room. Returns whether there is one.
    pub fn deliver(&mut self, now: Instant, from: Address, packet: &[u8]) -> bool {
        let Some(route) = self.routes.get(now, from) else { return false };
        let Some(room) = self.by_id.get_mut(&route.room) else { return false };
        if route.budget.is_spent(now) {
            self.outbox.counters.over_rate += 1;
            return true;
        }
        let before = room.relay.traffic();
        room.relay.handle_packet(now, from, packet);
        // Forgeries in a player's name must not use up its budget.
        if self.outbox.counters.count_faults(before, room.relay.traffic()) {
            route.budget.spend(now, self.rate, 1);
        }
        room.take_events(now, &mut self.routes, self.folder.as_mut(), &mut self.outbox);
        room.wake(&mut self.awake);
        true
    }

    /// Acts on a room, if it is still there, and wakes it.
    fn visit<T>(
        &mut self,
        now: Instant,
        id: RoomId,
        act: impl FnOnce(&mut Room, &mut Screen) -> T,
    ) -> Option<T> {
        let room = self.by_id.get_mut(&id)?;
        let result = act(room, &mut self.screen);
        room.take_events(now, &mut self.routes, self.folder.as_mut(), &mut self.outbox);
        room.wake(&mut self.awake);
        Some(result)
    }

    pub fn admit(&mut self, now: Instant, applicant: &Applicant<'_>) -> Result<(), Denial> {
        let address = applicant.address();
        // One who returns may still be counted at its old port.
        let times = if applicant.is_returning() { 2 } else { 1 };
        if let Some(limit) =
            self.routes.quota.reached(address, times).filter(|_| !self.routes.is_member(address))
        {
            return Err(Denial::per_ip(limit));
        }
        let former = self.routes.room_of(now, address);
        let named = self.by_name.get(applicant.room_name()).copied();
        let elsewhere = former.filter(|&former| Some(former) != named).and_then(|id| self.by_id.get(&id));
        if elsewhere.is_some_and(|room| room.relay.is_in_use(address)) {
            return Ok(());
        }
        match named.filter(|id| !self.by_id[id].is_spent()) {
            Some(id) => self.enter(now, id, applicant)?,
            None if applicant.seats() == 0 => return Err(Refusal::NoSuchRoom.into()),
            None => {
                named.into_iter().for_each(|spent| self.close(now, spent, CloseReason::Finished));
                self.create(now, applicant)?;
            }
        }
        // An address holds one connection, so its seats in another room need not wait for the timeout.
        if let Some(former) = former.filter(|&former| self.routes.room_of(now, address) != Some(former)) {
            self.visit(now, former, |room, _| room.relay.release(address));
        }
        Ok(())
    }

    fn enter(&mut self, now: Instant, id: RoomId, applicant: &Applicant<'_>) -> Result<(), Denial> {
        match self.visit(now, id, |room, screen| room.relay.admit(now, applicant, screen)) {
            Some(Err(Refusal::RoomFull)) if applicant.seats() == 0 => {
                let limit = self.config.max_spectators.into();
                Err(Denial(
                    Refusal::OverLimit { setting: Setting::Connections, limit },
                    Some(Limit::Spectators),
                ))
            }
            result => Ok(result.unwrap_or(Err(Refusal::NoSuchRoom))?),
        }
    }

    /// Makes a room for its first player. One who is not let in leaves no trace.
    fn create(&mut self, now: Instant, applicant: &Applicant<'_>) -> Result<(), Denial> {
        let config = self.config.for_room(applicant.room());
        let (creator, bytes) = (applicant.address(), self.config.room_bytes(&config));
        let limit = self.config.max_state_bytes;
        if config.room.state_bytes > limit {
            return Err(Denial(
                Refusal::OverLimit { setting: Setting::StateBytes, limit },
                Some(Limit::StateBytes),
            ));
        }
        let fits = self.capacity.check(creator, bytes, []);
        fits.or_else(|_| self.capacity.check(creator, bytes, self.empty_rooms()))?;
        let admission = match (self.screen)(applicant) {
            Admission::Later => return Ok(()),
            Admission::Refuse(code) => return Err(Refusal::Ticket(code).into()),
            admission => admission,
        };
        fits.or_else(|_| self.evict_for(now, creator, bytes))?;
        let relay = entropy().and_then(|entropy| Relay::owned(&config, entropy).map_err(io::Error::other));
        let mut relay = relay.map_err(|error| {
            log::error!("cannot make a room: {error}");
            Refusal::Other
        })?;
        relay.admit(now, applicant, |_| admission)?;

        let id = RoomId(self.opened);
        let room = Room::open(id, applicant, relay, bytes, self.folder.as_mut(), &mut self.outbox);
        self.capacity.add(&room);
        self.opened += 1;
        self.by_name.insert(room.name.clone(), id);
        self.by_id.insert(id, Box::new(room));
        self.visit(now, id, |_, _| ());
        Ok(())
    }

    fn empty_rooms(&self) -> impl Iterator<Item = &Room> {
        self.iter().filter(|room| room.connections() == 0)
    }

    /// Closes empty rooms until `creator` can make one of `bytes`.
    fn evict_for(&mut self, now: Instant, creator: Address, bytes: usize) -> Result<(), Denial> {
        while let Err(denial) = self.capacity.check(creator, bytes, []) {
            let room = self.capacity.choose_eviction(creator, denial, self.empty_rooms()).ok_or(denial)?;
            self.close(
                now,
                room.id,
                if room.is_spent() { CloseReason::Finished } else { CloseReason::Evicted },
            );
        }
        Ok(())
    }

    /// Runs the rooms that are due or got packets, and no others.
    pub fn advance(&mut self, now: Instant) {
        if let Some(folder) = &mut self.folder {
            folder.advance(now);
        }
        let mut awake = std::mem::take(&mut self.awake);
        while let Some(&Reverse((due, id))) = self.deadlines.peek().filter(|next| next.0.0 <= now) {
            self.deadlines.pop();
            if let Some(room) = self.by_id.get_mut(&id).filter(|room| room.due == due) {
                room.due = Instant::MAX;
                room.wake(&mut awake);
                self.outbox.counters.count_tick(now - due);
            }
        }
        awake.drain(..).for_each(|id| self.run(now, id));
        self.awake = awake;
    }

    fn run(&mut self, now: Instant, id: RoomId) {
        let Some(room) = self.by_id.get_mut(&id) else { return };
        room.is_awake = false;
        room.advance(now, &mut self.routes, self.folder.as_mut(), &mut self.outbox);
        if let Some(reason) = room.close_reason(now, self.config.idle_timeout) {
            self.close(now, id, reason);
        } else if room.relay.next_deadline() < room.due {
            room.due = room.relay.next_deadline();
            self.deadlines.push(Reverse((room.due, id)));
        }
    }

    pub fn next_deadline(&self) -> Instant {
        self.deadlines.peek().map_or(Instant::MAX, |&Reverse((due, _))| due)
    }

    fn close(&mut self, now: Instant, id: RoomId, reason: CloseReason) {
        if let Some(room) = self.by_id.remove(&id) {
            self.by_name.remove(&room.name);
            self.capacity.remove(&room);
            room.close(now, reason, self.folder.as_mut(), &mut self.outbox);
        }
    }

    pub fn close_all(&mut self, now: Instant) {
        while let Some((&id, _)) = self.by_id.first_key_value() {
            self.close(now, id, CloseReason::Stopped);
        }
        self.deadlines.clear();
    }
}

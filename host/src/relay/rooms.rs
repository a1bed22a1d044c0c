//! The rooms of a hub: making them, waking them and closing them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::io;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use tickwire::frame_sync::cluster::ClusterRoom;
use tickwire::frame_sync::{Address, Admission, Applicant, Refusal, Relay, RelayConfig, RoomConfig, Setting};
use tickwire::time::Instant;

use super::capacity::Capacity;
use super::config::HubConfig;
use super::denial::Denial;
use super::event::{CloseReason, Limit};
use super::guard::{Quota, Rate};
use super::nodes::{Load, Nodes};
use super::outbox::Outbox;
use super::queue::Queue;
use super::record_folder::RecordFolder;
use super::room::{Placement, Room, RoomSpec};
use super::routes::{RoomId, Routes};
use crate::entropy;

pub(super) type Screen = Box<dyn FnMut(&Applicant<'_>) -> Admission + Send>;

pub(super) enum Found {
    Room(RoomId),
    Nothing,
    /// The applicant's address is live in another room, so its hello may be forged, and gets no answer.
    AddressInUse,
}

/// The creator of a room that has come from another node, which counts against nobody's quota.
pub(super) fn no_creator() -> Address {
    Address::link(0)
}

pub(super) struct Rooms {
    pub screen: Screen,
    pub routes: Routes,
    pub outbox: Outbox,
    pub config: HubConfig,
    pub rate: Rate,
    pub capacity: Capacity,
    /// In a cluster: its nodes, and the rooms that have closed since etcd was last told, each with its instance.
    pub nodes: Option<Nodes>,
    pub closed: Vec<(Arc<str>, u64, CloseReason)>,
    pub is_draining: bool,
    folder: Option<RecordFolder>,
    by_queue: BTreeSet<(Queue, RoomId)>,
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
            nodes: None,
            closed: Vec::new(),
            is_draining: false,
            folder,
            by_queue: BTreeSet::new(),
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

    pub fn get(&self, id: RoomId) -> Option<&Room> {
        self.by_id.get(&id).map(Box::as_ref)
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
    pub fn visit<T>(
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

    /// The room here that `applicant` asks for.
    pub fn find(&mut self, now: Instant, applicant: &Applicant<'_>) -> Result<Found, Denial> {
        let address = applicant.address();
        // One who returns may still be counted at its old port.
        let times = if applicant.is_returning() { 2 } else { 1 };
        if let Some(limit) =
            self.routes.quota.reached(address, times).filter(|_| !self.routes.is_member(address))
        {
            return Err(Denial::per_ip(limit));
        }
        let former = self.routes.room_of(now, address).and_then(|id| self.by_id.get(&id));
        let room = match Queue::of(applicant)? {
            None => self.named(applicant.room_name()),
            // Its hello may be a repeat.
            Some(queue) => (former.map(Box::as_ref))
                .filter(|room| room.spec.queue == Some(queue) && self.routes.is_member(address))
                .or_else(|| self.fullest_open(queue, applicant.seats())),
        };
        if former
            .is_some_and(|former| Some(former.id) != room.map(|it| it.id) && former.relay.is_in_use(address))
        {
            return Ok(Found::AddressInUse);
        }
        match room.map(|room| (room.id, room.is_spent() && !applicant.is_migrant())) {
            Some((id, false)) => Ok(Found::Room(id)),
            Some(_) if applicant.seats() == 0 || applicant.is_returning() => Err(Refusal::NoSuchRoom.into()),
            spent => {
                spent.into_iter().for_each(|(id, _)| self.close(now, id, CloseReason::Finished));
                Ok(Found::Nothing)
            }
        }
    }

    /// Players fill one room before the next, the older first.
    fn fullest_open(&self, queue: Queue, seats: u8) -> Option<&Room> {
        self.open_rooms(queue)
            .filter(|&(_, open)| open >= seats)
            .min_by_key(|&(_, open)| open)
            .map(|(room, _)| room)
    }

    /// A queue's rooms, each with how many seats a quick match could fill.
    pub fn open_rooms(&self, queue: Queue) -> impl Iterator<Item = (&Room, u8)> {
        let ids =
            self.by_queue.range((queue, RoomId(0))..=(queue, RoomId(u64::MAX))).filter(|_| !self.is_draining);
        ids.map(|(_, id)| (&*self.by_id[id], self.by_id[id].open_seats()))
    }

    /// Lets `applicant` in on a single relay.
    pub fn admit(&mut self, now: Instant, applicant: &Applicant<'_>) -> Result<(), Denial> {
        match self.find(now, applicant)? {
            Found::AddressInUse => Ok(()),
            Found::Room(id) => self.enter(now, id, applicant),
            Found::Nothing if applicant.seats() == 0 => Err(Refusal::NoSuchRoom.into()),
            Found::Nothing => self.create(now, applicant, RoomSpec::of(applicant)?, |_| None).map(drop),
        }
    }

    pub fn enter(&mut self, now: Instant, id: RoomId, applicant: &Applicant<'_>) -> Result<(), Denial> {
        let former = self.routes.room_of(now, applicant.address());
        match self.visit(now, id, |room, screen| room.admit(now, applicant, screen)) {
            Some(Err(Refusal::RoomFull)) if applicant.seats() == 0 => {
                let limit = self.config.max_spectators.into();
                let refusal = Refusal::OverLimit { setting: Setting::Connections, limit };
                return Err(Denial(refusal, Some(Limit::Spectators)));
            }
            result => result.unwrap_or(Err(Refusal::NoSuchRoom))?,
        }
        self.leave_former(now, applicant.address(), former);
        Ok(())
    }

    /// An address holds one connection, so its seats in another room need not wait for the timeout.
    fn leave_former(&mut self, now: Instant, address: Address, former: Option<RoomId>) {
        if let Some(former) = former.filter(|&former| self.routes.room_of(now, address) != Some(former)) {
            self.visit(now, former, |room, _| room.relay.release(address));
        }
    }

    fn relay_config<'a>(&self, rules: RoomConfig<'a>) -> RelayConfig<'a> {
        let config = self.config.for_room(rules);
        if self.nodes.is_some() { ClusterRoom::config(config) } else { config }
    }

    /// What a room with these rules counts.
    pub fn room_bytes(&self, rules: RoomConfig<'_>) -> usize {
        self.config.room_bytes(&self.relay_config(rules))
    }

    /// Whether `creator` could make a room with these rules, if need be by evicting empty ones.
    pub fn check(&self, creator: Address, rules: RoomConfig<'_>) -> Result<(), Denial> {
        let (bytes, limit) = (self.room_bytes(rules), self.config.max_state_bytes);
        if rules.state_bytes > limit {
            return Err(Denial(
                Refusal::OverLimit { setting: Setting::StateBytes, limit },
                Some(Limit::StateBytes),
            ));
        }
        self.capacity
            .check(creator, bytes, [])
            .or_else(|_| self.capacity.check(creator, bytes, self.empty_rooms()))
    }

    fn build(
        &self,
        now: Instant,
        spec: RoomSpec,
        creator: Address,
        begin: impl FnOnce(&mut Relay<'_>) -> Option<Placement>,
    ) -> Result<Room, Refusal> {
        let (config, bytes) = (self.relay_config(spec.rules()), self.room_bytes(spec.rules()));
        let relay = entropy().and_then(|entropy| Relay::owned(&config, entropy).map_err(io::Error::other));
        let mut relay = relay.map_err(|error| {
            log::error!("cannot make a room: {error}");
            Refusal::Other
        })?;
        let placement = begin(&mut relay);
        (placement.is_some() == self.nodes.is_some()).then_some(()).ok_or(Refusal::Other)?;
        Ok(Room::new(now, (RoomId(self.opened), spec), (relay, placement), (creator, bytes)))
    }

    fn insert(&mut self, now: Instant, room: Room) -> RoomId {
        let id = room.id;
        self.capacity.add(&room);
        self.opened += 1;
        self.by_name.insert(room.spec.name.clone(), id);
        self.by_queue.extend(room.spec.queue.map(|queue| (queue, id)));
        self.by_id.insert(id, Box::new(room));
        self.visit(now, id, |_, _| ());
        id
    }

    /// Makes a room for its first player, and says whether it has. One who is not let in leaves no trace. In a cluster,
    /// `begin` gives the new relay its placement.
    pub fn create(
        &mut self,
        now: Instant,
        applicant: &Applicant<'_>,
        spec: RoomSpec,
        begin: impl FnOnce(&mut Relay<'_>) -> Option<Placement>,
    ) -> Result<bool, Denial> {
        let creator = applicant.address();
        self.check(creator, spec.rules())?;
        let admission = match (self.screen)(applicant) {
            Admission::Later => return Ok(false),
            Admission::Refuse(code) => return Err(Refusal::Ticket(code).into()),
            admission => admission,
        };
        self.evict_for(now, creator, self.room_bytes(spec.rules()))?;
        let (mut room, former) = (self.build(now, spec, creator, begin)?, self.routes.room_of(now, creator));
        room.admit(now, applicant, |_| admission)?;
        room.announce(true, self.folder.as_mut(), &mut self.outbox);
        self.insert(now, room);
        self.leave_former(now, creator, former);
        Ok(true)
    }

    /// Takes a room from another node. By now it has nowhere else to go, so it may pass the limits.
    pub fn adopt(
        &mut self,
        now: Instant,
        spec: RoomSpec,
        begin: impl FnOnce(&mut Relay<'_>) -> Option<Placement>,
    ) -> Option<RoomId> {
        let room = self.build(now, spec, no_creator(), begin).ok()?;
        _ = self.evict_for(now, room.creator, room.memory_bytes);
        Some(self.insert(now, room))
    }

    pub fn load(&self) -> Load {
        Load {
            rooms: self.len() as u64,
            max_rooms: self.config.max_rooms.into(),
            bytes: self.capacity.used_bytes() as u64,
            max_bytes: self.config.max_memory_bytes as u64,
            is_draining: self.is_draining,
        }
    }

    /// Has every room tell its clients of the cluster's nodes again.
    pub fn renew_notices(&mut self) {
        self.by_id.values_mut().for_each(|room| room.notices.renew());
    }

    fn empty_rooms(&self) -> impl Iterator<Item = &Room> {
        self.iter().filter(|room| room.is_empty())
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
        let due = room.advance(
            now,
            (&mut self.routes, self.nodes.as_ref()),
            self.folder.as_mut(),
            &mut self.outbox,
        );
        if let Some(reason) = room.close_reason(now, self.config.idle_timeout) {
            self.close(now, id, reason);
        } else if due < room.due {
            room.due = due;
            self.deadlines.push(Reverse((room.due, id)));
        }
    }

    pub fn next_deadline(&self) -> Instant {
        self.deadlines.peek().map_or(Instant::MAX, |&Reverse((due, _))| due)
    }

    pub fn close(&mut self, now: Instant, id: RoomId, reason: CloseReason) {
        if let Some(room) = self.by_id.remove(&id) {
            self.by_name.remove(&room.spec.name);
            room.spec.queue.into_iter().for_each(|queue| _ = self.by_queue.remove(&(queue, id)));
            self.closed.extend(
                room.placement.as_ref().map(|placement| (room.spec.name.clone(), placement.instance, reason)),
            );
            self.capacity.remove(&room);
            room.close(now, (reason, &mut self.routes), self.folder.as_mut(), &mut self.outbox);
        }
    }

    pub fn close_all(&mut self, now: Instant) {
        self.is_draining = true;
        while let Some((&id, _)) = self.by_id.first_key_value() {
            self.close(now, id, CloseReason::Stopped);
        }
        self.deadlines.clear();
    }
}

//! The server's side.
//!
//! `world` holds the parts: `objects`, `interest`, `views` and `owners`. `receive` applies clients' datagrams to it,
//! and `events` reports what happens in it.

mod events;
mod interest;
mod objects;
mod owners;
mod receive;
mod shots;
mod views;
mod world;

use self::events::EventSource;
use self::world::World;
use super::delivery::resend_timeout;
use super::wire::MIN_BODY_BYTES;
use super::{
    CallError, ClientId, ConfigError, MAX_PACKET_BYTES, Object, ObjectId, ServerConfig, ServerEvent,
};
use crate::codec::{Reader, Writer};
use crate::math::Vec3;
use crate::mem::{Arena, total};
use crate::net::{Address, Admission, Applicant, ENTROPY_BYTES};
use crate::state_sync::action::{self, List};
use crate::state_sync::reckon::{Motion, Path};
use crate::time::{Duration, Instant};

/// Keeps a game's objects, and each [`Client`](super::Client) up to date with those that it can see.
///
/// On each pass of your loop, with a monotonic clock:
///
/// 1. pass every packet that came to [`handle_packet`](Self::handle_packet);
/// 2. drain [`poll_event`](Self::poll_event);
/// 3. spawn, move and despawn the server's own objects;
/// 4. drain [`poll_transmit`](Self::poll_transmit);
/// 5. sleep until a packet comes or [`next_deadline`](Self::next_deadline).
pub struct Server<'m> {
    world: World<'m>,
    events: EventSource,
    send_interval: Duration,
    /// The first client that may have a datagram in this round.
    sending: u16,
    /// When the clients' local lists next follow their views; never, if no kind of action goes by them.
    next_listing: Instant,
    actions: action::Server<'m>,
}

impl ServerConfig<'_> {
    /// The size of the block that [`Server::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[World::memory(self), self.connections(0).memory_bytes()])
    }
}

impl<'m> Server<'m> {
    /// A server with no objects and no clients. `memory` must hold [`ServerConfig::memory_bytes`]. Keys come from `entropy`,
    /// which must be random and new for each server.
    pub fn new(
        config: &ServerConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::new(memory))
    }

    /// Like [`Server::new`], but allocates its own memory.
    #[cfg(feature = "std")]
    pub fn owned(config: &ServerConfig<'_>, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::Heap)
    }

    fn new_in(
        config: &ServerConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        mut arena: Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        let needed = config.memory_bytes();
        let world = arena.holds(needed).then(|| World::new(config, &mut arena)).flatten();
        let has_local_actions = config.rules.actions.kinds.iter().any(|kind| kind.list == List::Local);
        Ok(Self {
            world: world.ok_or(ConfigError::Memory { needed })?,
            events: EventSource::new(config),
            send_interval: config.send_interval,
            sending: 0,
            next_listing: if has_local_actions { Instant::ZERO } else { Instant::MAX },
            actions: action::Server::new_in(&config.connections(config.rules.fingerprint()), entropy, arena)?,
        })
    }

    /// The action server, for its clients, their clocks, its key and its traffic.
    pub fn actions(&self) -> &action::Server<'m> {
        &self.actions
    }

    /// The same, to act, answer requests, set statuses and kick. Packets and events go through this server, which also puts
    /// on each client's local list those who see its avatar.
    pub fn actions_mut(&mut self) -> &mut action::Server<'m> {
        &mut self.actions
    }

    /// An object that exists.
    pub fn object(&self, now: Instant, id: ObjectId) -> Option<Object> {
        self.world.object(now, self.find(id).ok()?)
    }

    /// Every object.
    pub fn objects(&self, now: Instant) -> impl Iterator<Item = Object> {
        (0..self.world.objects.used()).filter_map(move |index| self.world.object(now, index))
    }

    /// The first object at `index` of the table or later, and its index: for a loop that cannot hold an iterator.
    pub fn object_from(&self, now: Instant, index: usize) -> Option<(usize, Object)> {
        (index..self.world.objects.used()).find_map(|index| Some((index, self.world.object(now, index)?)))
    }

    fn find(&self, id: ObjectId) -> Result<usize, CallError> {
        self.world.objects.find(id.0).ok_or(CallError::NotFound)
    }

    fn truth(&self, now: Instant, motion: &Motion) -> Result<Path, CallError> {
        let (schema, range) = (&self.world.schema, self.world.schema.format().velocity.range());
        schema.truth(now, motion).and_then(|it| {
            it.motion.velocity.is_within(Vec3::ZERO, range).then_some(it).ok_or(CallError::TooFast)
        })
    }

    /// Adds an object, which keeps to `motion` until it is given another.
    pub fn spawn(
        &mut self,
        now: Instant,
        kind: u8,
        owner: Option<ClientId>,
        motion: &Motion,
        state: &[u8],
    ) -> Result<ObjectId, CallError> {
        let truth = self.truth(now, motion)?;
        self.world.schema.check_state(state)?;
        self.world.check_owner(owner, kind)?;
        let id = self.world.objects.new_id();
        self.world
            .spawn(now, (id, kind, owner), (truth, state), false)
            .and(Some(ObjectId(id)))
            .ok_or(CallError::Full)
    }

    /// Despawns an object.
    pub fn despawn(&mut self, now: Instant, id: ObjectId) -> Result<(), CallError> {
        let index = self.find(id)?;
        self.world.objects.live_mut(index).ok_or(CallError::NotFound)?.is_refused = self.events.is_fresh(id);
        self.world.despawn(now, index);
        Ok(())
    }

    /// Sets an object's position and velocity. The object keeps that motion until the next call, or until the world's
    /// edge; calling every frame is fine. For an object that a client moves, this is a [`teleport`](Self::teleport).
    pub fn set_motion(&mut self, now: Instant, id: ObjectId, motion: &Motion) -> Result<(), CallError> {
        self.set_path(now, id, motion, false)
    }

    /// Puts an object elsewhere, with no blending. A client that moves it is overruled, and goes on from there.
    pub fn teleport(&mut self, now: Instant, id: ObjectId, motion: &Motion) -> Result<(), CallError> {
        self.set_path(now, id, motion, true)
    }

    fn set_path(
        &mut self,
        now: Instant,
        id: ObjectId,
        motion: &Motion,
        has_jumped: bool,
    ) -> Result<(), CallError> {
        let (index, truth) = (self.find(id)?, self.truth(now, motion)?);
        let row = self.world.objects.live_mut(index).ok_or(CallError::NotFound)?;
        let has_jumped = has_jumped || row.is_owner_moved;
        row.truth = truth;
        self.world.update_path(now, index, has_jumped);
        Ok(())
    }

    /// Sets an object's state. Each client that sees it gets the latest, but may miss one in between. If a client sets this
    /// object's state, it is overruled, as by a teleport to where the object is.
    pub fn set_state(&mut self, now: Instant, id: ObjectId, state: &[u8]) -> Result<(), CallError> {
        let index = self.find(id)?;
        self.world.schema.check_state(state)?;
        let row = self.world.objects.live_mut(index).ok_or(CallError::NotFound)?;
        let overrules =
            row.is_owner_moved && self.world.schema.class(row.kind)?.owner_sets_state && state != row.state();
        row.set_state(state, true);
        if overrules {
            self.world.update_path(now, index, true);
        }
        Ok(())
    }

    /// Transfers an object's ownership to a client, or with `None` to the server.
    pub fn set_owner(
        &mut self,
        now: Instant,
        id: ObjectId,
        owner: Option<ClientId>,
    ) -> Result<(), CallError> {
        self.world.set_owner(now, self.find(id)?, owner)
    }

    /// Makes an object the centre of a client's view. If it is the client's own, it is its avatar.
    pub fn set_focus(&mut self, client: ClientId, id: ObjectId) -> Result<(), CallError> {
        self.find(id)?;
        self.world.views.get(client).ok_or(CallError::NotFound)?.viewer.focus = id.0;
        Ok(())
    }

    /// Shows an object to a client wherever it is, or hides it. With `None`, its kind decides again. An owner always sees its own.
    pub fn set_visible(
        &mut self,
        client: ClientId,
        id: ObjectId,
        is_visible: Option<bool>,
    ) -> Result<(), CallError> {
        let (index, world) = (self.find(id)?, &mut self.world);
        world.views.focus(client).ok_or(CallError::NotFound)?;
        match is_visible.filter(|_| world.objects.live(index).is_some_and(|row| row.owner() != Some(client)))
        {
            Some(_) => world.interest.set_visible(client, index, is_visible),
            None => world.reset_visibility(client, index),
        }
        Ok(())
    }

    /// Handles a packet from any address. Admits any client that has the same rules and the key. It is decrypted in
    /// place.
    pub fn handle_packet(&mut self, now: Instant, from: Address, packet: &mut [u8]) {
        self.handle_packet_screened(now, from, packet, |_, _| Admission::Admit);
    }

    /// The same, and asks `screen` about each such client, with the id that it would get.
    pub fn handle_packet_screened(
        &mut self,
        now: Instant,
        from: Address,
        packet: &mut [u8],
        screen: impl FnMut(ClientId, &Applicant<'_>) -> Admission,
    ) {
        if let Some((client, bytes)) = self.actions.handle_packet_screened(now, from, packet, screen) {
            receive::handle_datagram(now, client, &mut Reader::new(bytes), &mut self.world);
        }
    }

    /// The next event for the game to handle.
    pub fn poll_event(&mut self, now: Instant) -> Option<ServerEvent<'_>> {
        if let Some(event) = self.events.poll_event(now, &mut self.world, &self.actions) {
            return Some(event);
        }
        let (client, event) = match self.actions.poll_event(now)? {
            action::ServerEvent::Joined(client) => (client, ServerEvent::Joined(client)),
            action::ServerEvent::Returned(client) => (client, ServerEvent::Returned(client)),
            action::ServerEvent::Left(client, reason) => (client, ServerEvent::Left(client, reason)),
            event => return Some(ServerEvent::Action(event)),
        };
        let (has_left, has_returned) =
            (matches!(event, ServerEvent::Left(..)), matches!(event, ServerEvent::Returned(_)));
        self.world.reset_client(now, client, !has_left, has_returned);
        if has_left {
            self.events.handle_leave(client);
        }
        Some(event)
    }

    /// Writes the next packet into `buffer`, which must hold [`MIN_PACKET_BYTES`](super::MIN_PACKET_BYTES), and returns it with
    /// where it goes.
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        if now >= self.world.next_round {
            self.begin_round(now);
        }
        // Actions go first, so that a joiner's objects do not hold them up.
        let packet = self.actions.poll_transmit(now, buffer).map(|(to, packet)| (to, packet.len()));
        let (to, len) = packet.or_else(|| self.write_update(now, buffer))?;
        Some((to, buffer.get(..len)?))
    }

    fn begin_round(&mut self, now: Instant) {
        (self.world.next_round, self.sending) = (now + self.send_interval, 0);
        let World { views, objects, interest, .. } = &mut self.world;
        for client in views.clients() {
            if let (Some(mut view), Some(clock)) = (views.get(client), self.actions.clock(client)) {
                view.centre_on_focus(now, objects);
                view.plan((now, resend_timeout(&clock)), objects, interest);
            }
        }
        if now >= self.next_listing {
            self.next_listing = self.events.next_scan();
            for (actor, focus) in
                views.clients().filter_map(|client| Some((client, objects.find(views.focus(client)?))))
            {
                for other in views.clients().filter(|&other| other != actor) {
                    let sees = focus.is_some_and(|index| interest.is_in_view(other, index));
                    self.actions.set_listed(actor, List::Local, other, sees).ok();
                }
            }
        }
    }

    fn write_update(&mut self, now: Instant, buffer: &mut [u8]) -> Option<(Address, usize)> {
        let World { views, objects, interest, schema, .. } = &mut self.world;
        for client in views.clients().skip(self.sending.into()) {
            let packet = views.get(client).filter(|view| view.has_datagram()).and_then(|mut view| {
                self.actions.write_with((now, client), buffer, |connection, buffer| {
                    connection.write_paced((&mut [0; MAX_PACKET_BYTES], MIN_BODY_BYTES), buffer, |body| {
                        let mut out = Writer::new(body);
                        view.write(now, (objects, interest), schema, &mut out);
                        out.finish()
                    })
                })
            });
            if let Some((to, packet)) = packet {
                return Some((to, packet.len()));
            }
            self.sending += 1;
        }
        None
    }

    /// When to poll again, if no packet comes first. It may be in the past.
    pub fn next_deadline(&self) -> Instant {
        self.world.next_round.min(self.actions.next_deadline())
    }
}

summary!(Server<'_>, |it| actions: it.actions());

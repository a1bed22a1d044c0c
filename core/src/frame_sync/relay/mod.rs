//! The server of one room. It runs no game logic.
//!
//! `receiver` takes packets, and `messages` applies them to the `room`. That composes the parts: `connections`, `rounds`,
//! `members`, `timings`, `log`, `lifecycle` and `checkpoints`.

mod admission;
mod ballots;
mod checkpoints;
#[cfg(all(feature = "cluster", feature = "std"))]
mod cluster;
mod config;
mod connections;
mod context;
mod election;
mod event;
mod failover;
mod introductions;
mod lifecycle;
mod log;
mod members;
mod membership;
mod messages;
mod readers;
mod receiver;
mod rematch;
mod requests;
mod room;
mod rounds;
mod seating;
mod snapshots;
mod store;
mod takeover;
mod tap;
mod ties;
mod timings;
mod waiting;

#[cfg(all(feature = "cluster", feature = "std"))]
pub use cluster::{ClusterRoom, Phase, read_rules, write_rules};
pub use config::RelayConfig;
pub use event::{Peer, PeerId, RelayEvent};
pub use tap::Tap;

pub(super) use config::{HELLO_BYTES, check_gate};

pub(super) use failover::{ANNOUNCEMENT, PUNCH, Role};

use self::failover::Failover;
use self::receiver::Receiver;
use self::room::Room;
use super::applicant::Applicant;
use super::error::{CallError, ConfigError, LeaveReason, Refusal};
use super::frame::Frame;
use super::log::{Directory, RoomState};
use super::step::Command;
use super::wire::broadcast::BroadcastKey;
use super::wire::migration::Lineage;
use crate::auth::Key;
use crate::features::MIGRATION;
use crate::mem::{Arena, total};
use crate::net::{
    self, Address, Admission, ENTROPY_BYTES, Gate, Host, MIN_CLEAR_PACKET_BYTES, PrivateKey, Random,
    Returning, Traffic,
};
use crate::time::{Instant, MonotonicClock};

/// The server for one room. It merges the players' inputs into one log, and keeps a snapshot for late joiners. It runs
/// no game logic.
///
/// On each pass of the server's loop:
///
/// 1. [`handle_packet`](Self::handle_packet) for every packet that has arrived;
/// 2. [`advance`](Self::advance);
/// 3. [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event) until `None`;
/// 4. sleep until a packet or [`next_deadline`](Self::next_deadline).
pub struct Relay<'m> {
    gate: Gate<'m>,
    receiver: Receiver<'m>,
    room: Room<'m>,
    /// Only on a player's machine, or in a cluster.
    failover: [Option<Failover>; MIGRATION as usize],
    clock: MonotonicClock,
}

/// A room, as its own gate sees it.
struct GateHost<'a, 'm, S> {
    room: &'a mut Room<'m>,
    failover: Option<&'a mut Failover>,
    screen: Option<S>,
}

impl<S: FnOnce(&Applicant<'_>) -> Admission> Host for GateHost<'_, '_, S> {
    fn key(&self, _: &str) -> Option<Key> {
        self.room.key
    }

    fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], net::Refusal> {
        match self.failover.as_ref().zip(returning.migrant()) {
            Some((failover, (id, security))) => failover.secret(self.room, id, security),
            None => self.room.connections.peers.secret(returning),
        }
    }

    fn admit(&mut self, applicant: &net::Applicant<'_>) -> Result<(), net::Refusal> {
        // Borrowed where it was returned, since a move would copy it on the stack.
        let (migrant, applicant) = (applicant.migrant(), &Applicant::read(applicant));
        let applicant = applicant.as_ref().map_err(|&refusal| refusal)?;
        Ok(match (&mut self.failover, migrant) {
            (Some(failover), Some(id)) => failover.admit(self.room, id, applicant),
            (Some(it), None)
                if it.role != Role::Hosting || (it.ignores_newcomers && !applicant.is_returning()) =>
            {
                Ok(())
            }
            _ => self.room.admit(applicant, self.screen.take().ok_or(Refusal::Other)?),
        }?)
    }
}

impl RelayConfig<'_> {
    /// The size of the block that [`Relay::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[Gate::memory(&self.gate, self.hello_bytes()), Receiver::memory(self), Room::memory(self)])
    }
}

#[cfg(feature = "std")]
impl Relay<'static> {
    /// Like [`Relay::new`], but allocates its own memory.
    pub fn owned(config: &RelayConfig<'_>, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, &mut Arena::Heap)
    }
}

impl<'m> Relay<'m> {
    /// An empty room.
    ///
    /// `entropy` must be random and new for each run: the game's seed and every connection's keys come from it.
    /// `memory` must hold [`RelayConfig::memory_bytes`].
    pub fn new(
        config: &RelayConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, &mut Arena::new(memory))
    }

    fn new_in(
        config: &RelayConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        ConfigError::check_memory(arena, config.memory_bytes())?;
        let mut relay = Self::build(config, entropy, arena);
        relay.room.log.open(relay.room.lifecycle.seed);
        Ok(relay)
    }

    /// `config` and `arena` have been checked. The large parts come last, so that they are built in place.
    #[inline(never)]
    pub(super) fn build(
        config: &RelayConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Self {
        let mut random = Random::new(entropy);
        Self {
            failover: core::array::from_fn(|_| {
                config.migrates.then(|| {
                    Failover::new(config.gate.private_key.unwrap_or(PrivateKey::from_bytes([0; 32])))
                })
            }),
            clock: MonotonicClock::default(),
            receiver: Receiver::new(arena, config),
            gate: Gate::new(arena, &config.gate, (config.hello_bytes(), Some(config.name)), &mut random),
            room: Room::new(arena, config, random),
        }
    }

    /// The room, at the start of a call.
    fn room(&mut self) -> &mut Room<'m> {
        self.room.events.begin_call();
        &mut self.room
    }

    fn room_at(&mut self, now: Instant) -> &mut Room<'m> {
        self.room.now = self.clock.read(now);
        self.room()
    }

    pub(super) fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], net::Refusal> {
        self.room.connections.peers.secret(returning)
    }

    /// The public key, which clients can pin to authenticate this server.
    #[cfg(feature = "encryption")]
    pub fn public_key(&self) -> net::PublicKey {
        self.gate.public_key()
    }

    /// Sets the Unix time in seconds, to check connect tokens' expiry. Until it is set, all tokens count as expired.
    /// Call it again if the system's clock is set.
    pub fn set_unix_time(&mut self, now: Instant, seconds: u64) {
        self.gate.set_unix_time(self.clock.read(now), seconds);
    }

    /// Handles a received packet. Admits any client whose settings match the room and who has its key.
    pub fn handle_packet(&mut self, now: Instant, from: Address, packet: &[u8]) {
        self.handle_packet_screened(now, from, packet, |_| Admission::Admit);
    }

    /// Handles a received packet. Calls `screen` to decide on each new client whose settings match the room and who has
    /// its key.
    pub fn handle_packet_screened(
        &mut self,
        now: Instant,
        from: Address,
        packet: &[u8],
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) {
        match self.room_at(now).connections.peers.find(from, packet) {
            Some(slot) => self.receiver.receive(&mut self.room, slot, packet),
            None => {
                let (now, failover) = (self.room.now, self.failover.iter_mut().flatten().next());
                self.gate.handle_packet(
                    now,
                    from,
                    packet,
                    &mut GateHost { room: &mut self.room, failover, screen: Some(screen) },
                )
            }
        }
    }

    /// Decides on an applicant from a [`Gate`](super::Gate) in front of this relay. All of them must come from the same gate.
    pub fn admit(
        &mut self,
        now: Instant,
        applicant: &Applicant<'_>,
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) -> Result<(), Refusal> {
        self.room_at(now).admit(applicant, screen)
    }

    /// Advances to `now`: starts frames, fills overdue inputs, counts checkpoint votes and times out silent clients.
    #[inline]
    pub fn advance(&mut self, now: Instant) {
        let room = self.room_at(now);
        if room.now >= room.lifecycle.next_tick || self.failover().is_some() {
            self.tick();
        }
    }

    #[inline(never)]
    fn tick(&mut self) {
        let room = &mut self.room;
        let micros = (room.now >= room.lifecycle.next_tick)
            .then(|| room.tick(|room, peer| self.receiver.read_inbox(room, peer)));
        for failover in self.failover.iter_mut().flatten() {
            micros.into_iter().for_each(|micros| failover.tick(&mut self.room, micros));
            failover.poll(&mut self.room);
        }
    }

    /// When to call [`Relay::advance`] again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        self.clock.to_callers(self.room.lifecycle.next_tick)
    }

    /// The next packet and where it goes, written into `buffer`. A buffer below
    /// [`MAX_PACKET_BYTES`](super::MAX_PACKET_BYTES) makes for smaller packets, down to 32 bytes.
    #[inline]
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        let is_drained = self.room.is_drained() && !self.gate.has_answer() && self.failover().is_none();
        if is_drained { None } else { self.next_packet(now, buffer) }
    }

    #[inline(never)]
    fn next_packet<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        if buffer.len() < MIN_CLEAR_PACKET_BYTES {
            return None;
        } else if self.gate.has_answer() {
            return self.gate.poll_transmit(buffer);
        }
        self.room_at(now);
        let failover = self.failover.first_mut().and_then(Option::as_mut);
        let own = failover.and_then(|it| it.poll_transmit(&mut self.room, buffer));
        let (to, len) = own.or_else(|| self.room.poll_transmit(buffer))?;
        Some((to, self.room.connections.peers.traffic.count_sent(buffer, len)))
    }

    /// The next event. Reading it is optional. To miss none, drain it after each packet and each advance.
    #[inline]
    pub fn poll_event(&mut self) -> Option<RelayEvent> {
        self.room.events.pop().or_else(|| self.room.log.ending.take().map(RelayEvent::Ended))
    }

    /// Sends a command from the relay. It runs exactly once for everyone, on the next frame that is not yet final.
    pub fn send_command(&mut self, bytes: &[u8]) -> Result<(), CallError> {
        self.room.log.command(Command { seat: None, bytes })
    }

    /// In a lobby, replaces the game's settings. A change makes every player unready.
    pub fn set_settings(&mut self, settings: &[u8]) -> Result<(), CallError> {
        lifecycle::set_settings(settings, None, &mut self.room().lifecycle().1)
    }

    /// Pauses the game, about a round trip from now, or resumes it after the countdown.
    pub fn set_paused(&mut self, paused: bool) -> Result<(), CallError> {
        let (lifecycle, mut cx) = self.room().lifecycle();
        lifecycle.set_paused(paused, &mut cx)
    }

    /// Removes a connection.
    pub fn kick(&mut self, peer: PeerId) -> Result<(), CallError> {
        self.room.members.get(peer.0).ok_or(CallError::NotFound)?;
        self.room().remove(peer.0, LeaveReason::Kicked);
        Ok(())
    }

    /// Whether a connection at `address` has proved itself within the last second. A server with many rooms must then
    /// leave a hello from there for another room unanswered, since an address can be forged.
    pub fn is_in_use(&self, address: Address) -> bool {
        self.room.connections.peers.is_in_use(address, None)
    }

    /// Removes the connection at `address`, if there is one, as [replaced](LeaveReason::Replaced). For a server with
    /// many rooms, when that address has entered another.
    pub fn release(&mut self, address: Address) {
        self.room().release(address, None);
    }

    /// Ends the game with a last checkpoint, as soon as every player can stop on the same frame.
    pub fn end(&mut self) -> Result<(), CallError> {
        let (lifecycle, mut cx) = self.room().lifecycle();
        lifecycle.end(&mut cx)
    }

    /// Ends the game when it reaches `frame`, or as soon as it can if that is too near. An end can only be
    /// brought forward.
    pub fn end_at(&mut self, frame: Frame) -> Result<(), CallError> {
        lifecycle::end_at(frame, &mut self.room().lifecycle().1)
    }

    /// Tells every client that the relay is stopping, and admits no more clients. Drain the packets afterwards.
    pub fn shut_down(&mut self) {
        self.room.shut_down(Some(0));
    }

    /// The open connections.
    pub fn peers(&self) -> impl Iterator<Item = Peer> {
        self.room.members.iter().filter_map(|(peer, member)| {
            let peers = &self.room.connections.peers;
            let address = peers.address(peer.into()).filter(|_| peers.is_open(peer.into()))?;
            Some(Peer { id: PeerId(peer), address, seats: member.seats, round_trip: member.round_trip() })
        })
    }

    /// How many frames have begun.
    pub fn frame(&self) -> Frame {
        self.room.log.frame
    }

    /// Whether the game has ended or the relay has shut down. A match's players can still agree on a
    /// [rematch](RelayEvent::Rematch).
    pub fn is_over(&self) -> bool {
        self.room.log.is_closed
    }

    /// Packet and byte counters for this relay.
    pub fn traffic(&self) -> Traffic {
        self.room.connections.peers.traffic.plus(self.gate.traffic)
    }
}

/// What a [`Node`](super::Node) asks of its own relay.
impl Relay<'_> {
    fn failover(&self) -> Option<&Failover> {
        self.failover.first()?.as_ref()
    }

    pub(super) fn role(&self) -> Role {
        self.failover().map_or(Role::Idle, |failover| failover.role)
    }

    pub(super) fn host(&mut self) {
        self.room.events.begin_call();
        self.failover.iter_mut().flatten().for_each(|failover| failover.host(&mut self.room));
    }

    pub(super) fn stand(
        &mut self,
        now: Instant,
        room: (&RoomState<'_>, &Directory<'_>, u8),
        tail: (Lineage, [&[u8]; 2]),
    ) {
        self.room_at(now).lifecycle.next_tick = self.clock.now();
        self.failover
            .iter_mut()
            .flatten()
            .for_each(|failover| _ = failover.stand(&mut self.room, (room.0, room.1, Some(room.2)), tail));
    }

    pub(super) fn resign(&mut self) {
        self.failover.iter_mut().flatten().for_each(|failover| failover.resign(&mut self.room));
    }

    pub(super) fn ignore_newcomers(&mut self, ignores: bool) {
        self.failover.iter_mut().flatten().for_each(|failover| failover.ignores_newcomers = ignores);
    }

    pub(super) fn has_lost_guests(&self) -> bool {
        self.failover().is_some_and(|failover| failover.has_lost_guests(&self.room))
    }

    pub(super) fn may_answer_own(&self) -> bool {
        self.failover().is_some_and(|failover| failover.may_answer_own(&self.room))
    }

    /// An idle relay only repeats its close.
    #[inline(never)]
    pub(super) fn handle_own_packet(&mut self, now: Instant, packet: &[u8]) {
        if self.role() != Role::Idle || self.room.connections.peers.find(Address::LOCAL, packet).is_some() {
            self.handle_packet(now, Address::LOCAL, packet);
        }
    }

    /// The next packet for the node's own session, ahead of its turn.
    pub(super) fn poll_local<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let Room { now, connections, rounds, log, members, .. } = self.room_at(now);
        if rounds.has_inputs {
            rounds.begin(0, (log, members), connections);
        }
        let len = connections.transmit(
            *now,
            &log.store,
            connections.peers.at(Address::LOCAL, None)? as u8,
            buffer,
        )?;
        Some(connections.peers.traffic.count_sent(buffer, len))
    }

    #[inline(never)]
    pub(crate) fn poll_broadcast(&mut self, key: &BroadcastKey, buffer: &mut [u8]) -> Option<usize> {
        let Room { connections, log, members, .. } = &mut self.room;
        connections.broadcast((log, members), key, buffer)
    }

    /// How many seats' players are heard, and how many seats a newcomer could have, counting those of the silent.
    pub(crate) fn census(&self) -> (u8, u8) {
        let Room { members, connections, log, lifecycle, .. } = &self.room;
        let is_heard = |peer: u8| {
            connections.peers.is_open(peer.into())
                && connections.peers.connection(peer.into()).is_some_and(|it| it.is_heard())
        };
        let players = members.seats(|peer, _| is_heard(peer)).len();
        let is_open = lifecycle.check_open(true, log).is_ok();
        (players, if is_open { log.room.params.seats.saturating_sub(players) } else { 0 })
    }
}

summary!(Relay<'_>, |it| frame: it.frame(), peers: it.peers().count());

//! The server's side.

mod audit;
mod broadcast;
mod connections;
mod events;
mod roster;

use self::audit::Audit;
use self::connections::{ClientState, Connections, GateHost};
use self::roster::Roster;
use super::kinds::KindTable;
use super::queue::ActionQueue;
use super::wire::{HELLO_BYTES, version_1_refusal};
use super::{
    ActionId, CallError, ClientId, CloseReason, ConfigError, List, MAX_PACKET_BYTES, MIN_PACKET_BYTES,
    ServerConfig, Traffic,
};
use crate::mem::{Arena, clamped_mut, copy, total};
use crate::net::{self, Address, Admission, Applicant, Connection, ENTROPY_BYTES, Gate, Random};
use crate::time::{ClockSync, Duration, Instant};

/// Validates and forwards the actions of many [`Client`](super::Client)s, and keeps their clocks, lists and status
/// tables.
///
/// On each pass of your loop, with a monotonic clock:
///
/// 1. pass every packet that came to [`handle_packet`](Self::handle_packet);
/// 2. drain [`poll_event`](Self::poll_event), and answer each request;
/// 3. drain [`poll_transmit`](Self::poll_transmit);
/// 4. sleep until a packet comes or [`next_deadline`](Self::next_deadline).
pub struct Server<'m> {
    kinds: KindTable<'m>,
    settings: Settings,
    gate: Gate<'m>,
    /// An answer to a client of wire version 1.
    old_refusal: Option<(Address, [u8; 6])>,
    connections: Connections<'m>,
    roster: Roster<'m>,
    audit: Audit<'m>,
    /// Accepted actions that have not started.
    scheduled: ActionQueue<'m>,
    /// The server's own for single clients. They are apart, so that a joiner's world takes nobody else's place.
    private: ActionQueue<'m>,
    /// The id of the server's next action, and the start of its last verified one.
    next_id: ActionId,
    last_start: Instant,
    /// Whose turn it is, so that every client is served alike.
    reading: u16,
    writing: u16,
    /// The time of the last poll.
    polled: Instant,
}

struct Settings {
    spare_lead: Duration,
    max_lead: Duration,
    max_age: Duration,
    /// The time that one message costs its sender.
    message_cost: Duration,
    /// A detoured action comes once for each peer, and costs a share each time.
    detour_cost: Duration,
}

impl ServerConfig<'_> {
    /// The size of the block that [`Server::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        let rules = &self.rules;
        total(&[
            KindTable::memory(rules),
            Gate::memory(&self.gate, HELLO_BYTES),
            Connections::memory(self),
            Roster::memory(rules),
            Audit::memory(rules),
            ActionQueue::memory(self.scheduled_actions as usize, rules.payload_bytes, 0),
            ActionQueue::memory(self.private_actions(), rules.payload_bytes, 0),
        ])
    }
}

impl<'m> Server<'m> {
    /// A server with no clients. `memory` must hold [`ServerConfig::memory_bytes`]. Keys and challenges come from
    /// `entropy`, which must be random and new for each server.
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

    pub(crate) fn new_in(
        config: &ServerConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        mut arena: Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        let needed = config.memory_bytes();
        arena.holds(needed).then_some(()).ok_or(ConfigError::Memory { needed })?;
        let (rules, arena) = (&config.rules, &mut arena);
        let cost = 1_000_000 / u32::from(config.max_message_rate).max(1);
        let (kinds, mut random) = (KindTable::new(rules, arena), Random::new(entropy));
        Ok(Self {
            settings: Settings {
                spare_lead: config.spare_lead,
                max_lead: config.max_lead,
                max_age: config.max_age,
                message_cost: Duration::from_micros(cost.into()),
                detour_cost: Duration::from_micros((cost / u32::from(rules.clients).max(1)).into()),
            },
            gate: Gate::new(arena, &config.gate, (HELLO_BYTES, Some(config.name)), &mut random),
            old_refusal: None,
            connections: Connections::new(arena, config, kinds.fingerprint, random),
            kinds,
            roster: Roster::new(config, arena),
            audit: Audit::new(config, arena),
            scheduled: ActionQueue::new(config.scheduled_actions.into(), rules.payload_bytes, 0, arena),
            private: ActionQueue::new(config.private_actions(), rules.payload_bytes, 0, arena),
            next_id: ActionId(0),
            last_start: Instant::ZERO,
            reading: 0,
            writing: 0,
            polled: Instant::ZERO,
        })
    }

    /// The public key, which clients can pin to authenticate this server.
    #[cfg(feature = "encryption")]
    pub fn public_key(&self) -> net::PublicKey {
        self.gate.public_key()
    }

    /// Sets the Unix time in seconds, to check connect tokens' expiry. Until it is set, all tokens count as expired.
    pub fn set_unix_time(&mut self, now: Instant, seconds: u64) {
        self.gate.set_unix_time(now, seconds);
    }

    /// Handles a packet from any address. Admits any client that has the same rules and the key. If it is a datagram,
    /// returns its sender and the game's bytes, which are decrypted into `packet`.
    pub fn handle_packet<'p>(
        &mut self,
        now: Instant,
        from: Address,
        packet: &'p mut [u8],
    ) -> Option<(ClientId, &'p [u8])> {
        self.handle_packet_screened(now, from, packet, |_, _| Admission::Admit)
    }

    /// The same, and asks `screen` about each such client, with the id that it would get.
    pub fn handle_packet_screened<'p>(
        &mut self,
        now: Instant,
        from: Address,
        packet: &'p mut [u8],
        mut screen: impl FnMut(ClientId, &Applicant<'_>) -> Admission,
    ) -> Option<(ClientId, &'p [u8])> {
        if let Some(index) = self.connections.peers.find(from, packet) {
            let (client, mut scratch) = (ClientId(index as u16), None);
            let len = self.connections.receive(now, client, (packet, &mut scratch))?.len();
            return Some((client, net::datagram_in(packet, &scratch, len)));
        }
        if let Some(refusal) = version_1_refusal(packet) {
            self.gate.traffic.count_received(packet.len());
            self.old_refusal = Some((from, refusal));
            return None;
        }
        let mut host =
            GateHost { now, connections: &mut self.connections, screen: &mut screen, returned: None };
        self.gate.handle_packet(now, from, packet, &mut host);
        if let Some(client) = host.returned {
            self.roster.reintroduce(client);
            self.audit.forget(client);
        }
        None
    }

    /// Writes a packet that carries the game's own bytes, such as PDUs, into `buffer`, and returns it with where it
    /// goes. Send it yourself: it is not queued or resent.
    pub fn write_datagram<'b>(
        &mut self,
        client: ClientId,
        bytes: &[u8],
        buffer: &'b mut [u8],
    ) -> Result<(Address, &'b [u8]), CallError> {
        let address = self.address(client).ok_or(CallError::NotFound)?;
        let connection = self.connections.peers.connection_mut(client.index()).ok_or(CallError::NotFound)?;
        let len = super::streams::write_datagram(connection, bytes, buffer)?;
        Ok((address, self.connections.peers.traffic.count_sent(buffer, len)))
    }

    /// A packet that `write` makes on a client's connection.
    pub(crate) fn write_with<'b>(
        &mut self,
        (now, client): (Instant, ClientId),
        buffer: &'b mut [u8],
        write: impl FnOnce(&mut Connection, &mut [u8]) -> Option<usize>,
    ) -> Option<(Address, &'b [u8])> {
        let address = self.address(client).filter(|_| self.connections.state(client) == ClientState::Open)?;
        self.connections.advance(now, client);
        let len = write(self.connections.peers.connection_mut(client.index())?, buffer)?;
        Some((address, self.connections.peers.traffic.count_sent(buffer, len)))
    }

    /// Writes the next packet into `buffer`, and returns it with where it goes. The buffer's length is the packet limit;
    /// below [`MIN_PACKET_BYTES`] nothing is sent.
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        (buffer.len() >= MIN_PACKET_BYTES).then_some(())?;
        if self.gate.has_answer() {
            return self.gate.poll_transmit(buffer);
        } else if let Some((to, refusal)) = self.old_refusal.take() {
            let len = copy(buffer, &refusal);
            return Some((to, self.gate.traffic.count_sent(buffer, len)));
        }
        let buffer = clamped_mut(buffer, 0, MAX_PACKET_BYTES);
        let (client, len) = self.round_robin(self.writing).find_map(|client| {
            if self.connections.state(client) == ClientState::Open {
                self.roster.update(now, client, &mut self.connections);
                self.audit.challenge(now, client, &mut self.connections);
            }
            Some((client, self.connections.transmit(now, client, buffer)?))
        })?;
        self.writing = client.0;
        Some((
            self.connections.peers.address(client.index())?,
            self.connections.peers.traffic.count_sent(buffer, len),
        ))
    }

    /// When to poll again, if no packet comes first. It may be in the past.
    pub fn next_deadline(&self) -> Instant {
        let start = self.queue(self.is_private_next()).get(0).map_or(Instant::MAX, |next| next.start);
        let has_answer = self.gate.has_answer() || self.old_refusal.is_some();
        if has_answer { Instant::ZERO } else { start.min(self.connections.next_deadline(self.polled)) }
    }

    /// Where a client is now.
    pub fn address(&self, client: ClientId) -> Option<Address> {
        self.connections.member(client).ok().and(self.connections.peers.address(client.index()))
    }

    /// The clients that have joined and not left.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.connections.ids().filter(|client| self.connections.member(*client).is_ok())
    }

    /// The estimate of a client's clock, and its ping.
    pub fn clock(&self, client: ClientId) -> Option<ClockSync> {
        self.connections.clock(client)
    }

    /// Sets a client's entry in every status table. Set it on [`ServerEvent::Joined`](super::ServerEvent::Joined),
    /// and no peer sees the client without it. For mutual kinds it should hold the client's address.
    pub fn set_status(&mut self, client: ClientId, status: &[u8]) -> Result<(), CallError> {
        self.connections.member(client)?;
        self.roster.set_status(client, status)
    }

    /// Puts `member` on `owner`'s local or remote list, or takes it off, and so chooses who receives `owner`'s actions.
    /// The server goes by it at once, and `owner` from its next update.
    pub fn set_listed(
        &mut self,
        owner: ClientId,
        list: List,
        member: ClientId,
        is_listed: bool,
    ) -> Result<(), CallError> {
        self.connections.member(owner)?;
        self.connections.member(member)?;
        if list == List::Global {
            return Err(CallError::NotAllowed);
        }
        self.roster.set_listed(owner, list, member, is_listed);
        Ok(())
    }

    /// Whether `member` is on one of `owner`'s lists, which also tells who should get `owner`'s PDUs.
    pub fn is_listed(&self, owner: ClientId, list: List, member: ClientId) -> bool {
        self.roster.is_listed(owner, list as u8, member)
    }

    /// Ends a client's connection. [`ServerEvent::Left`](super::ServerEvent::Left) follows.
    pub fn kick(&mut self, client: ClientId) -> Result<(), CallError> {
        self.connections.member(client)?;
        self.connections.disconnect(client, CloseReason::Kicked);
        Ok(())
    }

    /// Tells every client that the server has stopped, so that none waits for its timeout. Drain the packets afterwards.
    pub fn shut_down(&mut self) {
        self.connections.ids().for_each(|client| self.connections.disconnect(client, CloseReason::Stopped));
    }

    /// The counters, for all clients together.
    pub fn traffic(&self) -> Traffic {
        self.gate.traffic.plus(self.connections.peers.traffic)
    }

    fn queue(&self, is_private: bool) -> &ActionQueue<'m> {
        if is_private { &self.private } else { &self.scheduled }
    }

    fn queue_mut(&mut self, is_private: bool) -> &mut ActionQueue<'m> {
        if is_private { &mut self.private } else { &mut self.scheduled }
    }

    /// Whether the next action to start is a private one. The server's own keep their order across the two queues.
    fn is_private_next(&self) -> bool {
        let Some(private) = self.private.get(0) else { return false };
        self.scheduled.get(0).is_none_or(|other| {
            let is_older = other.actor().is_none() && (private.id().0.wrapping_sub(other.id().0) as i16) < 0;
            private.start < other.start || (private.start == other.start && is_older)
        })
    }

    /// Every number once, beginning with `first`.
    fn round_robin(&self, first: u16) -> impl Iterator<Item = ClientId> + use<> {
        (first..self.connections.entries.len() as u16).chain(0..first).map(ClientId)
    }
}

summary!(Server<'_>, |it| clients: it.clients().count(), traffic: it.traffic());

//! A player's side.

mod connection;
mod events;
mod peers;
mod pending;
mod switch;
#[cfg(all(test, feature = "std"))]
mod tests;

use self::connection::{Phase, SERVER, ServerLink};
use self::peers::Peers;
use self::pending::PendingActions;
use self::switch::Switch;
use super::kinds::KindTable;
use super::queue::ActionQueue;
use super::timing::CatchUp;
use super::wire::{MESSAGE_OVERHEAD, Message, Stamp, WireAction};
use super::{
    Action, ActionId, CallError, ClientConfig, ClientId, ConfigError, Datagram, Destination,
    MAX_PACKET_BYTES, MIN_PACKET_BYTES, Peer, Policy, ResumeToken, Timing, Traffic,
};
use crate::mem::{Arena, clamped_mut, total};
use crate::net::{Connection, DropReason, ENTROPY_BYTES, Header};
use crate::time::{ClockSync, Instant};

/// One player's connection to a [`Server`](super::Server), and to the other clients.
///
/// On each pass of your loop, with a monotonic clock:
///
/// 1. pass every packet that came, from the server or a peer, to [`handle_packet`](Self::handle_packet);
/// 2. call [`act`](Self::act) for what the player does;
/// 3. drain [`poll_event`](Self::poll_event), where every action starts, the player's own too;
/// 4. drain [`poll_transmit`](Self::poll_transmit);
/// 5. sleep until a packet comes or [`next_deadline`](Self::next_deadline).
pub struct Client<'m> {
    kinds: KindTable<'m>,
    catch_up: CatchUp,
    server: ServerLink<'m>,
    peers: Peers<'m>,
    pending: PendingActions<'m>,
    /// Actions from the server that have not started, on its clock.
    scheduled: ActionQueue<'m>,
    /// The halves of the cache, on the server's clock.
    decided: ActionQueue<'m>,
    served: ActionQueue<'m>,
    switch: Switch,
    next_id: ActionId,
    /// The time of the last poll.
    polled: Instant,
}

impl ClientConfig<'_> {
    /// The size of the block that [`Client::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        let rules = &self.rules;
        let cache_half = ActionQueue::memory(rules.cached(), rules.payload_bytes, 0);
        total(&[
            KindTable::memory(rules),
            ServerLink::memory(self),
            Peers::memory(self),
            PendingActions::memory(self),
            ActionQueue::memory(self.scheduled_actions as usize, rules.payload_bytes, 0),
            cache_half,
            cache_half,
        ])
    }
}

impl<'m> Client<'m> {
    /// A client that begins to connect to its server. `memory` must hold [`ClientConfig::memory_bytes`], and `entropy`
    /// must be random: its keys come from it.
    pub fn new(
        config: &ClientConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::new(memory))
    }

    /// Like [`Client::new`], but allocates its own memory.
    #[cfg(feature = "std")]
    pub fn owned(config: &ClientConfig<'_>, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::Heap)
    }

    fn new_in(
        config: &ClientConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        mut arena: Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        let needed = config.memory_bytes();
        arena.holds(needed).then_some(()).ok_or(ConfigError::Memory { needed })?;
        Ok(Self::build(config, entropy, &mut arena))
    }

    /// `config` and `arena` have been checked.
    #[inline(never)]
    pub(crate) fn build(
        config: &ClientConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Self {
        let rules = &config.rules;
        let kinds = KindTable::new(rules, arena);
        let fingerprint = kinds.fingerprint;
        Self {
            kinds,
            catch_up: CatchUp { allowed_error: config.allowed_error, percent: config.hurry_percent },
            peers: Peers::new(config, arena),
            pending: PendingActions::new(config, arena),
            scheduled: ActionQueue::new(config.scheduled_actions.into(), rules.payload_bytes, 0, arena),
            decided: ActionQueue::new(rules.cached(), rules.payload_bytes, 0, arena),
            served: ActionQueue::new(rules.cached(), rules.payload_bytes, 0, arena),
            switch: Switch::new(config),
            next_id: ActionId(0),
            polled: Instant::ZERO,
            // Last, so that it is built in place.
            server: ServerLink::new(arena, config, fingerprint, entropy),
        }
    }

    /// Handles a packet from the server or a peer, and returns the game's bytes if it is a datagram. Those are
    /// decrypted into `packet`. A packet names its sender, so its address is not needed.
    ///
    /// Datagrams come once the clock is synced. So one that the server's game sent on hearing of this client comes just
    /// before [`ClientEvent::Connected`](super::ClientEvent::Connected).
    pub fn handle_packet<'p>(&mut self, now: Instant, packet: &'p mut [u8]) -> Option<Datagram<'p>> {
        let mut scratch = None;
        let (sender, bytes) = match Header::read(packet) {
            Some(header) if !header.is_from_server => {
                let (is_linked, traffic) = (self.server.is_linked(), &mut self.server.net.traffic);
                traffic.count_received(packet.len());
                let header = is_linked.then_some(header).ok_or(DropReason::UnknownPeer);
                let result = header
                    .and_then(|it| self.peers.handle_packet(now, (it, (packet, &mut scratch)), traffic));
                let (peer, bytes) = result.inspect_err(|&reason| traffic.count_drop(reason)).ok()??;
                (Some(peer), bytes)
            }
            _ => (None, self.server.handle_packet(now, (packet, &mut scratch))?),
        };
        let len = bytes.len();
        Some(Datagram { sender, bytes: crate::net::datagram_in(packet, &scratch, len) })
    }

    /// Writes a packet that carries the game's own bytes, such as PDUs, into `buffer`. Send it yourself: it
    /// is not queued or resent, and one for a peer never goes through the server.
    pub fn write_datagram<'b>(
        &mut self,
        to: Destination,
        bytes: &[u8],
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], CallError> {
        self.id().ok_or(CallError::NotNow)?;
        let connection = match to {
            Destination::Server => &mut self.server.net.connection,
            Destination::Peer(peer) => self.peers.connection_mut(peer)?,
        };
        let len = super::streams::write_datagram(connection, bytes, buffer)?;
        Ok(self.server.net.traffic.count_sent(buffer, len))
    }

    /// A packet that `write` makes on the connection to the server.
    pub(crate) fn write_with<'b>(
        &mut self,
        buffer: &'b mut [u8],
        write: impl FnOnce(&mut Connection, &mut [u8]) -> Option<usize>,
    ) -> Option<&'b [u8]> {
        self.id()?;
        let len = write(&mut self.server.net.connection, buffer)?;
        Some(self.server.net.traffic.count_sent(buffer, len))
    }

    /// Writes the next packet into `buffer`, and returns it with where it goes. The buffer's length is the
    /// packet limit; below [`MIN_PACKET_BYTES`] nothing is sent.
    pub fn poll_transmit<'b>(
        &mut self,
        now: Instant,
        buffer: &'b mut [u8],
    ) -> Option<(Destination, &'b [u8])> {
        self.advance(now);
        (buffer.len() >= MIN_PACKET_BYTES).then_some(())?;
        let (buffer, is_linked) = (clamped_mut(buffer, 0, MAX_PACKET_BYTES), self.server.is_linked());
        if is_linked {
            self.peers.detour(now, &mut self.server.streams);
        }
        let (to, len) = match self.server.transmit(now, buffer) {
            Some(len) => (Destination::Server, len),
            None if is_linked => {
                self.peers.transmit(now, buffer).map(|(peer, len)| (Destination::Peer(peer), len))?
            }
            None => return None,
        };
        Some((to, self.server.net.traffic.count_sent(buffer, len)))
    }

    /// When to poll again, if no packet comes first. It may be in the past.
    pub fn next_deadline(&self) -> Instant {
        let own = match self.scheduled.get(0) {
            _ if !self.server.is_linked() => return self.server.next_deadline(),
            _ if self.pending.has_task() => Instant::ZERO,
            next => next.map_or(Instant::MAX, |next| self.local_time(self.polled, next.start)),
        };
        own.min(self.server.next_deadline()).min(self.peers.next_deadline())
    }

    /// Begins to leave. Go on polling until [`ClientEvent::Closed`](super::ClientEvent::Closed) and drain the packets
    /// once more: the last actions get up to two seconds to arrive.
    pub fn leave(&mut self, now: Instant) {
        self.server.leave(now);
    }

    fn advance(&mut self, now: Instant) {
        self.polled = now;
        self.server.advance(now, || self.peers.are_served());
    }

    /// Performs an action, or requests it. Do not apply it until [`ClientEvent::Start`](super::ClientEvent::Start),
    /// which under predict and mutual comes with the next poll.
    pub fn act(&mut self, now: Instant, kind: u8, payload: &[u8]) -> Result<ActionId, CallError> {
        let class = self.kinds.admit(kind, payload)?;
        let policy = self.policy(kind).ok_or(CallError::NotFound)?;
        if self.server.phase != Phase::Open {
            return Err(CallError::NotNow);
        }
        let start = self.server_time(now);
        let wire = WireAction { policy, kind, id: self.next_id, stamp: Stamp::new(start), payload };
        let (message, len) = (Message::Act(wire), payload.len().saturating_add(MESSAGE_OVERHEAD));
        let tells_server = policy != Policy::Mutual || class.is_cached();
        if !self.pending.has_space() || (tells_server && self.server.streams.remaining(SERVER) < len) {
            return Err(CallError::Full);
        }
        if policy == Policy::Mutual && !self.peers.broadcast(now, self.server.me, class.list, &message, len) {
            return Err(CallError::Full);
        }
        if tells_server {
            self.server.streams.send(SERVER, &message);
        }
        if class.is_cached() {
            self.decided.push_over(Some(self.server.me), &wire, start);
        }
        self.pending.add(self.server.me, &wire, now);
        self.next_id.0 = self.next_id.0.wrapping_add(1);
        Ok(wire.id)
    }

    /// The policy that an action of this kind would use now, which is never `Combined`.
    pub fn policy(&self, kind: u8) -> Option<Policy> {
        let policy = self.kinds.class(kind)?.policy();
        Some(if policy == Policy::Combined { self.switch.policy } else { policy })
    }

    /// This client's id, while it is connected.
    pub fn id(&self) -> Option<ClientId> {
        self.server.id()
    }

    /// The token with which a restarted client reconnects as this one, until the server gives up on it. It is a secret.
    pub fn resume_token(&self) -> Option<ResumeToken> {
        self.server.net.resume_token()
    }

    /// The code that the server's game gave, after [`CloseReason::Ticket`](super::CloseReason::Ticket).
    pub fn refusal_code(&self) -> Option<u32> {
        self.server.refusal_code
    }

    /// The estimate of the server's clock, and the ping.
    pub fn clock(&self) -> ClockSync {
        ClockSync(*self.server.connection().clock())
    }

    /// How many of this client's actions the server has yet to decide on or to start.
    pub fn unverified(&self) -> usize {
        self.pending.unverified()
    }

    /// An entry of the status table.
    pub fn peer(&self, id: ClientId) -> Option<Peer<'_>> {
        self.peers.get(id)
    }

    /// The status table, which includes this client.
    pub fn peers(&self) -> impl Iterator<Item = Peer<'_>> {
        self.peers.ids().filter_map(|id| self.peers.get(id))
    }

    /// The cache that the server challenges: this client's last unimportant actions, then the last actions that
    /// the server sent, each oldest first.
    #[doc(hidden)]
    pub fn cache(&self) -> impl Iterator<Item = Action<'_>> {
        [&self.decided, &self.served].into_iter().flat_map(move |half| {
            half.iter().map(move |entry| {
                let start = self.local_time(self.polled, entry.start);
                half.action(&entry, Timing::punctual(start, self.kinds.duration(entry.kind)))
            })
        })
    }

    /// The counters, for the server and the peers together.
    pub fn traffic(&self) -> Traffic {
        self.server.net.traffic
    }

    /// What the server's clock reads when this machine's reads `time`: the time to put in PDUs. It holds from the
    /// first datagram or [`ClientEvent::Connected`](super::ClientEvent::Connected) on, and each pong may move it a
    /// little either way.
    pub fn server_time(&self, time: Instant) -> Instant {
        self.server.connection().clock().remote_time(time).unwrap_or(time)
    }

    /// A time on the server's clock, on ours.
    fn local_time(&self, now: Instant, time: Instant) -> Instant {
        now.offset_by(time.offset_from(self.server_time(now)))
    }
}

summary!(Client<'_>, |it| id: it.id(), unverified: it.unverified());

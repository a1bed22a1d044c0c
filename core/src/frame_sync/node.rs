//! A player's machine in a room that the players host themselves.

use super::config::RoomConfig;
use super::error::ConfigError;
use super::game::Game;
use super::relay::{ANNOUNCEMENT, PUNCH, Relay, RelayConfig, Role};
use super::session::{Migration, Part, Session, SessionConfig};
use crate::features::{CLUSTER, ENCRYPTION};
use crate::mem::{Arena, total};
use crate::net::{self, Address, ENTROPY_BYTES, GateConfig, Header, PrivateKey, Random, Traffic};
use crate::time::Instant;

/// For packets from a node's own relay to its session. A longer round goes on in the caller's buffer.
const LOCAL_PACKET_BYTES: usize = if ENCRYPTION { 512 } else { 32 };

/// The settings of a [`Node`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct NodeConfig<'a> {
    /// The session's settings.
    pub session: SessionConfig<'a>,
    /// The settings of its relay, for when it hosts. The room, name and key here are ignored: the session's apply.
    pub relay: RelayConfig<'a>,
    /// Whether this node may become the host. That needs memory for a relay, and exactly the same rules as the first
    /// host, but for the game's `settings`. Default true.
    pub may_host: bool,
    /// Whether all players share one channel, so that they must take turns to send. Default false.
    pub shared_medium: bool,
}

impl<'a> NodeConfig<'a> {
    /// The defaults for one player.
    pub const fn new(room: RoomConfig<'a>) -> Self {
        Self {
            session: SessionConfig::new(room),
            relay: RelayConfig::new(room),
            may_host: true,
            shared_medium: false,
        }
    }

    #[cfg_attr(target_os = "none", inline(always))]
    const fn session_config(&self) -> SessionConfig<'a> {
        let part = if self.may_host { Part::Heir } else { Part::Follower };
        SessionConfig { part, shared_medium: self.shared_medium, ..self.session }
    }

    #[cfg_attr(target_os = "none", inline(always))]
    const fn relay_config(&self) -> RelayConfig<'a> {
        let SessionConfig { room, room_name: name, key, .. } = self.session;
        let gate = GateConfig { shared_medium: self.shared_medium, ..self.relay.gate };
        RelayConfig { room, name, key, gate, migrates: true, ..self.relay }
    }

    /// In firmware it is inlined, so that the checks of a constant fold away.
    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn check(&self, arena: &Arena<'_>) -> Result<(), ConfigError> {
        self.session_config().check()?;
        if self.may_host {
            self.relay_config().check()?;
        }
        ConfigError::check_memory(arena, self.memory_bytes())
    }

    /// The size of the block that a [`Node`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[
            self.session_config().memory_bytes(),
            if self.may_host { self.relay_config().memory_bytes() } else { 0 },
        ])
    }
}

/// A [`Session`], and a [`Relay`] that it runs or is ready to run. If the host is lost, the other nodes choose a new one
/// and play on. Everyone in the room learns a node's address.
///
/// Its loop is a session's, with an address on each packet:
///
/// 1. [`handle_packet`](Self::handle_packet) for every packet that has arrived;
/// 2. set the input on [`session_mut`](Self::session_mut);
/// 3. [`update`](Self::update), or [`advance`](Self::advance) and then the session's requests;
/// 4. [`poll_transmit`](Self::poll_transmit) and the session's events until `None`;
/// 5. draw, or sleep until a packet or [`next_deadline`](Self::next_deadline).
///
/// A host that [leaves](Session::leave) hands the room over before its session closes.
#[doc(alias = "host migration", alias = "listen server")]
pub struct Node<'m> {
    session: Session<'m>,
    relay: Option<Relay<'m>>,
    /// The session has had a packet from this node's own relay since it was last advanced.
    news_at: Option<Instant>,
}

#[cfg(feature = "std")]
impl Node<'static> {
    /// Like [`Node::new`], but allocates its own memory.
    pub fn owned(
        config: &NodeConfig<'_>,
        host: Option<Address>,
        entropy: [u8; ENTROPY_BYTES],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, host, entropy, &mut Arena::Heap)
    }
}

impl<'m> Node<'m> {
    /// A node that joins the room at `host`, or with `None`, hosts a new one.
    ///
    /// `entropy` must be random and new for each run. `memory` must hold [`NodeConfig::memory_bytes`].
    pub fn new(
        config: &NodeConfig<'_>,
        host: Option<Address>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, host, entropy, &mut Arena::new(memory))
    }

    fn new_in(
        config: &NodeConfig<'_>,
        host: Option<Address>,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Result<Self, ConfigError> {
        if host.is_none() && !config.may_host {
            return Err(ConfigError::Credentials("a node that may not host needs a host's address"));
        }
        config.check(arena)?;
        let mut node = Self::build(config, host.unwrap_or(Address::LOCAL), entropy, arena);
        node.relay.iter_mut().filter(|_| host.is_none()).for_each(Relay::host);
        Ok(node)
    }

    /// `config` and `arena` have been checked. Each part is built out of line, and so in place.
    #[inline(never)]
    pub(crate) fn build(
        config: &NodeConfig<'_>,
        host: Address,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Self {
        let mut random = Random::new(entropy);
        let private_key = config.relay.gate.private_key.unwrap_or(PrivateKey::from_bytes(random.seed()));
        Self {
            session: Self::build_session(config, (private_key, host), &mut random, arena),
            relay: Self::build_relay(config, private_key, &mut random, arena),
            news_at: None,
        }
    }

    #[inline(never)]
    fn build_session(
        config: &NodeConfig<'_>,
        (private_key, host): (PrivateKey, Address),
        random: &mut Random,
        arena: &mut Arena<'m>,
    ) -> Session<'m> {
        Session::of_node(
            &SessionConfig { private_key, ..config.session_config() },
            host,
            random.seed(),
            arena,
        )
    }

    #[inline(never)]
    fn build_relay(
        config: &NodeConfig<'_>,
        private_key: PrivateKey,
        random: &mut Random,
        arena: &mut Arena<'m>,
    ) -> Option<Relay<'m>> {
        let mut relay = config.relay_config();
        relay.gate.private_key = Some(private_key).filter(|_| ENCRYPTION);
        if config.may_host { Some(Relay::build(&relay, random.seed(), arena)) } else { None }
    }

    /// The session, for its status, roster, frames and statistics.
    pub fn session(&self) -> &Session<'m> {
        &self.session
    }

    /// The session, for inputs, commands, requests, events and the lobby. Packets and the time go through the node.
    pub fn session_mut(&mut self) -> &mut Session<'m> {
        &mut self.session
    }

    /// The relay, while this node hosts.
    pub fn relay(&self) -> Option<&Relay<'m>> {
        self.relay.as_ref().filter(|relay| relay.role() == Role::Hosting)
    }

    /// The relay, for its events and for calls such as `kick`. Pass packets and the time through the node.
    pub fn relay_mut(&mut self) -> Option<&mut Relay<'m>> {
        self.relay.as_mut().filter(|relay| relay.role() == Role::Hosting)
    }

    /// Where the session's relay is, unless it is this node's own.
    pub fn host(&self) -> Option<Address> {
        self.cluster_node().or(Some(self.session.migration()?.relay)).filter(|&relay| relay != Address::LOCAL)
    }

    fn cluster_node(&self) -> Option<Address> {
        self.session.node_address()?.parse::<core::net::SocketAddr>().ok().map(Address::from)
    }

    /// Packet and byte counters for the session and the relay, including their traffic with each other.
    pub fn traffic(&self) -> Traffic {
        self.relay.iter().fold(self.session.traffic(), |traffic, relay| traffic.plus(relay.traffic()))
    }

    fn role(&self) -> Role {
        self.relay.as_ref().map_or(Role::Idle, Relay::role)
    }

    pub(crate) fn migration(&self) -> Option<&Migration<'m>> {
        self.session.migration()
    }

    /// Begins to join the room at `host`, or with `None`, to host a new one. A room elsewhere goes on until that has worked.
    pub(crate) fn switch_to(&mut self, now: Instant, host: Option<Address>) {
        if host.is_none() {
            self.relay.iter_mut().for_each(Relay::host);
        }
        self.session.switch_to(now, host.unwrap_or(Address::LOCAL));
    }

    /// Handles any received packet. Those that are for neither the session nor the relay are dropped.
    pub fn handle_packet(&mut self, now: Instant, from: Address, packet: &[u8]) {
        self.handle_packet_screened(now, from, packet, |_| net::Admission::Admit);
    }

    /// The same, and while this node hosts, asks `screen` about each new client as [`Relay::handle_packet_screened`]
    /// does.
    pub fn handle_packet_screened(
        &mut self,
        now: Instant,
        from: Address,
        packet: &[u8],
        screen: impl FnOnce(&super::Applicant<'_>) -> net::Admission,
    ) {
        let is_called = |it: &Migration<'_>| {
            self.cluster_node().map_or(it.relay == from || it.target() == Some(from), |node| node == from)
        };
        let is_from_server = net::is_from_server(packet) || (CLUSTER && net::is_redirect(packet));
        if from == Address::LOCAL || packet == PUNCH {
            return;
        } else if packet == ANNOUNCEMENT {
            return self.session.handle_announcement(now, from);
        } else if is_from_server && self.migration().is_some_and(is_called) {
            self.session.handle_packet(now, packet);
            return self.follow_session(now);
        }
        match self
            .relay
            .as_mut()
            .filter(|it| it.role() != Role::Idle && !self.session.is_direct(from, packet))
        {
            Some(relay) => relay.handle_packet_screened(now, from, packet, screen),
            None => self.session.handle_direct(now, from, packet),
        }
    }

    /// Advances to `now`, and calls `game` to save, load and step as needed.
    pub fn update(&mut self, now: Instant, game: &mut (impl Game + ?Sized)) {
        self.advance(now);
        while let Some(request) = self.session.poll_request() {
            request.serve(game);
        }
    }

    /// Advances to `now`. Afterwards, drain the session's requests and then the packets.
    pub fn advance(&mut self, now: Instant) {
        if self.role() != Role::Idle {
            self.advance_relay(now);
        }
        self.news_at = None;
        self.session.advance(now);
        self.follow_session(now);
    }

    /// The session gets the relay's news first, or a host would see its guests' inputs a rendered frame late.
    #[inline(never)]
    fn advance_relay(&mut self, now: Instant) {
        let (Some(relay), mut buffer) = (&mut self.relay, [0; LOCAL_PACKET_BYTES]) else { return };
        relay.advance(now);
        if let Some(packet) = relay.poll_local(now, &mut buffer) {
            self.session.handle_packet(now, packet);
        }
        let is_probing = relay.has_lost_guests();
        self.session.migration_mut().into_iter().for_each(|migration| migration.is_probing = is_probing);
    }

    /// Has the relay stand for election or step down, as the session's search goes.
    #[inline(never)]
    fn follow_session(&mut self, now: Instant) {
        let (Some(relay), Some(migration)) = (&mut self.relay, self.session.migration()) else { return };
        let (target, is_local) = (migration.target(), migration.relay == Address::LOCAL);
        match relay.role() {
            Role::Idle if migration.is_standing() && target.is_some() => {
                let tail = &migration.tail;
                let seat = self.session.seats().lowest().unwrap_or(0);
                let Some(lineage) = tail.lineage() else { return };
                let bytes = tail.from(lineage.end.offset.wrapping_sub(tail.len())).unwrap_or_default();
                relay.stand(now, (self.session.room(), &migration.directory, seat), (lineage, bytes));
            }
            Role::Electing if !migration.is_standing() => relay.resign(),
            Role::Hosting if !is_local && target != Some(Address::LOCAL) => relay.resign(),
            // Two hosts that connect to each other must not both be let in.
            _ => relay.ignore_newcomers(migration.is_switching() && target != Some(Address::LOCAL)),
        }
    }

    /// The next packet and where it goes, written into `buffer`, which should hold [`SessionConfig::packet_bytes`]. Send them
    /// all from one socket.
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        loop {
            if let Some(packet) = self.session.poll_transmit(now, buffer) {
                let migration = self.session.migration()?;
                let to =
                    migration.target().filter(|_| Header::read(packet).is_none()).unwrap_or(migration.relay);
                let (to, len) = (self.cluster_node().unwrap_or(to), packet.len());
                if to != Address::LOCAL {
                    return Some((to, buffer.get(..len)?));
                } else if let Some(relay) = &mut self.relay {
                    relay.handle_own_packet(now, packet);
                }
            } else if let Some((to, len)) =
                self.session.poll_direct(now, buffer).map(|(to, it)| (to, it.len()))
            {
                return Some((to, buffer.get(..len)?));
            } else {
                let (to, packet) = self.relay.as_mut()?.poll_transmit(now, buffer)?;
                let len = packet.len();
                if to != Address::LOCAL {
                    return Some((to, buffer.get(..len)?));
                } else if self.relay.as_ref().is_some_and(Relay::may_answer_own) {
                    self.session.handle_packet(now, packet);
                    self.news_at = Some(now);
                }
            }
        }
    }

    /// When to call [`Node::advance`] again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        let relay = self.relay.as_ref().filter(|relay| relay.role() != Role::Idle).map(Relay::next_deadline);
        relay.into_iter().chain(self.news_at).fold(self.session.next_deadline(), Instant::min)
    }
}

summary!(Node<'_>, |it| session: it.session(), host: it.host());

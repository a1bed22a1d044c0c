//! A session with the system's clock, random numbers and a socket around it.

use std::net::SocketAddr;
use std::{fmt, io};

use tickwire::frame_sync::{
    Admission, Applicant, CloseReason, Game, LeaveReason, MAX_PACKET_BYTES, Node, NodeConfig, Relay,
    RelayEvent, Session, SessionConfig, Status,
};
use tickwire::sim::LinkProfile;
use tickwire::time::Instant;

use super::address::{connect, invalid, listen_address, take_key, udp_part};
use super::endpoint::Endpoint;
use super::network::{Network, TURN_PACKETS};
use super::transport::Transport;
use super::udp::{Udp, canonical};
use crate::clock::Clock;
use crate::udp::{UdpSocket, resolve};

/// A [`Session`] in a room: on a [dedicated relay](Self::connect), on [this machine](Self::host), or at [another
/// player's](Self::join).
///
/// On each pass of the game loop, set the input on [`session_mut`](Self::session_mut), call [`update`](Self::update),
/// and then draw or [`wait`](Self::wait). Dropping it does not notify the room, so its seats stay open to a resume
/// token until the room's timeout; [`leave`](Self::leave) gives them up.
pub struct Client {
    endpoint: Endpoint,
    network: Network,
    /// Where it was told that the room is.
    address: Option<String>,
    /// Of a node's socket.
    local: Option<SocketAddr>,
    clock: Clock,
}

impl Client {
    /// Starts to connect to a relay, at any address that [`connect`] takes. A public key before the host, as in
    /// `KEY@HOST:PORT`, is [pinned](SessionConfig::relay_key). It follows its room through a cluster, but not to another
    /// player, so use [`Client::join`] for a room that a player hosts.
    ///
    /// # Errors
    ///
    /// Those of [`take_key`], [`connect`] and [`Client::over`]. The relay's answer comes later, from [`Client::update`].
    pub fn connect(address: &str, config: &SessionConfig<'_>) -> io::Result<Self> {
        let mut config = *config;
        let address = take_key(address, &mut config.relay_key)?;
        let client = Self::over(connect(&address)?, &config)?;
        Ok(Self { address: Some(address), ..client })
    }

    /// Starts to connect over a transport of your own. [`SessionConfig::direct_inputs`] does nothing unless the transport
    /// [can reach other players](Transport::enable_direct).
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) around a [`ConfigError`](tickwire::frame_sync::ConfigError). Any other kind if the system gives no
    /// randomness, or no socket for direct inputs.
    pub fn over(mut transport: Box<dyn Transport + Send>, config: &SessionConfig<'_>) -> io::Result<Self> {
        let mut config = *config;
        config.direct_inputs = config.direct_inputs && transport.enable_direct()?;
        config.follows_cluster = transport.can_follow() && config.can_follow_cluster();
        let session = Session::owned(&config, crate::entropy()?).map_err(invalid)?;
        Self::new(Endpoint::Session(session), transport)
    }

    /// Hosts a new room on UDP, and plays in it. Those who [`join`](Self::join) play on if this player leaves or
    /// crashes.
    ///
    /// `7777` takes players on this machine only, `0.0.0.0:7777` those on any IPv4 network, and `[::]:7777`
    /// those on IPv6 too. With port 0, [`local_addr`](Self::local_addr) tells which port it got.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) if the address has another form, or around a
    /// [`ConfigError`](tickwire::frame_sync::ConfigError). Any other kind if the address cannot be bound.
    #[doc(alias = "listen server")]
    pub fn host(address: &str, config: &NodeConfig<'_>) -> io::Result<Self> {
        Self::of_node(UdpSocket::bind(listen_address(address)?)?, config, None)
    }

    /// Starts to join a room, and survives the loss of its host: this client follows the new host, or [becomes the
    /// host](NodeConfig::may_host). The other players learn its address, and its socket is open to them.
    ///
    /// It takes the addresses of [`Client::connect`], and plays on a dedicated relay just the same. Over TCP and
    /// WebSocket it is that call.
    ///
    /// # Errors
    ///
    /// Those of [`Client::connect`].
    #[doc(alias = "host migration")]
    pub fn join(address: &str, config: &NodeConfig<'_>) -> io::Result<Self> {
        let mut config = *config;
        let address = take_key(address, &mut config.session.relay_key)?;
        let Some(place) = udp_part(&address) else { return Self::connect(&address, &config.session) };
        let host = canonical(resolve(place)?);
        config.session.follows_cluster = config.session.can_follow_cluster();
        let client = Self::of_node(UdpSocket::bind_for(host)?, &config, Some(host))?;
        Ok(Self { address: Some(address), ..client })
    }

    fn of_node(socket: UdpSocket, config: &NodeConfig<'_>, host: Option<SocketAddr>) -> io::Result<Self> {
        let node = Node::owned(config, host.map(Into::into), crate::entropy()?).map_err(invalid)?;
        let local = Some(socket.local_addr()?);
        Ok(Self { local, ..Self::new(Endpoint::of_node(node), Box::new(Udp::open_to_all(socket)?))? })
    }

    fn new(endpoint: Endpoint, transport: Box<dyn Transport + Send>) -> io::Result<Self> {
        Ok(Self {
            endpoint,
            network: Network::new(transport)?,
            address: None,
            local: None,
            clock: Clock::start(),
        })
    }

    /// Reads the waiting packets, calls `game` to save, load and step as needed, and sends. It never blocks. A host's
    /// room runs only in these calls.
    ///
    /// # Errors
    ///
    /// [`Closed`], from then on, once the session has closed for any reason but its own [`Session::leave`].
    pub fn update(&mut self, game: &mut (impl Game + ?Sized)) -> Result<Status, Closed> {
        self.run(self.clock, game)
    }

    /// Like [`update`](Self::update), for a game with a clock of its own, or a test on virtual time. This client's clock
    /// runs on from `now`.
    ///
    /// # Errors
    ///
    /// Those of [`update`](Self::update).
    pub fn update_at(&mut self, now: Instant, game: &mut (impl Game + ?Sized)) -> Result<Status, Closed> {
        self.clock = Clock::start_at(now);
        self.run(Clock::stopped_at(now), game)
    }

    fn run(&mut self, clock: Clock, game: &mut (impl Game + ?Sized)) -> Result<Status, Closed> {
        self.advance_by(clock);
        while let Some(request) = self.session_mut().poll_request() {
            request.serve(game);
        }
        self.send_by(clock)
    }

    /// The first part of [`update`](Self::update), for a game that serves [requests](Session::poll_request) itself. Drain
    /// them next, and then call [`send`](Self::send).
    pub fn advance(&mut self) {
        self.advance_by(self.clock);
    }

    /// The last part of [`update`](Self::update).
    ///
    /// # Errors
    ///
    /// Those of [`update`](Self::update).
    pub fn send(&mut self) -> Result<Status, Closed> {
        self.send_by(self.clock)
    }

    fn advance_by(&mut self, clock: Clock) {
        let Self { endpoint, network: Network { transport, incoming, .. }, .. } = self;
        endpoint.begin_update(clock.now());
        for _ in 0..TURN_PACKETS {
            let Some((from, packet)) = transport.receive_any() else { break };
            if !(endpoint.is_relayed(from) && incoming.take(clock.now(), from, packet)) {
                endpoint.handle_packet(clock.now(), from, packet);
            }
        }
        incoming.release(clock.now(), |from, packet| endpoint.handle_packet(clock.now(), from, packet));
        endpoint.advance(clock.now());
    }

    fn send_by(&mut self, clock: Clock) -> Result<Status, Closed> {
        let Self { endpoint, network, .. } = self;
        network.transport.follow(endpoint.session().node_address());
        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some((to, len)) = endpoint.poll_transmit(clock.now(), &mut buffer) {
            if endpoint.is_relayed(to) {
                network.send(clock.now(), to, &buffer[..len]);
            } else {
                network.send_unimpaired(to, &buffer[..len]);
            }
        }
        network.flush(clock.now());
        self.status()
    }

    /// What the last [`update`](Self::update) returned.
    ///
    /// # Errors
    ///
    /// Those of [`update`](Self::update).
    pub fn status(&self) -> Result<Status, Closed> {
        match self.session().status() {
            Status::Closed(reason) if reason != CloseReason::Left(LeaveReason::Quit) => {
                let trouble = self.network.transport.trouble().filter(|_| reason == CloseReason::NoAnswer);
                let relay = self.host_addr().map(|host| host.to_string()).or(self.address.clone());
                Err(Closed { reason, relay, trouble: trouble.map(io::Error::to_string) })
            }
            status => Ok(status),
        }
    }

    /// When to update again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        self.endpoint.next_deadline().min(self.network.next_deadline())
    }

    /// Sleeps until there is something to update: a tick, or a packet. Once the session is closed it returns at once.
    pub fn wait(&mut self) {
        self.wait_until(Instant::MAX);
    }

    /// Like [`wait`](Self::wait), but not past `limit`, such as the time of the next rendered frame.
    pub fn wait_until(&mut self, limit: Instant) {
        if !matches!(self.session().status(), Status::Closed(_)) {
            self.network.wait(self.clock.now(), self.endpoint.next_deadline().min(limit));
        }
    }

    /// Leaves the room, and blocks until the relay has heard of it: a round trip, and at most 3 s. A host hands the room
    /// over in that time, and nobody is rewound.
    ///
    /// # Errors
    ///
    /// [`Closed`] if the session closed for another reason first.
    pub fn leave(&mut self, game: &mut (impl Game + ?Sized)) -> Result<(), Closed> {
        self.session_mut().leave();
        while !matches!(self.update(game)?, Status::Closed(_)) {
            self.wait();
        }
        Ok(())
    }

    /// The time on this client's clock, for [`Session::blend`] and [`Session::countdown`].
    pub fn now(&self) -> Instant {
        self.clock.now()
    }

    /// The session, for its status, roster, frames and statistics.
    pub fn session(&self) -> &Session<'static> {
        self.endpoint.session()
    }

    /// The session, for inputs, commands, events and the lobby.
    pub fn session_mut(&mut self) -> &mut Session<'static> {
        self.endpoint.session_mut()
    }

    /// Adds simulated latency and loss to the real network, in each direction; `None` removes them. It applies to the
    /// packets to and from the relay, and on a host to all.
    #[doc(alias = "network simulator", alias = "fake lag")]
    pub fn impair(&mut self, link: Option<LinkProfile>) {
        self.network.impair(link);
    }
}

/// For a client that [hosts](Self::host) or has [joined](Self::join), and so may become the host.
impl Client {
    /// Its socket's address, where new players join while it hosts.
    pub fn local_addr(&self) -> Option<SocketAddr> {
        self.local
    }

    /// Where its room is now, unless it hosts that.
    pub fn host_addr(&self) -> Option<SocketAddr> {
        self.endpoint.node()?.host()?.to_socket()
    }

    /// Its relay while it hosts, for the peers, the public key, or a [`Tap`](tickwire::frame_sync::Tap).
    pub fn relay(&self) -> Option<&Relay<'static>> {
        self.endpoint.node()?.relay()
    }

    /// Its relay while it hosts, for calls such as `kick`. Read the relay's events with
    /// [`poll_relay_event`](Self::poll_relay_event).
    pub fn relay_mut(&mut self) -> Option<&mut Relay<'static>> {
        self.endpoint.hosting()?.node.relay_mut()
    }

    /// The next event of its own relay. Reading them is optional: the latest 256 are kept.
    pub fn poll_relay_event(&mut self) -> Option<RelayEvent> {
        self.endpoint.hosting()?.events.pop_front()
    }

    /// Sets a callback, `screen`, that decides on each new client from another machine whenever this client hosts, as
    /// [`Relay::handle_packet_screened`] does. Set it on every player, since any of them may become the host.
    pub fn screen(&mut self, screen: impl FnMut(&Applicant<'_>) -> Admission + Send + 'static) {
        if let Some(hosting) = self.endpoint.hosting() {
            hosting.screen = Box::new(screen);
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("session", self.session())
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}

/// A [`Client`] was refused, was removed, or lost its relay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closed {
    reason: CloseReason,
    relay: Option<String>,
    /// The socket's last error, if that explains the reason.
    trouble: Option<String>,
}

impl Closed {
    /// Why the client closed.
    pub fn reason(&self) -> CloseReason {
        self.reason
    }
}

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        if let (CloseReason::NoAnswer, Some(relay)) = (self.reason, &self.relay) {
            write!(f, " at {relay}")?;
        }
        self.trouble.iter().try_for_each(|trouble| write!(f, ": {trouble}"))
    }
}

impl std::error::Error for Closed {}

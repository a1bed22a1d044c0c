//! A replication client on a socket, or beside its own server.

use std::ops::{Deref, DerefMut};
use std::{fmt, io};

use tickwire::sim::LinkProfile;
use tickwire::state_sync::replication::{self, ClientConfig, MAX_PACKET_BYTES};
use tickwire::time::Instant;

use super::LINGER;
use super::server::{Server, host_address};
use crate::client::{Network, Transport, Udp, invalid, take_key, udp_part};
use crate::clock::Clock;

/// A [`replication::Client`] that [connects](Self::connect) to a server, or [hosts](Self::host) one.
///
/// On each pass of your loop, call [`receive`](Self::receive), run the [server's](Self::server_mut) game if there is
/// one, drain [`poll_event`](replication::Client::poll_event), play, and then [`wait`](Self::wait), or
/// [`send`](Self::send) and draw. Dropping it does not notify the server, so its place stays open to a resume token
/// until the timeout; [`leave`](Self::leave) gives it up.
pub struct Client {
    core: replication::Client<'static>,
    route: Route,
    clock: Clock,
}

enum Route {
    Remote(Box<Network>),
    Hosted(Box<Server>),
}

impl Client {
    /// Starts to connect to `HOST:PORT` over UDP. A public key before the host, as in `KEY@HOST:PORT`, is pinned. Only
    /// the look-up of the host's name blocks, and the server's answer comes as an event.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) if the address has another form, or around a
    /// [`ConfigError`](replication::ConfigError). Any other kind if the host is unknown or the system has no route to
    /// it.
    pub fn connect(address: &str, config: &ClientConfig<'_>) -> io::Result<Self> {
        let mut config = *config;
        let address = take_key(address, &mut config.actions.server_key)?;
        let place =
            udp_part(&address).ok_or_else(|| invalid("a replication server is on UDP, at HOST:PORT"))?;
        Self::over(Box::new(Udp::connect(place)?), &config)
    }

    /// Starts to connect over a transport of your own.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) around a [`ConfigError`](replication::ConfigError).
    pub fn over(transport: Box<dyn Transport + Send>, config: &ClientConfig<'_>) -> io::Result<Self> {
        Self::new(config, Clock::start(), Route::Remote(Box::new(Network::new(transport)?)))
    }

    /// Plays on `server`, which from now on receives, sends and waits in this client's calls, on the same clock. This client
    /// needs the key or a connect token like any other, but it is not [screened](Server::screen).
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) around a [`ConfigError`](replication::ConfigError).
    #[doc(alias = "listen server")]
    pub fn host(server: Server, config: &ClientConfig<'_>) -> io::Result<Self> {
        Self::new(config, server.clock, Route::Hosted(Box::new(server)))
    }

    fn new(config: &ClientConfig<'_>, clock: Clock, route: Route) -> io::Result<Self> {
        Ok(Self {
            core: replication::Client::owned(config, crate::entropy()?).map_err(invalid)?,
            route,
            clock,
        })
    }

    /// The server that it hosts.
    pub fn server(&self) -> Option<&Server> {
        if let Route::Hosted(server) = &self.route { Some(server) } else { None }
    }

    /// The same, for its events and its objects.
    pub fn server_mut(&mut self) -> Option<&mut Server> {
        if let Route::Hosted(server) = &mut self.route { Some(server) } else { None }
    }

    fn network(&mut self) -> &mut Network {
        match &mut self.route {
            Route::Remote(network) => network,
            Route::Hosted(server) => &mut server.network,
        }
    }

    /// Adds simulated latency and loss to the real network, in each direction; `None` removes them. On a host it
    /// applies to the other players.
    #[doc(alias = "network simulator", alias = "fake lag")]
    pub fn impair(&mut self, link: Option<LinkProfile>) {
        self.network().impair(link);
    }

    /// The socket's last error, if no packet has arrived since. It explains a
    /// [`TimedOut`](replication::CloseReason::TimedOut).
    #[doc(alias = "last error")]
    pub fn trouble(&self) -> Option<&io::Error> {
        if let Route::Remote(network) = &self.route { network.transport.trouble() } else { None }
    }

    /// Reads the waiting packets, and returns the time to pass to other calls. It never blocks.
    pub fn receive(&mut self) -> Instant {
        self.receive_by(self.clock.running())
    }

    /// Like `receive`, for a game with its own clock or a test on virtual time. The time stays `now` until the next
    /// call.
    pub fn receive_at(&mut self, now: Instant) {
        self.receive_by(Clock::stopped_at(now));
    }

    fn receive_by(&mut self, clock: Clock) -> Instant {
        self.clock = clock;
        match &mut self.route {
            Route::Hosted(server) => server.receive_by(clock),
            Route::Remote(network) => {
                let now = clock.now();
                network.receive(now, |_, packet| self.core.handle_packet(now, packet));
                now
            }
        }
    }

    /// Sends what is due. It never blocks.
    pub fn send(&mut self) {
        self.transmit();
    }

    /// Says whether a packet has passed between this client and its own server, which may have brought events.
    fn transmit(&mut self) -> bool {
        let (now, mut buffer, mut has_passed) = (self.clock.now(), [0; MAX_PACKET_BYTES], false);
        while let Some(len) = self.core.poll_transmit(now, &mut buffer).map(<[u8]>::len) {
            match &mut self.route {
                Route::Remote(network) => network.send(now, None, &buffer[..len]),
                Route::Hosted(server) => {
                    server.handle_packet(now, host_address(), &mut buffer[..len]);
                    has_passed = true;
                }
            }
        }
        match &mut self.route {
            Route::Remote(network) => network.flush(now),
            Route::Hosted(server) => server.send_with(now, |packet| {
                self.core.handle_packet(now, packet);
                has_passed = true;
            }),
        }
        has_passed
    }

    /// Sends, and sleeps until a packet comes or there is something to do: while it is connected, 15 ms at most. Once the
    /// connection is over it returns at once, unless it hosts.
    pub fn wait(&mut self) {
        self.wait_until(Instant::MAX);
    }

    /// Like [`wait`](Self::wait), but not past `limit`, such as the time of the next rendered frame.
    pub fn wait_until(&mut self, limit: Instant) {
        let has_passed = self.transmit();
        let server = self.server().map_or(Instant::MAX, |server| server.next_deadline());
        let (now, deadline) = (self.clock.now(), self.core.next_deadline().min(server));
        if !has_passed && deadline < Instant::MAX {
            self.network().wait(now, deadline.min(limit));
        }
    }

    /// Leaves, and drops the events that are left. It blocks until the server has this client's last actions: a round trip,
    /// and 3 s at most. A host [closes](Server::close) its server.
    pub fn leave(&mut self) {
        self.impair(None);
        let start = self.receive();
        self.actions_mut().leave(start);
        // Only a client that has closed, and has said so, has no deadline.
        while self.next_deadline() < Instant::MAX && self.clock.now() < start + LINGER {
            self.wait_until(start + LINGER);
            let now = self.receive();
            while self.poll_event(now).is_some() {}
            while self.server_mut().is_some_and(|server| server.poll_event(now).is_some()) {}
        }
        self.server_mut().into_iter().for_each(Server::close);
    }
}

impl Deref for Client {
    type Target = replication::Client<'static>;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl DerefMut for Client {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.core
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("core", &self.core)
            .field("server", &self.server())
            .finish_non_exhaustive()
    }
}

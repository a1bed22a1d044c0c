//! A replication server on a socket.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::{fmt, io};

use tickwire::net::{Address, Admission, Applicant};
use tickwire::sim::LinkProfile;
use tickwire::state_sync::replication::{self, ClientId, MAX_PACKET_BYTES, ServerConfig};
use tickwire::time::Instant;

use super::LINGER;
use crate::client::{Network, Udp, invalid, listen_address};
use crate::clock::{Clock, unix_seconds};
use crate::udp::UdpSocket;

type Screen = dyn FnMut(ClientId, &Applicant<'_>) -> Admission + Send;

/// A [`replication::Server`] on UDP.
///
/// On each pass of your loop, call [`receive`](Self::receive), drain [`poll_event`](replication::Server::poll_event),
/// move the server's objects, and then [`wait`](Self::wait) or [`send`](Self::send).
pub struct Server {
    core: replication::Server<'static>,
    pub(super) network: Network,
    pub(super) clock: Clock,
    local: SocketAddr,
    screen: Box<Screen>,
}

impl Server {
    /// Listens on `PORT` or `IP:PORT`.
    ///
    /// `7777` takes players on this machine only, `0.0.0.0:7777` those on any IPv4 network, and `[::]:7777` those on IPv6
    /// too. With port 0, [`address`](Self::address) tells which port it got.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) if the address has another form, or around a
    /// [`ConfigError`](replication::ConfigError). Any other kind if the address cannot be bound.
    pub fn bind(address: &str, config: &ServerConfig<'_>) -> io::Result<Self> {
        let local = listen_address(address)?;
        let core = replication::Server::owned(config, crate::entropy()?).map_err(invalid)?;
        let socket = UdpSocket::bind_server(local)?;
        Ok(Self {
            core,
            local: socket.local_addr()?,
            network: Network::new(Box::new(Udp::open_to_all(socket)?))?,
            clock: Clock::start(),
            screen: Box::new(|_, _| Admission::Admit),
        })
    }

    /// Its socket's address.
    pub fn local_addr(&self) -> SocketAddr {
        self.local
    }

    /// `KEY@IP:PORT`, for [`Client::connect`](super::Client::connect). If the IP is `0.0.0.0` or `[::]`, a player on another
    /// machine must put this machine's in its place.
    pub fn address(&self) -> String {
        format!("{}@{}", self.actions().public_key(), self.local)
    }

    /// Sets a callback, `screen`, that decides on each new client from the network, as
    /// [`handle_packet_screened`](replication::Server::handle_packet_screened) does.
    pub fn screen(&mut self, screen: impl FnMut(ClientId, &Applicant<'_>) -> Admission + Send + 'static) {
        self.screen = Box::new(screen);
    }

    /// Adds simulated latency and loss to the real network, in each direction; `None` removes them.
    #[doc(alias = "network simulator", alias = "fake lag")]
    pub fn impair(&mut self, link: Option<LinkProfile>) {
        self.network.impair(link);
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

    pub(super) fn receive_by(&mut self, clock: Clock) -> Instant {
        let now = clock.now();
        self.clock = clock;
        self.core.actions_mut().set_unix_time(now, unix_seconds());
        self.network.receive(now, |from, packet| {
            if let Some(from) = from {
                self.core.handle_packet_screened(now, from, packet, &mut self.screen);
            }
        });
        now
    }

    /// Sends what is due. It never blocks.
    pub fn send(&mut self) {
        self.send_with(self.clock.now(), |_| {});
    }

    /// `to_host` gets the packets for the client at [`host_address`].
    pub(super) fn send_with(&mut self, now: Instant, mut to_host: impl FnMut(&mut [u8])) {
        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some((to, len)) = self.core.poll_transmit(now, &mut buffer).map(|(to, it)| (to, it.len())) {
            if to == host_address() {
                to_host(&mut buffer[..len]);
            } else {
                self.network.send(now, Some(to), &buffer[..len]);
            }
        }
        self.network.flush(now);
    }

    /// Sends, and sleeps until a packet comes or there is something to do: one
    /// [`send_interval`](ServerConfig::send_interval) at most.
    pub fn wait(&mut self) {
        self.wait_until(Instant::MAX);
    }

    /// Like [`wait`](Self::wait), but not past `limit`.
    pub fn wait_until(&mut self, limit: Instant) {
        self.send();
        self.network.wait(self.clock.now(), self.core.next_deadline().min(limit));
    }

    /// Tells every client, so that none waits for its timeout, and drops the events that are left. It blocks until that has
    /// been sent, and for 3 s at most.
    pub fn close(&mut self) {
        self.impair(None);
        let limit = self.receive() + LINGER;
        loop {
            let now = self.receive();
            self.actions_mut().shut_down();
            self.send();
            while self.poll_event(now).is_some() {}
            if self.actions().clients().next().is_none() || now >= limit {
                return self.send();
            }
            self.wait_until(limit);
        }
    }
}

/// Where a server has the client that hosts it. No packet from the network can come from there.
pub(super) fn host_address() -> Address {
    Address::link(0)
}

impl Deref for Server {
    type Target = replication::Server<'static>;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.core
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("core", &self.core).field("local", &self.local).finish_non_exhaustive()
    }
}

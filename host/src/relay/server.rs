//! The loop that gives a hub its ports and its clock.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use mio::{Events, Poll, Waker};
use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};

use super::event::Event;
use super::hub::Hub;
use super::monitor::Monitor;
use super::port::{ANY, Inbox, Port};
use super::serial::Serial;
use super::tcp::Tcp;
use super::udp::Udp;
use crate::clock::{Clock, unix_seconds};

/// Sockets that one wake-up can name. The rest wait for the next.
const READY_SOCKETS: usize = 1024;
/// How long a stopping server waits for its TCP clients to hang up.
const WIND_DOWN: Duration = Duration::from_secs(1);

/// Waking for a packet costs more than handling it. So turns begin this far apart for each room, and a busy server takes
/// many packets at once. The wait is too short to matter with a few rooms, and never longer than the limit.
const ROOM_SPACING_MICROS: u64 = 1;
const MAX_SPACING_MICROS: u64 = 500;

/// Runs a [`Hub`] on real time, on one thread.
#[derive(Debug)]
pub struct Server {
    hub: Hub,
    poll: Poll,
    ports: Vec<Box<dyn Port>>,
    /// The kinds of port that it listens on, and where.
    kinds: Vec<(&'static str, SocketAddr)>,
    /// Serial ports are the links from 0 to below [`Server::MAX_SERIAL_PORTS`].
    serial_ports: u32,
    stopper: Stopper,
    clock: Clock,
}

/// Stops a [`Server`] from any thread.
#[derive(Clone, Debug)]
pub struct Stopper {
    calls: Arc<AtomicU32>,
    waker: Arc<Waker>,
}

impl Stopper {
    /// Makes [`Server::run`] notify its clients and return, even if it has not begun yet. A node of a cluster first
    /// hands its rooms over, unless this is called again.
    pub fn stop(&self) {
        self.calls.fetch_add(1, Ordering::Release);
        if let Err(error) = self.waker.wake() {
            log::debug!("cannot wake the server: {error}");
        }
    }

    fn calls(&self) -> u32 {
        self.calls.load(Ordering::Acquire)
    }
}

impl Server {
    /// The most serial ports on one server.
    pub const MAX_SERIAL_PORTS: u32 = 256;

    /// A server that listens nowhere yet.
    pub fn new(hub: Hub) -> io::Result<Self> {
        let poll = Poll::new()?;
        let stopper = Stopper { calls: Arc::default(), waker: Arc::new(Waker::new(poll.registry(), ANY)?) };
        Ok(Self {
            hub,
            poll,
            ports: Vec::new(),
            kinds: Vec::new(),
            serial_ports: 0,
            stopper,
            clock: Clock::start(),
        })
    }

    /// Takes UDP packets at `address`; a server has only one such socket. Returns it with the actual port, if that was
    /// 0.
    pub fn listen_udp(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let udp = Udp::bind(address, self.poll.registry())?;
        self.add_port("UDP", udp.address()?, udp)
    }

    /// Takes pomelo connections at `address`, over both TCP and WebSocket; a server has only one such socket. Returns
    /// it with the actual port, if that was 0.
    pub fn listen_tcp(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let tcp = Tcp::bind(address, self.poll.registry(), &self.hub.rooms.config)?;
        self.add_port("TCP", tcp.address()?, tcp)
    }

    /// Answers `GET /health`, `GET /ready` and `GET /metrics` over HTTP at `address`, to anyone who can reach it; a
    /// server has only one such socket. Returns it with the actual port, if that was 0.
    pub fn listen_metrics(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let monitor = Monitor::bind(address, self.poll.registry())?;
        self.add_port("metrics", monitor.address()?, monitor)
    }

    /// Makes it a node of a cluster, once it listens. It blocks until etcd has answered, or for a few seconds. Returns the
    /// public key, which all nodes share.
    #[cfg(feature = "cluster")]
    pub fn join_cluster(
        &mut self,
        config: &super::ClusterConfig,
    ) -> Result<tickwire::net::PublicKey, super::ClusterError> {
        let bound = ["UDP", "TCP"].map(|kind| self.address_of(kind).filter(|_| self.hub.member.is_none()));
        let link = super::etcd::Link::open(
            config,
            (&mut self.hub, bound),
            (self.clock, self.stopper.waker.clone()),
        )?;
        // The hellos that have waited for etcd come before new ones.
        self.ports.insert(0, Box::new(link));
        Ok(self.hub.public_key())
    }

    fn address_of(&self, kind: &str) -> Option<SocketAddr> {
        self.kinds.iter().find(|it| it.0 == kind).map(|it| it.1)
    }

    fn add_port(
        &mut self,
        kind: &'static str,
        address: SocketAddr,
        port: impl Port + 'static,
    ) -> io::Result<SocketAddr> {
        if self.address_of(kind).is_some() {
            let problem = format!("the server already has a port for {kind}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        self.kinds.push((kind, address));
        self.ports.push(Box::new(port));
        Ok(address)
    }

    /// Serves one client on a serial port or a pty, in [`tickwire::serial`] frames, at 8N1 with no flow control.
    /// Returns the address that the client will have.
    ///
    /// The port must open now. If it fails later, it is opened again by name as soon as it is back.
    pub fn open_serial(&mut self, port: &str, baud: u32) -> io::Result<Address> {
        if self.serial_ports == Self::MAX_SERIAL_PORTS {
            let problem = format!("a server has at most {} serial ports", Self::MAX_SERIAL_PORTS);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        let address = Address::link(self.serial_ports);
        self.ports.push(Box::new(Serial::open(port, baud, address, self.stopper.waker.clone())?));
        self.serial_ports += 1;
        Ok(address)
    }

    /// A handle that stops this server.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Serves until it is stopped or the system can no longer wait for sockets, and shuts the hub down either way.
    ///
    /// Every room waits while `report` runs.
    pub fn run(mut self, mut report: impl FnMut(Event)) -> io::Result<()> {
        let (mut ready, mut result) = (Events::with_capacity(READY_SOCKETS), Ok(()));
        while result.is_ok() && self.goes_on() {
            result = self.wait(&mut ready, Instant::MAX);
            let next_turn = self.clock.now() + self.spacing();
            self.turn(&mut report);
            std::thread::sleep((next_turn - self.clock.now()).into());
        }
        self.hub.shut_down(self.clock.now());
        self.turn(&mut report);
        let end = self.clock.now() + WIND_DOWN;
        while result.is_ok() && self.wind_down() && self.clock.now() < end {
            result = self.wait(&mut ready, end);
            self.turn(&mut report);
        }
        result
    }

    fn goes_on(&mut self) -> bool {
        match self.stopper.calls() {
            0 => true,
            1 => self.ports.iter_mut().any(|port| port.drain(self.clock.now(), &mut self.hub)),
            _ => false,
        }
    }

    fn spacing(&self) -> Duration {
        Duration::from_micros((self.hub.rooms.len() as u64 * ROOM_SPACING_MICROS).min(MAX_SPACING_MICROS))
    }

    /// Sleeps until there is work, or until `latest`.
    fn wait(&mut self, ready: &mut Events, latest: Instant) -> io::Result<()> {
        let deadlines = self.ports.iter().map(|port| port.next_deadline());
        let deadline = deadlines.fold(latest.min(self.hub.next_deadline()), Instant::min);
        let timeout = (deadline < Instant::MAX).then(|| (deadline - self.clock.now()).into());
        match self.poll.poll(ready, timeout) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
        for event in ready.iter() {
            self.ports.iter_mut().for_each(|port| port.wake(event.token()));
        }
        Ok(())
    }

    fn turn(&mut self, report: &mut impl FnMut(Event)) {
        self.hub.set_unix_time(self.clock.now(), unix_seconds());
        let inbox =
            &mut Inbox { hub: &mut self.hub, clock: self.clock, report, handshake_time: Duration::ZERO };
        // Packets come first, so that no input is filled in while it waits in a socket.
        self.ports.iter_mut().for_each(|port| port.receive(inbox));
        inbox.hub.advance(self.clock.now());
        while let Some((to, packet)) = inbox.hub.poll_transmit() {
            if !self.ports.iter_mut().any(|port| port.send(to, packet)) {
                log::debug!("no port reaches {to}");
            }
        }
        self.ports.iter_mut().for_each(|port| port.flush(inbox));
        while let Some(event) = inbox.hub.poll_event() {
            (inbox.report)(event);
        }
    }

    fn wind_down(&mut self) -> bool {
        self.ports.iter_mut().fold(false, |is_busy, port| port.wind_down() | is_busy)
    }
}

//! Packets as datagrams.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Token};
use tickwire::frame_sync::Address;

use super::transport::Transport;
use crate::udp::{UdpSocket, is_transient, resolve};

const REOPEN_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Udp {
    /// A node has none, since its host may change. All its packets are direct ones.
    relay: Option<SocketAddr>,
    /// The relay that it began with, by name and as last looked up, and the cluster's node that it has gone to since.
    name: String,
    first_relay: Option<SocketAddr>,
    node: Option<String>,
    /// A look-up can take seconds when the network is gone, and the game must not wait for it.
    look_up: Option<JoinHandle<io::Result<SocketAddr>>>,
    socket: UdpSocket,
    /// Whether the socket is open to other players. Otherwise it is connected to the relay.
    is_direct: bool,
    is_ipv6: bool,
    opened: Instant,
    poll: Poll,
    events: Events,
    /// The socket tells of packets only once, so it must be drained before a wait.
    is_drained: bool,
    trouble: Option<io::Error>,
}

impl Udp {
    pub fn connect(address: &str) -> io::Result<Self> {
        let relay = resolve(address)?;
        Ok(Self {
            relay: Some(relay),
            name: address.into(),
            first_relay: Some(relay),
            is_direct: false,
            ..Self::open_to_all(bind(relay, false)?)?
        })
    }

    /// It keeps this socket, whose port the other players know.
    pub fn open_to_all(mut socket: UdpSocket) -> io::Result<Self> {
        let poll = Poll::new()?;
        poll.registry().register(&mut socket.inner, Token(0), Interest::READABLE)?;
        Ok(Self {
            relay: None,
            name: String::new(),
            first_relay: None,
            look_up: None,
            node: None,
            is_direct: true,
            is_ipv6: socket.local_addr()?.is_ipv6(),
            socket,
            opened: Instant::now(),
            poll,
            events: Events::with_capacity(1),
            is_drained: true,
            trouble: None,
        })
    }

    fn reopen(&mut self, relay: SocketAddr) -> io::Result<()> {
        let mut socket = bind(relay, self.is_direct)?;
        self.poll.registry().register(&mut socket.inner, Token(0), Interest::READABLE)?;
        (self.socket, self.is_ipv6) = (socket, relay.is_ipv6());
        Ok(())
    }

    /// A socket keeps the local address that it connected from, which is gone after a change of network. On the new one
    /// the relay's name may stand for another address, as on a network with only IPv6.
    fn note(&mut self, error: io::Error) {
        let is_sound = matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset);
        if let Some(relay) = self.relay.filter(|_| !is_sound && self.opened.elapsed() >= REOPEN_INTERVAL) {
            self.opened = Instant::now();
            _ = self.reopen(relay);
            if self.look_up.is_none() {
                let name = self.name.clone();
                self.look_up =
                    thread::Builder::new().name("look-up".into()).spawn(move || resolve(&name)).ok();
            }
        }
        self.trouble = Some(error);
    }

    /// A name may stand for several relays, so only a change of family counts.
    fn finish_look_up(&mut self) {
        let found =
            self.look_up.take_if(|thread| thread.is_finished()).and_then(|thread| thread.join().ok()?.ok());
        if let Some(found) =
            found.filter(|found| self.first_relay.is_some_and(|it| it.is_ipv6() != found.is_ipv6()))
        {
            self.first_relay = Some(found);
            if self.node.is_none() && self.reopen(found).is_ok() {
                self.relay = Some(found);
            }
        }
    }
}

fn bind(relay: SocketAddr, is_direct: bool) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind_for(relay)?;
    if !is_direct {
        socket.inner.connect(relay)?;
    }
    Ok(socket)
}

/// An IPv4 address as such, though an IPv6 socket has it mapped. Relays name players so.
pub(super) fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(address.ip().to_canonical());
    address
}

impl Transport for Udp {
    fn send(&mut self, packet: &[u8]) {
        self.finish_look_up();
        let (Some(relay), socket) = (self.relay, &self.socket.inner) else { return };
        match if self.is_direct { socket.send_to(packet, relay) } else { socket.send(packet) } {
            Err(error) if error.kind() != ErrorKind::WouldBlock => self.note(error),
            _ => {}
        }
    }

    fn receive(&mut self) -> Option<&[u8]> {
        self.receive_any().and_then(|(peer, packet)| peer.is_none().then_some(packet))
    }

    fn wait(&mut self, timeout: Duration) {
        if self.is_drained {
            self.is_drained =
                self.poll.poll(&mut self.events, Some(timeout)).is_ok() && self.events.is_empty();
        }
    }

    fn trouble(&self) -> Option<&io::Error> {
        self.trouble.as_ref()
    }

    fn can_follow(&self) -> bool {
        self.first_relay.is_some()
    }

    fn follow(&mut self, node: Option<&str>) {
        if node == self.node.as_deref() || !self.can_follow() {
            return;
        }
        self.node = node.map(String::from);
        let Some(relay) = node.map_or(self.first_relay, |node| node.parse().ok()).map(canonical) else {
            return;
        };
        // The other players know an open socket's port.
        let scope = |address: SocketAddr| (address.is_ipv6(), address.ip().is_loopback());
        if !self.is_direct || self.relay.map(scope) != Some(scope(relay)) {
            self.trouble = self.reopen(relay).err();
        }
        self.relay = Some(relay);
    }

    fn enable_direct(&mut self) -> io::Result<bool> {
        (self.relay, self.is_direct) = (self.relay.map(canonical), true);
        self.relay.map_or(Ok(()), |relay| self.reopen(relay)).map(|()| true)
    }

    fn send_direct(&mut self, to: Address, packet: &[u8]) {
        let Some(mut to) = to.to_socket().filter(|_| self.is_direct) else { return };
        if let (IpAddr::V4(ip), true) = (to.ip(), self.is_ipv6) {
            to.set_ip(ip.to_ipv6_mapped().into());
        }
        if let Err(error) = self.socket.send_to(packet, to) {
            log::debug!("a packet to {to} was lost: {error}");
        }
    }

    fn receive_any(&mut self) -> Option<(Option<Address>, &[u8])> {
        // Only on a connected socket is an earlier packet's fate sure to be news of the relay.
        let is_connected = !self.is_direct;
        let on_transient = |error| self.trouble = is_connected.then_some(error).or(self.trouble.take());
        let received = self.socket.read(on_transient).unwrap_or_else(|error| {
            if is_connected || !is_transient(&error) {
                self.note(error);
            }
            None
        });
        self.is_drained = received.is_none();
        let (len, from) = received?;
        let is_relay =
            is_connected || self.relay.is_some_and(|it| (from.ip(), from.port()) == (it.ip(), it.port()));
        self.trouble.take_if(|_| is_relay);
        Some(((!is_relay).then(|| canonical(from).into()), self.socket.packet(len)))
    }
}

//! Packets as datagrams.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Token};
use tickwire::frame_sync::Address;

use super::transport::Transport;
use crate::udp::{UdpSocket, is_transient, resolve};

const REOPEN_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Udp {
    relay: SocketAddr,
    socket: UdpSocket,
    /// Whether the socket is open to other players. Otherwise it is connected to the relay.
    is_direct: bool,
    opened: Instant,
    poll: Poll,
    events: Events,
    /// The socket tells of packets only once, so it must be drained before a wait.
    is_drained: bool,
    trouble: Option<io::Error>,
}

impl Udp {
    pub fn connect(address: &str) -> io::Result<Self> {
        let (relay, poll) = (resolve(address)?, Poll::new()?);
        let (socket, events, opened) = (open(relay, false, &poll)?, Events::with_capacity(1), Instant::now());
        Ok(Self { relay, socket, is_direct: false, opened, poll, events, is_drained: true, trouble: None })
    }

    /// A socket keeps the local address that it connected from, which is gone after a change of network.
    fn note(&mut self, error: io::Error) {
        let is_sound = matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset);
        if !is_sound && self.opened.elapsed() >= REOPEN_INTERVAL {
            self.opened = Instant::now();
            if let Ok(socket) = open(self.relay, self.is_direct, &self.poll) {
                self.socket = socket;
            }
        }
        self.trouble = Some(error);
    }
}

fn open(relay: SocketAddr, is_direct: bool, poll: &Poll) -> io::Result<UdpSocket> {
    let mut socket = UdpSocket::bind_for(relay)?;
    if !is_direct {
        socket.inner.connect(relay)?;
    }
    poll.registry().register(&mut socket.inner, Token(0), Interest::READABLE)?;
    Ok(socket)
}

impl Transport for Udp {
    fn send(&mut self, packet: &[u8]) {
        let socket = &self.socket.inner;
        match if self.is_direct { socket.send_to(packet, self.relay) } else { socket.send(packet) } {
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

    fn enable_direct(&mut self) -> io::Result<bool> {
        // The relay names IPv4 players by IPv4 addresses, even if it was reached by a mapped one.
        self.relay.set_ip(self.relay.ip().to_canonical());
        (self.socket, self.is_direct) = (open(self.relay, true, &self.poll)?, true);
        Ok(true)
    }

    fn send_direct(&mut self, to: Address, packet: &[u8]) {
        if let Some(to) = to.to_socket().filter(|_| self.is_direct)
            && let Err(error) = self.socket.send_to(packet, to)
        {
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
        let is_relay = is_connected || (from.ip(), from.port()) == (self.relay.ip(), self.relay.port());
        self.trouble.take_if(|_| is_relay);
        Some(((!is_relay).then(|| from.into()), self.socket.packet(len)))
    }
}

//! Packets as datagrams.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Token};

use super::transport::Transport;
use crate::udp::{UdpSocket, resolve};

const REOPEN_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Udp {
    relay: SocketAddr,
    socket: UdpSocket,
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
        let (socket, events) = (open(relay, &poll)?, Events::with_capacity(1));
        Ok(Self { relay, socket, opened: Instant::now(), poll, events, is_drained: true, trouble: None })
    }

    /// A socket keeps the local address that it connected from, which is gone after a change of network.
    fn note(&mut self, error: io::Error) {
        let is_sound = matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset);
        if !is_sound && self.opened.elapsed() >= REOPEN_INTERVAL {
            self.opened = Instant::now();
            if let Ok(socket) = open(self.relay, &self.poll) {
                self.socket = socket;
            }
        }
        self.trouble = Some(error);
    }
}

fn open(relay: SocketAddr, poll: &Poll) -> io::Result<UdpSocket> {
    let mut socket = UdpSocket::bind_for(relay)?;
    socket.inner.connect(relay)?;
    poll.registry().register(&mut socket.inner, Token(0), Interest::READABLE)?;
    Ok(socket)
}

impl Transport for Udp {
    fn send(&mut self, packet: &[u8]) {
        match self.socket.inner.send(packet) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => self.note(error),
            _ => {}
        }
    }

    fn receive(&mut self) -> Option<&[u8]> {
        let received = self.socket.read(|error| self.trouble = Some(error)).unwrap_or_else(|error| {
            self.note(error);
            None
        });
        self.is_drained = received.is_none();
        let (len, _) = received?;
        self.trouble = None;
        Some(self.socket.packet(len))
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
}

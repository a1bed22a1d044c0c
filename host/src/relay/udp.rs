//! Packets over UDP.

use std::io;
use std::net::SocketAddr;

use mio::{Interest, Registry};
use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};

use super::port::{ANY, Inbox, Port};
use crate::udp::UdpSocket;

/// The most packets read in one turn, so that a flood cannot hold up the rooms' ticks.
const TURN_PACKETS: usize = 4096;
/// The wait after an error such as a network that is down, or a system that is short of buffers.
const RETRY: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub(super) struct Udp {
    socket: UdpSocket,
    due: Instant,
}

impl Udp {
    pub fn bind(address: SocketAddr, registry: &Registry) -> io::Result<Self> {
        let mut socket = UdpSocket::bind_server(address)?;
        registry.register(&mut socket.inner, ANY, Interest::READABLE)?;
        Ok(Self { socket, due: Instant::MAX })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Returns when to read again unasked.
    fn read(&mut self, inbox: &mut Inbox<'_>) -> Instant {
        for _ in 0..TURN_PACKETS {
            match self.socket.recv_from() {
                Ok(Some((packet, from))) => inbox.packet(from.into(), packet),
                Ok(None) => return Instant::MAX,
                Err(error) => {
                    if self.due == Instant::MAX {
                        log::warn!("cannot read from the UDP socket for now: {error}");
                    }
                    return inbox.clock.now() + RETRY;
                }
            }
        }
        Instant::ZERO
    }
}

impl Port for Udp {
    fn receive(&mut self, inbox: &mut Inbox<'_>) {
        self.due = self.read(inbox);
    }

    /// A packet that cannot be sent is lost like any other: one client's path must not stop the rest.
    fn send(&mut self, to: Address, packet: &[u8]) -> bool {
        let Some(to) = to.to_socket() else { return false };
        if let Err(error) = self.socket.send_to(packet, to) {
            log::debug!("a packet to {to} was lost: {error}");
        }
        true
    }

    fn next_deadline(&self) -> Instant {
        self.due
    }
}

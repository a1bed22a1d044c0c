//! Packets over UDP.

use std::io;
use std::net::SocketAddr;

use mio::{Interest, Registry};
use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};

use super::batch::{self, Queue};
use super::port::{ANY, Inbox, Port};
use crate::udp::UdpSocket;

/// The most packets read in one turn, so that a flood cannot hold up the rooms' ticks.
const TURN_PACKETS: usize = 4096;
/// The wait after an error such as a network that is down, or a system that is short of buffers.
const RETRY: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub(super) struct Udp {
    socket: UdpSocket,
    buffer: Box<[u8]>,
    queue: Queue,
    due: Instant,
}

impl Udp {
    pub fn bind(address: SocketAddr, registry: &Registry) -> io::Result<Self> {
        let mut socket = UdpSocket::bind_server(address)?;
        registry.register(&mut socket.inner, ANY, Interest::READABLE)?;
        Ok(Self {
            socket,
            buffer: vec![0; batch::RECEIVE_BYTES].into(),
            queue: Queue::default(),
            due: Instant::MAX,
        })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Returns when to read again unasked.
    fn read(&mut self, inbox: &mut Inbox<'_>) -> Instant {
        let mut count = 0;
        while count < TURN_PACKETS {
            let take = |from: SocketAddr, packet: &[u8]| {
                inbox.packet(from.into(), packet);
                count += 1;
            };
            match batch::receive(&mut self.socket, &mut self.buffer, take) {
                Ok(true) => {}
                Ok(false) => return Instant::MAX,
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

    fn send(&mut self, to: Address, packet: &[u8]) -> bool {
        to.to_socket().map(|to| self.queue.push(&self.socket, to, packet)).is_some()
    }

    fn flush(&mut self, _: &mut Inbox<'_>) {
        self.queue.flush(&self.socket);
    }

    fn next_deadline(&self) -> Instant {
        self.due
    }
}

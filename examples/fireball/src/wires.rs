//! Carries packets over UDP or a virtual network, with added lag and loss.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use kit::impairment::Impairment;
use tickwire::math::Rng;
use tickwire::sim::Pipe;
use tickwire::time::{Duration, Instant};
use tickwire_host::udp::UdpSocket;

use crate::messages::Outbox;

/// How often the sockets are read.
pub const POLL_PERIOD: Duration = Duration::from_millis(2);
/// The most packets that one port reads in an update, so that a flood cannot stop the game.
const READS: usize = 256;

/// A UDP socket, or on a virtual network only an address.
pub struct Port {
    pub address: SocketAddr,
    socket: Option<UdpSocket>,
}

impl Port {
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        Ok(Self { address: socket.local_addr()?, socket: Some(socket) })
    }

    pub fn imaginary(number: u16) -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, number).into(), socket: None }
    }
}

/// Holds packets for the added lag, on their way from one address to another.
pub struct Wires {
    pipes: BTreeMap<(SocketAddr, SocketAddr), Pipe>,
    impairment: Impairment,
    rng: Rng,
}

impl Wires {
    pub fn new(impairment: Impairment, seed: u64) -> Self {
        Self { pipes: BTreeMap::new(), impairment, rng: Rng::new(seed) }
    }

    pub fn impairment(&self) -> Impairment {
        self.impairment
    }

    pub fn set_impairment(&mut self, impairment: Impairment) {
        self.impairment = impairment;
        self.pipes.values_mut().for_each(|pipe| pipe.link = impairment.link());
    }

    pub fn send(&mut self, now: Instant, port: &Port, outbox: &mut Outbox) {
        self.pipes.retain(|_, pipe| pipe.next_deadline() < Instant::MAX);
        for (to, packet) in outbox.drain(..) {
            let open = || Pipe::new(self.impairment.link(), self.rng.next_u32().into());
            self.pipes.entry((port.address, to)).or_insert_with(open).send(now, &packet);
        }
        let Some(socket) = &port.socket else { return };
        for ((_, to), pipe) in self.pipes.iter_mut().filter(|((from, _), _)| *from == port.address) {
            while let Some(packet) = pipe.receive(now) {
                // An address that cannot be reached is just loss. A peer then gets its actions through the server.
                let _ = socket.send_to(packet, *to);
            }
        }
    }

    pub fn receive(&mut self, now: Instant, port: &mut Port, mut handle: impl FnMut(SocketAddr, &mut [u8])) {
        if let Some(socket) = &mut port.socket {
            for _ in 0..READS {
                // A network that is away for now is just loss. The protocol decides when to give up.
                let Ok(Some((packet, from))) = socket.recv_from() else { break };
                handle(from, packet);
            }
            return;
        }
        for ((from, _), pipe) in self.pipes.iter_mut().filter(|((_, to), _)| *to == port.address) {
            while let Some(packet) = pipe.receive(now) {
                handle(*from, &mut packet.to_vec());
            }
        }
    }
}

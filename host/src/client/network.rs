//! A transport, with the impairment of each direction.

use std::io;

use tickwire::sim::LinkProfile;
use tickwire::time::Instant;

use super::endpoint::Peer;
use super::impairment::Impairment;
use super::transport::Transport;

/// The most packets that one turn of a loop takes, so that a flood cannot hold the game there.
pub(super) const TURN_PACKETS: usize = 1024;

pub(crate) struct Network {
    pub transport: Box<dyn Transport + Send>,
    outgoing: Impairment,
    pub(super) incoming: Impairment,
}

impl Network {
    pub fn new(transport: Box<dyn Transport + Send>) -> io::Result<Self> {
        let seed = getrandom::u64()?;
        Ok(Self { transport, outgoing: Impairment::new(seed), incoming: Impairment::new(!seed) })
    }

    pub fn impair(&mut self, link: Option<LinkProfile>) {
        (self.outgoing.link, self.incoming.link) = (link.clone(), link);
    }

    /// Hands `handle` a copy of each packet that is through, to decrypt in place.
    pub fn receive(&mut self, now: Instant, mut handle: impl FnMut(Peer, &mut [u8])) {
        let mut copy = Vec::new();
        let mut pass = |from, packet: &[u8]| {
            packet.clone_into(&mut copy);
            handle(from, &mut copy);
        };
        for _ in 0..TURN_PACKETS {
            let Some((from, packet)) = self.transport.receive_any() else { break };
            if !self.incoming.take(now, from, packet) {
                pass(from, packet);
            }
        }
        self.incoming.release(now, pass);
    }

    pub fn send(&mut self, now: Instant, to: Peer, packet: &[u8]) {
        if !self.outgoing.take(now, to, packet) {
            self.send_unimpaired(to, packet);
        }
    }

    pub fn send_unimpaired(&mut self, to: Peer, packet: &[u8]) {
        send(&mut *self.transport, to, packet);
    }

    /// Sends the packets that have been held back for long enough.
    pub fn flush(&mut self, now: Instant) {
        self.outgoing.release(now, |to, packet| send(&mut *self.transport, to, packet));
    }

    pub fn next_deadline(&self) -> Instant {
        self.outgoing.next_deadline().min(self.incoming.next_deadline())
    }

    /// Sleeps until a packet comes or is due, or until `limit`.
    pub fn wait(&mut self, now: Instant, limit: Instant) {
        self.transport.wait((self.next_deadline().min(limit) - now).into());
    }
}

fn send(transport: &mut dyn Transport, to: Peer, packet: &[u8]) {
    match to {
        None => transport.send(packet),
        Some(to) => transport.send_direct(to, packet),
    }
}

//! A real network, made worse on purpose.

use tickwire::math::Rng;
use tickwire::sim::{LinkProfile, Pipe};
use tickwire::time::Instant;

use super::endpoint::Peer;

/// Holds back or loses the packets of one direction.
pub(super) struct Impairment {
    pub link: Option<LinkProfile>,
    /// Only those with packets on their way, since anyone can send from a new address.
    paths: Vec<(Peer, Pipe)>,
    rng: Rng,
}

impl Impairment {
    pub fn new(seed: u64) -> Self {
        Self { link: None, paths: Vec::new(), rng: Rng::new(seed) }
    }

    /// Takes a packet, unless there is no link to put it through.
    pub fn take(&mut self, now: Instant, peer: Peer, packet: &[u8]) -> bool {
        let Some(link) = self.link.clone() else { return false };
        let index = self.paths.iter().position(|path| path.0 == peer).unwrap_or_else(|| {
            self.paths.push((peer, Pipe::new(link.clone(), self.rng.next_u32().into())));
            self.paths.len() - 1
        });
        let pipe = &mut self.paths[index].1;
        pipe.link = link;
        pipe.send(now, packet);
        true
    }

    /// Hands `pass` the packets that are through.
    pub fn release(&mut self, now: Instant, mut pass: impl FnMut(Peer, &[u8])) {
        self.paths.retain_mut(|(peer, pipe)| {
            while let Some(packet) = pipe.receive(now) {
                pass(*peer, packet);
            }
            pipe.next_deadline() < Instant::MAX
        });
    }

    pub fn next_deadline(&self) -> Instant {
        self.paths.iter().map(|(_, pipe)| pipe.next_deadline()).fold(Instant::MAX, Instant::min)
    }
}

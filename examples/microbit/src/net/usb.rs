//! Play in a room of `tickwire relay --serial`, on a PC.

use planes_rules::ROOM;
use tickwire::frame_sync::{ConfigError, Session, SessionConfig};
use tickwire::hal::{Link, LinkConfig};
use tickwire::time::Instant;

use super::Network;
use crate::board::{Clock, Entropy, Uart};
use crate::view;

const PACKET_BYTES: usize = 64;
pub const LINK: LinkConfig = LinkConfig::new(PACKET_BYTES as u16);

const CONFIG: SessionConfig = {
    let mut config = SessionConfig::new(ROOM);
    super::configure(&mut config);
    config.packet_bytes = PACKET_BYTES as u16;
    // A fifth of the line, so that the UART's buffer holds two ticks of it while the loop is busy.
    config.link_rate = 2000;
    config
};
pub const MEMORY_BYTES: usize = LINK.memory_bytes() + CONFIG.memory_bytes();

#[inline(never)]
pub fn new_session<'m>(entropy: &mut Entropy, memory: &'m mut [u8]) -> Result<Session<'m>, ConfigError> {
    Session::new(&CONFIG, entropy.bytes(), memory)
}

pub struct OnUsb<'a, 'l, 'm> {
    pub session: &'a mut Session<'m>,
    pub link: &'a mut Link<'l, Uart>,
}

impl<'m> Network<'m> for OnUsb<'_, '_, 'm> {
    fn picture(&self) -> u32 {
        view::USB
    }

    fn session(&mut self) -> &mut Session<'m> {
        self.session
    }

    fn receive(&mut self, clock: &Clock) {
        while let Ok(Some(packet)) = self.link.poll_packet() {
            self.session.handle_packet(clock.now(), packet);
        }
    }

    fn advance(&mut self, now: Instant) {
        self.session.advance(now);
    }

    fn send(&mut self, clock: &Clock) {
        let mut buffer = [0; PACKET_BYTES];
        while let Some(packet) = self.session.poll_transmit(clock.now(), &mut buffer) {
            // Frame sync makes up for a packet that finds the queue full.
            _ = self.link.send(packet);
            let Ok(()) = self.link.transmit();
        }
        let Ok(()) = self.link.transmit();
    }

    fn has_work(&mut self) -> bool {
        self.link.has_work()
    }

    fn next_deadline(&self) -> Instant {
        self.session.next_deadline()
    }

    fn damaged(&self) -> u32 {
        self.link.traffic().damaged
    }
}

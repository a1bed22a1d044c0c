//! Play among boards. One of them hosts, and another takes over if it is switched off.

use defmt::info;
use planes_rules::{ROOM, World};
use tickwire::frame_sync::{ConfigError, NodeConfig, Session};
use tickwire::radio::{FRAME_BYTES, Station};
use tickwire::time::{Duration, Instant};

use super::Network;
use crate::board::{Clock, Entropy, Radio};
use crate::view;

const CONFIG: NodeConfig = {
    let mut room = ROOM;
    // No desktop player is in this room, so it can be as small as planes and the radio's short delays allow.
    (room.command_bytes, room.state_bytes) = (0, size_of::<World>() as u32);
    (room.window, room.checkpoint_interval) = (Duration::from_millis(250), Duration::from_millis(1200));
    // The last of two players waits this long for its host.
    room.timeout = Duration::from_secs(4);
    let mut config = Station::config(room);
    super::configure(&mut config.session);
    config.relay.log_bytes = Some(config.relay.min_log_bytes());
    config
};
pub const MEMORY_BYTES: usize = CONFIG.memory_bytes();

// An object is built in pieces, and then moved. Out of line, those pieces leave the stack again.
#[inline(never)]
pub fn new_station<'m>(
    device: u16,
    entropy: &mut Entropy,
    memory: &'m mut [u8],
) -> Result<Station<'m>, ConfigError> {
    Station::new(&CONFIG, device, entropy.bytes(), memory)
}

pub struct OnRadio<'a, 'm> {
    station: &'a mut Station<'m>,
    radio: &'a mut Radio,
    was_hosting: bool,
}

impl<'a, 'm> OnRadio<'a, 'm> {
    pub fn new(station: &'a mut Station<'m>, radio: &'a mut Radio) -> Self {
        Self { station, radio, was_hosting: false }
    }
}

impl<'m> Network<'m> for OnRadio<'_, 'm> {
    fn picture(&self) -> u32 {
        view::RADIO
    }

    fn session(&mut self) -> &mut Session<'m> {
        self.station.session_mut()
    }

    fn receive(&mut self, clock: &Clock) {
        let mut buffer = [0; FRAME_BYTES];
        while let Some((arrival, frame)) = self.radio.receive(clock, &mut buffer) {
            self.station.handle_frame(arrival, frame);
        }
    }

    fn advance(&mut self, now: Instant) {
        self.station.advance(now);
        if self.was_hosting != self.station.is_hosting() {
            self.was_hosting = !self.was_hosting;
            info!("hosting {}", self.was_hosting);
        }
    }

    fn send(&mut self, clock: &Clock) {
        let mut buffer = [0; FRAME_BYTES];
        while let Some(frame) = self.station.poll_transmit(clock.now(), &mut buffer) {
            self.radio.send(frame);
        }
    }

    fn has_work(&mut self) -> bool {
        self.radio.has_frame()
    }

    fn next_deadline(&self) -> Instant {
        self.station.next_deadline()
    }

    fn damaged(&self) -> u32 {
        self.radio.damaged()
    }
}

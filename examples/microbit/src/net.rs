//! Where a session's packets go: down the serial line, or to a relay on this board.

use defmt::info;
use planes_rules::ROOM;
use tickwire::auth::Key;
use tickwire::frame_sync::{Address, ConfigError, Relay, RelayConfig, Session, SessionConfig};
use tickwire::hal::{Link, LinkConfig};
use tickwire::net::{ENTROPY_BYTES, Security};
use tickwire::time::Instant;

use crate::board::Uart;

#[derive(Clone, Copy, PartialEq, defmt::Format)]
pub enum Role {
    /// Joins `tickwire relay --serial` on a PC.
    UsbGuest,
    /// Runs a relay, for itself and for a board on the pads.
    CableHost,
    /// Joins a board on the pads.
    CableGuest,
}

const PACKET_BYTES: usize = 64;
pub const LINK: LinkConfig = LinkConfig::new(PACKET_BYTES as u16);

const KEY_PHRASE: Option<&str> = option_env!("PLANES_KEY");

const SESSION: SessionConfig = {
    let mut config = SessionConfig::new(ROOM);
    if let Some(name) = option_env!("PLANES_ROOM") {
        assert!(name.len() <= tickwire::frame_sync::MAX_NAME_BYTES, "PLANES_ROOM is over 64 bytes long");
        config.room_name = name;
    }
    // A key exchange would take this chip seconds.
    config.security = if KEY_PHRASE.is_some() { Security::Tagged } else { Security::Plain };
    config.buttons = &[u8::MAX];
    config.packet_bytes = PACKET_BYTES as u16;
    // A fifth of the line, so that the UART's buffer holds four ticks of it while the loop is busy.
    config.link_rate = 2000;
    config.save_slots = 2;
    config
};
pub const SESSION_BYTES: usize = SESSION.memory_bytes();

const RELAY: RelayConfig = {
    let mut config = RelayConfig::new(ROOM);
    // A cable has two ends, and planes sends no commands. Clients adopt a smaller room than their own.
    (config.room.seats, config.room.command_bytes) = (2, 0);
    (config.spectators, config.gate.handshakes, config.gate.ticket_bytes) = (0, 1, 0);
    config.log_bytes = Some(config.min_log_bytes());
    config
};
pub const RELAY_BYTES: usize = RELAY.memory_bytes();

/// The relay's numbers for its two clients.
const OWN: u32 = 0;
const GUEST: u32 = 1;

fn key() -> Option<Key> {
    KEY_PHRASE.map(Key::from_phrase)
}

// An object is built in pieces, and then moved. Out of line, those pieces leave the stack again.
#[inline(never)]
pub fn new_session(
    entropy: [u8; ENTROPY_BYTES],
    memory: &mut [u8; SESSION_BYTES],
) -> Result<Session<'_>, ConfigError> {
    let mut config = SESSION;
    config.key = key();
    Session::new(&config, entropy, memory)
}

#[inline(never)]
pub fn new_relay(
    entropy: [u8; ENTROPY_BYTES],
    memory: &mut [u8; RELAY_BYTES],
) -> Result<Relay<'_>, ConfigError> {
    let mut config = RELAY;
    config.key = key();
    Relay::new(&config, entropy, memory)
}

pub struct Network<'a> {
    role: Role,
    link: Link<'static, Uart>,
    relay: Option<&'a mut Relay<'static>>,
}

impl<'a> Network<'a> {
    pub fn new(role: Role, link: Link<'static, Uart>, relay: Option<&'a mut Relay<'static>>) -> Self {
        Self { role, link, relay }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// Takes what has come down the line.
    #[inline(never)]
    pub fn receive(&mut self, now: Instant, session: &mut Session<'_>) {
        while let Ok(Some(packet)) = self.link.poll_packet() {
            match &mut self.relay {
                Some(relay) => relay.handle_packet(now, Address::link(GUEST), packet),
                None => session.handle_packet(now, packet),
            }
        }
    }

    /// Sends what the session has to say, and gives the relay its turn.
    pub fn send(&mut self, now: Instant, session: &mut Session<'_>) {
        self.send_for_session(now, session);
        self.run_relay(now, session);
        let Ok(()) = self.link.transmit();
    }

    #[inline(never)]
    fn send_for_session(&mut self, now: Instant, session: &mut Session<'_>) {
        let mut buffer = [0; PACKET_BYTES];
        while let Some(packet) = session.poll_transmit(now, &mut buffer) {
            match &mut self.relay {
                Some(relay) => relay.handle_packet(now, Address::link(OWN), packet),
                None => send_or_lose(&mut self.link, packet),
            }
        }
    }

    #[inline(never)]
    fn run_relay(&mut self, now: Instant, session: &mut Session<'_>) {
        let Some(relay) = &mut self.relay else { return };
        let mut buffer = [0; PACKET_BYTES];
        relay.advance(now);
        while let Some((to, packet)) = relay.poll_transmit(now, &mut buffer) {
            match to.to_link() {
                Some(OWN) => session.handle_packet(now, packet),
                _ => send_or_lose(&mut self.link, packet),
            }
        }
    }

    pub fn has_work(&mut self) -> bool {
        self.link.has_work()
    }

    pub fn next_deadline(&self) -> Instant {
        self.relay.as_deref().map_or(Instant::MAX, Relay::next_deadline)
    }

    pub fn report(&self, session: &Session<'_>) {
        let (stats, damaged) = (session.stats(), self.link.traffic().damaged);
        let ping_micros = stats.round_trip.as_micros();
        info!(
            "damaged {}, filled {}, rollbacks {}, ping {} us",
            damaged, stats.filled_inputs, stats.rollbacks, ping_micros
        );
    }
}

/// Frame sync makes up for a packet that finds the queue full.
fn send_or_lose(link: &mut Link<'_, Uart>, packet: &[u8]) {
    _ = link.send(packet);
    let Ok(()) = link.transmit();
}

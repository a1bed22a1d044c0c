//! The client that is measured: one of four players, on a serial line, with every other setting at its default.
//! It is encrypted in a build that can be, and otherwise plain.

use tickwire::frame_sync::{Event, Game, RoomConfig, Session, SessionConfig};
use tickwire::net::{ENTROPY_BYTES, Security};
use tickwire::serial::{Decoder, encode, frame_bytes};
use tickwire::time::Instant;

pub const STATE_BYTES: usize = 256;
pub const PACKET_BYTES: usize = 64;
pub const ROOM: RoomConfig<'static> = RoomConfig::new(1, size_of::<u16>() as u8, STATE_BYTES as u32);
pub const CONFIG: SessionConfig<'static> = {
    let mut config = SessionConfig::new(ROOM);
    config.packet_bytes = PACKET_BYTES as u16;
    // 115200 baud.
    config.link_rate = 11_520;
    config.direct_inputs = cfg!(feature = "direct");
    config.security = if cfg!(feature = "encryption") { Security::Encrypted } else { Security::Plain };
    config
};
pub const DECODER_BYTES: usize = Decoder::memory_bytes(PACKET_BYTES as u16);
pub const MEMORY_BYTES: usize = DECODER_BYTES + CONFIG.memory_bytes();
pub const SAVE_SLOT_BYTES: usize = CONFIG.save_slots as usize * STATE_BYTES;

/// All that is not tickwire's.
pub trait Surroundings: Game {
    fn write(&mut self, frame: &[u8]);
    fn notice(&mut self, event: Event);
}

pub struct Client<'m> {
    pub session: Session<'m>,
    decoder: Decoder<'m>,
}

impl<'m> Client<'m> {
    pub fn new(
        config: &SessionConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Option<Self> {
        let (line, rest) = memory.split_at_mut_checked(DECODER_BYTES)?;
        Some(Self { session: Session::new(config, entropy, rest).ok()?, decoder: Decoder::new(line) })
    }

    /// Goes once round the game loop, and says when to do so again if no bytes arrive.
    #[inline(never)]
    pub fn turn(
        &mut self,
        now: Instant,
        mut arrived: &[u8],
        input: u16,
        outside: &mut dyn Surroundings,
    ) -> Instant {
        while let Some(packet) = self.decoder.poll_packet(&mut arrived) {
            self.session.handle_packet(now, packet);
        }
        // It is refused only before there is a seat.
        _ = self.session.set_input(0, &input.to_le_bytes());
        self.session.update(now, outside);
        let (mut packet, mut frame) = ([0; PACKET_BYTES], [0; frame_bytes(PACKET_BYTES)]);
        while let Some(packet) = self.session.poll_transmit(now, &mut packet) {
            outside.write(encode(packet, &mut frame).unwrap_or_default());
        }
        while let Some(event) = self.session.poll_event() {
            outside.notice(event);
        }
        self.session.next_deadline()
    }
}

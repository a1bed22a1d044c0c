//! The two ways to other players: the radio, or USB to a relay on a PC.

pub mod radio;
pub mod usb;

use tickwire::auth::Key;
use tickwire::frame_sync::{Session, SessionConfig};
use tickwire::net::Security;
use tickwire::time::Instant;

use crate::board::Clock;

/// Either way uses the same block.
pub const MEMORY_BYTES: usize =
    if radio::MEMORY_BYTES > usb::MEMORY_BYTES { radio::MEMORY_BYTES } else { usb::MEMORY_BYTES };

/// From `PLANES_KEY`.
const KEY: Option<[u8; 16]> = include!(concat!(env!("OUT_DIR"), "/key.rs"));

/// A session, and what carries its packets.
pub trait Network<'m> {
    /// Shown until the board is in a game.
    fn picture(&self) -> u32;
    fn session(&mut self) -> &mut Session<'m>;
    fn receive(&mut self, clock: &Clock);
    fn advance(&mut self, now: Instant);
    /// A rollback takes long on a slow chip, and pings must carry the true time, so this reads the clock again.
    fn send(&mut self, clock: &Clock);
    fn has_work(&mut self) -> bool;
    fn next_deadline(&self) -> Instant;
    /// How many frames have arrived damaged.
    fn damaged(&self) -> u32;
}

/// Sets what both ways have in common.
const fn configure(config: &mut SessionConfig<'static>) {
    if let Some(name) = option_env!("PLANES_ROOM") {
        assert!(name.len() <= tickwire::frame_sync::MAX_NAME_BYTES, "PLANES_ROOM is over 64 bytes long");
        config.room_name = name;
    }
    // A key exchange would take this chip seconds.
    (config.security, config.key) = match KEY {
        Some(bytes) => (Security::Tagged, Some(Key::from_bytes(bytes))),
        None => (Security::Plain, None),
    };
    config.buttons = &[u8::MAX];
    config.save_slots = 2;
}

//! Rooms and links for the tests, with the game that they play and the harness that runs it.

#[path = "../../common.rs"]
mod common;
mod harness;
mod tally;

pub use common::*;
pub use harness::*;
pub use tally::*;

use tickwire::frame_sync::{Mode, RoomConfig};

pub const GAME_ID: u32 = 0x7E57;

/// An arena with 2-byte inputs and a state of up to 256 bytes.
pub fn arena(seats: u8, tick_hz: u8) -> RoomConfig<'static> {
    let mut room = RoomConfig::new(GAME_ID, 2, 256);
    (room.seats, room.tick_hz) = (seats, tick_hz);
    room
}

/// A match that starts when `players` are ready, and takes late ones.
pub fn a_match(players: u8, seats: u8, tick_hz: u8) -> RoomConfig<'static> {
    let mut room = arena(seats, tick_hz);
    (room.mode, room.min_players, room.late_join) = (Mode::Match, players, true);
    room
}

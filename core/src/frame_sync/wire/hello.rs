//! What frame sync adds to the handshake.

use crate::codec::{Reader, Writer};
use crate::features::LOBBIES;
use crate::frame_sync::config::{MAX_LOCAL_SEATS, RoomConfig};
use crate::frame_sync::frame::Seats;
use crate::net;

/// What a client wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hello<'a> {
    pub seats: u8,
    /// Whether its build can play a match.
    pub has_lobbies: bool,
    pub room: RoomConfig<'a>,
}

impl<'a> Hello<'a> {
    pub(crate) const fn max_bytes(room: &RoomConfig<'_>) -> usize {
        4 + room.wire_bytes()
    }

    pub(crate) fn new(seats: u8, room: RoomConfig<'a>) -> Self {
        Self { seats, has_lobbies: LOBBIES, room }
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        out.u8(self.seats).u8(self.has_lobbies.into()).section(&|out| self.room.write(out));
    }

    pub(crate) fn read(payload: &'a [u8]) -> Option<Self> {
        let mut payload = Reader::new(payload);
        let [seats @ ..=MAX_LOCAL_SEATS, flags] = payload.array()? else { return None };
        Some(Self { seats, has_lobbies: flags & 1 != 0, room: RoomConfig::read(payload.counted()?)? })
    }
}

/// What it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Welcome {
    pub peer: u8,
    pub seats: Seats,
    pub is_trusted: bool,
}

impl Welcome {
    pub(crate) fn to_bytes(self) -> net::Welcome {
        let [a, b, c, d] = self.seats.0.to_le_bytes();
        [self.peer, a, b, c, d, self.is_trusted.into()]
    }

    pub(crate) fn from_bytes([peer, seats @ .., flags]: net::Welcome) -> Self {
        Self { peer, seats: Seats(u32::from_le_bytes(seats)), is_trusted: flags & 1 != 0 }
    }
}

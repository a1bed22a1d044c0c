//! What frame sync adds to the handshake.

use crate::codec::{Reader, Writer};
use crate::features::{COMPRESSION, LOBBIES};
use crate::frame_sync::config::{MAX_LOCAL_SEATS, RoomConfig};
use crate::frame_sync::frame::Seats;
use crate::net;

/// What a client wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hello<'a> {
    pub seats: u8,
    /// Whether its build can play a match.
    pub has_lobbies: bool,
    pub has_compression: bool,
    pub wants_direct: bool,
    pub room: RoomConfig<'a>,
}

impl<'a> Hello<'a> {
    pub(crate) const fn max_bytes(room: &RoomConfig<'_>) -> usize {
        4 + room.wire_bytes()
    }

    pub(crate) fn new(seats: u8, wants_direct: bool, room: RoomConfig<'a>) -> Self {
        Self { seats, has_lobbies: LOBBIES, has_compression: COMPRESSION, wants_direct, room }
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        let flags = u8::from(self.has_lobbies)
            | u8::from(self.has_compression) << 1
            | u8::from(self.wants_direct) << 2;
        out.u8(self.seats).u8(flags).section(&|out| self.room.write(out));
    }

    pub(crate) fn read(payload: &'a [u8]) -> Option<Self> {
        let mut payload = Reader::new(payload);
        let [seats @ ..=MAX_LOCAL_SEATS, flags] = payload.array()? else { return None };
        let [has_lobbies, has_compression, wants_direct] = [1, 2, 4].map(|flag| flags & flag != 0);
        Some(Self {
            seats,
            has_lobbies,
            has_compression,
            wants_direct,
            room: RoomConfig::read(payload.counted()?)?,
        })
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

//! Frame sync's handshake payloads.

use super::pack_flags;
use crate::codec::{Reader, Writer};
use crate::features::{CLUSTER, COMPRESSION, ENCRYPTION, LOBBIES, MIGRATION};
use crate::frame_sync::config::{MAX_LOCAL_SEATS, RoomConfig};
use crate::frame_sync::frame::Seats;
use crate::net;

/// A client's request to join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hello<'a> {
    pub seats: u8,
    /// Whether its build can play a match.
    pub has_lobbies: bool,
    pub has_compression: bool,
    pub wants_direct: bool,
    /// Whether it would follow the room to another host, and whether it could be that host.
    pub follows: bool,
    pub may_host: bool,
    pub follows_cluster: bool,
    pub is_quick_match: bool,
    /// If it follows and is encrypted, its public key.
    pub key: &'a [u8],
    pub room: RoomConfig<'a>,
}

impl<'a> Hello<'a> {
    pub(crate) const fn max_bytes(room: &RoomConfig<'_>) -> usize {
        4 + room.wire_bytes() + (MIGRATION && ENCRYPTION) as usize * 32
    }

    pub(crate) fn new(seats: u8, wants_direct: bool, room: RoomConfig<'a>) -> Self {
        Self {
            seats,
            has_lobbies: LOBBIES,
            has_compression: COMPRESSION,
            wants_direct,
            follows: false,
            may_host: false,
            follows_cluster: false,
            is_quick_match: false,
            key: &[],
            room,
        }
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        let flags = pack_flags([
            self.has_lobbies,
            self.has_compression,
            self.wants_direct,
            self.follows,
            self.may_host,
            self.follows_cluster,
            self.is_quick_match,
        ]);
        out.u8(self.seats).u8(flags).section(&|out| self.room.write(out)).bytes(self.key);
    }

    pub(crate) fn read(payload: &'a [u8]) -> Option<Self> {
        let mut payload = Reader::new(payload);
        let [seats @ ..=MAX_LOCAL_SEATS, flags] = payload.array()? else { return None };
        let [has_lobbies, has_compression, wants_direct, follows, may_host] =
            [1, 2, 4, 8, 16].map(|flag| flags & flag != 0);
        let [follows_cluster, is_quick_match] = [32, 64].map(|flag| CLUSTER && flags & flag != 0);
        let room = RoomConfig::read(payload.counted()?)?;
        let key = payload.bytes(32).filter(|_| follows).unwrap_or_default();
        Some(Self {
            seats,
            has_lobbies,
            has_compression,
            wants_direct,
            follows,
            may_host,
            follows_cluster,
            is_quick_match,
            key,
            room,
        })
    }
}

/// The relay's answer to a hello.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Welcome {
    pub peer: u8,
    pub seats: Seats,
    pub is_trusted: bool,
    pub is_clustered: bool,
}

impl Welcome {
    pub(crate) fn to_bytes(self) -> net::Welcome {
        let [a, b, c, d] = self.seats.0.to_le_bytes();
        [self.peer, a, b, c, d, u8::from(self.is_trusted) | u8::from(self.is_clustered) << 1]
    }

    pub(crate) fn from_bytes([peer, seats @ .., flags]: net::Welcome) -> Self {
        let (is_trusted, is_clustered) = (flags & 1 != 0, CLUSTER && flags & 2 != 0);
        Self { peer, seats: Seats(u32::from_le_bytes(seats)), is_trusted, is_clustered }
    }
}

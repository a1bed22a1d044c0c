//! The datagrams of direct inputs: the relay's introduction of two players, and the hints that they then send each other.

use super::read_frame;
use crate::codec::{Reader, Writer};
use crate::frame_sync::frame::{Frame, Seats};
use crate::net::{Address, Keys};

/// The most connections in a room that send each other hints.
pub(crate) const MAX_DIRECT: usize = 4;
/// The most frames in a hint.
pub(crate) const HINT_FRAMES: usize = 3;

const INTRODUCTION: u8 = 1;

/// Tells a player where another is, and gives the pair its secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Introduction {
    /// The receiver's, then the other's. A connection gets a greater one whenever it is new or has moved.
    pub serials: [u32; 2],
    pub seats: Seats,
    pub address: Address,
    pub secret: [u8; 16],
}

impl Introduction {
    pub(crate) const BYTES: usize = 53;

    /// Hides or reveals the secret, since the connection to the relay may be only tagged.
    fn masked(self, keys: &Keys) -> Self {
        Self { secret: keys.mask(bytemuck::bytes_of(&self.serials.map(u32::to_le)), self.secret), ..self }
    }

    pub(crate) fn to_bytes(self, keys: &Keys) -> [u8; Self::BYTES] {
        let (Self { serials: [own, other], seats, address, secret }, mut bytes) = (self.masked(keys), [0; _]);
        Writer::new(&mut bytes)
            .u8(INTRODUCTION)
            .u32(own)
            .u32(other)
            .u32(seats.0)
            .bytes(&secret)
            .bytes(&address.0);
        bytes
    }

    pub(crate) fn read(datagram: &[u8], keys: &Keys) -> Option<Self> {
        let mut reader = Reader::new(datagram.strip_prefix(&[INTRODUCTION])?);
        let (serials, seats) = ([reader.u32()?, reader.u32()?], Seats(reader.u32()?));
        Some(Self { serials, seats, secret: reader.array()?, address: Address(reader.array()?) }.masked(keys))
    }
}

/// A hint is the frame of its newest inputs, and then the inputs of all its sender's seats, frame by frame back in time.
/// Gives each frame with those `frame_len` bytes.
pub(crate) fn read_hint(datagram: &[u8], frame_len: usize) -> impl Iterator<Item = (Frame, &[u8])> {
    let mut reader = Reader::new(datagram);
    let newest = read_frame(&mut reader);
    (0..HINT_FRAMES as u32).map_while(move |age| Some((newest? - age, reader.bytes(frame_len)?)))
}

//! A second reader of the wire and the replay file. It panics at anything that the manual does not explain.

pub mod compression;
pub mod connection;
pub mod direct;
pub mod handshake;
pub mod log;
pub mod messages;
pub mod migration;
pub mod modes;
pub mod notation;
pub mod onlooker;
pub mod party;
pub mod radio;
pub mod replay;

use std::collections::BTreeMap;

/// One seat on one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub input: Option<Vec<u8>>,
    pub joined: bool,
    pub filled: bool,
    /// A leave code, or 0.
    pub left: u8,
}

/// What a game is given for one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Given {
    pub cells: BTreeMap<u8, Cell>,
    /// The relay's have no seat.
    pub commands: Vec<(Option<u8>, Vec<u8>)>,
}

pub type Frames = BTreeMap<u32, Given>;

/// The position in `stream` that is nearest to its end and has these low bits.
fn position(stream: &[u8], low_bits: u16) -> usize {
    let ahead = low_bits.wrapping_sub(stream.len() as u16) as i16;
    assert!(ahead <= 0, "{ahead} bytes past all that was sent");
    stream.len().checked_add_signed(ahead.into()).unwrap()
}

/// The low 16 bits of the position in `stream` that has this low byte, and is less than 128 from its end.
fn widen(stream: &[u8], low_byte: u8) -> u16 {
    let behind = (stream.len() as u8).wrapping_sub(low_byte);
    assert!(behind < 128, "a short packet is {behind} bytes behind");
    (stream.len() as u16).wrapping_sub(behind.into())
}

fn place(stream: &mut Vec<u8>, low_bits: u16, bytes: &[u8]) {
    let known = &stream[position(stream, low_bits)..];
    let repeated = known.len().min(bytes.len());
    assert_eq!(known[..repeated], bytes[..repeated], "repeated bytes differ");
    stream.extend(&bytes[repeated..]);
}

//! "Host migration": the bodies that it adds.

use super::direct::{Place, address};
use super::modes::{Psk, psk};
use super::notation::{Bytes, digest, whole};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    pub term: u16,
    pub offset: u32,
}

impl Position {
    pub fn read(it: &mut Bytes<'_>) -> Option<Self> {
        Some(Self { term: it.u16()?, offset: it.u32()? })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub seats: u32,
    pub join: u32,
    pub flags: u8,
    pub address: Option<Place>,
}

impl Member {
    /// One that is not encrypted.
    pub fn read(it: &mut Bytes<'_>) -> Option<Self> {
        let (seats, join, flags, short) = (it.varint()? as u32, it.u32()?, it.u8()?, it.counted()?);
        assert_ne!(short.last(), Some(&0));
        let padded = [short, &[0; 24][short.len()..]].concat();
        Some(Self { seats, join, flags, address: (!short.is_empty()).then(|| whole(&padded, address)) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim {
    pub join: u32,
    pub promised: u16,
    pub flags: u16,
}

impl Claim {
    pub fn of(id: u64) -> Self {
        whole(&id.to_le_bytes(), |it| Some(Self { join: it.u32()?, promised: it.u16()?, flags: it.u16()? }))
    }

    pub fn psk(&self, shared: &Psk) -> Psk {
        psk(&digest(&[b"migrate", &shared[..], &self.join.to_le_bytes()].concat()))
    }
}

/// The term, and where the log is asked for from.
pub fn read_call(datagram: &[u8]) -> (u16, Option<Position>) {
    whole(datagram, |it| {
        assert_eq!(it.u8()?, 2);
        Some((it.u16()?, if it.0.is_empty() { None } else { Some(Position::read(it)?) }))
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    pub position: Position,
    pub next_input: u32,
    pub flags: u8,
}

impl Report {
    pub fn read(it: &mut Bytes<'_>) -> Option<Self> {
        Some(Self { position: Position::read(it)?, next_input: it.u32()?, flags: it.u8()? })
    }
}

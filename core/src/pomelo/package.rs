//! The outer layer: a type, a 24-bit length and a body.

use super::Error;
use crate::mem;

/// What a package is for. Its number on the wire is `kind as u8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum PackageKind {
    /// The client's hello or the server's answer, as JSON.
    Handshake = 1,
    /// The client has read the server's answer.
    Ack = 2,
    /// A sign of life.
    Heartbeat = 3,
    /// A [`Message`](super::Message).
    Data = 4,
    /// The server's reason for closing, as JSON.
    Kick = 5,
}

impl TryFrom<u8> for PackageKind {
    type Error = Error;

    #[inline]
    fn try_from(number: u8) -> Result<Self, Error> {
        match number {
            1 => Ok(Self::Handshake),
            2 => Ok(Self::Ack),
            3 => Ok(Self::Heartbeat),
            4 => Ok(Self::Data),
            5 => Ok(Self::Kick),
            _ => Err(Error::PackageType(number)),
        }
    }
}

/// One package, borrowing its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Package<'a> {
    /// What it is for.
    pub kind: PackageKind,
    /// Up to [`Package::MAX_BODY_BYTES`].
    pub body: &'a [u8],
}

pub(super) const ACK: &[u8] = &[PackageKind::Ack as u8, 0, 0, 0];
pub(super) const HEARTBEAT: &[u8] = &[PackageKind::Heartbeat as u8, 0, 0, 0];

impl<'a> Package<'a> {
    /// The bytes before the body.
    pub const HEADER_BYTES: usize = 4;
    /// The largest body.
    pub const MAX_BODY_BYTES: usize = 0xFF_FFFF;

    /// A package of this kind around `body`.
    pub const fn new(kind: PackageKind, body: &'a [u8]) -> Self {
        Self { kind, body }
    }

    /// Takes one whole package from the front of `bytes`. For a stream, use a [`Decoder`](super::Decoder).
    #[inline]
    pub fn decode(bytes: &mut &'a [u8]) -> Result<Self, Error> {
        let (&header, rest) = bytes.split_first_chunk().ok_or(Error::Truncated)?;
        let (kind, len) = parse_header(header)?;
        let (body, rest) = rest.split_at_checked(len).ok_or(Error::Truncated)?;
        *bytes = rest;
        Ok(Self { kind, body })
    }

    /// Writes the package at the start of `buffer`.
    #[inline]
    pub fn encode<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        let header = Self::header(self.kind, self.body.len())?;
        let (front, rest) = buffer.split_first_chunk_mut().ok_or(Error::BufferTooSmall)?;
        let len = mem::copy(rest.get_mut(..self.body.len()).ok_or(Error::BufferTooSmall)?, self.body);
        *front = header;
        Ok(mem::clamped(buffer, 0, Self::HEADER_BYTES + len))
    }

    #[inline]
    pub(super) fn header(kind: PackageKind, body_len: usize) -> Result<[u8; 4], Error> {
        if body_len > Self::MAX_BODY_BYTES {
            return Err(Error::TooLarge);
        }
        Ok(((kind as u32) << 24 | body_len as u32).to_be_bytes())
    }
}

#[inline]
pub(super) fn parse_header(header: [u8; 4]) -> Result<(PackageKind, usize), Error> {
    let [kind, ..] = header;
    Ok((kind.try_into()?, u32::from_be_bytes(header) as usize & Package::MAX_BODY_BYTES))
}

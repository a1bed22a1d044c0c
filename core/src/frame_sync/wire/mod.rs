//! The bytes of frame sync, checked once and turned into values. `docs/wire.md` is their specification.

pub(crate) mod broadcast;
pub(crate) mod cluster;
pub(crate) mod direct;
pub(crate) mod hello;
pub(crate) mod inputs;
pub(crate) mod message;
pub(crate) mod migration;
pub(crate) mod record;
pub(crate) mod timing;

#[cfg(test)]
mod tests;

use super::frame::Frame;
use crate::codec::{Reader, Writer};

/// Why the front of a stream gave no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ParseError {
    /// More bytes are needed.
    Incomplete,
    Malformed,
}

/// In both streams, a first byte below this begins inputs; any other is a kind, followed by a counted body.
const FIRST_KIND: u8 = 0x80;

pub(crate) enum Item<'a> {
    Inputs(inputs::Inputs<'a>),
    Other { kind: u8, body: Reader<'a> },
}

pub(crate) fn read_frame(reader: &mut Reader<'_>) -> Option<Frame> {
    reader.u32().map(Frame)
}

/// One bit for each flag, with the first in the lowest.
#[inline(always)]
pub(crate) fn pack_flags<const N: usize>(flags: [bool; N]) -> u8 {
    flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag))
}

/// Cuts the first item off a stream, and says how long it was.
#[inline(always)]
pub(crate) fn split(stream: &[u8], layout: inputs::Layout) -> Result<(Item<'_>, usize), ParseError> {
    let (&first, rest) = stream.split_first().ok_or(ParseError::Incomplete)?;
    let mut reader = Reader::new(rest);
    let item = match first {
        tag @ ..FIRST_KIND => inputs::Inputs::read(tag, &mut reader, layout).map(Item::Inputs),
        kind => reader.counted().map(|body| Item::Other { kind, body: Reader::new(body) }),
    };
    Ok((item.ok_or(ParseError::Incomplete)?, stream.len() - reader.rest().len()))
}

/// Adds an item that is not inputs to a stream. `write_body` returns its kind, so it first runs with nowhere to write.
fn append(out: &mut Writer<'_>, write_body: &dyn Fn(&mut Writer<'_>) -> u8) {
    let mut nowhere = Writer::new(&mut []);
    write_body(out.u8(write_body(&mut nowhere)).varint(nowhere.len() as u64));
}

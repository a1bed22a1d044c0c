//! The packets of an open connection, without their protection.

use crate::codec::{Reader, Writer};
use crate::time::{Duration, Instant, Ping, Pong};

/// The smallest supported packet size (MTU), in bytes.
pub const MIN_PACKET_BYTES: usize = 32;
/// The same for a connection that is not encrypted. It leaves a radio's 32-byte frame space for addresses.
pub(crate) const MIN_CLEAR_PACKET_BYTES: usize = 28;
/// The maximum packet size, in bytes. A buffer of this size is always large enough.
#[doc(alias = "MTU")]
pub const MAX_PACKET_BYTES: usize = 1200;

/// The most unacknowledged bytes in a stream.
pub(crate) const MAX_WINDOW: usize = 16 << 10;

/// Kind, connection id and sequence number.
pub(super) const HEADER_BYTES: usize = 5;

/// Added to any kind.
pub(super) const FROM_SERVER: u8 = 0x40;
pub(super) const CLOSE: u8 = 0x10;
pub(super) const DATAGRAM: u8 = 0x11;
pub(super) const BULK: u8 = 0x12;
/// For packets too small to hold a pong beside anything else.
pub(super) const PONG: u8 = 0x13;
/// With the flags below.
pub(super) const STREAM: u8 = 0x80;
/// A stream packet with only the low byte of its offset. It takes the first four flags, and `SHORT_ACK`.
pub(super) const SHORT_STREAM: u8 = 0x20;
pub(super) const HAS_PING: u8 = 0x01;
pub(super) const HAS_PONG: u8 = 0x02;
/// Flips when the server's stream begins again. A client echoes it.
pub(super) const EPOCH: u8 = 0x04;
/// The segment reaches the end of all that there is to send.
pub(super) const AT_END: u8 = 0x08;
pub(super) const HAS_BULK_ACK: u8 = 0x10;
/// The sender is slow to read, so a stall says nothing about the path.
pub(super) const BLOCKED: u8 = 0x20;
pub(super) const SHORT_ACK: u8 = 0x10;

/// A short packet's sender has fewer bytes than this unacknowledged, which makes low bytes unambiguous.
pub(super) const SHORT_WINDOW: usize = 128;
pub(super) const BULK_ACK_BYTES: usize = 3;

/// The part of a packet that says whose it is.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub is_from_server: bool,
    pub id: u16,
}

impl Header {
    /// `None` for a packet of the handshake, or one that is too short.
    pub(crate) fn read(packet: &[u8]) -> Option<Self> {
        let &[kind @ CLOSE..=u8::MAX, low, high, _, _] = packet.first_chunk()? else { return None };
        Some(Self { is_from_server: kind & FROM_SERVER != 0, id: u16::from_le_bytes([low, high]) })
    }
}

/// Whether a packet is one that servers send, of a handshake or a connection.
pub(crate) fn is_from_server(packet: &[u8]) -> bool {
    Header::read(packet).map_or(matches!(packet, [0x02 | 0x04..=0x06, ..]), |header| header.is_from_server)
}

/// Some bytes of a stream. The offset is the low 16 bits of a byte count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment<'a> {
    pub offset: u16,
    pub bytes: &'a [u8],
}

impl<'a> Segment<'a> {
    pub(crate) fn read(body: &mut Reader<'a>) -> Option<Self> {
        Some(Self { offset: body.u16()?, bytes: body.rest() })
    }
}

/// A ping, with what its sender knows of the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Probe {
    pub ping: Ping,
    /// The best of late, in units of [`Probe::UNIT_MICROS`] like `queue`.
    pub round_trip: u8,
    /// How far the round trip is above its best.
    pub queue: u8,
}

impl Probe {
    pub(super) const BYTES: usize = 5;
    pub(super) const UNIT_MICROS: u32 = 8192;

    pub(super) fn units(micros: u32) -> u8 {
        micros.div_ceil(Self::UNIT_MICROS).min(255) as u8
    }

    pub(super) fn read(body: &mut Reader<'_>) -> Option<Self> {
        Some(Self { ping: read_ping(body)?, round_trip: body.u8()?, queue: body.u8()? })
    }

    pub(super) fn write(self, out: &mut Writer<'_>) {
        out.uint(self.ping.0 >> 4, 3).u8(self.round_trip).u8(self.queue);
    }
}

/// Times are cut to 16 µs, and the time held to 32, so that an encrypted pong fits the smallest packet.
pub(super) const PONG_BYTES: usize = 11;
pub(super) const MAX_HELD: Duration = Duration::from_secs(2);

fn read_ping(body: &mut Reader<'_>) -> Option<Ping> {
    body.uint(3).map(|time| Ping(time << 4))
}

/// Only the low 28 bits of its ping are real.
pub(super) fn read_pong(body: &mut Reader<'_>) -> Option<Pong> {
    let (ping, held) = (read_ping(body)?, u64::from(body.u16()?) << 5);
    let received = (u64::from(body.u32()?) | u64::from(body.u16()?) << 32) << 4;
    Some(Pong::new(ping, Instant::from_micros(received), Duration::from_micros(held)))
}

pub(super) fn write_pong(out: &mut Writer<'_>, pong: Pong) {
    let received = pong.received.as_micros() >> 4;
    out.uint(pong.ping.0 >> 4, 3)
        .u16((pong.held.as_micros() >> 5) as u16)
        .u32(received as u32)
        .u16((received >> 32) as u16);
}

pub(super) struct StreamPacket<'a> {
    /// As a long packet has them.
    pub flags: u8,
    pub is_short: bool,
    pub ack: u16,
    /// Which bits of `ack` were sent.
    pub ack_mask: u16,
    /// The ping, the pong and the bulk acknowledgement that are flagged.
    pub extras: &'a [u8],
    pub segment: Segment<'a>,
}

impl<'a> StreamPacket<'a> {
    #[inline(always)]
    pub(super) fn read(kind: u8, mut body: &'a [u8]) -> Option<Self> {
        let is_short = kind & STREAM == 0;
        let flags = if is_short { kind & !(SHORT_STREAM | SHORT_ACK) } else { kind };
        let (mut ack, mut ack_mask) = (u16::from(*body.split_off_first()?), 0xFF);
        if kind & (STREAM | SHORT_ACK) != SHORT_ACK {
            (ack, ack_mask) = (ack | u16::from(*body.split_off_first()?) << 8, u16::MAX);
        }
        let extras = if flags & (HAS_PING | HAS_PONG | HAS_BULK_ACK) == 0 {
            &[]
        } else {
            body.split_off(..extras_len(flags))?
        };
        let mut offset = u16::from(*body.split_off_first()?);
        if !is_short {
            offset |= u16::from(*body.split_off_first()?) << 8;
        }
        Some(Self { flags, is_short, ack, ack_mask, extras, segment: Segment { offset, bytes: body } })
    }

    pub(super) fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

fn extras_len(flags: u8) -> usize {
    let len = |flag: u8, len: usize| if flags & flag != 0 { len } else { 0 };
    len(HAS_PING, Probe::BYTES) + len(HAS_PONG, PONG_BYTES) + len(HAS_BULK_ACK, BULK_ACK_BYTES)
}

//! The packets of an open connection, without their protection.

use crate::codec::{Reader, Writer};
use crate::time::{Duration, Instant, Ping, Pong};

/// The smallest packet limit.
pub const MIN_PACKET_BYTES: usize = 32;
/// The same for a connection that is not encrypted. It leaves a radio's 32-byte frame space for addresses.
pub(crate) const MIN_CLEAR_PACKET_BYTES: usize = 28;
/// The largest packet. A buffer of this size always serves.
pub const MAX_PACKET_BYTES: usize = 1200;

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
const STREAM: u8 = 0x80;
const HAS_PING: u8 = 0x01;
const HAS_PONG: u8 = 0x02;
const EPOCH: u8 = 0x04;
const AT_END: u8 = 0x08;
const HAS_BULK_ACK: u8 = 0x10;
const BLOCKED: u8 = 0x20;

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

    pub(super) fn units(span: Duration) -> u8 {
        span.as_micros().div_ceil(Self::UNIT_MICROS.into()).min(255) as u8
    }
}

/// Times are cut to 16 µs, and the time held to 32, so that an encrypted pong fits the smallest packet.
pub(super) const PONG_BYTES: usize = 11;
pub(super) const MAX_HELD: Duration = Duration::from_secs(2);

fn read_ping(body: &mut Reader<'_>) -> Option<Ping> {
    body.uint(3).map(|time| Ping(time << 4))
}

/// Only the low 28 bits of its ping are real.
fn read_pong(body: &mut Reader<'_>) -> Option<Pong> {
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

/// What comes before the segment in a stream packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct StreamHead {
    /// Flips when the server's stream begins again. A client echoes it.
    pub epoch: bool,
    /// The segment reaches the end of all that there is to send.
    pub is_at_end: bool,
    /// The sender is slow to read, so a stall says nothing about the path.
    pub is_blocked: bool,
    pub ack: u16,
    pub probe: Option<Probe>,
    pub pong: Option<Pong>,
    /// The serial of a bulk transfer, and how much of it has arrived.
    pub bulk_ack: Option<(u8, u16)>,
}

impl StreamHead {
    pub(super) fn kind(&self) -> u8 {
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let pings = flag(self.probe.is_some(), HAS_PING) | flag(self.pong.is_some(), HAS_PONG);
        let stream = flag(self.epoch, EPOCH) | flag(self.is_at_end, AT_END) | flag(self.is_blocked, BLOCKED);
        STREAM | pings | stream | flag(self.bulk_ack.is_some(), HAS_BULK_ACK)
    }

    pub(super) fn write(&self, out: &mut Writer<'_>) {
        out.u16(self.ack);
        if let Some(probe) = self.probe {
            out.uint(probe.ping.0 >> 4, 3).u8(probe.round_trip).u8(probe.queue);
        }
        if let Some(pong) = self.pong {
            write_pong(out, pong);
        }
        if let Some((serial, ack)) = self.bulk_ack {
            out.u8(serial).u16(ack);
        }
    }

    fn read(kind: u8, body: &mut Reader<'_>) -> Option<Self> {
        let has = |flag: u8| kind & flag != 0;
        let (epoch, is_at_end, is_blocked) = (has(EPOCH), has(AT_END), has(BLOCKED));
        let mut head = Self { epoch, is_at_end, is_blocked, ack: body.u16()?, ..Self::default() };
        if has(HAS_PING) {
            head.probe = Some(Probe { ping: read_ping(body)?, round_trip: body.u8()?, queue: body.u8()? });
        }
        if has(HAS_PONG) {
            head.pong = Some(read_pong(body)?);
        }
        if has(HAS_BULK_ACK) {
            head.bulk_ack = Some((body.u8()?, body.u16()?));
        }
        Some(head)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packet<'a> {
    Stream(StreamHead, Segment<'a>),
    /// Part of a one-off transfer beside the stream.
    Bulk(u8, Segment<'a>),
    Pong(Pong),
    Datagram(&'a [u8]),
    /// The connection is over, for a reason that the protocol above defines.
    Close(u8),
}

impl<'a> Packet<'a> {
    #[inline(always)]
    pub(super) fn read(kind: u8, body: &'a [u8]) -> Option<Self> {
        let body = &mut Reader::new(body);
        Some(match kind & !FROM_SERVER {
            STREAM.. => Self::Stream(StreamHead::read(kind, body)?, Segment::read(body)?),
            BULK => Self::Bulk(body.u8()?, Segment::read(body)?),
            PONG => Self::Pong(read_pong(body)?),
            DATAGRAM => Self::Datagram(body.rest()),
            CLOSE => Self::Close(body.u8()?),
            _ => return None,
        })
    }
}

//! The packets that open a connection: knock, challenge, hello, and accept or refuse.

use bytemuck::{Pod, Zeroable};

use crate::auth::{Key, TAG_BYTES};
use crate::codec::{Reader, Writer};
use crate::frame_sync::error::{Refusal, Setting};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::room::RoomConfig;
use crate::frame_sync::token::ResumeToken;
use crate::time::Instant;

/// The only protocol version that is spoken.
pub(crate) const VERSION: u8 = 2;

const KNOCK: u8 = 0x01;
const CHALLENGE: u8 = 0x02;
const HELLO: u8 = 0x03;
const ACCEPT: u8 = 0x04;
const REFUSE: u8 = 0x05;
const UNKNOWN: u8 = 0x06;

/// A knock is padded to this, and no answer to an unproven address is longer.
pub(crate) const KNOCK_BYTES: usize = 16;
/// A hello is cut at multiples of this, which fills the smallest packet.
pub(crate) const HELLO_UNIT: usize = 20;
pub(crate) const HELLO_HEADER_BYTES: usize = 12;

/// The random numbers of both sides, from which all that is private to a connection follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Nonces {
    pub client: u64,
    pub relay: u64,
}

impl Nonces {
    pub(crate) fn to_bytes(self) -> [u8; 16] {
        bytemuck::cast([self.client.to_le_bytes(), self.relay.to_le_bytes()])
    }

    pub(crate) fn id(self) -> u16 {
        self.relay as u16
    }

    /// Counters start just below their wrap, so that every connection exercises it.
    pub(crate) fn first_sequence(self) -> u32 {
        (self.relay >> 16) as u32 | 0xFFFF_0000
    }

    pub(crate) fn first_offset(self) -> u32 {
        (self.relay >> 32) as u32 | 0xFFFF_0000
    }
}

/// Proves that a client receives at its address. It holds its time of issue and a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Cookie(pub [u8; 8]);

impl Cookie {
    /// The low bits of the time of issue, in milliseconds.
    pub(crate) fn stamp(self) -> u32 {
        u64::from_le_bytes(self.0) as u32
    }

    pub(crate) fn tag(self) -> u32 {
        (u64::from_le_bytes(self.0) >> 32) as u32
    }

    pub(crate) fn age_ms(self, now: Instant) -> u32 {
        (now.as_millis() as u32).wrapping_sub(self.stamp())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Accept {
    pub relay_nonce: u64,
    pub peer: u8,
    pub seats: Seats,
    pub trusted: bool,
}

/// In each answer, `echo` is the low half of the client's nonce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handshake<'a> {
    Knock {
        echo: u32,
        oldest: u8,
        newest: u8,
    },
    Challenge {
        echo: u32,
        version: u8,
        cookie: Cookie,
    },
    /// A part of a [`Hello`] of `total` bytes, from `unit` times [`HELLO_UNIT`].
    Hello {
        cookie: Cookie,
        total: u16,
        unit: u8,
        bytes: &'a [u8],
    },
    /// In a room with a key, a tag follows.
    Accept {
        echo: u32,
        accept: Accept,
    },
    Refuse {
        echo: u32,
        refusal: Refusal,
    },
    /// The relay has no connection with this id at the sender's address.
    Unknown {
        id: u16,
    },
}

impl<'a> Handshake<'a> {
    pub(crate) fn read(packet: &'a [u8]) -> Option<Self> {
        let mut body = Reader::new(packet);
        Some(match body.u8()? {
            KNOCK if packet.len() >= KNOCK_BYTES => {
                Self::Knock { echo: body.u32()?, oldest: body.u8()?, newest: body.u8()? }
            }
            CHALLENGE => {
                Self::Challenge { echo: body.u32()?, version: body.u8()?, cookie: Cookie(body.array()?) }
            }
            HELLO => {
                let (cookie, total, unit) = (Cookie(body.array()?), body.u16()?, body.u8()?);
                Self::Hello { cookie, total, unit, bytes: body.rest() }
            }
            ACCEPT => {
                let (echo, relay_nonce, peer, seats) =
                    (body.u32()?, body.u64()?, body.u8()?, Seats(body.u32()?));
                let [flags, _features] = body.array()?;
                Self::Accept { echo, accept: Accept { relay_nonce, peer, seats, trusted: flags & 1 != 0 } }
            }
            REFUSE => Self::Refuse { echo: body.u32()?, refusal: read_refusal(&mut body)? },
            UNKNOWN => Self::Unknown { id: body.u16()? },
            _ => return None,
        })
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        match *self {
            Self::Knock { echo, oldest, newest } => {
                out.u8(KNOCK).u32(echo).u8(oldest).u8(newest).bytes(&[0; 9])
            }
            Self::Challenge { echo, version, cookie } => {
                out.u8(CHALLENGE).u32(echo).u8(version).bytes(&cookie.0)
            }
            Self::Hello { cookie, total, unit, bytes } => {
                out.u8(HELLO).bytes(&cookie.0).u16(total).u8(unit).bytes(bytes)
            }
            Self::Accept { echo, accept: Accept { relay_nonce, peer, seats, trusted } } => {
                out.u8(ACCEPT).u32(echo).u64(relay_nonce).u8(peer).u32(seats.0).u8(trusted.into()).u8(0)
            }
            Self::Refuse { echo, refusal } => {
                let (code, setting, value) = refusal_fields(refusal);
                out.u8(REFUSE).u32(echo).u8(code).u8(setting as u8).u32(value)
            }
            Self::Unknown { id } => out.u8(UNKNOWN).u16(id),
        };
    }

    pub(crate) fn to_slice(self, buffer: &mut [u8]) -> Option<usize> {
        let mut out = Writer::new(buffer);
        self.write(&mut out);
        out.finish()
    }
}

/// The tag of an accept packet, under the connection's key.
pub(crate) fn accept_tag(key: &Key, packet: &[u8]) -> u64 {
    key.tag(b"A", packet)
}

fn refusal_fields(refusal: Refusal) -> (u8, Setting, u32) {
    let plain = |code| (code, Setting::Other, 0);
    match refusal {
        Refusal::Other => plain(0),
        Refusal::Version => plain(1),
        Refusal::Differs { setting, room } => (2, setting, room),
        Refusal::OverLimit { setting, limit } => (3, setting, limit),
        Refusal::Key => plain(4),
        Refusal::Ticket(code) => (5, Setting::Other, code),
        Refusal::RoomFull => plain(6),
        Refusal::RelayFull => plain(7),
        Refusal::Started => plain(8),
        Refusal::Ended => plain(9),
        Refusal::Expired => plain(10),
        Refusal::NoSuchRoom => plain(11),
    }
}

fn read_refusal(body: &mut Reader<'_>) -> Option<Refusal> {
    let (code, setting, value) = (body.u8()?, Setting::from_code(body.u8()?), body.u32()?);
    Some(match code {
        1 => Refusal::Version,
        2 => Refusal::Differs { setting, room: value },
        3 => Refusal::OverLimit { setting, limit: value },
        4 => Refusal::Key,
        5 => Refusal::Ticket(value),
        6 => Refusal::RoomFull,
        7 => Refusal::RelayFull,
        8 => Refusal::Started,
        9 => Refusal::Ended,
        10 => Refusal::Expired,
        11 => Refusal::NoSuchRoom,
        _ => Refusal::Other,
    })
}

const MOVING: u8 = 1;
const KEYED: u8 = 2;

/// Who a client is and what it wants. On the wire a tag follows, which is zeros without a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hello<'a> {
    /// The connection is open already, and has a new address.
    pub moving: bool,
    pub keyed: bool,
    pub nonce: u64,
    pub seats: u8,
    pub packet_bytes: u16,
    /// How many unacknowledged bytes of the log the client can take.
    pub receive_window: u16,
    pub link_rate: u32,
    pub room_name: &'a str,
    pub room: RoomConfig<'a>,
    pub resume: Option<ResumeToken>,
    pub ticket: &'a [u8],
}

impl<'a> Hello<'a> {
    /// The most that a hello and its tag take beyond the room's name and rules and the ticket.
    pub(crate) const FIXED_BYTES: usize = 42 + TAG_BYTES;

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        let flags = if self.moving { MOVING } else { 0 } | if self.keyed { KEYED } else { 0 };
        out.u8(flags).u8(VERSION).u8(0).u64(self.nonce).u8(self.seats);
        out.u16(self.packet_bytes).u16(self.receive_window).u32(self.link_rate);
        out.counted(self.room_name.as_bytes()).section(&|out| self.room.write(out));
        out.counted(self.resume.as_ref().map_or(&[], |token| &token.0)).counted(self.ticket);
    }

    pub(crate) fn read(body: &'a [u8]) -> Option<Self> {
        let mut body = Reader::new(body);
        let [flags, version, _features] = body.array()?;
        if version != VERSION {
            return None;
        }
        Some(Self {
            moving: flags & MOVING != 0,
            keyed: flags & KEYED != 0,
            nonce: body.u64()?,
            seats: body.u8()?,
            packet_bytes: body.u16()?,
            receive_window: body.u16()?,
            link_rate: body.u32()?,
            room_name: core::str::from_utf8(body.counted()?).ok()?,
            room: RoomConfig::read(body.counted()?)?,
            resume: Reader::new(body.counted()?).array().map(ResumeToken),
            ticket: body.counted()?,
        })
    }

    /// The low half of the nonce, from the first part of a hello.
    pub(crate) fn echo(start: &[u8]) -> Option<u32> {
        Reader::new(start.get(3..)?).u32()
    }

    /// Replaces the nonce in a written hello.
    pub(crate) fn set_nonce(body: &mut [u8], nonce: u64) {
        Writer::new(body.get_mut(3..).unwrap_or_default()).u64(nonce);
    }

    /// Marks a written hello as that of an open connection.
    pub(crate) fn mark_moving(body: &mut [u8]) {
        if let Some(flags) = body.first_mut() {
            *flags |= MOVING;
        }
    }

    /// Binds a hello to the room's key and to one cookie, and so to one address and time.
    pub(crate) fn tag(key: &Key, cookie: Cookie, body: &[u8]) -> u64 {
        key.derive(&cookie.0).tag(b"H", body)
    }
}

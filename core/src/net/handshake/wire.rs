//! The bytes of the handshake.

use bytemuck::{Pod, Zeroable};

use crate::auth::{Digest, TAG_BYTES};
use crate::codec::{Reader, Writer};
use crate::features::ENCRYPTION;
use crate::mem::clamped;
use crate::net::crypto::{Security, noise};
use crate::net::packet::{MAX_PACKET_BYTES, MIN_CLEAR_PACKET_BYTES};
use crate::net::refusal::Refusal;
use crate::net::token::{MAX_CLAIMS_BYTES, MAX_NAME_BYTES};

/// The longest ticket.
pub const MAX_TICKET_BYTES: usize = 2048;

/// The only protocol version that is spoken.
pub(super) const VERSION: u8 = 2;

const REQUEST: u8 = 0x01;
const CHALLENGE: u8 = 0x02;
const HELLO: u8 = 0x03;
const ACCEPT: u8 = 0x04;
const REFUSE: u8 = 0x05;
const UNKNOWN: u8 = 0x06;
/// It is no [`ToClient`], so that only the builds that follow one pay for it.
pub(super) const REDIRECT: u8 = 0x07;

/// The longest address of a cluster's node, as text.
pub const MAX_NODE_ADDRESS_BYTES: usize = 96;
/// A redirect's payload is padded to more than an accept's, so that neither can pass for the other.
pub(super) const MIN_REDIRECT_BYTES: usize = ACCEPT_PAYLOAD_BYTES + 1;

/// A challenge is this long without its part of the server's key. It is never longer than its request.
pub(super) const CHALLENGE_BYTES: usize = 15;
/// A request of any version is at least this long.
const MIN_REQUEST_BYTES: usize = 16;
/// Hellos and accepts are cut at multiples of these, which fill the smallest packet.
pub(super) const HELLO_UNIT: usize = 16;
pub(super) const HELLO_HEADER_BYTES: usize = 12;
pub(super) const ACCEPT_UNIT: usize = 22;
const ACCEPT_HEADER_BYTES: usize = 6;

/// What the protocol above tells a client that it lets in.
pub(crate) type Welcome = [u8; 6];
/// The connection's id and the welcome.
pub(super) const ACCEPT_PAYLOAD_BYTES: usize = 8;
/// The longest accept.
pub(in crate::net) const ACCEPT_BYTES: usize =
    ACCEPT_PAYLOAD_BYTES + if ENCRYPTION { noise::OVERHEAD_BYTES } else { 8 + TAG_BYTES };

/// What an accept's payload gains: a key exchange, or the server's nonce and perhaps a tag.
pub(super) const fn accept_len(security: Security) -> usize {
    ACCEPT_PAYLOAD_BYTES
        + if security.is_encrypted() { noise::OVERHEAD_BYTES } else { 8 + security.tag_len() }
}

/// What a hello's payload gains.
pub(super) const fn hello_overhead(security: Security) -> usize {
    if security.is_encrypted() { noise::OVERHEAD_BYTES } else { security.tag_len() }
}

/// Writes as much of an accept as fits, from `*unit` on, and moves that on.
pub(in crate::net) fn write_accept(
    echo: u32,
    (accept, security): (&[u8], Security),
    unit: &mut u8,
    packet: &mut [u8],
) -> Option<usize> {
    let units = packet.len().saturating_sub(ACCEPT_HEADER_BYTES) / ACCEPT_UNIT;
    let bytes = clamped(
        clamped(accept, 0, accept_len(security)),
        usize::from(*unit) * ACCEPT_UNIT,
        units * ACCEPT_UNIT,
    );
    let part = (!bytes.is_empty()).then_some(ToClient::Accept { echo, unit: *unit, bytes })?;
    *unit += units as u8;
    part.to_slice(packet)
}

/// Proves that a client receives at its address. It holds its time of issue and a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(in crate::net) struct Cookie(pub u64);

impl Cookie {
    /// It begins with the low bits of the time of issue, in milliseconds.
    pub(super) fn age_ms(self, now_ms: u64) -> u32 {
        (now_ms as u32).wrapping_sub(self.0 as u32)
    }
}

/// A client's packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ToServer<'a> {
    /// Asks for a cookie, and for the server's key from `key_offset` on. Zeros make it `len` bytes long.
    Request { echo: u32, versions: [u8; 2], key_offset: u8, len: usize },
    /// A part of a hello of `total` bytes, from `unit` times [`HELLO_UNIT`].
    Hello { cookie: Cookie, total: u16, unit: u8, bytes: &'a [u8] },
}

impl<'a> ToServer<'a> {
    pub(super) fn read(packet: &'a [u8]) -> Option<Self> {
        let mut body = Reader::new(packet);
        match body.u8()? {
            REQUEST if packet.len() >= MIN_REQUEST_BYTES => Some(Self::Request {
                echo: body.u32()?,
                versions: body.array()?,
                key_offset: body.u8()?,
                len: packet.len(),
            }),
            HELLO => Some(Self::Hello {
                cookie: Cookie(body.u64()?),
                total: body.u16()?,
                unit: body.u8()?,
                bytes: body.rest(),
            }),
            _ => None,
        }
    }

    pub(super) fn to_slice(self, buffer: &mut [u8]) -> Option<usize> {
        let mut out = Writer::new(buffer);
        match self {
            Self::Request { echo, versions, key_offset, len } => {
                out.u8(REQUEST).u32(echo).bytes(&versions).u8(key_offset);
                out.reserve(len.saturating_sub(8)).fill(0);
            }
            Self::Hello { cookie, total, unit, bytes } => {
                out.u8(HELLO).u64(cookie.0).u16(total).u8(unit).bytes(bytes);
            }
        }
        out.finish()
    }
}

/// A server's packets. `echo` is the number that the client sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::net) enum ToClient<'a> {
    Challenge {
        echo: u32,
        cookie: Cookie,
        key_offset: u8,
        key: &'a [u8],
    },
    /// A part of an accept, from `unit` times [`ACCEPT_UNIT`].
    Accept {
        echo: u32,
        unit: u8,
        bytes: &'a [u8],
    },
    Refuse {
        echo: u32,
        refusal: Refusal,
    },
    /// The server has no connection with this id at the sender's address.
    Unknown {
        id: u16,
    },
}

impl<'a> ToClient<'a> {
    pub(in crate::net) fn read(packet: &'a [u8]) -> Option<Self> {
        let mut body = Reader::new(packet);
        let kind = body.u8()?;
        if kind == UNKNOWN {
            return Some(Self::Unknown { id: body.u16()? });
        }
        match (kind, body.u32()?, body.u8()?) {
            (CHALLENGE, echo, VERSION) => Some(Self::Challenge {
                echo,
                cookie: Cookie(body.u64()?),
                key_offset: body.u8()?,
                key: body.rest(),
            }),
            (ACCEPT, echo, unit) => Some(Self::Accept { echo, unit, bytes: body.rest() }),
            (REFUSE, echo, code) => {
                Some(Self::Refuse { echo, refusal: Refusal { code, detail: body.u8()?, value: body.u32()? } })
            }
            _ => None,
        }
    }

    pub(super) fn to_slice(self, buffer: &mut [u8]) -> Option<usize> {
        let mut out = Writer::new(buffer);
        match self {
            Self::Challenge { echo, cookie, key_offset, key } => {
                out.u8(CHALLENGE).u32(echo).u8(VERSION).u64(cookie.0).u8(key_offset).bytes(key)
            }
            Self::Accept { echo, unit, bytes } => out.u8(ACCEPT).u32(echo).u8(unit).bytes(bytes),
            Self::Refuse { echo, refusal } => {
                out.u8(REFUSE).u32(echo).u8(refusal.code).u8(refusal.detail).u32(refusal.value)
            }
            Self::Unknown { id } => out.u8(UNKNOWN).u16(id),
        };
        out.finish()
    }
}

/// Which secret a hello proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Credential {
    /// A connect token's if the hello has claims. Otherwise the room's key, or none.
    New,
    /// The resume token with this [`resume_id`].
    Resume(u64),
    /// That of the open connection whose hello had this nonce, which is at a new address.
    Move(u64),
    /// That of a client of the server that this one replaces. The protocol above gives the id its meaning.
    Migrate(u64),
}

impl Credential {
    /// Asks only where the room is, under a secret of zeros.
    pub(crate) const ENQUIRY: Self = Self::Resume(0);
}

/// Names a resume token without giving it away.
pub(in crate::net) fn resume_id(token: &[u8; 16]) -> u64 {
    u128::from_le_bytes(Digest::of_parts(&[b"resume", token]).0) as u64
}

/// The start of a hello, which is in the clear so that a server can find the secret. The handshake authenticates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::net) struct Prefix<'a> {
    pub echo: u32,
    pub security: Security,
    pub credential: Credential,
    /// New for each cookie.
    pub nonce: u64,
    pub room: &'a str,
    pub claims: &'a [u8],
}

impl<'a> Prefix<'a> {
    /// What [`Prefix::write_start`] writes. It ends with the nonce.
    pub(super) const START_BYTES: usize = 22;
    /// Without the room's name and the claims.
    pub(super) const FIXED_BYTES: usize = 25;
    pub(super) const MAX_BYTES: usize =
        Self::FIXED_BYTES + MAX_NAME_BYTES + ENCRYPTION as usize * MAX_CLAIMS_BYTES;

    /// Writes the fields before the room's name.
    pub(super) fn write_start(
        out: &mut Writer<'_>,
        echo: u32,
        security: Security,
        credential: Credential,
        nonce: u64,
    ) {
        let (kind, id) = match credential {
            Credential::New => (0, 0),
            Credential::Resume(id) => (1, id),
            Credential::Move(id) => (2, id),
            Credential::Migrate(id) => (3, id),
        };
        out.u32(echo).u8(security as u8).u8(kind).u64(id).u64(nonce);
    }

    pub(super) fn read(hello: &mut Reader<'a>) -> Option<Self> {
        let (echo, security) = (hello.u32()?, Security::from_code(hello.u8()?)?);
        let credential = match (hello.u8()?, hello.u64()?) {
            (0, _) => Credential::New,
            (1, id) => Credential::Resume(id),
            (2, id) => Credential::Move(id),
            (3, id) => Credential::Migrate(id),
            _ => return None,
        };
        let (nonce, room) = (hello.u64()?, str::from_utf8(hello.counted()?).ok()?);
        (room.len() <= MAX_NAME_BYTES).then_some(Self {
            echo,
            security,
            credential,
            nonce,
            room,
            claims: hello.counted()?,
        })
    }

    /// Binds a handshake to its prefix and its cookie, and so to one address and time.
    pub(super) fn transcript(cookie: Cookie, prefix: &[u8]) -> Digest {
        Digest::of_parts(&[b"tickwire 2", &cookie.0.to_le_bytes(), prefix])
    }
}

/// What a client's link can take, in both directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkParams {
    pub packet_bytes: u16,
    /// How many unacknowledged bytes of its stream a receiver can take.
    pub receive_window: u16,
    /// Bytes per second.
    pub rate: u32,
}

impl LinkParams {
    /// With the length of the ticket that follows.
    pub(super) const WIRE_BYTES: usize = 10;

    pub(super) fn write(&self, out: &mut Writer<'_>) {
        out.u16(self.packet_bytes).u16(self.receive_window).u32(self.rate);
    }

    pub(super) fn read(payload: &mut Reader<'_>) -> Option<Self> {
        let link =
            Self { packet_bytes: payload.u16()?, receive_window: payload.u16()?, rate: payload.u32()? };
        (MIN_CLEAR_PACKET_BYTES..=MAX_PACKET_BYTES).contains(&usize::from(link.packet_bytes)).then_some(link)
    }
}

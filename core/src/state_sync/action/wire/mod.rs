//! The messages in a stream. `docs/action-wire.md` defines them.

#[cfg(test)]
mod tests;

use crate::codec::{Reader, Writer};
use crate::net::{Keys, Segment};
use crate::state_sync::action::{ActionId, ClientId, Policy};
use crate::time::Instant;

/// The most of a peer's stream that one message carries through the server.
pub(super) const DETOUR_BYTES: usize = 48;
/// The most that a message and its length add to a payload, a status or a detoured segment.
pub(super) const MESSAGE_OVERHEAD: usize = 36;
pub(super) const HELLO_BYTES: usize = 5;
/// Added to a listing's lists.
const DIRECT: u8 = 0x80;

/// What an action client adds to its hello.
pub(super) fn hello(fingerprint: u32) -> [u8; HELLO_BYTES] {
    let [a, b, c, d] = fingerprint.to_le_bytes();
    [b'A', a, b, c, d]
}

/// The refusal that a hello of wire version 1 understands, if `packet` is one.
pub(super) fn version_1_refusal(packet: &[u8]) -> Option<[u8; 6]> {
    let &[0xA1, 1, 1, 0, a, b, c, d, .., 0, 0, 0, 0] = <&[u8; 16]>::try_from(packet).ok()? else {
        return None;
    };
    Some([0xA3, a, b, c, d, 6])
}

/// These two are the first of three types, one for each policy.
const ACT: u8 = 0x00;
const SHOW: u8 = 0x04;
const CONFIRM: u8 = 0x08;
const REFUSE: u8 = 0x09;
const LISTING: u8 = 0x0A;
const GONE: u8 = 0x0B;
const CHALLENGE: u8 = 0x0C;
const ANSWER: u8 = 0x0D;
const DETOUR: u8 = 0x0E;

/// The low 32 bits of a time on the server's clock, which serve for 35 minutes either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp(pub u32);

impl Stamp {
    pub(super) fn new(time: Instant) -> Self {
        Self(time.as_micros() as u32)
    }

    pub(super) fn near(self, time: Instant) -> Instant {
        time.offset_by((self.0.wrapping_sub(Self::new(time).0) as i32).into())
    }
}

/// An action without its actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WireAction<'a> {
    pub policy: Policy,
    pub kind: u8,
    pub id: ActionId,
    pub stamp: Stamp,
    pub payload: &'a [u8],
}

impl<'a> WireAction<'a> {
    fn parse(policy: u8, reader: &mut Reader<'a>) -> Option<Self> {
        let (kind, id, stamp) = (reader.u8()?, ActionId(reader.u16()?), Stamp(reader.u32()?));
        Some(Self { policy: Policy::from_code(policy), kind, id, stamp, payload: reader.rest() })
    }

    fn write(&self, out: &mut Writer<'_>) {
        out.u8(self.kind).u16(self.id.0).u32(self.stamp.0).bytes(self.payload);
    }
}

/// An entry of the receiver's status table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Listing<'a> {
    pub peer: ClientId,
    /// Names the connection between the two.
    pub token: u32,
    /// What that connection's keys come from, under [`Listing::mask`].
    pub secret: [u8; 16],
    /// Whether the two have the same mode, and so may talk directly.
    pub is_direct: bool,
    pub lists: u8,
    pub clock_offset: i64,
    pub status: &'a [u8],
}

impl Listing<'_> {
    /// Hides or reveals a secret. A tagged stream is in the clear.
    pub(super) fn mask(keys: &Keys, peer: ClientId, token: u32, secret: [u8; 16]) -> [u8; 16] {
        keys.mask(&(u64::from(peer.0) << 32 | u64::from(token)).to_le_bytes(), secret)
    }
}

/// The last unimportant action that a client got from a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PeerReport {
    pub actor: ClientId,
    pub token: u32,
    pub id: ActionId,
    pub mark: u64,
}

/// Proofs over the two halves of a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Answer {
    pub decided: u64,
    pub served: u64,
    pub report: Option<PeerReport>,
}

impl Answer {
    /// As a message, with its length.
    pub(super) const MAX_BYTES: usize = 34;

    fn parse(reader: &mut Reader<'_>) -> Option<Self> {
        let (decided, served) = (reader.u64()?, reader.u64()?);
        let report = match ClientId::from_code(reader.varint()?) {
            Some(actor) => Some(PeerReport {
                actor,
                token: reader.u32()?,
                id: ActionId(reader.u16()?),
                mark: reader.u64()?,
            }),
            None => None,
        };
        Some(Self { decided, served, report })
    }

    fn write(&self, out: &mut Writer<'_>) {
        let actor = self.report.map(|report| report.actor);
        out.u64(self.decided).u64(self.served).varint(ClientId::code(actor));
        if let Some(PeerReport { token, id, mark, .. }) = self.report {
            out.u32(token).u16(id.0).u64(mark);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Message<'a> {
    /// The sender's own action, to the server or a peer.
    Act(WireAction<'a>),
    /// An action that the server passes on, or does itself.
    Show(Option<ClientId>, WireAction<'a>),
    Confirm(ActionId),
    Refuse {
        id: ActionId,
        kind: u8,
        code: u8,
    },
    Listing(Listing<'a>),
    Gone(ClientId),
    Challenge(u64),
    Answer(Answer),
    /// A segment of the stream between two peers: to `peer` on its way to the server, and from `peer` afterwards.
    Detour {
        peer: ClientId,
        token: u32,
        segment: Segment<'a>,
    },
    /// Of a later version, and skipped.
    Unknown,
}

impl<'a> Message<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let reader = &mut reader;
        Some(match reader.u8()? {
            code @ ACT..=0x02 => Self::Act(WireAction::parse(code - ACT, reader)?),
            code @ SHOW..=0x06 => {
                Self::Show(ClientId::from_code(reader.varint()?), WireAction::parse(code - SHOW, reader)?)
            }
            CONFIRM => Self::Confirm(ActionId(reader.u16()?)),
            REFUSE => Self::Refuse { id: ActionId(reader.u16()?), kind: reader.u8()?, code: reader.u8()? },
            LISTING => {
                let (peer, token, secret, flags) =
                    (ClientId(reader.varint()?), reader.u32()?, reader.array()?, reader.u8()?);
                let (is_direct, lists, clock_offset) =
                    (flags & DIRECT != 0, flags & !DIRECT, reader.u64()? as i64);
                Self::Listing(Listing {
                    peer,
                    token,
                    secret,
                    is_direct,
                    lists,
                    clock_offset,
                    status: reader.counted()?,
                })
            }
            GONE => Self::Gone(ClientId(reader.varint()?)),
            CHALLENGE => Self::Challenge(reader.u64()?),
            ANSWER => Self::Answer(Answer::parse(reader)?),
            DETOUR => Self::Detour {
                peer: ClientId(reader.varint()?),
                token: reader.u32()?,
                segment: Some(Segment { offset: reader.u16()?, bytes: reader.rest() })
                    .filter(|segment| segment.bytes.len() <= DETOUR_BYTES)?,
            },
            _ => Self::Unknown,
        })
    }

    pub(super) fn write(&self, out: &mut Writer<'_>) {
        match *self {
            Self::Act(wire) => wire.write(out.u8(ACT + wire.policy as u8)),
            Self::Show(actor, wire) => {
                wire.write(out.u8(SHOW + wire.policy as u8).varint(ClientId::code(actor)))
            }
            Self::Confirm(id) => _ = out.u8(CONFIRM).u16(id.0),
            Self::Refuse { id, kind, code } => _ = out.u8(REFUSE).u16(id.0).u8(kind).u8(code),
            Self::Listing(Listing { peer, token, secret, is_direct, lists, clock_offset, status }) => {
                out.u8(LISTING).varint(peer.0).u32(token).bytes(&secret).u8(if is_direct {
                    lists | DIRECT
                } else {
                    lists
                });
                out.u64(clock_offset as u64).counted(status);
            }
            Self::Gone(peer) => _ = out.u8(GONE).varint(peer.0),
            Self::Challenge(nonce) => _ = out.u8(CHALLENGE).u64(nonce),
            Self::Answer(answer) => answer.write(out.u8(ANSWER)),
            Self::Detour { peer, token, segment } => {
                _ = out.u8(DETOUR).varint(peer.0).u32(token).u16(segment.offset).bytes(segment.bytes)
            }
            Self::Unknown => _ = out.u8(u8::MAX),
        }
    }
}

//! The values of host migration: terms, the room's list of players, and what a player and an heir tell each other.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};
use core::cmp::Ordering;

use super::{pack_flags, read_frame};
use crate::auth::{Digest, Key};
use crate::codec::{Reader, Writer};
use crate::features::ENCRYPTION;
use crate::frame_sync::frame::{Frame, Seats};
use crate::mem::copy;
use crate::net::{Address, Packed, PrivateKey, PublicKey, Security};

/// One host's time in charge: a count, and the host's seat. It wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Term(pub u16);

impl Term {
    const SEAT_BITS: u32 = 5;

    /// The term of `seat` that is `count` later.
    pub(crate) fn after(self, count: u16, seat: u8) -> Self {
        Self(((self.0 >> Self::SEAT_BITS) + count) << Self::SEAT_BITS | u16::from(seat))
    }

    pub(crate) fn seat(self) -> u8 {
        self.0 as u8 & ((1 << Self::SEAT_BITS) - 1)
    }

    pub(crate) fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some((self.0.wrapping_sub(other.0) as i16).cmp(&0))
    }
}

/// How far a log goes. Two logs that have the same position are the same up to there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub term: Term,
    pub offset: u32,
}

impl PartialOrd for Position {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(
            self.term.partial_cmp(&other.term)?.then((self.offset.wrapping_sub(other.offset) as i32).cmp(&0)),
        )
    }
}

impl Position {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(Self { term: Term(reader.u16()?), offset: reader.u32()? })
    }

    fn write<'w, 'b>(self, out: &'w mut Writer<'b>) -> &'w mut Writer<'b> {
        out.u16(self.term.0).u32(self.offset)
    }
}

/// Where a log ends, and where its latest term took over from the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lineage {
    pub end: Position,
    pub fork: Position,
}

impl Lineage {
    pub(crate) const BYTES: usize = 12;

    /// Whether a log that ends at `other` is known to be this one, or the start of it.
    pub(crate) fn agrees_with(&self, other: Position) -> bool {
        other.term == self.end.term || (other.term == self.fork.term && other <= self.fork)
    }

    /// Notes that the next record begins `term`.
    pub(crate) fn begin(&mut self, term: Term) {
        (self.fork, self.end.term) = (self.end, term);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(Self { end: Position::read(reader)?, fork: Position::read(reader)? })
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        self.fork.write(self.end.write(out));
    }
}

/// A listed player's place in the succession.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rank {
    Guest = 0,
    Host = 1,
    /// It has no vote yet: a newcomer, or an earlier host.
    Learner = 2,
}

/// A seated connection, as the log lists it.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(crate) struct Listing {
    pub seats: Seats,
    /// Names its stay in the room. Later ones are greater.
    pub join: u32,
    /// Zeros unless it follows. The first host does not know its own.
    pub address: Packed,
    key: [u8; ENCRYPTION as usize * 32],
    pub security: Security,
    /// It follows the room to a new host, and is willing and able to be that host.
    pub follows: bool,
    pub may_host: bool,
    pub is_trusted: bool,
}

impl Listing {
    /// The seats, the join and the flags; the address with its length; and the key.
    pub(crate) const MAX_BYTES: usize = 10 + (1 + size_of::<Packed>()) + 32;

    pub(crate) fn new(seats: Seats, security: Security, key: &[u8]) -> Self {
        let mut listing = Self { seats, security, ..Self::zeroed() };
        copy(&mut listing.key, key);
        listing
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn address(&self) -> Option<Address> {
        (self.address != [0; _]).then_some(Address(self.address))
    }

    #[inline(never)]
    pub(crate) fn set_address(&mut self, address: Address) {
        if self.follows && address != Address::LOCAL {
            self.address = address.0;
        }
    }

    pub(crate) fn key(&self) -> PublicKey {
        PublicKey(self.key.first_chunk().copied().unwrap_or_default())
    }

    pub(crate) fn read(body: &[u8]) -> Option<(Self, Rank)> {
        let mut body = Reader::new(body);
        let (seats, join, flags) = (Seats(body.varint()?), body.u32()?, body.u8()?);
        let (security, address) = (Security::from_code(flags & 3)?, body.counted()?);
        let [follows, may_host, is_trusted] = [4, 8, 16].map(|flag| flags & flag != 0);
        let mut listing =
            Self { join, follows, may_host, is_trusted, ..Self::new(seats, security, body.rest()) };
        copy(&mut listing.address, address);
        Some((listing, *[Rank::Guest, Rank::Host, Rank::Learner].get(usize::from(flags >> 5 & 3))?))
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>, rank: Rank) {
        let flags = pack_flags([self.follows, self.may_host, self.is_trusted]) << 2 | (rank as u8) << 5;
        let len = self.address.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        out.varint(self.seats.0).u32(self.join).u8(flags | self.security as u8);
        out.counted(crate::mem::clamped(&self.address, 0, len));
        if self.follows && self.key != [0; _] {
            out.bytes(&self.key);
        }
    }
}

/// What a player's hello to an heir says, in place of a resume token's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub join: u32,
    /// It takes no log of an earlier term.
    pub promised: Term,
    /// It has had no host for the room's timeout.
    pub is_stranded: bool,
    /// The last host has handed the room over to it.
    pub is_invited: bool,
    /// It is a host that looks for a later one, and has no vote to give.
    pub is_probing: bool,
}

impl Claim {
    /// What the player proves to the heir. Each of the two has its `own` key and the `other` one's, and nobody else can
    /// work it out. Without encryption, only outsiders cannot.
    pub(crate) fn secret(
        self,
        security: Security,
        (own, other): (&PrivateKey, PublicKey),
        room_key: Option<Key>,
    ) -> Option<[u8; 16]> {
        let mut shared = [0; 32];
        match security {
            Security::Encrypted => shared = own.agree(&other)?,
            _ => _ = copy(&mut shared, &room_key.map(Key::to_bytes).unwrap_or_default()),
        }
        Some(Digest::of_parts(&[b"migrate", &shared, &self.join.to_le_bytes()]).0)
    }

    pub(crate) fn to_id(self) -> u64 {
        let flags =
            u64::from(self.is_stranded) | u64::from(self.is_invited) << 1 | u64::from(self.is_probing) << 2;
        u64::from(self.join) | u64::from(self.promised.0) << 32 | flags << 48
    }

    pub(crate) fn from_id(id: u64) -> Self {
        let [is_stranded, is_invited, is_probing] = [48, 49, 50].map(|bit| id >> bit & 1 != 0);
        Self { join: id as u32, promised: Term((id >> 32) as u16), is_stranded, is_invited, is_probing }
    }
}

const CALL: u8 = 2;

/// An heir's datagram that asks a player to join its term and report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Call {
    pub term: Term,
    /// The heir wants the player's log from here on.
    pub wanted: Option<Position>,
}

impl Call {
    pub(crate) const BYTES: usize = 9;

    pub(crate) fn read(datagram: &[u8]) -> Option<Self> {
        let mut reader = Reader::new(datagram.strip_prefix(&[CALL])?);
        Some(Self { term: Term(reader.u16()?), wanted: Position::read(&mut reader) })
    }

    pub(crate) fn write(self, out: &mut Writer<'_>) {
        out.u8(CALL).u16(self.term.0);
        self.wanted.into_iter().for_each(|wanted| _ = wanted.write(out));
    }
}

/// A player's answer to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(crate) struct Report {
    pub offset: u32,
    /// The first frame for which it has given no input.
    pub next_input: Frame,
    pub term: Term,
    /// Its game can go on from that position, and is not still catching up.
    pub can_resume: bool,
    pub is_live: bool,
}

impl Report {
    pub(crate) fn position(&self) -> Position {
        Position { term: self.term, offset: self.offset }
    }

    pub(super) fn read(body: &mut Reader<'_>) -> Option<Self> {
        let (Position { term, offset }, next_input, flags) =
            (Position::read(body)?, read_frame(body)?, body.u8()?);
        Some(Self { offset, next_input, term, can_resume: flags & 1 != 0, is_live: flags & 2 != 0 })
    }

    pub(super) fn write<'w, 'b>(self, out: &'w mut Writer<'b>) -> &'w mut Writer<'b> {
        self.position()
            .write(out)
            .u32(self.next_input.0)
            .u8(u8::from(self.can_resume) | u8::from(self.is_live) << 1)
    }
}

/// The close with which an heir that gives up frees a player from its promise, and a cluster's node sends one on.
pub(crate) const RELEASED: u8 = 0x80;

//! A whole hello, as a host sees it.

use crate::auth::{Key, TAG_BYTES};
use crate::frame_sync::address::Address;
use crate::frame_sync::room::{
    MAX_LOCAL_SEATS, MAX_NAME_BYTES, MAX_PACKET_BYTES, MIN_PACKET_BYTES, RoomConfig,
};
use crate::frame_sync::wire::handshake::{Cookie, Hello};
use crate::time::Instant;

/// A client that has proved its address and asks to be let in.
#[derive(Clone, Copy)]
pub struct Applicant<'a> {
    pub(crate) hello: Hello<'a>,
    /// When its address was proved, on the gate's clock.
    pub(crate) proved_at: Instant,
    address: Address,
    cookie: Cookie,
    signed: &'a [u8],
    tag: u64,
}

impl<'a> Applicant<'a> {
    pub(super) fn read(now: Instant, address: Address, cookie: Cookie, bytes: &'a [u8]) -> Option<Self> {
        let (signed, tag) = bytes.split_last_chunk::<TAG_BYTES>()?;
        let hello = Hello::read(signed)?;
        let is_sound = (MIN_PACKET_BYTES..=MAX_PACKET_BYTES).contains(&usize::from(hello.packet_bytes))
            && hello.seats <= MAX_LOCAL_SEATS
            && hello.room_name.len() <= MAX_NAME_BYTES;
        let proved_at = Instant::from_millis(now.as_millis().saturating_sub(cookie.age_ms(now).into()));
        is_sound.then_some(Self { hello, proved_at, address, cookie, signed, tag: u64::from_le_bytes(*tag) })
    }

    /// Where it is.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The room that it asks for. This is a stranger's text.
    pub fn room_name(&self) -> &'a str {
        self.hello.room_name
    }

    /// The rules that it would make the room with. They are within their limits.
    pub fn room(&self) -> RoomConfig<'a> {
        self.hello.room
    }

    /// How many seats it wants; none for a spectator.
    pub fn seats(&self) -> u8 {
        self.hello.seats
    }

    /// Its ticket.
    pub fn ticket(&self) -> &'a [u8] {
        self.hello.ticket
    }

    /// Whether it claims to be in the room already, with a new address or a resume token.
    pub fn is_returning(&self) -> bool {
        self.hello.moving || self.hello.resume.is_some()
    }

    /// Whether it is a new session with a resume token, and not an open one at a new address.
    pub fn is_resuming(&self) -> bool {
        !self.hello.moving && self.hello.resume.is_some()
    }

    /// Whether it has `key`, or no key if that is `None`.
    pub fn has_key(&self, key: Option<&Key>) -> bool {
        self.hello.keyed == key.is_some()
            && key.is_none_or(|key| Hello::tag(key, self.cookie, self.signed) == self.tag)
    }
}

// A hello holds a ticket, a resume token and the number that names a connection, so it must stay out of logs.
summary!(Applicant<'_>, |it| address: it.address, seats: it.seats());

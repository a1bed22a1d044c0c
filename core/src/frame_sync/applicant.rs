//! A client that asks to be let into a room, as a host sees it.

use super::config::RoomConfig;
use super::error::{ConfigError, Refusal, Setting};
use super::wire::hello::Hello;
use crate::auth::Key;
use crate::net::{self, Address, Claims, Security};

/// A client that has proved its address and its key or token, and asks to be let in.
#[derive(Clone, Copy)]
pub struct Applicant<'a> {
    pub(crate) net: &'a net::Applicant<'a>,
    pub(crate) hello: Hello<'a>,
}

impl<'a> Applicant<'a> {
    #[inline(never)]
    pub(crate) fn read(net: &'a net::Applicant<'a>) -> Result<Self, Refusal> {
        let hello = Hello::read(net.payload).ok_or(Refusal::Other)?;
        match (hello.room.check_limits(), net.claims()) {
            (Err(ConfigError::OutOfRange { setting, max, .. }), _) => {
                Err(Refusal::OverLimit { setting, limit: max })
            }
            (_, Some(Claims { seats, .. })) if hello.seats > seats => {
                Err(Refusal::OverLimit { setting: Setting::LocalSeats, limit: seats.into() })
            }
            _ => Ok(Self { net, hello }),
        }
    }

    /// Where it is.
    pub fn address(&self) -> Address {
        self.net.address()
    }

    /// The room that it asks for. This is a stranger's text.
    pub fn room_name(&self) -> &'a str {
        self.net.room_name()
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
        self.net.ticket()
    }

    /// What its connect token allows, if it came with one. The gate has checked it.
    pub fn claims(&self) -> Option<Claims<'a>> {
        self.net.claims()
    }

    /// How its packets will be protected.
    pub fn security(&self) -> Security {
        self.net.security()
    }

    /// Whether it is in the room already, and has a new address or a resume token.
    pub fn is_returning(&self) -> bool {
        self.net.is_returning()
    }

    /// Whether it may enter a room that has `key`, or no key if that is `None`. A connect token stands in for the key.
    pub fn has_key(&self, key: Option<&Key>) -> bool {
        self.net.has_key(key)
    }
}

// A hello holds a ticket, so it must stay out of logs.
summary!(Applicant<'_>, |it| address: it.address(), seats: it.seats());

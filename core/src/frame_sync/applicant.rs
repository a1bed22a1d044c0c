//! A client that asks to be let into a room, as a host sees it.

use super::config::RoomConfig;
use super::error::{ConfigError, Refusal, Setting};
use super::wire::hello::Hello;
use crate::auth::Key;
use crate::net::{self, Address, Claims, Security};

/// A client that asks to join. Its address, and its key or token, have been verified.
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

    /// The client's address.
    pub fn address(&self) -> Address {
        self.net.address()
    }

    /// The room that it asks for. This is untrusted text.
    pub fn room_name(&self) -> &'a str {
        self.net.room_name()
    }

    /// The rules that it would make the room with. They are within their limits.
    pub fn room(&self) -> RoomConfig<'a> {
        self.hello.room
    }

    /// How many seats the client wants: 0 for a spectator.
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

    /// Whether it asks for any open room with its rules, in the queue that [`room_name`](Self::room_name) names.
    pub fn is_quick_match(&self) -> bool {
        self.hello.is_quick_match && !self.is_returning()
    }

    /// Whether it follows a [redirect](Self::redirect), and its room to another node.
    pub fn follows_cluster(&self) -> bool {
        self.hello.follows_cluster && self.security() == Security::Encrypted
    }

    /// Whether it has proved its pass, as a player of a cluster's room who has lost its node.
    pub fn is_migrant(&self) -> bool {
        self.net.migrant().is_some()
    }

    /// Whether it has proved nothing, and asks only for a [redirect](Self::redirect) to its room.
    pub fn is_enquiry(&self) -> bool {
        self.net.is_enquiry()
    }

    /// Writes the answer that sends it to the node at `HOST:PORT`, which must have the same private key. Give each applicant
    /// one such answer at most, and do not also admit it. `None` if it does not follow, or the address is too long.
    pub fn redirect<'b>(&self, node: &str, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let len = self.follows_cluster().then(|| self.net.redirect(node, buffer))??;
        buffer.get(..len)
    }

    /// Whether it may enter a room that has `key`, or no key if that is `None`. A connect token stands in for the key.
    pub fn has_key(&self, key: Option<&Key>) -> bool {
        self.net.has_key(key)
    }
}

// A hello holds a ticket, so it must stay out of logs.
summary!(Applicant<'_>, |it| address: it.address(), seats: it.seats());

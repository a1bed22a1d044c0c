//! Connect tokens, with which a game's backend lets one player into one room for a limited time.
//!
//! A token is hexadecimal text of its claims, their HMAC-SHA256 under the backend's key, and perhaps the server's public
//! key. The claims travel in the clear. The HMAC never travels: it is the handshake's pre-shared key.

use core::fmt;
use core::str::FromStr;

use super::crypto::{Psk, PublicKey, noise};
use super::hex::{self, ParseKeyError};
use crate::codec::Reader;
#[cfg(feature = "encryption")]
use crate::codec::Writer;
use crate::mem::clamped;

/// The longest name of a room.
pub const MAX_NAME_BYTES: usize = 64;
/// The longest [`Claims::player`].
pub const MAX_PLAYER_BYTES: usize = 64;

pub(super) const MAX_CLAIMS_BYTES: usize = 14 + MAX_NAME_BYTES + MAX_PLAYER_BYTES;
pub(super) const MAX_TOKEN_BYTES: usize = MAX_CLAIMS_BYTES + 64;
const FORMAT: u8 = 1;

/// The secret that a backend shares with its servers. As text it is 64 hexadecimal digits, after a number and a colon
/// unless that is 0. `Debug` hides it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TokenKey {
    /// The key's id, which tells the old key from the new during key rotation.
    pub number: u8,
    /// 32 random bytes.
    pub secret: [u8; 32],
}

impl TokenKey {
    /// A token, which displays as the text for the client's configuration. With `server_key`, the client pins that.
    /// `None` if the room or the player is too long.
    #[cfg(feature = "encryption")]
    pub fn mint(
        &self,
        claims: &Claims<'_>,
        server_key: Option<PublicKey>,
    ) -> Option<impl fmt::Display + use<>> {
        struct Text([u8; MAX_TOKEN_BYTES], usize);

        impl fmt::Display for Text {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                hex::write(f, clamped(&self.0, 0, self.1))
            }
        }

        claims.is_within_limits().then_some(())?;
        let mut bytes = [0; MAX_TOKEN_BYTES];
        let mut out = Writer::new(&mut bytes);
        out.u8(FORMAT).u8(self.number).u64(claims.expires_at).u8(claims.seats);
        out.u8(u8::from(claims.is_trusted) | u8::from(claims.is_quick_match) << 1);
        out.counted(claims.room.as_bytes()).counted(claims.player.as_bytes());
        let len = out.finish()?;
        let (signed, rest) = bytes.split_at_mut_checked(len)?;
        let mut out = Writer::new(rest);
        out.bytes(&self.sign(signed)?.0).bytes(server_key.as_ref().map_or(&[], |key| &key.0));
        let len = len + out.finish()?;
        Some(Text(bytes, len))
    }

    pub(super) fn sign(&self, claims: &[u8]) -> Option<Psk> {
        noise::hmac_sha256(&self.secret, claims).map(Psk)
    }
}

impl FromStr for TokenKey {
    type Err = ParseKeyError;

    fn from_str(text: &str) -> Result<Self, ParseKeyError> {
        let (number, secret) = text.split_once(':').unwrap_or(("0", text));
        let number = str::from_utf8(hex::digits(number)).ok().and_then(|number| number.parse().ok());
        number.zip(hex::parse(secret)).map(|(number, secret)| Self { number, secret }).ok_or(ParseKeyError)
    }
}

impl fmt::Display for TokenKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.number != 0 {
            write!(f, "{}:", self.number)?;
        }
        hex::write(f, &self.secret)
    }
}

secret!(TokenKey);

/// What a connect token allows. Anyone on the path can read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Claims<'a> {
    /// The only room that the token admits to: up to 64 bytes.
    pub room: &'a str,
    /// The backend's name for the player: up to 64 bytes. A room holds one connection for each.
    pub player: &'a str,
    /// The token's expiry, in Unix seconds. A connection that is already open stays open.
    pub expires_at: u64,
    /// The most seats that the client may take. Default 1.
    pub seats: u8,
    /// Whether the client is [trusted](super::Admission::Trust). Default false.
    pub is_trusted: bool,
    /// Whether `room` names a queue for quick match, so that it opens whichever room the relay finds there. Default
    /// false.
    pub is_quick_match: bool,
}

impl<'a> Claims<'a> {
    /// Claims for one seat.
    pub const fn new(room: &'a str, player: &'a str, expires_at: u64) -> Self {
        Self { room, player, expires_at, seats: 1, is_trusted: false, is_quick_match: false }
    }

    fn is_within_limits(&self) -> bool {
        self.room.len() <= MAX_NAME_BYTES && self.player.len() <= MAX_PLAYER_BYTES
    }

    /// The claims at the front of `reader`, and the number of their key.
    pub(super) fn read(reader: &mut Reader<'a>) -> Option<(Self, u8)> {
        let [FORMAT, number] = reader.array()? else { return None };
        let (expires_at, [seats, flags]) = (reader.u64()?, reader.array()?);
        let mut text = || str::from_utf8(reader.counted()?).ok();
        let (is_trusted, is_quick_match) = (flags & 1 != 0, flags & 2 != 0);
        let claims = Self { room: text()?, player: text()?, expires_at, seats, is_trusted, is_quick_match };
        claims.is_within_limits().then_some((claims, number))
    }
}

/// A token as its holder reads it.
pub(super) struct Token<'a> {
    pub claims: &'a [u8],
    pub room: &'a str,
    pub psk: Psk,
    pub server_key: Option<PublicKey>,
}

impl<'a> Token<'a> {
    pub(super) fn parse(text: &str, buffer: &'a mut [u8; MAX_TOKEN_BYTES]) -> Option<Self> {
        let bytes = buffer.get_mut(..hex::digits(text).len() / 2)?;
        hex::decode(hex::digits(text), bytes)?;
        let mut reader = Reader::new(bytes);
        let room = Claims::read(&mut reader)?.0.room;
        let claims = clamped(bytes, 0, bytes.len() - reader.rest().len());
        let (psk, server_key) = (Psk(reader.array()?), reader.array().map(PublicKey));
        reader.rest().is_empty().then_some(Self { claims, room, psk, server_key })
    }
}

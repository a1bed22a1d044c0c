//! Connect tokens, with which a game's backend lets one player into one room for a limited time.

use tickwire::net::{Claims, MAX_NAME_BYTES, MAX_PLAYER_BYTES, PublicKey, TokenKey};

use super::keys::{parse_key, tkw_public_key};
use super::security::{filled, with_encryption};
use crate::prelude::*;

/// The longest text of a connect token.
pub const TKW_MAX_TOKEN_BYTES: u32 = 412;

/// The secret that a backend shares with its servers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_token_key {
    /// The key's id, which tells the old key from the new during key rotation: up to 255.
    pub number: u32,
    /// Random. All zeros get `TKW_ERROR_ENTROPY`.
    pub secret: [u8; 32],
}

/// What a connect token allows. Anyone on the path can read it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_claims {
    /// The token's expiry, in Unix seconds. A connection that is already open stays open.
    pub expires_at: u64,
    /// The most seats that the client may take: up to 255. Default 1.
    pub seats: u32,
    /// Whether the client is trusted, as by `TKW_TRUST`. Default false.
    pub is_trusted: tkw_bool,
    /// Whether `room` names a queue for quick match, so that it opens whichever room the relay finds there. Default
    /// false.
    pub is_quick_match: tkw_bool,
    /// Zero.
    pub reserved: u32,
    /// The length of `room`.
    pub room_len: u32,
    /// The length of `player`.
    pub player_len: u32,
    /// The only room that the token admits to, in UTF-8.
    pub room: [u8; 64],
    /// The backend's name for the player, in UTF-8. A room holds one connection for each.
    pub player: [u8; 64],
}

const _: () = assert!(MAX_NAME_BYTES == 64 && MAX_PLAYER_BYTES == 64);

impl tkw_token_key {
    pub(super) fn core(&self) -> Result<TokenKey> {
        Ok(TokenKey {
            number: self.number.try_into().map_err(|_| TKW_ERROR_RANGE)?,
            secret: filled(self.secret)?,
        })
    }
}

impl tkw_claims {
    fn core(&self) -> Result<Claims<'_>> {
        fn text(bytes: &[u8], len: u32) -> Result<&str> {
            Ok(str::from_utf8(bytes.get(..len as usize).ok_or(TKW_ERROR_LENGTH)?)
                .map_err(|_| TKW_ERROR_UTF8)?)
        }
        let (room, player) = (text(&self.room, self.room_len)?, text(&self.player, self.player_len)?);
        let mut claims = Claims::new(room, player, self.expires_at);
        claims.seats = self.seats.try_into().map_err(|_| TKW_ERROR_RANGE)?;
        claims.is_trusted = self.is_trusted != 0;
        claims.is_quick_match = self.is_quick_match != 0;
        Ok(claims)
    }
}

impl From<Claims<'_>> for tkw_claims {
    fn from(claims: Claims<'_>) -> Self {
        Self {
            seats: claims.seats.into(),
            expires_at: claims.expires_at,
            is_trusted: claims.is_trusted.into(),
            is_quick_match: claims.is_quick_match.into(),
            reserved: 0,
            room_len: claims.room.len() as u32,
            player_len: claims.player.len() as u32,
            room: padded(claims.room.as_bytes()),
            player: padded(claims.player.as_bytes()),
        }
    }
}

/// Reads 64 hexadecimal digits, after a number and a colon unless the number is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_token_key_parse(
    text: *const c_char,
    len: u32,
    key: *mut tkw_token_key,
) -> tkw_result {
    run(|| unsafe {
        let (place, TokenKey { number, secret }) = (out(key)?, parse_key(text, len)?);
        place.set(tkw_token_key { number: number.into(), secret })
    })
}

/// The secret itself as text, to store it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_token_key_text(key: *const tkw_token_key, text: *mut tkw_text) -> tkw_result {
    run(|| unsafe { out(text)?.set(tkw_text::new(borrow(key)?.core()?)) })
}

/// The claims for one seat. `room` and `player` are up to 64 bytes each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_claims_for(
    room: *const c_char,
    room_len: u32,
    player: *const c_char,
    player_len: u32,
    expires_at: u64,
    claims: *mut tkw_claims,
) -> tkw_result {
    run(|| unsafe {
        let place = out(claims)?;
        let (room, player) = (utf8(room, room_len)?, utf8(player, player_len)?);
        require(room.len() <= MAX_NAME_BYTES && player.len() <= MAX_PLAYER_BYTES, TKW_ERROR_LENGTH)?;
        place.set(Claims::new(room, player, expires_at).into())
    })
}

/// Writes a connect token's text, not NUL-terminated. Its client pins `server_key`, which may be null. `buffer` must
/// hold `TKW_MAX_TOKEN_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_token_key_mint(
    key: *const tkw_token_key,
    claims: *const tkw_claims,
    server_key: *const tkw_public_key,
    buffer: *mut c_char,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (len, buffer) =
            (out(len)?, scratch(buffer.cast::<u8>(), capacity, TKW_MAX_TOKEN_BYTES as usize)?);
        let (key, claims, pin) = (borrow(key)?, borrow(claims)?, optional(server_key)?.map(PublicKey::from));
        let (key, claims) = (key.core()?, claims.core()?);
        len.set(with_encryption!(key, claims, pin, buffer => {
            write_text(buffer, key.mint(&claims, pin).ok_or(TKW_ERROR_LENGTH)?) as u32
        })?)
    })
}

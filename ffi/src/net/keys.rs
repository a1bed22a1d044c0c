//! A server's pair of keys.

use core::str::FromStr;

use tickwire::net::{PrivateKey, PublicKey};

use super::security::{filled, with_encryption};
use crate::prelude::*;

/// The X25519 key of a relay or an action server.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_private_key {
    /// Random, and secret. All zeros get `TKW_ERROR_ENTROPY`.
    pub bytes: [u8; 32],
}

/// A server's public key, which clients pin to authenticate it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_public_key {
    /// In the order of its text.
    pub bytes: [u8; 32],
}

impl tkw_private_key {
    pub(super) fn core(&self) -> Result<PrivateKey> {
        filled(self.bytes).map(PrivateKey::from_bytes)
    }
}

impl From<&tkw_public_key> for PublicKey {
    fn from(key: &tkw_public_key) -> Self {
        Self(key.bytes)
    }
}

pub(super) unsafe fn parse_key<K: FromStr>(text: *const c_char, len: u32) -> Result<K> {
    unsafe { utf8(text, len)? }.parse().map_err(|_| Failure(TKW_ERROR_NOT_A_KEY))
}

/// Reads 64 hexadecimal digits, and ignores white space at their ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_private_key_parse(
    text: *const c_char,
    len: u32,
    key: *mut tkw_private_key,
) -> tkw_result {
    run(|| unsafe {
        out(key)?.set(tkw_private_key { bytes: parse_key::<PrivateKey>(text, len)?.to_bytes() })
    })
}

/// The secret itself as text, to store it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_private_key_text(
    key: *const tkw_private_key,
    text: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { out(text)?.set(tkw_text::new(borrow(key)?.core()?)) })
}

/// The public key, which clients can pin to authenticate this server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_private_key_public_key(
    key: *const tkw_private_key,
    public_key: *mut tkw_public_key,
) -> tkw_result {
    run(|| unsafe {
        let (place, key) = (out(public_key)?, borrow(key)?.core()?);
        place.set(tkw_public_key { bytes: with_encryption!(key => key.public_key().0)? })
    })
}

/// Reads 64 hexadecimal digits, and ignores white space at their ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_public_key_parse(
    text: *const c_char,
    len: u32,
    key: *mut tkw_public_key,
) -> tkw_result {
    run(|| unsafe { out(key)?.set(tkw_public_key { bytes: parse_key::<PublicKey>(text, len)?.0 }) })
}

/// The key as 64 hexadecimal digits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_public_key_text(key: *const tkw_public_key, text: *mut tkw_text) -> tkw_result {
    run(|| unsafe { out(text)?.set(tkw_text::new(PublicKey::from(borrow(key)?))) })
}

//! Keys and digests.

use tickwire::auth::{Digest, Key};

use crate::prelude::*;

/// A 128-bit secret that everyone in a room shares, and that a new client must prove.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_key {
    /// Random, or from `tkw_key_from_phrase`.
    pub bytes: [u8; 16],
}

/// A 128-bit BLAKE2s digest, or a game's own.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct tkw_digest {
    /// In the order that the command line prints them.
    pub bytes: [u8; 16],
}

impl From<&tkw_key> for Key {
    fn from(key: &tkw_key) -> Self {
        Self::from_bytes(key.bytes)
    }
}

impl tkw_digest {
    /// The fields `has_digest` and `digest`.
    pub(crate) fn optional(digest: Option<Digest>) -> (tkw_bool, Self) {
        (digest.is_some().into(), digest.map(Self::from).unwrap_or_default())
    }
}

impl From<Digest> for tkw_digest {
    fn from(digest: Digest) -> Self {
        Self { bytes: digest.0 }
    }
}

/// The key for a phrase. An eavesdropper can test guesses quickly, so make it long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_key_from_phrase(
    phrase: *const c_char,
    len: u32,
    key: *mut tkw_key,
) -> tkw_result {
    run(|| unsafe { out(key)?.set(tkw_key { bytes: Key::from_phrase(utf8(phrase, len)?).to_bytes() }) })
}

/// The digest of some bytes. That of a saved state is the one in checkpoints, unless the game gives its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_digest_of(bytes: *const u8, len: u32, digest: *mut tkw_digest) -> tkw_result {
    run(|| unsafe { out(digest)?.set(Digest::of(array(bytes, len)?).into()) })
}

/// What stands for a game's own digest in events and replays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_digest_own(own: u64, digest: *mut tkw_digest) -> tkw_result {
    run(|| unsafe { out(digest)?.set(Digest::own(own).into()) })
}

/// The game's own digest, or `TKW_EMPTY` if this is a hash of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_digest_to_own(digest: *const tkw_digest, own: *mut u64) -> tkw_result {
    run(|| unsafe { out(own)?.set(Digest(borrow(digest)?.bytes).to_own().ok_or(TKW_EMPTY)?) })
}

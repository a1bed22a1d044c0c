//! Stands in for `noise.rs` without the feature `encryption`. Configurations that would reach it are refused.

use super::{AEAD_TAG_BYTES, Keys, PrivateKey, Psk, PublicKey};

pub(in crate::net) const OVERHEAD_BYTES: usize = 0;

#[derive(Clone)]
pub(in crate::net) enum Noise {}

impl Noise {
    pub(in crate::net) fn initiate(
        _: (&PublicKey, [u8; 32]),
        _: (&Psk, &[u8]),
        _: &[u8],
        _: &mut [u8],
    ) -> Option<Self> {
        None
    }

    pub(in crate::net) fn respond(
        _: (&PrivateKey, [u8; 32]),
        _: (&Psk, &[u8]),
        _: &[u8],
        _: &mut [u8],
    ) -> Option<Self> {
        None
    }

    pub(in crate::net) fn accept(&self, _: &[u8], _: &mut [u8]) -> Option<Keys> {
        match *self {}
    }

    pub(in crate::net) fn finish(&self, _: &[u8], _: &mut [u8]) -> Option<Keys> {
        match *self {}
    }
}

pub(in crate::net) fn public_key(_: &PrivateKey) -> PublicKey {
    PublicKey([0; 32])
}

pub(super) fn agree(_: &PrivateKey, _: &PublicKey) -> Option<[u8; 32]> {
    None
}

pub(in crate::net) fn hmac_sha256(_: &[u8; 32], _: &[u8]) -> Option<[u8; 32]> {
    None
}

pub(super) fn seal(_: &[u8], _: u64, _: &[u8], _: &mut [u8]) -> [u8; AEAD_TAG_BYTES] {
    [0; AEAD_TAG_BYTES]
}

pub(super) fn open(_: &[u8], _: u64, _: &[u8], _: &mut [u8], _: &[u8]) -> bool {
    false
}

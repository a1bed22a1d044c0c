//! Keys and digests.

use blake2::Digest as _;
use blake2::digest::consts::U16;
use bytemuck::{Pod, Zeroable};
use core::fmt;
use core::hash::Hasher as _;
use siphasher::sip::SipHasher24;

/// The length of a packet's tag.
pub(crate) const TAG_BYTES: usize = 8;

/// A 128-bit secret that all who may enter a room share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key([u8; 16]);

impl Key {
    /// A key from 16 random bytes.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The secret itself, to store it or to hand it to players.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    /// The digest of a phrase, as a key. Guesses can be tested quickly, so make it long.
    pub fn from_phrase(phrase: &str) -> Self {
        Self(Digest::of(phrase.as_bytes()).0)
    }

    /// SipHash-2-4 of `context` followed by `message`.
    #[inline(never)]
    pub(crate) fn tag(&self, context: &[u8], message: &[u8]) -> u64 {
        let mut hasher = SipHasher24::new_with_key(&self.0);
        hasher.write(context);
        hasher.write(message);
        hasher.finish()
    }
}

secret!(Key);

/// Ends a digest that holds a game's own.
const OWN_MARK: [u8; 8] = *b"own game";

/// A 128-bit BLAKE2s digest, or a game's own. It displays as hex, and is plain bytes, so a game's state can hold one.
#[doc(alias = "checksum", alias = "hash")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    /// The digest of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self::of_parts(&[bytes])
    }

    /// What stands for a game's [own digest](crate::frame_sync::Game::own_digest) in events and replays.
    pub fn own(digest: u64) -> Self {
        Self(bytemuck::cast([digest.to_le_bytes(), OWN_MARK]))
    }

    /// The game's own digest, if this holds one.
    pub fn to_own(self) -> Option<u64> {
        let [digest, mark]: [[u8; 8]; 2] = bytemuck::cast(self.0);
        (mark == OWN_MARK).then_some(u64::from_le_bytes(digest))
    }

    /// The digest of all the parts together.
    #[inline(never)]
    pub(crate) fn of_parts(parts: &[&[u8]]) -> Self {
        let mut hasher = blake2::Blake2s::<U16>::new();
        parts.iter().for_each(|part| hasher.update(part));
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::string::ToString;

    #[test]
    fn digest_is_blake2s_128() {
        // From Python: hashlib.blake2s(b"abc", digest_size=16)
        assert_eq!(Digest::of(b"abc").to_string(), "aa4938119b1dc7b87cbad0ffd200d0ae");
    }

    #[test]
    fn tag_is_the_siphash_paper_example() {
        let bytes: [u8; 16] = core::array::from_fn(|index| index as u8);
        assert_eq!(Key::from_bytes(bytes).tag(&bytes[..4], &bytes[4..15]), 0xA129_CA61_49BE_45E5);
    }
}

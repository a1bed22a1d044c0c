//! Security modes and keys.

#[cfg_attr(not(feature = "encryption"), path = "absent.rs")]
pub(super) mod noise;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::hex::{ParseKeyError, hex_text};
use crate::auth::{Digest, Key, TAG_BYTES};
use crate::codec::{Reader, Writer};
use crate::features::{ENCRYPTION, TAGS};
use crate::mem::{clamped_mut, copy};

/// How many random bytes a client or a server is made with. They must be unpredictable, since its keys come from them.
pub const ENTROPY_BYTES: usize = 32;

pub(super) const AEAD_TAG_BYTES: usize = 16;

/// How a connection's packets are protected, from the weakest to the strongest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, CheckedBitPattern, NoUninit, Zeroable,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u8)]
pub enum Security {
    /// No protection. For a cable, tests and benchmarks.
    Plain = 0,
    /// Each packet carries a MAC under a shared key, which stops outsiders from forging one. For a radio or a cable, on
    /// chips that are too slow for a key exchange.
    Tagged = 1,
    /// Neither outsiders nor fellow players can read, forge or replay a packet.
    #[default]
    Encrypted = 2,
}

impl Security {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        [Self::Plain, Self::Tagged, Self::Encrypted].into_iter().find(|security| *security as u8 == code)
    }

    /// The Cargo feature that this needs and the build lacks.
    pub(crate) const fn missing_feature(self) -> Option<&'static str> {
        match self {
            Self::Tagged if !TAGS => Some("tags"),
            Self::Encrypted if !ENCRYPTION => Some("encryption"),
            _ => None,
        }
    }

    pub(crate) const fn is_encrypted(self) -> bool {
        ENCRYPTION && matches!(self, Self::Encrypted)
    }

    pub(super) const fn is_tagged(self) -> bool {
        TAGS && matches!(self, Self::Tagged)
    }

    pub(super) const fn tag_len(self) -> usize {
        if self.is_encrypted() { AEAD_TAG_BYTES } else { self.is_tagged() as usize * TAG_BYTES }
    }
}

/// A server's X25519 key. As text it is 64 hexadecimal digits. `Debug` hides it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PrivateKey([u8; 32]);

/// A server's public key, which clients pin to authenticate it. As text it is 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct PublicKey(pub [u8; 32]);

impl PrivateKey {
    /// A key from 32 random bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The secret itself, to store it.
    pub const fn to_bytes(self) -> [u8; 32] {
        self.0
    }

    /// The public key, which clients can pin to authenticate this server.
    #[cfg(feature = "encryption")]
    pub fn public_key(&self) -> PublicKey {
        self.public()
    }

    pub(crate) fn public(&self) -> PublicKey {
        noise::public_key(self)
    }

    /// The secret that this key shares with the holder of `other`.
    pub(crate) fn agree(&self, other: &PublicKey) -> Option<[u8; 32]> {
        noise::agree(self, other)
    }
}

hex_text!(PrivateKey, ParseKeyError);
hex_text!(PublicKey, ParseKeyError);
secret!(PrivateKey);

/// What both ends of a handshake know beforehand: a connect token's secret, or 16 bytes and zeros, or all zeros.
#[derive(Clone, Copy, Default)]
pub(super) struct Psk(pub [u8; 32]);

impl Psk {
    pub(super) fn of(secret: Option<[u8; 16]>) -> Self {
        Self(bytemuck::cast([secret.unwrap_or_default(), [0; 16]]))
    }

    /// The tag of a hello or an accept in tagged mode. `label` tells which.
    pub(super) fn tag(&self, label: u8, transcript: &Digest, message: &[u8]) -> [u8; TAG_BYTES] {
        Key::from_bytes(Digest::of_parts(&[b"tag", &[label], &self.0]).0)
            .tag(&transcript.0, message)
            .to_le_bytes()
    }
}

/// Unpredictable bytes, from a seed and a counter.
pub(crate) struct Random {
    seed: [u8; ENTROPY_BYTES],
    count: u64,
}

impl Random {
    pub(crate) fn new(seed: [u8; ENTROPY_BYTES]) -> Self {
        Self { seed, count: 0 }
    }

    /// The same bytes whenever `label` is the same.
    pub(crate) fn derive(&self, label: &[u8]) -> [u8; 16] {
        Digest::of_parts(&[&self.seed, label]).0
    }

    pub(crate) fn bytes(&mut self) -> [u8; 16] {
        self.count += 1;
        self.derive(&self.count.to_le_bytes())
    }

    pub(crate) fn seed(&mut self) -> [u8; 32] {
        bytemuck::cast([self.bytes(), self.bytes()])
    }

    pub(crate) fn u64(&mut self) -> u64 {
        u128::from_le_bytes(self.bytes()) as u64
    }

    /// Makes all later bytes depend on `salt` too.
    pub(super) fn mix(&mut self, salt: &[u8]) {
        let seed = self.seed;
        for (number, half) in (0..).zip(self.seed.as_chunks_mut().0) {
            *half = Digest::of_parts(&[&seed, b"mix", &[number], salt]).0;
        }
    }
}

const KEY_BYTES: usize = if ENCRYPTION { 32 } else { TAGS as usize * 16 };

/// One connection's keys.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Keys {
    send: [u8; KEY_BYTES],
    receive: [u8; KEY_BYTES],
    /// Proves a change of address. That of a client's first connection is its resume token.
    pub(super) secret: [u8; 16],
}

secret!(Keys);

impl Keys {
    /// From the key of the initiator's packets and that of the responder's.
    pub(super) fn new([first, second]: &[[u8; 32]; 2], is_initiator: bool) -> Self {
        let (send, receive) = if is_initiator { (first, second) } else { (second, first) };
        let cut = |key: &[u8; 32]| key.first_chunk().copied().unwrap_or([0; KEY_BYTES]);
        Self {
            secret: Digest::of_parts(&[b"secret", first, second]).0,
            send: cut(send),
            receive: cut(receive),
        }
    }

    /// From a secret that both ends have, and that serves no other connection.
    #[inline(never)]
    pub(crate) fn derive(secret: &[u8; 16], is_initiator: bool) -> Self {
        let mut quarters = [[0; 16]; 4];
        for (number, quarter) in (0..).zip(&mut quarters) {
            *quarter = Digest::of_parts(&[b"key", secret, &[number]]).0;
        }
        Self::new(bytemuck::cast_ref(&quarters), is_initiator)
    }

    /// Hides or reveals 16 secret bytes that travel on this connection, which may be only tagged. `label` must not
    /// serve other bytes.
    pub(crate) fn mask(&self, label: &[u8], bytes: [u8; 16]) -> [u8; 16] {
        let pad = Digest::of_parts(&[b"mask", &self.secret, label]).0;
        (u128::from_le_bytes(bytes) ^ u128::from_le_bytes(pad)).to_le_bytes()
    }

    /// Encrypts `body` in place if `security` says so, and fills `tag`.
    pub(super) fn seal(
        &self,
        security: Security,
        sequence: u64,
        header: &[u8],
        body: &mut [u8],
        tag: &mut [u8],
    ) {
        if security.is_encrypted() {
            copy(tag, &noise::seal(&self.send, sequence, header, body));
        } else if security.is_tagged() {
            copy(tag, &sip_tag(&self.send, sequence, header, body));
        }
    }

    /// Checks `tag`, and gives the body in the clear. An encrypted one goes into `scratch`.
    pub(super) fn open<'p>(
        &self,
        security: Security,
        sequence: u64,
        [header, body, tag]: [&'p [u8]; 3],
        scratch: impl FnOnce() -> &'p mut [u8],
    ) -> Option<&'p [u8]> {
        if security.is_encrypted() {
            let clear = clamped_mut(scratch(), 0, body.len());
            copy(clear, body);
            return noise::open(&self.receive, sequence, header, clear, tag).then_some(clear);
        }
        (!security.is_tagged() || is_same_tag(sip_tag(&self.receive, sequence, header, body), tag))
            .then_some(body)
    }
}

fn sip_tag(key: &[u8], sequence: u64, header: &[u8], body: &[u8]) -> [u8; TAG_BYTES] {
    let mut context = [0; 8 + super::packet::HEADER_BYTES];
    Writer::new(&mut context).u64(sequence).bytes(header);
    Key::from_bytes(key.first_chunk().copied().unwrap_or_default()).tag(&context, body).to_le_bytes()
}

/// Compares whole words, so that the time taken does not tell how much was right.
pub(super) fn is_same_tag(tag: [u8; TAG_BYTES], claimed: &[u8]) -> bool {
    claimed.len() == TAG_BYTES && Reader::new(claimed).u64() == Some(u64::from_le_bytes(tag))
}

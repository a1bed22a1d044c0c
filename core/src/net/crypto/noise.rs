//! `Noise_NKpsk0_25519_ChaChaPoly_BLAKE2s`, and the other calls to the crates that encryption needs.
//!
//! `absent.rs` stands in for this file in a build without them.

use blake2::Digest as _;
use chacha20poly1305::{AeadInOut as _, ChaCha20Poly1305, KeyInit as _};
use hmac::Mac as _;
use noise_protocol::{Cipher, DH, HandshakeState, Hash, patterns};

use super::{AEAD_TAG_BYTES, Keys, PrivateKey, Psk, PublicKey};
use crate::mem::copy;

/// What a handshake message adds to its payload: an ephemeral key and a tag.
pub(in crate::net) const OVERHEAD_BYTES: usize = 32 + AEAD_TAG_BYTES;

/// Either end of a handshake, between its two messages.
#[derive(Clone)]
pub(in crate::net) struct Noise(HandshakeState<X25519, ChaChaPoly, Blake2s>);

impl Noise {
    /// The client's end. Writes the first message, which is [`OVERHEAD_BYTES`] longer than `payload`.
    #[inline(never)]
    pub(in crate::net) fn initiate(
        (server, ephemeral): (&PublicKey, [u8; 32]),
        (psk, prologue): (&Psk, &[u8]),
        payload: &[u8],
        message: &mut [u8],
    ) -> Option<Self> {
        let mut state = HandshakeState::new(
            patterns::noise_nk_psk0(),
            true,
            prologue,
            None,
            Some(ephemeral),
            Some(server.0),
            None,
        );
        state.push_psk(&psk.0);
        fits(payload, message)?;
        state.write_message(payload, message).ok().map(|()| Self(state))
    }

    /// The server's end. Reads the first message.
    #[inline(never)]
    pub(in crate::net) fn respond(
        (own, ephemeral): (&PrivateKey, [u8; 32]),
        (psk, prologue): (&Psk, &[u8]),
        message: &[u8],
        payload: &mut [u8],
    ) -> Option<Self> {
        let mut state = HandshakeState::new(
            patterns::noise_nk_psk0(),
            false,
            prologue,
            Some(own.0),
            Some(ephemeral),
            None,
            None,
        );
        state.push_psk(&psk.0);
        fits(payload, message)?;
        state.read_message(message, payload).ok().map(|()| Self(state))
    }

    /// The server writes the second message.
    #[inline(never)]
    pub(in crate::net) fn accept(&self, payload: &[u8], message: &mut [u8]) -> Option<Keys> {
        let mut end = self.clone();
        fits(payload, message)?;
        end.0.write_message(payload, message).ok().map(|()| end.keys())
    }

    /// The client reads it. A forgery changes nothing.
    #[inline(never)]
    pub(in crate::net) fn finish(&self, message: &[u8], payload: &mut [u8]) -> Option<Keys> {
        let mut end = self.clone();
        fits(payload, message)?;
        end.0.read_message(message, payload).ok().map(|()| end.keys())
    }

    fn keys(&self) -> Keys {
        let (first, second) = self.0.get_ciphers();
        Keys::new(&[first.extract().0, second.extract().0], self.0.get_is_initiator())
    }
}

/// The Noise crate panics on any other lengths.
fn fits(payload: &[u8], message: &[u8]) -> Option<()> {
    (payload.len() + OVERHEAD_BYTES == message.len()).then_some(())
}

pub(in crate::net) fn public_key(key: &PrivateKey) -> PublicKey {
    PublicKey(X25519::pubkey(&key.0))
}

pub(super) fn agree(own: &PrivateKey, other: &PublicKey) -> Option<[u8; 32]> {
    X25519::dh(&own.0, &other.0).ok()
}

#[inline(never)]
pub(in crate::net) fn hmac_sha256(key: &[u8; 32], message: &[u8]) -> Option<[u8; 32]> {
    let mac = <hmac::Hmac<sha2::Sha256> as hmac::KeyInit>::new_from_slice(key).ok()?;
    Some(mac.chain_update(message).finalize().into_bytes().into())
}

/// As in Noise: four zeros, then the counter.
fn nonce(counter: u64) -> chacha20poly1305::Nonce {
    let mut nonce = [0; 12];
    crate::codec::Writer::new(&mut nonce).u32(0).u64(counter);
    nonce.into()
}

#[inline(never)]
pub(super) fn seal(key: &[u8], counter: u64, header: &[u8], body: &mut [u8]) -> [u8; AEAD_TAG_BYTES] {
    let cipher = ChaCha20Poly1305::new_from_slice(key).ok();
    let tag = cipher.and_then(|it| it.encrypt_inout_detached(&nonce(counter), header, body.into()).ok());
    debug_assert!(tag.is_some(), "only a body of 256 GiB fails");
    tag.unwrap_or_default().into()
}

#[inline(never)]
pub(super) fn open(key: &[u8], counter: u64, header: &[u8], body: &mut [u8], tag: &[u8]) -> bool {
    let (Ok(cipher), Ok(tag)) = (ChaCha20Poly1305::new_from_slice(key), tag.try_into()) else { return false };
    cipher.decrypt_inout_detached(&nonce(counter), header, body.into(), tag).is_ok()
}

struct X25519;

impl DH for X25519 {
    type Key = [u8; 32];
    type Pubkey = [u8; 32];
    type Output = [u8; 32];

    fn name() -> &'static str {
        "25519"
    }

    fn genkey() -> [u8; 32] {
        unreachable!("every handshake is given its ephemeral key")
    }

    fn pubkey(key: &[u8; 32]) -> [u8; 32] {
        x25519_dalek::x25519(*key, x25519_dalek::X25519_BASEPOINT_BYTES)
    }

    fn dh(key: &[u8; 32], public: &[u8; 32]) -> Result<[u8; 32], ()> {
        // Zeros come of a public key that makes the result known to anyone.
        Some(x25519_dalek::x25519(*key, *public))
            .filter(|shared| shared.iter().fold(0, |all, it| all | it) != 0)
            .ok_or(())
    }
}

struct ChaChaPoly;

impl Cipher for ChaChaPoly {
    type Key = [u8; 32];

    fn name() -> &'static str {
        "ChaChaPoly"
    }

    fn encrypt(key: &[u8; 32], counter: u64, header: &[u8], clear: &[u8], out: &mut [u8]) {
        let len = copy(out, clear);
        Self::encrypt_in_place(key, counter, header, out, len);
    }

    fn encrypt_in_place(key: &[u8; 32], counter: u64, header: &[u8], buffer: &mut [u8], len: usize) -> usize {
        let (body, tag) = buffer.split_at_mut(len);
        len + copy(tag, &seal(key, counter, header, body))
    }

    fn decrypt(key: &[u8; 32], counter: u64, header: &[u8], sealed: &[u8], out: &mut [u8]) -> Result<(), ()> {
        let tag = sealed.get(copy(out, sealed)..).ok_or(())?;
        open(key, counter, header, out, tag).then_some(()).ok_or(())
    }

    fn decrypt_in_place(
        key: &[u8; 32],
        counter: u64,
        header: &[u8],
        buffer: &mut [u8],
        len: usize,
    ) -> Result<usize, ()> {
        let (body, tag) =
            buffer.get_mut(..len).and_then(<[u8]>::split_last_chunk_mut::<AEAD_TAG_BYTES>).ok_or(())?;
        open(key, counter, header, body, tag).then_some(body.len()).ok_or(())
    }
}

#[derive(Default)]
struct Blake2s(blake2::Blake2s256);

impl Hash for Blake2s {
    type Block = [u8; 64];
    type Output = [u8; 32];

    fn name() -> &'static str {
        "BLAKE2s"
    }

    fn input(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn result(&mut self) -> [u8; 32] {
        core::mem::take(&mut self.0).finalize().into()
    }
}

//! "Modes", and how each protects a data packet. Noise and ChaCha20-Poly1305 are `snow`'s, which the crate does not use.

use snow::params::CipherChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};

use super::notation::{Digest, digest, untagged};

pub const PLAIN: u8 = 0;
pub const TAGGED: u8 = 1;
pub const ENCRYPTED: u8 = 2;

pub type Psk = [u8; 32];

pub fn psk(secret: &[u8]) -> Psk {
    std::array::from_fn(|index| secret.get(index).copied().unwrap_or(0))
}

pub fn noise<'a>(psk: &'a Psk, transcript: &'a Digest) -> snow::Builder<'a> {
    let builder = snow::Builder::new("Noise_NKpsk0_25519_ChaChaPoly_BLAKE2s".parse().unwrap());
    builder.psk(0, psk).unwrap().prologue(transcript).unwrap()
}

/// The payload of a hello or the body of an accept that is not encrypted. `label` says which.
pub fn open_clear<'a>(mode: u8, label: u8, psk: &Psk, transcript: &Digest, bytes: &'a [u8]) -> &'a [u8] {
    match mode {
        PLAIN => bytes,
        TAGGED => untagged(&digest(&[b"tag", &[label][..], psk].concat()), transcript, bytes),
        _ => panic!("an onlooker cannot read mode {mode}"),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keys {
    mode: u8,
    client: [u8; 32],
    server: [u8; 32],
}

impl Keys {
    pub fn of_noise(noise: &mut snow::HandshakeState) -> Self {
        assert!(noise.is_handshake_finished());
        let (client, server) = noise.dangerously_get_raw_split();
        Self { mode: ENCRYPTED, client, server }
    }

    pub fn of_clear(mode: u8, psk: &Psk, transcript: &Digest, body: &[u8]) -> Self {
        Self::expand(mode, &digest(&[b"clear", &psk[..], transcript, body].concat()))
    }

    pub fn expand(mode: u8, seed: &Digest) -> Self {
        let bytes = [0, 1, 2, 3].map(|n| digest(&[b"key", &seed[..], &[n]].concat())).concat();
        Self { mode, client: bytes[..32].try_into().unwrap(), server: bytes[32..].try_into().unwrap() }
    }

    pub fn secret(&self) -> Digest {
        digest(&[b"secret", &self.client[..], &self.server].concat())
    }

    fn of_sender(&self, is_up: bool) -> &[u8; 32] {
        if is_up { &self.client } else { &self.server }
    }

    fn cipher(&self, is_up: bool) -> Box<dyn snow::types::Cipher> {
        let mut cipher = DefaultResolver.resolve_cipher(&CipherChoice::ChaChaPoly).unwrap();
        cipher.set(self.of_sender(is_up));
        cipher
    }

    /// What follows the header of an encrypted packet.
    pub fn encrypt(&self, is_up: bool, sequence: u64, header: &[u8], body: &[u8]) -> Vec<u8> {
        let mut sealed = vec![0; body.len() + 16];
        self.cipher(is_up).encrypt(sequence, header, body, &mut sealed);
        sealed
    }

    /// The body, from what follows the header.
    pub fn open(&self, is_up: bool, sequence: u64, header: &[u8], rest: &[u8]) -> Vec<u8> {
        match self.mode {
            ENCRYPTED => {
                let mut body = vec![0; rest.len() - 16];
                self.cipher(is_up).decrypt(sequence, header, rest, &mut body).unwrap();
                body
            }
            TAGGED => {
                let key = self.of_sender(is_up).first_chunk().unwrap();
                untagged(key, &[&sequence.to_le_bytes(), header].concat(), rest).into()
            }
            _ => rest.into(),
        }
    }
}

//! A whole hello that has proved its secret, as a server sees it.

use super::wire::{
    ACCEPT_BYTES, ACCEPT_PAYLOAD_BYTES, Credential, LinkParams, MAX_NODE_ADDRESS_BYTES, MIN_REDIRECT_BYTES,
    Prefix, REDIRECT, Welcome, accept_len,
};
use crate::auth::{Digest, Key};
use crate::codec::Writer;
use crate::net::address::Address;
use crate::net::crypto::noise::{self, Noise};
use crate::net::crypto::{Keys, Psk, Security};
use crate::net::token::Claims;
use crate::time::Instant;

/// A server's decision on a client that asks to join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Admission {
    /// Admit the client.
    Admit,
    /// Admit the client as trusted. In frame sync, its digests overrule all others, and it may pause, kick and end.
    Trust,
    /// Do not decide yet. The client asks again in 200 ms.
    Later,
    /// Refuse the client, with a game-defined code.
    Refuse(u32),
}

/// The server's end of a handshake, before its accept.
pub(super) enum Responder<'a> {
    Encrypted(&'a Noise),
    Clear { psk: Psk, transcript: Digest, nonce: u64 },
}

/// The keys of a connection that is not encrypted.
pub(super) fn clear_keys(psk: &Psk, transcript: &Digest, accept: &[u8], is_client: bool) -> Keys {
    Keys::derive(&Digest::of_parts(&[b"clear", &psk.0, &transcript.0, accept]).0, is_client)
}

/// A client that asks to join. Its address, and its key or token, have been verified.
#[derive(Clone, Copy)]
pub struct Applicant<'a> {
    pub(in crate::net) prefix: Prefix<'a>,
    pub(in crate::net) link: LinkParams,
    /// When its address was proved, on the gate's clock.
    pub(in crate::net) proved_at: Instant,
    /// What the protocol above put in the hello.
    pub(crate) payload: &'a [u8],
    pub(super) address: Address,
    pub(super) claims: Option<Claims<'a>>,
    /// The room's key, if that is what it proved.
    pub(super) key: Option<Key>,
    pub(super) ticket: &'a [u8],
    pub(super) responder: &'a Responder<'a>,
}

impl<'a> Applicant<'a> {
    /// The client's address.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The room that it asks for. This is untrusted text.
    pub fn room_name(&self) -> &'a str {
        self.prefix.room
    }

    /// Its ticket.
    pub fn ticket(&self) -> &'a [u8] {
        self.ticket
    }

    /// What its connect token allows, if it came with one. The gate has checked it.
    pub fn claims(&self) -> Option<Claims<'a>> {
        self.claims
    }

    /// How its packets will be protected.
    pub fn security(&self) -> Security {
        self.prefix.security
    }

    /// Whether it is in the room already, and has a new address or a resume token.
    pub fn is_returning(&self) -> bool {
        self.prefix.credential != Credential::New
    }

    /// The id of a client that comes from another server.
    pub(crate) fn migrant(&self) -> Option<u64> {
        if let Credential::Migrate(id) = self.prefix.credential { Some(id) } else { None }
    }

    /// Whether it may enter a room that has `key`, or no key if that is `None`. A connect token stands in for the key.
    pub fn has_key(&self, key: Option<&Key>) -> bool {
        self.is_returning()
            || self.claims.is_some()
            || self.key.map(Key::to_bytes) == key.map(|key| key.to_bytes())
    }

    /// Whether it asks only where its room is.
    pub(crate) fn is_enquiry(&self) -> bool {
        self.prefix.credential == Credential::ENQUIRY
    }

    /// Writes the answer that sends an encrypted client to `node`. It stands in place of an accept, and uses its nonce.
    pub(crate) fn redirect(&self, node: &str, packet: &mut [u8]) -> Option<usize> {
        let Responder::Encrypted(handshake) = self.responder else { return None };
        let mut payload = [0; 1 + MAX_NODE_ADDRESS_BYTES];
        let mut out = Writer::new(&mut payload);
        out.counted(node.as_bytes());
        let (len, mut out) = (out.finish()?.max(MIN_REDIRECT_BYTES), Writer::new(packet));
        handshake.accept(
            payload.get(..len)?,
            out.u8(REDIRECT).u32(self.prefix.echo).reserve(len + noise::OVERHEAD_BYTES),
        )?;
        out.finish()
    }

    /// Writes the accept, and gives the connection's keys. A second call would reuse a nonce, so keep the bytes.
    pub(in crate::net) fn accept(
        &self,
        id: u16,
        welcome: Welcome,
        accept: &mut [u8; ACCEPT_BYTES],
    ) -> Option<Keys> {
        let mut payload = [0; ACCEPT_PAYLOAD_BYTES];
        Writer::new(&mut payload).u16(id).bytes(&welcome);
        let accept = accept.get_mut(..accept_len(self.security()))?;
        match self.responder {
            Responder::Encrypted(noise) => noise.accept(&payload, accept),
            Responder::Clear { psk, transcript, nonce } => {
                let (body, tag) = accept.split_at_mut_checked(8 + ACCEPT_PAYLOAD_BYTES)?;
                Writer::new(body).u64(*nonce).bytes(&payload);
                if self.security().is_tagged() {
                    Writer::new(tag).bytes(&psk.tag(b'A', transcript, body));
                }
                Some(clear_keys(psk, transcript, body, false))
            }
        }
    }
}

// A hello holds a ticket, so it must stay out of logs.
summary!(Applicant<'_>, |it| address: it.address, security: it.security());

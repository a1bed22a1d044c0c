//! The hellos of a client that goes from one node of a cluster to another. All are encrypted, to the one key of all nodes.

use core::mem::swap;

use super::client::{ClientConfig, Handshaker};
use super::hello::HelloBuffer;
use super::wire::{Credential, MAX_NODE_ADDRESS_BYTES, MIN_REDIRECT_BYTES, REDIRECT, resume_id};
use crate::codec::{Reader, Writer};
use crate::features::SECRETS;
use crate::mem::{Arena, table_bytes};
use crate::net::crypto::{Psk, Security, noise};
use crate::net::resume::ResumeToken;
use crate::net::token::MAX_NAME_BYTES;
use crate::time::Instant;

/// A payload's fields before its ticket.
const LINK_BYTES: usize = 8;

pub(crate) fn is_redirect(packet: &[u8]) -> bool {
    packet.first() == Some(&REDIRECT)
}

/// A second buffer for a handshake's hello. The first hello waits in it while others go out.
pub(crate) struct Redial<'m> {
    hello: HelloBuffer<'m>,
    /// What the first hello proves, while it is here.
    first: Option<(Credential, [Psk; SECRETS as usize])>,
}

impl<'m> Redial<'m> {
    /// `app_bytes` is the most that the protocol above adds to a hello, with any ticket of its own.
    const fn bytes(config: &ClientConfig<'_>, app_bytes: usize) -> usize {
        config.buffer_bytes(app_bytes) + MAX_NAME_BYTES
    }

    pub(crate) const fn memory(config: &ClientConfig<'_>, app_bytes: usize) -> usize {
        table_bytes::<u8>(Self::bytes(config, app_bytes))
    }

    pub(crate) fn new(arena: &mut Arena<'m>, config: &ClientConfig<'_>, app_bytes: usize) -> Self {
        Self { hello: HelloBuffer::new(arena, Self::bytes(config, app_bytes)), first: None }
    }

    /// Ends any handshake, and makes the next hellos a returning client's: for `room` unless that is empty, with no
    /// connect token, and with another ticket.
    pub(crate) fn rewrite(
        &mut self,
        handshaker: &mut Handshaker<'m>,
        room: &str,
        write_ticket: &dyn Fn(&mut Writer<'_>),
    ) -> Option<()> {
        handshaker.finish();
        if self.first.is_none() {
            self.first = Some((handshaker.credential, handshaker.psk));
            swap(&mut self.hello, &mut handshaker.hello);
        }
        let room = if room.is_empty() { self.hello.room()? } else { room.as_bytes() };
        let mut payload = Reader::new(self.hello.clear_payload());
        let (link, _, app) = (payload.bytes(LINK_BYTES)?, payload.counted()?, payload.rest());
        let write_payload = |out: &mut Writer<'_>| _ = out.bytes(link).section(write_ticket).bytes(app);
        handshaker.hello.write(Security::Encrypted, (room, &[]), write_payload);
        Some(())
    }

    /// Sends the first hello again, from `now`.
    pub(crate) fn connect_as_at_first(&mut self, now: Instant, handshaker: &mut Handshaker<'m>) {
        if let Some(first) = self.first.take() {
            swap(&mut self.hello, &mut handshaker.hello);
            (handshaker.credential, handshaker.psk) = first;
        }
        handshaker.connect_again(now);
    }
}

impl Handshaker<'_> {
    /// Sends a hello that [`Redial::rewrite`] has made, from `now`.
    pub(crate) fn connect_with(&mut self, now: Instant, credential: Credential, secret: Option<[u8; 16]>) {
        (self.credential, self.psk) = (credential, [Psk::of(secret); _]);
        self.connect_again(now);
    }

    pub(crate) fn connect_to_resume(&mut self, now: Instant, ResumeToken(secret): ResumeToken) {
        self.connect_with(now, Credential::Resume(resume_id(&secret)), Some(secret));
    }

    /// Whether the last hello opened a connection that keeps its resume token.
    pub(in crate::net) fn has_resumed(&self) -> bool {
        matches!(self.credential, Credential::Resume(_))
    }

    /// The address in a redirect, if that is the answer to the hello that is out.
    pub(crate) fn read_redirect<'b>(
        &self,
        packet: &[u8],
        buffer: &'b mut [u8; 1 + MAX_NODE_ADDRESS_BYTES],
    ) -> Option<&'b str> {
        let mut packet = Reader::new(packet);
        let (_, echo, message) = (packet.u8()?, packet.u32()?, packet.rest());
        let len =
            message.len().checked_sub(noise::OVERHEAD_BYTES).filter(|&len| len >= MIN_REDIRECT_BYTES)?;
        self.open(echo, message, buffer.get_mut(..len)?)?;
        str::from_utf8(Reader::new(buffer.get(..len)?).counted()?).ok()
    }
}

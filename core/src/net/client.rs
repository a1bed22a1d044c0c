//! A client's end: the handshake, and then the connection that it opens.

use bytemuck::Zeroable;

use super::bulk::BulkSender;
use super::codec::{Role, Scratch};
use super::connection::{Connection, Received, Tuning};
use super::crypto::Keys;
use super::handshake::{Accepted, ClientConfig, Handshaker, LinkParams, ToClient, Welcome};
use super::packet::{Header, MAX_WINDOW};
use super::resume::ResumeToken;
use super::traffic::{DropReason, Traffic};
use crate::codec::Writer;
use crate::features::{CLUSTER, INTERNET};
use crate::mem::{Arena, apart};
use crate::time::Instant;

/// What a packet from the server brought.
pub(crate) enum Incoming<'a> {
    Accepted(Welcome),
    Data(Received<'a>),
}

pub(crate) struct Client<'m> {
    /// Until the accept it is idle, and only counts the silence.
    pub connection: Connection,
    pub traffic: Traffic,
    pub handshaker: Handshaker<'m>,
    link: LinkParams,
    tuning: Tuning,
    pub resume: Option<ResumeToken>,
    is_accepted: bool,
}

impl<'m> Client<'m> {
    pub(crate) const fn memory(config: &ClientConfig<'_>, app_bytes: usize) -> usize {
        Handshaker::memory(config, app_bytes)
    }

    /// `app` writes the opaque part of the hello, of at most so many bytes.
    #[inline(never)]
    pub(crate) fn new(
        arena: &mut Arena<'m>,
        config: &ClientConfig<'_>,
        app: (usize, &dyn Fn(&mut Writer<'_>)),
        tuning: Tuning,
        entropy: [u8; 32],
    ) -> Self {
        Self {
            connection: Connection::zeroed(),
            traffic: Traffic::default(),
            handshaker: Handshaker::new(arena, config, app, entropy),
            // The window that the hello states is for the server's stream.
            link: LinkParams { receive_window: MAX_WINDOW as u16, ..config.link },
            tuning,
            resume: config.resume,
            is_accepted: false,
        }
    }

    pub(crate) fn link(&self) -> LinkParams {
        self.link
    }

    /// A connection to a fellow client, with this one's mode and limits.
    pub(crate) fn peer_connection(&self, keys: Keys, end: (Role, u16)) -> Connection {
        Connection::new(keys, self.connection.security(), end, self.link, self.tuning)
    }

    pub(crate) fn resume_token(&self) -> Option<ResumeToken> {
        self.resume.filter(|_| INTERNET && self.is_accepted)
    }

    /// Takes a packet from the server. One that is dropped is counted.
    #[inline(always)]
    pub(crate) fn handle_packet<'a>(
        &mut self,
        now: Instant,
        (packet, scratch): (&'a [u8], &'a mut Scratch),
        bulk: Option<&mut BulkSender>,
    ) -> Option<Incoming<'a>> {
        self.traffic.count_received(packet.len());
        let result = match Header::read(packet) {
            Some(Header { is_from_server: true, id }) if self.is_accepted && id == self.connection.id() => {
                let received = self.connection.receive(now, (packet, scratch), bulk, &mut self.traffic);
                // Only the newest packet shows that the server sends to our present address.
                if let Ok(Received::Stream { settled: Some(_), .. }) = received
                    && !self.handshaker.is_reconnecting()
                {
                    self.handshaker.finish();
                }
                received.map(|received| Some(Incoming::Data(received)))
            }
            Some(_) => Err(DropReason::UnknownPeer),
            None => self.handle_handshake(now, packet).map(|welcome| welcome.map(Incoming::Accepted)),
        };
        result.inspect_err(|&reason| self.traffic.count_drop(reason)).ok()?
    }

    /// Out of line, so that its keys and digests are not on the stack for every packet.
    #[inline(never)]
    fn handle_handshake(&mut self, now: Instant, packet: &[u8]) -> Result<Option<Welcome>, DropReason> {
        let answer = ToClient::read(packet).ok_or(DropReason::Malformed)?;
        if let ToClient::Unknown { id } = answer {
            (self.is_accepted && id == self.connection.id()).then_some(()).ok_or(DropReason::UnknownPeer)?;
            self.handshaker.restart(self.connection.keys());
            return Ok(None);
        }
        let is_reconnecting =
            self.handshaker.is_reconnecting() && !(CLUSTER && self.handshaker.has_resumed());
        let Some(Accepted { keys, id, welcome }) = self.handshaker.handle(now, answer)? else {
            return Ok(None);
        };
        self.connection =
            Connection::new(keys, self.handshaker.security, (Role::Client, id), self.link, self.tuning);
        if INTERNET {
            self.resume = self.resume.filter(|_| !is_reconnecting).or(Some(ResumeToken(keys.secret)));
        }
        self.is_accepted = true;
        Ok(Some(welcome))
    }

    /// Drops the connection without a word.
    pub(crate) fn disconnect(&mut self) {
        self.handshaker.finish();
        (self.connection, self.is_accepted) = (Connection::zeroed(), false);
    }

    /// The handshake's next packet. These go before the connection's.
    pub(crate) fn transmit_handshake(&mut self, packet: &mut [u8]) -> Option<usize> {
        self.handshaker.is_sending().then(|| apart(|| self.handshaker.poll_transmit(packet)))?
    }
}

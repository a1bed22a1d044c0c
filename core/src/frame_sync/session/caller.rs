//! The client's side of the handshake.

use super::config::SessionConfig;
use crate::auth::{Key, TAG_BYTES};
use crate::codec::Writer;
use crate::frame_sync::error::Refusal;
use crate::frame_sync::link::{Link, MAX_WINDOW};
use crate::frame_sync::room::MAX_PACKET_BYTES;
use crate::frame_sync::traffic::Fault;
use crate::frame_sync::wire::handshake::{
    Accept, Cookie, HELLO_HEADER_BYTES, HELLO_UNIT, Handshake, Hello, Nonces, VERSION, accept_tag,
};
use crate::mem::{Arena, Table, copy, part};
use crate::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(200);
/// Hellos with one cookie, before asking for another.
const COOKIE_TRIES: u8 = 15;
const TRIES_PER_SIZE: u8 = 3;
/// A refusal has no tag, so it stands only if these further tries bring nothing better.
const REFUSAL_TRIES: u8 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Idle,
    Knocking,
    Greeting { cookie: Cookie, tries: u8 },
}

pub(super) struct Caller<'m> {
    /// The hello and its tag.
    hello: Table<'m, u8>,
    hello_len: u16,
    /// How much of this try has yet to go out.
    unsent: u16,
    nonce: u64,
    is_salted: bool,
    key: Option<Key>,
    stage: Stage,
    retry_at: Instant,
    refusal: Option<Refusal>,
    tries_after_refusal: u8,
}

impl<'m> Caller<'m> {
    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>, entropy: u64) -> Option<Self> {
        // Mixed, so that close values give unlike ids.
        let nonce = Key::from_bytes([0; 16]).tag(b"N", &entropy.to_le_bytes());
        let mut hello = arena.take(config.hello_bytes())?;
        let mut out = Writer::new(&mut hello);
        Hello {
            moving: false,
            keyed: config.key.is_some(),
            nonce,
            seats: config.local_seats,
            packet_bytes: config.packet_bytes,
            // Bytes that arrive in order pass straight through the inbox.
            receive_window: (4 * config.inbox_bytes()).min(MAX_WINDOW) as u16,
            link_rate: config.link_rate,
            room_name: config.room_name,
            room: config.room,
            resume: config.resume,
            ticket: config.ticket,
        }
        .write(&mut out);
        out.bytes(&[0; TAG_BYTES]);
        Some(Self {
            hello_len: out.finish()? as u16,
            hello,
            unsent: 0,
            nonce,
            is_salted: false,
            key: config.key,
            stage: Stage::Knocking,
            retry_at: Instant::ZERO,
            refusal: None,
            tries_after_refusal: 0,
        })
    }

    /// Calls again, to prove a new address for the open connection.
    pub(super) fn call_again(&mut self) {
        if self.stage == Stage::Idle {
            Hello::mark_moving(&mut self.hello);
            self.stage = Stage::Knocking;
        }
    }

    pub(super) fn hang_up(&mut self) {
        (self.stage, self.unsent, self.refusal, self.tries_after_refusal) = (Stage::Idle, 0, None, 0);
    }

    pub(super) fn next_deadline(&self) -> Instant {
        if self.stage == Stage::Idle { Instant::MAX } else { self.retry_at }
    }

    /// Begins another try when one is due.
    pub(super) fn advance(&mut self, now: Instant) -> Result<(), Refusal> {
        if now < self.next_deadline() {
            return Ok(());
        }
        match self.refusal {
            Some(refusal) if self.tries_after_refusal == REFUSAL_TRIES => return Err(refusal),
            Some(_) => self.tries_after_refusal += 1,
            None => {}
        }
        if let Stage::Greeting { tries, .. } = &mut self.stage {
            *tries += 1;
            if *tries > COOKIE_TRIES {
                self.stage = Stage::Knocking;
            }
        }
        (self.unsent, self.retry_at) = (self.hello_len, now + RETRY);
        Ok(())
    }

    /// Takes the relay's answer. Gives the connection once it is accepted.
    pub(super) fn handle(
        &mut self,
        now: Instant,
        answer: Handshake<'_>,
        packet: &[u8],
    ) -> Result<Option<(Accept, Nonces, Link)>, Fault> {
        let ours = |echo: u32| if echo == self.nonce as u32 { Ok(()) } else { Err(Fault::Stranger) };
        match (answer, self.stage) {
            (Handshake::Challenge { echo, version: VERSION, cookie }, Stage::Knocking) => {
                ours(echo)?;
                self.salt(cookie);
                self.sign(cookie);
                self.stage = Stage::Greeting { cookie, tries: 0 };
                (self.unsent, self.retry_at) = (self.hello_len, now + RETRY);
            }
            (Handshake::Accept { echo, accept }, Stage::Greeting { .. } | Stage::Knocking) => {
                ours(echo)?;
                let nonces = Nonces { client: self.nonce, relay: accept.relay_nonce };
                let link = Link::new(nonces, self.key.as_ref());
                if let Some(key) = link.key() {
                    let (tagged, tag) = packet.split_last_chunk().ok_or(Fault::Malformed)?;
                    (accept_tag(&key, tagged) == u64::from_le_bytes(*tag))
                        .then_some(())
                        .ok_or(Fault::Forged)?;
                }
                self.hang_up();
                return Ok(Some((accept, nonces, link)));
            }
            (Handshake::Refuse { echo, refusal }, Stage::Greeting { .. } | Stage::Knocking) => {
                ours(echo)?;
                self.refusal = Some(refusal);
            }
            (Handshake::Knock { .. } | Handshake::Hello { .. }, _) => return Err(Fault::Malformed),
            _ => return Err(Fault::Replayed),
        }
        Ok(None)
    }

    /// Mixes the first cookie into the nonce, so that sessions with the same entropy still differ.
    fn salt(&mut self, cookie: Cookie) {
        if !core::mem::replace(&mut self.is_salted, true) {
            self.nonce ^= u64::from(cookie.tag()) << 32;
            Hello::set_nonce(&mut self.hello, self.nonce);
        }
    }

    fn sign(&mut self, cookie: Cookie) {
        let hello = self.hello.get_mut(..self.hello_len.into()).unwrap_or_default();
        if let (Some(key), Some((body, tag))) = (&self.key, hello.split_last_chunk_mut::<TAG_BYTES>()) {
            copy(tag, &Hello::tag(key, cookie, body).to_le_bytes());
        }
    }

    pub(super) fn is_sending(&self) -> bool {
        self.unsent > 0
    }

    pub(super) fn poll_transmit(&mut self, packet: &mut [u8]) -> Option<usize> {
        self.is_sending().then_some(())?;
        let sent = usize::from(self.hello_len - core::mem::take(&mut self.unsent));
        let Stage::Greeting { cookie, tries } = self.stage else {
            return Handshake::Knock { echo: self.nonce as u32, oldest: VERSION, newest: VERSION }
                .to_slice(packet);
        };
        // The path may drop large packets.
        let limit = (MAX_PACKET_BYTES >> (tries / TRIES_PER_SIZE)).min(packet.len());
        let room = limit.saturating_sub(HELLO_HEADER_BYTES) / HELLO_UNIT * HELLO_UNIT;
        let bytes = part(part(&self.hello, 0, self.hello_len.into()), sent, room);
        self.unsent = self.hello_len - (sent + bytes.len()) as u16;
        Handshake::Hello { cookie, total: self.hello_len, unit: (sent / HELLO_UNIT) as u8, bytes }
            .to_slice(packet)
    }
}

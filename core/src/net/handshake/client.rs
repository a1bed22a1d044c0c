//! The client's side of the handshake.

use bytemuck::Zeroable;

use super::applicant::clear_keys;
use super::hello::HelloBuffer;
use super::wire::{
    ACCEPT_BYTES, ACCEPT_PAYLOAD_BYTES, ACCEPT_UNIT, CHALLENGE_BYTES, Cookie, Credential, HELLO_HEADER_BYTES,
    HELLO_UNIT, LinkParams, Prefix, ToClient, ToServer, VERSION, Welcome, accept_len, hello_overhead,
    resume_id,
};
use crate::auth::Key;
use crate::codec::Writer;
use crate::features::{ENCRYPTION, INTERNET, MIGRATION, SECRETS};
use crate::mem::{Arena, clamped, clamped_mut, copy, smaller, table_bytes};
use crate::net::crypto::noise::Noise;
use crate::net::crypto::{Keys, Psk, PublicKey, Random, Security, is_same_tag};
use crate::net::packet::MAX_PACKET_BYTES;
use crate::net::refusal::Refusal;
use crate::net::resume::ResumeToken;
use crate::net::token::{MAX_CLAIMS_BYTES, MAX_NAME_BYTES, MAX_TOKEN_BYTES, Token};
use crate::net::traffic::DropReason;
use crate::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(200);
/// A reconnection's retries are quicker, and vary, since several clients begin theirs at the same moment.
const RECONNECT_RETRY_MICROS: u32 = 70_000;
const RECONNECT_SPREAD_BITS: u32 = 16;
/// Hellos with one cookie, before asking for another.
const COOKIE_TRIES: u8 = 15;
/// Hellos before their packets halve, since the path may drop large ones.
const TRIES_PER_SIZE: u8 = 3;
/// Retries that send a hello's packets in order.
const ORDERED_TRIES: u8 = 3;
/// A refusal is not authenticated, so it stands only if these further tries bring nothing better.
const REFUSAL_TRIES: u8 = 3;
/// In a mask of the halves of the server's key.
const WHOLE_KEY: u8 = 0b11;

/// What a client connects with.
#[derive(Clone, Copy)]
pub(crate) struct ClientConfig<'a> {
    pub security: Security,
    pub server_key: Option<PublicKey>,
    pub key: Option<Key>,
    pub token: &'a str,
    pub ticket: &'a [u8],
    pub resume: Option<ResumeToken>,
    pub room: &'a str,
    pub link: LinkParams,
}

/// Why a client's credentials cannot be used.
#[derive(Clone, Copy)]
pub(crate) enum CredentialError {
    Feature(&'static str),
    Mismatch(&'static str),
}

impl ClientConfig<'_> {
    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn check(&self) -> Result<(), CredentialError> {
        let has_token = !self.token.is_empty();
        if let Some(feature) =
            self.security.missing_feature().or(Security::Encrypted.missing_feature().filter(|_| has_token))
        {
            return Err(CredentialError::Feature(feature));
        }
        if !INTERNET && self.resume.is_some() {
            return Err(CredentialError::Feature("internet"));
        }
        let mut buffer = [0; MAX_TOKEN_BYTES];
        let token = if ENCRYPTION && has_token { Token::parse(self.token, &mut buffer) } else { None };
        let is_pinned = self.server_key.or(token.as_ref().and_then(|token| token.server_key)).is_some();
        Err(CredentialError::Mismatch(match self.security {
            _ if has_token && token.is_none() => "the connect token is cut short or damaged",
            Security::Plain if has_token || self.key.is_some() => {
                "a plain connection cannot prove a key or a token"
            }
            Security::Tagged if !has_token && self.key.is_none() => {
                "a tagged connection needs a key or a token"
            }
            Security::Plain | Security::Tagged if is_pinned => {
                "only an encrypted connection can pin a server's key"
            }
            _ => return Ok(()),
        }))
    }

    const fn payload_bytes(&self, app_bytes: usize) -> usize {
        LinkParams::WIRE_BYTES + self.ticket.len() + app_bytes
    }

    /// The hello, and if that is encrypted, its payload in the clear as well.
    pub(super) const fn buffer_bytes(&self, app_bytes: usize) -> usize {
        // A token holds claims, and may name the room too.
        let names = self.room.len() + smaller(self.token.len(), MAX_CLAIMS_BYTES + MAX_NAME_BYTES);
        let payloads = (1 + self.security.is_encrypted() as usize) * self.payload_bytes(app_bytes);
        Prefix::FIXED_BYTES + names + hello_overhead(self.security) + payloads
    }
}

pub(in crate::net) struct Accepted {
    pub keys: Keys,
    pub id: u16,
    pub welcome: Welcome,
}

#[derive(Clone, Copy, PartialEq)]
enum HandshakeState {
    Idle,
    AwaitingChallenge,
    AwaitingAccept { cookie: Cookie, tries: u8 },
}

/// What only an encrypted handshake needs.
struct KeyExchange {
    server_key: PublicKey,
    /// One bit for each half of the key that has come, and matches if it is pinned.
    known_halves: u8,
    is_pinned: bool,
    noise: Option<Noise>,
}

pub(crate) struct Handshaker<'m> {
    state: HandshakeState,
    pub(super) hello: HelloBuffer<'m>,
    /// How much of this try has gone out.
    sent: u16,
    retry_at: Instant,
    refusal: Option<Refusal>,
    tries_after_refusal: u8,
    is_reconnecting: bool,
    pub security: Security,
    pub(super) credential: Credential,
    pub(super) psk: [Psk; SECRETS as usize],
    random: Random,
    echo: u32,
    /// That of the hello that opened the connection.
    nonce: [u64; INTERNET as usize],
    exchange: [KeyExchange; ENCRYPTION as usize],
    accept: [u8; ACCEPT_BYTES],
    /// One bit for each unit of the accept that has arrived.
    accept_units: u8,
}

impl<'m> Handshaker<'m> {
    pub(in crate::net) const fn memory(config: &ClientConfig<'_>, app_bytes: usize) -> usize {
        table_bytes::<u8>(config.buffer_bytes(app_bytes))
    }

    /// `write_app` adds at most `app_bytes` to the hello.
    pub(in crate::net) fn new(
        arena: &mut Arena<'m>,
        config: &ClientConfig<'_>,
        (app_bytes, write_app): (usize, &dyn Fn(&mut Writer<'_>)),
        entropy: [u8; 32],
    ) -> Self {
        let mut buffer = [0; MAX_TOKEN_BYTES];
        let token = if ENCRYPTION { Token::parse(config.token, &mut buffer) } else { None };
        let mut random = Random::new(entropy);
        let room = token.as_ref().filter(|_| config.room.is_empty()).map_or(config.room, |token| token.room);
        let (credential, psk, claims) = match (config.resume.filter(|_| INTERNET), &token) {
            (Some(ResumeToken(secret)), _) => {
                (Credential::Resume(resume_id(&secret)), Psk::of(Some(secret)), &[][..])
            }
            (None, Some(token)) => (Credential::New, token.psk, token.claims),
            (None, None) => (Credential::New, Psk::of(config.key.map(Key::to_bytes)), &[][..]),
        };
        let mut hello = HelloBuffer::new(arena, config.buffer_bytes(app_bytes));
        hello.write(config.security, (room.as_bytes(), claims), |out| {
            config.link.write(out);
            write_app(out.counted(config.ticket));
        });
        let pinned = config.server_key.or(token.and_then(|token| token.server_key));
        Self {
            state: HandshakeState::AwaitingChallenge,
            hello,
            sent: u16::MAX,
            retry_at: Instant::ZERO,
            refusal: None,
            tries_after_refusal: 0,
            is_reconnecting: false,
            security: config.security,
            credential,
            psk: [psk; _],
            echo: random.u64() as u32,
            random,
            nonce: [0; _],
            exchange: core::array::from_fn(|_| KeyExchange {
                server_key: pinned.unwrap_or(PublicKey([0; 32])),
                known_halves: 0,
                is_pinned: pinned.is_some(),
                noise: None,
            }),
            accept: [0; ACCEPT_BYTES],
            accept_units: 0,
        }
    }

    /// Begins again, to prove a new address for the open connection whose secret this is.
    pub(in crate::net) fn restart(&mut self, keys: &Keys) {
        if let (HandshakeState::Idle, Some(&nonce)) = (self.state, self.nonce.first()) {
            (self.credential, self.psk) = (Credential::Move(nonce), [Psk::of(Some(keys.secret)); _]);
            self.state = HandshakeState::AwaitingChallenge;
        }
    }

    /// Begins again, for another server. The present connection goes on until that one accepts. `server_key` is pinned if
    /// there is one.
    pub(crate) fn connect(
        &mut self,
        now: Instant,
        (credential, secret): (Credential, Option<[u8; 16]>),
        server_key: Option<PublicKey>,
    ) {
        self.finish();
        (self.credential, self.psk, self.echo) = (credential, [Psk::of(secret); _], self.random.u64() as u32);
        (self.state, self.is_reconnecting) = (HandshakeState::AwaitingChallenge, true);
        self.retry_at =
            now + Duration::from_micros((self.echo >> (u32::BITS - RECONNECT_SPREAD_BITS + 2)).into());
        for exchange in &mut self.exchange {
            (exchange.known_halves, exchange.is_pinned) = (0, server_key.is_some());
            exchange.server_key = server_key.unwrap_or(exchange.server_key);
        }
    }

    /// Connects to another server that has the last one's key, with the hello as it is.
    pub(crate) fn connect_again(&mut self, now: Instant) {
        let (psk, key) = (self.psk, self.exchange.first().map(|exchange| exchange.server_key));
        self.connect(now, (self.credential, None), key);
        self.psk = psk;
    }

    /// Reads a second Noise message that is no accept, if it answers the hello that is out.
    pub(super) fn open(&self, echo: u32, message: &[u8], payload: &mut [u8]) -> Option<()> {
        (echo == self.echo && self.is_challenged()).then_some(())?;
        self.exchange.first()?.noise.as_ref()?.finish(message, payload).map(drop)
    }

    pub(in crate::net) fn is_reconnecting(&self) -> bool {
        MIGRATION && self.is_reconnecting
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.state == HandshakeState::Idle
    }

    /// Whether the server has answered.
    pub(crate) fn is_challenged(&self) -> bool {
        matches!(self.state, HandshakeState::AwaitingAccept { .. })
    }

    /// Random, and new for each server.
    pub(crate) fn echo(&self) -> u32 {
        self.echo
    }

    fn next_retry(&mut self, now: Instant) -> Instant {
        if !self.is_reconnecting() {
            return now + RETRY;
        }
        let spread = (self.echo ^ now.as_micros() as u32).wrapping_mul(0x9E37_79B9)
            >> (u32::BITS - RECONNECT_SPREAD_BITS);
        now + Duration::from_micros((RECONNECT_RETRY_MICROS + spread).into())
    }

    pub(crate) fn finish(&mut self) {
        if self.state != HandshakeState::Idle {
            (self.state, self.sent, self.refusal, self.tries_after_refusal) =
                (HandshakeState::Idle, u16::MAX, None, 0);
            self.is_reconnecting = false;
            self.exchange.iter_mut().for_each(|exchange| exchange.noise = None);
        }
    }

    pub(crate) fn next_deadline(&self) -> Instant {
        if self.state == HandshakeState::Idle { Instant::MAX } else { self.retry_at }
    }

    /// Begins another try when one is due.
    pub(crate) fn advance(&mut self, now: Instant) -> Result<(), Refusal> {
        if now < self.next_deadline() {
            return Ok(());
        }
        match self.refusal {
            Some(refusal) if self.tries_after_refusal == REFUSAL_TRIES => return Err(refusal),
            Some(_) => self.tries_after_refusal += 1,
            None => {}
        }
        if let HandshakeState::AwaitingAccept { tries, .. } = &mut self.state {
            *tries += 1;
            if *tries > COOKIE_TRIES << u8::from(MIGRATION && self.is_reconnecting) {
                self.state = HandshakeState::AwaitingChallenge;
                // The server may have restarted with another key.
                let is_new = !matches!(self.credential, Credential::Move(_));
                self.exchange
                    .iter_mut()
                    .filter(|it| is_new && !it.is_pinned)
                    .for_each(|it| it.known_halves = 0);
            }
        }
        (self.sent, self.retry_at) = (0, self.next_retry(now));
        Ok(())
    }

    /// Takes the server's answer.
    pub(in crate::net) fn handle(
        &mut self,
        now: Instant,
        answer: ToClient<'_>,
    ) -> Result<Option<Accepted>, DropReason> {
        use {HandshakeState::*, ToClient::*};
        match (answer, self.state) {
            (Challenge { echo, .. } | Accept { echo, .. } | Refuse { echo, .. }, _) if echo != self.echo => {
                return Err(DropReason::UnknownPeer);
            }
            (Challenge { cookie, key_offset, key, .. }, AwaitingChallenge) => {
                if self.learn_key(key_offset, key) {
                    // A server that cannot encrypt has a key of zeros.
                    if self.write_hello(cookie).is_none() {
                        self.exchange.iter_mut().for_each(|exchange| exchange.known_halves = 0);
                        self.refusal = Some(Refusal::SECURITY);
                        return Ok(None);
                    }
                    (self.state, self.sent, self.retry_at) =
                        (AwaitingAccept { cookie, tries: 0 }, 0, self.next_retry(now));
                }
            }
            (Accept { unit, bytes, .. }, AwaitingAccept { cookie, .. })
                if !(INTERNET && matches!(self.credential, Credential::Move(_))) =>
            {
                return self.gather_accept(cookie, unit, bytes);
            }
            (Refuse { refusal, .. }, AwaitingChallenge | AwaitingAccept { .. }) => {
                self.refusal = Some(refusal)
            }
            _ => return Err(DropReason::Replayed),
        }
        Ok(None)
    }

    fn exchange(&mut self) -> Option<&mut KeyExchange> {
        self.exchange.first_mut().filter(|_| self.security.is_encrypted())
    }

    /// Takes part of the server's key, and says whether the hello can go.
    fn learn_key(&mut self, offset: u8, key: &[u8]) -> bool {
        let Some(exchange) = self.exchange() else { return true };
        let (halves, _) = exchange.server_key.0.as_chunks_mut::<16>();
        let mut is_other = false;
        for ((index, half), told) in
            halves.iter_mut().enumerate().skip(usize::from(offset) / 16).zip(key.as_chunks().0)
        {
            if exchange.is_pinned && half != told {
                is_other = true;
            } else if exchange.known_halves >> index & 1 == 0 {
                (*half, exchange.known_halves) = (*told, exchange.known_halves | 1 << index);
            }
        }
        let is_ready = exchange.known_halves == WHOLE_KEY && !is_other;
        if is_other {
            self.refusal = Some(Refusal::SERVER_KEY);
        }
        is_ready
    }

    /// Each cookie gets a hello of its own, with a new ephemeral key, and every retry is those same bytes.
    fn write_hello(&mut self, cookie: Cookie) -> Option<()> {
        // So that clients which were given the same entropy still differ.
        self.random.mix(&cookie.0.to_le_bytes());
        let (nonce, security) = (self.random.u64(), self.security);
        self.accept_units = 0;
        self.hello.write_start(self.echo, security, self.credential, nonce);
        let Some(psk) = self.psk.first().filter(|_| security != Security::Plain) else { return Some(()) };
        let transcript = self.hello.transcript(cookie);
        if let Some(exchange) = self.exchange.first_mut().filter(|_| security.is_encrypted()) {
            let (keys, (payload, message)) =
                ((&exchange.server_key, self.random.seed()), self.hello.split_encrypted()?);
            exchange.noise = Some(Noise::initiate(keys, (psk, &transcript.0), payload, message)?);
        } else if security.is_tagged() {
            let (payload, tag) = self.hello.split_tagged()?;
            copy(tag, &psk.tag(b'H', &transcript, payload));
        }
        Some(())
    }

    fn gather_accept(
        &mut self,
        cookie: Cookie,
        unit: u8,
        bytes: &[u8],
    ) -> Result<Option<Accepted>, DropReason> {
        let (len, start) = (accept_len(self.security), usize::from(unit) * ACCEPT_UNIT);
        let end = start + bytes.len();
        if bytes.is_empty() || end > len || (end < len && !bytes.len().is_multiple_of(ACCEPT_UNIT)) {
            return Err(DropReason::Malformed);
        }
        copy(clamped_mut(&mut self.accept, start, bytes.len()), bytes);
        self.accept_units |= (1 << end.div_ceil(ACCEPT_UNIT)) - (1 << unit);
        if self.accept_units != (1 << len.div_ceil(ACCEPT_UNIT)) - 1 {
            return Ok(None);
        }
        self.accept_units = 0;
        let mut payload = [0; ACCEPT_PAYLOAD_BYTES];
        let keys = self.open_accept(cookie, &mut payload).ok_or(DropReason::Forged)?;
        let [low, high, welcome @ ..] = payload;
        self.nonce = [self.hello.nonce(); _];
        self.finish();
        Ok(Some(Accepted { keys, id: u16::from_le_bytes([low, high]), welcome }))
    }

    fn open_accept(&self, cookie: Cookie, payload: &mut [u8; ACCEPT_PAYLOAD_BYTES]) -> Option<Keys> {
        let accept = self.accept.get(..accept_len(self.security))?;
        if self.security.is_encrypted() {
            return self.exchange.first()?.noise.as_ref()?.finish(accept, payload);
        }
        let (body, tag) = accept.split_at_checked(8 + ACCEPT_PAYLOAD_BYTES)?;
        *payload = *body.last_chunk()?;
        let Some(psk) = self.psk.first() else { return Some(Keys::zeroed()) };
        let transcript = self.hello.transcript(cookie);
        (!self.security.is_tagged() || is_same_tag(psk.tag(b'A', &transcript, body), tag))
            .then(|| clear_keys(psk, &transcript, body, true))
    }

    pub(crate) fn is_sending(&self) -> bool {
        self.sent != u16::MAX
    }

    pub(in crate::net) fn poll_transmit(&mut self, packet: &mut [u8]) -> Option<usize> {
        self.is_sending().then_some(())?;
        let sent = usize::from(self.sent);
        let (len, total, part) = if let HandshakeState::AwaitingAccept { cookie, tries } = self.state {
            let total = self.hello.as_bytes().len();
            let limit = (MAX_PACKET_BYTES >> (tries.min(COOKIE_TRIES) / TRIES_PER_SIZE)).min(packet.len());
            let space = limit.saturating_sub(HELLO_HEADER_BYTES) / HELLO_UNIT * HELLO_UNIT;
            // A short queue drops the end of every try, so later ones begin further on and go round.
            let start =
                if space < total { 2 * space * usize::from(tries.saturating_sub(ORDERED_TRIES)) } else { 0 };
            let padded = total.div_ceil(HELLO_UNIT) * HELLO_UNIT;
            let offset = (start + sent).checked_rem(padded)?;
            let bytes = clamped(self.hello.as_bytes(), offset, space.min(padded.saturating_sub(sent)));
            let part =
                ToServer::Hello { cookie, total: total as u16, unit: (offset / HELLO_UNIT) as u8, bytes };
            (bytes.len().div_ceil(HELLO_UNIT) * HELLO_UNIT, padded, part)
        } else {
            // The key comes in halves, if packets are small or either has been lost.
            let (total, known) = self
                .exchange()
                .map_or((0, 0), |it| (if it.known_halves == WHOLE_KEY { 16 } else { 32 }, it.known_halves));
            let len = if packet.len() >= CHALLENGE_BYTES + total && known == 0 { total } else { 16 };
            let (echo, versions, key_offset) = (self.echo, [VERSION; 2], sent as u8);
            (len, total, ToServer::Request { echo, versions, key_offset, len: CHALLENGE_BYTES + len.max(1) })
        };
        self.sent = if sent + len < total { (sent + len) as u16 } else { u16::MAX };
        part.to_slice(packet)
    }
}

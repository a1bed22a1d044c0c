//! The server's side of the handshake, up to the point where a room must decide.

use super::applicant::{Applicant, Responder};
use super::reassembly::{Fragment, Reassembly};
use super::wire::{
    CHALLENGE_BYTES, Cookie, Credential, LinkParams, MAX_TICKET_BYTES, Prefix, ToClient, ToServer, VERSION,
    hello_overhead,
};
use crate::auth::{Digest, Key};
use crate::codec::Reader;
use crate::features::{CLUSTER, ENCRYPTION};
use crate::mem::{Arena, Table, clamped, table_bytes};
use crate::net::address::Address;
use crate::net::crypto::noise::{self, Noise};
use crate::net::crypto::{PrivateKey, Psk, PublicKey, Random, Security, is_same_tag};
use crate::net::packet::{Header, MIN_CLEAR_PACKET_BYTES};
use crate::net::refusal::Refusal;
use crate::net::token::{Claims, TokenKey};
use crate::net::traffic::{DropReason, Traffic};
use crate::time::Instant;

const COOKIE_LIFE_MS: u32 = 10_000;

/// A server's handshake and authentication settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct GateConfig {
    /// How many fragmented handshakes (hellos) can be reassembled at once: up to 1024. A hello that fits one packet
    /// needs no slot, and no single IP address can hog the slots. A public server should have 16 or more. With 0, no
    /// client can connect through this gate. Default 2.
    pub handshakes: u16,
    /// The longest ticket: up to 2048. Default 256.
    pub ticket_bytes: u16,
    /// The weakest security mode that is accepted from a socket's address. An [`Address::link`] may use any. Default
    /// encrypted.
    pub socket_security: Security,
    /// The key whose public half clients can pin. Default: a new one, from the entropy.
    pub private_key: Option<PrivateKey>,
    /// If set, a new client needs a connect token signed with one of these keys, and no room key. The second key is for
    /// key rotation. Tokens need the feature `encryption`. Default none.
    pub token_keys: [Option<TokenKey>; 2],
    /// Its clients share one channel.
    pub(crate) shared_medium: bool,
}

impl GateConfig {
    pub(crate) const MAX_HANDSHAKES: u32 = 1024;

    /// The defaults.
    pub const fn new() -> Self {
        Self {
            handshakes: 2,
            ticket_bytes: 256,
            socket_security: Security::Encrypted,
            private_key: None,
            token_keys: [None; 2],
            shared_medium: false,
        }
    }

    pub(crate) fn needs_encryption(&self) -> bool {
        self.needs_tokens() || self.private_key.is_some()
    }

    fn needs_tokens(&self) -> bool {
        self.token_keys.iter().any(Option::is_some)
    }
}

impl Default for GateConfig {
    fn default() -> Self {
        Self::new()
    }
}

/// What stands behind a gate: one room, or many.
pub(crate) trait Host {
    /// The key that a newcomer to this room must have.
    fn key(&self, room: &str) -> Option<Key>;

    /// The secret that a returning client must prove. See [`Peers::secret`](crate::net::Peers::secret).
    fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], Refusal>;

    fn admit(&mut self, applicant: &Applicant<'_>) -> Result<(), Refusal>;

    /// Tells of any refusal of a whole hello.
    fn refused(&mut self, _room: &str, _refusal: Refusal) {}
}

/// The hello of a client that says it is in a room already. Nothing in it is proved yet.
pub(crate) struct Returning<'a>(pub(in crate::net) Prefix<'a>);

impl Returning<'_> {
    pub(crate) fn room(&self) -> &str {
        self.0.room
    }

    /// The id and the mode of a client that comes from another server.
    pub(crate) fn migrant(&self) -> Option<(u64, Security)> {
        if let Credential::Migrate(id) = self.0.credential { Some((id, self.0.security)) } else { None }
    }

    pub(crate) fn is_enquiry(&self) -> bool {
        (self.0.credential, self.0.security) == (Credential::ENQUIRY, Security::Encrypted)
    }

    /// The answer if its room is gone.
    pub(crate) fn without_room(&self) -> Refusal {
        if matches!(self.0.credential, Credential::Move(_)) {
            Refusal::EXPIRED
        } else {
            Refusal::NO_SUCH_ROOM
        }
    }
}

#[derive(Clone, Copy)]
enum Answer {
    Challenge { echo: u32, cookie: Cookie, key_offset: u8, key_len: u8 },
    Refuse { echo: u32, refusal: Refusal },
    Unknown { id: u16 },
}

/// Proves addresses and pieces hellos together. It keeps nothing for an unproven address, does no key exchange for
/// one, and never sends one more bytes than it sent.
pub(crate) struct Gate<'m> {
    cookie_key: Key,
    hellos: Reassembly<'m>,
    verifier: Verifier<'m>,
    answers: heapless::Deque<(Address, Answer), 4>,
    pub traffic: Traffic,
}

const NO_KEY: PublicKey = PublicKey([0; 32]);

/// Checks the secret of a whole hello.
struct Verifier<'m> {
    handshakes: u16,
    ticket_bytes: u16,
    socket_security: Security,
    shared_medium: bool,
    random: Random,
    /// Empty in a build without the feature.
    encryption: [Encryption<'m>; ENCRYPTION as usize],
}

/// What encrypted hellos and connect tokens need.
struct Encryption<'m> {
    private_key: PrivateKey,
    public_key: PublicKey,
    token_keys: [Option<TokenKey>; 2],
    /// The digest of the only room's name, if tokens for others must be refused.
    room: Option<Digest>,
    /// A reading of the gate's clock, and the Unix time then.
    unix_time: Option<(Instant, u64)>,
    /// Where a payload is decrypted.
    payload: Table<'m, u8>,
}

/// The longest payload of a hello, if the protocol above adds `app_bytes`.
const fn payload_bytes(config: &GateConfig, app_bytes: usize) -> usize {
    if config.handshakes == 0 { 0 } else { LinkParams::WIRE_BYTES + config.ticket_bytes as usize + app_bytes }
}

const fn hello_bytes(config: &GateConfig, app_bytes: usize) -> usize {
    let strongest = if ENCRYPTION { Security::Encrypted } else { Security::Tagged };
    Prefix::MAX_BYTES + hello_overhead(strongest) + payload_bytes(config, app_bytes)
}

impl<'m> Gate<'m> {
    /// The most that the protocol above may add to a hello.
    pub(crate) const MAX_APP_BYTES: usize = 272;

    pub(crate) const fn memory(config: &GateConfig, app_bytes: usize) -> usize {
        Reassembly::memory(config.handshakes as usize, hello_bytes(config, app_bytes))
            + table_bytes::<u8>(ENCRYPTION as usize * payload_bytes(config, app_bytes))
    }

    /// With `room`, a connect token must name that.
    #[inline(never)]
    pub(crate) fn new(
        arena: &mut Arena<'m>,
        config: &GateConfig,
        (app_bytes, room): (usize, Option<&str>),
        random: &mut Random,
    ) -> Self {
        let private_key = config.private_key.unwrap_or_else(|| PrivateKey::from_bytes(random.seed()));
        let verifier = Verifier {
            handshakes: config.handshakes,
            ticket_bytes: config.ticket_bytes,
            socket_security: config.socket_security,
            shared_medium: config.shared_medium,
            random: Random::new(random.seed()),
            encryption: core::array::from_fn(|_| Encryption {
                private_key,
                // A room behind another gate is spared the work.
                public_key: if config.handshakes > 0 { noise::public_key(&private_key) } else { NO_KEY },
                token_keys: config.token_keys,
                room: room.map(|name| Digest::of(name.as_bytes())),
                unix_time: None,
                payload: arena.table(payload_bytes(config, app_bytes)),
            }),
        };
        Self {
            cookie_key: Key::from_bytes(random.bytes()),
            hellos: Reassembly::new(arena, config.handshakes.into(), hello_bytes(config, app_bytes)),
            verifier,
            answers: heapless::Deque::new(),
            traffic: Traffic::default(),
        }
    }

    #[cfg(feature = "encryption")]
    pub(crate) fn public_key(&self) -> PublicKey {
        *self.verifier.public_key()
    }

    pub(crate) fn set_unix_time(&mut self, now: Instant, seconds: u64) {
        self.verifier.encryption.iter_mut().for_each(|it| it.unix_time = Some((now, seconds)));
    }

    /// Takes a packet that is of no connection at its address, and asks `host` if it completes a hello.
    pub(crate) fn handle_packet(&mut self, now: Instant, from: Address, packet: &[u8], host: &mut dyn Host) {
        self.traffic.count_received(packet.len());
        let (answer, result) = match self.read(now, from, packet, host) {
            Ok(answer @ Some(Answer::Unknown { .. })) => (answer, Err(DropReason::UnknownPeer)),
            Ok(answer @ Some(Answer::Refuse { refusal: Refusal::KEY | Refusal::TOKEN, .. })) => {
                (answer, Err(DropReason::Forged))
            }
            Ok(answer) => (answer, Ok(())),
            Err(reason) => (None, Err(reason)),
        };
        self.traffic.count_result(result);
        // An answer that finds no space is like one that is lost: the client asks again.
        answer.map(|answer| self.answers.push_back((from, answer)));
    }

    fn read(
        &mut self,
        now: Instant,
        from: Address,
        packet: &[u8],
        host: &mut dyn Host,
    ) -> Result<Option<Answer>, DropReason> {
        if let Some(Header { is_from_server: false, id }) = Header::read(packet) {
            return Ok(Some(Answer::Unknown { id }));
        }
        let now_ms = now.as_millis();
        let (cookie, total, unit, bytes) = match ToServer::read(packet).ok_or(DropReason::Malformed)? {
            ToServer::Request { echo, versions: [oldest, newest], .. }
                if !(oldest..=newest).contains(&VERSION) =>
            {
                return Ok(Some(Answer::Refuse {
                    echo,
                    refusal: Refusal { value: VERSION.into(), ..Refusal::VERSION },
                }));
            }
            ToServer::Request { echo, key_offset, len, .. } => {
                let (cookie, key_len) = (self.cookie(from, now_ms), (len - CHALLENGE_BYTES).min(32) as u8);
                return Ok(Some(Answer::Challenge { echo, cookie, key_offset, key_len }));
            }
            ToServer::Hello { cookie, total, unit, bytes } => {
                (cookie, usize::from(total), usize::from(unit), bytes)
            }
        };
        let proved_ms = now_ms.saturating_sub(cookie.age_ms(now_ms).into());
        if cookie != self.cookie(from, proved_ms) {
            return Err(DropReason::Forged);
        } else if cookie.age_ms(now_ms) > COOKIE_LIFE_MS {
            return Err(DropReason::Replayed);
        }
        let hello = if total > self.hellos.hello_bytes() || self.verifier.handshakes == 0 {
            let echo = Reader::new(bytes).u32().filter(|_| unit == 0).ok_or(DropReason::Malformed)?;
            return Ok(Some(Answer::Refuse { echo, refusal: self.verifier.long_ticket() }));
        } else if unit == 0 && bytes.len() == total {
            bytes
        } else {
            let fragment = Fragment { from, cookie, total, unit, bytes };
            let rules = (&self.cookie_key, self.verifier.shared_medium);
            let Some(index) = self.hellos.gather(now, &fragment, rules)? else { return Ok(None) };
            self.hellos.get(index)
        };
        let mut reader = Reader::new(hello);
        let prefix = Prefix::read(&mut reader).ok_or(DropReason::Malformed)?;
        let transcript = Prefix::transcript(cookie, clamped(hello, 0, hello.len() - reader.rest().len()));
        let proved_at = Instant::from_micros(proved_ms * 1000);
        let hello = Hello { from, proved_at, prefix, transcript, protected: reader.rest() };
        let Err(refusal) = self.verifier.admit(now, &hello, host) else { return Ok(None) };
        if CLUSTER && refusal == Refusal::PENDING {
            return Ok(None);
        }
        debug!("refused {:?}: {:?}", from, refusal);
        host.refused(prefix.room, refusal);
        Ok(Some(Answer::Refuse { echo: prefix.echo, refusal }))
    }

    /// The tag covers the whole time, so a cookie does not serve again when its stamp wraps.
    fn cookie(&self, address: Address, millis: u64) -> Cookie {
        let tag = self.cookie_key.tag(&address.0, &millis.to_le_bytes()) as u32;
        Cookie(u64::from(tag) << 32 | u64::from(millis as u32))
    }

    pub(crate) fn has_answer(&self) -> bool {
        !self.answers.is_empty()
    }

    pub(crate) fn poll_transmit<'b>(&mut self, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        (buffer.len() >= MIN_CLEAR_PACKET_BYTES).then_some(())?;
        let (to, answer) = self.answers.pop_front()?;
        let packet = match answer {
            Answer::Challenge { echo, cookie, key_offset, key_len } => {
                let key_len = usize::from(key_len).min(buffer.len() - CHALLENGE_BYTES);
                ToClient::Challenge {
                    echo,
                    cookie,
                    key_offset,
                    key: clamped(&self.verifier.public_key().0, key_offset.into(), key_len),
                }
            }
            Answer::Refuse { echo, refusal } => ToClient::Refuse { echo, refusal },
            Answer::Unknown { id } => ToClient::Unknown { id },
        };
        let len = packet.to_slice(buffer)?;
        Some((to, self.traffic.count_sent(buffer, len)))
    }
}

/// A whole hello from a proven address.
struct Hello<'a> {
    from: Address,
    proved_at: Instant,
    prefix: Prefix<'a>,
    transcript: Digest,
    protected: &'a [u8],
}

impl Verifier<'_> {
    fn admit(&mut self, now: Instant, hello: &Hello<'_>, host: &mut dyn Host) -> Result<(), Refusal> {
        let &Hello { from, proved_at, prefix, transcript, protected } = hello;
        let security = prefix.security;
        if security.missing_feature().is_some()
            || (from.to_link().is_none() && security < self.socket_security)
        {
            return Err(Refusal::SECURITY);
        }
        let (mut claims, mut key) = (None, None);
        let (psk, if_wrong) = if prefix.credential != Credential::New {
            (Psk::of(Some(host.secret(&Returning(prefix))?)), Refusal::EXPIRED)
        } else if self.needs_tokens() || !prefix.claims.is_empty() {
            let (checked, psk) = self.check_token(now, &prefix)?;
            claims = Some(checked);
            (psk, Refusal::TOKEN)
        } else {
            key = host.key(prefix.room);
            (Psk::of(key.map(Key::to_bytes)), Refusal::KEY)
        };

        let len = protected.len().checked_sub(hello_overhead(security)).ok_or(if_wrong)?;
        let too_long = self.long_ticket();
        let (noise, responder, payload);
        if security.is_encrypted() {
            let seed = self.random.seed();
            let own = self.encryption.first_mut().ok_or(Refusal::SECURITY)?;
            let (keys, clear) = ((&own.private_key, seed), own.payload.get_mut(..len).ok_or(too_long)?);
            noise = Noise::respond(keys, (&psk, &transcript.0), protected, clear).ok_or(if_wrong)?;
            (responder, payload) = (Responder::Encrypted(&noise), clamped(&own.payload, 0, len));
        } else {
            let (body, tag) = protected.split_at_checked(len).ok_or(if_wrong)?;
            // A plain hello proves nothing, so it cannot be a newcomer's where there is a secret.
            let is_proved = if security.is_tagged() {
                is_same_tag(psk.tag(b'H', &transcript, body), tag)
            } else {
                claims.is_none() && key.is_none()
            };
            is_proved.then_some(()).ok_or(if_wrong)?;
            (responder, payload) = (Responder::Clear { psk, transcript, nonce: self.random.u64() }, body);
        }

        let mut payload = Reader::new(payload);
        let (link, ticket) = LinkParams::read(&mut payload).zip(payload.counted()).ok_or(Refusal::OTHER)?;
        if ticket.len() > usize::from(self.ticket_bytes) {
            return Err(too_long);
        }
        let (address, payload, responder) = (from, payload.rest(), &responder);
        host.admit(&Applicant { prefix, link, proved_at, payload, address, claims, key, ticket, responder })
    }

    fn public_key(&self) -> &PublicKey {
        self.encryption.first().map_or(&NO_KEY, |it| &it.public_key)
    }

    fn needs_tokens(&self) -> bool {
        self.encryption.iter().flat_map(|it| &it.token_keys).any(Option::is_some)
    }

    /// A forger gets as far as the handshake, since only that can tell.
    fn check_token<'a>(&self, now: Instant, prefix: &Prefix<'a>) -> Result<(Claims<'a>, Psk), Refusal> {
        let own = self.encryption.first().ok_or(Refusal::TOKEN)?;
        let (claims, number) = Claims::read(&mut Reader::new(prefix.claims)).ok_or(Refusal::TOKEN)?;
        let key = own.token_keys.iter().flatten().find(|key| key.number == number).ok_or(Refusal::TOKEN)?;
        let unix_time =
            own.unix_time.map(|(at, seconds)| seconds.saturating_add((now - at).as_millis() / 1000));
        if unix_time.is_none_or(|seconds| seconds >= claims.expires_at) {
            Err(Refusal::TOKEN_EXPIRED)
        } else if claims.room != prefix.room
            || own.room.is_some_and(|name| name != Digest::of(claims.room.as_bytes()))
        {
            Err(Refusal::TOKEN_ROOM)
        } else {
            Ok((claims, key.sign(prefix.claims).ok_or(Refusal::TOKEN)?))
        }
    }

    fn long_ticket(&self) -> Refusal {
        Refusal { value: self.ticket_bytes.into(), ..Refusal::LONG_TICKET }
    }
}

const _: () = {
    let config = GateConfig { ticket_bytes: MAX_TICKET_BYTES as u16, ..GateConfig::new() };
    assert!(hello_bytes(&config, Gate::MAX_APP_BYTES) <= Reassembly::MAX_BYTES);
};

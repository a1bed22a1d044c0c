//! The server's connections: who may have one, and where each is in its life.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use crate::auth::Key;
use crate::mem::{Arena, Table, table_bytes};
use crate::net::{
    Admission, Applicant, Connection, HelloKind, Host, Peers, Random, Received, Refusal, Returning, Scratch,
};
use crate::state_sync::action::streams::MessageStreams;
use crate::state_sync::action::wire::hello;
use crate::state_sync::action::{CallError, ClientId, CloseReason, LinkConfig, ServerConfig};
use crate::time::{ClockSync, Duration, Instant};

/// How far a client may run ahead of its rate of messages.
const BURST: Duration = Duration::from_secs(1);
/// A client whose outbox is full is dropped, rather than hold up the others, once it has been half full for this long.
const SLOW_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(u8)]
pub(super) enum ClientState {
    Vacant = 0,
    Measuring = 1,
    Open = 2,
    /// The connection is over, and the game has yet to hear of it.
    Leaving = 3,
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct ClientEntry {
    /// The start of its last verified action.
    pub last_verified: Instant,
    /// The start of its last predicted action.
    pub last_predicted: Instant,
    /// The rate limit: each message that is read moves this on.
    pub paid_until: Instant,
    /// When its outbox was last seen at most half full.
    pub kept_up: Instant,
    /// Tells this connection from all others of the server.
    serial: u64,
    pub state: ClientState,
    reason: u8,
    /// Whether the first message in its inbox is a request that the game has seen.
    pub has_request: bool,
    /// It has a new connection, and the game has yet to hear of it.
    pub has_returned: bool,
    padding: [u8; 4],
}

impl ClientEntry {
    pub(super) fn reason(&self) -> CloseReason {
        CloseReason::from_code(self.reason)
    }

    /// When its next message may be read.
    pub(super) fn next_read(&self) -> Instant {
        self.paid_until - BURST
    }
}

pub(super) struct Connections<'m> {
    pub entries: Table<'m, ClientEntry>,
    pub peers: Peers<'m>,
    pub streams: MessageStreams<'m>,
    pub link: LinkConfig,
    pub random: Random,
    /// The longest message.
    message_bytes: usize,
    key: Option<Key>,
    fingerprint: u32,
    last_serial: u64,
}

impl<'m> Connections<'m> {
    pub(super) const fn memory(config: &ServerConfig<'_>) -> usize {
        let clients = config.rules.clients as usize;
        let streams =
            MessageStreams::memory(clients, config.link.capacity(&config.rules), config.outbox_bytes());
        streams.saturating_add(table_bytes::<ClientEntry>(clients) + Peers::memory(clients))
    }

    pub(super) fn new(
        arena: &mut Arena<'m>,
        config: &ServerConfig<'_>,
        fingerprint: u32,
        random: Random,
    ) -> Self {
        let clients = usize::from(config.rules.clients);
        Self {
            entries: arena.table(clients),
            peers: Peers::new(arena, clients),
            streams: MessageStreams::new(
                arena,
                clients,
                [config.link.capacity(&config.rules), config.outbox_bytes()],
                &config.link,
            ),
            link: config.link,
            random,
            message_bytes: config.rules.message_bytes(),
            key: config.key,
            fingerprint,
            last_serial: 0,
        }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = ClientId> + Clone + use<> {
        (0..self.entries.len() as u16).map(ClientId)
    }

    pub(super) fn state(&self, client: ClientId) -> ClientState {
        self.entries.get(client.index()).map_or(ClientState::Vacant, |entry| entry.state)
    }

    /// A client that the game knows.
    pub(super) fn member(&self, client: ClientId) -> Result<&ClientEntry, CallError> {
        let entry = self.entries.get(client.index());
        entry
            .filter(|it| matches!(it.state, ClientState::Open | ClientState::Leaving))
            .ok_or(CallError::NotFound)
    }

    pub(super) fn connection(&self, client: ClientId) -> Option<&Connection> {
        self.peers.connection(client.index())
    }

    pub(super) fn clock(&self, client: ClientId) -> Option<ClockSync> {
        self.member(client).ok().and(self.connection(client)).map(|it| ClockSync(*it.clock()))
    }

    /// Whether an outbox stays at most half full with one more message.
    pub(super) fn is_under_half(&self, client: ClientId) -> bool {
        self.streams.backlog(client.index()) + 2 * self.message_bytes
            <= self.streams.remaining(client.index())
    }

    /// Whether one more message leaves a quarter of an outbox to actions.
    pub(super) fn has_slack(&self, client: ClientId) -> bool {
        self.streams.backlog(client.index()) / 3 + 2 * self.message_bytes
            <= self.streams.remaining(client.index())
    }

    /// Whether one more message would go out without waiting behind others.
    pub(super) fn is_caught_up(&self, client: ClientId) -> bool {
        self.streams.backlog(client.index()) + self.message_bytes <= self.streams.capacity() / 2
    }

    /// Whether a client has space for an introduction and one message, or has been dropped for lack of it.
    pub(super) fn reserve(&mut self, now: Instant, client: ClientId) -> bool {
        let Some(entry) = self.entries.get_mut(client.index()) else { return true };
        let remaining = self.streams.remaining(client.index());
        if remaining >= self.streams.backlog(client.index()) {
            entry.kept_up = now;
        }
        if remaining >= 2 * self.message_bytes {
            return true;
        }
        let is_too_slow = now - entry.kept_up >= SLOW_TIMEOUT;
        if is_too_slow {
            self.disconnect(client, CloseReason::TooSlow);
        }
        is_too_slow
    }

    /// The token and the secret of the connection between two clients, for as long as both keep theirs to the server.
    pub(super) fn pair(&self, a: ClientId, b: ClientId) -> (u32, [u8; 16]) {
        let [a, b] = [a, b].map(|client| self.entries.get(client.index()).map_or(0, |it| it.serial));
        let derive = |label: u64| {
            self.random.derive(bytemuck::bytes_of(&[label, a.min(b), a.max(b)].map(u64::to_le_bytes)))
        };
        (u128::from_le_bytes(derive(0)) as u32, derive(1))
    }

    /// Gives the length of a connection's silence, unless it is over.
    pub(super) fn advance(&mut self, now: Instant, client: ClientId) -> Option<Duration> {
        Some(self.streams.advance(client.index(), now, self.peers.connection_mut(client.index())?))
    }

    /// Gives the bytes of a datagram.
    pub(super) fn receive<'a>(
        &mut self,
        now: Instant,
        client: ClientId,
        packet: (&'a [u8], &'a mut Scratch),
    ) -> Option<&'a [u8]> {
        self.advance(now, client);
        match self.peers.receive(now, client.index(), packet)? {
            Received::Datagram(bytes) => return (self.state(client) == ClientState::Open).then_some(bytes),
            Received::Close(_) => self.disconnect(client, CloseReason::Quit),
            received => self.streams.store(client.index(), &received),
        }
        None
    }

    pub(super) fn transmit(&mut self, now: Instant, client: ClientId, buffer: &mut [u8]) -> Option<usize> {
        let index = client.index();
        self.peers.transmit_notice(index, buffer).or_else(|| {
            self.peers.is_confirmed(index).then_some(())?;
            let connection = self.peers.connection_mut(index)?;
            connection.ping_every(now, self.link.ping_interval(connection));
            self.streams.transmit(index, now, connection, buffer)
        })
    }

    /// `polled` is the time of the last poll.
    pub(super) fn next_deadline(&self, polled: Instant) -> Instant {
        let deadlines = self.entries.iter().enumerate().map(|(index, entry)| {
            let is_held = self.streams.has_unread(index) && entry.next_read() > polled;
            let read = if is_held { entry.next_read() } else { Instant::MAX };
            match (entry.state, self.peers.connection(index)) {
                _ if self.peers.owes_notice(index) || entry.has_returned => Instant::ZERO,
                (ClientState::Vacant, _) => Instant::MAX,
                (ClientState::Leaving, _) => read.min(polled + self.link.resend_interval),
                // Pings wake the server often enough for its slower timers.
                (_, Some(connection)) if self.peers.is_confirmed(index) => {
                    let ping = connection.next_ping(self.link.ping_interval(connection));
                    read.min(ping).min(self.streams.next_deadline(index, connection))
                }
                _ => polled + self.link.ping_interval,
            }
        });
        deadlines.fold(Instant::MAX, Instant::min)
    }

    pub(super) fn disconnect(&mut self, client: ClientId, reason: CloseReason) {
        let Some(entry) = self.entries.get_mut(client.index()) else { return };
        if matches!(entry.state, ClientState::Measuring | ClientState::Open) {
            info!("client {} is closed: {:?}", client.0, reason);
            entry.state =
                if entry.state == ClientState::Open { ClientState::Leaving } else { ClientState::Vacant };
            (entry.reason, entry.has_returned) = (reason as u8, false);
            self.peers.close(client.index(), reason as u8);
        }
        // The last actions of a client that left in good order still count.
        if reason != CloseReason::Quit {
            entry.has_request = false;
            self.streams.discard_unread(client.index());
        }
    }

    /// Gives the client, if the game knew it already.
    fn admit(
        &mut self,
        now: Instant,
        applicant: &Applicant<'_>,
        screen: Screen<'_>,
    ) -> Result<Option<ClientId>, Refusal> {
        (applicant.payload == hello(self.fingerprint)).then_some(()).ok_or(Refusal::DIFFERS)?;
        let own = match self.peers.resolve(applicant)? {
            HelloKind::Settled => return Ok(None),
            HelloKind::Moved(index) => {
                self.vacate(applicant, Some(index));
                return Ok(None);
            }
            HelloKind::Returning(index) => Some(index),
            HelloKind::New => None,
        };
        self.vacate(applicant, own);
        let index = own.or_else(|| self.entries.iter().position(|it| it.state == ClientState::Vacant));
        let client = ClientId(index.ok_or(Refusal::FULL)? as u16);
        match if applicant.is_returning() { Admission::Admit } else { screen(client, applicant) } {
            Admission::Admit | Admission::Trust => {}
            Admission::Later => return Ok(None),
            Admission::Refuse(value) => return Err(Refusal { value, ..Refusal::TICKET }),
        }
        let [low, high] = client.0.to_le_bytes();
        self.peers.connect(
            client.index(),
            applicant,
            ([low, high, 0, 0, 0, 0], self.link.tuning()),
            &mut self.random,
        )?;
        self.streams.reset(client.index(), now);
        self.last_serial += 1;
        let entry = self.entries.get_mut(client.index()).ok_or(Refusal::OTHER)?;
        let has_returned = entry.state == ClientState::Open;
        let kept = if has_returned {
            *entry
        } else {
            ClientEntry { state: ClientState::Measuring, ..Zeroable::zeroed() }
        };
        *entry =
            ClientEntry { serial: self.last_serial, kept_up: now, has_request: false, has_returned, ..kept };
        Ok(has_returned.then_some(client))
    }

    /// An address holds one connection, so another that was at the applicant's is over.
    fn vacate(&mut self, applicant: &Applicant<'_>, own: Option<usize>) {
        if let Some(index) = self.peers.at(applicant.address(), own) {
            self.disconnect(ClientId(index as u16), CloseReason::TimedOut);
        }
    }
}

type Screen<'a> = &'a mut dyn FnMut(ClientId, &Applicant<'_>) -> Admission;

/// The connections, as their gate sees them.
pub(super) struct GateHost<'a, 'm> {
    pub now: Instant,
    pub connections: &'a mut Connections<'m>,
    pub screen: Screen<'a>,
    pub returned: Option<ClientId>,
}

impl Host for GateHost<'_, '_> {
    fn key(&self, _room: &str) -> Option<Key> {
        self.connections.key
    }

    fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], Refusal> {
        self.connections.peers.secret(returning)
    }

    fn admit(&mut self, applicant: &Applicant<'_>) -> Result<(), Refusal> {
        self.returned = self.connections.admit(self.now, applicant, self.screen)?;
        Ok(())
    }
}

//! A link layer for any packet radio on one shared channel, such as an nRF's, an nRF24 or ESP-NOW's broadcast.
//!
//! Each device runs a [`Station`]. It listens for a host, joins one or else becomes one, and plays on when any other is
//! switched off. The radio only has to broadcast frames of up to 32 bytes, and drop those that are damaged.

use crate::auth::{Digest, Key};
use crate::codec::{Reader, Writer};
use crate::frame_sync::{
    Address, BroadcastKey, CloseReason, ConfigError, Game, LeaveReason, MAX_BROADCAST_SEATS, Node,
    NodeConfig, RoomConfig, Security, Session, Setting, Status,
};
use crate::math::Rng;
use crate::mem::Arena;
use crate::net::{ENTROPY_BYTES, Random};
use crate::time::{Duration, Instant};

/// The longest frame, with its addresses.
pub const FRAME_BYTES: usize = 32;
/// The sender's number and the receiver's. In a frame for all they are the same.
const HEADER_BYTES: usize = 4;
/// Begins a beacon. Any other frame for all has the log.
const BEACON: u8 = 0;
/// Seats times ticks a second. Each turn takes 3 ms, and the host needs the rest of the tick.
const MAX_TURNS_PER_SECOND: u32 = 240;

/// Each span is stretched by a random part of its second number, so that devices do not keep sending at once.
const LISTEN_MICROS: (u32, u32) = (300_000, 300_000);
const BEACON_MICROS: (u32, u32) = (80_000, 40_000);
/// A beacon follows the host's other frames, where no guest has its turn, unless there have been none for this long.
const BEACON_WAIT: Duration = Duration::from_millis(60);
/// A frame is followed by the sender's next within this time, so nothing is sent until then.
const QUIET_MICROS: (u32, u32) = (500, 600);
/// Before a host's frames of a tick. Two hosts whose ticks fall together would otherwise drown each other on every one.
const TICK_DELAY_MICROS: (u32, u32) = (0, 2000);
/// The longest that a busy channel holds frames back.
const MAX_HOLD: Duration = Duration::from_millis(20);
/// How long a host that has joined another tells its guests to follow.
const REDIRECT: Duration = Duration::from_millis(800);

/// What a host broadcasts.
#[derive(Clone, Copy)]
struct Beacon {
    /// A digest of the game, the room's name and its key.
    room: u32,
    /// The sender, or the host whose room the sender's has merged into.
    host: u16,
    players: u8,
    free_seats: u8,
}

impl Beacon {
    fn read(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes.strip_prefix(&[BEACON])?);
        Some(Self {
            room: reader.u32()?,
            host: reader.u16()?,
            players: reader.u8()?,
            free_seats: reader.u8()?,
        })
    }

    fn write(self, out: &mut Writer<'_>) {
        out.u8(BEACON).u32(self.room).u16(self.host).u8(self.players).u8(self.free_seats);
    }
}

/// One device on the channel.
///
/// Its loop is a [`Node`]'s, with frames in place of packets and addresses:
///
/// 1. [`handle_frame`](Self::handle_frame) for every frame that has arrived;
/// 2. set the input on [`session_mut`](Self::session_mut);
/// 3. [`update`](Self::update), or [`advance`](Self::advance) and then the session's requests;
/// 4. send each frame of [`poll_transmit`](Self::poll_transmit) at once;
/// 5. sleep until a frame or [`next_deadline`](Self::next_deadline).
///
/// When two groups meet, the smaller joins the larger if there are seats for all, and its game starts over. A match that has
/// begun stays as it is.
pub struct Station<'m> {
    node: Node<'m>,
    device: u16,
    room: u32,
    broadcast_key: BroadcastKey,
    seats_wanted: u8,
    rng: Rng,
    /// While it is in no room: when it hosts one itself.
    listen_until: Option<Instant>,
    next_beacon: Instant,
    /// After it has stopped hosting for another's room.
    redirect_until: Instant,
    was_hosting: bool,
    /// It has just sent a frame.
    is_in_burst: bool,
    /// When the channel will count as free, and since when it has been waited for.
    quiet_at: Instant,
    held_since: Option<Instant>,
}

#[cfg(feature = "std")]
impl Station<'static> {
    /// Like [`Station::new`], but allocates its own memory.
    pub fn owned(
        config: &NodeConfig<'_>,
        device: u16,
        entropy: [u8; ENTROPY_BYTES],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, device, entropy, &mut Arena::Heap)
    }
}

fn address(device: u16) -> Address {
    Address::link(device.into())
}

impl<'m> Station<'m> {
    /// The defaults for a radio. Then choose the session's `security`: a frame is too short for encryption, so it is
    /// `Tagged` with a `key`, or `Plain`.
    pub const fn config(room: RoomConfig<'_>) -> NodeConfig<'_> {
        let mut config = NodeConfig::new(room);
        (config.shared_medium, config.session.packet_bytes) = (true, (FRAME_BYTES - HEADER_BYTES) as u16);
        // A snapshot then keeps roughly within its sender's turn.
        config.session.link_rate = 4000;
        // The host makes snapshots without the radio, and a joiner then has little of the log to fetch.
        config.session.room.snapshot_interval = room.checkpoint_interval;
        (config.relay.spectators, config.relay.gate.ticket_bytes, config.relay.gate.handshakes) = (0, 0, 1);
        config
    }

    /// A station that begins to listen. `device` must differ from every other's in range, and should stay the same
    /// after a reset, so that the device gets its seat back at once.
    ///
    /// `entropy` must be random and new for each run. `memory` must hold [`NodeConfig::memory_bytes`]. The room may
    /// have up to 8 seats, and seats times ticks per second may be up to 240.
    pub fn new(
        config: &NodeConfig<'_>,
        device: u16,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, device, entropy, &mut Arena::new(memory))
    }

    fn new_in(
        config: &NodeConfig<'_>,
        device: u16,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Result<Self, ConfigError> {
        let session = &config.session;
        if session.security == Security::Encrypted {
            return Err(ConfigError::Credentials(
                "a radio's frames are too short to encrypt: choose tagged or plain",
            ));
        }
        let RoomConfig { seats, tick_hz, .. } = session.room;
        ConfigError::check(Setting::Seats, seats.into(), 1, MAX_BROADCAST_SEATS.into())?;
        ConfigError::check(
            Setting::TickHz,
            tick_hz.into(),
            1,
            MAX_TURNS_PER_SECOND / u32::from(seats).max(1),
        )?;
        config.check(arena)?;
        let (mut random, key) = (Random::new(entropy), session.key.map(Key::to_bytes).unwrap_or_default());
        let room = Digest::of_parts(&[
            b"beacon",
            &session.room.game_id.to_le_bytes(),
            &key,
            session.room_name.as_bytes(),
        ]);
        let node_entropy = random.seed();
        Ok(Self {
            device,
            room: u128::from_le_bytes(room.0) as u32,
            broadcast_key: BroadcastKey::new(session.key),
            seats_wanted: session.local_seats,
            rng: Rng::new(random.u64()),
            listen_until: None,
            next_beacon: Instant::ZERO,
            redirect_until: Instant::ZERO,
            was_hosting: false,
            is_in_burst: false,
            quiet_at: Instant::ZERO,
            held_since: None,
            // Last, so that it is built in place.
            node: Node::build(config, address(device), node_entropy, arena),
        })
    }

    /// The session, for its status, roster, frames and statistics.
    pub fn session(&self) -> &Session<'m> {
        self.node.session()
    }

    /// The session, for inputs, commands, requests, events and the lobby.
    pub fn session_mut(&mut self) -> &mut Session<'m> {
        self.node.session_mut()
    }

    /// The node, for its relay and its traffic.
    pub fn node(&self) -> &Node<'m> {
        &self.node
    }

    /// The same, for its relay's events and a host's own calls. Frames and the time go through the station.
    pub fn node_mut(&mut self) -> &mut Node<'m> {
        &mut self.node
    }

    /// Whether this device is the host.
    pub fn is_hosting(&self) -> bool {
        self.node.relay().is_some()
    }

    #[inline(never)]
    fn span(&mut self, (least, spread): (u32, u32)) -> Duration {
        Duration::from_micros((least + self.rng.below(spread)).into())
    }

    /// Handles any received radio frame, whoever it is addressed to. `now` should be its time of arrival.
    #[inline(never)]
    pub fn handle_frame(&mut self, now: Instant, frame: &[u8]) {
        self.quiet_at = now + self.span(QUIET_MICROS);
        let mut reader = Reader::new(frame);
        let Some((from, to)) = reader.u16().zip(reader.u16()).filter(|&(from, _)| from != self.device) else {
            return;
        };
        if to == self.device {
            self.node.handle_packet(now, address(from), reader.rest());
        } else if let Some(beacon) =
            Beacon::read(reader.rest()).filter(|it| to == from && it.room == self.room)
        {
            self.handle_beacon(now, from, beacon);
        } else if to == from && self.node.host() == Some(address(from)) {
            self.node.session_mut().handle_broadcast(now, &self.broadcast_key, reader.rest());
        }
    }

    #[inline(never)]
    fn handle_beacon(&mut self, now: Instant, from: u16, beacon: Beacon) {
        let Some(migration) = self.node.migration().filter(|_| beacon.host != self.device) else { return };
        let (sender, host) = (address(from), address(beacon.host));
        let is_wanted = if from != beacon.host {
            migration.target().map_or(migration.relay == sender, |target| target == sender)
        } else if self.listen_until.is_some() {
            beacon.free_seats >= self.seats_wanted
        } else {
            // A host that was in this room is migration's to deal with.
            let is_stranger =
                migration.directory.iter().all(|(_, listing)| listing.address() != Some(sender));
            let yields = |own: Beacon| {
                (beacon.players, self.device) > (own.players, from) && beacon.free_seats >= own.players
            };
            let room = self.session().room();
            let has_begun = room.params.is_match() && room.is_started();
            is_stranger && !migration.is_switching() && !has_begun && self.beacon().is_some_and(yields)
        };
        if is_wanted {
            self.listen_until = None;
            self.node.switch_to(now, Some(host));
        }
    }

    fn beacon(&self) -> Option<Beacon> {
        let (players, free_seats) = self.node.relay()?.census();
        Some(Beacon { room: self.room, host: self.device, players, free_seats })
    }

    /// Advances to `now`, and calls `game` to save, load and step as needed.
    pub fn update(&mut self, now: Instant, game: &mut (impl Game + ?Sized)) {
        self.advance(now);
        while let Some(request) = self.session_mut().poll_request() {
            request.serve(game);
        }
    }

    /// Advances to `now`. Afterwards, drain the session's requests and then the frames.
    pub fn advance(&mut self, now: Instant) {
        match self.listen_until {
            _ if !self.is_orphaned() => self.listen_until = None,
            None => {
                self.listen_until = Some(now + self.span(LISTEN_MICROS));
                self.node.session_mut().abandon();
            }
            Some(end) if now >= end => {
                self.listen_until = None;
                if self.seats_wanted > 0 {
                    self.node.switch_to(now, None);
                }
            }
            Some(_) => {}
        }
        if self.node.relay().is_some_and(|relay| relay.next_deadline() <= now) {
            self.quiet_at = self.quiet_at.max(now + self.span(TICK_DELAY_MICROS));
        }
        self.node.advance(now);
        let is_hosting = self.is_hosting();
        if core::mem::replace(&mut self.was_hosting, is_hosting)
            && !is_hosting
            && self.node.migration().is_some_and(|it| it.has_switched())
        {
            (self.redirect_until, self.next_beacon) = (now + REDIRECT, now);
        } else if now >= self.redirect_until {
            // A beacon that was missed would otherwise stay due for ever.
            self.redirect_until = Instant::ZERO;
        }
    }

    /// Whether it has no room, nor a place in one that migration could get back.
    fn is_orphaned(&self) -> bool {
        let session = self.session();
        match session.status() {
            _ if self.node.migration().is_some_and(|migration| migration.is_switching()) => false,
            Status::Closed(CloseReason::Left(LeaveReason::Quit | LeaveReason::Kicked)) => false,
            Status::Closed(_) | Status::Connecting => true,
            _ => session.is_orphaned(),
        }
    }

    /// The next frame to broadcast, written into `buffer`.
    #[inline(never)]
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8; FRAME_BYTES]) -> Option<&'b [u8]> {
        if now < self.quiet_at && now - *self.held_since.get_or_insert(now) < MAX_HOLD {
            return None;
        }
        (self.quiet_at, self.held_since) = (Instant::ZERO, None);
        let (header, body) = buffer.split_at_mut(HEADER_BYTES);
        let is_in_burst = core::mem::take(&mut self.is_in_burst);
        let (to, len) = if let Some(len) =
            self.node.relay_mut().and_then(|it| it.poll_broadcast(&self.broadcast_key, body))
        {
            (self.device, len)
        } else if let Some((to, packet)) = self.node.poll_transmit(now, body) {
            (to.to_link()? as u16, packet.len())
        } else {
            let due = if is_in_burst { self.next_beacon } else { self.next_beacon + BEACON_WAIT };
            let (beacon, mut out) = (self.beacon_to_send(now).filter(|_| now >= due)?, Writer::new(body));
            beacon.write(&mut out);
            self.next_beacon = now + self.span(BEACON_MICROS);
            (self.device, out.finish_reserved())
        };
        self.is_in_burst = true;
        Writer::new(header).u16(self.device).u16(to);
        buffer.get(..HEADER_BYTES + len)
    }

    #[inline(never)]
    fn beacon_to_send(&self, now: Instant) -> Option<Beacon> {
        self.beacon().or_else(|| {
            let host = self.node.host().filter(|_| now < self.redirect_until)?;
            Some(Beacon { room: self.room, host: host.to_link()? as u16, players: 0, free_seats: 0 })
        })
    }

    /// When to call [`Station::advance`] again, if no frame comes first.
    pub fn next_deadline(&self) -> Instant {
        let beacon = self.next_beacon + BEACON_WAIT;
        let beacon = self.beacon_to_send(beacon).map(|_| beacon);
        let due = beacon.into_iter().chain(self.listen_until).fold(self.node.next_deadline(), Instant::min);
        self.held_since.map_or(due, |_| self.quiet_at)
    }
}

summary!(Station<'_>, |it| device: it.device, node: it.node());

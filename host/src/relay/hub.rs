//! Many rooms behind one gate.

use std::collections::HashMap;
use std::sync::Arc;
use std::{fmt, io};

use tickwire::frame_sync::{
    Address, Admission, Applicant, Gate, GateConfig, MAX_PACKET_BYTES, MAX_TICKET_BYTES,
};
use tickwire::net::PublicKey;
use tickwire::time::{Duration, Instant};

use super::cluster::Member;
use super::config::HubConfig;
use super::denial::Denial;
use super::error::ConfigError;
use super::event::{Event, EventKind};
use super::gate_rooms::GateRooms;
use super::guard::{HandshakeLimiter, Sweep};
use super::record_folder::RecordFolder;
use super::rooms::Rooms;

/// Only a hello that spans packets takes a slot.
const HANDSHAKES: u16 = 128;
/// A client repeats a refused hello five times a second. After this much silence it is a new attempt.
const REFUSAL_MEMORY: Duration = Duration::from_secs(2);
/// An address that is refused in ever new ways is reported this often.
const REFUSAL_INTERVAL: Duration = Duration::from_secs(1);
/// Refusals of further addresses go unreported until these are forgotten.
const MAX_REFUSED: usize = 4096;

/// A relay for many rooms, each made with the rules of its first player. It has no socket and no clock.
///
/// On each pass of the server's loop:
///
/// 1. [`handle_packet`](Self::handle_packet) for every packet that has arrived;
/// 2. [`advance`](Self::advance), even before the deadline, since a frame leaves as soon as its last input is in;
/// 3. [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event) until `None`;
/// 4. sleep until a packet or [`next_deadline`](Self::next_deadline).
///
/// Time must not run backwards.
pub struct Hub {
    gate: Gate<'static>,
    pub(super) rooms: Rooms,
    pub(super) member: Option<Member>,
    limiter: HandshakeLimiter,
    refused: HashMap<Address, Refused>,
    /// Keeps a page that retries from flooding the events.
    pub(super) origin_reports: Sweep,
    sweep: Sweep,
    is_screened: bool,
    is_stopped: bool,
}

/// The latest refusal of an address.
struct Refused {
    room: Arc<str>,
    denial: Denial,
    at: Instant,
}

fn gate(config: &HubConfig) -> io::Result<Gate<'static>> {
    let mut gate = GateConfig::new();
    (gate.handshakes, gate.ticket_bytes) = (HANDSHAKES, MAX_TICKET_BYTES as u16);
    gate.socket_security = config.socket_security;
    (gate.private_key, gate.token_keys) = (config.private_key, config.token_keys);
    Ok(Gate::owned(&gate, crate::entropy()?).expect("its settings are constants within their limits"))
}

impl Hub {
    /// A hub with no rooms.
    ///
    /// # Errors
    ///
    /// A setting is past its limit, the folder for recordings takes no files, or the system gives no randomness.
    pub fn new(config: &HubConfig) -> Result<Self, ConfigError> {
        config.check()?;
        let folder = config
            .record_folder
            .as_deref()
            .map(|path| RecordFolder::open(path, config.max_recording_bytes, config.max_record_folder_bytes));
        let folder = folder.transpose().map_err(ConfigError::RecordFolder)?;
        let rooms = Rooms::new(config.clone(), folder);
        Ok(Self {
            gate: gate(config).map_err(ConfigError::Entropy)?,
            member: None,
            limiter: HandshakeLimiter::new(rooms.rate),
            rooms,
            refused: HashMap::new(),
            origin_reports: Sweep::default(),
            sweep: Sweep::default(),
            is_screened: false,
            is_stopped: false,
        })
    }

    /// Asks `screen` about each new client who has the key or a connect token, and would fit. Without one, all of them
    /// are let in.
    pub fn screen(&mut self, screen: impl FnMut(&Applicant<'_>) -> Admission + Send + 'static) {
        self.rooms.screen = Box::new(screen);
        self.is_screened = true;
    }

    /// The public key, which clients can pin to authenticate this server.
    pub fn public_key(&self) -> PublicKey {
        self.gate.public_key()
    }

    /// Sets the Unix time in seconds, to check connect tokens' expiry. Until it is set, all tokens count as expired.
    /// Call it again if the system's clock is set. A [`Server`](super::Server) does both.
    pub fn set_unix_time(&mut self, now: Instant, seconds: u64) {
        self.gate.set_unix_time(now, seconds);
    }

    /// Makes it a node of a cluster, with the key of all nodes. It has no rooms yet.
    #[cfg(feature = "cluster")]
    pub(super) fn join(
        &mut self,
        nodes: super::nodes::Nodes,
        key: tickwire::net::PrivateKey,
    ) -> io::Result<()> {
        self.rooms.config.private_key = Some(key);
        (self.gate, self.rooms.nodes, self.member) =
            (gate(&self.rooms.config)?, Some(nodes), Some(Member::new(key)));
        Ok(())
    }

    pub(super) fn lists_rooms(&self) -> bool {
        let config = &self.rooms.config;
        config.list_rooms.unwrap_or(config.key.is_none() && !config.needs_tokens() && !self.is_screened)
    }

    /// Handles a packet.
    pub fn handle_packet(&mut self, now: Instant, from: Address, packet: &[u8]) {
        let counters = &mut self.rooms.outbox.counters;
        counters.count_received(packet);
        if packet.len() > MAX_PACKET_BYTES {
            counters.count_oversized();
        } else if !self.is_stopped && (Gate::is_handshake(packet) || !self.rooms.deliver(now, from, packet)) {
            self.handle_stranger(now, from, packet);
        }
    }

    fn handle_stranger(&mut self, now: Instant, from: Address, packet: &[u8]) {
        if !self.limiter.admit_packet(now, from) {
            self.rooms.outbox.counters.over_rate += 1;
            return;
        }
        let (before, mut gate_rooms) =
            (self.gate.traffic(), GateRooms::new(&mut self.rooms, self.member.as_mut(), now));
        self.gate.handle_packet(now, from, packet, &mut gate_rooms);
        let (has_hello, refused, awaited) =
            (gate_rooms.has_hello, gate_rooms.refused, gate_rooms.awaited.into_inner());
        if has_hello || awaited.is_some() {
            self.limiter.count_hello(now, from, &self.rooms.routes.quota);
        }
        if let (Some(member), Some(subject)) = (&mut self.member, awaited) {
            member.hold(now, &self.rooms, subject, (from, packet));
        }
        if let Some((room, denial)) = refused {
            self.report_once(from, Refused { room, denial, at: now });
        }
        self.rooms.outbox.counters.count_faults(before, self.gate.traffic());
        self.rooms.outbox.collect(|buffer| self.gate.poll_transmit(buffer));
    }

    fn report_once(&mut self, address: Address, new: Refused) {
        let is_full = self.refused.len() >= MAX_REFUSED;
        match self.refused.get_mut(&address) {
            Some(old)
                if old.room == new.room && old.denial == new.denial && new.at - old.at < REFUSAL_MEMORY =>
            {
                old.at = new.at;
            }
            Some(old) if new.at - old.at < REFUSAL_INTERVAL => {}
            None if is_full => {}
            _ => {
                let Denial(refusal, limit) = new.denial;
                self.rooms.outbox.report(&new.room, EventKind::Refused { address, refusal, limit });
                self.refused.insert(address, new);
            }
        }
    }

    /// Advances to `now`. It costs only the rooms that are due or got packets.
    pub fn advance(&mut self, now: Instant) {
        self.rooms.advance(now);
        if self.sweep.begins(now) {
            self.rooms.routes.forget_expired(now);
            self.refused.retain(|_, refused| now - refused.at < REFUSAL_MEMORY);
        }
    }

    /// When to call [`Hub::advance`] again, if no packet comes first. With no rooms it is [`Instant::MAX`].
    pub fn next_deadline(&self) -> Instant {
        self.rooms.next_deadline()
    }

    /// The next packet, and where it goes.
    pub fn poll_transmit(&mut self) -> Option<(Address, &[u8])> {
        self.rooms.outbox.pop_packet()
    }

    /// The next event. Events pile up until they are read.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.rooms.outbox.events.pop_front()
    }

    /// Tells every client that the relay is stopping, closes the rooms and their recordings, and takes no more
    /// packets. Drain the packets and events afterwards.
    pub fn shut_down(&mut self, now: Instant) {
        self.is_stopped = true;
        self.rooms.close_all(now);
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub").field("is_stopped", &self.is_stopped).finish_non_exhaustive()
    }
}

//! One TCP client, from its first byte to its last.

use std::io;

use tickwire::frame_sync::Address;
use tickwire::pomelo::{Catalog, CloseReason, Connection, ConnectionConfig, ConnectionEvent};
use tickwire::time::{Duration, Instant};

use super::framing::{Flow, Framing, READ_BYTES};
use super::{End, count, listing};
use crate::pomelo_routes::{LIST_ROOMS, PACKET_DOWN, PACKET_UP};
use crate::relay::counters::Cutoff;
use crate::relay::event::EventKind;
use crate::relay::guard::Budget;
use crate::relay::listener::Duplex;
use crate::relay::port::Inbox;

/// With every buffer full. An idle peer takes about a tenth of it.
pub(super) const MAX_MEMORY_BYTES: usize = 160 << 10;
const RECEIVE_BYTES: u32 = 4 << 10;
const SEND_BYTES: u32 = 2 * listing::PAGE_BYTES as u32;
/// With this much unsent, packets are lost, as on a congested network: newer ones will do better.
const CONGESTED_BYTES: usize = 8 << 10;
/// With this much, the client is not reading.
const UNREAD_BYTES: usize = 32 << 10;
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(20);
const LINGER: Duration = Duration::from_secs(2);
/// What a request counts as against the packet rate, and how many bytes count as a packet whatever they hold.
const REQUEST_PACKETS: u64 = 40;
const PACKET_BYTES: usize = 1280;

pub(super) struct Peer {
    pub address: Address,
    pub since: Instant,
    duplex: Duplex,
    framing: Framing,
    connection: Connection<'static>,
    budget: Budget,
    /// Packets charged in this turn.
    charged: u64,
    /// Once it is closing: when to stop waiting for the client to hang up.
    linger_until: Option<Instant>,
}

impl Peer {
    pub fn new(now: Instant, address: Address, duplex: Duplex) -> io::Result<Self> {
        let mut config = ConnectionConfig::new();
        (config.receive_bytes, config.send_bytes) = (RECEIVE_BYTES, SEND_BYTES);
        config.heartbeat_timeout = HEARTBEAT_TIMEOUT;
        Ok(Self {
            address,
            since: now,
            duplex,
            framing: Framing::Opening(Vec::new()),
            connection: Connection::owned(&config, now).map_err(io::Error::other)?,
            budget: Budget::default(),
            charged: 0,
            linger_until: None,
        })
    }

    pub fn is_open(&self) -> bool {
        self.connection.is_connected()
    }

    pub fn is_due(&self, now: Instant) -> bool {
        self.linger_until.unwrap_or(self.connection.next_deadline()) <= now
    }

    pub fn needs_another_turn(&self) -> bool {
        self.duplex.needs_another_turn()
    }

    /// Takes a turn: reads, answers, and minds the time.
    pub fn serve(&mut self, catalog: Catalog<'_>, inbox: &mut Inbox<'_>) -> Result<(), End> {
        let now = inbox.clock.now();
        self.duplex.begin_turn();
        self.charged = 0;
        self.converse(catalog, inbox)?;
        match self.linger_until {
            Some(deadline) if deadline <= now => return Err(End::Gone),
            Some(_) => self.duplex.linger()?,
            None => self.flush()?,
        }
        let by_bytes = self.duplex.turn_bytes().div_ceil(PACKET_BYTES) as u64;
        self.charge(by_bytes.saturating_sub(self.charged), inbox)
    }

    fn converse(&mut self, catalog: Catalog<'_>, inbox: &mut Inbox<'_>) -> Result<(), End> {
        let mut buffer = [0; READ_BYTES];
        while self.linger_until.is_none() {
            let origins = inbox.hub.rooms.config.allowed_origins.as_deref();
            match self.framing.read(&mut self.duplex, &mut buffer, origins)? {
                Flow::Bare(bytes) => self.hear(bytes, catalog, inbox)?,
                Flow::Message(bytes) => self.hear(&bytes, catalog, inbox)?,
                Flow::Dry => return self.hear(&[], catalog, inbox),
                Flow::Closing(end) => self.close(end, inbox),
                Flow::Forbidden(origin) => {
                    if inbox.hub.origin_reports.begins(inbox.clock.now()) {
                        inbox.news(EventKind::OriginRefused { address: self.address, origin });
                    }
                    self.close(End::Cutoff(Cutoff::Origin), inbox);
                }
            }
        }
        Ok(())
    }

    fn hear(&mut self, mut bytes: &[u8], catalog: Catalog<'_>, inbox: &mut Inbox<'_>) -> Result<(), End> {
        let now = inbox.clock.now();
        while let Some(event) = self.connection.poll_event(now, catalog, &mut bytes) {
            let (mut packets, mut queued) = (1, Ok(()));
            match event {
                ConnectionEvent::Notify(message) if message.route == PACKET_UP => {
                    inbox.packet(self.address, message.body)
                }
                ConnectionEvent::Hello(_) => queued = self.connection.accept(catalog, ""),
                ConnectionEvent::Request(request) => {
                    let (id, answer) = match request.route {
                        LIST_ROOMS => (
                            request.id,
                            listing::answer(now, (self.address, request.id), request.body, inbox.hub),
                        ),
                        _ => (
                            request.id,
                            Some(listing::failure(500, "the relay takes no request on this route")),
                        ),
                    };
                    (packets, queued) = (
                        REQUEST_PACKETS,
                        answer.map_or(Ok(()), |it| self.connection.respond(id, it.as_bytes())),
                    );
                }
                ConnectionEvent::Closed { reason, .. } => {
                    self.close(end(reason), inbox);
                    return Ok(());
                }
                _ => {}
            }
            queued.map_err(io::Error::other)?;
            self.charge(packets, inbox)?;
            self.queue_packages();
            if self.duplex.unsent.len() > UNREAD_BYTES {
                self.flush()?;
            }
        }
        // A heartbeat is answered without an event.
        self.queue_packages();
        Ok(())
    }

    fn charge(&mut self, packets: u64, inbox: &Inbox<'_>) -> Result<(), End> {
        let now = inbox.clock.now();
        self.budget.spend(now, inbox.hub.rooms.rate, packets);
        self.charged += packets;
        if self.budget.is_spent(now) { Err(End::Cutoff(Cutoff::Rate)) } else { Ok(()) }
    }

    fn close(&mut self, end: End, inbox: &mut Inbox<'_>) {
        count(self.address, end, inbox);
        self.queue_packages();
        self.framing.close(&mut self.duplex);
        self.linger_until = Some(inbox.clock.now() + LINGER);
    }

    pub fn push(&mut self, catalog: Catalog<'_>, packet: &[u8]) {
        if self.linger_until.is_none()
            && self.duplex.unsent.len() < CONGESTED_BYTES
            && self.connection.push(catalog, PACKET_DOWN, packet).is_ok()
        {
            self.queue_packages();
        }
    }

    /// Answers a request that had to wait.
    pub fn respond(&mut self, id: u32, answer: &str) {
        if self.linger_until.is_none() && self.connection.respond(id, answer.as_bytes()).is_ok() {
            self.queue_packages();
        }
    }

    fn queue_packages(&mut self) {
        while let Some(package) = self.connection.poll_transmit() {
            self.framing.write(&mut self.duplex, package);
        }
    }

    pub fn flush(&mut self) -> Result<(), End> {
        self.duplex.send()?;
        if self.duplex.unsent.len() > UNREAD_BYTES { Err(End::Cutoff(Cutoff::Unread)) } else { Ok(()) }
    }

    /// Makes the next turn say goodbye.
    pub fn dismiss(&mut self) {
        if self.connection.kick("the relay is stopping").is_err() {
            self.connection.close();
        }
    }
}

fn end(reason: CloseReason) -> End {
    match reason {
        CloseReason::HandshakeTimeout | CloseReason::HeartbeatTimeout => End::Cutoff(Cutoff::Timeout),
        CloseReason::Fault(_) => End::Cutoff(Cutoff::Malformed),
        _ => End::Gone,
    }
}

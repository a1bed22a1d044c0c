//! A client's connection to its server, from the first packet to the last.

use crate::mem::Arena;
use crate::net::{self, Connection, ENTROPY_BYTES, Incoming, Received, Scratch};
use crate::state_sync::action::streams::{MessageStreams, is_measured};
use crate::state_sync::action::wire::{HELLO_BYTES, hello};
use crate::state_sync::action::{ClientConfig, ClientId, CloseReason, LinkConfig};
use crate::time::{Duration, Instant};

/// The index of the only connection in [`ServerLink::streams`].
pub(super) const SERVER: usize = 0;
/// How long a client that leaves waits for its last actions to be acknowledged.
const LINGER: Duration = Duration::from_secs(2);
/// How often a client says that it has left.
const CLOSE_PACKETS: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// It has not seen the time yet.
    New,
    Connecting,
    Measuring,
    Open,
    Leaving {
        until: Instant,
    },
    /// What has already arrived still goes to the game, if the client was connected.
    Closing {
        reason: CloseReason,
        was_connected: bool,
    },
    Closed,
}

pub(super) struct ServerLink<'m> {
    pub net: net::Client<'m>,
    pub streams: MessageStreams<'m>,
    pub phase: Phase,
    pub me: ClientId,
    pub refusal_code: Option<u32>,
    config: LinkConfig,
    closes_left: u8,
}

impl<'m> ServerLink<'m> {
    pub(super) const fn memory(config: &ClientConfig<'_>) -> usize {
        let capacity = config.link.capacity(&config.rules);
        net::Client::memory(&config.net(), HELLO_BYTES) + MessageStreams::memory(1, capacity, capacity)
    }

    #[inline(never)]
    pub(super) fn new(
        arena: &mut Arena<'m>,
        config: &ClientConfig<'_>,
        fingerprint: u32,
        entropy: [u8; ENTROPY_BYTES],
    ) -> Self {
        let write_hello = |out: &mut crate::codec::Writer<'_>| _ = out.bytes(&hello(fingerprint));
        Self {
            streams: MessageStreams::new(arena, 1, [config.link.capacity(&config.rules); 2], &config.link),
            phase: Phase::New,
            me: ClientId(0),
            refusal_code: None,
            config: config.link,
            closes_left: 0,
            net: net::Client::new(
                arena,
                &config.net(),
                (HELLO_BYTES, &write_hello),
                config.link.tuning(),
                entropy,
            ),
        }
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.net.connection
    }

    pub(super) fn id(&self) -> Option<ClientId> {
        matches!(self.phase, Phase::Open | Phase::Leaving { .. }).then_some(self.me)
    }

    pub(super) fn is_linked(&self) -> bool {
        matches!(self.phase, Phase::Measuring | Phase::Open | Phase::Leaving { .. })
    }

    /// Gives the bytes of a datagram.
    pub(super) fn handle_packet<'a>(
        &mut self,
        now: Instant,
        packet: (&'a [u8], &'a mut Scratch),
    ) -> Option<&'a [u8]> {
        self.streams.advance(SERVER, now, &mut self.net.connection);
        match self.net.handle_packet(now, packet, None)? {
            Incoming::Accepted([low, high, ..]) if self.phase == Phase::Connecting => {
                (self.phase, self.me) = (Phase::Measuring, ClientId(u16::from_le_bytes([low, high])));
                self.streams.reset(SERVER, now);
            }
            _ if !self.is_linked() => {}
            Incoming::Accepted(_) => {}
            Incoming::Data(Received::Close(code)) => self.close(CloseReason::from_code(code)),
            // Its times would mean nothing before the clock is measured.
            Incoming::Data(Received::Datagram(bytes)) => {
                return is_measured(self.connection()).then_some(bytes);
            }
            Incoming::Data(received) => self.streams.store(SERVER, &received),
        }
        None
    }

    pub(super) fn transmit(&mut self, now: Instant, buffer: &mut [u8]) -> Option<usize> {
        let connection = &mut self.net.connection;
        match self.phase {
            _ if self.closes_left > 0 => {
                self.closes_left -= 1;
                connection.write_close(CloseReason::Quit as u8, buffer)
            }
            Phase::Closing { .. } | Phase::Closed => None,
            Phase::New | Phase::Connecting => self.net.transmit_handshake(buffer),
            _ => {
                connection.ping_every(now, self.config.ping_interval(connection));
                self.streams
                    .transmit(SERVER, now, connection, buffer)
                    .or_else(|| self.net.transmit_handshake(buffer))
            }
        }
    }

    pub(super) fn next_deadline(&self) -> Instant {
        let connection = self.connection();
        match self.phase {
            _ if self.closes_left > 0 => Instant::ZERO,
            Phase::Closed => Instant::MAX,
            Phase::New | Phase::Closing { .. } => Instant::ZERO,
            _ if self.net.handshaker.is_sending() => Instant::ZERO,
            Phase::Connecting => self.net.handshaker.next_deadline(),
            // Pings wake the client often enough for its slower timers.
            _ => {
                let ping = connection.next_ping(self.config.ping_interval(connection));
                ping.min(self.streams.next_deadline(SERVER, connection))
                    .min(self.net.handshaker.next_deadline())
            }
        }
    }

    /// Ends a connection that is refused or silent, or that has finished leaving.
    pub(super) fn advance(&mut self, now: Instant, are_peers_served: impl FnOnce() -> bool) {
        if self.phase == Phase::New {
            self.phase = Phase::Connecting;
            self.streams.reset(SERVER, now);
        }
        let silence = self.streams.advance(SERVER, now, &mut self.net.connection);
        match (self.phase, self.net.handshaker.advance(now)) {
            (Phase::Closing { .. } | Phase::Closed, _) => {}
            (_, Err(refusal)) => {
                let reason = CloseReason::from(refusal);
                self.refusal_code = (reason == CloseReason::Ticket).then_some(refusal.value);
                self.close(reason);
            }
            (Phase::Leaving { until }, _)
                if now >= until || (self.streams.backlog(SERVER) == 0 && are_peers_served()) =>
            {
                self.quit(CloseReason::Quit);
            }
            (Phase::Leaving { .. }, _) => {}
            _ if silence >= self.config.timeout => self.quit(CloseReason::TimedOut),
            _ => {}
        }
    }

    pub(super) fn leave(&mut self, now: Instant) {
        match self.phase {
            Phase::Open => self.phase = Phase::Leaving { until: now + LINGER },
            Phase::Leaving { .. } => {}
            _ => self.quit(CloseReason::Quit),
        }
    }

    /// Closes, and tells the server.
    pub(super) fn quit(&mut self, reason: CloseReason) {
        if self.is_linked() {
            self.closes_left = CLOSE_PACKETS;
        }
        self.close(reason);
    }

    fn close(&mut self, reason: CloseReason) {
        if !matches!(self.phase, Phase::Closing { .. } | Phase::Closed) {
            info!("closed: {:?}", reason);
            self.phase = Phase::Closing { reason, was_connected: self.id().is_some() };
        }
    }
}

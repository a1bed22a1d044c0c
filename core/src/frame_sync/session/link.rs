//! The connection to the relay: the log coming in, and messages and snapshots going out.

use bytemuck::Zeroable;

use super::config::{Part, SessionConfig};
use crate::codec::Writer;
use crate::features::{CLUSTER, LOBBIES, MIGRATION};
use crate::frame_sync::error::{CloseReason, LeaveReason, Refusal};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::wire::hello::{Hello, Welcome};
use crate::frame_sync::wire::message::ClientMessage;
use crate::frame_sync::wire::migration::RELEASED;
use crate::frame_sync::wire::record::PeerRef;
use crate::mem::{Arena, Table, clamped_mut, table_bytes};
use crate::net::{BulkSender, Client, Inbox, Incoming, Outbox, Received, Scratch, Segment, Tuning};
use crate::time::{Duration, Estimate, Instant};

const PING: Duration = Duration::from_millis(500);
/// While the clock is new or bulk is flowing, since pings also steer congestion control.
const BUSY_PING: Duration = Duration::from_millis(100);
const BUSY_SAMPLES: u8 = 8;
/// The most silence that one round can count, so that our own sleep is not blamed on the relay.
const MAX_ROUND_MICROS: u32 = 250_000;
/// After this much silence a pong is overdue, and pings get busy. After twice as much, the game is told.
const QUIET_MICROS: u32 = 600_000;

/// What a packet from the relay brought.
pub(super) enum Arrival<'a> {
    Accepted {
        seats: Seats,
        is_clustered: bool,
    },
    /// With `has_restarted`, the stream has begun again from a snapshot.
    Log {
        segment: Segment<'a>,
        has_restarted: bool,
        is_at_end: bool,
    },
    Datagram(&'a [u8]),
    /// An heir has given up, or the room has left this node of a cluster.
    Released,
    Close(CloseReason),
}

pub(super) struct Link<'m> {
    pub client: Client<'m>,
    pub inbox: Inbox,
    /// The session takes this out while it reads records from it.
    pub inbox_bytes: Table<'m, u8>,
    outbox: Outbox,
    outbox_bytes: Table<'m, u8>,
    upload: Option<BulkSender>,
    last_round: Instant,
    pub next_round: Instant,
    /// How much of the outbox there is up to the last control message.
    control_len: u32,
    /// This connection's name in the log.
    pub me: PeerRef,
    pub is_trusted: bool,
    /// The inbox has held the whole log, as of the relay's latest word.
    pub is_at_end: bool,
    /// A new relay takes nothing but what migration needs, until its log says that it is ready.
    pub is_gated: bool,
    shares_medium: bool,
    /// Whether its rounds follow the relay's, for want of ticks.
    is_answering: bool,
}

impl<'m> Link<'m> {
    pub(super) const fn memory(config: &SessionConfig<'_>) -> usize {
        Client::memory(&config.net(), Hello::max_bytes(&config.room))
            + table_bytes::<u8>(config.inbox_bytes())
            + table_bytes::<u8>(config.outbox_bytes())
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>, entropy: [u8; 32]) -> Self {
        let key =
            (config.migrates() && config.security.is_encrypted()).then(|| config.private_key.public().0);
        let hello = Hello {
            follows: config.migrates(),
            may_host: config.part == Part::Heir,
            follows_cluster: CLUSTER && config.follows_cluster,
            is_quick_match: CLUSTER && config.quick_match,
            key: key.as_ref().map_or(&[], |key| key),
            ..Hello::new(config.local_seats, config.direct_inputs, config.room)
        };
        let app = (Hello::max_bytes(&config.room), &(|out: &mut Writer<'_>| hello.write(out)) as _);
        let tuning = Tuning { round_micros: config.room.tick().micros(), is_eager: false };
        Self {
            client: Client::new(arena, &config.net(), app, tuning, entropy),
            inbox: Inbox::zeroed(),
            inbox_bytes: arena.table(config.inbox_bytes()),
            outbox: Outbox::zeroed(),
            outbox_bytes: arena.table(config.outbox_bytes()),
            upload: None,
            last_round: Instant::ZERO,
            next_round: Instant::ZERO,
            control_len: 0,
            me: PeerRef::default(),
            is_trusted: false,
            is_at_end: false,
            is_gated: false,
            shares_medium: config.shared_medium,
            is_answering: false,
        }
    }

    /// The estimate of the relay's clock.
    pub(super) fn clock(&self) -> &Estimate {
        self.client.connection.clock()
    }

    /// Whether most of the outbox is free.
    pub(super) fn is_mostly_free(&self) -> bool {
        self.remaining() > 2 * self.outbox.len()
    }

    /// The time on the relay's clock, `lead_micros` from `now`.
    pub(super) fn relay_time(&self, now: Instant, lead_micros: i32) -> Option<Instant> {
        // On a radio a ping takes next to no time, while its pong waits behind the host's other packets.
        let correction = if MIGRATION && self.shares_medium { self.clock().headroom_micros() } else { 0 };
        Some(self.clock().remote_time(now)?.offset_by(lead_micros.wrapping_add(correction).into()))
    }

    pub(super) fn epoch(&self) -> bool {
        self.client.connection.epoch()
    }

    #[inline(always)]
    pub(super) fn receive<'a>(
        &mut self,
        now: Instant,
        packet: &'a [u8],
        scratch: &'a mut Scratch,
    ) -> Option<Arrival<'a>> {
        match self.client.handle_packet(now, (packet, scratch), self.upload.as_mut())? {
            Incoming::Accepted(welcome) => {
                let Welcome { peer, seats, is_trusted, is_clustered } = Welcome::from_bytes(welcome);
                let me = PeerRef { peer, generation: self.client.connection.id() };
                (self.me, self.is_trusted, self.next_round) = (me, is_trusted, now);
                if MIGRATION {
                    (self.inbox, self.outbox) = (Inbox::zeroed(), Outbox::zeroed());
                    (self.upload, self.control_len, self.is_at_end) = (None, 0, false);
                }
                Some(Arrival::Accepted { seats, is_clustered })
            }
            Incoming::Data(Received::Stream { segment, settled, has_restarted, is_at_end }) => {
                self.settle(settled.unwrap_or(0));
                if has_restarted {
                    self.inbox = Inbox::zeroed();
                    (self.me.generation, self.is_at_end) = (self.me.generation.wrapping_add(1), false);
                }
                Some(Arrival::Log { segment, has_restarted, is_at_end })
            }
            Incoming::Data(Received::Close(0)) => Some(Arrival::Close(CloseReason::RelayStopped)),
            Incoming::Data(Received::Close(RELEASED)) => Some(Arrival::Released),
            Incoming::Data(Received::Close(code)) => {
                Some(Arrival::Close(CloseReason::Left(LeaveReason::from_code(code))))
            }
            Incoming::Data(Received::Datagram(bytes)) => Some(Arrival::Datagram(bytes)),
            Incoming::Data(_) => None,
        }
    }

    /// Takes a broadcast's acknowledgement, and gives its new bytes their place in the stream.
    pub(super) fn receive_broadcast<'a>(&mut self, ack: u8, bytes: &'a [u8]) -> Segment<'a> {
        let settled = self.client.connection.receive_broadcast(ack, !bytes.is_empty());
        self.settle(settled);
        Segment { offset: self.inbox.end(), bytes }
    }

    fn settle(&mut self, len: usize) {
        self.outbox.settle(&mut self.outbox_bytes, len);
        if LOBBIES {
            self.control_len = self.control_len.saturating_sub(len as u32);
        }
    }

    /// On a shared channel, a client without ticks has its turn after the relay's round, where no player's is.
    pub(super) fn answer_in_turn(&mut self, now: Instant, seat: u8, tick_micros: u32) {
        if MIGRATION && self.is_answering && now.micros_since(self.last_round) > tick_micros / 2 {
            let wait = tick_micros / 32 * u32::from(1 + seat % 16);
            self.next_round = self.next_round.min(now.plus(wait));
        }
    }

    /// The offset in the stream of the first byte that has not been read.
    pub(super) fn read_offset(&self) -> u16 {
        self.inbox.end().wrapping_sub(self.inbox.len() as u16)
    }

    pub(super) fn has_whole_log(&self) -> bool {
        self.is_at_end && self.inbox.is_empty()
    }

    /// Whether it has brought all that it can until more of the inbox is read.
    pub(super) fn is_ahead_of_reader(&self) -> bool {
        self.is_at_end || self.inbox.ack(self.inbox_bytes.len()).is_blocked
    }

    /// The free bytes in the outbox.
    pub(super) fn remaining(&self) -> usize {
        if MIGRATION && self.is_gated { 0 } else { self.outbox_bytes.len() - self.outbox.len() }
    }

    /// Queues what `write` produces, if all of it fits.
    #[inline(always)]
    pub(super) fn push(&mut self, write: impl FnOnce(&mut Writer<'_>)) -> bool {
        !(MIGRATION && self.is_gated) && self.outbox.push(&mut self.outbox_bytes, write)
    }

    /// Sends past the gate, and without waiting for the next round unless others share the channel.
    pub(super) fn send_now(&mut self, message: ClientMessage<'_>) -> bool {
        let is_sent = self.outbox.push(&mut self.outbox_bytes, |out| message.write(out));
        // Each round tries again, so hurrying for a full outbox would spin.
        is_sent.then(|| self.hurry()).is_some()
    }

    pub(super) fn hurry(&mut self) {
        self.next_round = if self.shares_medium { self.next_round } else { Instant::ZERO };
    }

    pub(super) fn is_silent(&self) -> bool {
        self.client.connection.silent_micros > 2 * QUIET_MICROS
    }

    #[inline(never)]
    pub(super) fn send(&mut self, message: ClientMessage<'_>) -> bool {
        self.push(|out| message.write(out))
    }

    pub(super) fn send_control(&mut self, message: ClientMessage<'_>) -> bool {
        let is_sent = self.send(message);
        self.control_len = self.outbox.len() as u32;
        is_sent
    }

    pub(super) fn has_control_in_flight(&self) -> bool {
        self.control_len > 0
    }

    pub(super) fn set_upload(&mut self, serial: Option<u8>) {
        self.upload = serial.map(BulkSender::new);
    }

    pub(super) fn advance_handshake(&mut self, now: Instant) -> Result<(), Refusal> {
        self.client.handshaker.advance(now).map_err(Refusal::from)
    }

    /// If a round is due, gives the microseconds since the last. A round follows each tick, so that inputs leave at once.
    /// Without ticks, rounds keep their own time.
    pub(super) fn due_round(&mut self, now: Instant, tick_micros: u32, has_ticked: bool) -> Option<u32> {
        let shares_medium = MIGRATION && self.shares_medium;
        let is_jammed = shares_medium && self.is_jammed(tick_micros);
        let has_ticked = has_ticked && !is_jammed;
        if has_ticked {
            self.next_round = self.last_round.plus(tick_micros / 2);
        }
        (now >= self.next_round).then_some(())?;
        let mut wait = if has_ticked { tick_micros + tick_micros / 2 } else { tick_micros };
        if shares_medium {
            self.is_answering = !has_ticked && !is_jammed;
            if !has_ticked {
                // Two devices that once sent together would do so for ever.
                let random =
                    (now.as_micros() as u32 ^ self.client.handshaker.echo()).wrapping_mul(0x9E37_79B9);
                let spread = (u64::from(tick_micros / 2) * u64::from(random)) >> 32;
                wait = tick_micros * if self.is_answering { 5 } else { 3 } / 4 + spread as u32;
            }
        }
        let micros = now.micros_since(self.last_round).min(MAX_ROUND_MICROS);
        (self.last_round, self.next_round) = (now, now.plus(wait));
        self.client.connection.pass_time(micros);
        Some(micros)
    }

    /// If its turn on a shared channel is not getting through, another device has the same. A joiner has only pings to tell by.
    fn is_jammed(&self, tick_micros: u32) -> bool {
        let connection = &self.client.connection;
        let overdue_micros = u32::from(connection.unheard_rounds().saturating_sub(2)) * tick_micros;
        connection.stalled_rounds() > 2
            || (self.clock().samples() < BUSY_SAMPLES && u64::from(overdue_micros) > BUSY_PING.as_micros())
    }

    /// Gives how many ticks the round stands for.
    pub(super) fn begin_round(&mut self, now: Instant, micros: u32, needs_clock_sync: bool) -> u16 {
        let is_busy = needs_clock_sync
            || !self.is_at_end
            || self.client.connection.silent_micros > QUIET_MICROS
            || self.upload.is_some()
            || self.clock().samples() < BUSY_SAMPLES;
        self.client.connection.ping_every(now, if is_busy { BUSY_PING } else { PING });
        self.client.connection.begin_round(micros, self.upload.as_mut())
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.client.handshaker.is_sending() && !self.client.connection.is_in_round()
    }

    /// `state` gives what an upload carries.
    pub(super) fn poll_transmit<'b, 's>(
        &mut self,
        now: Instant,
        buffer: &'b mut [u8],
        state: impl FnOnce() -> &'s [u8],
    ) -> Option<&'b [u8]> {
        let Self { client, inbox, inbox_bytes, outbox, outbox_bytes, upload, .. } = self;
        let packet = clamped_mut(buffer, 0, client.link().packet_bytes.into());
        let len = client.transmit_handshake(packet).or_else(|| {
            let stream = (Some([outbox.unacked(outbox_bytes), &[]]), inbox.ack(inbox_bytes.len()));
            client.connection.transmit(now, packet, stream, upload.as_mut().map(|upload| (upload, state())))
        })?;
        Some(client.traffic.count_sent(packet, len))
    }
}

//! An open connection. Both ends are the same.
//!
//! It keeps no bytes of a stream. Its owner lends it what is unacknowledged, and is handed the segments that arrive.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::bulk::{BulkAck, BulkSender};
use super::codec::{DATAGRAM_OVERHEAD_BYTES, Decoded, PacketCodec, Role, Scratch};
use super::congestion::CongestionControl;
use super::crypto::{Keys, Security};
use super::handshake::LinkParams;
use super::mtu::PathMtu;
use super::packet::{self, MAX_PACKET_BYTES, PONG_BYTES, Probe, Segment, StreamPacket};
use super::ping::Pinger;
use super::stream::{Ack, Incoming, StreamState};
use super::traffic::{DropReason, Traffic};
use crate::codec::{Reader, Writer};
use crate::features::INTERNET;
use crate::mem::{clamped, clamped_mut};
use crate::time::{Duration, Estimate, Instant, Pong};

/// For this long after its last packet, the other end counts as heard.
const HEARD_MICROS: u32 = 1_000_000;
/// A late round makes up for this much at most.
const MAX_ROUND_MICROS: u32 = 250_000;
/// Datagrams are not limited by rounds, so this keeps 16-bit sequence numbers unambiguous through an outage.
const MAX_UNHEARD_PACKETS: u32 = 16_000;

/// An acknowledgement and an offset.
const STREAM_HEAD_BYTES: usize = 4;

/// How a protocol sends.
#[derive(Clone, Copy)]
pub(crate) struct Tuning {
    pub round_micros: u32,
    /// Whether what is new goes out at once. Otherwise it waits for the round that the owner begins on each tick.
    pub is_eager: bool,
}

/// What a packet brought.
pub(crate) enum Received<'a> {
    Stream {
        segment: Segment<'a>,
        /// How many more of our own bytes it acknowledges, if it is the latest word on the stream as that now is.
        settled: Option<usize>,
        /// The server's stream has begun again.
        has_restarted: bool,
        is_at_end: bool,
    },
    Bulk(u8, Segment<'a>),
    Pong,
    Datagram(&'a [u8]),
    Close(u8),
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(crate) struct Connection {
    owes_ping: bool,
    /// A pong has come since the owner last cleared this.
    pub has_pong: bool,
    is_eager: bool,
    /// What a stream packet adds to its segment.
    overhead_bytes: u8,
    bulk_ack: BulkAck,
    stream: StreamState,
    round_micros: u32,
    /// How long it is since the last packet came.
    pub silent_micros: u32,
    congestion: CongestionControl,
    path: PathMtu,
    codec: PacketCodec,
    pinger: Pinger,
}

impl Connection {
    pub(crate) fn new(
        keys: Keys,
        security: Security,
        (role, id): (Role, u16),
        link: LinkParams,
        tuning: Tuning,
    ) -> Self {
        // Ticks bring a steady trickle. Messages come in bursts, and each loss would be felt.
        let (repeats, first_budget) = if tuning.is_eager { (4, MAX_PACKET_BYTES as u16) } else { (1, 256) };
        let rounds_per_second = (1_000_000 / tuning.round_micros.max(1)).max(1) as u16;
        Self {
            codec: PacketCodec::new(keys, security, role, id, link.packet_bytes),
            stream: StreamState::new(repeats, link.receive_window),
            congestion: CongestionControl::new(link.rate, rounds_per_second, first_budget),
            path: PathMtu::new(link.packet_bytes),
            round_micros: tuning.round_micros,
            is_eager: tuning.is_eager,
            overhead_bytes: (packet::HEADER_BYTES + STREAM_HEAD_BYTES + security.tag_len()) as u8,
            ..Self::zeroed()
        }
    }

    pub(crate) fn id(&self) -> u16 {
        self.codec.id
    }

    pub(crate) fn keys(&self) -> &Keys {
        &self.codec.keys
    }

    pub(crate) fn security(&self) -> Security {
        self.codec.security
    }

    /// What our pings have told of the other end's clock.
    pub(crate) fn clock(&self) -> &Estimate {
        &self.pinger.clock
    }

    /// The round trip as the other end reports it.
    pub(crate) fn reported_round_trip_micros(&self) -> u32 {
        u32::from(self.pinger.reported_round_trip) * Probe::UNIT_MICROS
    }

    /// Greater for a faster link.
    pub(crate) fn speed(&self) -> u32 {
        u32::from(self.congestion.ceiling) << 16 | u32::from(self.path.limit)
    }

    pub(crate) fn is_heard(&self) -> bool {
        self.silent_micros < HEARD_MICROS
    }

    /// For how many rounds no bytes have been acknowledged, though some were out.
    pub(crate) fn stalled_rounds(&self) -> u16 {
        self.stream.window.stalled_rounds()
    }

    /// For how many rounds nothing has shown that our packets arrive.
    pub(crate) fn unheard_rounds(&self) -> u16 {
        self.congestion.unheard_rounds
    }

    /// How many bytes have gone out and are not acknowledged.
    pub(crate) fn in_flight(&self) -> usize {
        self.stream.window.unsent.into()
    }

    /// How far `offset` in our stream is past its first unacknowledged byte.
    pub(crate) fn distance_to(&self, offset: u16) -> i32 {
        let sent = self.stream.window.acked.wrapping_add(self.stream.window.unsent);
        i32::from(self.stream.window.unsent) - i32::from(sent.wrapping_sub(offset))
    }

    /// Takes a packet with this connection's id.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn receive<'a>(
        &mut self,
        now: Instant,
        (packet, scratch): (&'a [u8], &'a mut Scratch),
        bulk: Option<&mut BulkSender>,
        traffic: &mut Traffic,
    ) -> Result<Received<'a>, DropReason> {
        let decoded = self.codec.decode(packet, scratch)?;
        let (mut body, mut pong) = (Reader::new(decoded.body), None);
        let received = match decoded.kind & !packet::FROM_SERVER {
            kind @ packet::SHORT_STREAM.. => {
                let packet = StreamPacket::read(kind, decoded.body).ok_or(DropReason::Malformed)?;
                return self.receive_stream(now, (&decoded, packet), bulk, traffic);
            }
            packet::BULK => body.u8().zip(Segment::read(&mut body)).map(|it| Received::Bulk(it.0, it.1)),
            packet::PONG => {
                pong = body.bytes(PONG_BYTES);
                pong.map(|_| Received::Pong)
            }
            packet::DATAGRAM => Some(Received::Datagram(body.rest())),
            packet::CLOSE => body.u8().map(Received::Close),
            _ => None,
        };
        let received = received.ok_or(DropReason::Malformed)?;
        if !decoded.is_outside_replay_window() {
            self.accept(&decoded, traffic);
            pong.into_iter().for_each(|pong| _ = self.handle_extras(now, packet::HAS_PONG, pong, None));
        } else if let Received::Bulk(..) = received {
            traffic.count_drop(DropReason::Replayed);
        } else {
            return Err(DropReason::Replayed);
        }
        Ok(received)
    }

    #[inline(always)]
    fn receive_stream<'a>(
        &mut self,
        now: Instant,
        (decoded, packet): (&Decoded<'_>, StreamPacket<'a>),
        bulk: Option<&mut BulkSender>,
        traffic: &mut Traffic,
    ) -> Result<Received<'a>, DropReason> {
        let role = self.codec.role;
        let mut incoming = self.stream.check(&packet, role, decoded.is_newest())?;
        if decoded.is_outside_replay_window() {
            traffic.count_drop(DropReason::Replayed);
            incoming.is_at_end = false;
        } else {
            self.accept(decoded, traffic);
            self.stream.accept(&packet, &mut incoming);
            if incoming.has_restarted {
                self.codec.forget_older();
            }
            // A server that sends no pings has only acknowledgements to go by.
            let is_idle = || role == Role::Server && self.in_flight() == 0 && self.clock().samples() == 0;
            if incoming.settled.is_some_and(|settled| settled > 0 || is_idle()) {
                self.note_heard();
            }
            if !packet.extras.is_empty() {
                self.handle_extras(
                    now,
                    packet.flags,
                    packet.extras,
                    bulk.filter(|_| incoming.settled.is_some()),
                );
            }
        }
        let Incoming { segment, settled, has_restarted, is_at_end } = incoming;
        Ok(Received::Stream { segment, settled: settled.map(usize::from), has_restarted, is_at_end })
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn accept(&mut self, decoded: &Decoded<'_>, traffic: &mut Traffic) {
        self.codec.accept(decoded);
        self.silent_micros = 0;
        if let Some(count) = decoded.skipped() {
            traffic.count_missed(count);
            self.stream.window.suspect_loss();
        }
    }

    #[inline(never)]
    fn handle_extras(
        &mut self,
        now: Instant,
        flags: u8,
        extras: &[u8],
        bulk: Option<&mut BulkSender>,
    ) -> Option<()> {
        let extras = &mut Reader::new(extras);
        if flags & packet::HAS_PING != 0 {
            let probe = Probe::read(extras)?;
            self.pinger.handle_probe(now, probe);
            if self.clock().samples() == 0 {
                self.congestion.observe((probe.round_trip, probe.queue));
            }
        }
        if flags & packet::HAS_PONG != 0 {
            self.handle_pong(now, packet::read_pong(extras)?);
        }
        bulk?.read_ack(extras)
    }

    fn handle_pong(&mut self, now: Instant, pong: Pong) {
        self.note_heard();
        self.has_pong = true;
        self.congestion.observe(self.pinger.handle_pong(now, pong));
    }

    fn note_heard(&mut self) {
        self.congestion.note_heard();
        self.codec.unheard = 0;
    }

    pub(crate) fn owe_ack(&mut self) {
        self.stream.owes_ack = true;
    }

    pub(crate) fn packet_limit(&self) -> usize {
        self.path.limit.into()
    }

    pub(crate) fn ack_bulk(&mut self, serial: u8, ack: u16) {
        self.bulk_ack = BulkAck { is_owed: true, serial, offset: ack };
    }

    /// Begins a server's stream again. Do so only when the client has shown that it knows the current epoch, so that one
    /// bit is enough.
    pub(crate) fn restart_stream(&mut self) {
        self.stream.restart();
    }

    /// Flips whenever the server's stream begins again.
    pub(crate) fn epoch(&self) -> bool {
        self.stream.epoch
    }

    /// Moves past the oldest `len` bytes of the stream, which are delivered by another way.
    pub(crate) fn skip(&mut self, len: u16) {
        self.stream.window.settle(len);
    }

    /// The offset of our stream's first unacknowledged byte.
    pub(crate) fn acked(&self) -> u16 {
        self.stream.window.acked
    }

    /// When the next ping is due, if they come `interval` apart.
    pub(crate) fn next_ping(&self, interval: Duration) -> Instant {
        match self.pinger.last_ping {
            _ if self.owes_ping => Instant::MAX,
            Instant::ZERO => Instant::ZERO,
            last => last + interval,
        }
    }

    pub(crate) fn ping_every(&mut self, now: Instant, interval: Duration) {
        let last = self.pinger.last_ping;
        self.owes_ping |= now >= last.plus(interval.micros()) || last == Instant::ZERO;
    }

    /// Gives the length of the silence.
    pub(crate) fn pass_time(&mut self, micros: u32) -> u32 {
        self.silent_micros = self.silent_micros.saturating_add(micros);
        self.silent_micros
    }

    /// Begins a round, `micros` after the last, and gives how many rounds' time that is.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn begin_round(&mut self, micros: u32, bulk: Option<&mut BulkSender>) -> u16 {
        let round = self.round_micros.max(1);
        let rounds =
            if micros < 2 * round { 1 } else { (micros.min(MAX_ROUND_MICROS) / round).max(1) as u16 };
        self.congestion.begin_round(rounds);
        if INTERNET {
            let is_stalled = (self.stream.window.is_stalled() && !self.stream.is_peer_blocked)
                || bulk.as_ref().is_some_and(|it| it.window.is_stalled());
            self.path.begin_round(rounds, is_stalled && self.is_heard(), &self.congestion);
        }
        if self.congestion.is_unheard() {
            self.stream.window.restart_sweep();
        }
        // A steady trickle is acknowledged on every round, and a lone message after a round trip.
        let timeout_rounds = if self.is_eager { self.congestion.trip_rounds.max(5) + 1 } else { 2 };
        // On a short path a stall is a loss, and a backlog would leave nothing of the round to repair it.
        let is_repairing = self.stream.window.stalled_rounds() == timeout_rounds
            && self.congestion.is_outrun(self.in_flight());
        let window = self.congestion.window(self.packet_limit().saturating_sub(self.overhead_bytes.into()));
        let stream_window = if is_repairing { 0 } else { window.min(self.stream.receive_window.into()) };
        self.stream.window.begin_round(stream_window, timeout_rounds);
        if let Some(bulk) = bulk {
            bulk.window.begin_round(window, timeout_rounds);
        }
        rounds
    }

    pub(crate) fn is_in_round(&self) -> bool {
        self.congestion.allowance().is_some()
    }

    /// Whether a packet would go out now, if the round allows one, with `backlog` bytes unacknowledged.
    pub(crate) fn has_news(&self, backlog: usize) -> bool {
        self.stream.owes_ack
            || self.owes_ping
            || self.pinger.owes_pong
            || self.stream.window.has_unsent(backlog)
    }

    /// Ends the round, if a broadcast with the whole backlog and an acknowledgement can stand for it, and says so. That
    /// needs a client that has shown it knows the stream, and takes what it is sent.
    pub(crate) fn yield_round(&mut self, backlog: u8, ack: u16) -> bool {
        let is_steady = self.stream.window.acked != 0 && self.stalled_rounds() <= 2;
        let yields = is_steady && self.is_in_round() && !self.pinger.owes_pong && !self.bulk_ack.is_owed;
        if yields {
            self.stream.note_broadcast(backlog, ack);
            self.congestion.end_round();
        }
        yields
    }

    /// Takes a broadcast that has the low byte of an acknowledgement, and gives how many bytes that settles.
    pub(crate) fn receive_broadcast(&mut self, ack: u8, has_news: bool) -> usize {
        let settled = self.stream.accept_broadcast(ack, has_news);
        self.silent_micros = 0;
        if settled > 0 {
            self.note_heard();
        }
        settled.into()
    }

    /// The round's next packet. `unacked` is the stream from its first unacknowledged byte, or `None` while it has stopped.
    /// `bulk` has all the bytes of its transfer.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn transmit(
        &mut self,
        now: Instant,
        buffer: &mut [u8],
        (unacked, ack): (Option<[&[u8]; 2]>, Ack),
        bulk: Option<(&mut BulkSender, &[u8])>,
    ) -> Option<usize> {
        let packet = clamped_mut(buffer, 0, self.congestion.allowance()?.min(self.path.limit).into());
        let (backlog, has_bulk) =
            (unacked.map_or(0, |[first, second]| first.len() + second.len()), bulk.is_some());
        let written = self.stream_body(now, self.codec.body(packet), (unacked, backlog), ack);
        let written =
            written.or_else(|| bulk.and_then(|(bulk, bytes)| bulk.write(self.codec.body(packet), bytes)));
        let len = written.and_then(|(kind, len)| self.codec.encode(packet, kind, len));
        if let Some(len) = len {
            self.congestion.spend(len);
            self.path.note_sent(len);
        }
        let is_spent = || {
            self.stream.window.is_spent(backlog)
                && !has_bulk
                && !self.stream.owes_ack
                && !self.bulk_ack.is_owed
        };
        if !self.is_eager && (len.is_none() || is_spent()) {
            self.congestion.end_round();
        }
        len
    }

    /// Gives the packet's kind and the body's length, if there is anything to say.
    #[inline(always)]
    fn stream_body(
        &mut self,
        now: Instant,
        mut body: Writer<'_>,
        (unacked, backlog): (Option<[&[u8]; 2]>, usize),
        ack: Ack,
    ) -> Option<(u8, usize)> {
        let has_extras = self.owes_ping || self.pinger.owes_pong || self.bulk_ack.is_owed;
        if has_extras && let Some(pong) = self.lone_pong(now, body.remaining()) {
            packet::write_pong(&mut body, pong);
            return Some((packet::PONG, PONG_BYTES));
        }
        // Where bytes leave at once, they can also take other ways and overtake a short packet.
        let kind = self.stream.write_ack(&mut body, ack, backlog, !self.is_eager && !self.bulk_ack.is_owed);
        let extras = if has_extras { self.write_extras(now, &mut body) } else { 0 };
        let kind = self.stream.write_segment(&mut body, (kind, extras), unacked, ack)?;
        Some((kind, body.finish_reserved()))
    }

    /// Takes the pong that is owed, if a body of `space` bytes would not hold it beside the rest.
    fn lone_pong(&mut self, now: Instant, space: usize) -> Option<Pong> {
        let rest = STREAM_HEAD_BYTES
            + packet::BULK_ACK_BYTES * usize::from(self.bulk_ack.is_owed)
            + Probe::BYTES * usize::from(self.owes_ping);
        (space < PONG_BYTES + rest).then(|| self.pinger.take_pong(now))?
    }

    /// Gives their flags.
    #[inline(never)]
    fn write_extras(&mut self, now: Instant, body: &mut Writer<'_>) -> u8 {
        let mut flags = 0;
        if core::mem::take(&mut self.owes_ping) {
            self.pinger.probe(now).write(body);
            flags |= packet::HAS_PING;
        }
        if let Some(pong) = self.pinger.take_pong(now) {
            packet::write_pong(body, pong);
            flags |= packet::HAS_PONG;
        }
        flags | self.bulk_ack.write(body)
    }

    /// Whether so many packets have gone unanswered that a ping should ask, before datagrams must stop.
    pub(crate) fn needs_pong(&self) -> bool {
        self.codec.unheard >= MAX_UNHEARD_PACKETS / 16
    }

    /// Whether a datagram may go. One may not after very many that were not heard.
    pub(crate) fn may_send_datagram(&self) -> bool {
        self.codec.unheard < MAX_UNHEARD_PACKETS
    }

    /// The longest datagram that the path takes, in a buffer of `buffer_len` bytes.
    pub(crate) fn datagram_space(&self, buffer_len: usize) -> usize {
        buffer_len.min(self.packet_limit()).saturating_sub(packet::HEADER_BYTES + self.security().tag_len())
    }

    /// `None` if it does not fit.
    pub(crate) fn write_datagram(&mut self, bytes: &[u8], buffer: &mut [u8]) -> Option<usize> {
        self.write(packet::DATAGRAM, bytes, clamped_mut(buffer, 0, MAX_PACKET_BYTES))
    }

    /// A datagram that counts against the round and never holds up the stream. `fill` writes it into the start of
    /// `scratch`, which it is given with at least `least` bytes.
    pub(crate) fn write_paced(
        &mut self,
        (scratch, least): (&mut [u8], u16),
        buffer: &mut [u8],
        fill: impl FnOnce(&mut [u8]) -> Option<usize>,
    ) -> Option<usize> {
        (self.is_heard() && self.may_send_datagram()).then_some(())?;
        let spare = self.congestion.spare(least + DATAGRAM_OVERHEAD_BYTES as u16)?;
        let body = clamped_mut(scratch, 0, self.datagram_space(buffer.len().min(spare.into())));
        let len = fill(body)?;
        self.write_datagram(clamped(body, 0, len), buffer).inspect(|&len| self.congestion.spend(len))
    }

    pub(crate) fn write_close(&mut self, code: u8, buffer: &mut [u8]) -> Option<usize> {
        self.write(packet::CLOSE, &[code], buffer)
    }

    fn write(&mut self, kind: u8, bytes: &[u8], packet: &mut [u8]) -> Option<usize> {
        let mut body = self.codec.body(packet);
        body.bytes(bytes);
        let len = body.finish()?;
        self.codec.encode(packet, kind, len)
    }
}

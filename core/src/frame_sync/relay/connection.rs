//! What the relay keeps for one client.

use bytemuck::{Pod, Zeroable};

use super::requests::Requests;
use super::store::Store;
use crate::codec::Writer;
use crate::frame_sync::address::Packed;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::link::{Inbox, Link, Outflow, PathMtu, Throttle};
use crate::frame_sync::wire::handshake::{Accept, Handshake, Nonces, accept_tag};
use crate::frame_sync::wire::packet::{Down, FromRelay, Probe};
use crate::frame_sync::wire::record::Who;
use crate::mem::{copy, part, part_mut};
use crate::time::{Duration, Instant, Ping, Pong};

/// The bits of [`Connection::flags`].
pub(super) mod flag {
    pub const OPEN: u32 = 1 << 0;
    /// Over, but remembered until the slot is needed, to repeat the farewell and to know replayed hellos.
    pub const CLOSED: u32 = 1 << 1;
    /// A sealed packet has come, so the client has our accept.
    pub const CONFIRMED: u32 = 1 << 2;
    /// Its seats are in the log.
    pub const SEATED: u32 = 1 << 3;
    pub const TRUSTED: u32 = 1 << 4;
    /// Its votes do not count until it has reloaded.
    pub const DISSENTING: u32 = 1 << 5;
    /// An order waits in the inbox.
    pub const BLOCKED: u32 = 1 << 6;
    pub const OWES_ACCEPT: u32 = 1 << 7;
    pub const OWES_ACK: u32 = 1 << 8;
    pub const OWES_PONG: u32 = 1 << 9;
    pub const OWES_CLOSE: u32 = 1 << 10;
    /// Part of the snapshot is unacknowledged.
    pub const LOADING: u32 = 1 << 11;
    /// The stream has stopped, and begins again from the snapshot when the client is next heard.
    pub const STALE: u32 = 1 << 12;
    pub const EPOCH: u32 = 1 << 13;
    /// The snapshot that it loads is the store's second.
    pub const SECOND_SNAPSHOT: u32 = 1 << 14;
    /// It has asked to enter, and waits until the log can take that.
    pub const KNOCKING: u32 = 1 << 15;
    /// The log says that it has entered, since its stream last began.
    pub const ENTERED: u32 = 1 << 16;
    /// It wrote the lobby's settings, so it knows them before the log tells it.
    pub const AUTHOR: u32 = 1 << 17;
    /// It is removed on a later tick, because this call has made enough events.
    pub const KICKED: u32 = 1 << 18;
}

/// A pong older than this would not fit the smallest packet, and is of no use.
const MAX_HELD: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Connection {
    pub nonces: Nonces,
    /// When the address was proved. Only a later proof can move the connection.
    pub proved_at: Instant,
    ping_received: Instant,
    pub address: Packed,
    pub token: [u8; 16],
    pub link: Link,
    pub inbox: Inbox,
    pub throttle: Throttle,
    pub path: PathMtu,
    /// The stream to the client: a snapshot, then the log from that snapshot's cut.
    pub flow: Outflow,
    /// The offset in the stream at which the log begins, and what to add to get an offset in the log.
    log_begins: u32,
    log_shift: u32,
    pub seats: Seats,
    /// The frame that its next inputs are for.
    pub input_frame: Frame,
    /// It has nothing to say about checkpoints up to this one.
    pub votes_after: Frame,
    pub silent_ticks: u32,
    pub age_ticks: u32,
    /// Counts up with each join, to find the longest-standing player.
    pub seniority: u32,
    ping: u32,
    pub flags: u32,
    pub packet_bytes: u16,
    pub receive_window: u16,
    pub turn: u16,
    close_code: u8,
    pub round_trip: u8,
    /// How often in a row it lost its place in the log.
    pub evictions: u8,
    pub failed_uploads: u8,
    /// Ballots in a row that waited for its vote in vain.
    pub missed_votes: u16,
    pub requests: Requests,
}

impl Connection {
    pub(super) fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub(super) fn set(&mut self, flag: u32, value: bool) {
        self.flags = if value { self.flags | flag } else { self.flags & !flag };
    }

    fn take(&mut self, flag: u32) -> bool {
        let had = self.has(flag);
        self.set(flag, false);
        had
    }

    /// `code` is a leave reason, or zero if the relay is stopping.
    pub(super) fn close(&mut self, code: u8) {
        (self.flags, self.close_code) = (flag::CLOSED | flag::OWES_CLOSE, code);
        self.throttle.end_round();
    }

    pub(super) fn who(&self, peer: u8) -> Who {
        Who { peer, turn: self.turn }
    }

    pub(super) fn round_trip(&self) -> Duration {
        Duration::from_micros((u32::from(self.round_trip) * Probe::UNIT_MICROS).into())
    }

    /// Starts the stream from the store's current snapshot.
    pub(super) fn open_stream(&mut self, store: &Store<'_>) {
        let (snapshot, first) = (store.current(), self.nonces.first_offset());
        self.flow = Outflow::new(first);
        self.log_begins = first.wrapping_add(store.opening(store.current_is_second).len() as u32);
        self.log_shift = snapshot.cut.wrapping_sub(self.log_begins);
        self.votes_after = snapshot.frame;
        self.set(flag::SECOND_SNAPSHOT, store.current_is_second);
        self.set(flag::LOADING, true);
        self.set(flag::STALE | flag::DISSENTING | flag::KNOCKING | flag::ENTERED, false);
    }

    pub(super) fn is_reading(&self) -> bool {
        self.flags & (flag::OPEN | flag::STALE) == flag::OPEN
    }

    /// The oldest offset in the log that this connection may yet be sent.
    pub(super) fn log_position(&self) -> u32 {
        if self.has(flag::LOADING) { self.log_begins } else { self.flow.acked() }.wrapping_add(self.log_shift)
    }

    /// The offset in the log that the client means by an offset in its stream, unless that has since begun again.
    pub(super) fn log_offset(&self, epoch: bool, offset: u16) -> Option<u32> {
        let behind = (self.flow.sent() as u16).wrapping_sub(offset);
        (epoch == self.has(flag::EPOCH))
            .then(|| self.flow.sent().wrapping_sub(behind.into()).wrapping_add(self.log_shift))
    }

    pub(super) fn acknowledge(&mut self, ack: u16, store: &Store<'_>) {
        if self.flow.acknowledge(ack) > 0 || self.flow.acked() == self.flow.sent() {
            self.throttle.note_heard();
        }
        if self.flow.acked().wrapping_sub(self.log_begins) as i32 >= 0 {
            self.set(flag::LOADING, false);
        }
        if !self.has(flag::LOADING) && self.flow.sent().wrapping_add(self.log_shift) == store.end() {
            self.evictions = 0;
        }
    }

    pub(super) fn handle_probe(&mut self, now: Instant, probe: Probe) {
        (self.ping, self.ping_received, self.round_trip) = (probe.ping.0, now, probe.round_trip);
        self.set(flag::OWES_PONG, true);
        self.throttle.observe(probe.round_trip, probe.queue);
    }

    pub(super) fn begin_round(&mut self, ticks: u32) {
        self.throttle.begin_round(ticks);
        let is_heard = self.silent_ticks <= ticks + u32::from(self.throttle.tick_hz() / 2);
        self.path.begin_round(ticks, self.flow.is_stalled() && self.is_reading() && is_heard, &self.throttle);
        if self.throttle.is_unheard() {
            self.flow.restart_sweep();
        }
        self.flow.begin_round(self.throttle.window().min(self.receive_window.into()));
    }

    pub(super) fn is_quiet(&self) -> bool {
        !self.has(flag::OWES_ACCEPT | flag::OWES_CLOSE) && self.throttle.allowance().is_none()
    }

    /// The next packet for this client. `upload_ack` is set if it is uploading.
    pub(super) fn poll_transmit(
        &mut self,
        now: Instant,
        peer: u8,
        store: &Store<'_>,
        upload_ack: Option<(u8, u16)>,
        buffer: &mut [u8],
    ) -> Option<usize> {
        if self.take(flag::OWES_ACCEPT) {
            return self.accept_packet(peer, buffer);
        } else if self.take(flag::OWES_CLOSE) {
            self.link.body(buffer).u8(self.close_code);
            return self.link.seal(buffer, FromRelay::CLOSE_KIND, 1);
        }
        let packet = part_mut(buffer, 0, self.throttle.allowance()?.min(self.path.limit.into()));
        let len = self.data_packet(now, store, upload_ack, packet);
        if let Some(len) = len {
            self.throttle.spend(len);
            self.path.note_sent(len);
        }
        let is_spent = self.flow.is_spent(store.end().wrapping_sub(self.log_shift));
        if len.is_none() || (is_spent && !self.has(flag::OWES_ACK)) {
            self.throttle.end_round();
        }
        len
    }

    fn accept_packet(&self, peer: u8, buffer: &mut [u8]) -> Option<usize> {
        let accept = Accept {
            relay_nonce: self.nonces.relay,
            peer,
            seats: self.seats,
            trusted: self.has(flag::TRUSTED),
        };
        let len = Handshake::Accept { echo: self.nonces.client as u32, accept }.to_slice(buffer)?;
        let (packet, rest) = buffer.split_at_mut_checked(len)?;
        Some(len + self.link.key().map_or(0, |key| copy(rest, &accept_tag(&key, packet).to_le_bytes())))
    }

    fn data_packet(
        &mut self,
        now: Instant,
        store: &Store<'_>,
        upload_ack: Option<(u8, u16)>,
        packet: &mut [u8],
    ) -> Option<usize> {
        let held = now - self.ping_received;
        let pong = Pong { ping: Ping(self.ping), received: self.ping_received, held };
        let pong = (self.take(flag::OWES_PONG) && held < MAX_HELD).then_some(pong);
        let mut body = self.link.body(packet);
        // The smallest packet cannot hold both, so the acknowledgement waits for the next.
        let is_crowded = pong.is_some() && upload_ack.is_some() && body.room() < Down::MAX_BYTES + 2;
        let owes_ack = !is_crowded && self.take(flag::OWES_ACK);
        let upload_ack = upload_ack.filter(|_| !is_crowded);
        let mut down =
            Down { epoch: self.has(flag::EPOCH), at_end: false, ack: self.inbox.ack(), pong, upload_ack };
        down.write(&mut body);

        let end = store.end().wrapping_sub(self.log_shift);
        let (offset, len) = match self.has(flag::STALE) {
            true => (self.flow.acked(), 0),
            false => self.flow.next_piece(end, body.room().saturating_sub(2)),
        };
        if len == 0 && !owes_ack && pong.is_none() {
            return None;
        }
        down.at_end = offset.wrapping_add(len as u32) == end && !self.has(flag::STALE);
        self.write_stream(body.u16(offset as u16), store, offset, len);
        let len = body.finish()?;
        self.link.seal(packet, down.kind(), len)
    }

    fn write_stream(&self, out: &mut Writer<'_>, store: &Store<'_>, offset: u32, len: usize) {
        let mut from_snapshot: &[u8] = &[];
        if self.has(flag::LOADING) {
            let start = offset.wrapping_sub(self.nonces.first_offset()) as usize;
            from_snapshot = part(store.opening(self.has(flag::SECOND_SNAPSHOT)), start, len);
            out.bytes(from_snapshot);
        }
        let log_offset = offset.wrapping_add(from_snapshot.len() as u32).wrapping_add(self.log_shift);
        out.bytes(part(store.log_from(log_offset).unwrap_or_default(), 0, len - from_snapshot.len()));
    }
}

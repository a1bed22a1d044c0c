//! The client's end of an open connection: the log coming in, orders and snapshots going out, and pings.

use bytemuck::Zeroable;

use super::config::SessionConfig;
use super::saves::Saves;
use crate::codec::Writer;
use crate::frame_sync::error::LeaveReason;
use crate::frame_sync::link::{Inbox, Link, Outflow, PathMtu, Throttle};
use crate::frame_sync::traffic::{Fault, Traffic};
use crate::frame_sync::wire::order::Order;
use crate::frame_sync::wire::packet::{FromClient, FromRelay, Piece, Probe, Up};
use crate::mem::{Arena, Table, part, part_mut, shift};
use crate::time::{ClockSync, Duration, Instant, Ping};

const PING: Duration = Duration::from_millis(500);
/// While the clock is new or bulk is flowing, since pings also steer the throttle.
const BUSY_PING: Duration = Duration::from_millis(100);
const BUSY_SAMPLES: u8 = 8;

/// What a packet from the relay brought.
pub(super) enum Arrival<'a> {
    /// A piece of the log. With `restart`, the stream has begun again.
    Log {
        piece: Piece<'a>,
        restart: bool,
        at_end: bool,
    },
    /// A piece of the log from a packet that may be a repeat.
    Straggler(Piece<'a>),
    Close(Option<LeaveReason>),
}

pub(super) struct Channel<'m> {
    pub link: Link,
    pub inbox: Inbox,
    pub inbox_bytes: Table<'m, u8>,
    pub sync: ClockSync,
    /// The inbox has held the whole log, as of the relay's latest word.
    pub at_end: bool,
    first_offset: u32,
    pub epoch: bool,
    owes_ack: bool,
    /// Unacknowledged orders.
    outbox: Table<'m, u8>,
    outbox_len: u32,
    /// How much of the outbox there is up to the last control order.
    control_len: u32,
    orders: Outflow,
    upload: Outflow,
    /// Set while a snapshot is being uploaded.
    upload_serial: Option<u8>,
    throttle: Throttle,
    path: PathMtu,
    last_ping: Instant,
    wants_ping: bool,
    /// The queueing delay that the last pong showed, and the lesser of the last two.
    last_queue: u8,
    queue: u8,
}

impl<'m> Channel<'m> {
    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Option<Self> {
        Some(Self {
            link: Link::zeroed(),
            inbox: Inbox::zeroed(),
            inbox_bytes: arena.take(config.inbox_bytes())?,
            sync: ClockSync::new(),
            at_end: false,
            first_offset: 0,
            epoch: false,
            owes_ack: false,
            outbox: arena.take(config.outbox_bytes())?,
            outbox_len: 0,
            control_len: 0,
            orders: Outflow::zeroed(),
            upload: Outflow::zeroed(),
            upload_serial: None,
            throttle: Throttle::new(config.link_rate, config.room.tick_hz),
            path: PathMtu::new(config.packet_bytes),
            last_ping: Instant::ZERO,
            wants_ping: true,
            last_queue: 0,
            queue: 0,
        })
    }

    pub(super) fn open(&mut self, link: Link, first_offset: u32) {
        (self.link, self.first_offset) = (link, first_offset);
        self.inbox = Inbox::new(first_offset);
        self.orders = Outflow::new(first_offset);
    }

    /// Checks a sealed packet and takes its acknowledgements and pong.
    pub(super) fn receive<'a>(
        &mut self,
        now: Instant,
        packet: &'a [u8],
        packet_bytes: u16,
        traffic: &mut Traffic,
    ) -> Result<Arrival<'a>, Fault> {
        let opened = self.link.open(packet, packet_bytes)?;
        let (down, piece) = match FromRelay::read(opened.kind, opened.body).ok_or(Fault::Malformed)? {
            FromRelay::Data(down, piece) => (down, piece),
            FromRelay::Close(reason) => return Ok(Arrival::Close(reason)),
        };
        let restart = down.epoch != self.epoch;
        if opened.is_newest() && !self.orders.is_plausible(down.ack) {
            return Err(Fault::Malformed);
        } else if !opened.is_newest() && restart {
            return Err(Fault::Replayed);
        } else if opened.is_straggler() {
            return Ok(Arrival::Straggler(piece));
        }
        self.link.accept(&opened);
        if opened.skipped() > 0 {
            traffic.count_missed(opened.skipped());
            self.orders.suspect_loss();
        }
        if opened.is_newest() {
            self.acknowledge(down.ack, down.upload_ack);
        }
        if restart {
            self.link.forget_older();
            (self.inbox, self.epoch, self.at_end) = (Inbox::new(self.first_offset), down.epoch, false);
        }
        if let Some(pong) = down.pong {
            self.throttle.note_heard();
            let round_trip = self.sync.handle_pong(now, pong);
            let queue = Probe::units(round_trip - self.sync.best_round_trip());
            self.queue = queue.min(core::mem::replace(&mut self.last_queue, queue));
            self.throttle.observe(Probe::units(self.sync.best_round_trip()), self.queue);
        }
        self.owes_ack |= restart || !piece.bytes.is_empty();
        Ok(Arrival::Log { piece, restart, at_end: down.at_end })
    }

    fn acknowledge(&mut self, ack: u16, upload_ack: Option<(u8, u16)>) {
        let settled = self.orders.acknowledge(ack);
        shift(&mut self.outbox, settled..self.outbox_len as usize, 0);
        self.outbox_len = self.outbox_len.saturating_sub(settled as u32);
        self.control_len = self.control_len.saturating_sub(settled as u32);
        if let Some((serial, ack)) = upload_ack
            && self.upload_serial == Some(serial)
            && self.upload.is_plausible(ack)
        {
            self.upload.acknowledge(ack);
        }
    }

    /// Queues what `write` produces, if all of it fits.
    pub(super) fn push(&mut self, write: impl FnOnce(&mut Writer<'_>)) -> bool {
        let mut out = Writer::new(part_mut(&mut self.outbox, self.outbox_len as usize, usize::MAX));
        write(&mut out);
        out.finish().map(|len| self.outbox_len += len as u32).is_some()
    }

    pub(super) fn send(&mut self, order: Order<'_>) -> bool {
        self.push(|out| order.write(out))
    }

    pub(super) fn send_control(&mut self, order: Order<'_>) -> bool {
        let is_sent = self.send(order);
        self.control_len = self.outbox_len;
        is_sent
    }

    pub(super) fn has_control_in_flight(&self) -> bool {
        self.control_len > 0
    }

    pub(super) fn begin_upload(&mut self, serial: u8) {
        (self.upload, self.upload_serial) = (Outflow::new(0), Some(serial));
    }

    pub(super) fn end_upload(&mut self) {
        self.upload_serial = None;
    }

    /// `ticks` have passed since the last round. `doubtful` asks for the clock to be measured soon.
    pub(super) fn begin_round(&mut self, now: Instant, ticks: u32, is_heard: bool, doubtful: bool) {
        let busy =
            doubtful || !self.at_end || self.upload_serial.is_some() || self.sync.samples() < BUSY_SAMPLES;
        self.wants_ping |= now - self.last_ping >= if busy { BUSY_PING } else { PING };
        self.throttle.begin_round(ticks);
        let is_stalled =
            self.orders.is_stalled() || (self.upload_serial.is_some() && self.upload.is_stalled());
        self.path.begin_round(ticks, is_stalled && is_heard, &self.throttle);
        self.orders.begin_round(self.throttle.window());
        if self.upload_serial.is_some() {
            self.upload.begin_round(self.throttle.window());
        }
    }

    pub(super) fn is_in_round(&self) -> bool {
        self.throttle.allowance().is_some()
    }

    /// The round's next packet. An upload carries the state that `saves` keeps.
    pub(super) fn poll_transmit(
        &mut self,
        now: Instant,
        packet: &mut [u8],
        saves: &Saves<'_>,
    ) -> Option<usize> {
        let packet = part_mut(packet, 0, self.throttle.allowance()?.min(self.path.limit.into()));
        let len = self.data_packet(now, packet).or_else(|| self.upload_packet(packet, saves));
        if let Some(len) = len {
            self.throttle.spend(len);
            self.path.note_sent(len);
        }
        let end = self.orders.acked().wrapping_add(self.outbox_len);
        if len.is_none() || (self.orders.is_spent(end) && self.upload_serial.is_none()) {
            self.throttle.end_round();
        }
        len
    }

    fn data_packet(&mut self, now: Instant, packet: &mut [u8]) -> Option<usize> {
        let probe = core::mem::take(&mut self.wants_ping).then(|| {
            self.last_ping = now;
            let round_trip = Probe::units(self.sync.best_round_trip());
            Probe { ping: Ping::new(now), round_trip, queue: self.queue }
        });
        let up = Up { epoch: self.epoch, ack: self.inbox.ack(), probe };
        let mut body = self.link.body(packet);
        up.write(&mut body);
        let orders = part(&self.outbox, 0, self.outbox_len as usize);
        let base = self.orders.acked();
        let carried = self.orders.write_piece(&mut body, orders, base);
        if !core::mem::take(&mut self.owes_ack) && !carried && probe.is_none() {
            return None;
        }
        let len = body.finish()?;
        self.link.seal(packet, up.kind(), len)
    }

    fn upload_packet(&mut self, packet: &mut [u8], saves: &Saves<'_>) -> Option<usize> {
        let serial = self.upload_serial?;
        let mut body = self.link.body(packet);
        body.u8(serial);
        self.upload.write_piece(&mut body, saves.kept_state(), 0).then_some(())?;
        let len = body.finish()?;
        self.link.seal(packet, FromClient::UPLOAD_KIND, len)
    }
}

//! Where one end stands in both directions of a stream, and the fields of a stream packet that follow from that.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::inbox::Ack;
use super::window::SendWindow;
use crate::codec::Writer;
use crate::mem::clamped;
use crate::net::codec::Role;
use crate::net::packet::{self, Segment, StreamPacket};
use crate::net::traffic::DropReason;

/// What a stream packet means to this end.
pub(in crate::net) struct Incoming<'a> {
    pub segment: Segment<'a>,
    /// How many more of our own bytes it acknowledges, if it is the latest word on the stream as that now is.
    pub settled: Option<u16>,
    pub has_restarted: bool,
    pub is_at_end: bool,
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(in crate::net) struct StreamState {
    pub owes_ack: bool,
    /// Flips whenever the server's stream begins again.
    pub epoch: bool,
    pub is_peer_blocked: bool,
    /// The other end's packets are short, so it needs only the low byte of an acknowledgement.
    is_peer_short: bool,
    /// Our latest acknowledgement. A short packet's offset is near it.
    last_ack: u16,
    /// How many unacknowledged bytes the other end can take.
    pub receive_window: u16,
    pub window: SendWindow,
}

impl StreamState {
    pub(in crate::net) fn new(repeats: u8, receive_window: u16) -> Self {
        Self { window: SendWindow::new(repeats), receive_window, ..Self::zeroed() }
    }

    pub(in crate::net) fn restart(&mut self) {
        self.epoch = !self.epoch;
        self.window.restart();
    }

    /// Checks a packet. Unless it may be a repeat, pass it on to [`StreamState::accept`].
    #[inline(always)]
    pub(in crate::net) fn check<'a>(
        &mut self,
        packet: &StreamPacket<'a>,
        role: Role,
        is_newest: bool,
    ) -> Result<Incoming<'a>, DropReason> {
        let is_same_epoch = packet.has(packet::EPOCH) == self.epoch;
        let has_restarted = !is_same_epoch && role == Role::Client;
        let (mut settled, mut segment, mut is_at_end) = (None, packet.segment, packet.has(packet::AT_END));
        if !is_newest {
            if has_restarted {
                return Err(DropReason::Replayed);
            } else if packet.is_short {
                // The stream may have moved on too far to place it.
                (segment.bytes, is_at_end) = (&[], false);
            }
        } else if is_same_epoch || role != Role::Server {
            settled = self.window.settled_by(packet.ack, packet.ack_mask);
            // A peer's acknowledgement may lag bytes that reach it by another way.
            if settled.is_none() && role != Role::Peer {
                return Err(DropReason::Malformed);
            }
        }
        self.is_peer_short = packet.is_short && (is_newest || self.is_peer_short);
        Ok(Incoming { segment, settled, has_restarted, is_at_end })
    }

    /// Takes a packet's acknowledgement, and completes a short offset.
    #[inline(always)]
    pub(in crate::net) fn accept(&mut self, packet: &StreamPacket<'_>, incoming: &mut Incoming<'_>) {
        if incoming.has_restarted {
            (self.epoch, self.last_ack, self.owes_ack) = (!self.epoch, 0, true);
        }
        if packet.is_short {
            let ahead = incoming.segment.offset.wrapping_sub(self.last_ack) as i8;
            incoming.segment.offset = self.last_ack.wrapping_add_signed(ahead.into());
        }
        if let Some(settled) = incoming.settled {
            self.window.settle(settled);
            self.is_peer_blocked = packet.has(packet::BLOCKED);
        }
        self.owes_ack |= !packet.segment.bytes.is_empty();
    }

    /// Takes a broadcast that has the low byte of an acknowledgement, and gives how many bytes that settles.
    pub(in crate::net) fn accept_broadcast(&mut self, ack: u8, has_news: bool) -> u16 {
        let settled = u16::from(ack.wrapping_sub(self.window.acked as u8));
        let settled = if (settled..=u8::MAX.into()).contains(&self.window.unsent) { settled } else { 0 };
        self.window.settle(settled);
        self.owes_ack |= has_news;
        settled
    }

    /// Notes that a broadcast has carried the whole backlog and an acknowledgement.
    pub(in crate::net) fn note_broadcast(&mut self, backlog: u8, ack: u16) {
        self.window.note_sent(backlog.into());
        (self.owes_ack, self.last_ack) = (false, ack);
    }

    /// Begins a packet's body with `ack`, and gives the packet's kind.
    #[inline(always)]
    pub(in crate::net) fn write_ack(
        &self,
        body: &mut Writer<'_>,
        ack: Ack,
        backlog: usize,
        may_be_short: bool,
    ) -> u8 {
        // A short packet that is overtaken is lost.
        let is_short = may_be_short
            && backlog.max(self.window.unsent.into()) < packet::SHORT_WINDOW
            && !(self.window.is_lossy() || ack.is_blocked);
        let kind = match is_short {
            true if self.is_peer_short => packet::SHORT_STREAM | packet::SHORT_ACK,
            true => packet::SHORT_STREAM,
            false if ack.is_blocked => packet::STREAM | packet::BLOCKED,
            false => packet::STREAM,
        };
        body.u8(ack.offset as u8);
        if kind & packet::SHORT_ACK == 0 {
            body.u8((ack.offset >> 8) as u8);
        }
        kind | if self.epoch { packet::EPOCH } else { 0 }
    }

    /// Ends the body with the next segment of `unacked`, and gives the packet's kind. `None` if it would say nothing.
    #[inline(always)]
    pub(in crate::net) fn write_segment(
        &mut self,
        body: &mut Writer<'_>,
        (mut kind, extras): (u8, u8),
        unacked: Option<[&[u8]; 2]>,
        ack: Ack,
    ) -> Option<u8> {
        let ([first, second], mut start, mut len) = (unacked.unwrap_or_default(), 0, 0);
        if unacked.is_some() {
            let backlog = first.len() + second.len();
            (start, len) = self.window.next_segment(backlog, body.remaining().saturating_sub(2));
            kind |= if start + len == backlog { packet::AT_END } else { 0 };
        }
        if !core::mem::take(&mut self.owes_ack) && len == 0 && extras == 0 {
            return None;
        }
        self.last_ack = ack.offset;
        let (offset, head) = (self.window.acked.wrapping_add(start as u16), clamped(first, start, len));
        body.u8(offset as u8);
        if kind & packet::STREAM != 0 {
            body.u8((offset >> 8) as u8);
        }
        body.bytes(head);
        if head.len() < len {
            body.bytes(clamped(second, start.saturating_sub(first.len()), len - head.len()));
        }
        Some(kind | extras)
    }
}

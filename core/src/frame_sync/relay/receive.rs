//! A client's packets, and the orders in them.

use super::connection::{Connection, flag};
use super::requests::Request;
use super::room::Room;
use crate::frame_sync::error::{CallError, LeaveReason};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::step::Command;
use crate::frame_sync::traffic::Fault;
use crate::frame_sync::wire::Unread;
use crate::frame_sync::wire::inputs::Layout;
use crate::frame_sync::wire::order::Order;
use crate::frame_sync::wire::packet::{FromClient, Piece};
use crate::mem::{Table, row, row_mut};

enum Progress {
    Done,
    Wait,
}

impl Room<'_> {
    pub(super) fn receive(&mut self, peer: u8, packet: &[u8]) -> Result<(), Fault> {
        let connection = self.connections.get_mut(usize::from(peer)).ok_or(Fault::Stranger)?;
        let opened = connection.link.open(packet, connection.packet_bytes)?;
        let body = FromClient::read(opened.kind, opened.body).ok_or(Fault::Malformed)?;
        if opened.is_straggler() {
            self.take_straggler(peer, body);
            return Err(Fault::Replayed);
        }
        // An acknowledgement counts only if it is the latest word, and about the stream as it now is.
        let ack = match body {
            FromClient::Data(up, _) if opened.is_newest() && up.epoch == connection.has(flag::EPOCH) => {
                Some(up.ack)
            }
            _ => None,
        };
        if !connection.has(flag::OPEN) {
            connection.link.accept(&opened);
            connection.set(flag::OWES_CLOSE, true);
            self.next_sender = 0;
            return Ok(());
        } else if ack.is_some_and(|ack| !connection.flow.is_plausible(ack)) {
            return Err(Fault::Malformed);
        }
        connection.link.accept(&opened);
        connection.silent_ticks = 0;
        connection.set(flag::CONFIRMED, true);
        if opened.skipped() > 0 {
            self.traffic.count_missed(opened.skipped());
            connection.flow.suspect_loss();
        }
        match body {
            FromClient::Upload { serial, piece } => {
                connection.set(flag::OWES_ACK, true);
                self.take_upload(peer, serial, piece);
            }
            FromClient::Data(up, piece) => {
                if let Some(ack) = ack.filter(|_| connection.is_reading()) {
                    connection.acknowledge(ack, &self.store);
                }
                if let Some(probe) = up.probe {
                    connection.handle_probe(self.now, probe);
                }
                self.take_orders(peer, piece);
                if ack.is_some() {
                    self.restart_if_stale(peer);
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn take_straggler(&mut self, peer: u8, body: FromClient<'_>) {
        match body {
            _ if self.connection(peer).is_none() => {}
            FromClient::Upload { serial, piece } => self.take_upload(peer, serial, piece),
            FromClient::Data(_, piece) => self.take_orders(peer, piece),
        }
    }

    /// Flips the epoch only when the client has shown that it knows the current one, so one bit is enough.
    fn restart_if_stale(&mut self, peer: u8) {
        if self.connection(peer).is_none_or(|it| !it.has(flag::STALE) || it.evictions == u8::MAX) {
            return;
        }
        self.cancel_upload(peer);
        if let Some(connection) = self.connections.get_mut(usize::from(peer)) {
            debug!("peer {} reloads", peer);
            connection.flags ^= flag::EPOCH;
            connection.requests.cancel(Request::Reload);
            connection.turn = connection.turn.wrapping_add(1);
            connection.open_stream(&self.store);
        }
    }

    fn take_orders(&mut self, peer: u8, piece: Piece<'_>) {
        // Reading makes room, so a piece may be larger than the inbox.
        while let Some(connection) = self.connections.get_mut(usize::from(peer))
            && !piece.bytes.is_empty()
        {
            connection.flags |= flag::OWES_ACK;
            if !connection.inbox.store(row_mut(&mut self.inboxes, peer.into(), self.inbox_bytes), piece) {
                break;
            }
            let is_all = connection.inbox.ends_with(piece);
            self.read_orders(peer);
            if is_all {
                break;
            }
        }
    }

    pub(super) fn read_orders(&mut self, peer: u8) {
        let Some(&mut Connection { inbox, seats, .. }) = self.connection(peer) else { return };
        let layout = Layout { seats: seats.len(), input_bytes: self.ledger.shape.input_bytes };
        // The orders borrow from the inboxes while the rest of the room acts on them.
        let inboxes = core::mem::replace(&mut self.inboxes, Table::Lent(&mut []));
        let unread = inbox.unread(row(&inboxes, peer.into(), self.inbox_bytes));
        let (mut taken, mut is_blocked) = (0, false);
        while let Some(rest @ [_, ..]) = unread.get(taken..)
            && !is_blocked
        {
            match Order::read(rest, layout) {
                Ok((order, len)) => match self.obey(peer, order, layout) {
                    Ok(Progress::Done) => taken += len,
                    Ok(Progress::Wait) => is_blocked = true,
                    Err(fault) => {
                        self.traffic.count_fault(fault);
                        taken += len;
                    }
                },
                Err(Unread::Incomplete) if rest.len() < self.inbox_bytes => break,
                Err(_) if self.connection(peer).is_none() => break,
                Err(_) => {
                    self.traffic.count_fault(Fault::Malformed);
                    self.remove(peer, LeaveReason::Misbehaved);
                    break;
                }
            }
        }
        self.inboxes = inboxes;
        if let Some(connection) = self.connection(peer) {
            connection.inbox.consume(taken);
            connection.set(flag::BLOCKED, is_blocked);
        }
    }

    fn obey(&mut self, peer: u8, order: Order<'_>, layout: Layout) -> Result<Progress, Fault> {
        // An earlier order may have closed the connection.
        let Some(connection) = self.connection(peer) else { return Ok(Progress::Wait) };
        let seats = if connection.has(flag::SEATED) { connection.seats } else { Seats::NONE };
        match order {
            Order::Inputs(inputs) => {
                let is_own = inputs.changed.is_within(Seats::first(layout.seats)) && !seats.is_empty();
                if !is_own || inputs.advance.is_some() || !inputs.filled.is_empty() {
                    return Err(Fault::Forbidden);
                }
                let frame = connection.input_frame;
                if !self.take_inputs(seats, frame, &inputs) {
                    return Ok(Progress::Wait);
                }
                self.connection(peer).ok_or(Fault::Stranger)?.input_frame = frame + 1;
            }
            Order::Seek(frame) => connection.input_frame = frame,
            Order::Command { local, bytes } => {
                let seat = seats.iter().nth(local.into()).ok_or(Fault::Forbidden)?;
                match self.log_command(Command { seat: Some(seat), bytes }) {
                    Err(CallError::Full) => return Ok(Progress::Wait),
                    Err(CallError::Length) => return Err(Fault::Forbidden),
                    _ => {}
                }
            }
            Order::Unknown => {}
            // A vote from before a reload is about a state that is gone.
            Order::Vote { epoch, .. }
                if epoch != connection.has(flag::EPOCH) || connection.has(flag::DISSENTING) => {}
            Order::Vote { frame, digest, held, .. } => {
                self.open_ballots();
                // Its own ballot may be among those that have yet to open.
                if self.has_reported_enough() {
                    return Ok(Progress::Wait);
                }
                self.cast_vote(peer, frame, digest, held);
            }
            Order::Leave if self.has_reported_enough() => return Ok(Progress::Wait),
            Order::Leave => self.remove(peer, LeaveReason::Quit),
            _ => self.obey_control(peer, seats, order)?,
        }
        Ok(Progress::Done)
    }

    /// Never waits. Those orders that could be repeated without end go through the connection's [`Request`]s.
    fn obey_control(&mut self, peer: u8, seats: Seats, order: Order<'_>) -> Result<(), Fault> {
        let is_player = self.ledger.shape.is_match && !seats.is_empty();
        let connection = self.connections.get_mut(usize::from(peer)).ok_or(Fault::Stranger)?;
        let is_trusted = connection.has(flag::TRUSTED);
        let is_in_charge = is_trusted || (is_player && seats.contains(self.ledger.owner));
        // An order that has been overtaken, such as a pause after the end, is no fault.
        match order {
            Order::Enter if !connection.seats.is_empty() && !connection.has(flag::ENTERED) => {
                connection.set(flag::KNOCKING, true);
                if !self.has_reported_enough() {
                    self.enter(peer);
                }
            }
            Order::Reload => connection.requests.put(Request::Reload, true),
            Order::Ready { is_ready, settings } if is_player => {
                let is_author = connection.has(flag::AUTHOR) || connection.requests.has(Request::Settings);
                let is_informed = is_author || settings == self.ledger.settings_mark();
                connection.requests.put(Request::Ready, is_ready && is_informed);
            }
            Order::Pause(paused) if is_player || is_trusted => {
                connection.requests.put(Request::Pause, paused)
            }
            Order::Settings(settings) if is_in_charge => {
                self.wanted_settings = heapless::Vec::from_slice(settings).map_err(|_| Fault::Forbidden)?;
                connection.requests.put(Request::Settings, true);
                if self.wanted_settings != self.ledger.settings {
                    connection.requests.cancel(Request::Ready);
                }
            }
            Order::End if is_in_charge => _ = self.end(),
            Order::Kick { seat, epoch, read } if is_in_charge => {
                if let Some(offset) = connection.log_offset(epoch, read) {
                    self.kick_seat(seat, offset);
                }
            }
            _ => return Err(Fault::Forbidden),
        }
        self.serve_requests(peer);
        Ok(())
    }
}

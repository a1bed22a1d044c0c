//! Coming and going: admission, taking seats, and leaving them.

use bytemuck::Zeroable;

use super::connection::{Connection, flag};
use super::event::{Admission, PeerId, RelayEvent};
use super::room::Room;
use crate::frame_sync::address::Address;
use crate::frame_sync::error::{LeaveReason, Refusal, Setting};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::gate::Applicant;
use crate::frame_sync::link::{Inbox, Link, PathMtu, Throttle};
use crate::frame_sync::room::RoomConfig;
use crate::frame_sync::token::ResumeToken;
use crate::frame_sync::traffic::Fault;
use crate::frame_sync::wire::handshake::Nonces;
use crate::frame_sync::wire::record::Record;
use crate::time::Duration;

impl Room<'_> {
    pub(super) fn admit(
        &mut self,
        applicant: &Applicant<'_>,
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) -> Result<(), Refusal> {
        let hello = &applicant.hello;
        if !applicant.has_key(self.key.as_ref()) {
            return Err(Refusal::Key);
        }
        let is_same = |it: &Connection| it.flags != 0 && it.nonces.client == hello.nonce;
        if let Some(peer) = self.connections.iter().position(is_same) {
            return self.readmit(peer as u8, applicant);
        } else if hello.moving {
            return Err(Refusal::Expired);
        }
        self.check_rules(&hello.room)?;
        // Only a proof newer than a connection's own may take its address or its seats.
        let is_contested = |it: &Connection| {
            it.address == applicant.address().0 || Some(ResumeToken(it.token)) == hello.resume
        };
        if self.open().any(|(_, it)| is_contested(it) && applicant.proved_at < it.proved_at) {
            self.traffic.count_fault(Fault::Replayed);
            return Ok(());
        }
        if let Some(token) = hello.resume {
            return self.resume(token, applicant);
        }
        let (peer, seats) = self.find_place(applicant)?;
        let trust = match screen(applicant) {
            Admission::Admit => 0,
            Admission::Trust => flag::TRUSTED,
            Admission::Later => return Ok(()),
            Admission::Refuse(code) => return Err(Refusal::Ticket(code)),
        };
        self.evict_address(applicant.address(), None);
        self.connect(peer, applicant, seats, trust, None);
        self.report(RelayEvent::Admitted { peer: PeerId(peer), seats });
        Ok(())
    }

    fn check_rules(&self, theirs: &RoomConfig<'_>) -> Result<(), Refusal> {
        let (room, theirs) = (&self.ledger.shape, theirs.shape());
        let window_ms = room.window() * room.tick_micros() / 1000;
        let checks = [
            (Setting::GameId, theirs.game_id == room.game_id, room.game_id),
            (Setting::TickHz, theirs.tick_hz == room.tick_hz, room.tick_hz.into()),
            (Setting::InputBytes, theirs.input_bytes == room.input_bytes, room.input_bytes.into()),
            (Setting::Seats, theirs.seats >= room.seats, room.seats.into()),
            (Setting::StateBytes, theirs.state_bytes >= room.state_bytes, room.state_bytes),
            (Setting::Window, theirs.window >= room.window, window_ms),
            (Setting::CommandBytes, theirs.command_bytes >= room.command_bytes, room.command_bytes.into()),
        ];
        checks.into_iter().try_for_each(|(setting, suits, room)| {
            suits.then_some(()).ok_or(Refusal::Differs { setting, room })
        })
    }

    /// A hello from a connection that exists: a repeat, a move, or a replay.
    fn readmit(&mut self, peer: u8, applicant: &Applicant<'_>) -> Result<(), Refusal> {
        let Some(connection) = self.connection(peer) else {
            self.traffic.count_fault(Fault::Replayed);
            return if applicant.hello.moving { Err(Refusal::Expired) } else { Ok(()) };
        };
        let has_moved = connection.address != applicant.address().0;
        let is_newer = applicant.proved_at > connection.proved_at;
        if !is_newer && (has_moved || connection.has(flag::CONFIRMED)) {
            self.traffic.count_fault(Fault::Replayed);
            return Ok(());
        }
        (connection.address, connection.proved_at) =
            (applicant.address().0, applicant.proved_at.max(connection.proved_at));
        connection.set(flag::OWES_ACCEPT, true);
        self.next_sender = 0;
        if has_moved {
            self.evict_address(applicant.address(), Some(peer));
            self.report(RelayEvent::Returned { peer: PeerId(peer) });
        }
        Ok(())
    }

    fn resume(&mut self, token: ResumeToken, applicant: &Applicant<'_>) -> Result<(), Refusal> {
        let (peer, old) = self.open().find(|(_, it)| it.token == token.0).ok_or(Refusal::Expired)?;
        let Connection { seats, flags, seniority, .. } = *old;
        if applicant.seats() != seats.len() {
            return Err(Refusal::Differs { setting: Setting::LocalSeats, room: seats.len().into() });
        }
        self.evict_address(applicant.address(), Some(peer));
        self.cancel_upload(peer);
        self.connect(
            peer,
            applicant,
            seats,
            flags & (flag::SEATED | flag::TRUSTED | flag::KICKED),
            Some((token.0, seniority)),
        );
        self.report(RelayEvent::Returned { peer: PeerId(peer) });
        Ok(())
    }

    /// A slot and seats for a newcomer, counting those of a connection that it would replace as free.
    fn find_place(&self, applicant: &Applicant<'_>) -> Result<(u8, Seats), Refusal> {
        let (shape, wanted) = (&self.ledger.shape, applicant.seats());
        if self.is_over || self.is_ending {
            return Err(Refusal::Ended);
        } else if wanted > 0 && shape.is_match && self.ledger.is_started() && !self.late_join {
            return Err(Refusal::Started);
        }
        let stays = |it: &Connection| it.has(flag::OPEN) && it.address != applicant.address().0;
        let others = || self.connections.iter().filter(|it| stays(it));
        let free = others().fold(Seats::first(shape.seats), |free, it| free.without(it.seats));
        let seats =
            free.iter().take(wanted.into()).fold(Seats::NONE, |seats, seat| seats.with(Seats::only(seat)));
        let spectators = others().filter(|it| it.seats.is_empty()).count();
        if seats.len() < wanted || (wanted == 0 && spectators + shape.seat_count() >= self.connections.len())
        {
            return Err(Refusal::RoomFull);
        }
        let unused = self.connections.iter().zip(0..=u8::MAX).filter(|(it, _)| !stays(it));
        let (_, peer) =
            unused.min_by_key(|(it, _)| (it.flags != 0, !it.silent_ticks)).ok_or(Refusal::RoomFull)?;
        Ok((peer, seats))
    }

    /// An address holds one connection, so a board that was reset does not wait for its old self to time out.
    pub(super) fn evict_address(&mut self, address: Address, but: Option<u8>) {
        let old = self.open().find(|&(peer, it)| it.address == address.0 && Some(peer) != but);
        if let Some((peer, _)) = old {
            self.remove(peer, LeaveReason::Replaced);
        }
    }

    fn connect(
        &mut self,
        peer: u8,
        applicant: &Applicant<'_>,
        seats: Seats,
        flags: u32,
        old: Option<([u8; 16], u32)>,
    ) {
        let (hello, shape) = (&applicant.hello, self.ledger.shape);
        let nonces = Nonces { client: hello.nonce, relay: self.random() };
        self.seating.forget_given(seats, shape.input_len());
        self.ballots.withdraw(peer, true);
        let Some(it) = self.connections.get_mut(usize::from(peer)) else { return };
        self.used_slots = self.used_slots.max(peer + 1);
        *it = Connection::zeroed();
        (it.nonces, it.address, it.proved_at, it.seats) =
            (nonces, applicant.address().0, applicant.proved_at, seats);
        (it.token, it.seniority) = old.unwrap_or((nonces.to_bytes(), 0));
        (it.packet_bytes, it.receive_window, it.turn) =
            (hello.packet_bytes, hello.receive_window, nonces.id());
        it.link = Link::new(nonces, self.key.as_ref());
        it.inbox = Inbox::new(nonces.first_offset());
        it.throttle = Throttle::new(hello.link_rate, shape.tick_hz);
        it.path = PathMtu::new(hello.packet_bytes);
        it.flags = flags | flag::OPEN | flag::OWES_ACCEPT;
        it.open_stream(&self.store);
        self.ballots.recount_all(&self.connections);
        self.next_sender = 0;
    }

    /// The frames that pass in `span`, at least one and at most a window.
    pub(super) fn frames_in(&self, span: Duration) -> u32 {
        let shape = &self.ledger.shape;
        (span.as_micros() as u32 / shape.tick_micros().max(1) + 1).min(shape.window())
    }

    /// Lets in a connection that has caught up, unless it must wait. The first time, its seats join the game.
    pub(super) fn enter(&mut self, peer: u8) {
        if self.is_over || (self.is_paused && self.store.is_tight()) {
            return;
        }
        let Some(&mut connection) = self.connection(peer) else { return };
        if !connection.has(flag::SEATED) && !self.seat(peer, connection.seats, connection.round_trip()) {
            return;
        }
        self.append(Record::Entered(connection.who(peer)));
        if let Some(connection) = self.connection(peer) {
            connection.set(flag::KNOCKING, false);
            connection.set(flag::ENTERED, true);
        }
    }

    /// Gives `false` if the join would lie further ahead than clients have room for, as after many in one pause.
    fn seat(&mut self, peer: u8, seats: Seats, round_trip: Duration) -> bool {
        self.flush_inputs();
        let frame = self.joining_frame(seats, round_trip);
        if frame > self.frame + 2 * self.ledger.shape.window() {
            return false;
        }
        self.serial = self.serial.wrapping_add(1);
        let seniority = self.serial;
        if let Some(connection) = self.connection(peer) {
            connection.set(flag::SEATED, true);
            connection.seniority = seniority;
        }
        self.ballots.recount_all(&self.connections);
        for seat in seats.iter() {
            self.append(Record::Join { seat, frame });
            self.seating.note_join(seat, self.store.end());
        }
        self.report(RelayEvent::Joined { peer: PeerId(peer), seats, frame });
        self.roster_changed(round_trip);
        true
    }

    /// The first frame that the news of a join can reach its player in time for.
    fn joining_frame(&self, seats: Seats, round_trip: Duration) -> Frame {
        let lead = if self.is_halted() { 0 } else { self.frames_in(round_trip) };
        let frame = self.frame.max(self.ledger.sealed) + lead;
        let free_from =
            seats.iter().filter_map(|seat| self.seating.seats.get(usize::from(seat))).map(|it| it.free_from);
        // A seat that was left half a wrap ago would seem to be left in the future.
        free_from.filter(|&free| free <= self.ledger.highest).fold(frame, Frame::max)
    }

    /// Removes the player who held `seat` where the log was at `offset`, if it still does.
    pub(super) fn kick_seat(&mut self, seat: u8, offset: u32) {
        let joined_at = self.seating.joined_at(seat);
        let was_seen = joined_at.is_some_and(|at| self.store.behind(at) >= self.store.behind(offset));
        let holder = self.open().find(|(_, it)| it.has(flag::SEATED) && it.seats.contains(seat));
        let Some((holder, _)) = holder.filter(|_| was_seen) else { return };
        if !self.has_reported_enough() {
            self.remove(holder, LeaveReason::Kicked);
        } else if let Some(connection) = self.connection(holder) {
            connection.set(flag::KICKED, true);
        }
    }

    pub(super) fn remove(&mut self, peer: u8, reason: LeaveReason) {
        self.cancel_upload(peer);
        self.ballots.withdraw(peer, true);
        let Some(connection) = self.connection(peer) else { return };
        let (seats, was_seated) = (connection.seats, connection.has(flag::SEATED));
        connection.close(reason as u8);
        self.ballots.recount_all(&self.connections);
        self.next_sender = 0;
        for seat in seats.iter().filter(|_| was_seated) {
            self.flush_inputs();
            // The game sees every leave after its player's join and commands.
            let has_command = self.commands.used_by(seat, self.ledger.next(seat)) > 0;
            if self.ledger.is_started() && (self.ledger.newcomers.contains(seat) || has_command) {
                self.fill(seat);
            }
            // The count stops at the last leave, and must not go back.
            let is_last = self.ledger.is_started() && self.ledger.taken == Seats::only(seat);
            while is_last && self.open_frame(seat) + 1 < self.frame && self.fill(seat) {}
            let last = self.open_frame(seat);
            self.seating.vacate(seat, last + u32::from(self.ledger.is_started()));
            self.append(Record::Leave { seat, reason });
        }
        self.report(RelayEvent::Left { peer: PeerId(peer), seats, reason });
        if !seats.is_empty() {
            self.roster_changed(Duration::ZERO);
        }
    }
}

//! The course of a game: lobby, start, pause and end.

use super::connection::flag;
use super::event::RelayEvent;
use super::requests::Request;
use super::room::Room;
use crate::frame_sync::error::{CallError, EndReason};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::room::MAX_SETTINGS_BYTES;
use crate::frame_sync::step::Command;
use crate::frame_sync::wire::record::{Clock, Record};
use crate::time::Duration;

impl Room<'_> {
    /// Acts on as many of a connection's requests as its limit allows. One that changes nothing is free.
    pub(super) fn serve_requests(&mut self, peer: u8) {
        let tick_hz = self.ledger.shape.tick_hz;
        while !self.has_reported_enough() {
            // Pauses between which no frame passes would fill the log, and no snapshot could empty it.
            let may_pause = self.frame != self.ledger.clock.frame || !self.store.is_tight();
            let log_end = self.store.end();
            let Some(connection) = self.connection(peer) else { return };
            let Some((request, value)) = connection.requests.take(tick_hz) else { return };
            let seats = connection.seats;
            match request {
                Request::Reload => connection.set(flag::STALE, true),
                Request::Settings => _ = self.set_settings(&self.wanted_settings.clone(), Some(peer)),
                Request::Ready => self.set_ready(seats, value),
                Request::Pause if value && !may_pause => return connection.requests.put(request, value),
                Request::Pause => _ = self.set_paused(value),
            }
            if (matches!(request, Request::Reload) || self.store.end() != log_end)
                && let Some(connection) = self.connection(peer)
            {
                connection.requests.charge(tick_hz);
            }
        }
    }

    pub(super) fn start(&mut self) {
        let seed = self.random();
        self.append(Record::Start { seed });
    }

    /// Counts frames again from where the count halted, after `wait`.
    fn run(&mut self, wait: Duration) {
        let clock = match self.ledger.clock.stop {
            Some(stop) if self.frame >= stop => Clock { frame: stop, at: self.now + wait, stop: None },
            _ => Clock { stop: None, ..self.ledger.clock },
        };
        self.append(Record::Clock(clock));
    }

    /// Does what follows from a join, a leave or a change of mind. An arena waits `lead` for its first player.
    pub(super) fn roster_changed(&mut self, lead: Duration) {
        let (is_match, taken) = (self.ledger.shape.is_match, self.ledger.taken);
        if is_match {
            self.set_lobby(self.ledger.ready);
        }
        if !self.ledger.is_started() {
            let all_entered = self.open().all(|(_, it)| it.seats.is_empty() || it.has(flag::SEATED));
            if all_entered && taken.len() >= self.min_players && taken.is_within(self.ledger.ready) {
                self.start();
                self.run(self.countdown);
                self.report(RelayEvent::Started);
            }
        } else if !taken.is_empty() {
            if self.ledger.clock.stop.is_some() && !self.is_paused {
                self.run(lead);
            }
        } else if is_match || self.ledger.end.is_some() {
            self.end_where_it_is(EndReason::Abandoned);
        } else {
            self.frame = self.ledger.sealed;
            self.append(Record::Clock(Clock { frame: self.frame, at: self.now, stop: Some(self.frame) }));
        }
    }

    fn set_lobby(&mut self, ready: Seats) {
        let players = self.open().filter(|(_, it)| it.has(flag::SEATED));
        let senior = players.max_by_key(|(_, it)| self.standing(it));
        let owner = senior.and_then(|(_, it)| it.seats.iter().next()).unwrap_or(u8::MAX);
        if (ready, owner) != (self.ledger.ready, self.ledger.owner) {
            self.append(Record::Lobby { ready, owner });
        }
    }

    fn set_ready(&mut self, seats: Seats, is_ready: bool) {
        if !self.ledger.is_started() {
            let ready = self.ledger.ready;
            self.set_lobby(if is_ready { ready.with(seats) } else { ready.without(seats) });
            self.roster_changed(Duration::ZERO);
        }
    }

    pub(super) fn set_settings(&mut self, settings: &[u8], author: Option<u8>) -> Result<(), CallError> {
        if settings.len() > MAX_SETTINGS_BYTES {
            return Err(CallError::Length);
        } else if self.ledger.is_started() || self.is_over {
            return Err(CallError::NotNow);
        } else if settings == self.ledger.settings.as_slice() {
            return Ok(());
        }
        for (connection, peer) in self.connections.iter_mut().zip(0..=u8::MAX) {
            connection.set(flag::AUTHOR, Some(peer) == author);
            if Some(peer) != author {
                connection.requests.cancel(Request::Ready);
            }
        }
        self.append(Record::Settings(settings));
        self.set_lobby(Seats::NONE);
        Ok(())
    }

    fn check_in_play(&self) -> Result<(), CallError> {
        if self.ledger.is_started() && !self.is_over { Ok(()) } else { Err(CallError::NotNow) }
    }

    /// The first frame that no player can have passed by the time that it hears from us.
    fn safe_frame(&mut self) -> Frame {
        self.flush_inputs();
        let slowest = self.open().filter(|(_, it)| it.has(flag::SEATED)).map(|(_, it)| it.round_trip()).max();
        let lead = if self.is_halted() {
            0
        } else {
            self.frames_in(slowest.unwrap_or_default() + self.ledger.shape.tick())
        };
        self.ledger.highest.max(self.frame + lead)
    }

    pub(super) fn set_paused(&mut self, paused: bool) -> Result<(), CallError> {
        self.check_in_play()?;
        if self.is_ending {
            return Err(CallError::NotNow);
        } else if core::mem::replace(&mut self.is_paused, paused) == paused {
            return Ok(());
        }
        if paused {
            let frame = self.safe_frame();
            let frame = self.ledger.clock.stop.unwrap_or(frame);
            self.append(Record::Clock(Clock { stop: Some(frame), ..self.ledger.clock }));
            self.report(RelayEvent::Paused { frame });
        } else {
            if !self.ledger.taken.is_empty() {
                self.run(self.countdown);
            }
            self.report(RelayEvent::Resumed);
        }
        Ok(())
    }

    /// Ends the game as soon as every player can stop on the same frame.
    pub(super) fn end(&mut self) -> Result<(), CallError> {
        self.check_in_play()?;
        if self.ledger.taken.is_empty() {
            self.end_where_it_is(EndReason::Finished);
            return Ok(());
        }
        self.end_at(self.frame)?;
        (self.is_paused, self.is_ending) = (false, true);
        if self.ledger.clock.stop.is_some() {
            self.run(Duration::ZERO);
        }
        Ok(())
    }

    pub(super) fn end_at(&mut self, frame: Frame) -> Result<(), CallError> {
        if self.is_over {
            return Err(CallError::NotNow);
        }
        let frame = frame.max(self.safe_frame() + 1);
        if self.ledger.last_frame().is_none_or(|last| frame < last) {
            self.append(Record::End { frame, reason: EndReason::Finished });
        }
        Ok(())
    }

    /// With no players left, the sealed frame is the last.
    fn end_where_it_is(&mut self, reason: EndReason) {
        let frame = self.ledger.playable();
        if self.ledger.last_frame() != Some(frame) {
            self.append(Record::End { frame, reason });
        }
        self.is_ending = true;
    }

    /// Logs a command on the first frame that is open to its author.
    pub(super) fn log_command(&mut self, command: Command<'_>) -> Result<(), CallError> {
        self.check_in_play()?;
        if command.bytes.len() > self.ledger.shape.command_len() {
            return Err(CallError::Length);
        }
        self.flush_inputs();
        let frame = command.seat.map_or(self.frame.max(self.ledger.sealed), |seat| self.ledger.next(seat));
        if self.ledger.last_frame().is_some_and(|last| frame >= last) {
            return Err(CallError::NotNow);
        }
        // Every client, and the log, has room for each author's share and no more.
        let since = self.ledger.playable() - self.ledger.shape.command_frames();
        self.commands.drop_before(since);
        let used = self.commands.used_by(command.author(), since);
        if used + command.entry_len() > usize::from(self.ledger.shape.command_bytes) {
            return Err(CallError::Full);
        }
        self.commands.push(frame, command);
        let bytes = command.bytes;
        self.append(
            command
                .seat
                .map_or(Record::RelayCommand { frame, bytes }, |seat| Record::Command { seat, bytes }),
        );
        Ok(())
    }
}

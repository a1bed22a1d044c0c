//! What a player can ask of the room. Repeating a call that changes nothing is free.

use super::Session;
use super::event::Phase;
use crate::frame_sync::error::{CallError, CloseReason, LeaveReason};
use crate::frame_sync::frame::Frame;
use crate::frame_sync::room::MAX_SETTINGS_BYTES;

impl Session<'_> {
    /// Sets the input of this connection's player number `local`, counted from 0. It is given on every tick
    /// until it is set again. One that comes and goes between two ticks is given once; see also
    /// [`SessionConfig::buttons`](super::SessionConfig::buttons).
    pub fn set_input(&mut self, local: u8, input: &[u8]) -> Result<(), CallError> {
        self.seats.set_input(local, input, !self.pacer.is_seeking())
    }

    /// The frame that the next input is for, while this client is giving inputs.
    pub fn input_frame(&self) -> Option<Frame> {
        self.seats.next_frame()
    }

    /// Changes the input delay, in frames; at most one less than the window applies. Every frame still gets
    /// exactly one input.
    pub fn set_input_delay(&mut self, frames: u8) {
        self.seats.delay = frames;
    }

    /// Sends a command that runs exactly once for everyone: on the next input's frame, or soon after if it is late.
    /// It runs before a later [`Session::leave`], and is lost only if the game ends or the connection fails first.
    ///
    /// Even while the status is `Playing`, expect [`CallError::Full`], and [`CallError::NotNow`] just before the end.
    pub fn send_command(&mut self, local: u8, bytes: &[u8]) -> Result<(), CallError> {
        if self.closed.is_some() {
            return Err(CallError::NotNow);
        }
        self.seats.send_command(local, bytes, &mut self.timeline, &mut self.channel)
    }

    /// In a lobby, says whether this connection's players are ready. The match starts when all are.
    /// Readiness does not count if someone else has changed the settings meanwhile.
    pub fn set_ready(&mut self, ready: bool) -> Result<(), CallError> {
        self.check(!self.seats.is_spectator(), &[Phase::Lobby])?;
        self.requests.set_ready(ready, &self.timeline.ledger);
        Ok(())
    }

    /// In a lobby, replaces the game's settings. If they differ, that makes everyone unready. For the owner or a
    /// trusted client.
    pub fn set_settings(&mut self, settings: &[u8]) -> Result<(), CallError> {
        if settings.len() > MAX_SETTINGS_BYTES {
            return Err(CallError::Length);
        }
        self.check(self.is_in_charge(), &[Phase::Lobby])?;
        self.requests.set_settings(settings, &self.timeline.ledger, &mut self.channel)
    }

    /// Pauses a match, about a round trip from now, or resumes it after the countdown. For any player.
    pub fn set_paused(&mut self, paused: bool) -> Result<(), CallError> {
        let is_allowed =
            self.is_trusted || (self.timeline.ledger.shape.is_match && !self.seats.is_spectator());
        self.check(is_allowed, &[Phase::Playing, Phase::Paused])?;
        self.requests.set_paused(paused);
        Ok(())
    }

    /// Removes the connection that holds `seat`. For a match's owner or a trusted client.
    /// If that player leaves first, whoever takes the seat next is spared.
    pub fn kick(&mut self, seat: u8) -> Result<(), CallError> {
        if !self.timeline.ledger.taken.contains(seat) {
            return Err(CallError::NotFound);
        }
        self.check(self.is_in_charge(), &[Phase::Lobby, Phase::Playing, Phase::Paused])?;
        self.requests.kick(seat, &mut self.channel)
    }

    /// Ends the game with a last checkpoint. For a match's owner or a trusted client.
    pub fn end(&mut self) -> Result<(), CallError> {
        self.check(self.is_in_charge(), &[Phase::Playing, Phase::Paused])?;
        self.requests.end(&mut self.channel)
    }

    /// Leaves the room. Keep the session running until it is [closed](super::Status::Closed), which takes a round trip and
    /// at most 3 s; otherwise the seats stay taken until the relay's timeout.
    pub fn leave(&mut self) {
        if !self.is_accepted {
            self.close(CloseReason::Left(LeaveReason::Quit));
        }
        self.seats.leave();
    }

    fn is_in_charge(&self) -> bool {
        let ledger = &self.timeline.ledger;
        self.is_trusted || (ledger.shape.is_match && self.seats.own.contains(ledger.owner))
    }

    fn check(&self, is_allowed: bool, when: &[Phase]) -> Result<(), CallError> {
        if self.seats.is_leaving() || !when.contains(&self.status().phase()) {
            Err(CallError::NotNow)
        } else if !is_allowed {
            Err(CallError::NotAllowed)
        } else {
            Ok(())
        }
    }
}

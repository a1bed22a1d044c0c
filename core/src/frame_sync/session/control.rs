//! A session's calls that change the room. Repeating a call that changes nothing is free.

use super::Session;
use super::event::Phase;
use super::link::Link;
use super::lobby::Lobby;
use crate::features::COMMANDS;
use crate::frame_sync::config::MAX_SETTINGS_BYTES;
use crate::frame_sync::error::CallError;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::RoomState;

impl<'m> Session<'m> {
    /// Sets the input of this connection's player number `local`, counted from 0. The session sends the latest input on
    /// every tick. An input that is set and replaced between two ticks is still sent once; see also
    /// [`SessionConfig::buttons`](super::SessionConfig::buttons).
    pub fn set_input(&mut self, local: u8, input: &[u8]) -> Result<(), CallError> {
        self.inputs.set_input(local, input, !self.ticker.pacer.is_seeking())
    }

    /// The frame that the next input is for, while this client is sending inputs.
    pub fn input_frame(&self) -> Option<Frame> {
        (self.state.is_playing() && !self.inputs.is_spectator()).then(|| self.inputs.next_frame())
    }

    /// Changes the input delay, in frames, or its minimum if it is automatic. It is clamped to one frame less than the
    /// input window. Every frame still gets exactly one input.
    pub fn set_input_delay(&mut self, frames: u8) {
        self.inputs.delay.least = frames;
    }

    /// Changes [`SessionConfig::max_input_delay`](super::SessionConfig::max_input_delay). 0 turns the automatic delay off,
    /// as does a build without the feature `adaptive`.
    pub fn set_max_input_delay(&mut self, frames: u8) {
        self.inputs.delay.most = frames;
    }

    /// Sends a command that runs exactly once for everyone: on the next input's frame, or soon after if it is late.
    /// It runs before a later [`Session::leave`], and is lost only if the game ends or the connection fails first.
    ///
    /// Even while the status is `Playing`, expect [`CallError::Full`], and [`CallError::NotNow`] just before the end.
    #[doc(alias = "RPC", alias = "reliable message")]
    pub fn send_command(&mut self, local: u8, bytes: &[u8]) -> Result<(), CallError> {
        if !COMMANDS {
            return Err(CallError::Length);
        }
        let is_live = self.state.is_playing();
        self.rollback.reconsider();
        self.inputs.send_command((local, bytes), is_live, &mut self.rollback.timeline, &mut self.link)
    }

    /// In a lobby, says whether this connection's players are ready. The match starts when all are.
    /// Readiness does not count if someone else has changed the settings meanwhile.
    pub fn set_ready(&mut self, ready: bool) -> Result<(), CallError> {
        let (lobby, room, _) = self.lobby(!self.inputs.is_spectator(), &[Phase::Lobby])?;
        lobby.set_ready(ready, room);
        Ok(())
    }

    /// In a lobby, replaces the game's settings. A change makes every player unready. For the owner or a trusted
    /// client.
    pub fn set_settings(&mut self, settings: &[u8]) -> Result<(), CallError> {
        if settings.len() > MAX_SETTINGS_BYTES {
            return Err(CallError::Length);
        }
        let (lobby, room, link) = self.lobby(self.is_in_charge(), &[Phase::Lobby])?;
        lobby.set_settings(settings, room, link)
    }

    /// Pauses a match, about a round trip from now, or resumes it after the countdown. For any player.
    pub fn set_paused(&mut self, paused: bool) -> Result<(), CallError> {
        let is_allowed =
            self.link.is_trusted || (self.rollback.room().params.is_match() && !self.inputs.is_spectator());
        self.lobby(is_allowed, &[Phase::Playing, Phase::Paused])?.0.set_paused(paused);
        Ok(())
    }

    /// Removes the connection that holds `seat`. For a match's owner or a trusted client. If that player leaves first,
    /// whoever takes the seat next is not kicked.
    pub fn kick(&mut self, seat: u8) -> Result<(), CallError> {
        if !self.rollback.room().taken.contains(seat) {
            return Err(CallError::NotFound);
        }
        let (lobby, _, link) =
            self.lobby(self.is_in_charge(), &[Phase::Lobby, Phase::Playing, Phase::Paused])?;
        lobby.kick(seat, link)
    }

    /// Ends the game with a last checkpoint. For a match's owner or a trusted client.
    pub fn end(&mut self) -> Result<(), CallError> {
        let (lobby, _, link) = self.lobby(self.is_in_charge(), &[Phase::Playing, Phase::Paused])?;
        lobby.end(link)
    }

    /// After a match has ended, asks for another. [`Roster::ready`](super::Roster::ready) then shows who has. Once
    /// every remaining player has asked, the room returns to its lobby with the same seats, owner and settings, and
    /// nobody ready. The next match has a new seed, and its frames count from 0.
    pub fn rematch(&mut self) -> Result<(), CallError> {
        let is_allowed = self.rollback.room().params.is_match() && !self.inputs.is_spectator();
        let (lobby, _, link) = self.lobby(is_allowed, &[Phase::Ended])?;
        lobby.rematch(link)
    }

    fn is_in_charge(&self) -> bool {
        let room = self.rollback.room();
        self.link.is_trusted || (room.params.is_match() && self.inputs.seats.contains(room.owner))
    }

    /// What a request needs, if this client may make it now.
    fn lobby(
        &mut self,
        is_allowed: bool,
        when: &[Phase],
    ) -> Result<(&mut Lobby, &RoomState<'m>, &mut Link<'m>), CallError> {
        if self.state.is_leaving() || !when.contains(&self.phase()) {
            return Err(CallError::NotNow);
        }
        let lobby = self.lobby.first_mut().filter(|_| is_allowed).ok_or(CallError::NotAllowed)?;
        Ok((lobby, self.rollback.room(), &mut self.link))
    }
}

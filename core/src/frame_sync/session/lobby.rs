//! This client's pending lobby requests. A game may repeat a call on every rendered frame, and only a change is sent.

use super::link::Link;
use crate::frame_sync::error::CallError;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::log::{RoomState, fingerprint};
use crate::frame_sync::wire::message::ClientMessage;

/// A switch in the room, as this client last set it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Switch {
    /// Never set, or someone else may have set it since.
    #[default]
    Unknown,
    Unsent(bool),
    Sent(bool),
}

impl Switch {
    fn set(&mut self, value: bool) {
        if *self != Self::Sent(value) {
            *self = Self::Unsent(value);
        }
    }

    fn forget_sent(&mut self) {
        if let Self::Sent(_) = self {
            *self = Self::Unknown;
        }
    }

    fn send(&mut self, link: &mut Link<'_>, message: impl FnOnce(bool) -> ClientMessage<'static>) {
        if let Self::Unsent(value) = *self
            && link.send_control(message(value))
        {
            *self = Self::Sent(value);
        }
    }
}

#[derive(Default)]
pub(super) struct Lobby {
    ready: Switch,
    /// The mark of the settings that `ready` is about.
    ready_for: u32,
    paused: Switch,
    /// The mark of the settings that were last sent, or zero.
    settings: u32,
    kicked: Seats,
    has_ended: bool,
    wants_rematch: bool,
}

impl Lobby {
    pub(super) fn set_ready(&mut self, ready: bool, room: &RoomState<'_>) {
        self.ready.set(ready);
        if let Switch::Unsent(_) = self.ready {
            self.ready_for = room.settings_mark();
        }
    }

    pub(super) fn set_paused(&mut self, paused: bool) {
        self.paused.set(paused);
    }

    pub(super) fn set_settings(
        &mut self,
        settings: &[u8],
        room: &RoomState<'_>,
        link: &mut Link<'_>,
    ) -> Result<(), CallError> {
        let mark = fingerprint(settings);
        if mark != self.settings {
            send(link, ClientMessage::Settings(settings))?;
            self.settings = mark;
            if settings != room.settings.as_slice() {
                self.ready = Switch::Unknown;
            }
        }
        Ok(())
    }

    pub(super) fn kick(&mut self, seat: u8, link: &mut Link<'_>) -> Result<(), CallError> {
        if !self.kicked.contains(seat) {
            send(link, ClientMessage::Kick { seat, epoch: link.epoch(), read: link.read_offset() })?;
            self.kicked.set(seat, true);
        }
        Ok(())
    }

    pub(super) fn end(&mut self, link: &mut Link<'_>) -> Result<(), CallError> {
        if !self.has_ended {
            send(link, ClientMessage::End)?;
            self.has_ended = true;
        }
        Ok(())
    }

    pub(super) fn rematch(&mut self, link: &mut Link<'_>) -> Result<(), CallError> {
        if !self.wants_rematch {
            send(link, ClientMessage::Rematch)?;
            self.wants_rematch = true;
        }
        Ok(())
    }

    /// Sends the switches that have changed. They go once a round trip at most, so that they leave space for inputs.
    pub(super) fn flush(&mut self, link: &mut Link<'_>) {
        if !link.has_control_in_flight() {
            self.ready.send(link, |is_ready| ClientMessage::Ready { is_ready, settings: self.ready_for });
            self.paused.send(link, ClientMessage::Pause);
        }
    }

    /// New settings make everyone unready.
    pub(super) fn on_settings(&mut self, room: &RoomState<'_>) {
        self.ready.forget_sent();
        if self.settings != room.settings_mark() {
            self.settings = 0;
        }
    }

    pub(super) fn on_clock(&mut self) {
        self.paused.forget_sent();
    }

    pub(super) fn on_leave(&mut self, seat: u8) {
        self.kicked.set(seat, false);
    }

    /// Asks again for what the last relay may have taken with it.
    pub(super) fn reconnect(&mut self, link: &mut Link<'_>) {
        for switch in [&mut self.ready, &mut self.paused] {
            if let Switch::Sent(value) = *switch {
                *switch = Switch::Unsent(value);
            }
        }
        (self.settings, self.kicked) = (0, Seats::NONE);
        self.has_ended = self.has_ended && link.send(ClientMessage::End);
        self.wants_rematch = self.wants_rematch && link.send(ClientMessage::Rematch);
    }

    /// The new stream may skip the records that would have told of a change.
    pub(super) fn on_restart(&mut self) {
        self.paused.forget_sent();
        self.kicked = Seats::NONE;
    }
}

fn send(link: &mut Link<'_>, message: ClientMessage<'_>) -> Result<(), CallError> {
    link.send(message).then_some(()).ok_or(CallError::Full)
}

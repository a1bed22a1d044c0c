//! What this client has asked of the room. A game may repeat a call on every rendered frame, and only a change is sent.

use super::channel::Channel;
use crate::frame_sync::error::CallError;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::log::{Ledger, settings_mark};
use crate::frame_sync::wire::order::Order;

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

    fn send(&mut self, channel: &mut Channel<'_>, order: impl FnOnce(bool) -> Order<'static>) {
        if let Self::Unsent(value) = *self
            && channel.send_control(order(value))
        {
            *self = Self::Sent(value);
        }
    }
}

#[derive(Default)]
pub(super) struct Requests {
    ready: Switch,
    /// The mark of the settings that `ready` is about.
    ready_for: u32,
    paused: Switch,
    /// The mark of the settings that were last sent, or zero.
    settings: u32,
    kicked: Seats,
    has_ended: bool,
}

impl Requests {
    pub(super) fn set_ready(&mut self, ready: bool, ledger: &Ledger<'_>) {
        self.ready.set(ready);
        if let Switch::Unsent(_) = self.ready {
            self.ready_for = ledger.settings_mark();
        }
    }

    pub(super) fn set_paused(&mut self, paused: bool) {
        self.paused.set(paused);
    }

    pub(super) fn set_settings(
        &mut self,
        settings: &[u8],
        ledger: &Ledger<'_>,
        channel: &mut Channel<'_>,
    ) -> Result<(), CallError> {
        let mark = settings_mark(settings);
        if mark != self.settings {
            send(channel, Order::Settings(settings))?;
            self.settings = mark;
            if settings != ledger.settings.as_slice() {
                self.ready = Switch::Unknown;
            }
        }
        Ok(())
    }

    pub(super) fn kick(&mut self, seat: u8, channel: &mut Channel<'_>) -> Result<(), CallError> {
        if !self.kicked.contains(seat) {
            send(channel, Order::Kick { seat, epoch: channel.epoch, read: channel.inbox.read_offset() })?;
            self.kicked.set(seat, true);
        }
        Ok(())
    }

    pub(super) fn end(&mut self, channel: &mut Channel<'_>) -> Result<(), CallError> {
        if !self.has_ended {
            send(channel, Order::End)?;
            self.has_ended = true;
        }
        Ok(())
    }

    /// Sends the switches that have changed. They go once a round trip at most, so that they leave room for inputs.
    pub(super) fn flush(&mut self, channel: &mut Channel<'_>) {
        if !channel.has_control_in_flight() {
            self.ready.send(channel, |is_ready| Order::Ready { is_ready, settings: self.ready_for });
            self.paused.send(channel, Order::Pause);
        }
    }

    /// New settings make everyone unready.
    pub(super) fn on_settings(&mut self, ledger: &Ledger<'_>) {
        self.ready.forget_sent();
        if self.settings != ledger.settings_mark() {
            self.settings = 0;
        }
    }

    pub(super) fn on_clock(&mut self) {
        self.paused.forget_sent();
    }

    pub(super) fn on_leave(&mut self, seat: u8) {
        self.kicked.set(seat, false);
    }

    /// The new stream may skip the records that would have told of a change.
    pub(super) fn on_restart(&mut self) {
        self.paused.forget_sent();
        self.kicked = Seats::NONE;
    }
}

fn send(channel: &mut Channel<'_>, order: Order<'_>) -> Result<(), CallError> {
    channel.send(order).then_some(()).ok_or(CallError::Full)
}

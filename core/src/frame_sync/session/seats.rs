//! This connection's own seats, and the inputs and commands that it gives for them.

use super::channel::Channel;
use super::config::SessionConfig;
use super::latch::Latch;
use crate::frame_sync::error::CallError;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::{Ledger, Timeline};
use crate::frame_sync::step::Command;
use crate::frame_sync::wire::inputs::{Advance, Inputs, Layout, assign};
use crate::frame_sync::wire::order::Order;
use crate::mem::{Arena, Table, row, row_mut};

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Outside,
    Knocking,
    Inside,
    Leaving,
    /// The relay has been told.
    Left,
}

#[derive(Clone, Copy, PartialEq)]
enum Played {
    Never,
    /// The relay has yet to learn which frame the inputs start on.
    Entered,
    Gave,
}

pub(super) struct OwnSeats<'m> {
    pub own: Seats,
    pub delay: u8,
    layout: Layout,
    /// The inputs for the next frame, then those that were last sent, then a [`Latch`] for each seat.
    inputs: Table<'m, u8>,
    /// The first frame that has not been given.
    next: Frame,
    /// The inputs for the next frame have been taken from the latches, and wait for room.
    has_taken: bool,
    played: Played,
    presence: Presence,
}

impl<'m> OwnSeats<'m> {
    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Option<Self> {
        let layout = config.local_layout();
        let (inputs, input_len) = (arena.take(config.own_inputs_bytes())?, usize::from(layout.input_bytes));
        let (own, delay, played, presence) =
            (Seats::NONE, config.input_delay, Played::Never, Presence::Outside);
        let mut seats =
            Self { own, delay, layout, inputs, next: Frame(0), has_taken: false, played, presence };
        for local in 0..layout.seats {
            Latch::init(seats.latch_bytes(local), input_len, config.room.neutral, config.buttons);
        }
        Some(seats)
    }

    /// The length of an input for every seat.
    fn inputs_len(&self) -> usize {
        usize::from(self.layout.seats) * usize::from(self.layout.input_bytes)
    }

    fn latch_bytes(&mut self, local: u8) -> &mut [u8] {
        let (start, len) = (2 * self.inputs_len(), Latch::bytes(self.layout.input_bytes.into()));
        row_mut(self.inputs.get_mut(start..).unwrap_or_default(), local.into(), len)
    }

    pub(super) fn is_spectator(&self) -> bool {
        self.layout.seats == 0
    }

    pub(super) fn has_played(&self) -> bool {
        self.played != Played::Never
    }

    pub(super) fn is_leaving(&self) -> bool {
        matches!(self.presence, Presence::Leaving | Presence::Left)
    }

    /// The first frame without our inputs, while we are giving them.
    pub(super) fn next_frame(&self) -> Option<Frame> {
        (self.presence == Presence::Inside).then_some(self.next)
    }

    pub(super) fn seat(&self, local: u8) -> Option<u8> {
        self.own.iter().nth(local.into())
    }

    pub(super) fn set_input(&mut self, local: u8, input: &[u8], is_ticking: bool) -> Result<(), CallError> {
        if local >= self.layout.seats {
            return Err(CallError::NotFound);
        } else if input.len() != usize::from(self.layout.input_bytes) {
            return Err(CallError::InputLength);
        }
        // A key that was tapped in a lobby or a pause was not meant for the game.
        let keeps_taps = is_ticking && self.has_played();
        if let Some(latch) = Latch::of(self.latch_bytes(local), input.len()) {
            latch.set(input, keeps_taps);
        }
        Ok(())
    }

    pub(super) fn ask_to_enter(&mut self, channel: &mut Channel<'_>) {
        if self.presence == Presence::Outside && channel.send(Order::Enter) {
            self.presence = Presence::Knocking;
        }
    }

    pub(super) fn step_in(&mut self, ledger: &Ledger<'_>) {
        if !self.is_leaving() {
            self.presence = Presence::Inside;
            if !self.has_played() {
                (self.next, self.played) = (self.settled(ledger), Played::Entered);
            }
        }
    }

    pub(super) fn step_out(&mut self) {
        if !self.is_leaving() {
            self.presence = Presence::Outside;
        }
    }

    pub(super) fn leave(&mut self) {
        if !self.is_leaving() {
            self.presence = Presence::Leaving;
        }
    }

    pub(super) fn announce_leave(&mut self, channel: &mut Channel<'_>) {
        if self.presence == Presence::Leaving && channel.send(Order::Leave) {
            self.presence = Presence::Left;
        }
    }

    /// The first frame for which the log has none of our inputs.
    fn settled(&self, ledger: &Ledger<'_>) -> Frame {
        ledger.next(self.own.iter().next().unwrap_or(u8::MAX))
    }

    /// Gives inputs for every frame up to `head` and the delay.
    /// Returns `false` if the timeline must release frames first.
    pub(super) fn give(
        &mut self,
        head: Frame,
        timeline: &mut Timeline<'_>,
        channel: &mut Channel<'_>,
    ) -> bool {
        let ledger = &timeline.ledger;
        let delay = u32::from(self.delay).min(ledger.shape.window() - 1);
        let end = (head + delay).up_to(ledger.last_frame());
        let Some(mut frame) = self.next_frame().filter(|&next| next < end) else { return true };
        // Frames that were filled are skipped, but for the newest: it shows the relay that we are back.
        frame = frame.max(self.settled(ledger).min(end - 1));
        let all = Seats::first(self.layout.seats);
        let (input_len, inputs_len) = (usize::from(self.layout.input_bytes), self.inputs_len());
        let mut latches = &mut self.inputs[..];
        let (Some(current), Some(sent)) =
            (latches.split_off_mut(..inputs_len), latches.split_off_mut(..inputs_len))
        else {
            return true;
        };
        while frame < end {
            if !timeline.has_room_for_frame(frame) {
                return false;
            }
            if !core::mem::replace(&mut self.has_taken, true) {
                for local in 0..usize::from(self.layout.seats) {
                    if let Some(latch) =
                        Latch::of(row_mut(latches, local, Latch::bytes(input_len)), input_len)
                    {
                        assign(row_mut(current, local, input_len), latch.take());
                    }
                }
            }
            let queued = channel.push(|out| {
                if self.played != Played::Gave || self.next != frame {
                    Order::Seek(frame).write(out);
                }
                Inputs::write(
                    out,
                    self.layout,
                    Advance { taken: all, advance: all, filled: Seats::NONE },
                    sent,
                    current,
                );
            });
            if !queued {
                break;
            }
            assign(sent, current);
            for (local, seat) in self.own.iter().enumerate() {
                timeline.expect_input(frame, seat, row(current, local, input_len));
            }
            frame += 1;
            (self.next, self.played, self.has_taken) = (frame, Played::Gave, false);
        }
        true
    }

    pub(super) fn send_command(
        &mut self,
        local: u8,
        bytes: &[u8],
        timeline: &mut Timeline<'_>,
        channel: &mut Channel<'_>,
    ) -> Result<(), CallError> {
        let ledger = &timeline.ledger;
        if local >= self.layout.seats {
            return Err(CallError::NotFound);
        } else if bytes.len() > ledger.shape.command_len() {
            return Err(CallError::Length);
        }
        let frame = self.next_frame().ok_or(CallError::NotNow)?.max(self.settled(ledger));
        if !ledger.is_started() || ledger.last_frame().is_some_and(|last| frame >= last) {
            return Err(CallError::NotNow);
        }
        let command = Command { seat: self.seat(local), bytes };
        if !timeline.may_send(command) || !channel.send(Order::Command { local, bytes }) {
            return Err(CallError::Full);
        }
        timeline.expect_command(frame, command);
        Ok(())
    }
}

//! This connection's own seats, and the inputs and commands that it gives for them.

use super::config::SessionConfig;
use super::delay::InputDelay;
use super::latch::Latch;
use super::link::Link;
use crate::frame_sync::config::COMMAND_OVERHEAD;
use crate::frame_sync::error::CallError;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::{RoomState, Timeline};
use crate::frame_sync::step::Command;
use crate::frame_sync::wire::inputs::{Advance, Inputs, Layout, assign};
use crate::frame_sync::wire::message::{ClientMessage, SEEK_BYTES};
use crate::mem::{Arena, Table, row, row_mut, table_bytes};

#[derive(Clone, Copy, PartialEq)]
enum Played {
    Never,
    /// The relay has yet to learn which frame the inputs start on.
    Entered,
    Sending,
}

pub(super) struct LocalInputs<'m> {
    pub seats: Seats,
    /// How many of their inputs the relay has filled.
    pub fills: u32,
    pub delay: InputDelay,
    layout: Layout,
    /// The inputs for the next frame, then those that were last sent, then a [`Latch`] for each seat.
    inputs: Table<'m, u8>,
    /// The first frame that has not been given.
    next: Frame,
    played: Played,
}

impl<'m> LocalInputs<'m> {
    const fn len(layout: Layout) -> usize {
        let input_len = layout.input_bytes as usize;
        layout.seats as usize * (2 * input_len + Latch::bytes(input_len))
    }

    pub(super) const fn memory(layout: Layout) -> usize {
        table_bytes::<u8>(Self::len(layout))
    }

    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Option<Self> {
        let layout = config.local_layout();
        let (inputs, input_len) = (arena.take(Self::len(layout))?, usize::from(layout.input_bytes));
        let (seats, delay, played) = (Seats::NONE, InputDelay::new(config), Played::Never);
        let mut inputs = Self { seats, fills: 0, delay, layout, inputs, next: Frame(0), played };
        for local in 0..layout.seats {
            Latch::init(inputs.latch_bytes(local), input_len, config.room.neutral, config.buttons);
        }
        Some(inputs)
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

    fn has_played(&self) -> bool {
        self.played != Played::Never
    }

    /// The first frame without our inputs.
    pub(super) fn next_frame(&self) -> Frame {
        self.next
    }

    pub(super) fn count_fills(&mut self, filled: Seats) {
        if self.has_played() {
            self.fills = self.fills.wrapping_add((filled.len() - filled.without(self.seats).len()).into());
        }
    }

    pub(super) fn seat(&self, local: u8) -> Option<u8> {
        self.seats.iter().nth(local.into())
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

    /// Readies the seats for another match.
    pub(super) fn begin_game(&mut self) {
        self.played = Played::Never;
    }

    pub(super) fn on_entered(&mut self, room: &RoomState<'_>) {
        if !self.has_played() {
            (self.next, self.played) = (self.settled(room), Played::Entered);
        }
    }

    /// The first frame for which the log has none of our inputs.
    fn settled(&self, room: &RoomState<'_>) -> Frame {
        room.next(self.seats.iter().next().unwrap_or(u8::MAX))
    }

    /// Sends inputs for every frame up to `head` and the delay.
    /// Returns `false` if the timeline must release frames first.
    pub(super) fn send(&mut self, head: Frame, timeline: &mut Timeline<'_>, link: &mut Link<'_>) -> bool {
        let room = &timeline.room;
        let end = (head + self.delay.frames(room.params.window())).up_to(room.last_frame());
        if self.next >= end {
            return true;
        }
        // Frames that were filled are skipped, but for the newest: it shows the relay that we are back.
        let mut frame = self.next.max(self.settled(room).min(end - 1));
        let all = Seats::first(self.layout.seats);
        let (input_len, inputs_len) = (usize::from(self.layout.input_bytes), self.inputs_len());
        let mut latches = &mut self.inputs[..];
        let (Some(current), Some(sent)) =
            (latches.split_off_mut(..inputs_len), latches.split_off_mut(..inputs_len))
        else {
            return true;
        };
        while frame < end {
            if !timeline.has_space_for_frame(frame) {
                return false;
            }
            // An input that waited for space would be stale by the time it went.
            if link.remaining() < SEEK_BYTES + self.layout.record_bytes() {
                break;
            }
            for local in 0..usize::from(self.layout.seats) {
                if let Some(latch) = Latch::of(row_mut(latches, local, Latch::bytes(input_len)), input_len) {
                    assign(row_mut(current, local, input_len), latch.take());
                }
            }
            let is_queued = link.push(|out| {
                if self.played != Played::Sending || self.next != frame {
                    ClientMessage::Seek(frame).write(out);
                }
                Inputs::write(
                    out,
                    self.layout,
                    Advance { taken: all, advance: all, filled: Seats::NONE },
                    sent,
                    current,
                );
            });
            debug_assert!(is_queued);
            assign(sent, current);
            for (local, seat) in self.seats.iter().enumerate() {
                timeline.expect_input(frame, seat, row(current, local, input_len));
            }
            frame += 1;
            (self.next, self.played) = (frame, Played::Sending);
        }
        true
    }

    pub(super) fn send_command(
        &mut self,
        (local, bytes): (u8, &[u8]),
        is_live: bool,
        timeline: &mut Timeline<'_>,
        link: &mut Link<'_>,
    ) -> Result<(), CallError> {
        let room = &timeline.room;
        if local >= self.layout.seats {
            return Err(CallError::NotFound);
        } else if COMMAND_OVERHEAD + bytes.len() > room.params.max_command_entry() {
            return Err(CallError::Length);
        }
        let frame = self.next.max(self.settled(room));
        if !is_live || !room.is_started() || room.last_frame().is_some_and(|last| frame >= last) {
            return Err(CallError::NotNow);
        }
        let command = Command { seat: self.seat(local), bytes };
        if !timeline.may_send(command) || !link.send(ClientMessage::Command { local, bytes }) {
            return Err(CallError::Full);
        }
        timeline.expect_command(frame, command);
        Ok(())
    }
}

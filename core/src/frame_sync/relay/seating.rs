//! Each seat's input on its way into the log, and how long the seat has been filled.

use bytemuck::{Pod, Zeroable};

use crate::frame_sync::config::RoomConfig;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::RoomState;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::inputs::{Advance, Inputs, assign};
use crate::mem::{Arena, Table, copy, row, row_mut, table_bytes};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Seat {
    /// Fills in a row.
    fills: u32,
    /// Fills since the player last showed that it is keeping up.
    idle: u32,
    /// The frame after the one that the last player left on.
    free_from: Frame,
    /// The offset in the log just past its player's join.
    joined_at: u32,
}

pub(super) struct Seating<'m> {
    seats: Table<'m, Seat>,
    /// Each seat's input as its player last sent it, taken or not.
    given: Table<'m, u8>,
    /// At most one input for each seat, gathered so that a tick's inputs share a record.
    staged_inputs: Table<'m, u8>,
    staged: Seats,
    staged_fills: Seats,
    /// Seats whose players were lost with the last host, or wait for a snapshot since.
    pub absent: Seats,
    /// The held mask, then the neutral input.
    fill_rule: Table<'m, u8>,
    hold_frames: u32,
    input_len: u8,
    tick_hz: u8,
}

impl<'m> Seating<'m> {
    pub(super) const fn memory(params: &RoomParams) -> usize {
        table_bytes::<Seat>(params.seat_count())
            + 2 * table_bytes::<u8>(params.inputs_len())
            + table_bytes::<u8>(2 * params.input_len())
    }

    pub(super) fn new(arena: &mut Arena<'m>, room: &RoomConfig<'_>, first: Frame) -> Self {
        let params = room.params();
        let mut fill_rule = arena.table(2 * params.input_len());
        let (held, neutral) = fill_rule.split_at_mut_checked(params.input_len()).unwrap_or_default();
        held.fill(u8::MAX);
        copy(held, room.held);
        copy(neutral, room.neutral);
        let mut seats = arena.table(params.seat_count());
        seats.fill(Seat { free_from: first, ..Seat::zeroed() });
        Self {
            seats,
            given: arena.table(params.inputs_len()),
            staged_inputs: arena.table(params.inputs_len()),
            staged: Seats::NONE,
            staged_fills: Seats::NONE,
            absent: Seats::NONE,
            fill_rule,
            hold_frames: room.frames(room.hold_time),
            input_len: room.input_bytes,
            tick_hz: room.tick_hz,
        }
    }

    /// Whether a seat has been filled for a second, after which it is filled right up to the relay's frame so
    /// that it stops deepening everyone's rollbacks.
    pub(super) fn is_idle(&self, seat: u8) -> bool {
        self.absent.contains(seat)
            || self.seats.get(usize::from(seat)).is_some_and(|seat| seat.idle >= u32::from(self.tick_hz))
    }

    pub(super) fn note_absent(&mut self, seats: Seats) {
        self.absent = self.absent.with(seats);
    }

    /// Empties every seat. Its connection's changes still count from its last inputs.
    pub(super) fn reset(&mut self, first: Frame) {
        self.seats.fill(Seat { free_from: first, ..Seat::zeroed() });
        [self.staged, self.staged_fills, self.absent] = [Seats::NONE; 3];
    }

    pub(super) fn is_staged(&self, seat: u8) -> bool {
        self.staged.contains(seat)
    }

    pub(super) fn staged(&self) -> Seats {
        self.staged
    }

    pub(super) fn has_staged(&self) -> bool {
        !self.staged.is_empty()
    }

    pub(super) fn has_staged_fills(&self) -> bool {
        !self.staged_fills.is_empty()
    }

    /// Readies seats for a new connection, whose changes count from zeros.
    pub(super) fn forget_given(&mut self, seats: Seats) {
        for seat in seats.iter() {
            row_mut(&mut self.given, seat.into(), self.input_len.into()).fill(0);
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn note_given(&mut self, seats: Seats, inputs: &Inputs<'_>) {
        inputs.apply(&mut self.given, self.input_len.into(), |local| {
            seats.iter().nth(local.into()).unwrap_or(u8::MAX)
        });
    }

    pub(super) fn note_active(&mut self, seat: u8) {
        self.absent.set(seat, false);
        if let Some(seat) = self.seats.get_mut(usize::from(seat)) {
            seat.idle = 0;
        }
    }

    pub(super) fn stage_given(&mut self, seat: u8) {
        let (index, len) = (usize::from(seat), usize::from(self.input_len));
        assign(row_mut(&mut self.staged_inputs, index, len), row(&self.given, index, len));
        self.staged.set(seat, true);
        self.absent.set(seat, false);
        if let Some(seat) = self.seats.get_mut(index) {
            (seat.fills, seat.idle) = (0, 0);
        }
    }

    pub(super) fn stage_fill(&mut self, seat: u8, room: &RoomState<'_>) {
        let (Some(state), len) = (self.seats.get_mut(usize::from(seat)), usize::from(self.input_len)) else {
            return;
        };
        let is_held = state.fills < self.hold_frames && !room.newcomers.contains(seat);
        let rule = row(&self.fill_rule, 0, len).iter().zip(row(&self.fill_rule, 1, len));
        let bytes = row_mut(&mut self.staged_inputs, seat.into(), len).iter_mut().zip(room.input(seat));
        for ((byte, last), (&held, neutral)) in bytes.zip(rule) {
            let held = if is_held { held } else { 0 };
            *byte = last & held | neutral & !held;
        }
        (state.fills, state.idle) = (state.fills.saturating_add(1), state.idle.saturating_add(1));
        self.staged.set(seat, true);
        self.staged_fills.set(seat, true);
    }

    /// The seats of the next record, if it has any.
    pub(super) fn take_staged(&mut self, taken: Seats) -> Option<Advance> {
        let (advance, filled) = (core::mem::take(&mut self.staged), core::mem::take(&mut self.staged_fills));
        (!advance.is_empty()).then_some(Advance { taken, advance, filled })
    }

    pub(super) fn staged_inputs(&self) -> &[u8] {
        &self.staged_inputs
    }

    pub(super) fn note_join(&mut self, seat: u8, joined_at: u32) {
        if let Some(seat) = self.seats.get_mut(usize::from(seat)) {
            seat.joined_at = joined_at;
        }
    }

    pub(super) fn joined_at(&self, seat: u8) -> Option<u32> {
        self.seats.get(usize::from(seat)).map(|seat| seat.joined_at)
    }

    pub(super) fn free_from(&self, seat: u8) -> Option<Frame> {
        self.seats.get(usize::from(seat)).map(|seat| seat.free_from)
    }

    pub(super) fn vacate(&mut self, seat: u8, free_from: Frame) {
        self.absent.set(seat, false);
        if let Some(seat) = self.seats.get_mut(usize::from(seat)) {
            *seat = Seat { free_from, ..Seat::zeroed() };
        }
    }
}

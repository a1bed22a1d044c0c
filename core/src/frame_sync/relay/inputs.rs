//! Making inputs final: taking them in time, or filling them in.

use super::room::Room;
use super::seating::Seating;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::wire::inputs::{Advance, Inputs, assign};
use crate::frame_sync::wire::record::Record;
use crate::mem::{row, row_mut};

impl Room<'_> {
    /// A seat's first frame without an input.
    pub(super) fn open_frame(&self, seat: u8) -> Frame {
        self.ledger.next(seat) + u32::from(self.seating.staged.contains(seat))
    }

    /// Whether a seat has been filled for a second, after which it is filled right up to the relay's frame so
    /// that it stops deepening everyone's rollbacks.
    pub(super) fn is_idle(&self, seat: u8) -> bool {
        self.seating
            .seats
            .get(usize::from(seat))
            .is_some_and(|seat| seat.idle >= u32::from(self.ledger.shape.tick_hz))
    }

    /// Takes one frame of a connection's inputs. Gives `false` if it is too early and must wait.
    pub(super) fn take_inputs(&mut self, seats: Seats, frame: Frame, inputs: &Inputs<'_>) -> bool {
        let (window, input_len) = (self.ledger.shape.window(), self.ledger.shape.input_len());
        let is_early = frame >= self.frame + window;
        // While the game is halted, waiting would hold up the order that resumes it.
        if is_early && !self.is_halted() {
            return false;
        }
        inputs.apply(&mut self.seating.given, input_len, |local| {
            seats.iter().nth(local.into()).unwrap_or(u8::MAX)
        });
        // A frame that is about half a wrap behind the relay's would seem to be ahead of the seat's.
        let is_void = is_early || frame - self.frame < i32::MIN / 2;
        if is_void || !self.ledger.is_started() || self.ledger.last_frame().is_some_and(|last| frame >= last)
        {
            return true;
        }
        for seat in seats.iter() {
            while self.open_frame(seat) < frame && self.fill(seat) {}
            let is_taken = self.open_frame(seat) == frame && self.stage(seat, false);
            let Seating { seats, given, staged_inputs, .. } = &mut self.seating;
            let Some(state) = seats.get_mut(usize::from(seat)) else { continue };
            if is_taken {
                assign(row_mut(staged_inputs, seat.into(), input_len), row(given, seat.into(), input_len));
                state.fills = 0;
            }
            // Waiting for an input that is taken would lock out a player whose seat is filled ahead of it.
            if is_taken || frame + window > self.frame {
                state.idle = 0;
            }
        }
        true
    }

    /// Fills every input that is a window overdue. `count` is the relay's frame, were it not halted.
    pub(super) fn fill_overdue(&mut self, count: Frame) {
        let deadline = (count + 1 - self.ledger.shape.window()).up_to(self.ledger.stop());
        // Only a seat whose last input was a fill can be idle.
        if self.ledger.sealed >= deadline && self.ledger.filled.with(self.seating.staged_fills).is_empty() {
            return;
        }
        let mut filled_any = self.ledger.is_started();
        while core::mem::take(&mut filled_any) {
            for seat in self.ledger.taken.iter() {
                if self.open_frame(seat) < if self.is_idle(seat) { self.frame } else { deadline } {
                    filled_any |= self.fill(seat);
                }
            }
        }
    }

    /// Makes up a seat's next input. Gives `false` if the log is closed.
    pub(super) fn fill(&mut self, seat: u8) -> bool {
        if !self.stage(seat, true) {
            return false;
        }
        let input_len = self.ledger.shape.input_len();
        let Seating { seats, staged_inputs, fill_rule, hold_frames, .. } = &mut self.seating;
        let Some(state) = seats.get_mut(usize::from(seat)) else { return false };
        let is_held = state.fills < *hold_frames && !self.ledger.newcomers.contains(seat);
        let rule = row(fill_rule, 0, input_len).iter().zip(row(fill_rule, 1, input_len));
        let bytes = row_mut(staged_inputs, seat.into(), input_len).iter_mut().zip(self.ledger.input(seat));
        for ((byte, last), (&held, neutral)) in bytes.zip(rule) {
            let held = if is_held { held } else { 0 };
            *byte = last & held | neutral & !held;
        }
        (state.fills, state.idle) = (state.fills.saturating_add(1), state.idle.saturating_add(1));
        true
    }

    /// Claims the seat's place in the next record, for the caller to put the input in.
    fn stage(&mut self, seat: u8, is_fill: bool) -> bool {
        if self.seating.staged.contains(seat) {
            self.flush_inputs();
        }
        let is_open = !self.is_over && self.ledger.taken.contains(seat);
        self.seating.staged.set(seat, is_open);
        self.seating.staged_fills.set(seat, is_open && is_fill);
        is_open
    }

    pub(super) fn flush_inputs(&mut self) {
        let advance = core::mem::take(&mut self.seating.staged);
        let filled = core::mem::take(&mut self.seating.staged_fills);
        if advance.is_empty() || !self.make_room() {
            return;
        }
        let Self { store, ledger, seating, .. } = self;
        let (layout, seats) = (ledger.layout(), Advance { taken: ledger.taken, advance, filled });
        let written =
            store.append(|out| Inputs::write(out, layout, seats, ledger.inputs(), &seating.staged_inputs));
        // Reading it back keeps this ledger the same as every client's by construction.
        let mut place = None;
        let record = Record::read_into(&mut place, written, layout).ok();
        let applied = record.and_then(|(record, _)| ledger.apply(record, |_, _, _, _| {}));
        debug_assert!(applied.is_some(), "{record:?} cannot follow the log");
    }
}

//! This client's lead over the relay's clock, computed from its own path and the other players'.

use super::timings::{MARGIN_MICROS, Timings};
use crate::features::{ADAPTIVE, MIGRATION};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::timing::{Span, Timing};
use crate::mem::Arena;
use crate::time::Estimate;

/// The lead allows for this much jitter at most.
const MAX_JITTER_MICROS: u32 = 40_000;
const MAX_ROUND_TRIP_MICROS: u32 = 8_000_000;
/// On a shared channel, how far apart the players' turns are. All together they take at most half a tick.
const TURN_MICROS: u32 = 3000;

pub(super) struct Lead<'m> {
    pub timings: [Timings<'m>; ADAPTIVE as usize],
    /// On a shared channel, this client's place in the order of sending.
    pub turn: Option<u8>,
}

/// How long a packet takes one way, but for the slowest few.
pub(super) fn transit_micros(clock: &Estimate) -> i32 {
    (clock.best_round_trip_micros.min(MAX_ROUND_TRIP_MICROS) / 2 + clock.jitter_micros.min(MAX_JITTER_MICROS))
        as i32
}

/// How far ahead of the relay's clock inputs must leave, to be in time.
pub(super) fn path_micros(clock: &Estimate) -> i32 {
    transit_micros(clock) + MARGIN_MICROS
}

impl<'m> Lead<'m> {
    pub(super) const fn memory(seats: u8) -> usize {
        if ADAPTIVE { Timings::memory(seats) } else { 0 }
    }

    pub(super) fn new(arena: &mut Arena<'m>, seats: u8, shares_medium: bool) -> Self {
        Self {
            timings: core::array::from_fn(|_| Timings::new(arena, seats)),
            turn: shares_medium.then_some(0),
        }
    }

    /// Forgets all seats but those that are `taken`.
    pub(super) fn keep(&mut self, taken: Seats) {
        self.timings.iter_mut().for_each(|timings| timings.keep(taken));
    }

    /// A radio has next to no delay. There the lead sets each player's turn, so it must not follow what pings measure.
    fn turn_micros(&self, params: &RoomParams) -> Option<i32> {
        let turn = self.turn.filter(|_| MIGRATION)?;
        let spacing = TURN_MICROS.min(params.tick.micros() / (2 * u32::from(params.seats)).max(1));
        Some(((u32::from(turn) + 1) * spacing) as i32)
    }

    /// Notes that the relay is a new one.
    pub(super) fn reconnect(&mut self, seats: Seats) {
        self.timings.iter_mut().for_each(Timings::reconnect);
        if MIGRATION {
            self.turn = self.turn.and(seats.lowest().or(self.turn));
        }
    }

    /// How far ahead of the relay's clock this client's inputs leave.
    pub(super) fn input_micros(&self, clock: &Estimate, params: &RoomParams) -> i32 {
        self.turn_micros(params).unwrap_or_else(|| {
            let path = path_micros(clock);
            let fair = self.timings.first().map_or(path, |it| it.fair_lead_micros(path, clock));
            // The relay takes an input at most a window early.
            if fair > path {
                fair.min(path + (params.window() * params.tick.micros() / 2) as i32)
            } else {
                path
            }
        })
    }

    pub(super) fn own(&self, clock: &Estimate, params: &RoomParams, game_lead_micros: i32) -> Timing {
        Timing {
            round_trip: Span::new(clock.round_trip_micros.min(MAX_ROUND_TRIP_MICROS) as i32),
            path: Span::new(self.turn_micros(params).unwrap_or(path_micros(clock))),
            input_lead: Span::new(self.input_micros(clock, params)),
            game_lead: Span::new(game_lead_micros),
        }
    }
}

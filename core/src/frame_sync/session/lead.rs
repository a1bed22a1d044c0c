//! How far this client runs ahead of the relay's clock, which follows from its own path and the other players'.
//!
//! With only its own path's lead, a player predicts its own round trip, and one who hosts predicts nothing. So of two
//! players both take the longer lead. In a larger room that would let one distant player drag all the rest, so there only
//! a player at the relay runs further ahead, until it predicts as much as the median guest.

use super::link::Link;
use crate::features::MIGRATION;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::message::ClientMessage;
use crate::frame_sync::wire::timing::{Span, Timing};
use crate::mem::{Arena, Table, table_bytes};
use crate::time::{Duration, Estimate};

/// Inputs aim to reach the relay this long before their frame, plus the jitter up to `MAX_JITTER`.
const MARGIN_MICROS: i32 = 2000;
const MAX_JITTER: Duration = Duration::from_millis(40);
/// A relay in the game's own loop answers within a rendered frame.
const HOST_ROUND_TRIP: Duration = Duration::from_millis(20);
const REPORT_MICROS: u32 = 1_000_000;
/// On a shared channel, how far apart the players' turns are. All together they take at most half a tick.
const TURN_MICROS: u32 = 3000;

/// The other connections with players, and their median path.
#[derive(Clone, Copy)]
enum Others {
    One(Span),
    Several(Span),
}

pub(super) struct Lead<'m> {
    /// As each seat's connection last reported it.
    timings: Table<'m, Timing>,
    reported: Seats,
    /// The first seat of each other connection.
    firsts: Seats,
    others: Others,
    /// On a shared channel, this client's place in the order of sending.
    pub turn: Option<u8>,
    sent: Timing,
    /// The time since then.
    sent_micros: u32,
}

fn micros(span: Duration) -> i32 {
    span.as_micros().min(8_000_000) as i32
}

/// How long a packet takes one way, but for the slowest few.
pub(super) fn transit_micros(clock: &Estimate) -> i32 {
    micros(clock.best_round_trip()) / 2 + micros(clock.jitter().min(MAX_JITTER))
}

/// How far ahead of the relay's clock inputs must leave, to be in time.
pub(super) fn path_micros(clock: &Estimate) -> i32 {
    transit_micros(clock) + MARGIN_MICROS
}

impl<'m> Lead<'m> {
    pub(super) const fn memory(seats: u8) -> usize {
        table_bytes::<Timing>(seats as usize)
    }

    pub(super) fn new(arena: &mut Arena<'m>, seats: u8, shares_medium: bool) -> Self {
        Self {
            timings: arena.table(seats.into()),
            reported: Seats::NONE,
            firsts: Seats::NONE,
            others: Others::One(Span::default()),
            turn: shares_medium.then_some(0),
            sent: Timing::default(),
            sent_micros: REPORT_MICROS,
        }
    }

    /// That of another connection's seat.
    pub(super) fn timing(&self, seat: u8) -> Option<Timing> {
        self.timings.get(usize::from(seat)).copied().filter(|_| self.reported.contains(seat))
    }

    /// Takes another connection's report.
    pub(super) fn note(&mut self, seats: Seats, timing: Timing) {
        for seat in seats.iter() {
            self.timings.get_mut(usize::from(seat)).into_iter().for_each(|place| *place = timing);
        }
        self.reported = self.reported.with(seats);
        self.firsts = self.firsts.without(seats).with(Seats::only(seats.iter().next().unwrap_or(u8::MAX)));
        self.keep(self.reported);
    }

    /// Forgets all seats but those that are `taken`.
    pub(super) fn keep(&mut self, taken: Seats) {
        (self.reported, self.firsts) = (self.reported.among(taken), self.firsts.among(taken));
        let count = usize::from(self.firsts.len());
        let paths = || self.firsts.iter().filter_map(|seat| self.timing(seat)).map(|timing| timing.path);
        let covers_half = |&path: &Span| 2 * paths().filter(|&other| other <= path).count() >= count;
        let median = paths().filter(covers_half).min().unwrap_or_default();
        self.others = if count > 1 { Others::Several(median) } else { Others::One(median) };
    }

    /// A radio has next to no delay. There the lead sets each player's turn, so it must not follow what pings measure.
    fn own_path_micros(&self, clock: &Estimate, params: &RoomParams) -> i32 {
        let Some(turn) = self.turn.filter(|_| MIGRATION) else { return path_micros(clock) };
        let spacing = TURN_MICROS.min(params.tick.micros() / (2 * u32::from(params.seats)).max(1));
        ((u32::from(turn) + 1) * spacing) as i32
    }

    /// Notes that the relay is a new one, which has had no report.
    pub(super) fn reconnect(&mut self, seats: Seats) {
        (self.sent, self.sent_micros) = (Timing::default(), REPORT_MICROS);
        self.turn = self.turn.and(seats.lowest().or(self.turn));
    }

    /// How far ahead of the relay's clock this client's inputs leave.
    pub(super) fn input_micros(&self, clock: &Estimate, params: &RoomParams) -> i32 {
        let path = self.own_path_micros(clock, params);
        let fair = match self.others {
            _ if MIGRATION && self.turn.is_some() => path,
            Others::One(other) => other.micros(),
            Others::Several(median)
                if median.micros() >= 2 * path && clock.best_round_trip() <= HOST_ROUND_TRIP =>
            {
                2 * median.micros() - path
            }
            Others::Several(_) => path,
        };
        // The relay takes an input at most a window early.
        fair.min(path + (params.window() * params.tick.micros() / 2) as i32).max(path)
    }

    /// How long after this client's inputs leave the last of the others' come. `direct` gives a direct path's transit.
    pub(super) fn lag_micros(&self, own: Timing, direct: impl Fn(u8) -> Option<i32>) -> u32 {
        let lag = |seat| {
            let other = self.timing(seat)?;
            let by_relay = own.path.micros() + other.path.micros() - 2 * MARGIN_MICROS;
            let transit = direct(seat).map_or(by_relay, |direct| direct.min(by_relay));
            Some(own.input_lead.micros() - other.input_lead.micros() + transit)
        };
        self.firsts.iter().filter_map(lag).fold(0, i32::max).unsigned_abs()
    }

    /// Lets `micros` pass.
    pub(super) fn is_report_due(&mut self, micros: u32) -> bool {
        self.sent_micros += micros;
        self.sent_micros >= REPORT_MICROS
    }

    /// Tells the others of a change. Reports wait while the outbox is filling, so that they leave its space to inputs.
    pub(super) fn report(&mut self, own: Timing, link: &mut Link<'_>) {
        let is_new = self.sent == Timing::default() || own.differs_from(self.sent);
        if is_new && link.is_mostly_free() && link.send(ClientMessage::Timing(own)) {
            self.sent = own;
        }
        self.sent_micros = 0;
    }

    pub(super) fn own(&self, clock: &Estimate, params: &RoomParams, game_lead_micros: i32) -> Timing {
        Timing {
            round_trip: Span::new(micros(clock.round_trip())),
            path: Span::new(self.own_path_micros(clock, params)),
            input_lead: Span::new(self.input_micros(clock, params)),
            game_lead: Span::new(game_lead_micros),
        }
    }
}

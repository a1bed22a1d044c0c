//! What the players tell each other of their paths, so that all predict about as much.
//!
//! With only its own path's lead, a player predicts its own round trip, and one who hosts predicts nothing. So of two
//! players both take the longer lead. In a larger room that would let one distant player drag all the rest, so there only
//! a player at the relay runs further ahead, until it predicts as much as the median guest.

use super::link::Link;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::wire::message::ClientMessage;
use crate::frame_sync::wire::timing::{Span, Timing};
use crate::mem::{Arena, Table, table_bytes};
use crate::time::Estimate;

/// A relay in the game's own loop answers within a rendered frame.
const HOST_ROUND_TRIP_MICROS: u32 = 20_000;
/// Inputs aim to reach the relay this long before their frame.
pub(super) const MARGIN_MICROS: i32 = 2000;
const REPORT_MICROS: u32 = 1_000_000;

/// The other connections with players, and their median path.
#[derive(Clone, Copy)]
enum Others {
    One(Span),
    Several(Span),
}

pub(super) struct Timings<'m> {
    /// As each seat's connection last reported it.
    timings: Table<'m, Timing>,
    reported: Seats,
    /// The first seat of each other connection.
    firsts: Seats,
    others: Others,
    sent: Timing,
    /// The time since then.
    sent_micros: u32,
}

impl<'m> Timings<'m> {
    pub(super) const fn memory(seats: u8) -> usize {
        table_bytes::<Timing>(seats as usize)
    }

    pub(super) fn new(arena: &mut Arena<'m>, seats: u8) -> Self {
        Self {
            timings: arena.table(seats.into()),
            reported: Seats::NONE,
            firsts: Seats::NONE,
            others: Others::One(Span::default()),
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
        self.firsts = self.firsts.without(seats).with(Seats::only(seats.lowest().unwrap_or(u8::MAX)));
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

    /// Notes that the relay is a new one, which has had no report.
    pub(super) fn reconnect(&mut self) {
        (self.sent, self.sent_micros) = (Timing::default(), REPORT_MICROS);
    }

    /// The lead that is fair to the others, for a client that needs `path`.
    pub(super) fn fair_lead_micros(&self, path: i32, clock: &Estimate) -> i32 {
        match self.others {
            Others::One(other) => other.micros(),
            Others::Several(median)
                if median.micros() >= 2 * path && clock.best_round_trip_micros <= HOST_ROUND_TRIP_MICROS =>
            {
                2 * median.micros() - path
            }
            Others::Several(_) => path,
        }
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
}

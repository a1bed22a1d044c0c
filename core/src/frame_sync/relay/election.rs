//! An heir's count of who has sent a hello, who has reported, and who has the longest log.

use super::log::Log;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::log::Directory;
use crate::frame_sync::wire::ParseError;
use crate::frame_sync::wire::migration::{Claim, Position, Report, Term};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, table_bytes};

/// A player who is connecting repeats its hello well within this time.
const HELLO_MICROS: u32 = 300_000;

/// On what grounds an heir calls a term.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grounds {
    Majority,
    /// The last host has handed over.
    Invitation,
    /// There has been no majority for the room's timeout. Those who are left go on without the others.
    Timeout,
}

/// The player whose log is being fetched, and the offset up to which it has been applied.
#[derive(Clone, Copy)]
struct Fetch {
    seat: u8,
    applied: u32,
}

pub(super) struct Election<'m> {
    reports: Table<'m, Report>,
    pub reported: Seats,
    /// Who has sent a hello in this span of [`HELLO_MICROS`], and in the last.
    hellos: [Seats; 2],
    span_micros: u32,
    promised: Term,
    /// The heir's own grounds, short of a majority.
    pub own_grounds: Option<Grounds>,
    pub called: Option<(Term, Grounds)>,
    fetch: Option<Fetch>,
    pub has_failed: bool,
    /// An earlier election from a log of this term could not fetch a later one. This heir must not draw players away from its owner.
    pub behind_in: Option<Term>,
}

impl<'m> Election<'m> {
    pub(super) const fn memory(seats: u8) -> usize {
        table_bytes::<Report>(seats as usize)
    }

    pub(super) fn new(arena: &mut Arena<'m>, seats: u8) -> Self {
        Self {
            reports: arena.table(seats.into()),
            reported: Seats::NONE,
            hellos: [Seats::NONE; 2],
            span_micros: 0,
            promised: Term::default(),
            own_grounds: None,
            called: None,
            fetch: None,
            has_failed: false,
            behind_in: None,
        }
    }

    /// Starts over, from a log of `term`.
    pub(super) fn begin(&mut self, term: Term) {
        self.behind_in = self.behind_in.filter(|&failed| failed == term);
        (self.reported, self.hellos, self.promised) = (Seats::NONE, [Seats::NONE; 2], term);
        (self.own_grounds, self.called, self.fetch, self.has_failed) = (None, None, None, false);
    }

    pub(super) fn pass_time(&mut self, micros: u32) {
        self.span_micros += micros;
        if self.span_micros >= HELLO_MICROS {
            (self.hellos, self.span_micros) = ([Seats::NONE, self.hellos[0]], 0);
        }
    }

    /// Counts a hello, and says whether to let its sender in. Nobody leaves its old relay before there is a majority.
    pub(super) fn count_hello(
        &mut self,
        (seat, own): (u8, u8),
        claim: Claim,
        directory: &Directory<'_>,
    ) -> bool {
        if seat == own {
            let by_timeout = claim.is_stranded.then_some(Grounds::Timeout);
            self.own_grounds = claim.is_invited.then_some(Grounds::Invitation).or(by_timeout);
        }
        // Once nobody has had a host for so long, an earlier one is a player like any other, and may have the longest log.
        let is_voter = directory.guests().contains(seat) || claim.is_stranded;
        if self.called.is_none() && is_voter {
            self.hellos[0].set(seat, true);
            self.promised = self.promised.max(claim.promised);
            let hellos = self.hellos[0].with(self.hellos[1]);
            let grounds = is_majority(hellos, directory).then_some(Grounds::Majority).or(self.own_grounds);
            // An invited heir needs nobody's vote, so one that a majority has chosen meanwhile must outrank it.
            let count = if grounds == Some(Grounds::Majority) { 2 } else { 1 };
            self.called =
                grounds.filter(|_| hellos.contains(own)).map(|it| (self.promised.after(count, own), it));
        }
        self.called.is_some_and(|(term, grounds)| {
            is_voter && claim.promised <= term && (grounds != Grounds::Timeout || claim.is_stranded)
        })
    }

    /// Without a majority, any one player may have the only copy of some durable frames, so the heir seeks them all out.
    pub(super) fn is_gathering(&self) -> bool {
        matches!(self.called, Some((_, Grounds::Timeout))) && self.behind_in.is_none()
    }

    pub(super) fn note_report(&mut self, seat: u8, report: Report) {
        self.reports.get_mut(usize::from(seat)).into_iter().for_each(|place| *place = report);
        self.reported.set(seat, true);
    }

    pub(super) fn report(&self, seat: u8) -> Option<Report> {
        self.reports.get(usize::from(seat)).copied().filter(|_| self.reported.contains(seat))
    }

    /// Whether those who have reported are enough to begin the term with.
    pub(super) fn has_quorum(&self, directory: &Directory<'_>) -> bool {
        self.called.is_some_and(|(term, grounds)| {
            let is_enough = grounds != Grounds::Majority
                || self.own_grounds == Some(Grounds::Invitation)
                || is_majority(self.reported, directory);
            if directory.is_clustered() {
                // A node has no report of its own, and does without any only if it has given up on them.
                return is_enough && (!self.reported.is_empty() || self.own_grounds.is_some());
            }
            let heirs = if grounds == Grounds::Timeout { directory.listed } else { directory.guests() };
            is_enough && self.reported.among(heirs).contains(term.seat())
        })
    }

    /// The player whose log goes further than ours, which ends at `own`, and is to be fetched next.
    pub(super) fn donor(&mut self, own: Position) -> Option<u8> {
        if self.fetch.is_none() {
            let reports = self.reported.iter().filter_map(|seat| Some((seat, self.report(seat)?.position())));
            let best = reports.reduce(|a, b| if b.1 > a.1 { b } else { a }).filter(|&(_, best)| best > own);
            self.fetch = best.map(|(seat, _)| Fetch { seat, applied: own.offset });
        }
        self.fetch.map(|fetch| fetch.seat)
    }

    pub(super) fn is_fetching(&self) -> bool {
        self.fetch.is_some()
    }

    pub(super) fn is_fetching_from(&self, seat: u8) -> bool {
        self.fetch.is_some_and(|fetch| fetch.seat == seat)
    }

    /// Takes more of the donor's log. None at all means that ours is not the start of it, or is too short.
    pub(super) fn extend(
        &mut self,
        seat: u8,
        bytes: &[u8],
        log: &mut Log<'_>,
        directory: &mut Directory<'_>,
    ) {
        let (Some(report), Some(fetch)) =
            (self.report(seat), self.fetch.as_mut().filter(|it| it.seat == seat))
        else {
            return;
        };
        self.has_failed |= bytes.is_empty() || !log.store.extend(bytes);
        while !self.has_failed {
            let rest = log.store.log_from(fetch.applied).unwrap_or_default();
            let (record, len) = match Record::read(rest, log.room.layout()) {
                Err(ParseError::Incomplete) => break,
                Err(ParseError::Malformed) => return self.has_failed = true,
                Ok(read) => read,
            };
            self.has_failed = log.room.follow(&record).is_none();
            directory.apply(&record);
            if let Record::Term { term, .. } = record {
                log.store.begin_term(term, fetch.applied);
            }
            fetch.applied = fetch.applied.wrapping_add(len as u32);
        }
        if fetch.applied == report.offset {
            self.has_failed |= log.store.lineage().is_none_or(|it| it.end != report.position());
            self.fetch = None;
        }
    }
}

/// A lone guest cannot tell whether it is the host that is gone, so it is no majority. In a cluster the lease tells.
pub(super) fn is_majority(seats: Seats, directory: &Directory<'_>) -> bool {
    let (count, guests) = (seats.among(directory.guests()).len(), directory.guests().len());
    (count >= 2 || directory.is_clustered()) && 2 * count > guests
}

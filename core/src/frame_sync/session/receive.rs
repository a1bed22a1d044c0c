//! Reads the stream from the relay, which is the opening, the snapshot and then the log, and tells the parts of each record.

use super::checkpoints::{Checkpoints, report_desync};
use super::lobby::Lobby;
use super::recorder::Recorder;
use super::rollback::LoadState;
use super::{Session, State};
use crate::codec::Reader;
use crate::features::MIGRATION;
use crate::frame_sync::error::CloseReason;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::wire::record::Record;
use crate::frame_sync::wire::{self, Item, ParseError};
use crate::mem::clamped;
use crate::net::Segment;
use crate::time::Instant;

impl Session<'_> {
    #[inline(always)]
    pub(super) fn handle_segment(&mut self, now: Instant, segment: Segment<'_>, is_at_end: bool) {
        let end = self.link.inbox.end();
        if let Some(new) = self.link.inbox.in_order(segment) {
            let len = self.read_records(new);
            self.link.inbox.skip(len);
        }
        // Reading makes space, so a segment may be larger than the inbox.
        while !self.link.inbox.ends_with(segment)
            && self.link.inbox.store(segment, &mut self.link.inbox_bytes)
        {
            self.read_inbox();
        }
        if is_at_end || self.link.inbox.end() != end {
            self.link.is_at_end = is_at_end && self.link.inbox.ends_with(segment);
        }
        self.link.answer_in_turn(now, self.ticker.lead.turn.unwrap_or(0), self.ticker.pacer.usual_micros);
    }

    /// Says whether it has read anything.
    #[inline(never)]
    pub(super) fn read_inbox(&mut self) -> bool {
        let bytes = core::mem::take(&mut self.link.inbox_bytes);
        let len = self.read_records(self.link.inbox.unread(&bytes));
        self.link.inbox.consume(len);
        if self.link.inbox.len() == bytes.len() && !self.is_blocked {
            // No record is so long.
            self.close(CloseReason::BadLog);
        }
        self.link.inbox_bytes = bytes;
        len > 0
    }

    /// Reads records until they run out or the timeline is full, and gives their length.
    #[inline(never)]
    fn read_records(&mut self, stream: &[u8]) -> usize {
        let mut taken = 0;
        self.is_blocked = false;
        while let Some(rest @ [_, ..]) = stream.get(taken..)
            && !self.state.is_closed()
        {
            match self.read_record(rest) {
                Ok(Some(len)) => taken += len,
                Ok(None) => {
                    self.is_blocked = true;
                    break;
                }
                Err(ParseError::Incomplete) => break,
                Err(ParseError::Malformed) => self.close(CloseReason::BadLog),
            }
        }
        taken
    }

    /// Gives the length of the first record, or `None` if it has to wait.
    #[inline(always)]
    fn read_record(&mut self, stream: &[u8]) -> Result<Option<usize>, ParseError> {
        if let LoadState::Downloading(_) = self.rollback.load_state() {
            return self.rollback.download(stream).map(Some).ok_or(ParseError::Malformed);
        }
        let (item, len) = wire::split(stream, self.rollback.room().layout())?;
        let is_taken = match item {
            Item::Inputs(_) if !self.rollback.is_reading_log() => None,
            Item::Inputs(_) if !self.rollback.timeline.has_space_for_inputs() => Some(false),
            Item::Inputs(inputs) => self.rollback.timeline.advance(&inputs).map(|()| {
                if let (Some(hooks), Some(migration)) = (self.hooks(), self.migration_mut()) {
                    (hooks.on_record)(migration, &Record::Inputs(inputs), clamped(stream, 0, len));
                }
                self.inputs.count_fills(inputs.filled);
                true
            }),
            Item::Other { kind, body } => self.read_other(kind, body, clamped(stream, 0, len)),
        };
        Ok(is_taken.ok_or(ParseError::Malformed)?.then_some(len))
    }

    /// Takes any record but inputs, unless it has to wait, and says which. `None` if it makes no sense.
    #[inline(never)]
    fn read_other(&mut self, kind: u8, body: Reader<'_>, bytes: &[u8]) -> Option<bool> {
        // Borrowed where it was returned, since a move would copy it piece by piece.
        let record = &Record::read_body(kind, body);
        let (record, is_open) = (record.as_ref()?, self.rollback.is_reading_log());
        let holds_verdicts = self.recorder().is_some_and(|recorder| recorder.owes_checkpoint);
        match record {
            Record::Begin(body) if !is_open => return self.open(body).map(|()| true),
            Record::Settings(_) | Record::Unknown => {}
            _ if !is_open => return None,
            Record::Verdict { .. } if holds_verdicts => return Some(false),
            _ if !self.rollback.timeline.has_space_for(record) => return Some(false),
            &Record::Clock(clock) => {
                let room = self.rollback.room();
                if room.clock.time_of(clock.frame, room.params.tick) != clock.at {
                    self.ticker.pacer.seek();
                }
            }
            _ => {}
        }
        self.rollback.timeline.apply(record)?;
        if let (Some(hooks), Some(migration), true) = (self.hooks(), self.migration_mut(), is_open) {
            (hooks.on_record)(migration, record, bytes);
        }
        self.follow(record);
        Some(true)
    }

    /// Takes the body of a begin record, if its room fits.
    #[inline(never)]
    fn open(&mut self, body: &[u8]) -> Option<()> {
        let opening = self.rollback.timeline.begin(body)?;
        (self.rollback.room().params.state_bytes as usize <= self.rollback.saves.slot_bytes())
            .then_some(())?;
        debug!("opening at frame {:?}", opening.frame);
        self.hooks().into_iter().for_each(|hooks| (hooks.on_opening)(self, opening.start));
        let Self { rollback, checkpoints, events, .. } = self;
        let is_reload = rollback.open(opening);
        if !is_reload {
            *checkpoints = Checkpoints::default();
            self.lobby.fill_with(Lobby::default);
            self.recorder.iter_mut().flatten().for_each(|recorder| *recorder = Recorder::default());
            self.inputs.begin_game();
        }
        (events.roster, events.reloaded) = (true, is_reload.then_some(opening.frame));
        checkpoints.open(opening.frame, is_reload, rollback.room());
        self.ticker.pacer.open(opening.frame, is_reload);
        self.ticker.lead.keep(rollback.room().taken);
        Some(())
    }

    /// Does what a record means for this client, beyond the timeline.
    #[inline(never)]
    fn follow(&mut self, record: &Record<'_>) {
        let (is_live, me) = (self.state.is_live(), self.link.me);
        let Self { link, rollback, checkpoints, events, lobby, .. } = self;
        match *record {
            Record::Join { .. } | Record::Lobby { .. } | Record::Rematch { .. } | Record::Member(_) => {
                events.roster = true
            }
            Record::Leave { seat, .. } => {
                events.roster = true;
                lobby.iter_mut().for_each(|lobby| lobby.on_leave(seat));
                self.ticker.lead.keep(rollback.room().taken);
                // A leave that is read again after a reload may be of the seat's earlier player.
                self.direct
                    .iter_mut()
                    .flatten()
                    .filter(|_| is_live)
                    .for_each(|it| it.close(Seats::only(seat)));
            }
            Record::Timing(seats, timing) => {
                self.ticker
                    .lead
                    .timings
                    .iter_mut()
                    .for_each(|it| it.note(seats.without(self.inputs.seats), timing));
            }
            Record::Settings(_) => {
                events.roster = true;
                lobby.iter_mut().for_each(|lobby| lobby.on_settings(rollback.room()));
            }
            Record::Clock(_) => lobby.iter_mut().for_each(Lobby::on_clock),
            Record::Term { .. } => {
                lobby.iter_mut().for_each(Lobby::on_clock);
                self.ticker.pacer.seek();
            }
            Record::Handover { .. } if self.migration.iter().flatten().next().is_none() => {
                self.close(CloseReason::RelayStopped)
            }
            Record::Handover { .. } => link.hurry(),
            Record::Entered(who) if who == me && MIGRATION && link.is_gated => {
                self.hooks().into_iter().for_each(|hooks| (hooks.follow_new_relay)(self))
            }
            Record::Entered(who)
                if who == me && matches!(self.state, State::Joining | State::EnterRequested) =>
            {
                info!("entered at frame {:?}", rollback.room().complete);
                self.inputs.on_entered(rollback.room());
                self.migration.iter_mut().flatten().for_each(|it| it.on_entered(self.inputs.seats.lowest()));
                self.state = if let State::Joining = self.state { State::EnteredEarly } else { State::Live };
            }
            Record::Verdict { frame, digest } => {
                let is_news = checkpoints.handle_verdict(frame, digest, rollback, link, events);
                if is_news {
                    self.recorder().into_iter().for_each(|recorder| recorder.owes_checkpoint = true);
                    self.offer_snapshot();
                }
            }
            // A joiner reads of old ties too, which are no news to it.
            Record::Tie { frame } if is_live => report_desync(frame, false, &mut rollback.saves, events),
            Record::Dissent { frame, who, is_tie, .. } if who == me => {
                checkpoints.handle_dissent(frame, !is_tie, rollback, events)
            }
            Record::Dissent { frame, seats, is_tie: false, .. } if is_live && !seats.is_empty() => {
                for outvoted in &mut events.outvoted {
                    let earlier = outvoted.filter(|it| it.0 == frame).map_or(Seats::NONE, |it| it.1);
                    *outvoted = Some((frame, earlier.with(seats)));
                }
            }
            Record::Upload { frame, who, serial } => {
                checkpoints.begin_upload(frame, (who == me).then_some(serial), rollback, link)
            }
            Record::UploadOver => checkpoints.end_upload(&mut rollback.saves, link),
            _ => {}
        }
    }
}

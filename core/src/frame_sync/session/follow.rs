//! Reading the stream from the relay: the opening, the snapshot, then the log.

use super::checkpoints::Reload;
use super::saves::Purpose;
use super::{Session, Stage};
use crate::auth::Digest;
use crate::frame_sync::error::CloseReason;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::Opening;
use crate::frame_sync::traffic::bump;
use crate::frame_sync::wire::Unread;
use crate::frame_sync::wire::packet::Piece;
use crate::frame_sync::wire::record::{Record, Who};
use crate::mem::{copy, part_mut};

/// What a record means for this client, beyond the timeline.
enum Effect {
    None,
    Open(Opening),
    Filled(u8),
    Roster,
    Leave(u8),
    Settings,
    Clock { has_moved: bool },
    Entered(Who),
    Verdict(Frame, Option<Digest>),
    Tie(Frame),
    Dissent(Frame, Who, bool),
    Upload(Frame, Who, u8),
    UploadOver,
}

impl Session<'_> {
    pub(super) fn handle_piece(&mut self, piece: Piece<'_>, at_end: bool) {
        let mut grew = false;
        // Reading makes room, so a piece may be larger than the inbox.
        while self.channel.inbox.store(&mut self.channel.inbox_bytes, piece) {
            grew = true;
            self.read_log();
            if self.channel.inbox.ends_with(piece) {
                break;
            }
        }
        if at_end || grew {
            self.channel.at_end = at_end && self.channel.inbox.ends_with(piece);
        }
    }

    /// Forgets the old stream, because the relay has begun a new one from its snapshot.
    pub(super) fn restart_stream(&mut self) {
        self.who.turn = self.who.turn.wrapping_add(1);
        (self.stage, self.is_live, self.is_blocked) = (Stage::Awaiting, false, false);
        (self.checkpoints.reload, self.checkpoints.owes_vote) = (Reload::No, false);
        self.seats.step_out();
        self.requests.on_restart();
        self.saves.clear();
        self.end_upload();
        if let Some(kept) = self.saves.kept.as_mut().filter(|kept| kept.purpose == Purpose::Vote) {
            kept.purpose = Purpose::Spare;
        }
    }

    /// Reads records until the inbox runs out or the timeline is full.
    pub(super) fn read_log(&mut self) {
        self.is_blocked = false;
        while self.closed.is_none() && !self.channel.inbox.is_empty() {
            match self.read_next() {
                Ok(true) => {}
                Ok(false) => return self.is_blocked = true,
                Err(Unread::Incomplete) => return,
                Err(Unread::Malformed) => return self.close(CloseReason::BadLog),
            }
        }
    }

    /// Gives `false` if the next record has to wait.
    fn read_next(&mut self) -> Result<bool, Unread> {
        let unread = self.channel.inbox.unread(&self.channel.inbox_bytes);
        if let Stage::Downloading { slot, received, len } = self.stage {
            let space = part_mut(self.saves.buffer(slot), received as usize, (len - received) as usize);
            let count = copy(space, unread);
            self.channel.inbox.consume(count);
            self.download(slot, received + count as u32, len);
            return Ok(true);
        }
        let mut place = None;
        let (record, len) = match Record::read_into(&mut place, unread, self.timeline.ledger.layout()) {
            Ok((record, len)) => (record, *len),
            Err(_) if unread.len() == self.channel.inbox_bytes.len() => return Err(Unread::Malformed),
            Err(why) => return Err(why),
        };
        let effect =
            if self.stage == Stage::Awaiting && !matches!(record, Record::Settings(_) | Record::Unknown) {
                let Record::Begin(body) = record else { return Err(Unread::Malformed) };
                let opening = self.timeline.begin(body).ok_or(Unread::Malformed)?;
                let fits = self.timeline.ledger.shape.state_bytes as usize <= self.saves.slot_bytes();
                fits.then_some(Effect::Open(opening)).ok_or(Unread::Malformed)?
            } else {
                let waits_for_tape = matches!(record, Record::Verdict { .. }) && self.tape.is_behind();
                if waits_for_tape || !self.timeline.has_room_for(record) {
                    return Ok(false);
                }
                let effect = self.effect_of(record);
                self.timeline.apply(record).ok_or(Unread::Malformed)?;
                effect
            };
        self.channel.inbox.consume(len);
        self.take_effect(effect);
        Ok(true)
    }

    fn effect_of(&self, record: &Record<'_>) -> Effect {
        match *record {
            Record::Inputs(inputs) if inputs.filled.is_empty() => Effect::None,
            Record::Inputs(inputs) => {
                Effect::Filled(inputs.filled.len() - inputs.filled.without(self.seats.own).len())
            }
            Record::Join { .. } | Record::Lobby { .. } => Effect::Roster,
            Record::Leave { seat, .. } => Effect::Leave(seat),
            Record::Settings(_) => Effect::Settings,
            Record::Clock(clock) => {
                let (old, tick_hz) = (self.timeline.ledger.clock, self.timeline.ledger.shape.tick_hz);
                Effect::Clock { has_moved: old.time_of(clock.frame, tick_hz) != clock.at }
            }
            Record::Entered(who) => Effect::Entered(who),
            Record::Verdict { frame, digest } => Effect::Verdict(frame, digest),
            Record::Tie { frame } => Effect::Tie(frame),
            Record::Dissent { frame, who, is_tie } => Effect::Dissent(frame, who, is_tie),
            Record::Upload { frame, who, serial } => Effect::Upload(frame, who, serial),
            Record::UploadOver => Effect::UploadOver,
            _ => Effect::None,
        }
    }

    fn take_effect(&mut self, effect: Effect) {
        match effect {
            Effect::Open(opening) => self.open(opening),
            Effect::Filled(count) if self.seats.has_played() => {
                self.counters.filled_inputs = self.counters.filled_inputs.wrapping_add(count.into());
            }
            Effect::Roster => self.news.roster = true,
            Effect::Leave(seat) => {
                self.news.roster = true;
                self.requests.on_leave(seat);
            }
            Effect::Settings => {
                self.news.roster = true;
                self.requests.on_settings(&self.timeline.ledger);
            }
            Effect::Clock { has_moved } => {
                self.requests.on_clock();
                if has_moved {
                    self.pacer.seek();
                }
            }
            Effect::Entered(who) if who == self.who => {
                info!("entered at frame {:?}", self.timeline.ledger.sealed);
                self.seats.step_in(&self.timeline.ledger);
                self.is_live = true;
            }
            Effect::Verdict(frame, digest) => self.handle_verdict(frame, digest),
            // A joiner reads of old ties too, which are no news to it.
            Effect::Tie(frame) if self.is_live => self.report_desync(frame, false),
            Effect::Dissent(frame, who, is_tie) if who == self.who => self.handle_dissent(frame, !is_tie),
            Effect::Upload(frame, who, serial) => {
                self.checkpoints.uploading = true;
                if who == self.who {
                    self.begin_upload(frame, serial);
                }
            }
            Effect::UploadOver => self.end_upload(),
            _ => {}
        }
    }

    fn open(&mut self, Opening { frame, state_len }: Opening) {
        debug!("opening at frame {:?}", frame);
        if self.progress.is_open {
            bump(&mut self.counters.resyncs);
            (self.news.reloaded, self.news.reloaded_at) = (true, frame);
        } else {
            (self.pacer.head, self.checkpoints.decided) = (frame, frame);
        }
        self.progress.open(frame);
        self.pacer.head = self.pacer.head.max(frame);
        self.pacer.seek();
        self.checkpoints.decided = self.checkpoints.decided.max(frame);
        self.checkpoints.next = frame + self.timeline.ledger.shape.checkpoint;
        self.checkpoints.last_is_digested = false;
        self.news.roster = true;
        self.stage = Stage::Starting(None);
        if let Some(len) = state_len
            && let Some(slot) = self.saves.claim()
        {
            self.download(slot, 0, len);
        }
    }

    fn download(&mut self, slot: u8, received: u32, len: u32) {
        self.stage = Stage::Downloading { slot, received, len };
        if received == len {
            self.saves.store(slot, self.timeline.floor(), len);
            self.stage = Stage::Starting(Some(slot));
        }
    }
}

//! Closing the ballots on checkpoints, and acting on the outcome.

use super::ballots::{Ballot, Count, Vote};
use super::connection::{Connection, flag};
use super::event::RelayEvent;
use super::room::Room;
use super::ties::Remedy;
use super::upload::Upload;
use crate::auth::Digest;
use crate::frame_sync::error::{EndReason, LeaveReason};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::Ending;
use crate::frame_sync::wire::record::Record;

/// After this many ballots in a row without its vote, a majority no longer waits for a connection.
const MISSED_VOTES: u16 = 2;

impl Room<'_> {
    pub(super) fn tend_checkpoints(&mut self, ticks: u32) {
        self.ballots.age(ticks);
        self.open_ballots();
        // Two verdicts a tick outpace the ballots, and bound the events that a call can make.
        for _ in 0..2 {
            let Some((index, ballot)) = self.ballots.oldest().filter(|_| !self.is_over) else { break };
            let is_done = match ballot.count() {
                Count::Agreed(_) => {
                    self.is_overdue(&ballot)
                        || !self.peers().any(|peer| self.awaits(peer, index, ballot.frame))
                }
                Count::Tie => self.break_tie(index, ballot.frame),
                Count::Waiting => self.press_for_votes(&ballot),
            };
            if !is_done {
                break;
            }
            self.close_oldest();
        }
    }

    pub(super) fn open_ballots(&mut self) {
        while let Some(frame) = self.ballots.next.map(|next| next.up_to(self.ledger.last_frame()))
            && frame <= self.ledger.playable()
            && !self.is_over
        {
            if self.ballots.is_full() {
                if self.has_reported_enough() {
                    break;
                }
                self.close_oldest();
            }
            self.ballots.open(frame);
            self.ballots.next =
                (self.ledger.last_frame() != Some(frame)).then(|| frame + self.ledger.shape.checkpoint);
        }
    }

    pub(super) fn cast_vote(&mut self, peer: u8, frame: Frame, digest: Digest, held: Option<u32>) {
        let Some(voter) = self.connection(peer) else { return };
        voter.missed_votes = 0;
        let is_trusted = voter.has(flag::TRUSTED);
        let held = held.filter(|&len| len <= self.ledger.shape.state_bytes);
        let agreed = self.ballots.cast(peer, frame, (digest, held), &self.connections);
        if agreed.is_some_and(|agreed| agreed != digest) {
            // A trusted client that came after the verdict has its way at the next checkpoint.
            let outvoted = if is_trusted { Seats::NONE } else { self.overrule(peer, frame, false) };
            self.report(RelayEvent::Desync { frame, outvoted, is_tie: false });
        }
    }

    fn is_overdue(&self, ballot: &Ballot) -> bool {
        u32::from(ballot.age_ticks) >= self.ledger.shape.patience()
    }

    /// Whether a connection's vote is missing and likely to come. A dissenter is repaired sooner if its vote is in time.
    fn awaits(&self, peer: u8, index: usize, frame: Frame) -> bool {
        let mut voters = self.connections.iter().zip(self.ballots.votes(index));
        voters.nth(peer.into()).is_some_and(|(voter, vote)| {
            vote.digest().is_none()
                && voter.is_reading()
                && voter.has(flag::SEATED | flag::TRUSTED)
                && !voter.has(flag::DISSENTING | flag::LOADING)
                && frame > voter.votes_after
                && voter.missed_votes < MISSED_VOTES
                && !voter.seats.iter().any(|seat| self.is_idle(seat))
        })
    }

    /// Each open connection that has voted on a ballot, with its digest and the length of the state if it keeps that.
    fn votes(&self, index: usize) -> impl Iterator<Item = (u8, &Connection, Digest, Option<u32>)> {
        self.open().filter_map(move |(peer, voter)| {
            let vote = self.ballots.votes(index).get(usize::from(peer))?;
            Some((peer, voter, vote.digest()?, vote.held()))
        })
    }

    /// Deals with a ballot that lacks votes, and says whether to give up on it.
    fn press_for_votes(&mut self, ballot: &Ballot) -> bool {
        let shape = self.ledger.shape;
        let role =
            if self.open().any(|(_, it)| it.has(flag::TRUSTED)) { flag::TRUSTED } else { flag::SEATED };
        // By then the silent have timed out, and those who remain have had their time to vote.
        let last_wait = (shape.timeout + shape.patience()).min(u16::MAX.into());
        if self.ballots.has_result()
            || !self.open().any(|(_, it)| it.has(role))
            || (self.ballots.is_at_last() && u32::from(ballot.age_ticks) >= last_wait)
        {
            return true;
        }
        let is_urgent = self.store.is_short() && self.upload.is_none() && self.is_overdue(ballot);
        if is_urgent && !self.has_reported_enough() {
            let has_voted = |peer| self.ballots.has_open_vote(peer);
            let silent = self.open().filter(|&(peer, it)| it.has(role) && !has_voted(peer));
            if let Some((peer, _)) = silent.max_by_key(|(_, it)| it.silent_ticks)
                && self.open().any(|(peer, it)| it.has(flag::SEATED) && has_voted(peer))
            {
                self.remove(peer, LeaveReason::TooSlow);
            }
        }
        false
    }

    /// Applies the next remedy for a tie, and says whether to give up on its ballot.
    fn break_tie(&mut self, index: usize, frame: Frame) -> bool {
        if self.upload.as_ref().is_some_and(|upload| upload.is_adoption) {
            return false;
        }
        match (self.ties.remedy(self.now), self.adoption(index, frame)) {
            (Remedy::Reload, _) => {
                self.announce_tie(frame);
                self.ties.note_reload();
                for peer in self.peers() {
                    if self.connection(peer).is_some_and(|it| it.has(flag::SEATED)) {
                        self.overrule(peer, frame, true);
                    }
                }
                self.ballots.reopen(None);
            }
            (Remedy::Adopt, Some(upload)) => {
                if self.may_upload() {
                    self.announce_tie(frame);
                    self.ties.note_adoption(self.now);
                    self.ballots.release(index, upload.peer);
                    self.begin_upload(upload);
                }
            }
            // A client keeps the state of one open checkpoint at a time, so a later ballot will have it.
            (Remedy::Adopt, None) if !self.ballots.is_at_last() => return true,
            (Remedy::Adopt | Remedy::End, _) => {
                self.announce_tie(frame);
                self.flush_inputs();
                self.abort(EndReason::Desync);
            }
        }
        false
    }

    fn announce_tie(&mut self, frame: Frame) {
        self.report(RelayEvent::Desync { frame, outvoted: Seats::NONE, is_tie: true });
        self.append(Record::Tie { frame });
    }

    /// The upload of the state that most players have, and of those the longest-standing player's.
    fn adoption(&self, index: usize, frame: Frame) -> Option<Upload> {
        let players = || self.votes(index).filter(|it| it.1.has(flag::SEATED));
        let support = |digest| players().filter(|other| other.2 == digest).count();
        let (peer, _, digest, held) = players().max_by_key(|it| (support(it.2), self.standing(it.1)))?;
        Some(Upload { is_adoption: true, ..Upload::new(peer, frame, digest, held?) })
    }

    fn close_oldest(&mut self) {
        let Some((index, ballot)) = self.ballots.oldest() else { return };
        for peer in self.peers() {
            let is_missed = self.awaits(peer, index, ballot.frame);
            if let Some(voter) = self.connection(peer) {
                voter.missed_votes += u16::from(is_missed);
                voter.votes_after = voter.votes_after.max(ballot.frame);
            }
        }
        let (frame, end) = (ballot.frame, self.ledger.end.filter(|_| self.ballots.is_at_last()));
        let digest = if let Count::Agreed(digest) = ballot.count() { Some(digest) } else { None };
        self.ballots.close_oldest();
        if let Some(digest) = digest {
            self.enforce(index, frame, digest, end.is_none());
        }
        self.append(Record::Verdict { frame, digest });
        if let Some((frame, reason)) = end {
            self.finish(Ending { frame, digest, reason });
        }
    }

    /// Asks for a snapshot if one is due, and tells the dissenters.
    fn enforce(&mut self, index: usize, frame: Frame, digest: Digest, may_upload: bool) {
        self.report(RelayEvent::Checkpoint { frame, digest });
        self.ties.note_agreement();
        if self.upload.take_if(|upload| upload.is_adoption).is_some() {
            self.append(Record::UploadOver);
        }
        let dissents = |vote: &Vote| vote.digest().is_some_and(|cast| cast != digest);
        let has_dissent = self.ballots.votes(index).iter().any(dissents);
        let is_due = frame >= self.store.current().frame + self.ledger.shape.snapshot;
        if may_upload && (is_due || has_dissent || self.store.is_pressed()) {
            let holders = self.votes(index).filter_map(|(peer, holder, cast, held)| {
                let is_fit =
                    cast == digest && holder.has(flag::SEATED | flag::TRUSTED) && holder.is_reading();
                Some((peer, holder, held.filter(|_| is_fit)?))
            });
            // The most reliable, then the one with the fastest link.
            let best = holders
                .min_by_key(|(_, it, _)| (it.failed_uploads, !it.throttle.ceiling(), !it.packet_bytes));
            if let Some((peer, _, len)) = best
                && self.may_upload()
            {
                self.begin_upload(Upload::new(peer, frame, digest, len));
            }
        }
        if has_dissent {
            let mut outvoted = Seats::NONE;
            for peer in self.peers() {
                if self.ballots.votes(index).get(usize::from(peer)).is_some_and(dissents) {
                    outvoted = outvoted.with(self.overrule(peer, frame, false));
                }
            }
            self.report(RelayEvent::Desync { frame, outvoted, is_tie: false });
        }
    }

    /// Tells a connection to reload, and returns its seats.
    fn overrule(&mut self, peer: u8, frame: Frame, is_tie: bool) -> Seats {
        self.ballots.withdraw(peer, false);
        self.ballots.recount_all(&self.connections);
        let Some(connection) = self.connection(peer) else { return Seats::NONE };
        connection.set(flag::DISSENTING, true);
        let (who, seats) = (connection.who(peer), connection.seats);
        self.append(Record::Dissent { frame, who, is_tie });
        seats
    }
}

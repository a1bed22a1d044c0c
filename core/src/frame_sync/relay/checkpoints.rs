//! Closes the ballots on checkpoints, and acts on the outcome.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::ballots::{Ballot, Ballots, Count};
use super::config::RelayConfig;
use super::context::Context;
use super::event::{PeerId, RelayEvent};
use super::log::Log;
use super::members::{Member, Members};
use super::readers::Reading;
use super::snapshots::{Offer, Snapshots};
use super::ties::{Remedy, Ties};
use crate::auth::Digest;
use crate::frame_sync::error::EndReason;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::Ending;
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, table_bytes};

/// After this many ballots in a row without its vote, a majority no longer waits for a connection.
const MISSED_VOTES: u8 = 2;

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
struct Voter {
    missed_votes: u8,
    /// Its votes do not count until it has reloaded.
    must_reload: bool,
}

pub(super) struct Checkpoints<'m> {
    ballots: Ballots<'m>,
    voters: Table<'m, Voter>,
    ties: Ties,
    pub snapshots: Snapshots<'m>,
}

impl<'m> Checkpoints<'m> {
    pub(super) const fn memory(config: &RelayConfig<'_>) -> usize {
        let voters = config.connections();
        Ballots::memory(&config.room.params(), voters)
            + table_bytes::<Voter>(voters)
            + Snapshots::memory(voters)
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>) -> Self {
        Self {
            ballots: Ballots::new(arena, &config.room.params(), config.connections(), config.first_frame),
            voters: arena.table(config.connections()),
            ties: Ties::new(!config.room.end_on_desync),
            snapshots: Snapshots::new(arena, config.connections()),
        }
    }

    /// Starts over, with the checkpoint after `decided`.
    pub(super) fn begin(&mut self, decided: Frame, log: &Log<'_>) {
        self.ballots.clear(decided + log.room.params.checkpoint);
        self.ties.forget();
        self.snapshots.forget();
    }

    /// Forgets a connection that has ended, or the one before a new one.
    pub(super) fn forget(&mut self, peer: u8, cx: &mut Context<'_, '_>) {
        self.on_restart(peer, cx);
        self.snapshots.set_failures(peer, 0);
        self.ballots.withdraw(peer, true);
        self.recount(cx.members);
    }

    /// Notes that a connection's stream begins again.
    pub(super) fn on_restart(&mut self, peer: u8, cx: &mut Context<'_, '_>) {
        self.snapshots.cancel(peer, cx.log);
        if let Some(voter) = self.voters.get_mut(usize::from(peer)) {
            *voter = Voter::zeroed();
        }
    }

    pub(super) fn recount(&mut self, members: &Members<'_>) {
        self.ballots.recount_all(members);
    }

    /// Gives `false` if the vote must wait for a later call.
    #[inline(never)]
    pub(super) fn vote(
        &mut self,
        peer: u8,
        (frame, digest, held): (Frame, Digest, Option<u32>),
        cx: &mut Context<'_, '_>,
    ) -> bool {
        self.open_ballots(cx);
        // Its own ballot may be among those that have yet to open.
        if cx.events.has_enough() {
            return false;
        }
        let Some(voter) = self.voters.get_mut(usize::from(peer)).filter(|voter| !voter.must_reload) else {
            return true;
        };
        voter.missed_votes = 0;
        let held = held.filter(|&len| len <= cx.log.room.params.state_bytes);
        if self.ballots.cast(peer, frame, (digest, held), cx.members).is_some_and(|agreed| agreed != digest) {
            // A trusted client that came after the verdict has its way at the next checkpoint.
            let is_trusted = cx.members.get(peer).is_some_and(|member| member.is_trusted);
            let outvoted = if is_trusted { Seats::NONE } else { self.force_resync(peer, frame, false, cx) };
            cx.events.report(RelayEvent::Desync { frame, outvoted, is_tie: false });
        }
        true
    }

    #[inline(never)]
    pub(super) fn tick(&mut self, ticks: u32, cx: &mut Context<'_, '_>) {
        self.ballots.age(ticks);
        self.open_ballots(cx);
        // Two verdicts a tick outpace the ballots, and bound the events that a call can make.
        for _ in 0..2 {
            let Some((index, ballot)) = self.ballots.oldest().filter(|_| !cx.log.is_closed) else { break };
            let is_done = match ballot.count() {
                Count::Agreed(_) => {
                    is_overdue(&ballot, cx) || !cx.members.slots().any(|peer| self.awaits(peer, index, cx))
                }
                Count::Tie => self.break_tie(index, ballot.frame, cx),
                Count::Waiting => self.is_hopeless(&ballot, cx),
            };
            if !is_done {
                break;
            }
            self.close_oldest(cx);
        }
        if !cx.log.is_closed
            && let Some(offer) = self.snapshots.tick(ticks, cx).filter(|offer| offer.is_adoption)
        {
            self.adopt(offer, cx);
        }
    }

    /// The voters who must leave, because the log cannot wait any longer for their votes.
    pub(super) fn silent<'a>(&'a self, cx: &'a Context<'_, '_>) -> impl Iterator<Item = u8> {
        let is_stuck = |(_, ballot)| is_overdue(&ballot, cx) && !self.ballots.has_result();
        let is_urgent = cx.log.store.is_short()
            && !cx.log.is_closed
            && self.snapshots.current().is_none()
            && self.ballots.oldest().is_some_and(is_stuck)
            && cx.members.seated().any(|(peer, _)| self.ballots.has_open_vote(peer));
        let voters = is_urgent.then(|| Ballots::voters(cx.members)).into_iter().flatten();
        voters.filter(|&peer| !self.ballots.has_open_vote(peer))
    }

    fn open_ballots(&mut self, cx: &mut Context<'_, '_>) {
        while let Some(frame) = self.ballots.next.map(|next| next.up_to(cx.log.room.last_frame()))
            && frame <= cx.log.room.playable()
            && !cx.log.is_closed
        {
            if self.ballots.is_full() {
                if cx.events.has_enough() {
                    break;
                }
                self.close_oldest(cx);
            }
            self.ballots.open(frame);
            self.ballots.next =
                (cx.log.room.last_frame() != Some(frame)).then(|| frame + cx.log.room.params.checkpoint);
        }
    }

    /// Whether a connection's vote is missing and likely to come. A dissenter is repaired sooner if its vote is in time.
    fn awaits(&self, peer: u8, index: usize, Context { log, members, .. }: &Context<'_, '_>) -> bool {
        let (Some(member), Some(voter)) = (members.get(peer), self.voters.get(usize::from(peer))) else {
            return false;
        };
        member.is_voter()
            && self.ballots.vote(index, peer).is_none()
            && !voter.must_reload
            && voter.missed_votes < MISSED_VOTES
            && log.store.reader(peer).state == Reading::Log
            // Nobody votes on the snapshot that it started from.
            && self.ballots.oldest().is_some_and(|(_, ballot)| ballot.frame > log.store.current().frame)
            && !member.seats.iter().any(|seat| log.seating.is_idle(seat))
    }

    /// Each member that has voted on a ballot, with its digest and the length of the state if it keeps that.
    fn votes<'a>(
        &'a self,
        index: usize,
        members: &'a Members<'_>,
    ) -> impl Iterator<Item = (u8, &'a Member, Digest, Option<u32>)> {
        members.iter().filter_map(move |(peer, member)| {
            self.ballots.vote(index, peer).map(|(digest, held)| (peer, member, digest, held))
        })
    }

    /// Whether to give up on a ballot that lacks votes.
    fn is_hopeless(&self, ballot: &Ballot, cx: &Context<'_, '_>) -> bool {
        // By then the silent have timed out, and those who remain have had their time to vote.
        let last_wait = (cx.log.room.params.timeout + cx.log.room.params.vote_timeout()).min(u16::MAX.into());
        self.ballots.has_result()
            || Ballots::voters(cx.members).next().is_none()
            || (self.ballots.is_at_last() && u32::from(ballot.age_ticks) >= last_wait)
    }

    /// Applies the next remedy for a tie, and says whether to give up on its ballot.
    fn break_tie(&mut self, index: usize, frame: Frame, cx: &mut Context<'_, '_>) -> bool {
        if self.snapshots.current().is_some_and(|offer| offer.is_adoption) {
            return false;
        }
        let adoption =
            self.adoption(index, frame, cx.members).filter(|_| cx.log.store.takes_snapshot_at(frame));
        if !cx.log.store.has_snapshot {
            // There is nothing to reload.
            self.ties.note_reload();
        }
        match (self.ties.remedy(cx.now), adoption) {
            (Remedy::Reload, _) => {
                announce_tie(frame, cx);
                self.ties.note_reload();
                for peer in cx.members.slots() {
                    if cx.members.get(peer).is_some_and(|member| member.is_seated) {
                        self.force_resync(peer, frame, true, cx);
                    }
                }
                self.ballots.reopen(None);
            }
            (Remedy::Adopt, Some(offer)) => {
                if self.snapshots.may_begin(cx.log) {
                    announce_tie(frame, cx);
                    self.ties.note_adoption(cx.now);
                    self.ballots.release(index, offer.peer);
                    self.snapshots.begin(offer, cx);
                }
            }
            // A client keeps the state of one open checkpoint at a time, so a later ballot will have it.
            (Remedy::Adopt, None) if !self.ballots.is_at_last() => return true,
            (Remedy::Adopt | Remedy::End, _) => {
                announce_tie(frame, cx);
                cx.log.abort(EndReason::Desync);
            }
        }
        false
    }

    /// The state that most players have, and of those the longest-standing player's.
    fn adoption(&self, index: usize, frame: Frame, members: &Members<'_>) -> Option<Offer> {
        let players = || self.votes(index, members).filter(|it| it.1.is_seated);
        let support = |digest| players().filter(|other| other.2 == digest).count();
        let (peer, _, digest, held) = players().max_by_key(|it| (support(it.2), members.standing(it.1)))?;
        Some(Offer { peer, frame, digest, len: held?, is_adoption: true })
    }

    /// Makes everyone load the new snapshot. That includes its sender, whose game may keep something that it does not save.
    fn adopt(&mut self, Offer { peer, frame, digest, .. }: Offer, cx: &mut Context<'_, '_>) {
        self.ties.note_agreement();
        self.ballots.reopen(Some((frame, digest)));
        self.voters.iter_mut().for_each(|voter| voter.must_reload = true);
        cx.members.slots().for_each(|peer| cx.log.store.stop_reader(peer));
        cx.events.report(RelayEvent::Adopted { frame, peer: PeerId(peer) });
    }

    fn close_oldest(&mut self, cx: &mut Context<'_, '_>) {
        let Some((index, ballot)) = self.ballots.oldest() else { return };
        for peer in cx.members.slots() {
            let is_missed = self.awaits(peer, index, cx);
            self.voters
                .get_mut(usize::from(peer))
                .into_iter()
                .for_each(|voter| voter.missed_votes += u8::from(is_missed));
        }
        let (frame, end) = (ballot.frame, cx.log.room.end.filter(|_| self.ballots.is_at_last()));
        let digest = if let Count::Agreed(digest) = ballot.count() { Some(digest) } else { None };
        self.ballots.close_oldest();
        if let Some(digest) = digest {
            self.enforce(index, (frame, digest), end.is_none(), cx);
        }
        cx.log.append(Record::Verdict { frame, digest: digest.as_ref() });
        if let Some((frame, reason)) = end {
            cx.log.close(Ending { frame, digest, reason });
        }
    }

    /// Asks for a snapshot if one is due, and tells the dissenters.
    fn enforce(
        &mut self,
        index: usize,
        (frame, digest): (Frame, Digest),
        may_upload: bool,
        cx: &mut Context<'_, '_>,
    ) {
        cx.events.report(RelayEvent::Checkpoint { frame, digest });
        self.ties.note_agreement();
        if self.snapshots.current().is_some_and(|offer| offer.is_adoption) {
            self.snapshots.end(cx.log);
        }
        let (store, has_dissent) = (&cx.log.store, self.votes(index, cx.members).any(|it| it.2 != digest));
        let is_due = frame >= store.current().frame + cx.log.room.params.snapshot
            || self.snapshots.is_doubted()
            || !store.has_snapshot;
        if may_upload && store.takes_snapshot_at(frame) && (is_due || has_dissent || store.needs_snapshot()) {
            let holders = self.votes(index, cx.members).filter_map(|(peer, holder, cast, held)| {
                let is_fit = cast == digest && holder.is_voter() && store.reader(peer).is_reading();
                Some((peer, holder, held.filter(|_| is_fit)?))
            });
            // The most reliable, then the one with the fastest link.
            let best =
                holders.min_by_key(|(peer, holder, _)| (self.snapshots.failures(*peer), !holder.link_speed));
            if let Some((peer, _, len)) = best
                && self.snapshots.may_begin(cx.log)
            {
                self.snapshots.begin(Offer { peer, frame, digest, len, is_adoption: false }, cx);
            }
        }
        if has_dissent {
            let mut outvoted = Seats::NONE;
            for peer in cx.members.slots() {
                if self.ballots.vote(index, peer).is_some_and(|(cast, _)| cast != digest) {
                    outvoted = outvoted.with(self.force_resync(peer, frame, false, cx));
                }
            }
            cx.events.report(RelayEvent::Desync { frame, outvoted, is_tie: false });
        }
    }

    /// Tells a connection to reload, and returns its seats.
    fn force_resync(&mut self, peer: u8, frame: Frame, is_tie: bool, cx: &mut Context<'_, '_>) -> Seats {
        self.ballots.withdraw(peer, false);
        self.recount(cx.members);
        let (Some(member), Some(voter)) = (cx.members.get(peer), self.voters.get_mut(usize::from(peer)))
        else {
            return Seats::NONE;
        };
        voter.must_reload = true;
        cx.log.append(Record::Dissent { frame, who: member.name(peer), is_tie, seats: member.seats });
        member.seats
    }
}

fn is_overdue(ballot: &Ballot, cx: &Context<'_, '_>) -> bool {
    u32::from(ballot.age_ticks) >= cx.log.room.params.vote_timeout()
}

fn announce_tie(frame: Frame, cx: &mut Context<'_, '_>) {
    cx.events.report(RelayEvent::Desync { frame, outvoted: Seats::NONE, is_tie: true });
    cx.log.append(Record::Tie { frame });
}

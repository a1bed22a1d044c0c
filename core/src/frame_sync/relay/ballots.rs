//! The latest checkpoints, and the votes on each.
//!
//! The voters are the trusted connections if there are any, and otherwise all seated players, silent or not.

use bytemuck::{Pod, Zeroable};

use super::connection::{Connection, flag};
use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::shape::Shape;
use crate::mem::{Arena, Table, table_bytes};

/// Where a ballot stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Count {
    /// More votes are needed.
    Waiting,
    /// Every player has voted, and no digest has a majority.
    Tie,
    Agreed(Digest),
}

const WAITING: u16 = 0;
const TIE: u16 = 1;
const AGREED: u16 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Ballot {
    pub frame: Frame,
    digest: Digest,
    pub age_ticks: u16,
    state: u16,
}

impl Ballot {
    pub(super) fn count(&self) -> Count {
        match self.state {
            TIE => Count::Tie,
            AGREED => Count::Agreed(self.digest),
            _ => Count::Waiting,
        }
    }

    fn set_count(&mut self, count: Count) {
        (self.state, self.digest) = match count {
            Count::Waiting => (WAITING, self.digest),
            Count::Tie => (TIE, self.digest),
            Count::Agreed(digest) => (AGREED, digest),
        };
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Vote {
    digest: Digest,
    /// 0 if there is no vote, 1 if the voter does not hold the state, and otherwise its length plus 2.
    held: u32,
}

impl Vote {
    pub(super) fn digest(&self) -> Option<Digest> {
        (self.held > 0).then_some(self.digest)
    }

    /// The length of the state, if the voter keeps it ready for upload.
    pub(super) fn held(&self) -> Option<u32> {
        self.held.checked_sub(2)
    }
}

/// A ring of the latest ballots. Closed ones stay a while, so that late votes are still checked.
pub(super) struct Ballots<'m> {
    ring: Table<'m, Ballot>,
    /// For each ballot, a place for each connection.
    votes: Table<'m, Vote>,
    voters: usize,
    oldest_open: usize,
    open_count: usize,
    /// The next regular checkpoint; `None` once the last has opened.
    pub next: Option<Frame>,
}

const fn ring_len(shape: &Shape) -> usize {
    shape.open_checkpoints() + 1
}

impl<'m> Ballots<'m> {
    pub(super) const fn memory(shape: &Shape, voters: usize) -> usize {
        table_bytes::<Ballot>(ring_len(shape)) + table_bytes::<Vote>(ring_len(shape) * voters)
    }

    pub(super) fn new(arena: &mut Arena<'m>, shape: &Shape, voters: usize, first: Frame) -> Option<Self> {
        let (ring, votes) = (arena.take(ring_len(shape))?, arena.take(ring_len(shape) * voters)?);
        Some(Self {
            ring,
            votes,
            voters,
            oldest_open: 0,
            open_count: 0,
            next: Some(first + shape.checkpoint),
        })
    }

    /// The places of the open ballots, oldest first.
    fn open_places(&self) -> impl Iterator<Item = usize> + use<> {
        (self.oldest_open..self.ring.len()).chain(0..self.oldest_open).take(self.open_count)
    }

    pub(super) fn oldest(&self) -> Option<(usize, Ballot)> {
        self.open_places().next().and_then(|index| Some((index, *self.ring.get(index)?)))
    }

    pub(super) fn is_full(&self) -> bool {
        self.open_count == self.ring.len()
    }

    /// Whether the oldest open ballot is on the game's last frame.
    pub(super) fn is_at_last(&self) -> bool {
        self.next.is_none() && self.open_count == 1
    }

    /// Whether any open ballot has all the votes that it needs.
    pub(super) fn has_result(&self) -> bool {
        self.open_places().any(|index| self.ring.get(index).is_some_and(|ballot| ballot.state != WAITING))
    }

    pub(super) fn has_open_vote(&self, peer: u8) -> bool {
        self.open_places().any(|index| self.votes(index).get(usize::from(peer)).is_some_and(|it| it.held > 0))
    }

    pub(super) fn votes(&self, index: usize) -> &[Vote] {
        self.votes.get(index * self.voters..(index + 1) * self.voters).unwrap_or_default()
    }

    fn votes_mut(&mut self, index: usize) -> &mut [Vote] {
        self.votes.get_mut(index * self.voters..(index + 1) * self.voters).unwrap_or_default()
    }

    pub(super) fn age(&mut self, ticks: u32) {
        for index in self.open_places() {
            if let Some(ballot) = self.ring.get_mut(index) {
                ballot.age_ticks = ballot.age_ticks.saturating_add(ticks as u16);
            }
        }
    }

    /// Opens a ballot in a ring that is not full.
    pub(super) fn open(&mut self, frame: Frame) {
        debug_assert!(!self.is_full());
        self.open_count += 1;
        if let Some(index) = self.open_places().last() {
            self.reset(index, frame);
        }
    }

    fn reset(&mut self, index: usize, frame: Frame) {
        if let Some(ballot) = self.ring.get_mut(index) {
            *ballot = Ballot { frame, ..Ballot::zeroed() };
        }
        self.votes_mut(index).iter_mut().for_each(|vote| vote.held = 0);
    }

    pub(super) fn close_oldest(&mut self) {
        self.oldest_open = if self.oldest_open + 1 < self.ring.len() { self.oldest_open + 1 } else { 0 };
        self.open_count = self.open_count.saturating_sub(1);
    }

    /// Starts every open ballot over, because all players will reload. `adopted` is the state that they will load.
    pub(super) fn reopen(&mut self, adopted: Option<(Frame, Digest)>) {
        for index in self.open_places() {
            let Some(&Ballot { frame, .. }) = self.ring.get(index) else { continue };
            self.reset(index, frame);
            if let (Some(ballot), Some((_, digest))) =
                (self.ring.get_mut(index), adopted.filter(|it| it.0 == frame))
            {
                ballot.set_count(Count::Agreed(digest));
            }
        }
    }

    /// Takes a connection's first vote on `frame`. Gives the agreed digest if that ballot has closed on one.
    pub(super) fn cast(
        &mut self,
        peer: u8,
        frame: Frame,
        (digest, held): (Digest, Option<u32>),
        connections: &[Connection],
    ) -> Option<Digest> {
        let open = self.open_places().find(|&index| self.ring.get(index).is_some_and(|it| it.frame == frame));
        let index =
            open.or_else(|| self.ring.iter().position(|it| it.state == AGREED && it.frame == frame))?;
        let vote = self.votes_mut(index).get_mut(usize::from(peer)).filter(|vote| vote.held == 0)?;
        *vote = Vote { digest, held: held.map_or(1, |len| len + 2) };
        if open.is_some() {
            self.recount(index, connections);
            return None;
        }
        self.ring.get(index).map(|ballot| ballot.digest)
    }

    /// Notes that a voter cannot be asked for its state again.
    pub(super) fn release(&mut self, index: usize, peer: u8) {
        if let Some(vote) = self.votes_mut(index).get_mut(usize::from(peer)) {
            vote.held = vote.held.min(1);
        }
    }

    /// Withdraws a connection's votes on the open ballots, or on all.
    pub(super) fn withdraw(&mut self, peer: u8, closed_too: bool) {
        let all = (self.oldest_open..self.ring.len()).chain(0..self.oldest_open);
        for index in all.take(if closed_too { usize::MAX } else { self.open_count }) {
            if let Some(vote) = self.votes_mut(index).get_mut(usize::from(peer)) {
                vote.held = 0;
            }
        }
    }

    /// Counts the open ballots again, after a change of voters.
    pub(super) fn recount_all(&mut self, connections: &[Connection]) {
        self.open_places().for_each(|index| self.recount(index, connections));
    }

    fn recount(&mut self, index: usize, connections: &[Connection]) {
        let Some(old) = self.ring.get(index).map(Ballot::count) else { return };
        let votes_of = |role| {
            let voters = self.votes(index).iter().zip(connections);
            voters.filter(move |(_, voter)| voter.has(role)).map(|(vote, _)| vote.digest())
        };
        let count = if let Some(digest) = votes_of(flag::TRUSTED).flatten().next() {
            Count::Agreed(digest)
        } else if let Count::Agreed(_) = old {
            // A majority stands even if its voters leave before the ballot closes.
            old
        } else if votes_of(flag::TRUSTED).next().is_some() {
            Count::Waiting
        } else {
            let (cast, voters) = (|| votes_of(flag::SEATED).flatten(), votes_of(flag::SEATED).count());
            match cast().find(|&digest| 2 * cast().filter(|&other| other == digest).count() > voters) {
                Some(digest) => Count::Agreed(digest),
                None if voters > 0 && cast().count() == voters => Count::Tie,
                None => Count::Waiting,
            }
        };
        if let Some(ballot) = self.ring.get_mut(index) {
            ballot.set_count(count);
        }
    }
}

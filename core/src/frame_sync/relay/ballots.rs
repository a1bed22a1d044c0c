//! The latest checkpoints, and the votes on each.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::members::Members;
use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::params::RoomParams;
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

/// A [`Count`] without its digest.
#[derive(Clone, Copy, Debug, PartialEq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(u16)]
enum State {
    Waiting = 0,
    Tie = 1,
    Agreed = 2,
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Ballot {
    pub frame: Frame,
    digest: Digest,
    pub age_ticks: u16,
    state: State,
}

impl Ballot {
    pub(super) fn count(&self) -> Count {
        match self.state {
            State::Tie => Count::Tie,
            State::Agreed => Count::Agreed(self.digest),
            State::Waiting => Count::Waiting,
        }
    }

    fn set_count(&mut self, count: Count) {
        match count {
            Count::Waiting => self.state = State::Waiting,
            Count::Tie => self.state = State::Tie,
            Count::Agreed(digest) => (self.state, self.digest) = (State::Agreed, digest),
        }
    }
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
struct Vote {
    digest: Digest,
    state_len: u32,
    is_cast: bool,
    /// The voter keeps the state ready for upload.
    is_held: bool,
    padding: [u8; 2],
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

const fn ring_len(params: &RoomParams) -> usize {
    params.open_checkpoints() + 1
}

impl<'m> Ballots<'m> {
    pub(super) const fn memory(params: &RoomParams, voters: usize) -> usize {
        table_bytes::<Ballot>(ring_len(params)) + table_bytes::<Vote>(ring_len(params) * voters)
    }

    pub(super) fn new(arena: &mut Arena<'m>, params: &RoomParams, voters: usize, first: Frame) -> Self {
        let (ring, votes) = (arena.table(ring_len(params)), arena.table(ring_len(params) * voters));
        Self { ring, votes, voters, oldest_open: 0, open_count: 0, next: Some(first + params.checkpoint) }
    }

    /// Forgets every ballot. `next` is the first checkpoint.
    pub(super) fn clear(&mut self, next: Frame) {
        self.ring.fill(Ballot::zeroed());
        (self.open_count, self.next) = (0, Some(next));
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
        self.open_places()
            .any(|index| self.ring.get(index).is_some_and(|ballot| ballot.state != State::Waiting))
    }

    pub(super) fn has_open_vote(&self, peer: u8) -> bool {
        self.open_places().any(|index| self.vote(index, peer).is_some())
    }

    /// The trusted connections if there are any, and otherwise all seated players, silent or not.
    pub(super) fn voters(members: &Members<'_>) -> impl Iterator<Item = u8> {
        let has_trusted = members.iter().any(|(_, member)| member.is_trusted);
        members
            .iter()
            .filter(move |(_, it)| if has_trusted { it.is_trusted } else { it.is_seated } && !it.is_stateless)
            .map(|(peer, _)| peer)
    }

    /// A connection's digest, and the length of the state if it keeps that.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn vote(&self, index: usize, peer: u8) -> Option<(Digest, Option<u32>)> {
        let vote = self.votes.get(index * self.voters + usize::from(peer)).filter(|vote| vote.is_cast)?;
        Some((vote.digest, vote.is_held.then_some(vote.state_len)))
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
        self.votes_mut(index).iter_mut().for_each(|vote| vote.is_cast = false);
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
        members: &Members<'_>,
    ) -> Option<Digest> {
        let open = self.open_places().find(|&index| self.ring.get(index).is_some_and(|it| it.frame == frame));
        let index =
            open.or_else(|| self.ring.iter().position(|it| it.state == State::Agreed && it.frame == frame))?;
        let vote = self.votes_mut(index).get_mut(usize::from(peer)).filter(|vote| !vote.is_cast)?;
        *vote = Vote {
            digest,
            state_len: held.unwrap_or(0),
            is_cast: true,
            is_held: held.is_some(),
            padding: [0; 2],
        };
        if open.is_some() {
            self.recount(index, members);
            return None;
        }
        self.ring.get(index).map(|ballot| ballot.digest)
    }

    /// Notes that a voter cannot be asked for its state again.
    pub(super) fn release(&mut self, index: usize, peer: u8) {
        if let Some(vote) = self.votes_mut(index).get_mut(usize::from(peer)) {
            vote.is_held = false;
        }
    }

    /// Withdraws a connection's votes on the open ballots, or on all.
    pub(super) fn withdraw(&mut self, peer: u8, closed_too: bool) {
        let all = (self.oldest_open..self.ring.len()).chain(0..self.oldest_open);
        for index in all.take(if closed_too { usize::MAX } else { self.open_count }) {
            if let Some(vote) = self.votes_mut(index).get_mut(usize::from(peer)) {
                vote.is_cast = false;
            }
        }
    }

    /// Counts the open ballots again, after a change of voters.
    pub(super) fn recount_all(&mut self, members: &Members<'_>) {
        self.open_places().for_each(|index| self.recount(index, members));
    }

    fn recount(&mut self, index: usize, members: &Members<'_>) {
        let Some(old) = self.ring.get(index).map(Ballot::count) else { return };
        let cast =
            || Self::voters(members).filter_map(|peer| self.vote(index, peer)).map(|(digest, _)| digest);
        let has_trusted = members.iter().any(|(_, member)| member.is_trusted);
        let count = match (cast().next(), old) {
            (Some(digest), _) if has_trusted => Count::Agreed(digest),
            // A majority stands even if its voters leave before the ballot closes.
            (_, Count::Agreed(_)) => return,
            (None, _) => Count::Waiting,
            (Some(_), _) => {
                let voters = Self::voters(members).count();
                match cast().find(|&digest| 2 * cast().filter(|&other| other == digest).count() > voters) {
                    Some(digest) => Count::Agreed(digest),
                    None if cast().count() == voters => Count::Tie,
                    None => Count::Waiting,
                }
            }
        };
        if let Some(ballot) = self.ring.get_mut(index) {
            ballot.set_count(count);
        }
    }
}

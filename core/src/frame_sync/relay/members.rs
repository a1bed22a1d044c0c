//! The room's members: one entry for each connection.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::requests::Requests;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::wire::record::PeerRef;
use crate::mem::{Arena, Table, table_bytes};
use crate::time::Duration;

/// A member's life. Each restart of its stream goes back to `Joining`.
#[derive(Clone, Copy, Debug, PartialEq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(u8)]
pub(super) enum Presence {
    Absent = 0,
    /// Catching up with the log. A spectator goes no further.
    Joining = 1,
    /// It waits until the log can take its entry.
    EnterRequested = 2,
    Entered = 3,
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Member {
    pub seats: Seats,
    /// The frame that its next inputs are for.
    pub input_frame: Frame,
    pub age_ticks: u32,
    /// Counts up with each join, to find the longest-standing player.
    pub seniority: u32,
    /// As of its latest packet.
    pub round_trip_micros: u32,
    pub link_speed: u32,
    pub requests: Requests,
    pub generation: u16,
    /// It waits for a snapshot that this relay does not have yet, so it cannot vote on one.
    pub is_stateless: bool,
    pub presence: Presence,
    /// Its seats are in the log.
    pub is_seated: bool,
    pub is_trusted: bool,
    /// It wrote the lobby's settings, so it knows them before the log tells it.
    pub is_author: bool,
    /// It is removed on a later tick, because the call that kicked it had made enough events.
    pub is_kicked: bool,
    /// A message waits in its inbox.
    pub is_blocked: bool,
    pub wants_direct: bool,
    pub wants_rematch: bool,
    /// It has found the snapshot to be wrong, and its stream begins again only from another.
    pub doubts_snapshot: bool,
}

impl Member {
    pub(super) fn new(seats: Seats, is_trusted: bool) -> Self {
        Self { seats, is_trusted, ..Self::zeroed() }
    }

    /// What a new connection takes over from this one.
    pub(super) fn resumed(&self) -> Self {
        let Self { seniority, is_seated, is_kicked, .. } = *self;
        Self { seniority, is_seated, is_kicked, ..Self::new(self.seats, self.is_trusted) }
    }

    pub(super) fn name(&self, peer: u8) -> PeerRef {
        PeerRef { peer, generation: self.generation }
    }

    pub(super) fn round_trip(&self) -> Duration {
        Duration::from_micros(self.round_trip_micros.into())
    }

    /// Whether its word on a state counts.
    pub(super) fn is_voter(&self) -> bool {
        self.is_seated || self.is_trusted
    }
}

pub(super) struct Members<'m> {
    table: Table<'m, Member>,
    /// How many slots have ever been used. They fill from the front.
    used: u8,
    joins: u32,
}

impl<'m> Members<'m> {
    pub(super) const fn memory(count: usize) -> usize {
        table_bytes::<Member>(count)
    }

    pub(super) fn new(arena: &mut Arena<'m>, count: usize) -> Self {
        Self { table: arena.table(count), used: 0, joins: 0 }
    }

    pub(super) fn capacity(&self) -> usize {
        self.table.len()
    }

    pub(super) fn slots(&self) -> core::ops::Range<u8> {
        0..self.used
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u8, &Member)> {
        self.slots().zip(self.table.iter()).filter(|(_, member)| member.presence != Presence::Absent)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (u8, &mut Member)> {
        self.slots().zip(self.table.iter_mut()).filter(|(_, member)| member.presence != Presence::Absent)
    }

    pub(super) fn seated(&self) -> impl Iterator<Item = (u8, &Member)> {
        self.iter().filter(|(_, member)| member.is_seated)
    }

    /// All the seats of the members that are wanted.
    pub(super) fn seats(&self, is_wanted: impl Fn(u8, &Member) -> bool) -> Seats {
        self.iter()
            .filter(|&(peer, it)| is_wanted(peer, it))
            .fold(Seats::NONE, |all, (_, it)| all.with(it.seats))
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn get(&self, peer: u8) -> Option<&Member> {
        self.table.get(usize::from(peer)).filter(|member| member.presence != Presence::Absent)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn get_mut(&mut self, peer: u8) -> Option<&mut Member> {
        self.table.get_mut(usize::from(peer)).filter(|member| member.presence != Presence::Absent)
    }

    pub(super) fn insert(&mut self, peer: u8, member: Member) {
        if let Some(place) = self.table.get_mut(usize::from(peer)) {
            (*place, self.used) = (Member { presence: Presence::Joining, ..member }, self.used.max(peer + 1));
        }
    }

    pub(super) fn remove(&mut self, peer: u8) -> Option<Member> {
        self.get_mut(peer).map(|member| core::mem::replace(member, Member::zeroed()))
    }

    pub(super) fn seat(&mut self, peer: u8) {
        self.joins = self.joins.wrapping_add(1);
        let seniority = self.joins;
        if let Some(member) = self.get_mut(peer) {
            // A rematch keeps the order.
            member.seniority = if member.seniority == 0 { seniority } else { member.seniority };
            member.is_seated = true;
        }
    }

    /// Whether a join's number is one of this room's, under any host. Each room counts from a random start.
    pub(super) fn has_counted(&self, join: u32) -> bool {
        (self.joins.wrapping_sub(join) as i32).unsigned_abs() < 1 << 22
    }

    pub(super) fn count_joins_from(&mut self, joins: u32) {
        self.joins = joins;
    }

    /// Everyone keeps its seats, and has to enter again.
    pub(super) fn begin_rematch(&mut self) {
        for (_, member) in self.iter_mut() {
            (member.presence, member.age_ticks, member.requests) = (Presence::Joining, 0, Requests::zeroed());
            [member.is_seated, member.is_author, member.wants_rematch, member.doubts_snapshot] = [false; 4];
        }
    }

    /// Greater for a player who has been here longer.
    pub(super) fn standing(&self, player: &Member) -> u32 {
        self.joins.wrapping_sub(player.seniority)
    }
}

//! The log's send schedule: as soon as it has another frame to play, and once a tick on average.

use bytemuck::{Pod, Zeroable};

use super::connections::Connections;
use super::log::Log;
use super::members::Members;
use crate::frame_sync::frame::{Frame, Seats};
use crate::mem::{Arena, Table, table_bytes};

/// Each tick gives a connection a credit, and each round takes one. With this many, a round waits for no frame.
const MAX_CREDITS: u32 = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Turn {
    /// The first frame for which its last round lacked another player's input.
    sent_to: Frame,
    credits: u32,
}

pub(super) struct Rounds<'m> {
    turns: Table<'m, Turn>,
    /// The first frame that lacked an input, as of the last rounds.
    complete: Frame,
    /// The seats that lacked it, less those whose inputs have come since.
    awaited: Seats,
    /// Inputs have come since the last look that may make a round due.
    pub has_inputs: bool,
    /// A player runs ahead to be fair to the others, so they must get its inputs before their own have come.
    pub is_staggered: bool,
    /// On a shared channel, a round begun by one guest's packet would collide with the same guest's next.
    is_on_ticks: bool,
}

impl<'m> Rounds<'m> {
    pub(super) const fn memory(connections: usize) -> usize {
        table_bytes::<Turn>(connections)
    }

    pub(super) fn new(arena: &mut Arena<'m>, connections: usize, is_on_ticks: bool) -> Self {
        let turns = arena.table(connections);
        Self {
            turns,
            complete: Frame(0),
            awaited: Seats::NONE,
            has_inputs: false,
            is_staggered: false,
            is_on_ticks,
        }
    }

    /// Readies a new connection for a round on the next tick.
    pub(super) fn open(&mut self, peer: u8) {
        self.turns.get_mut(usize::from(peer)).into_iter().for_each(|turn| turn.credits = MAX_CREDITS);
    }

    pub(super) fn note_inputs(&mut self, seats: Seats) {
        self.awaited = self.awaited.without(seats);
        self.has_inputs |= self.is_staggered || self.awaited.is_empty();
    }

    /// Begins the rounds that are due, `ticks` after the last tick or else between two.
    pub(super) fn begin(
        &mut self,
        ticks: u32,
        (log, members): (&mut Log<'_>, &Members<'_>),
        connections: &mut Connections<'_>,
    ) {
        self.has_inputs = false;
        if self.is_on_ticks && ticks == 0 {
            return;
        }
        // Otherwise a frame's inputs come close together, and share a record and a packet.
        let is_eager = ticks > 0 || self.is_staggered;
        let (complete, laggards) = log.first_open(Seats::NONE).unwrap_or((self.complete, Seats::NONE));
        self.awaited = laggards;
        if core::mem::replace(&mut self.complete, complete) == complete && !is_eager {
            return;
        }
        let micros = ticks.max(1) * log.room.params.tick.micros();
        for (peer, member) in members.iter() {
            let Some(turn) = self.turns.get_mut(usize::from(peer)) else { continue };
            turn.credits = (turn.credits + ticks.min(1)).min(MAX_CREDITS);
            let is_last = is_eager && laggards.is_within(member.seats);
            let known = is_last.then(|| log.first_open(member.seats)).flatten().map_or(complete, |it| it.0);
            if turn.credits == MAX_CREDITS || self.is_on_ticks || (turn.credits > 0 && known > turn.sent_to) {
                *turn = Turn { sent_to: known, credits: turn.credits - 1 };
                log.flush_inputs();
                connections.begin_round(peer, micros);
            }
        }
    }
}

//! The sending end of a reliable byte stream.
//!
//! There are no timers. Sending goes in rounds, one a tick. On a clean link every byte goes out in two rounds
//! running. Once acknowledgements stall, each round's first packet reaches back as far as it can, and further
//! packets sweep through whatever is still unacknowledged.

use bytemuck::{Pod, Zeroable};

use crate::codec::Writer;
use crate::mem::part;

/// Rounds without progress that mean loss.
const STALL_ROUNDS: u8 = 2;
/// Rounds for which a link counts as lossy after a loss.
const WARY_ROUNDS: u8 = 250;
/// What a round may sweep however short the backlog.
const SWEEP_BYTES: u16 = 128;
/// How far back a round's first packet reaches at most.
const REACH_BYTES: u16 = 256;

/// Decides which bytes to send next. All but `acked` count from `acked`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Outflow {
    acked: u32,
    /// How much may be unacknowledged in this round.
    window: u16,
    /// The first byte that was never sent.
    fresh: u16,
    /// What `fresh` was when this round began, and when the last one did.
    round_start: u16,
    echo: u16,
    /// This round has sent everything from here on.
    covered: u16,
    sweep: u16,
    sweep_left: u16,
    stalled: u8,
    /// Rounds left since a stall or a loss, and since a loss that was actually seen.
    wary: u8,
    lossy: u8,
    /// Nonzero until the round's first piece.
    opening: u8,
    padding: u16,
}

impl Outflow {
    pub(crate) fn new(first_offset: u32) -> Self {
        Self { acked: first_offset, ..Self::zeroed() }
    }

    pub(crate) fn acked(&self) -> u32 {
        self.acked
    }

    /// The offset of the first byte that was never sent.
    pub(crate) fn sent(&self) -> u32 {
        self.acked.wrapping_add(self.fresh.into())
    }

    /// Whether `ack` counts only bytes that were sent.
    pub(crate) fn is_plausible(&self, ack: u16) -> bool {
        ack.wrapping_sub(self.acked as u16) <= self.fresh
    }

    /// Takes a plausible `ack`, and returns how many bytes it settles.
    pub(crate) fn acknowledge(&mut self, ack: u16) -> usize {
        let settled = ack.wrapping_sub(self.acked as u16).min(self.fresh);
        if settled > 0 {
            self.acked = self.acked.wrapping_add(settled.into());
            self.stalled = 0;
            for mark in
                [&mut self.fresh, &mut self.round_start, &mut self.echo, &mut self.covered, &mut self.sweep]
            {
                *mark = mark.saturating_sub(settled);
            }
        }
        settled.into()
    }

    /// Notes a loss seen in the other direction, since links seldom lose in one alone.
    pub(crate) fn suspect_loss(&mut self) {
        (self.wary, self.lossy) = (WARY_ROUNDS, WARY_ROUNDS);
    }

    /// Whether bytes have gone unacknowledged since before the last round.
    pub(crate) fn is_stalled(&self) -> bool {
        self.stalled > 0 && self.fresh > 0
    }

    /// Makes the next sweep start at the first missing byte.
    pub(crate) fn restart_sweep(&mut self) {
        self.sweep = 0;
    }

    pub(crate) fn begin_round(&mut self, window: usize) {
        self.window = window.min(super::MAX_WINDOW) as u16;
        self.echo = core::mem::replace(&mut self.round_start, self.fresh);
        (self.wary, self.lossy) = (self.wary.saturating_sub(1), self.lossy.saturating_sub(1));
        self.stalled = if self.fresh > 0 { self.stalled.saturating_add(1) } else { 0 };
        if self.stalled > STALL_ROUNDS {
            self.wary = WARY_ROUNDS;
        }
        let has_holes = self.stalled > STALL_ROUNDS || self.lossy > 0;
        self.sweep_left = if has_holes { SWEEP_BYTES.max(self.fresh / 4) } else { 0 };
        if self.stalled == STALL_ROUNDS + 1 {
            self.restart_sweep();
        }
        self.covered = self.fresh;
        self.opening = 1;
    }

    /// The offset and length of this round's next piece, of at most `room` bytes, in a stream that ends at `end`.
    /// The length is zero when the round has nothing more to send.
    pub(crate) fn next_piece(&mut self, end: u32, room: usize) -> (u32, usize) {
        let room = room.min(super::MAX_WINDOW) as u16;
        let limit = (end.wrapping_sub(self.acked).min(self.window.into()) as u16).max(self.fresh);
        // While more waits than the window lets through, only a sweep repeats bytes.
        let is_bulk = end.wrapping_sub(self.acked) > u32::from(limit);
        let oldest = match (is_bulk, self.wary) {
            (true, _) => self.fresh,
            (false, 0) => self.echo,
            (false, _) => 0,
        };
        let oldest = oldest.max(self.fresh.saturating_sub(REACH_BYTES));
        let opening = core::mem::take(&mut self.opening) != 0;
        let (start, stop);
        if self.fresh < limit || (opening && oldest < limit && limit - oldest <= room) {
            stop = limit.min(self.fresh + room);
            start = if opening { oldest.max(stop.saturating_sub(room)).min(stop) } else { self.fresh };
            self.covered = self.covered.min(start);
            self.fresh = stop;
        } else if self.sweep_left > 0 && self.covered > 0 {
            start = if self.sweep < self.covered { self.sweep } else { 0 };
            stop = self.covered.min(start + room);
            let is_done = stop == self.covered;
            (self.sweep, self.sweep_left) =
                if is_done { (0, 0) } else { (stop, self.sweep_left.saturating_sub(room)) };
        } else {
            (start, stop) = (self.fresh, self.fresh);
        }
        (self.acked.wrapping_add(start.into()), (stop - start).into())
    }

    /// Whether this round has sent all that it will of a stream that ends at `end`.
    pub(crate) fn is_spent(&self, end: u32) -> bool {
        self.sent() == end && self.opening == 0 && self.sweep_left == 0
    }

    /// Fills `out` with the next piece of `stream`, which starts at offset `base`. Says whether it has any bytes.
    pub(crate) fn write_piece(&mut self, out: &mut Writer<'_>, stream: &[u8], base: u32) -> bool {
        let (offset, len) =
            self.next_piece(base.wrapping_add(stream.len() as u32), out.room().saturating_sub(2));
        out.u16(offset as u16).bytes(part(stream, offset.wrapping_sub(base) as usize, len));
        len > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::vec::Vec;

    fn round(flow: &mut Outflow, end: u32, room: usize) -> Vec<(u32, usize)> {
        flow.begin_round(50);
        core::iter::from_fn(|| Some(flow.next_piece(end, room))).take_while(|piece| piece.1 > 0).collect()
    }

    #[test]
    fn a_clean_link_carries_each_byte_twice() {
        let mut flow = Outflow::new(0);
        assert_eq!(round(&mut flow, 2, 50), [(0, 2)]);
        assert_eq!(round(&mut flow, 4, 50), [(0, 4)]);
        assert_eq!(round(&mut flow, 6, 50), [(2, 4)]);
    }

    #[test]
    fn a_stall_brings_everything_again_in_packets_that_fit() {
        let mut flow = Outflow::new(0);
        for end in [10, 20, 30] {
            round(&mut flow, end, 16);
        }
        assert_eq!(round(&mut flow, 40, 16), [(24, 16), (0, 16), (16, 8)]);
        assert_eq!(round(&mut flow, 41, 16), [(25, 16), (0, 16), (16, 9)], "the hole is still there");
    }

    #[test]
    fn the_window_bounds_what_is_unacknowledged() {
        let mut flow = Outflow::new(u32::MAX);
        assert_eq!(round(&mut flow, 999, 30), [(u32::MAX, 30), (29, 20)]);
        assert!(!flow.is_plausible(50));
        assert_eq!(flow.acknowledge(19), 20);
        assert_eq!(round(&mut flow, 999, 99), [(49, 20)]);
    }
}

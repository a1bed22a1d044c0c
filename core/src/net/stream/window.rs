//! The sending end of a reliable byte stream.
//!
//! Sending goes in rounds, and there are two ways to resend. What is small and urgent is redundant: it goes out again in
//! the next rounds, and waits for no loss to show. What exceeds the window is resent only on loss: once acknowledgements
//! stall, further packets sweep through whatever is still unacknowledged.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::MAX_WINDOW;

/// The most rounds that repeat a byte on a clean link.
const MAX_REPEATS: usize = 4;
/// Rounds for which a link counts as lossy after a loss.
const LOSSY_ROUNDS: u8 = 250;
/// What a round may sweep however short the backlog.
const SWEEP_BYTES: u16 = 128;
/// How far back a round's first segment reaches at most.
const REACH_BYTES: u16 = 256;

/// Decides which bytes to send next. All positions but `acked` count from `acked`.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(in crate::net) struct SendWindow {
    pub acked: u16,
    /// How much may be unacknowledged in this round.
    window: u16,
    /// The first byte that was never sent.
    pub unsent: u16,
    /// What `unsent` was when each of the last rounds began, newest first.
    round_starts: [u16; MAX_REPEATS],
    /// Where this round's first segment should start on a clean link.
    repeat_from: u16,
    /// This round has sent everything from here on.
    covered: u16,
    retransmit_cursor: u16,
    sweep_left: u16,
    stalled_rounds: u16,
    /// Rounds left in which first segments reach back as far as they can, and in which every round sweeps.
    redundant_rounds: u8,
    lossy_rounds: u8,
    repeats: u8,
    is_first_of_round: bool,
}

impl SendWindow {
    /// On a clean link, each byte goes out in `repeats` more rounds: 1 to 4.
    pub(in crate::net) fn new(repeats: u8) -> Self {
        Self { repeats, ..Self::zeroed() }
    }

    pub(in crate::net) fn restart(&mut self) {
        *self = Self::new(self.repeats);
    }

    /// How many bytes `ack` settles, unless it counts some that were never sent.
    pub(in crate::net) fn settled_by(&self, ack: u16) -> Option<u16> {
        Some(ack.wrapping_sub(self.acked)).filter(|&settled| settled <= self.unsent)
    }

    /// Moves past the oldest `len` bytes.
    pub(in crate::net) fn settle(&mut self, len: u16) {
        if len > 0 {
            (self.acked, self.stalled_rounds) = (self.acked.wrapping_add(len), 0);
            let marks =
                [&mut self.unsent, &mut self.repeat_from, &mut self.covered, &mut self.retransmit_cursor];
            marks.into_iter().for_each(|mark| *mark = mark.saturating_sub(len));
            self.round_starts = self.round_starts.map(|mark| mark.saturating_sub(len));
        }
    }

    /// Notes a loss seen in the other direction, since links seldom lose in one alone.
    pub(in crate::net) fn suspect_loss(&mut self) {
        (self.redundant_rounds, self.lossy_rounds) = (LOSSY_ROUNDS, LOSSY_ROUNDS);
    }

    /// Whether bytes have gone unacknowledged since before the last round.
    pub(in crate::net) fn is_stalled(&self) -> bool {
        self.stalled_rounds > 0 && self.unsent > 0
    }

    pub(in crate::net) fn stalled_rounds(&self) -> u16 {
        self.stalled_rounds
    }

    /// Makes the next sweep start at the first missing byte.
    pub(in crate::net) fn restart_sweep(&mut self) {
        self.retransmit_cursor = 0;
    }

    /// More than `patience` rounds without progress mean loss.
    pub(in crate::net) fn begin_round(&mut self, window: usize, patience: u16) {
        self.window = window.min(MAX_WINDOW) as u16;
        self.repeat_from =
            self.round_starts.get(usize::from(self.repeats).wrapping_sub(1)).copied().unwrap_or(0);
        let [newest, second, third, _] = self.round_starts;
        self.round_starts = [self.unsent, newest, second, third];
        self.redundant_rounds = self.redundant_rounds.saturating_sub(1);
        self.lossy_rounds = self.lossy_rounds.saturating_sub(1);
        self.stalled_rounds = if self.unsent > 0 { self.stalled_rounds.saturating_add(1) } else { 0 };
        if self.stalled_rounds > patience {
            self.redundant_rounds = LOSSY_ROUNDS;
        }
        // Where each byte goes out several times, more is waste, unless the backlog is beyond the repeats' reach.
        let is_covered = self.repeats > 1 && self.unsent <= REACH_BYTES;
        self.redundant_rounds *= u8::from(!is_covered);
        let has_holes = self.stalled_rounds > patience || (self.lossy_rounds > 0 && !is_covered);
        self.sweep_left = if has_holes { SWEEP_BYTES.max(self.unsent / 4) } else { 0 };
        if self.stalled_rounds == patience + 1 {
            self.restart_sweep();
        }
        (self.covered, self.is_first_of_round) = (self.unsent, true);
    }

    /// The start and length of this round's next segment, of at most `space` bytes, if `backlog` are unacknowledged.
    /// The length is zero when the round has nothing more to send.
    pub(in crate::net) fn next_segment(&mut self, backlog: usize, space: usize) -> (u16, u16) {
        let space = space.min(MAX_WINDOW) as u16;
        let limit = (backlog.min(self.window.into()) as u16).max(self.unsent);
        let oldest = match (backlog > usize::from(limit), self.redundant_rounds) {
            (true, _) => self.unsent,
            (false, 0) => self.repeat_from,
            (false, _) => 0,
        };
        let oldest = oldest.max(self.unsent.saturating_sub(REACH_BYTES));
        let is_first = core::mem::take(&mut self.is_first_of_round);
        let (start, stop);
        if self.unsent < limit || (is_first && oldest < limit && limit - oldest <= space) {
            stop = limit.min(self.unsent + space);
            start = if is_first { oldest.max(stop.saturating_sub(space)).min(stop) } else { self.unsent };
            (self.covered, self.unsent) = (self.covered.min(start), stop);
        } else if self.sweep_left > 0 && self.covered > 0 {
            start = if self.retransmit_cursor < self.covered { self.retransmit_cursor } else { 0 };
            stop = self.covered.min(start + space);
            (self.retransmit_cursor, self.sweep_left) =
                if stop == self.covered { (0, 0) } else { (stop, self.sweep_left.saturating_sub(space)) };
        } else {
            (start, stop) = (self.unsent, self.unsent);
        }
        (start, stop - start)
    }

    /// Notes that the whole backlog has gone out by another way.
    pub(in crate::net) fn note_sent(&mut self, backlog: u16) {
        self.unsent = backlog;
    }

    /// Whether the window has space for bytes that were never sent.
    pub(in crate::net) fn has_unsent(&self, backlog: usize) -> bool {
        usize::from(self.unsent) < backlog.min(self.window.into())
    }

    /// Whether this round has sent all that it will.
    pub(in crate::net) fn is_spent(&self, backlog: usize) -> bool {
        usize::from(self.unsent) == backlog && !self.is_first_of_round && self.sweep_left == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::vec::Vec;

    fn round(window: &mut SendWindow, backlog: usize, space: usize) -> Vec<(u16, u16)> {
        window.begin_round(50, 1 + u16::from(window.repeats));
        core::iter::from_fn(|| Some(window.next_segment(backlog, space))).take_while(|it| it.1 > 0).collect()
    }

    #[test]
    fn a_clean_link_carries_each_byte_as_often_as_asked() {
        let mut window = SendWindow::new(1);
        assert_eq!([2, 4, 6].map(|backlog| round(&mut window, backlog, 50)), [[(0, 2)], [(0, 4)], [(2, 4)]]);
        let mut window = SendWindow::new(4);
        assert_eq!([9; 6].map(|backlog| round(&mut window, backlog, 50).len()), [1, 1, 1, 1, 1, 0]);
    }

    #[test]
    fn a_stall_brings_everything_again_in_packets_that_fit() {
        let mut window = SendWindow::new(1);
        for backlog in [10, 20, 30] {
            round(&mut window, backlog, 16);
        }
        assert_eq!(round(&mut window, 40, 16), [(24, 16), (0, 16), (16, 8)]);
        assert_eq!(round(&mut window, 41, 16), [(25, 16), (0, 16), (16, 9)], "the hole is still there");
    }

    #[test]
    fn the_window_bounds_what_is_unacknowledged() {
        let mut window = SendWindow { acked: u16::MAX, ..SendWindow::new(1) };
        assert_eq!(round(&mut window, 999, 30), [(0, 30), (30, 20)]);
        assert_eq!([19, 50].map(|ack| window.settled_by(ack)), [Some(20), None]);
        window.settle(20);
        assert_eq!(round(&mut window, 979, 99), [(30, 20)]);
    }
}

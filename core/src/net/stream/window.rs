//! The sending end of a reliable byte stream.
//!
//! Sending goes in rounds, and there are two ways to resend. What is small and urgent is redundant: it goes out again in
//! the next rounds, and waits for no loss to show. What exceeds the window is resent only on loss: once acknowledgements
//! stall, further packets sweep through whatever is still unacknowledged.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use crate::net::packet::MAX_WINDOW;

/// The most rounds that repeat a byte on a clean link.
const MAX_REPEATS: usize = 4;
/// Rounds for which a link counts as lossy after a loss.
const LOSSY_ROUNDS: u8 = 250;
/// What a round may sweep however short the backlog.
const SWEEP_BYTES: u16 = 128;
/// How far back a round's first segment reaches at most.
const REACH_BYTES: u16 = 256;

/// Decides which bytes to send next. Its marks are offsets in the stream, and one that is acknowledged counts as `acked`.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(in crate::net) struct SendWindow {
    /// Rounds left in which first segments reach back as far as they can, and in which every round sweeps.
    redundant_rounds: u8,
    lossy_rounds: u8,
    repeats: u8,
    is_first_of_round: bool,
    pub acked: u16,
    /// How far the first byte that was never sent is past `acked`.
    pub unsent: u16,
    /// How much may be unacknowledged in this round.
    window: u16,
    sweep_left: u16,
    stalled_rounds: u16,
    /// This round has sent everything from this mark on.
    covered: u16,
    retransmit_cursor: u16,
    /// Marks the first unsent byte as this round began, and each of the last.
    round_starts: [u16; MAX_REPEATS + 1],
}

impl SendWindow {
    /// On a clean link, each byte goes out in `repeats` more rounds: up to 4.
    pub(in crate::net) fn new(repeats: u8) -> Self {
        Self { repeats, ..Self::zeroed() }
    }

    pub(in crate::net) fn restart(&mut self) {
        *self = Self::new(self.repeats);
    }

    /// How many bytes an acknowledgement settles, unless it counts some that were never sent. It has only the bits in `mask`.
    pub(in crate::net) fn settled_by(&self, ack: u16, mask: u16) -> Option<u16> {
        Some(ack.wrapping_sub(self.acked) & mask).filter(|&settled| settled <= self.unsent)
    }

    /// How far a mark is past `acked`.
    fn distance_to(&self, mark: u16) -> usize {
        self.settled_by(mark, u16::MAX).unwrap_or(0).into()
    }

    /// Moves past the oldest `len` bytes.
    pub(in crate::net) fn settle(&mut self, len: u16) {
        if len > 0 {
            (self.acked, self.unsent) = (self.acked.wrapping_add(len), self.unsent.saturating_sub(len));
            self.stalled_rounds = 0;
        }
    }

    /// Whether packets have been lost or overtaken of late.
    pub(in crate::net) fn is_lossy(&self) -> bool {
        self.lossy_rounds > 0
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
        self.retransmit_cursor = self.acked;
    }

    /// More than `timeout_rounds` rounds without progress mean loss.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(in crate::net) fn begin_round(&mut self, window: usize, timeout_rounds: u16) {
        let (sent, [first, second, third, fourth, _]) =
            (self.acked.wrapping_add(self.unsent), self.round_starts);
        (self.window, self.round_starts) =
            (window.min(MAX_WINDOW) as u16, [sent, first, second, third, fourth]);
        (self.covered, self.is_first_of_round) = (sent, true);
        let unswept = core::mem::take(&mut self.sweep_left);
        self.stalled_rounds = if self.unsent > 0 { self.stalled_rounds.saturating_add(1) } else { 0 };
        let is_overdue = self.stalled_rounds > timeout_rounds;
        if !is_overdue && self.redundant_rounds | self.lossy_rounds == 0 {
            return;
        }
        // Where each byte goes out several times, more is waste, unless the backlog is beyond the repeats' reach.
        let is_covered = self.repeats > 1 && self.unsent <= REACH_BYTES;
        self.lossy_rounds = self.lossy_rounds.saturating_sub(1);
        self.redundant_rounds = match (is_covered, is_overdue) {
            (true, _) => 0,
            (false, true) => LOSSY_ROUNDS,
            (false, false) => self.redundant_rounds.saturating_sub(1),
        };
        if is_overdue || (self.is_lossy() && !is_covered) {
            self.sweep_left = SWEEP_BYTES.max(self.unsent / 4);
        }
        if is_overdue {
            // New bytes wait if the last round had nothing left for the first missing byte.
            if unswept > 0 && self.retransmit_cursor == self.acked {
                self.window = 0;
            }
            // A repair may be lost too, and in small packets a sweep takes long to come round. Most take four rounds.
            let overdue_rounds = self.stalled_rounds - timeout_rounds;
            if overdue_rounds.is_power_of_two() && !matches!(overdue_rounds, 2 | 4) {
                self.restart_sweep();
            }
        }
    }

    /// The start and length of this round's next segment, of at most `space` bytes, if `backlog` are unacknowledged.
    /// The length is zero when the round has nothing more to send.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(in crate::net) fn next_segment(&mut self, backlog: usize, space: usize) -> (usize, usize) {
        let unsent = usize::from(self.unsent);
        let limit = backlog.min(self.window.into()).max(unsent);
        let (stop, mut start) = (limit.min(unsent + space), unsent);
        if core::mem::take(&mut self.is_first_of_round) && backlog <= limit {
            let repeat_from =
                self.round_starts.get(usize::from(self.repeats)).filter(|_| self.redundant_rounds == 0);
            let oldest = repeat_from.map_or(0, |&mark| self.distance_to(mark));
            let oldest = oldest.max(unsent.saturating_sub(REACH_BYTES.into()));
            // With nothing new, a part of the repeats is not worth a packet.
            if unsent < limit || limit - oldest <= space {
                start = oldest.max(stop.saturating_sub(space));
                self.covered = self.acked.wrapping_add(start as u16);
            }
        }
        if start == stop && self.sweep_left > 0 {
            return self.sweep(space);
        }
        self.unsent = stop as u16;
        (start, stop - start)
    }

    #[cold]
    fn sweep(&mut self, space: usize) -> (usize, usize) {
        let (covered, cursor) = (self.distance_to(self.covered), self.distance_to(self.retransmit_cursor));
        let start = if cursor < covered { cursor } else { 0 };
        let stop = covered.min(start + space);
        let (cursor, left) = if stop == covered {
            (0, 0)
        } else {
            (stop as u16, self.sweep_left.saturating_sub(space as u16))
        };
        (self.retransmit_cursor, self.sweep_left) = (self.acked.wrapping_add(cursor), left);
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

    fn round(window: &mut SendWindow, backlog: usize, space: usize) -> Vec<(usize, usize)> {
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

    /// Where each round begins, if it has one packet, the backlog is long and nothing is acknowledged.
    #[test]
    fn new_bytes_do_not_keep_a_repair_waiting_nor_a_lost_repair_its_repeat() {
        let mut window = SendWindow::new(1);
        let mut round = |_| {
            window.begin_round(1000, 2);
            window.next_segment(9999, 10).0
        };
        assert_eq!(Vec::from_iter((0..12).map(&mut round)), [0, 10, 20, 30, 0, 40, 50, 60, 70, 80, 90, 0]);
    }

    #[test]
    fn the_window_bounds_what_is_unacknowledged() {
        let mut window = SendWindow { acked: u16::MAX, ..SendWindow::new(1) };
        assert_eq!(round(&mut window, 999, 30), [(0, 30), (30, 20)]);
        assert_eq!([19, 50].map(|ack| window.settled_by(ack, u16::MAX)), [Some(20), None]);
        window.settle(20);
        assert_eq!(round(&mut window, 979, 99), [(30, 20)]);
    }
}

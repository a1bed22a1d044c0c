//! Finding a packet size that a path carries, when it silently drops larger ones.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::congestion::CongestionControl;
use super::packet::MIN_PACKET_BYTES;
use crate::features::INTERNET;

/// A loss can look the same, so twice the size is tried after a second of use. Each failure doubles that wait, up to a minute.
const MAX_BACKOFF: u8 = 6;
/// Nearly every path carries this much, so a stall of smaller packets is more likely a run of losses.
const SMALL_BYTES: u16 = 300;

/// Halves the packet size while a stream is stalled although its receiver is heard.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct PathMtu {
    pub limit: u16,
    full: u16,
    /// The largest packet since the stream last moved, or since the limit last fell.
    largest: u16,
    /// Rounds for which packets have been as large as this limit allows.
    used_rounds: u16,
    stalled_rounds: u16,
    backoff: u8,
    /// The limit last went up.
    has_risen: bool,
}

impl PathMtu {
    pub(super) fn new(full: u16) -> Self {
        Self { limit: full, full, ..Self::zeroed() }
    }

    pub(super) fn note_sent(&mut self, len: usize) {
        if INTERNET {
            self.largest = self.largest.max(len as u16);
        }
    }

    pub(super) fn begin_round(&mut self, rounds: u16, is_stalled: bool, congestion: &CongestionControl) {
        let second = congestion.rounds_per_second;
        let is_held_back = self.largest == self.limit && self.limit < self.full;
        if is_stalled {
            self.stalled_rounds += rounds;
            let timeout_rounds = second / 3 + congestion.trip_rounds;
            // A search that has begun must be quick, since a server soon gives up on a stalled upload.
            let is_suspect = is_held_back || self.largest > SMALL_BYTES;
            if self.stalled_rounds > if is_suspect { timeout_rounds } else { 3 * timeout_rounds } {
                self.backoff =
                    (self.backoff + u8::from(core::mem::take(&mut self.has_risen))).min(MAX_BACKOFF);
                self.limit = (self.largest / 2).max(MIN_PACKET_BYTES as u16).min(self.full);
                (self.largest, self.used_rounds, self.stalled_rounds) = (0, 0, 0);
            }
            return;
        }
        if is_held_back {
            self.used_rounds += rounds;
            if self.used_rounds >= second << self.backoff {
                if core::mem::replace(&mut self.has_risen, true) {
                    self.backoff = 0;
                }
                (self.limit, self.used_rounds) = (self.full.min(2 * self.limit), 0);
            }
        }
        (self.largest, self.stalled_rounds) = (0, 0);
    }
}

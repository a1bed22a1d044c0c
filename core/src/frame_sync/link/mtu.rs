//! Finding a packet size that a path carries, when it silently drops larger ones.

use bytemuck::{Pod, Zeroable};

use super::Throttle;
use crate::frame_sync::room::MIN_PACKET_BYTES;

/// A loss can look the same, so twice the size is tried after a second of use. Each failure doubles that wait, up to a minute.
const MAX_BACKOFF: u8 = 6;
/// Nearly every path carries this much, so a stall of smaller packets is more likely a run of losses.
const SMALL_BYTES: u16 = 300;

/// Halves the packet size while a stream is stalled although its receiver is heard.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PathMtu {
    pub limit: u16,
    full: u16,
    /// The largest packet since the stream last moved, or since the limit last fell.
    largest: u16,
    /// Ticks for which packets have been as large as this limit allows.
    used_ticks: u16,
    stalled_ticks: u16,
    backoff: u8,
    /// Nonzero if the limit last went up.
    has_risen: u8,
}

impl PathMtu {
    pub(crate) fn new(full: u16) -> Self {
        Self { limit: full, full, ..Self::zeroed() }
    }

    pub(crate) fn note_sent(&mut self, len: usize) {
        self.largest = self.largest.max(len as u16);
    }

    pub(crate) fn begin_round(&mut self, ticks: u32, is_stalled: bool, throttle: &Throttle) {
        let second = u16::from(throttle.tick_hz());
        let is_held_back = self.largest == self.limit && self.limit < self.full;
        if is_stalled {
            self.stalled_ticks += ticks as u16;
            let patience = second / 3 + u16::from(throttle.trip_rounds());
            // A search that has begun must be quick, since the relay soon gives up on a stalled upload.
            let is_suspect = is_held_back || self.largest > SMALL_BYTES;
            if self.stalled_ticks > if is_suspect { patience } else { 3 * patience } {
                self.backoff = (self.backoff + core::mem::take(&mut self.has_risen)).min(MAX_BACKOFF);
                self.limit = (self.largest / 2).max(MIN_PACKET_BYTES as u16);
                (self.largest, self.used_ticks, self.stalled_ticks) = (0, 0, 0);
            }
            return;
        }
        if is_held_back {
            self.used_ticks += ticks as u16;
            if self.used_ticks >= second << self.backoff {
                if core::mem::replace(&mut self.has_risen, 1) != 0 {
                    self.backoff = 0;
                }
                (self.limit, self.used_ticks) = (self.full.min(2 * self.limit), 0);
            }
        }
        (self.largest, self.stalled_ticks) = (0, 0);
    }
}

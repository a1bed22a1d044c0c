//! How much a round may send.

use bytemuck::{Pod, Zeroable};

use crate::frame_sync::room::MIN_PACKET_BYTES;

/// Enough for ordinary play; only snapshots and backlogs need more.
const BASE_BYTES: u16 = 256;
const ROUND_PACKETS: u8 = 16;
/// Queueing delay, in a probe's units, below which the budget grows and above which it halves.
const CALM: u8 = 6;
const CONGESTED: u8 = 12;
/// A sender that goes unheard for this long drops to two rounds a second of two packets each. That keeps its
/// 16-bit sequence numbers unambiguous through the longest timeout.
const UNHEARD_SECS: u16 = 8;
const UNHEARD_PACKETS: u8 = 2;

/// Keeps within the link's stated rate, and below it while packets queue, so that bulk never delays inputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Throttle {
    ceiling: u16,
    budget: u16,
    bytes_left: u16,
    packets_left: u8,
    /// Nonzero if a round has used up its budget since the last probe.
    wanting: u8,
    tick_hz: u8,
    /// The rounds that an acknowledgement takes when nothing queues.
    trip_rounds: u8,
    unheard_rounds: u16,
}

impl Throttle {
    pub(crate) fn new(link_rate: u32, tick_hz: u8) -> Self {
        let ceiling = (link_rate / u32::from(tick_hz).max(1)).clamp(MIN_PACKET_BYTES as u32, 20_000) as u16;
        Self { ceiling, budget: ceiling.min(BASE_BYTES), tick_hz, trip_rounds: 4, ..Self::zeroed() }
    }

    pub(crate) fn ceiling(&self) -> u16 {
        self.ceiling
    }

    /// How much may be unacknowledged. A path that is slower than the budget then holds the sender back by itself.
    pub(crate) fn window(&self) -> usize {
        usize::from(self.budget) * usize::from(self.trip_rounds)
    }

    /// Takes the round trip and the queueing delay of a probe.
    pub(crate) fn observe(&mut self, round_trip: u8, queue: u8) {
        // A probe's unit is about a 128th of a second.
        self.trip_rounds = (u16::from(round_trip) * u16::from(self.tick_hz) / 128 + 2) as u8;
        let budget = match queue {
            ..=CALM if self.wanting != 0 => self.budget + self.budget / 4,
            CONGESTED.. => self.budget / 2,
            _ => self.budget,
        };
        self.budget = budget.max(BASE_BYTES).min(self.ceiling);
        self.wanting = 0;
    }

    /// Notes proof that the other side gets our packets.
    pub(crate) fn note_heard(&mut self) {
        self.unheard_rounds = 0;
    }

    pub(crate) fn is_unheard(&self) -> bool {
        self.unheard_rounds >= UNHEARD_SECS * u16::from(self.tick_hz)
    }

    pub(crate) fn tick_hz(&self) -> u8 {
        self.tick_hz
    }

    pub(crate) fn trip_rounds(&self) -> u8 {
        self.trip_rounds
    }

    /// A round that comes `ticks` after the last may send as much as those ticks would have, up to a quarter of a second's.
    pub(crate) fn begin_round(&mut self, ticks: u32) {
        self.unheard_rounds += 1;
        let packets = match self.unheard_rounds.checked_sub(UNHEARD_SECS * u16::from(self.tick_hz)) {
            None => ROUND_PACKETS,
            Some(rested) if 2 * rested < u16::from(self.tick_hz) => 0,
            Some(rested) => {
                self.unheard_rounds -= rested;
                UNHEARD_PACKETS
            }
        };
        let ticks = ticks.min(u32::from(self.tick_hz) / 4 + 1) as u16;
        (self.bytes_left, self.packets_left) = (self.budget.saturating_mul(ticks), packets);
    }

    pub(crate) fn end_round(&mut self) {
        self.packets_left = 0;
    }

    /// The largest packet that may go now, if any may.
    pub(crate) fn allowance(&self) -> Option<usize> {
        (self.packets_left > 0).then_some(self.bytes_left.into())
    }

    pub(crate) fn spend(&mut self, packet_len: usize) {
        self.bytes_left = self.bytes_left.saturating_sub(packet_len as u16);
        self.packets_left = self.packets_left.saturating_sub(1);
        if usize::from(self.bytes_left) < MIN_PACKET_BYTES {
            self.wanting = 1;
            self.end_round();
        }
    }
}

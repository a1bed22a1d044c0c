//! Congestion control: the byte budget of a round.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::packet::MIN_PACKET_BYTES;

const ROUND_PACKETS: u8 = 16;
const LEAST_BUDGET: u16 = 256;
/// Queueing delay, in a probe's units, below which the budget grows and above which it halves.
const LOW_DELAY: u8 = 6;
const HIGH_DELAY: u8 = 12;
/// A sender that goes unheard for this long drops to two rounds per second of two packets each. That keeps its
/// 16-bit sequence numbers unambiguous through the longest timeout.
const UNHEARD_SECS: u16 = 8;
const UNHEARD_PACKETS: u8 = 2;

/// Keeps within the link's stated rate, and below it while packets queue, so that bulk never delays what is urgent.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct CongestionControl {
    /// The least and the most bytes in a round.
    floor: u16,
    pub ceiling: u16,
    budget: u16,
    bytes_left: u16,
    pub rounds_per_second: u16,
    /// The rounds that an acknowledgement takes when nothing queues.
    pub trip_rounds: u16,
    pub unheard_rounds: u16,
    packets_left: u8,
    /// A round has used up its budget since the last probe.
    was_limited: bool,
}

impl CongestionControl {
    pub(super) fn new(link_rate: u32, rounds_per_second: u16, first_budget: u16) -> Self {
        let ceiling =
            (link_rate / u32::from(rounds_per_second).max(1)).clamp(MIN_PACKET_BYTES as u32, 20_000) as u16;
        let (floor, budget) = (LEAST_BUDGET.min(ceiling), first_budget.min(ceiling));
        Self { floor, ceiling, budget, rounds_per_second, trip_rounds: 4, ..Self::zeroed() }
    }

    /// How much may be unacknowledged. A path that is slower than the budget then holds the sender back by itself.
    /// Small packets carry less than the budget, and what ran further ahead of a hole would overflow the inbox.
    pub(super) fn window(&self, segment_bytes: usize) -> usize {
        usize::from(self.budget).min(usize::from(ROUND_PACKETS) * segment_bytes)
            * usize::from(self.trip_rounds)
    }

    /// Whether acknowledgements come within a round, and yet most of a round's budget is unacknowledged.
    pub(super) fn is_outrun(&self, in_flight: usize) -> bool {
        self.trip_rounds <= 2 && 2 * in_flight > usize::from(self.budget)
    }

    /// Takes the round trip and the queueing delay of a probe.
    pub(super) fn observe(&mut self, (round_trip, queue): (u8, u8)) {
        // A probe's unit is about a 128th of a second.
        self.trip_rounds = (u32::from(round_trip) * u32::from(self.rounds_per_second) / 128 + 2) as u16;
        let budget = match queue {
            ..=LOW_DELAY if self.was_limited => self.budget + self.budget / 4,
            HIGH_DELAY.. => self.budget / 2,
            _ => self.budget,
        };
        (self.budget, self.was_limited) = (budget.max(self.floor).min(self.ceiling), false);
    }

    /// Notes proof that the other end gets our packets.
    pub(super) fn note_heard(&mut self) {
        self.unheard_rounds = 0;
    }

    pub(super) fn is_unheard(&self) -> bool {
        self.unheard_rounds >= UNHEARD_SECS * self.rounds_per_second
    }

    /// A round that stands for several may send as much as they would have.
    pub(super) fn begin_round(&mut self, rounds: u16) {
        self.unheard_rounds += 1;
        self.packets_left = match self.unheard_rounds.checked_sub(UNHEARD_SECS * self.rounds_per_second) {
            None => ROUND_PACKETS,
            Some(rested) if 2 * rested < self.rounds_per_second => 0,
            Some(rested) => {
                self.unheard_rounds -= rested;
                UNHEARD_PACKETS
            }
        };
        self.bytes_left = self.budget.saturating_mul(rounds);
    }

    pub(super) fn end_round(&mut self) {
        self.packets_left = 0;
    }

    /// The largest packet that may go now, if any may.
    pub(super) fn allowance(&self) -> Option<u16> {
        (self.packets_left > 0).then_some(self.bytes_left)
    }

    /// What is left of the round for bulk, which spares a quarter of it, if that is at least `least`.
    pub(super) fn spare(&mut self, least: u16) -> Option<u16> {
        let spare = self.bytes_left.saturating_sub(self.budget / 4);
        let has_spare = self.packets_left > ROUND_PACKETS / 4 && spare >= least;
        self.was_limited |= !has_spare;
        has_spare.then_some(spare)
    }

    pub(super) fn spend(&mut self, packet_len: usize) {
        self.bytes_left = self.bytes_left.saturating_sub(packet_len as u16);
        self.packets_left = self.packets_left.saturating_sub(1);
        if usize::from(self.bytes_left) < MIN_PACKET_BYTES {
            self.was_limited = true;
            self.end_round();
        }
    }
}

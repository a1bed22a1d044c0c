//! One end of the ping exchange, which measures the other end's clock and the path's queue.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::packet::{MAX_HELD, Probe};
use crate::time::{Estimate, Instant, Ping, Pong};

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Pinger {
    pub owes_pong: bool,
    /// The other end's own measure, in a probe's units.
    pub reported_round_trip: u8,
    /// The queueing delay that the last pong showed, and the lesser of the last two.
    last_queue: u8,
    queue: u8,
    /// The other end's latest ping, and when it came.
    ping: u32,
    received_at: Instant,
    pub last_ping: Instant,
    pub clock: Estimate,
}

impl Pinger {
    pub(super) fn probe(&mut self, now: Instant) -> Probe {
        self.last_ping = now;
        Probe {
            ping: Ping::new(now),
            round_trip: Probe::units(self.clock.best_round_trip_micros),
            queue: self.queue,
        }
    }

    pub(super) fn handle_probe(&mut self, now: Instant, probe: Probe) {
        (self.ping, self.received_at, self.owes_pong) = (probe.ping.0, now, true);
        self.reported_round_trip = probe.round_trip;
    }

    pub(super) fn take_pong(&mut self, now: Instant) -> Option<Pong> {
        core::mem::take(&mut self.owes_pong).then_some(())?;
        let held = now - self.received_at;
        (held < MAX_HELD).then(|| Pong::new(Ping(self.ping), self.received_at, held))
    }

    /// Gives the best round trip and the queueing delay, in a probe's units.
    pub(super) fn handle_pong(&mut self, now: Instant, mut pong: Pong) -> (u8, u8) {
        // The wire has 28 bits of the ping, which serve for four minutes.
        let Ping(now_micros) = Ping::new(now);
        pong.ping.0 = now_micros.wrapping_sub(now_micros.wrapping_sub(pong.ping.0) & 0x0FFF_FFFF);
        let round_trip = self.clock.handle_pong(now, pong);
        let queue = Probe::units(round_trip.saturating_sub(self.clock.best_round_trip_micros));
        self.queue = queue.min(core::mem::replace(&mut self.last_queue, queue));
        (Probe::units(self.clock.best_round_trip_micros), self.queue)
    }
}

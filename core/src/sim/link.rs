//! One direction of a virtual network path.

use std::collections::VecDeque;
use std::sync::Arc;
use std::vec::Vec;

use crate::math::Rng;
use crate::time::{Duration, Instant};

/// What IPv4 and UDP add to each packet, which counts against a link's rate.
const HEADER_BYTES: u64 = 28;
/// A link with a rate drops packets that would queue for longer.
const MAX_QUEUE: Duration = Duration::from_secs(1);

/// Recorded round trips, which repeat when they run out.
#[derive(Clone, Debug)]
pub struct Trace(Arc<[(Duration, Duration)]>);

impl Trace {
    /// From pairs of send time and round trip. `None` if there are none, or if time goes backwards.
    pub fn new(samples: &[(Duration, Duration)]) -> Option<Self> {
        let first = samples.first()?.0;
        samples
            .is_sorted_by_key(|sample| sample.0)
            .then(|| Self(samples.iter().map(|&(at, trip)| (at - first, trip)).collect()))
    }

    /// The time from the first sample to the last.
    pub fn length(&self) -> Duration {
        self.0.last().map_or(Duration::ZERO, |sample| sample.0)
    }

    fn one_way_micros(&self, now: Instant) -> u64 {
        let time = Duration::from_micros(now.as_micros() % self.length().as_micros().saturating_add(1));
        let index = self.0.partition_point(|sample| sample.0 <= time).saturating_sub(1);
        self.0.get(index).map_or(0, |sample| sample.1.as_micros() / 2)
    }
}

/// A simulated link's latency, jitter, loss and bandwidth. The default is a perfect link.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkProfile {
    /// The base one-way latency.
    pub delay: Duration,
    /// Each packet takes up to this much longer, evenly spread, so packets can overtake each other.
    pub jitter: Duration,
    /// The fraction of packets that are lost; 1 is a partition.
    pub loss: f64,
    /// The fraction that arrive twice.
    pub duplication: f64,
    /// The fraction that are held back by up to 100 ms more.
    pub reordering: f64,
    /// Bits per second, counting 28 bytes of headers for each packet. Up to a second's worth can queue.
    pub bit_rate: Option<u64>,
    /// Packets with a longer payload are silently dropped.
    pub mtu: Option<usize>,
    /// Replaces `delay` by half of the recorded round trip.
    pub trace: Option<Trace>,
}

impl LinkProfile {
    /// A link with only this delay.
    pub fn with_delay(delay: Duration) -> Self {
        Self { delay, ..Self::default() }
    }
}

/// Carries packets one way over a [`LinkProfile`]. It works on real time as well, to make a real network worse.
#[derive(Clone, Debug)]
pub struct Pipe {
    /// Applies to packets sent from now on.
    pub link: LinkProfile,
    rng: Rng,
    /// In order of arrival.
    in_flight: VecDeque<(Instant, Vec<u8>)>,
    /// That of the first in flight. It is asked for far more often than it changes.
    next_arrival: Instant,
    /// None in flight arrives later.
    last_arrival: Instant,
    /// The last to arrive. Its memory serves the next that is sent.
    arrived: Vec<u8>,
    busy_until: Instant,
}

impl Pipe {
    /// An empty pipe. The same seed gives the same losses and delays.
    pub fn new(link: LinkProfile, seed: u64) -> Self {
        Self {
            link,
            rng: Rng::new(seed),
            in_flight: VecDeque::new(),
            next_arrival: Instant::MAX,
            last_arrival: Instant::ZERO,
            arrived: Vec::new(),
            busy_until: Instant::ZERO,
        }
    }

    /// Puts a packet in.
    pub fn send(&mut self, now: Instant, packet: &[u8]) {
        if self.link.mtu.is_some_and(|mtu| packet.len() > mtu) {
            return;
        }
        let mut departure = now;
        if let Some(rate) = self.link.bit_rate {
            if self.busy_until - now > MAX_QUEUE {
                return;
            }
            let bits = (packet.len() as u64 + HEADER_BYTES) * 8;
            departure = self.busy_until.max(now) + Duration::from_micros(bits * 1_000_000 / rate.max(1));
            self.busy_until = departure;
        }
        if self.chance(self.link.loss) {
            return;
        } else if self.chance(self.link.duplication) {
            self.duplicate(now, departure, packet);
        }
        self.queue(now, departure, packet);
    }

    #[cold]
    fn duplicate(&mut self, now: Instant, departure: Instant, packet: &[u8]) {
        self.queue(now, departure, packet);
    }

    #[inline(always)]
    fn queue(&mut self, now: Instant, departure: Instant, packet: &[u8]) {
        let arrival = departure + self.delay(now);
        self.next_arrival = self.next_arrival.min(arrival);
        let mut bytes = core::mem::take(&mut self.arrived);
        bytes.clear();
        bytes.extend_from_slice(packet);
        if self.last_arrival <= arrival {
            self.last_arrival = arrival;
            self.in_flight.push_back((arrival, bytes));
        } else {
            let index = self.in_flight.partition_point(|(other, _)| *other <= arrival);
            self.in_flight.insert(index, (arrival, bytes));
        }
    }

    fn chance(&mut self, fraction: f64) -> bool {
        fraction > 0.0 && f64::from(self.rng.next_u32()) < fraction * 4_294_967_296.0
    }

    #[inline(always)]
    fn delay(&mut self, now: Instant) -> Duration {
        let base =
            self.link.trace.as_ref().map_or(self.link.delay.as_micros(), |trace| trace.one_way_micros(now));
        let jitter = self.rng.below(self.link.jitter.as_micros().min(u32::MAX.into()) as u32);
        let held = if self.chance(self.link.reordering) { self.rng.below(100_000) } else { 0 };
        Duration::from_micros(base.saturating_add(u64::from(jitter) + u64::from(held)))
    }

    /// Takes out the next packet that has arrived by `now`.
    #[inline]
    pub fn receive(&mut self, now: Instant) -> Option<&[u8]> {
        (self.next_arrival <= now).then_some(())?;
        (_, self.arrived) = self.in_flight.pop_front()?;
        self.next_arrival = self.in_flight.front().map_or(Instant::MAX, |(arrival, _)| *arrival);
        Some(&self.arrived)
    }

    /// When the next packet arrives; [`Instant::MAX`] if there is none.
    #[inline]
    pub fn next_deadline(&self) -> Instant {
        self.next_arrival
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arrivals(link: LinkProfile, packets: u64, len: usize) -> Vec<u64> {
        let mut pipe = Pipe::new(link, 1);
        (0..packets).for_each(|index| pipe.send(Instant::from_millis(index), &std::vec![0; len]));
        pipe.in_flight.iter().map(|(arrival, _)| arrival.as_micros()).collect()
    }

    #[test]
    fn loss_and_duplication_come_at_their_rates() {
        assert!(
            arrivals(LinkProfile { loss: 0.25, ..LinkProfile::default() }, 10_000, 1).len().abs_diff(7500)
                < 150
        );
        assert!(
            arrivals(LinkProfile { duplication: 0.1, ..LinkProfile::default() }, 10_000, 1)
                .len()
                .abs_diff(11_000)
                < 150
        );
        assert!(arrivals(LinkProfile { loss: 1.0, ..LinkProfile::default() }, 100, 1).is_empty());
    }

    #[test]
    fn packets_queue_behind_the_rate() {
        assert_eq!(
            arrivals(LinkProfile { bit_rate: Some(80_000), ..LinkProfile::default() }, 3, 72),
            [10_000, 20_000, 30_000]
        );
    }

    #[test]
    fn a_trace_gives_half_its_round_trip_and_repeats() {
        let samples = [(5, 20), (7, 60), (8, 20)]
            .map(|(at, trip)| (Duration::from_millis(at), Duration::from_millis(trip)));
        let link = LinkProfile { trace: Trace::new(&samples), ..LinkProfile::default() };
        assert_eq!(arrivals(link, 5, 1), [10_000, 11_000, 13_000, 14_000, 32_000]);
    }
}

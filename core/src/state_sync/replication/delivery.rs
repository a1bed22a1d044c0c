//! Sends the latest version of a thing until it is acknowledged. Nothing is queued, so nothing can pile up.

use bytemuck::{Pod, Zeroable};

use crate::codec::{Reader, Writer};
use crate::time::{ClockSync, Duration, Instant};

/// The newest of some datagrams, and which of the 32 before it are missing.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Arrivals {
    newest: u32,
    missing: u32,
}

impl Arrivals {
    fn has(self, sequence: u32) -> bool {
        match self.newest.wrapping_sub(sequence) {
            0 => true,
            age @ 1..=32 => self.missing >> (age - 1) & 1 == 0,
            _ => false,
        }
    }

    fn add(&mut self, sequence: u32) {
        match sequence.wrapping_sub(self.newest) as i32 {
            ahead @ 1..=32 => {
                self.missing = ((u64::from(self.missing) << ahead) | ((1 << (ahead - 1)) - 1)) as u32
            }
            33.. => self.missing = u32::MAX,
            behind @ -32..=-1 => return self.missing &= !(1 << (-behind - 1)),
            _ => return,
        }
        self.newest = sequence;
    }
}

/// Whether `count` is later than `other`, of two that wrap.
pub(super) fn is_after(count: u32, other: u32) -> bool {
    count.wrapping_sub(other) as i32 > 0
}

/// The next of a count that wraps and skips zero, which stands for none.
pub(super) fn next(count: u32) -> u32 {
    count.wrapping_add(1).max(1)
}

fn unwrap(low: u16, near: u32) -> u32 {
    near.wrapping_add_signed((low.wrapping_sub(near as u16) as i16).into())
}

/// Numbers one side's datagrams, and acknowledges the other's.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Channel {
    sent: u32,
    acked: Arrivals,
    received: Arrivals,
    owes_ack: u32,
}

impl Channel {
    pub(super) const HEADER_BYTES: u16 = 9;

    pub(super) fn owes_ack(&self) -> bool {
        self.owes_ack != 0
    }

    /// Begins the next datagram.
    pub(super) fn write_header(&mut self, out: &mut Writer<'_>) {
        (self.sent, self.owes_ack) = (next(self.sent), 0);
        out.u16(self.sent as u16).u16(self.received.newest as u16).varint(self.received.missing);
    }

    /// Takes a datagram's acknowledgements, and gives its number.
    pub(super) fn read_header(&mut self, reader: &mut Reader<'_>) -> Option<u32> {
        let sequence = unwrap(reader.u16()?, self.received.newest);
        let acked = Arrivals { newest: unwrap(reader.u16()?, self.sent), missing: reader.varint()? };
        if !is_after(acked.newest, self.sent) && !is_after(self.acked.newest, acked.newest) {
            self.acked = acked;
        }
        Some(sequence)
    }

    /// Notes that all of a datagram has been taken.
    pub(super) fn acknowledge(&mut self, sequence: u32, has_records: bool) {
        self.received.add(sequence);
        self.owes_ack |= u32::from(has_records);
    }
}

/// How long an acknowledgement can take, with the wait for a round at each end.
pub(super) fn resend_timeout(clock: &ClockSync) -> Duration {
    clock.round_trip() + clock.jitter() + Duration::from_millis(50)
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Flight {
    sequence: u32,
    /// Zero for no flight.
    version: u32,
    millis: u32,
}

/// Which version of one thing the other side has, and which are on their way.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Delivery {
    /// Zero for none.
    acked: u32,
    /// The oldest and the newest. With only the newest, a thing that keeps changing would never be acknowledged.
    flights: [Flight; 2],
}

impl Delivery {
    pub(super) fn of(acked: u32) -> Self {
        Self { acked, ..Self::zeroed() }
    }

    pub(super) fn lacks(&self, version: u32) -> bool {
        self.acked == 0 || is_after(version, self.acked)
    }

    /// Takes in what has been acknowledged or is overdue, and says whether `version` must be sent.
    pub(super) fn is_due(
        &mut self,
        version: u32,
        channel: &Channel,
        (now, resend_timeout): (Instant, Duration),
    ) -> bool {
        for flight in self.flights.iter_mut().filter(|flight| flight.version != 0) {
            if channel.acked.has(flight.sequence) {
                self.acked = core::mem::take(&mut flight.version);
            } else if u64::from((now.as_millis() as u32).wrapping_sub(flight.millis))
                > resend_timeout.as_millis()
            {
                flight.version = 0;
            }
        }
        let [oldest, newest] = &mut self.flights;
        if newest.version == 0 {
            oldest.version = 0;
        }
        let is_in_flight = newest.version != 0 && !is_after(version, newest.version);
        !is_in_flight && self.lacks(version)
    }

    /// Notes that `version` is in the datagram that `channel` has begun, and says whether it is in no other.
    pub(super) fn note_sent(&mut self, version: u32, channel: &Channel, now: Instant) -> bool {
        let is_new = self.lacks(version) && self.flights[1].version != version;
        let [oldest, newest] = &mut self.flights;
        if oldest.version == 0 {
            *oldest = *newest;
        }
        *newest = Flight { sequence: channel.sent, version, millis: now.as_millis() as u32 };
        is_new
    }
}

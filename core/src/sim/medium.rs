//! One radio channel that all share: 1 Mbit/s and half duplex. Frames that overlap are both lost.

use std::collections::VecDeque;
use std::vec::Vec;

use crate::time::{Duration, Instant};

/// What an nRF adds to a frame: a preamble, an address, a length and a CRC.
const OVERHEAD_BYTES: u64 = 9;
/// How long a radio takes to turn from receiving to sending, and back.
const RAMP: Duration = Duration::from_micros(140);

/// What has been on a channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AirStats {
    /// Frames sent.
    pub frames: u64,
    /// Those of them that overlapped another.
    pub collisions: u64,
    /// The time that they took in all, without the ramps.
    pub time: Duration,
}

pub(super) struct Transmission {
    pub sender: usize,
    /// Only devices of one group are in range of each other.
    pub group: u8,
    pub bytes: Vec<u8>,
    start: Instant,
    end: Instant,
}

#[derive(Default)]
pub(super) struct Medium {
    pub stats: AirStats,
    /// In the order that they end. The first `done` are kept while others may yet overlap them.
    frames: VecDeque<Transmission>,
    done: usize,
}

impl Medium {
    /// Sends a frame as soon as its sender's earlier ones are out.
    pub(super) fn send(&mut self, now: Instant, (sender, group): (usize, u8), bytes: &[u8]) {
        let own = self.frames.iter().filter(|frame| frame.sender == sender);
        let start = own.map(|frame| frame.end).fold(now, Instant::max) + RAMP;
        let time = Duration::from_micros(8 * (bytes.len() as u64 + OVERHEAD_BYTES));
        (self.stats.frames, self.stats.time) = (self.stats.frames + 1, self.stats.time + time);
        let place = self.frames.partition_point(|frame| frame.end <= start + time);
        self.frames
            .insert(place, Transmission { sender, group, bytes: bytes.into(), start, end: start + time });
    }

    pub(super) fn next_deadline(&self) -> Instant {
        self.frames.get(self.done).map_or(Instant::MAX, |frame| frame.end)
    }

    /// The next frame that has ended whole, and who could not hear it because they were turning their radios round.
    pub(super) fn receive(&mut self, now: Instant) -> Option<(&Transmission, Vec<usize>)> {
        while self.done > 0
            && self.frames.pop_front_if(|frame| frame.end + Duration::from_millis(1) < now).is_some()
        {
            self.done -= 1;
        }
        loop {
            let frame = self.frames.get(self.done).filter(|frame| frame.end <= now)?;
            let within = |margin: Duration| {
                let others =
                    self.frames.iter().filter(|it| it.sender != frame.sender && it.group == frame.group);
                others.filter(move |it| it.start - margin < frame.end && frame.start < it.end + margin)
            };
            self.done += 1;
            if within(Duration::ZERO).next().is_none() {
                return Some((frame, within(RAMP).map(|other| other.sender).collect()));
            }
            self.stats.collisions += 1;
        }
    }
}

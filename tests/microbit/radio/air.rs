//! One channel that every chip hears. Frames that overlap spoil each other.

use tickwire::math::Rng;

use crate::{MILLISECOND, Time};

/// The registers in which a sender and a receiver must agree.
pub type Settings = [u32; 10];

#[derive(Clone)]
pub struct Frame {
    pub start: Time,
    pub end: Time,
    pub settings: Settings,
    /// The length field and the payload.
    pub packet: Vec<u8>,
}

pub struct Air {
    /// The frames that are about to start, under way or just over.
    frames: Vec<Frame>,
    noise: Rng,
    loss_percent: u32,
    pub sent: u32,
    pub collided: u32,
    pub busy: Time,
}

impl Air {
    /// Noise spoils `loss_percent` of the frames, for each receiver apart.
    pub fn new(seed: u64, loss_percent: u32) -> Self {
        Self { frames: Vec::new(), noise: Rng::new(seed), loss_percent, sent: 0, collided: 0, busy: 0 }
    }

    pub fn send(&mut self, frame: Frame) {
        self.frames.retain(|old| old.end + 2 * MILLISECOND > frame.start);
        self.sent += 1;
        self.collided += u32::from(self.overlapping(&frame) > 0);
        self.busy += frame.end - frame.start;
        self.frames.push(frame);
    }

    /// The first frame that a receiver hears from its start.
    pub fn first_since(&self, since: Time, settings: &Settings) -> Option<&Frame> {
        let heard = self.frames.iter().filter(|frame| frame.start >= since && frame.settings == *settings);
        heard.min_by_key(|frame| frame.start)
    }

    pub fn spoils(&mut self, frame: &Frame) -> bool {
        self.overlapping(frame) > 1 || self.noise.below(100) < self.loss_percent
    }

    fn overlapping(&self, frame: &Frame) -> usize {
        self.frames.iter().filter(|other| other.start < frame.end && frame.start < other.end).count()
    }
}

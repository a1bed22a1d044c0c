//! The input delay: fixed, or following the ping within the game's limits.

use super::config::SessionConfig;
use crate::features::ADAPTIVE;

/// In play, the delay moves by a frame once it has been wrong the same way for this long.
const STEADY_MICROS: i32 = 2_000_000;

pub(super) struct InputDelay {
    pub least: u8,
    pub most: u8,
    frames: u8,
    prediction_budget: u8,
    /// How long the delay has been too short, or negative for too long.
    wrong_micros: i32,
}

impl InputDelay {
    pub(super) fn new(config: &SessionConfig<'_>) -> Self {
        let SessionConfig { input_delay: least, max_input_delay: most, prediction_budget, .. } = *config;
        Self { least, most, frames: least, prediction_budget, wrong_micros: 0 }
    }

    pub(super) fn is_automatic(&self) -> bool {
        ADAPTIVE && self.most > self.least
    }

    /// The delay that applies in a room with this window.
    pub(super) fn frames(&self, window: u32) -> u32 {
        let frames =
            if self.is_automatic() { self.frames.min(self.most).max(self.least) } else { self.least };
        u32::from(frames).min(window - 1)
    }

    /// Takes how long after our own inputs the others' come. With no time `elapsed` in play, it goes straight to the delay
    /// for that.
    pub(super) fn follow(&mut self, lag_micros: u32, tick_micros: u32, elapsed: Option<u32>) {
        let (least, most, budget) = (self.least, self.most, self.prediction_budget.into());
        let delay_for = |micros: u32| {
            (micros.div_ceil(tick_micros.max(1)).saturating_sub(budget).min(most.into()) as u8).max(least)
        };
        let (frames, wanted) = (self.frames.min(most).max(least), delay_for(lag_micros));
        // A ping just at a tick's edge must not move it to and fro.
        let way = i8::from(wanted > frames) - i8::from(delay_for(lag_micros + tick_micros / 4) < frames);
        let so_far = if self.wrong_micros.signum() == i32::from(way) { self.wrong_micros } else { 0 };
        (self.frames, self.wrong_micros) = match elapsed.map(|micros| so_far + i32::from(way) * micros as i32)
        {
            None => (wanted, 0),
            Some(micros) if micros.abs() >= STEADY_MICROS => (frames.saturating_add_signed(way), 0),
            Some(micros) => (frames, micros),
        };
    }
}

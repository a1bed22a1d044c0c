//! A network made worse on purpose, by flags and keys.

use ratatui::crossterm::event::KeyCode;
use tickwire::sim::LinkProfile;
use tickwire::time::Duration;

pub const MAX_LAG_MS: u64 = 2000;
const LAG_STEP_MS: u64 = 25;
const LOSS_STEP_PERCENT: f64 = 5.0;

/// Lag and loss that are added each way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Impairment {
    pub lag_ms: u64,
    pub loss_percent: f64,
}

impl Impairment {
    /// This, with whatever the flags say instead.
    pub fn with_flags(self, lag_ms: Option<u64>, loss: Option<f64>) -> Self {
        Self {
            lag_ms: lag_ms.unwrap_or(self.lag_ms),
            loss_percent: loss.map_or(self.loss_percent, |loss| (loss * 1e4).round() / 100.0),
        }
    }

    /// This after a key: 1 and 2 change the lag, 3 and 4 the loss, and 0 clears both.
    pub fn with_key(mut self, key: KeyCode) -> Self {
        match key {
            KeyCode::Char('1') => self.lag_ms = self.lag_ms.saturating_sub(LAG_STEP_MS),
            KeyCode::Char('2') => self.lag_ms = (self.lag_ms + LAG_STEP_MS).min(MAX_LAG_MS),
            KeyCode::Char('3') => self.loss_percent = (self.loss_percent - LOSS_STEP_PERCENT).max(0.0),
            KeyCode::Char('4') => self.loss_percent = (self.loss_percent + LOSS_STEP_PERCENT).min(100.0),
            KeyCode::Char('0') => self = Self::default(),
            _ => {}
        }
        self
    }

    pub fn link(self) -> LinkProfile {
        let mut link = LinkProfile::with_delay(Duration::from_millis(self.lag_ms));
        link.jitter = Duration::from_millis(self.lag_ms / 5);
        link.loss = self.loss_percent / 100.0;
        link
    }
}

/// Parses the value of `--loss`.
pub fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("must be a fraction from 0 to 1")
}

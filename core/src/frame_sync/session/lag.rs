//! Notices a link that is too slow to carry the log.

/// How long the log may lag without gaining before the link counts as too slow.
const SLOW_MICROS: u32 = 4_000_000;

#[derive(Default)]
pub(super) struct LagWatch {
    /// How long the log has lagged, and by how many frames when that began.
    micros: u32,
    first_lag: i32,
}

impl LagWatch {
    /// Takes the frames by which the log lags, `micros` after the last call. Says whether to report a slow link.
    pub(super) fn observe(&mut self, lag: i32, window: u16, micros: u32) -> bool {
        if lag <= 2 * i32::from(window) {
            self.micros = 0;
            return false;
        } else if self.micros == 0 {
            self.first_lag = lag;
        }
        self.micros += micros;
        if self.micros < SLOW_MICROS {
            return false;
        }
        self.micros = 0;
        lag >= self.first_lag.saturating_sub(window.into())
    }
}

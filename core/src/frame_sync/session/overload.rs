//! Limits prediction on a machine that is too slow to run its rollbacks.
//!
//! Such a machine falls behind in a rollback, which makes the next one deeper, until its inputs are late. A session has no
//! clock to time a step with, so it goes by how long the loop takes to come round with rollbacks and without.

/// Slow updates in a row that are blamed on their rollbacks.
const STRIKES: u8 = 3;
/// How long the loop must keep up before the limit is raised. Each cut doubles it, up to 32 times.
const CALM_MICROS: u32 = 1_000_000;
const MAX_CUTS: u8 = 5;
/// Beyond twice the longest window.
const NO_LIMIT: u16 = 511;

/// What the game has been asked to do since the last rendered frame.
#[derive(Clone, Copy, Default)]
struct Work {
    steps: u16,
    has_replayed: bool,
    /// How long it took, or zero if the game does not read its clock again before it sends.
    micros: u32,
}

pub(super) struct Overload {
    work: Work,
    /// The most frames to predict.
    pub limit: u16,
    strikes: u8,
    cuts: u8,
    /// How long the loop takes without a rollback.
    usual_micros: u32,
    calm_micros: u32,
}

impl Overload {
    pub(super) fn new() -> Self {
        Self { work: Work::default(), limit: NO_LIMIT, strikes: 0, cuts: 0, usual_micros: 0, calm_micros: 0 }
    }

    pub(super) fn count_step(&mut self, is_replay: bool) {
        self.work.steps = self.work.steps.saturating_add(1);
        self.work.has_replayed |= is_replay;
    }

    /// Notes that the game is sending, `micros` into its rendered frame.
    pub(super) fn end_work(&mut self, micros: u32) {
        self.work.micros = micros;
    }

    /// Takes the `micros` that the loop took to come round.
    pub(super) fn observe(&mut self, micros: u32, tick_micros: u32, was_catching_up: bool) {
        let work = core::mem::take(&mut self.work);
        let busy_micros = if work.micros > 0 { work.micros } else { micros };
        let allowed = (2 * tick_micros + tick_micros / 4).max(self.usual_micros + self.usual_micros / 2);
        if work.has_replayed && micros > allowed && 2 * busy_micros > micros {
            (self.strikes, self.calm_micros) = (self.strikes + 1, 0);
            if self.strikes == STRIKES {
                // An update of two ticks has this much time left for steps that are run again.
                let step_micros = (busy_micros / u32::from(work.steps).max(1)).max(1);
                let affordable = 2 * tick_micros.saturating_sub(step_micros) / step_micros;
                self.limit = affordable.min(self.limit.saturating_sub(1).into()) as u16;
                (self.strikes, self.cuts) = (0, (self.cuts + 1).min(MAX_CUTS));
            }
            return;
        }
        self.strikes = 0;
        if micros < self.usual_micros {
            self.usual_micros = self.usual_micros.midpoint(micros);
        } else if !work.has_replayed && !was_catching_up {
            self.usual_micros += (micros - self.usual_micros) / 8;
        }
        self.calm_micros += micros;
        // Where the loop is slow without rollbacks too, a cut has not helped.
        let cuts = if self.usual_micros > 2 * tick_micros { 0 } else { self.cuts };
        if self.calm_micros > CALM_MICROS << cuts {
            self.limit = (self.limit + self.limit / 2 + 1).min(NO_LIMIT);
            (self.calm_micros, self.cuts) = (0, self.cuts.saturating_sub(1));
        }
    }
}

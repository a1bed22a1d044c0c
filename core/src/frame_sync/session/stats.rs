//! What a session measures of itself.

use crate::time::Duration;

/// Measurements of a session. Counters wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Stats {
    /// The smoothed round trip to the relay.
    pub round_trip: Duration,
    /// By how much a round trip exceeds the best, on average.
    pub jitter: Duration,
    /// How much faster the relay's clock runs, in parts per million.
    pub drift_ppm: i32,
    /// How far the game is behind the time that it aims for.
    pub behind: Duration,
    /// How far it is ahead of that time. This or `behind` is zero.
    pub ahead: Duration,
    /// The length of the current tick.
    pub tick_length: Duration,
    /// Ticks so far.
    pub ticks: u32,
    /// Ticks that were a fifth longer or shorter, to close a gap.
    pub off_pace_ticks: u32,
    /// Ticks on which the game could not move on.
    pub stalls: u32,
    /// Rollbacks that a wrong prediction caused.
    pub rollbacks: u32,
    /// How many frames the latest one went back.
    pub rollback_depth: u32,
    /// Steps that were run again.
    pub replayed_steps: u32,
    /// Inputs of this client's that the relay filled in.
    pub filled_inputs: u32,
    /// Reloads from the relay's snapshot.
    pub resyncs: u32,
}

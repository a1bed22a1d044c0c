//! What a session measures of itself.

use crate::math::Fixed;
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
    /// The input delay that applies, in frames.
    pub input_delay: u32,
    /// How many frames the game is past the last one for which it has every player's input, from the log or directly.
    pub predicted_frames: u32,
    /// The most that it may be. That is less than configured while this machine is too slow for its rollbacks.
    pub prediction_limit: u32,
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

/// Measurements of one seat's player. Another machine's are as it last reported them, about a second ago at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SeatStats {
    /// Its round trip to the relay.
    #[doc(alias = "ping")]
    pub round_trip: Duration,
    /// How many frames this client's game is ahead of that player's at the same instant. Negative is behind.
    pub frame_advantage: Fixed,
    /// The round trip of the direct path to it, while that brings its inputs.
    pub direct_round_trip: Option<Duration>,
}

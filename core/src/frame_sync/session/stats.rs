//! Session statistics.

use crate::math::Fixed;
use crate::time::Duration;

/// A session's network and rollback statistics. Counters wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Stats {
    /// The smoothed round-trip time (ping) to the relay.
    #[doc(alias = "ping", alias = "RTT", alias = "latency")]
    pub round_trip: Duration,
    /// Jitter: the mean excess of a round-trip time over the shortest one.
    pub jitter: Duration,
    /// How much faster the relay's clock runs, in parts per million.
    pub drift_ppm: i32,
    /// How far the game is behind its target time.
    pub behind: Duration,
    /// How far the game is ahead of its target time. This or `behind` is zero.
    pub ahead: Duration,
    /// The length of the current tick.
    pub tick_length: Duration,
    /// The input delay that applies, in frames.
    pub input_delay: u32,
    /// How many frames the game is past the last one for which it has every player's input, from the log or directly.
    pub predicted_frames: u32,
    /// The current limit on predicted frames. It is lower than configured while this machine is too slow for its
    /// rollbacks.
    pub prediction_limit: u32,
    /// Ticks so far.
    pub ticks: u32,
    /// Ticks that were 20% longer or shorter, to get back in time with the relay.
    pub off_pace_ticks: u32,
    /// Ticks on which the game could not advance.
    pub stalls: u32,
    /// Rollbacks that a wrong prediction caused.
    pub rollbacks: u32,
    /// The length of the latest rollback, in frames.
    pub rollback_depth: u32,
    /// Frames that were resimulated.
    pub replayed_steps: u32,
    /// This client's inputs that arrived too late, so that the relay substituted them.
    pub filled_inputs: u32,
    /// Reloads from the relay's snapshot.
    pub resyncs: u32,
}

/// One player's ping and frame advantage. A remote player's figures are up to about a second old.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SeatStats {
    /// The player's round-trip time (ping) to the relay.
    #[doc(alias = "ping")]
    pub round_trip: Duration,
    /// How many frames this client's game is ahead of that player's at the same instant. Negative is behind.
    pub frame_advantage: Fixed,
    /// The round-trip time of the peer-to-peer path to that player, while inputs arrive on it.
    pub direct_round_trip: Option<Duration>,
}

//! Ping and pong messages for clock synchronisation.

use super::{Duration, Instant};

/// A clock synchronisation request. The other side echoes it in a [`Pong`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ping(pub u32);

impl Ping {
    /// A ping that leaves at `now`.
    pub const fn new(now: Instant) -> Self {
        Self(now.as_micros() as u32)
    }
}

/// The reply to a [`Ping`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Pong {
    /// The ping that this answers.
    pub ping: Ping,
    /// When the ping arrived, on the replying machine's clock.
    pub received: Instant,
    /// How long the ping waited there for this reply.
    pub held: Duration,
}

impl Pong {
    /// The answer to `ping`, which arrived at `received` on the answering clock and waited there for `held`.
    pub const fn new(ping: Ping, received: Instant, held: Duration) -> Self {
        Self { ping, received, held }
    }
}

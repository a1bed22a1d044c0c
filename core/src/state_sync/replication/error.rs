//! Call errors.

use core::fmt;

/// Why a call failed. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CallError {
    /// There is no such object, kind or client.
    NotFound,
    /// The object is another's, or its kind leaves this to the server.
    NotAllowed,
    /// The state is longer than [`Rules::state_bytes`](super::Rules::state_bytes).
    Length,
    /// There are too many objects, too many for one owner to move, or too many spawns that await the server.
    Full,
    /// The client is not connected yet, or no longer.
    NotNow,
    /// The position is outside [`Rules::world`](super::Rules::world). In a flat world, z must be zero.
    OutOfWorld,
    /// The speed is beyond [`Kind::top_speed`](super::Kind::top_speed).
    TooFast,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "there is no such object, kind or client",
            Self::NotAllowed => "the object is another's, or its kind leaves this to the server",
            Self::Length => "the state is longer than the rules allow",
            Self::Full => "there is no space for another object",
            Self::NotNow => "the client is not connected",
            Self::OutOfWorld => "the position is outside the world that the rules state",
            Self::TooFast => "the speed is beyond the top speed of the object's kind",
        })
    }
}

impl core::error::Error for CallError {}

//! A seeded virtual network and clock, to put a game on. An hour of play takes about a second.
//!
//! A `Sim` holds a relay and any number of `Client`s, each running a [`Bot`] over a link with its own `LinkProfile`.
//! A `Party` has players who host their room themselves, over links or on a radio. The same seed gives the same run. `docs/testing.md` has an example.
//!
//! All but [`Bot`] needs the feature `std`, so a `no_std` crate of rules can bring its own bot.

#[cfg(feature = "std")]
mod audit;
#[cfg(feature = "std")]
mod client;
#[cfg(feature = "std")]
mod clock;
#[cfg(feature = "std")]
mod history;
#[cfg(feature = "std")]
mod link;
#[cfg(feature = "std")]
mod medium;
#[cfg(feature = "std")]
mod party;
#[cfg(feature = "std")]
mod stage;

#[cfg(feature = "std")]
pub use {
    medium::AirStats,
    party::{Party, Player},
};

#[cfg(feature = "std")]
pub use {
    audit::Findings,
    client::Client,
    link::{LinkProfile, Pipe, Trace},
    stage::{Captured, Sim},
};

use crate::frame_sync::{Game, Session};

/// A game that plays itself.
pub trait Bot: Game {
    /// Sets inputs and sends commands. It is called before each update.
    fn control(&mut self, session: &mut Session<'_>);
}

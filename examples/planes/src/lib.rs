//! A plane shooter for the terminal, and a model for putting a game on tickwire.
//!
//! Read it in this order:
//!
//! 1. `rules/src/net.rs` makes the rules a [`Game`](tickwire::frame_sync::Game).
//! 2. [`game`] adds what is not part of the state: the previous frame, a [`feed`] of kills, and a [`recorder`].
//! 3. [`net`] has the game loop, which is the same for a host, a guest and the client of a relay.
//! 4. [`ui`] and [`headless`] drive that loop, with and without a terminal.

pub mod cli;
pub mod feed;
pub mod game;
pub mod headless;
pub mod net;
pub mod playback;
pub mod recorder;
pub mod ui;

//! A duel of wizards for the terminal, and a model for putting a game on replication.
//!
//! Read it in this order:
//!
//! 1. [`rules`] has the kinds of object, which the server and its clients share.
//! 2. [`referee`] is the server's game: it spawns wizards, and says what comes of a cast, a hit and a fall.
//! 3. [`player`] is a client's: it walks, casts and taunts, as the [`ui`] or a [`bot`] says.
//! 4. [`party`] runs them over UDP, and [`simulation`] on virtual time.

pub mod bot;
pub mod cli;
pub mod headless;
pub mod party;
pub mod player;
pub mod referee;
pub mod rules;
pub mod simulation;
pub mod ui;

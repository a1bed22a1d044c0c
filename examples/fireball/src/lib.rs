//! A duel of wizards for the terminal, and a model for putting a game on state sync.
//!
//! Read it in this order:
//!
//! 1. [`rules`] and [`messages`] are what the server and its clients share.
//! 2. [`client`] sends its own wizard by dead reckoning, and casts by an action policy.
//! 3. [`server`] judges the casts and passes the PDUs on. Its [`referee`] has the tracer, and the last word.
//! 4. [`party`] runs them over [`wires`], and [`ui`] or a [`bot`] plays.

pub mod bot;
pub mod cli;
pub mod client;
pub mod headless;
pub mod messages;
pub mod party;
pub mod referee;
pub mod rules;
pub mod server;
pub mod ui;
pub mod wires;

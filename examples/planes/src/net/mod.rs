//! The game loop, and a relay for playing alone.

mod client;
mod embedded;
mod player;
mod resume;

pub use client::Client;
pub use embedded::Embedded;
pub use player::Player;

//! The game loop, and opponents for playing alone.

mod bots;
mod player;
mod resume;

pub use bots::Bots;
pub use player::Player;

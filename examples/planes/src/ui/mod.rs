//! The game in a terminal: a [`GameScreen`] to fly in, and a [`ReplayScreen`] for recordings.

mod brush;
mod controls;
mod game_screen;
mod graph;
mod news;
mod replay_screen;
mod scene;
mod sidebar;
mod sky;

pub use game_screen::GameScreen;
pub use replay_screen::ReplayScreen;

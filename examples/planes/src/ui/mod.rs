//! The game in a terminal: a [`Cockpit`] to fly in, and a [`Cinema`] for recordings.

mod brush;
mod cinema;
mod cockpit;
mod controls;
mod graph;
mod news;
mod scene;
mod sidebar;
mod sky;

pub use cinema::Cinema;
pub use cockpit::Cockpit;

//! A live game of frame sync, and the means to speak in it.

mod game;
mod stage;

pub use game::{Mixer, describe};
pub use stage::{Protection, Stage, rules};

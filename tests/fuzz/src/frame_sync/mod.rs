//! A live game of frame sync, and the means to speak in it.

mod game;
mod harness;

pub use game::{Mixer, describe};
pub use harness::{Harness, Protection, rules};

//! What the terminal games share. None of it is netcode.

pub mod error;
pub mod impairment;
mod keyboard;
pub mod palette;
pub mod screen;
pub mod signals;
pub mod terminal;
pub mod timers;

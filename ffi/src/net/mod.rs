//! What the connections of frame sync and of actions have in common.

mod address;
mod gate;
mod keys;
mod screen;
mod security;
mod token;
mod traffic;

pub(crate) use gate::read_gate;
pub use {address::*, keys::*, screen::*, security::*, token::*, traffic::*};

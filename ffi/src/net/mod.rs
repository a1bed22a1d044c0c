//! Connection types that frame sync and actions share.

mod address;
mod gate;
mod keys;
mod screen;
mod security;
mod token;
mod traffic;

pub(crate) use gate::read_gate;
pub use {address::*, keys::*, screen::*, security::*, token::*, traffic::*};

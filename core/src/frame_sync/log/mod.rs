//! The room's state as derived from the log. The relay and its clients run the same code on the same records.

pub(crate) mod carried;
mod commands;
mod directory;
mod room_state;
mod timeline;

pub(crate) use commands::Commands;
pub(crate) use directory::Directory;
pub(crate) use room_state::{Opening, RoomState, fingerprint, ignore_cell};
pub(crate) use timeline::Timeline;

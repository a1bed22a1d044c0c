//! Holds frame sync to `docs/wire.md` and `docs/replays.md`.
//!
//! `decoder` follows those pages and shares no code with the crate. If it has to change, so do they.

mod decoder;
mod duel;
mod encrypted;
mod files;
mod forged_files;
mod later_files;
mod later_wire;
mod party;
mod scene;
#[allow(dead_code, reason = "shared with the frame_sync tests")]
#[path = "../frame_sync/support/mod.rs"]
mod support;
mod wire;

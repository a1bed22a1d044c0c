//! The manual's Rust examples, as `build.rs` has copied them.

include!(concat!(env!("OUT_DIR"), "/manual.rs"));

//! The work that each side of a comparison is given, and the instruments that measure it.
//!
//! Each program does one piece of work, panics unless the result is right, and prints a `name value` line for each
//! figure. `tests/bench/run` starts them and compares.

pub mod arguments;
pub mod checksum;
pub mod frame_sync;
pub mod lcg;
pub mod meter;
pub mod scene;
pub mod sweep;

/// Entropy that is the same in every run, and so only fit for a benchmark.
pub fn entropy(number: usize) -> [u8; 32] {
    let mut bytes = [0; 32];
    bytes[..8].copy_from_slice(&(number as u64).to_le_bytes());
    bytes
}

//! One scripted run, which must give the same bits on every target and in every profile.
//!
//! Saved games and replays depend on them: a new digest is a breaking change.
#![cfg_attr(target_os = "none", no_std, no_main)]

mod math;
#[path = "../../../../../core/tests/reckon/script.rs"]
mod reckon;
mod tracer;

use tickwire::auth::Digest;

firmware::program!(main);

const PINNED: u128 = 0x9962_60fb_8fbc_1f23_0662_47a3_f4d7_10a2;

fn main() {
    assert_eq!(reckon::run(), Some(reckon::DIGEST));
    let parts = [math::run(), reckon::DIGEST, tracer::run()];
    let digest = u128::from_be_bytes(Digest::of(parts.map(u64::to_le_bytes).as_flattened()).0);
    println!("{digest:032x}");
    assert!(digest == PINNED, "math, dead reckoning and the tracer gave {parts:x?}");
}

/// A hash in which a difference never heals, and that is quick enough to take every result.
#[derive(Default)]
struct Sponge(u64);

impl Sponge {
    fn absorb<T: bytemuck::Pod>(&mut self, values: &[T]) {
        for &word in bytemuck::cast_slice::<T, u32>(values) {
            self.0 = (self.0 ^ u64::from(word)).wrapping_add(1).wrapping_mul(0x100_0000_01b3).rotate_left(29);
        }
    }
}

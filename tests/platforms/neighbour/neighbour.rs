//! Another library in Rust, which a game links beside ours.

#[unsafe(no_mangle)]
pub extern "C" fn neighbour_length(number: u32) -> usize {
    format!("{}", u128::from(number).pow(3) / 7).len()
}

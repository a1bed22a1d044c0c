//! The system's random numbers, as the core takes them.

use std::io;

use tickwire::net::ENTROPY_BYTES;

/// Unpredictable bytes from the system, for a key or for a constructor of the core. Draw new ones for each.
pub fn entropy() -> io::Result<[u8; ENTROPY_BYTES]> {
    let mut bytes = [0; ENTROPY_BYTES];
    getrandom::fill(&mut bytes)?;
    Ok(bytes)
}

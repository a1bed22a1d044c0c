//! Names the linker scripts, and derives the room's key.

use std::{env, fs, path::Path};

use tickwire::auth::Key;

fn main() -> std::io::Result<()> {
    // Flags in `.cargo/config.toml` would be lost to anyone who sets `RUSTFLAGS`.
    for argument in ["--nmagic", "-Tlink.x", "-Tdefmt.x"] {
        println!("cargo::rustc-link-arg={argument}");
    }
    println!("cargo::rerun-if-changed=build.rs");

    // With a constant key, the configs stay in flash and take no stack.
    let key = option_env!("PLANES_KEY").map(|phrase| Key::from_phrase(phrase).to_bytes());
    let folder = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("key.rs"), format!("{key:?}"))
}

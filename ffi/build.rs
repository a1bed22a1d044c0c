//! Names two conditions that depend on both the features and the target.

use std::env;

fn main() {
    let system = env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    let has_sockets = cfg!(feature = "sockets") && matches!(&*system, "linux" | "windows" | "macos");
    let has_std = has_sockets || (system != "none" && !cfg!(feature = "freestanding"));
    for (name, holds) in [("has_sockets", has_sockets), ("has_std", has_std)] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}

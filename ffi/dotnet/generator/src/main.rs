//! Writes the generated part of the Unity package: the raw layer, the enums and plain types, and `.meta` files.

mod docs;
mod emit;
mod header;
mod meta;
mod names;
mod raw;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let ffi = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let package = std::env::args_os().nth(1).map_or(ffi.join("unity"), PathBuf::from);
    raw::write(&ffi, &package.join("Runtime/Native/NativeMethods.g.cs"))?;

    let header = header::parse(&fs::read_to_string(ffi.join("../include/tickwire.h"))?)?;
    for area in names::AREAS {
        let folder = package.join("Runtime").join(area.folder);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("Types.g.cs"), emit::area(area, &header)?)?;
    }
    write_licence(&ffi.join(".."), &package.join("LICENSE.md"))?;
    meta::complete(&package)
}

/// The package is copied into games on its own, so it carries the terms.
fn write_licence(root: &Path, output: &Path) -> Result {
    let mut text = String::from("# Licence\n\nMIT or Apache-2.0, at your option.\n");
    for name in ["LICENSE-MIT", "LICENSE-APACHE"] {
        text += &format!("\n```text\n{}```\n", fs::read_to_string(root.join(name))?);
    }
    Ok(fs::write(output, text)?)
}

/// Every file and folder below `folder`, in the same order on every machine.
fn walk(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            paths.extend(walk(&path)?);
        }
        paths.push(path);
    }
    paths.sort();
    Ok(paths)
}

//! Copies the Rust examples out of the manual: the README's game for `src/bin/readme.rs`, and the rest as doctests.
//!
//! Lines that only a test needs stand in HTML comments, which a reader does not see: `<!-- before` directly above the
//! example, and `<!-- after` directly below it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

const ADDRESS: &str = r#""127.0.0.1:7777""#;

struct Example<'a> {
    line: usize,
    before: &'a str,
    code: &'a str,
    after: &'a str,
}

fn examples(page: &str) -> impl Iterator<Item = Example<'_>> {
    page.match_indices("```rust\n").map(|(at, fence)| {
        let above = &page[..at];
        let (code, below) = page[at + fence.len()..].split_once("```\n").expect("the example is closed");
        let before =
            above.strip_suffix("-->\n").and_then(|it| it.rsplit_once("<!--")?.1.strip_prefix(" before\n"));
        let after = below.strip_prefix("<!-- after\n").and_then(|it| Some(it.split_once("-->")?.0));
        Example {
            line: above.lines().count() + 1,
            before: before.unwrap_or(""),
            code,
            after: after.unwrap_or(""),
        }
    })
}

/// A checkout on Windows may have CRLF line ends.
fn read(page: &Path) -> String {
    fs::read_to_string(page).expect("the page is text").replace("\r\n", "\n")
}

/// Only its relay's address changes, to the first argument.
fn readme_game() -> String {
    let readme = read(Path::new("../README.md"));
    let game = examples(&readme).next().expect("the README has a game").code;
    assert!(game.contains(ADDRESS), "the README's first Rust block must connect to {ADDRESS}");
    game.replace(ADDRESS, r#"&std::env::args().nth(1).ok_or("which relay?")?"#)
}

/// A module for each example, named after its page and line.
fn doctests() -> String {
    let mut modules = String::new();
    for entry in fs::read_dir("../docs").expect("the manual is there") {
        let path = entry.expect("the manual can be listed").path();
        let Some(name) = path.file_name().and_then(|it| it.to_str()?.strip_suffix(".md")) else { continue };
        for Example { line, before, code, after } in examples(&read(&path)) {
            let code = code.replace(&format!("connect({ADDRESS}"), "connect(relay_address()");
            let body = format!("use tickwire_tests::fixtures::*;\n{before}{code}{after}");
            let has_main = body.lines().any(|it| it.starts_with("fn main("));
            let end = if has_main { "" } else { "Ok::<(), Box<dyn std::error::Error>>(())\n" };
            let doc = format!("```\n{body}{end}```");
            writeln!(modules, "#[doc = {doc:?}]\nmod {}_line_{line} {{}}", name.replace('-', "_")).unwrap();
        }
    }
    modules
}

fn main() {
    println!("cargo::rerun-if-changed=../README.md");
    println!("cargo::rerun-if-changed=../docs");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for (name, code) in [("readme.rs", readme_game()), ("manual.rs", doctests())] {
        fs::write(folder.join(name), code).expect("the build folder takes files");
    }
}

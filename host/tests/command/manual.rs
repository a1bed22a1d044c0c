//! The shell examples of the manual, run as they stand on the page.

use std::path::Path;
use std::process::Command;

use crate::{Relay, Run, Shell};

struct Block<'a> {
    /// The last line of the text above it.
    lead: &'a str,
    language: &'a str,
    body: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<_> = page.split("\n```").collect();
    let blocks = parts.chunks_exact(2).map(|pair| {
        let (language, body) = pair[1].split_once('\n').unwrap();
        Block { lead: pair[0].trim_end().lines().last().unwrap_or_default(), language, body }
    });
    blocks.collect()
}

fn sh(shell: &Shell, line: &str) -> Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_tickwire")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(shell.path("")).env("PATH", path).env_remove("RUST_LOG");
    command
}

/// A relay's command with every port moved to a free one of loopback.
fn on_loopback(line: &str) -> String {
    const FREE: &str = "127.0.0.1:0";
    let words = line.split_whitespace().take_while(|&word| word != "#");
    let mut words: Vec<_> =
        words.map(|word| if word.parse::<std::net::SocketAddr>().is_ok() { FREE } else { word }).collect();
    if !words.contains(&"--udp") {
        words.extend(["--udp", FREE]);
    }
    format!("exec {}", words.join(" "))
}

#[track_caller]
fn run(shell: &Shell, line: &str) -> String {
    println!("$ {line}");
    if line.starts_with("tickwire relay") {
        Relay::start(sh(shell, &on_loopback(line))).first_line.clone()
    } else {
        Run(sh(shell, line).output().unwrap()).exits(0, "").text().into()
    }
}

/// Returns how many commands it ran.
fn follow(page: &str) -> usize {
    let (shell, blocks, mut commands) = (Shell::new(), blocks(page), 0);
    for block in blocks.iter().filter(|block| block.language == "csv") {
        shell.write(block.lead.trim_matches(['`', ':']), block.body);
    }
    for block in blocks {
        match block.language {
            "sh" => {
                for line in block.body.lines() {
                    run(&shell, line);
                    commands += 1;
                }
            }
            "console" => {
                for example in format!("\n{}", block.body).split("\n$ ").skip(1) {
                    let (line, printed) = example.split_once('\n').unwrap_or((example, ""));
                    assert_eq!(run(&shell, line).trim_end(), printed);
                    commands += 1;
                }
            }
            other => {
                assert!(
                    ["csv", "js", "text"].contains(&other) || other.starts_with("rust"),
                    "a block of {other:?}"
                )
            }
        }
    }
    commands
}

#[test]
fn the_examples_of_the_command_line_run() {
    assert!(follow(&crate::page("command-line.md")) >= 8);
}

#[test]
fn the_examples_of_hosting_run() {
    assert!(follow(&crate::page("hosting.md")) >= 2);
}

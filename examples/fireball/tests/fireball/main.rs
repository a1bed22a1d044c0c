//! The game on virtual time, and its screen and its command over loopback UDP.

mod command;
mod matches;
mod screen;

use clap::Parser;
use fireball::cli::Args;

fn args(flags: &str) -> Args {
    Args::parse_from(["fireball"].into_iter().chain(flags.split_whitespace()))
}

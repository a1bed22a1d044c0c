//! Picks a mode from the flags, and from whether there is a terminal.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use fireball::cli::Args;
use fireball::headless;
use fireball::ui::Duel;
use terminal_ui::error::Result;
use terminal_ui::terminal;

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // `eprintln!` would panic if the terminal is gone.
            _ = writeln!(io::stderr(), "fireball: {error}");
            error.exit_code()
        }
    }
}

fn run(args: &Args) -> Result {
    if io::stdin().is_terminal() && io::stdout().is_terminal() && !args.headless && !args.json {
        terminal::run(&mut Duel::new(args)?)
    } else {
        headless::run(args)
    }
}

//! Picks a mode from the flags, and from whether there is a terminal.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use planes::cli::Args;
use planes::headless::{self, Report};
use planes::net::Player;
use planes::playback::Recording;
use planes::ui::{GameScreen, ReplayScreen};
use terminal_ui::error::Result;
use terminal_ui::terminal;

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // `eprintln!` would panic if the terminal is gone.
            _ = writeln!(io::stderr(), "planes: {error}");
            error.exit_code()
        }
    }
}

fn run(args: &Args) -> Result {
    let has_ui = io::stdin().is_terminal() && io::stdout().is_terminal() && !args.bot && !args.json;
    let report = Report { json: args.json };

    if let Some(path) = &args.replay {
        let recording = Recording::read(path)?;
        let summary = recording.check()?;
        if has_ui {
            terminal::run(&mut ReplayScreen::new(recording.play()?, &summary))?;
        }
        return report.replay(&summary);
    }
    match (has_ui, args.is_online()) {
        (true, _) => fly(Player::new(args)?, args),
        (false, true) => headless::fly(Player::new(args)?, args, report),
        (false, false) => headless::simulate(args, report),
    }
}

fn fly(mut player: Player<'_>, args: &Args) -> Result {
    terminal::run(&mut GameScreen::new(&mut player, args.frames))?;
    player.finish()
}

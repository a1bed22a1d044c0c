//! The `tickwire` command. `docs/command-line.md` is its manual.

mod cron;
mod demo_game;
mod destination;
mod failure;
mod fraction;
mod inspect;
mod names;
mod output;
mod plot;
mod reckon;
mod relay;
mod replay;
mod secrets;
mod security;
mod sim;
mod table;
mod token;

use std::process::ExitCode;

use clap::Parser;

use failure::Failure;

/// Relays, simulates and replays games that are kept in step by tickwire.
#[derive(Parser)]
#[command(name = "tickwire", version, max_term_width = 110)]
#[command(after_help = "Exit status: 0 done, 1 the run found a fault, 2 bad usage or input.")]
enum Command {
    /// Serve rooms to players over UDP, TCP, WebSocket and serial ports
    Relay(Box<relay::Args>),
    /// Make the connect tokens that let players into a relay's rooms
    #[command(subcommand)]
    Token(token::Command),
    /// Play a built-in game on a virtual network, and report how it went
    Sim(Box<sim::Args>),
    /// Verify and summarise a recording
    Replay(replay::Args),
    /// Send a recorded track by dead reckoning, and report the traffic and the error
    Reckon(reckon::Args),
    /// List the next times of a cron expression
    Cron(cron::Args),
    /// Explain pomelo bytes, given as hex on standard input
    Inspect(inspect::Args),
}

fn main() -> ExitCode {
    // Unhandled, this signal ends the process at a write past `ulimit -f`. Handled, the write returns an error.
    #[cfg(unix)]
    if let Err(cause) = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default()) {
        return report(Failure::input(format!("cannot handle SIGXFSZ: {cause}")));
    }
    let command = Command::parse();
    // A simulation provokes warnings on purpose, and reports them itself.
    let filter = if matches!(command, Command::Relay(_)) { "warn" } else { "off" };
    env_logger::Builder::from_env(env_logger::Env::new().default_filter_or(filter)).init();
    let result = match command {
        Command::Relay(args) => relay::run(&args),
        Command::Token(command) => token::run(&command),
        Command::Sim(args) => sim::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Reckon(args) => reckon::run(&args),
        Command::Cron(args) => cron::run(&args),
        Command::Inspect(args) => inspect::run(&args),
    };
    result.map_or_else(report, |()| ExitCode::SUCCESS)
}

/// Tells the cause on standard error, and gives the exit status.
fn report(failure: Failure) -> ExitCode {
    let (causes, status) = match failure {
        Failure::Faults(faults) => (faults, 1),
        Failure::Input(cause) => (vec![cause], 2),
    };
    causes.iter().for_each(|cause| output::tell("error", cause));
    ExitCode::from(status)
}

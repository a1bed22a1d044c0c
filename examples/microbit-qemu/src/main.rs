//! Builds the firmware, starts a relay, and shows the emulated board.

mod screen;

use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use microbit_qemu::{Board, Bot, Image, bridge_to_udp, parse_checkpoint};
use tickwire::net::Security;
use tickwire_host::relay::{Hub, HubConfig, Server};

use crate::screen::Screen;

const REFRESH: Duration = Duration::from_millis(20);

static IS_STOPPED: AtomicBool = AtomicBool::new(false);

/// Plays planes on a micro:bit v1 in QEMU. Without a terminal, it prints the board's log.
#[derive(Parser)]
struct Args {
    /// Start a relay here, which desktop players can join too
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:7777")]
    udp: SocketAddr,

    /// Join this relay instead of starting one. It needs --socket-security plain
    #[arg(long, value_name = "IP:PORT", conflicts_with = "udp")]
    connect: Option<SocketAddr>,

    /// Bots to fly against [default: 2, or 0 with --connect]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=3))]
    bots: Option<u8>,

    /// Stop after the board has logged N checkpoints
    #[arg(long, value_name = "N")]
    checkpoints: Option<usize>,
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        // Ctrl-C reaches QEMU too.
        Err(error) if !IS_STOPPED.load(Ordering::Relaxed) => {
            eprintln!("microbit-qemu: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(args: &Args) -> Result<()> {
    let relay = args.connect.map_or_else(|| start_relay(args.udp), Ok)?;
    let image = Image::build()?;
    ctrlc::set_handler(|| IS_STOPPED.store(true, Ordering::Relaxed))?;
    let bots = args.bots.unwrap_or(if args.connect.is_some() { 0 } else { 2 });
    let mut bots: Vec<_> = (0..bots).map(|_| Bot::join(relay)).collect();
    let mut board = Board::start(&image, 0)?;
    bridge_to_udp(board.uart()?, relay).with_context(|| format!("cannot reach {relay}"))?;

    writeln!(io::stdout(), "To join in: cargo run --release -p planes -- --connect {relay}")?;
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let mut screen = has_terminal.then(Screen::open).transpose()?;
    let mut checkpoints = 0;
    while !IS_STOPPED.load(Ordering::Relaxed) && args.checkpoints.is_none_or(|last| checkpoints < last) {
        thread::sleep(REFRESH);
        bots.iter_mut().try_for_each(|bot| bot.sightings().map(drop))?;
        let lines = board.poll_log()?;
        checkpoints += lines.iter().filter_map(|line| parse_checkpoint(line)).count();
        if let Some(screen) = &mut screen {
            let Some(buttons) = screen.read_keys()? else { break };
            board.hold(buttons)?;
            screen.draw(&lines, board.leds()?)?;
        } else {
            lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
        }
    }
    Ok(())
}

fn start_relay(address: SocketAddr) -> Result<SocketAddr> {
    let mut config = HubConfig::new();
    // The board does not encrypt, and its cable reaches the relay through a socket.
    config.socket_security = Security::Plain;
    let mut server = Server::new(Hub::new(&config)?)?;
    let advice =
        || format!("cannot listen on {address}; choose another --udp, or --connect to a relay there");
    let address = server.listen_udp(address).with_context(advice)?;
    thread::spawn(move || server.run(drop));
    Ok(address)
}

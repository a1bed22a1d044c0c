//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum, value_parser};
use kit::impairment::{MAX_LAG_MS, fraction};
use tickwire::net;

/// The length of a run that nobody can quit with a key.
pub const HEADLESS_FRAMES: u32 = 600;

/// A plane shooter on tickwire. With no flags, you fly against three bots.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Args {
    /// Join the relay at HOST:PORT (UDP), tcp://HOST:PORT or ws://HOST:PORT. KEY@ before the host pins its public key
    #[arg(long, value_name = "ADDR")]
    pub connect: Option<String>,

    /// The room to join, or to make
    #[arg(long, value_name = "NAME", requires = "connect")]
    pub room: Option<String>,

    /// The phrase that the room's key is made from
    #[arg(long, value_name = "PHRASE", requires = "connect")]
    pub key: Option<String>,

    /// A connect token from `tickwire token mint`, which also names the room
    #[arg(long, value_name = "TOKEN", requires = "connect", conflicts_with = "key")]
    pub token: Option<String>,

    /// How packets are protected. For a weaker mode, the relay needs --socket-security
    #[arg(long, value_name = "MODE", default_value = "encrypted", requires = "connect")]
    pub security: Security,

    /// Watch without taking a seat
    #[arg(long, requires = "connect", conflicts_with = "bot")]
    pub spectate: bool,

    /// Exchange inputs directly with other pilots who do, over UDP. They learn your address
    #[arg(long, requires = "connect", conflicts_with = "spectate")]
    pub direct: bool,

    /// Keep the resume token in FILE, and use it to return to the same seat
    #[arg(long, value_name = "FILE", requires = "connect")]
    pub resume: Option<PathBuf>,

    /// Let the bot fly, and print lines instead of drawing
    #[arg(long)]
    pub bot: bool,

    /// Leave after N confirmed frames of play [default: 600 when not drawing]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000_000))]
    pub frames: Option<u32>,

    /// Delay the relay's packets by this much, each way
    #[arg(long, value_name = "MS", value_parser = value_parser!(u64).range(..=MAX_LAG_MS))]
    pub lag_ms: Option<u64>,

    /// Lose this fraction of the relay's packets each way, such as 0.05
    #[arg(long, value_name = "P", value_parser = fraction)]
    pub loss: Option<f64>,

    /// The seed of the bot match that is played when there is no terminal
    #[arg(long, default_value_t = 1, conflicts_with = "connect")]
    pub seed: u64,

    /// Write a recording to FILE as play goes
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Show a recording, and check its digests
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["connect", "room", "key", "token", "security", "spectate", "resume", "bot"])]
    #[arg(conflicts_with_all = ["direct", "frames", "lag_ms", "loss", "seed", "record"])]
    pub replay: Option<PathBuf>,

    /// Print one JSON object a line instead of drawing
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Security {
    Encrypted,
    Tagged,
    Plain,
}

impl From<Security> for net::Security {
    fn from(choice: Security) -> Self {
        match choice {
            Security::Encrypted => Self::Encrypted,
            Security::Tagged => Self::Tagged,
            Security::Plain => Self::Plain,
        }
    }
}

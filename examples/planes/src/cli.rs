//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum, value_parser};
use terminal_ui::impairment::{MAX_LAG_MS, fraction};
use tickwire::net;

/// The length of a run that nobody can quit with a key.
pub const HEADLESS_FRAMES: u32 = 600;

/// A plane shooter on tickwire. With no flags, you fly against three bots.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Args {
    /// Join the relay at HOST:PORT (UDP), tcp://HOST:PORT or ws://HOST:PORT. KEY@ before the host pins its public key
    #[arg(long, value_name = "ADDR", group = "online")]
    pub connect: Option<String>,

    /// Host a room at PORT or IP:PORT, and fly in it. 0.0.0.0:7777 opens it to other machines
    #[arg(long, value_name = "ADDR", group = "online", num_args = 0..=1, default_missing_value = "127.0.0.1:7777")]
    pub host: Option<String>,

    /// Join a pilot who hosts at HOST:PORT, and play on if that pilot goes. The others learn your address
    #[arg(long, value_name = "ADDR", group = "online")]
    pub join: Option<String>,

    /// The room to join, or to make
    #[arg(long, value_name = "NAME", requires = "online")]
    pub room: Option<String>,

    /// The phrase that the room's key is made from
    #[arg(long, value_name = "PHRASE", requires = "online")]
    pub key: Option<String>,

    /// A connect token from `tickwire token mint`, which also names the room
    #[arg(long, value_name = "TOKEN", requires = "online", conflicts_with_all = ["key", "host"])]
    pub token: Option<String>,

    /// How packets are protected. For a weaker mode, the relay needs --socket-security
    #[arg(long, value_name = "MODE", default_value = "encrypted", requires = "online")]
    pub security: Security,

    /// Watch without taking a seat
    #[arg(long, requires = "online", conflicts_with = "bot")]
    pub spectate: bool,

    /// Exchange inputs directly with other pilots who do, over UDP. They learn your address
    #[arg(long, requires = "online", conflicts_with = "spectate")]
    pub direct: bool,

    /// Keep the resume token in FILE, and use it to return to the same seat
    #[arg(long, value_name = "FILE", requires = "online", conflicts_with = "host")]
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
    #[arg(long, default_value_t = 1, conflicts_with = "online")]
    pub seed: u64,

    /// Write a recording to FILE as play goes
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Show a recording, and check its digests
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["online", "room", "key", "token", "security", "spectate", "resume", "bot"])]
    #[arg(conflicts_with_all = ["direct", "frames", "lag_ms", "loss", "seed", "record"])]
    pub replay: Option<PathBuf>,

    /// Print one JSON object a line instead of drawing
    #[arg(long)]
    pub json: bool,
}

impl Args {
    /// Whether the room is shared with other processes.
    pub fn is_online(&self) -> bool {
        self.connect.is_some() || self.host.is_some() || self.join.is_some()
    }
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

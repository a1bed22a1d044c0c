//! `tickwire token`: makes token keys and connect tokens.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use clap::builder::NonEmptyStringValueParser;
use clap::value_parser;
use serde_json::json;
use tickwire::frame_sync::MAX_LOCAL_SEATS;
use tickwire::net::{Claims, MAX_NAME_BYTES, MAX_PLAYER_BYTES, PublicKey, TokenKey};

use crate::failure::{Failure, Result};
use crate::{output, secrets};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a new token key, for a backend and its relays to share
    #[command(allow_negative_numbers = true)]
    NewKey {
        /// Where to write it. An existing file is never overwritten
        file: PathBuf,
        /// Tells it from the key that it replaces, while a relay takes both
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=255))]
        number: u8,
    },
    /// Print a token that lets one player into one room
    Mint(Mint),
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Mint {
    /// The file that new-key wrote
    #[arg(long, value_name = "FILE")]
    token_key_file: PathBuf,
    /// The only room that the token opens
    #[arg(long, value_name = "NAME")]
    room: String,
    /// The token is for a quick match, and --room names its queue
    #[arg(long)]
    quick_match: bool,
    /// Your name for the player. A room holds one connection for each
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    player: String,
    /// How many seconds the player has to connect
    #[arg(long, value_name = "N", default_value_t = 300)]
    #[arg(value_parser = value_parser!(u32).range(1..=365 * 86_400))]
    lifetime_s: u32,
    /// The most seats that the client may take; 0 is for a spectator
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u8).range(0..=MAX_LOCAL_SEATS.into()))]
    seats: u8,
    /// The client's digests overrule all others, and it may pause, kick and end
    #[arg(long)]
    trusted: bool,
    /// The public key that the relay shows at its start, for the client to pin
    #[arg(long, value_name = "KEY")]
    relay_key: Option<PublicKey>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::NewKey { file, number } => {
            secrets::create(file, TokenKey { number: *number, secret: secrets::random()? })
        }
        Command::Mint(args) => mint(args),
    }
}

fn mint(args: &Mint) -> Result<()> {
    let key = secrets::read_token_key(&args.token_key_file)?;
    let now = UNIX_EPOCH.elapsed().map_err(|_| Failure::input("the system's clock is before 1970"))?;
    let mut claims = Claims::new(&args.room, &args.player, now.as_secs() + u64::from(args.lifetime_s));
    (claims.seats, claims.is_trusted, claims.is_quick_match) = (args.seats, args.trusted, args.quick_match);
    let token = key.mint(&claims, args.relay_key).map(|token| token.to_string()).ok_or_else(|| {
        let (flag, limit) = if args.room.len() > MAX_NAME_BYTES {
            ("--room", MAX_NAME_BYTES)
        } else {
            ("--player", MAX_PLAYER_BYTES)
        };
        Failure::input(format!("{flag} is over the limit of {limit} bytes"))
    })?;
    output::print(&if args.json {
        output::json_line(&json!({ "token": token, "expires_unix_s": claims.expires_at }))
    } else {
        token
    })
}

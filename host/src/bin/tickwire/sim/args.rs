//! The flags, each checked on its own.

use std::path::PathBuf;
use std::str::FromStr;

use clap::value_parser;
use tickwire::frame_sync::{MAX_PACKET_BYTES, MAX_SEATS, MAX_STATE_BYTES, MIN_PACKET_BYTES, RoomConfig};

use crate::demo_game::MIN_STATE_BYTES;
use crate::fraction;
use crate::security;
use crate::table::Source;

pub const MAX_FRAMES: u32 = 100_000_000;
/// A relay waits 5 s for the round trip that completes a handshake.
pub const MAX_DELAY_MS: u32 = 2000;
/// The least that a session sends at the lowest tick rate.
const MIN_BIT_RATE: u64 = 2560;
pub const USUAL_PHRASE: &str = "tickwire sim";
const MAX_DRIFT: f64 = 0.1;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// Players at the start [default: 4, or the columns of --inputs]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=MAX_SEATS.into()))]
    pub players: Option<u8>,
    /// Frames to play [default: 1200, or the rows of --inputs, or the length of --trace]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_FRAMES.into()))]
    pub frames: Option<u32>,
    /// The same seed gives the same run
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Frames per second, such as 60 or 59.7275
    #[arg(long, value_name = "N", default_value_t = 20.0, value_parser = tick_rate)]
    pub tick_hz: f64,
    #[command(flatten)]
    pub inputs: InputsFile,
    /// The size of the game's state
    #[arg(long, value_name = "N", default_value_t = 256)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(MIN_STATE_BYTES)..=MAX_STATE_BYTES.into()))]
    pub state_bytes: u32,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub sessions: Sessions,

    /// One more player connects at this frame
    #[arg(long, value_name = "FRAME", help_heading = "Incidents")]
    pub join_at: Option<u32>,
    /// A player's process stops for a while; may repeat
    #[arg(long, value_name = "PLAYER:FRAME:MS", help_heading = "Incidents")]
    pub freeze: Vec<Freeze>,
    /// A bit of a player's state flips; may repeat
    #[arg(long, value_name = "PLAYER:FRAME", help_heading = "Incidents")]
    pub corrupt: Vec<Corruption>,
    /// The host switches off without a word, and another player takes over; may repeat. Without --radio, player 0 hosts first
    #[arg(long, value_name = "FRAME", help_heading = "Incidents")]
    pub kill_host: Vec<u32>,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Write a replay
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub record: Option<PathBuf>,
    /// Draw ping, frame gap, tick length and rollback depth over time
    #[arg(long, value_name = "SVG", help_heading = "Output")]
    pub plot: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// All share one half-duplex 1 Mbit/s channel with collisions and 32-byte frames, and elect a host
    #[arg(long, conflicts_with_all = ["direct_delay_ms", "bit_rate", "packet_bytes"])]
    pub radio: bool,
    /// One way, between each player and the relay; 0 by default on a radio
    #[arg(long, value_name = "N", default_value_t = 25, default_value_if("radio", "true", "0"))]
    #[arg(value_parser = value_parser!(u32).range(0..=MAX_DELAY_MS.into()))]
    pub delay_ms: u32,
    /// Player 0 hosts: nothing is between it and the relay
    #[arg(long, conflicts_with = "trace")]
    pub host: bool,
    /// Players also exchange inputs directly, with this delay one way [default: they do not]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=MAX_DELAY_MS.into()))]
    pub direct_delay_ms: Option<u32>,
    /// Each packet takes up to this much longer
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = value_parser!(u32).range(0..=MAX_DELAY_MS.into()))]
    pub jitter_ms: u32,
    /// The fraction of packets that are lost
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = fraction::up_to(1.0))]
    pub loss: f64,
    /// The fraction of packets that arrive twice
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = fraction::up_to(1.0))]
    pub duplication: f64,
    /// The fraction of packets that are held back by up to 100 ms
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = fraction::up_to(1.0))]
    pub reordering: f64,
    /// Bits a second each way, IP and UDP headers included [default: no limit]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(MIN_BIT_RATE..=100_000_000_000))]
    pub bit_rate: Option<u64>,
    /// Even players' clocks run fast by this fraction, and odd players' slow
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = fraction::up_to(MAX_DRIFT))]
    pub drift: f64,
    #[command(flatten)]
    pub trace: TraceFile,
}

#[derive(clap::Args)]
pub struct InputsFile {
    /// Recorded inputs: a row a frame, columns p0,p1,... of hex bytes
    #[arg(long, value_name = "CSV")]
    inputs: Option<PathBuf>,
    /// The players' columns, if they have other names
    #[arg(long, value_name = "P0,P1,...", value_delimiter = ',', requires = "inputs")]
    input_columns: Vec<String>,
}

impl InputsFile {
    pub fn source(&self) -> Option<Source<'_>> {
        Some(Source { path: self.inputs.as_deref()?, columns: &self.input_columns })
    }
}

#[derive(clap::Args)]
pub struct TraceFile {
    /// Recorded round trips for player 0: columns send_ms,rtt_ms
    #[arg(long, value_name = "CSV")]
    trace: Option<PathBuf>,
    /// The trace's columns, if they have other names. They hold milliseconds, unless a name ends in another unit
    #[arg(long, value_name = "SEND_MS,RTT_MS", value_delimiter = ',', requires = "trace")]
    trace_columns: Vec<String>,
}

impl TraceFile {
    pub fn source(&self) -> Option<Source<'_>> {
        Some(Source { path: self.trace.as_deref()?, columns: &self.trace_columns })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sessions")]
pub struct Sessions {
    /// The largest packet
    #[arg(long, value_name = "N", default_value_t = MAX_PACKET_BYTES as u16)]
    #[arg(value_parser = value_parser!(u16).range(MIN_PACKET_BYTES as i64..=MAX_PACKET_BYTES as i64))]
    pub packet_bytes: u16,
    /// How packets are protected; tagged by default on a radio
    #[arg(long, value_name = "MODE", default_value = "encrypted")]
    #[arg(default_value_ifs([("plain", "true", "plain"), ("radio", "true", "tagged")]))]
    pub security: security::Mode,
    /// Short for --security plain
    #[arg(long, conflicts_with = "security")]
    plain: bool,
    /// Give the room a key. With --security tagged it always has one
    #[arg(long, value_name = "PHRASE", num_args = 0..=1, default_missing_value = USUAL_PHRASE)]
    pub key: Option<String>,
    /// Frames between reading an input and stepping it
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub input_delay_frames: u8,
    /// Let the input delay follow the ping, from --input-delay-frames up to this
    #[arg(long, value_name = "N")]
    pub max_input_delay_frames: Option<u8>,
    /// Everyone waits for a late player, and no input is filled
    #[arg(long)]
    pub wait_for_late: bool,
    /// Never predict, and so never roll back
    #[arg(long)]
    pub lockstep: bool,
    /// Do not stretch ticks to close a small gap
    #[arg(long)]
    pub no_trim: bool,
}

#[derive(Clone, Copy)]
pub struct Freeze {
    pub player: usize,
    pub frame: u32,
    pub millis: u32,
}

impl FromStr for Freeze {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let [player, frame, millis] = numbers(text).ok_or("give three whole numbers, such as 1:200:900")?;
        Ok(Self { player: player as usize, frame, millis })
    }
}

#[derive(Clone, Copy)]
pub struct Corruption {
    pub player: usize,
    pub frame: u32,
}

impl FromStr for Corruption {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let [player, frame] = numbers(text).ok_or("give two whole numbers, such as 1:200")?;
        Ok(Self { player: player as usize, frame })
    }
}

/// Rounded as a room rounds it.
fn tick_rate(text: &str) -> Result<f64, &'static str> {
    let hz = text.parse().ok().filter(|hz| (10.0..=120.0).contains(hz));
    let mut room = RoomConfig::new(0, 1, 1);
    room.set_tick_rate(hz.ok_or("give a rate from 10 to 120, such as 60 or 59.7275")?);
    Ok(room.tick_rate())
}

fn numbers<const N: usize>(text: &str) -> Option<[u32; N]> {
    text.split(':').map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

//! The flags and files checked against each other, and the settings that follow from them.

use std::rc::Rc;

use tickwire::auth::Key;
use tickwire::frame_sync::{
    ConfigError, MAX_SEATS, MIN_PACKET_BYTES, Mode, NodeConfig, RelayConfig, RoomConfig, SessionConfig,
    Setting,
};
use tickwire::radio::{FRAME_BYTES, Station};
use tickwire::sim::LinkProfile;
use tickwire::time::Duration;

use super::args::{Args, MAX_DELAY_MS, MAX_FRAMES, USUAL_PHRASE};
use super::trace::RoundTrips;
use crate::demo_game::{DemoGame, GAME_ID};
use crate::failure::{Failure, Result};
use crate::security;
use crate::table::read_inputs;

pub const RANDOM_INPUT_BYTES: usize = 2;
const DEFAULT_PLAYERS: u8 = 4;
const DEFAULT_FRAMES: u32 = 1200;
/// For all of one player's freezes together. With the worst trace it stays within a room's longest timeout.
const MAX_FROZEN_MINUTES: u64 = 30;
/// What IPv4 and UDP add to a packet.
const HEADER_BYTES: u64 = 28;
const LOG_BYTES: std::ops::RangeInclusive<u64> = 256 << 10..=256 << 20;

/// Recorded inputs, by frame and then by column.
pub type Rows = Vec<Vec<Vec<u8>>>;

pub struct Plan<'a> {
    pub args: &'a Args,
    /// Those who are there from the start.
    pub players: u8,
    pub frames: u32,
    pub inputs: Option<Rc<Rows>>,
    pub trace: Option<RoundTrips>,
    settings: [u8; 4],
}

impl<'a> Plan<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let inputs = args.inputs.source().map(read_inputs).transpose().map_err(Failure::input)?;
        let trace = args.network.trace.source().map(RoundTrips::read).transpose().map_err(Failure::input)?;
        let players =
            args.players.or(inputs.as_ref().map(|rows| rows[0].len() as u8)).unwrap_or(DEFAULT_PLAYERS);
        let frames = match (args.frames, &inputs, &trace) {
            (Some(frames), ..) => frames,
            (_, Some(rows), _) => rows.len() as u32,
            (.., Some(trace)) if trace.length() > Duration::ZERO => frames_in(trace, args.tick_hz)?,
            _ => DEFAULT_FRAMES,
        };
        let settings = DemoGame::settings(args.state_bytes);
        let plan = Self { args, players, frames, inputs: inputs.map(Rc::new), trace, settings };
        plan.check().map_err(Failure::Input)?;
        Ok(plan)
    }

    fn check(&self) -> std::result::Result<(), String> {
        let args = self.args;
        if self.seats() > MAX_SEATS {
            return Err(format!("--join-at needs a free seat, and a room has {MAX_SEATS}; lower --players"));
        }
        if let Some(frame) = args.join_at {
            self.check_incident("--join-at", 0, frame)?;
        }
        for corruption in &args.corrupt {
            self.check_incident("--corrupt", corruption.player, corruption.frame)?;
        }
        for freeze in &args.freeze {
            self.check_incident("--freeze", freeze.player, freeze.frame)?;
            if freeze.player == usize::from(self.players) && Some(freeze.frame) < args.join_at {
                return Err(format!("--freeze names the joiner at frame {}, before --join-at", freeze.frame));
            }
        }
        self.check_kills()?;
        if args.network.radio && args.sessions.security == security::Mode::Encrypted {
            return Err(
                "--radio has no room in a frame for --security encrypted; choose tagged or plain".into()
            );
        }
        if self.longest_freeze() > Duration::from_secs(60 * MAX_FROZEN_MINUTES) {
            return Err(format!(
                "--freeze stops a player for over the limit of {MAX_FROZEN_MINUTES} minutes in all"
            ));
        }
        if args.sessions.security == security::Mode::Plain && args.sessions.key.is_some() {
            return Err("--security plain cannot prove a --key; leave one of them out".into());
        }
        if args.sessions.max_input_delay_frames.is_some_and(|max| max < args.sessions.input_delay_frames) {
            return Err("--max-input-delay-frames is less than --input-delay-frames".into());
        }
        // The other settings of a session were checked as flags.
        self.session().check().map_err(|cause| match cause {
            ConfigError::OutOfRange { setting: Setting::PacketBytes, .. } => {
                format!("--packet-bytes with --direct-delay-ms: {cause}")
            }
            ConfigError::OutOfRange { setting: Setting::MaxInputDelay, .. } => {
                format!("--max-input-delay-frames at {} Hz: {cause}", args.tick_hz)
            }
            _ => format!("--input-delay-frames at {} Hz: {cause}", args.tick_hz),
        })
    }

    fn check_kills(&self) -> std::result::Result<(), String> {
        let kills = &self.args.kill_host;
        kills.iter().try_for_each(|&frame| {
            self.check_incident("--kill-host", 0, frame)?;
            let players =
                usize::from(self.players) + usize::from(self.args.join_at.is_some_and(|at| at < frame));
            if kills.iter().filter(|&&other| other <= frame).count() < players {
                Ok(())
            } else {
                Err(format!("--kill-host {frame} leaves nobody to play on; raise --players"))
            }
        })
    }

    fn check_incident(&self, flag: &str, player: usize, frame: u32) -> std::result::Result<(), String> {
        if player >= usize::from(self.seats()) {
            Err(format!("{flag} names player {player}, but the players are 0 to {}", self.seats() - 1))
        } else if frame >= self.frames {
            Err(format!(
                "{flag} names frame {frame}, but the frames are 0 to {}; raise --frames",
                self.frames - 1
            ))
        } else {
            Ok(())
        }
    }

    /// Whether every player is ready to host.
    pub fn is_hosted(&self) -> bool {
        self.args.network.radio || !self.args.kill_host.is_empty()
    }

    /// One for each player, the joiner included.
    pub fn seats(&self) -> u8 {
        self.players + u8::from(self.args.join_at.is_some())
    }

    fn longest_freeze(&self) -> Duration {
        let of_player = |player: usize| {
            self.args.freeze.iter().filter(|it| it.player == player).map(|it| u64::from(it.millis)).sum()
        };
        Duration::from_millis((0..self.seats().into()).map(of_player).max().unwrap_or(0))
    }

    fn round_trip(&self) -> Duration {
        Duration::from_millis(2 * u64::from(self.args.network.delay_ms + self.args.network.jitter_ms))
    }

    /// The longest that a player who is still there may go unheard.
    pub fn silence(&self) -> Duration {
        self.longest_freeze()
            + self.round_trip()
            + self.trace.as_ref().map_or(Duration::ZERO, RoundTrips::worst)
    }

    /// A generous guess at the time that a snapshot takes to travel.
    pub fn transfer_time(&self) -> Duration {
        let Args { network, sessions, tick_hz, state_bytes, .. } = self.args;
        let packet_bytes = if network.radio { FRAME_BYTES as u64 } else { sessions.packet_bytes.into() };
        let by_packets = packet_bytes * *tick_hz as u64;
        let bytes_a_second = by_packets.min(network.bit_rate.map_or(u64::MAX, |bits| bits / 32));
        Duration::from_secs(u64::from(*state_bytes) / bytes_a_second)
    }

    pub fn room(&self) -> RoomConfig<'_> {
        let input_bytes = self.inputs.as_ref().map_or(RANDOM_INPUT_BYTES, |rows| rows[0][0].len());
        let mut room = RoomConfig::new(GAME_ID, input_bytes as u8, self.args.state_bytes);
        (room.mode, room.late_join, room.min_players) = (Mode::Match, true, self.players);
        (room.seats, room.settings) = (self.seats(), &self.settings);
        room.set_tick_rate(self.args.tick_hz);
        room.wait_for_late = self.args.sessions.wait_for_late;
        room.timeout += self.silence();
        room.countdown += self.round_trip();
        room
    }

    pub fn relay(&self) -> RelayConfig<'_> {
        let room = self.room();
        // The log must outlast an absence, an upload and a download, with every input changing on every frame.
        let span = room.snapshot_interval + room.timeout + self.transfer_time() + self.transfer_time();
        let frames = span.as_millis() * room.tick_rate().ceil() as u64 / 1000;
        let frame_bytes = u64::from(room.seats) * (2 * u64::from(room.input_bytes) + 8);
        let mut config = RelayConfig::new(room);
        let log_bytes = u64::from(config.min_log_bytes()) + 2 * frames * frame_bytes;
        config.log_bytes = Some(log_bytes.clamp(*LOG_BYTES.start(), *LOG_BYTES.end()) as u32);
        (config.key, config.spectators, config.gate.handshakes) = (self.key(), 0, room.seats.into());
        config
    }

    pub fn session(&self) -> SessionConfig<'_> {
        let flags = &self.args.sessions;
        let mut config = SessionConfig::new(self.room());
        (config.packet_bytes, config.input_delay) = (flags.packet_bytes, flags.input_delay_frames);
        if self.args.network.radio {
            let radio = Station::config(config.room).session;
            (config.packet_bytes, config.link_rate) = (radio.packet_bytes, radio.link_rate);
        }
        (config.key, config.trim) = (self.key(), !flags.no_trim);
        config.security = flags.security.into();
        config.max_input_delay = flags.max_input_delay_frames.unwrap_or(0);
        config.direct_inputs = self.args.network.direct_delay_ms.is_some();
        if flags.lockstep {
            config.max_prediction = 0;
        }
        if let Some(bits) = self.args.network.bit_rate {
            // A session counts only payload, and sends about a packet a tick.
            let packets = self.args.tick_hz.ceil() as u64;
            let payload = (bits / 8).saturating_sub(HEADER_BYTES * packets);
            // On a link that is too slow for it, it still sends its least.
            config.link_rate =
                u32::try_from(payload.max(MIN_PACKET_BYTES as u64 * packets)).unwrap_or(u32::MAX);
        }
        config
    }

    pub fn node(&self) -> NodeConfig<'_> {
        let mut config = NodeConfig::new(self.room());
        (config.session, config.relay) = (self.session(), self.relay());
        config.shared_medium = self.args.network.radio;
        config
    }

    fn key(&self) -> Option<Key> {
        let flags = &self.args.sessions;
        flags
            .key
            .as_deref()
            .or((flags.security == security::Mode::Tagged).then_some(USUAL_PHRASE))
            .map(Key::from_phrase)
    }

    /// A player's path. A trace begins with the game; in the lobby its best round trip stands in for it.
    pub fn link(&self, player: usize) -> LinkProfile {
        match &self.trace {
            Some(trace) if player == 0 => self.path((trace.best().as_millis() / 2).min(MAX_DELAY_MS.into())),
            _ => self.usual_link(),
        }
    }

    pub fn usual_link(&self) -> LinkProfile {
        self.path(self.args.network.delay_ms.into())
    }

    /// The path between any two players.
    pub fn direct_link(&self) -> Option<LinkProfile> {
        self.args.network.direct_delay_ms.map(|delay_ms| self.path(delay_ms.into()))
    }

    fn path(&self, delay_ms: u64) -> LinkProfile {
        let (network, mut link) =
            (&self.args.network, LinkProfile::with_delay(Duration::from_millis(delay_ms)));
        (link.jitter, link.bit_rate) = (Duration::from_millis(network.jitter_ms.into()), network.bit_rate);
        (link.loss, link.duplication, link.reordering) =
            (network.loss, network.duplication, network.reordering);
        link
    }

    pub fn drift_ppm(&self, player: usize) -> i32 {
        let ppm = (self.args.network.drift * 1e6).round() as i32;
        if player.is_multiple_of(2) { ppm } else { -ppm }
    }
}

fn frames_in(trace: &RoundTrips, tick_hz: f64) -> Result<u32> {
    let frames = (trace.length().as_micros() as f64 * tick_hz / 1e6).ceil() as u64;
    u32::try_from(frames).ok().filter(|&frames| frames <= MAX_FRAMES).ok_or_else(|| {
        Failure::input(format!(
            "the trace is over the limit of {MAX_FRAMES} frames; play a part with --frames"
        ))
    })
}

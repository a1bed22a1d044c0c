//! The settings that everyone in a room shares.

use super::error::{ConfigError, Setting};
use super::tick::{self, FRACTIONS};
use crate::codec::{Reader, Writer};
use crate::features::{COMMANDS, LOBBIES};
use crate::time::Duration;

/// The most seats in a room.
pub const MAX_SEATS: u8 = 32;
/// The most seats on one connection.
pub const MAX_LOCAL_SEATS: u8 = 8;
/// The longest input.
pub const MAX_INPUT_BYTES: u8 = 64;
/// The longest saved state.
pub const MAX_STATE_BYTES: u32 = 4 << 20;
/// The longest [`RoomConfig::settings`].
pub const MAX_SETTINGS_BYTES: usize = 64;

/// What a waiting command takes beyond its own bytes: a frame, an author and a length.
pub(crate) const COMMAND_OVERHEAD: usize = 6;

pub(super) const HOUR_MS: u32 = 3_600_000;

/// How a room begins and ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Mode {
    /// Runs whenever a player is in it, for ever.
    Arena,
    /// Gathers players in a lobby, starts when all are ready, and ends. Players can pause it.
    Match,
}

/// The rules of a room. On a shared relay the first player's rules make the room.
///
/// Later clients must have the same `game_id`, tick rate and `input_bytes`, and at least the room's `seats`,
/// `state_bytes`, `window` and `command_bytes`. They adopt the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RoomConfig<'a> {
    /// Names the game and the version of its rules.
    pub game_id: u32,
    /// The length of one seat's input: 1 to 64.
    pub input_bytes: u8,
    /// The most that a saved state takes: 1 byte to 4 MiB.
    pub state_bytes: u32,
    /// Frames a second: 10 to 120. Default 20.
    pub tick_hz: u8,
    /// Ten-thousandths of a hertz to add: 59.7275 Hz is 59 and 7275. [`RoomConfig::set_tick_rate`] sets both. The times
    /// below are turned into frames at the whole rate. Default 0.
    pub tick_fraction: u16,
    /// 1 to 32. Default 4.
    pub seats: u8,
    /// How early or late an input may reach the relay: 50 ms to 2 s. Default 500 ms.
    pub window: Duration,
    /// Space for one seat's commands: up to 8192. Each takes 6 bytes more than its length, until half a second after
    /// its frame. A command is at most 255 bytes long. Default 32, or 0 without the feature `commands`.
    pub command_bytes: u16,
    /// How often clients compare digests: up to 1 minute; zero means every frame. Default 2 s.
    pub checkpoint_interval: Duration,
    /// How often a checkpoint's state is uploaded for joiners: up to 1 hour. Default 10 s.
    pub snapshot_interval: Duration,
    /// How long a silent connection keeps its seats: 1 s to 1 hour. Default 15 s.
    pub timeout: Duration,
    /// Whether everyone waits for a player whose input is 150 ms late, or a `window` if that is less, as in GGPO. Then no
    /// input is filled, and a slow machine slows the game. A player who holds it up for the `timeout` is removed. Default
    /// no: the game goes on, and the relay fills the input.
    pub wait_for_late: bool,
    /// The bits that stay as they were at the start of a gap in a seat's inputs. Default (empty): all.
    pub held: &'a [u8],
    /// How long they stay: up to 1 hour. Default 250 ms.
    pub hold_time: Duration,
    /// The input that fills the rest of a gap. Default (empty): zeros.
    pub neutral: &'a [u8],
    /// Default [`Mode::Arena`].
    pub mode: Mode,
    /// The fewest seats that a match starts with. Default 1.
    pub min_players: u8,
    /// Whether players may join a match that has begun. Default no.
    pub late_join: bool,
    /// Whether the game ends when its players' states differ, none has a majority, and reloading has not helped. A ranked
    /// game would. Default no: everyone takes the state of the player who has been there longest.
    pub end_on_desync: bool,
    /// The wait before a match starts or resumes: up to 1 minute. Default 1 s.
    pub countdown: Duration,
    /// Up to 64 bytes of the game's own, such as the map, handed to everyone at the start.
    pub settings: &'a [u8],
}

impl<'a> RoomConfig<'a> {
    /// The defaults for a game.
    pub const fn new(game_id: u32, input_bytes: u8, state_bytes: u32) -> Self {
        Self {
            game_id,
            input_bytes,
            state_bytes,
            tick_hz: 20,
            tick_fraction: 0,
            seats: 4,
            window: Duration::from_millis(500),
            command_bytes: if COMMANDS { 32 } else { 0 },
            checkpoint_interval: Duration::from_secs(2),
            snapshot_interval: Duration::from_secs(10),
            timeout: Duration::from_secs(15),
            wait_for_late: false,
            held: &[],
            hold_time: Duration::from_millis(250),
            neutral: &[],
            mode: Mode::Arena,
            min_players: 1,
            late_join: false,
            end_on_desync: false,
            countdown: Duration::from_secs(1),
            settings: &[],
        }
    }

    /// Sets the frames per second, such as an emulated console's, to the nearest ten-thousandth.
    pub const fn set_tick_rate(&mut self, hz: f64) {
        let rate = (hz.min(u8::MAX as f64) * FRACTIONS as f64 + 0.5) as u32;
        (self.tick_hz, self.tick_fraction) = ((rate / FRACTIONS) as u8, (rate % FRACTIONS) as u16);
    }

    /// Frames per second, with the fraction.
    pub const fn tick_rate(&self) -> f64 {
        tick::rate(self.tick_hz, self.tick_fraction)
    }

    /// Names the first setting that is outside its limits.
    pub fn check(&self) -> Result<(), ConfigError> {
        ConfigError::need(LOBBIES || self.mode == Mode::Arena, "lobbies")?;
        ConfigError::need(COMMANDS || self.command_bytes == 0, "commands")?;
        self.check_limits()
    }

    pub(super) fn check_limits(&self) -> Result<(), ConfigError> {
        let check = ConfigError::check;
        check(Setting::InputBytes, self.input_bytes.into(), 1, MAX_INPUT_BYTES.into())?;
        check(Setting::StateBytes, self.state_bytes.into(), 1, MAX_STATE_BYTES)?;
        check(Setting::TickHz, self.tick_hz.into(), 10, 120)?;
        check(Setting::TickFraction, self.tick_fraction.into(), 0, FRACTIONS - 1)?;
        check(Setting::Seats, self.seats.into(), 1, MAX_SEATS.into())?;
        check(Setting::Window, self.window.millis().into(), 50, 2000)?;
        check(Setting::CommandBytes, self.command_bytes.into(), 0, 8192)?;
        check(Setting::CheckpointInterval, self.checkpoint_interval.millis().into(), 0, 60_000)?;
        check(Setting::SnapshotInterval, self.snapshot_interval.millis().into(), 0, HOUR_MS)?;
        check(Setting::Timeout, self.timeout.millis().into(), 1000, HOUR_MS)?;
        check(Setting::HoldTime, self.hold_time.millis().into(), 0, HOUR_MS)?;
        check(Setting::Countdown, self.countdown.millis().into(), 0, 60_000)?;
        check(Setting::MinPlayers, self.min_players.into(), 1, self.seats.into())?;
        check(Setting::Settings, self.settings.len() as u64, 0, MAX_SETTINGS_BYTES as u32)?;
        for rule in [self.held, self.neutral].into_iter().filter(|rule| !rule.is_empty()) {
            check(Setting::FillRule, rule.len() as u64, self.input_bytes.into(), self.input_bytes.into())?;
        }
        Ok(())
    }

    /// The most that [`RoomConfig::write`] produces.
    pub(crate) const fn wire_bytes(&self) -> usize {
        42 + self.held.len() + self.neutral.len() + self.settings.len()
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        let flags = u8::from(self.mode == Mode::Match)
            | u8::from(self.late_join) << 1
            | u8::from(self.end_on_desync) << 2
            | u8::from(self.wait_for_late) << 3;
        out.u32(self.game_id).bytes(&[self.tick_hz, self.input_bytes, self.seats, self.min_players, flags]);
        out.varint(self.state_bytes).varint(self.command_bytes);
        let Self { window, checkpoint_interval, snapshot_interval, timeout, hold_time, countdown, .. } =
            *self;
        for span in [window, checkpoint_interval, snapshot_interval, timeout, hold_time, countdown] {
            out.varint(span.millis());
        }
        out.counted(self.held).counted(self.neutral).counted(self.settings).varint(self.tick_fraction);
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let game_id = reader.u32()?;
        let [tick_hz, input_bytes, seats, min_players, flags] = reader.array()?;
        let (state_bytes, command_bytes) = (reader.varint()?, reader.varint()?);
        let mut span = || reader.varint64().map(Duration::from_millis);
        Some(Self {
            game_id,
            input_bytes,
            state_bytes,
            tick_hz,
            seats,
            command_bytes,
            min_players,
            mode: if flags & 1 == 0 { Mode::Arena } else { Mode::Match },
            late_join: flags & 2 != 0,
            end_on_desync: flags & 4 != 0,
            wait_for_late: flags & 8 != 0,
            window: span()?,
            checkpoint_interval: span()?,
            snapshot_interval: span()?,
            timeout: span()?,
            hold_time: span()?,
            countdown: span()?,
            held: reader.counted()?,
            neutral: reader.counted()?,
            settings: reader.counted()?,
            tick_fraction: reader.varint()?,
        })
    }
}

//! The settings that everyone in a room shares.

use super::error::{ConfigError, Setting};
use super::tick::{self, FRACTIONS};
use crate::codec::{Reader, Writer};
use crate::features::{COMMANDS, LOBBIES};
use crate::time::Duration;

/// The maximum number of seats (player slots) in a room.
pub const MAX_SEATS: u8 = 32;
/// The maximum number of local players on one connection.
pub const MAX_LOCAL_SEATS: u8 = 8;
/// The maximum size of an input, in bytes.
pub const MAX_INPUT_BYTES: u8 = 64;
/// The maximum size of a saved state, in bytes.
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
    /// A drop-in room. It runs whenever a player is in it, with no lobby and no end.
    Arena,
    /// Gathers players in a lobby, starts when all are ready, and ends. Players can pause it.
    Match,
}

/// The rules of a room. On a relay with many rooms, the first player's rules create the room.
///
/// Later clients must have the same `game_id`, tick rate and `input_bytes`, and at least the room's `seats`,
/// `state_bytes`, `window` and `command_bytes`. They take the other settings from the room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RoomConfig<'a> {
    /// Identifies the game and the version of its logic.
    pub game_id: u32,
    /// The length of one seat's input: 1 to 64.
    pub input_bytes: u8,
    /// The maximum size of a saved state: 1 byte to 4 MiB.
    pub state_bytes: u32,
    /// Tick rate, in frames per second: 10 to 120. Default 20.
    pub tick_hz: u8,
    /// The tick rate's fraction, in ten-thousandths of a hertz: 59.7275 Hz is 59 and 7275.
    /// [`RoomConfig::set_tick_rate`] sets both. The times below are turned into frames at the whole rate. Default 0.
    pub tick_fraction: u16,
    /// The maximum number of players: 1 to 32. Default 4.
    pub seats: u8,
    /// The input window, which is how early or late an input may reach the relay: 50 ms to 2 s. Default 500 ms.
    #[doc(alias = "input window")]
    pub window: Duration,
    /// Space for one seat's commands: up to 8192. Each takes 6 bytes more than its length, until half a second after
    /// its frame. A command is at most 255 bytes long. Default 32, or 0 without the feature `commands`.
    pub command_bytes: u16,
    /// How often clients compare checksums, to detect a desync: up to 1 minute; zero means every frame. Default 2 s.
    pub checkpoint_interval: Duration,
    /// How often a client uploads a snapshot for late joiners: up to 1 hour. Default 10 s.
    pub snapshot_interval: Duration,
    /// How long a silent connection keeps its seats: 1 s to 1 hour. Default 15 s.
    pub timeout: Duration,
    /// Whether everyone waits for a player whose input is 150 ms late, or a `window` if that is less, as in GGPO. Then
    /// no input is filled, and a slow machine slows the game. A player who holds it up for the `timeout` is removed.
    /// Default false: the game goes on, and the relay fills the input.
    pub wait_for_late: bool,
    /// When the relay fills in for late inputs, the bits that keep their last value at first. Default (empty): all.
    pub held: &'a [u8],
    /// How long the `held` bits keep their value: up to 1 hour. Default 250 ms.
    pub hold_time: Duration,
    /// The input that the relay substitutes for a late one, apart from the `held` bits. Default (empty): zeros.
    pub neutral: &'a [u8],
    /// Default [`Mode::Arena`].
    pub mode: Mode,
    /// The fewest seats that a match starts with. Default 1.
    pub min_players: u8,
    /// Whether players may join a match that has begun. Default false.
    pub late_join: bool,
    /// Whether to end the game on a desync that has no majority and that reloading does not cure. Set it for ranked
    /// games. Default false: everyone adopts the most common state, or among equals that of the player who joined
    /// first.
    pub end_on_desync: bool,
    /// The wait before a match starts or resumes: up to 1 minute. Default 1 s.
    pub countdown: Duration,
    /// Up to 64 game-defined bytes, such as the map, given to every player at the start.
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

    /// Validates the settings. The error names the first one that is out of range.
    #[cfg_attr(target_os = "none", inline(always))]
    pub fn check(&self) -> Result<(), ConfigError> {
        ConfigError::need(LOBBIES || self.mode == Mode::Arena, "lobbies")?;
        ConfigError::need(COMMANDS || self.command_bytes == 0, "commands")?;
        self.check_limits()
    }

    #[cfg_attr(target_os = "none", inline(always))]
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
        let mut spans = [Duration::ZERO; 6];
        for span in &mut spans {
            *span = Duration::from_millis(reader.varint64()?);
        }
        let [window, checkpoint_interval, snapshot_interval, timeout, hold_time, countdown] = spans;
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
            window,
            checkpoint_interval,
            snapshot_interval,
            timeout,
            hold_time,
            countdown,
            held: reader.counted()?,
            neutral: reader.counted()?,
            settings: reader.counted()?,
            tick_fraction: reader.varint()?,
        })
    }
}

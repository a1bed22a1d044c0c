//! A relay's own settings, and the memory that follows from them.

use crate::auth::Key;
use crate::features::ENCRYPTION;
use crate::frame_sync::config::{MAX_INPUT_BYTES, MAX_LOCAL_SEATS, MAX_SETTINGS_BYTES, RoomConfig};
use crate::frame_sync::error::{ConfigError, Setting};
use crate::frame_sync::frame::Frame;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::hello::Hello;
use crate::frame_sync::wire::inputs::Layout;
use crate::mem::{larger, smaller};
use crate::net::{Gate, GateConfig, MAX_TICKET_BYTES};

/// The most that frame sync adds to a hello.
pub(crate) const HELLO_BYTES: usize =
    Hello::max_bytes(&RoomConfig::new(0, 1, 1)) + 2 * MAX_INPUT_BYTES as usize + MAX_SETTINGS_BYTES;
const _: () = assert!(HELLO_BYTES <= Gate::MAX_APP_BYTES);

const MAX_LOG_BYTES: u32 = 256 << 20;

/// The settings of a [`Relay`](super::Relay).
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RelayConfig<'a> {
    /// The rules of the room.
    pub room: RoomConfig<'a>,
    /// Extra connections for spectators, beyond one per seat: up to 223. Default 4.
    pub spectators: u8,
    /// The size of the log buffer, which holds everything since the last snapshot: from [`RelayConfig::min_log_bytes`]
    /// to 256 MiB. Default (`None`): enough for three snapshot intervals in the worst case.
    pub log_bytes: Option<u32>,
    /// The room that a connect token must name. Default empty.
    pub name: &'a str,
    /// Handshake and authentication settings. With no handshakes, clients come only through
    /// [`Relay::admit`](super::Relay::admit).
    pub gate: GateConfig,
    /// If set, a new client must prove that it has this key.
    pub key: Option<Key>,
    /// The number of the first frame, so that tests can reach the wrap.
    #[doc(hidden)]
    pub first_frame: Frame,
    /// It runs on a player's machine, and another may take its room over.
    pub(crate) migrates: bool,
}

impl<'a> RelayConfig<'a> {
    /// The defaults for a room.
    pub const fn new(room: RoomConfig<'a>) -> Self {
        Self {
            room,
            spectators: 4,
            log_bytes: None,
            name: "",
            gate: GateConfig::new(),
            key: None,
            first_frame: Frame(0),
            migrates: false,
        }
    }

    /// The smallest log: it lasts from one checkpoint to the next and through the vote on it, if snapshots
    /// upload at once.
    pub const fn min_log_bytes(&self) -> u32 {
        self.log_for(0) as u32
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.room.check()?;
        check_gate(&self.gate)?;
        ConfigError::check(Setting::Connections, self.connections() as u64, 1, 255)?;
        ConfigError::check(Setting::LogBytes, self.log_len() as u64, self.min_log_bytes(), MAX_LOG_BYTES)
    }

    /// A node lets in only its own game, whose inputs have one length.
    pub(super) const fn hello_bytes(&self) -> usize {
        let unused = MAX_INPUT_BYTES.saturating_sub(self.room.input_bytes) as usize;
        if self.migrates { HELLO_BYTES - 2 * unused } else { HELLO_BYTES }
    }

    pub(super) const fn connections(&self) -> usize {
        self.room.seats as usize + self.spectators as usize
    }

    /// The size of the log: [`log_bytes`](Self::log_bytes), or what its default comes to.
    pub const fn log_len(&self) -> usize {
        match self.log_bytes {
            Some(bytes) => bytes as usize,
            None => self.log_for(3 * self.room.params().snapshot as usize + self.transfer_frames()),
        }
    }

    /// The log that is needed to agree on a snapshot and upload it.
    pub(super) const fn log_reserve(&self) -> usize {
        self.log_for(self.transfer_frames())
    }

    /// A large state takes long to upload and to load, and the log grows meanwhile.
    const fn transfer_frames(&self) -> usize {
        self.room.state_bytes as usize / 32_768 * self.room.tick_hz as usize
    }

    const fn log_for(&self, extra_frames: usize) -> usize {
        const CHECKPOINT_BYTES: usize = 40;
        let params = self.room.params();
        let layout = Layout::of(&params);
        let frames =
            (params.checkpoint + params.vote_timeout() + 3 * params.window()) as usize + extra_frames;
        let checkpoints = frames / larger(params.checkpoint as usize, 1) + 1;
        let shares = (frames / larger(params.command_frames() as usize, 1) + 2) * (params.seat_count() + 1);
        let commands = shares.saturating_mul(params.command_bytes as usize);
        let records =
            frames.saturating_mul(layout.record_bytes()).saturating_add(checkpoints * CHECKPOINT_BYTES);
        smaller(
            records.saturating_add(commands).saturating_add(2 * headroom(&params)),
            MAX_LOG_BYTES as usize,
        )
    }
}

pub(crate) fn check_gate(config: &GateConfig) -> Result<(), ConfigError> {
    ConfigError::need(ENCRYPTION || !config.needs_encryption(), "encryption")?;
    ConfigError::check(Setting::Ticket, config.ticket_bytes.into(), 0, MAX_TICKET_BYTES as u32)?;
    ConfigError::check(Setting::Handshakes, config.handshakes.into(), 0, GateConfig::MAX_HANDSHAKES)
}

/// Kept free for the records that end a game whose log is full.
const END_RESERVE_BYTES: usize = 16;

/// What must be free in the log before any record is appended.
pub(super) const fn headroom(params: &RoomParams) -> usize {
    let inputs = Layout::of(params).record_bytes();
    larger(inputs, params.text_record_bytes()) + END_RESERVE_BYTES
}

/// Holds any one message, and a few that come out of turn.
pub(super) const fn inbox_bytes(params: &RoomParams) -> usize {
    let seats = smaller(params.seat_count(), MAX_LOCAL_SEATS as usize) as u8;
    let inputs = Layout { seats, input_bytes: params.input_bytes }.record_bytes();
    larger(inputs, params.text_record_bytes()) + params.window as usize * (1 + params.input_len())
}

//! A relay's own settings, and the memory that follows from them.

use super::ballots::Ballots;
use super::connection::Connection;
use super::seating::Seating;
use super::store::Store;
use crate::auth::Key;
use crate::frame_sync::error::{ConfigError, Setting};
use crate::frame_sync::frame::Frame;
use crate::frame_sync::gate::GateConfig;
use crate::frame_sync::log::{Commands, Ledger};
use crate::frame_sync::room::{MAX_LOCAL_SEATS, RoomConfig};
use crate::frame_sync::shape::Shape;
use crate::frame_sync::wire::inputs::Layout;
use crate::mem::{larger, smaller, table_bytes, total};

const MAX_LOG_BYTES: u32 = 256 << 20;

/// The settings of a [`Relay`](super::Relay).
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RelayConfig<'a> {
    /// The rules of the room.
    pub room: RoomConfig<'a>,
    /// Connections beyond one for each seat, which spectators may take: up to 223. Default 4.
    pub spectators: u8,
    /// The space for the log since the last snapshot: from [`RelayConfig::min_log_bytes`] to 256 MiB.
    /// Default (`None`): three snapshot intervals of the busiest play.
    pub log_bytes: Option<u32>,
    /// The limits of the relay's own gate. With no handshakes, clients come only through [`Relay::admit`](super::Relay::admit).
    pub gate: GateConfig,
    /// If set, every packet must prove that its sender has this key.
    pub key: Option<Key>,
    /// The number of the first frame, so that tests can reach the wrap.
    #[doc(hidden)]
    pub first_frame: Frame,
}

impl<'a> RelayConfig<'a> {
    /// The defaults for a room.
    pub const fn new(room: RoomConfig<'a>) -> Self {
        Self {
            room,
            spectators: 4,
            log_bytes: None,
            gate: GateConfig::new(),
            key: None,
            first_frame: Frame(0),
        }
    }

    /// The size of the block that [`Relay::new`](super::Relay::new) needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        let (shape, connections) = (self.room.shape(), self.connections());
        total(&[
            self.gate.memory_bytes(),
            Ledger::memory(&shape),
            Store::memory(&shape, self.log_len()),
            Seating::memory(&shape),
            Commands::memory(&shape, shape.seat_count() + 1),
            Ballots::memory(&shape, connections),
            table_bytes::<Connection>(connections),
            table_bytes::<u8>(connections * inbox_bytes(&shape)),
        ])
    }

    /// The smallest log: it lasts from one checkpoint to the next and through the vote on it, if snapshots
    /// upload at once.
    pub const fn min_log_bytes(&self) -> u32 {
        self.log_for(0) as u32
    }

    /// Names the first setting that is outside its limits.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.room.check()?;
        self.gate.check()?;
        ConfigError::check(Setting::Connections, self.connections() as u64, 1, 255)?;
        ConfigError::check(Setting::LogBytes, self.log_len() as u64, self.min_log_bytes(), MAX_LOG_BYTES)
    }

    pub(super) const fn connections(&self) -> usize {
        self.room.seats as usize + self.spectators as usize
    }

    pub(super) const fn log_len(&self) -> usize {
        match self.log_bytes {
            Some(bytes) => bytes as usize,
            None => self.log_for(3 * self.room.shape().snapshot as usize + self.transfer_frames()),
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
        let shape = self.room.shape();
        let layout = Layout::of(&shape);
        let frames = (shape.checkpoint + shape.patience() + 3 * shape.window()) as usize + extra_frames;
        let checkpoints = frames / larger(shape.checkpoint as usize, 1) + 1;
        let shares = (frames / larger(shape.command_frames() as usize, 1) + 2) * (shape.seat_count() + 1);
        let commands = shares.saturating_mul(shape.command_bytes as usize);
        let records =
            frames.saturating_mul(layout.record_bytes()).saturating_add(checkpoints * CHECKPOINT_BYTES);
        smaller(
            records.saturating_add(commands).saturating_add(2 * Store::headroom(&shape)),
            MAX_LOG_BYTES as usize,
        )
    }
}

/// Holds any one order, and a few that come out of turn.
pub(super) const fn inbox_bytes(shape: &Shape) -> usize {
    let seats = smaller(shape.seat_count(), MAX_LOCAL_SEATS as usize) as u8;
    let inputs = Layout { seats, input_bytes: shape.input_bytes }.record_bytes();
    larger(inputs, shape.text_record_bytes()) + shape.window as usize * (1 + shape.input_len())
}

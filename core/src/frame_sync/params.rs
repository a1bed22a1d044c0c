//! A room's rules in frames and bytes, and the sizes that follow from them.

use super::config::{COMMAND_OVERHEAD, HOUR_MS, MAX_SETTINGS_BYTES, Mode, RoomConfig};
use super::tick::Tick;
use crate::codec::{Reader, Writer};
use crate::features::LOBBIES;
use crate::mem::{larger, smaller};
use crate::time::Duration;

/// The part of a room's rules that readers of its log need. Times are in frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RoomParams {
    pub game_id: u32,
    pub state_bytes: u32,
    pub checkpoint: u32,
    pub snapshot: u32,
    pub timeout: u32,
    pub tick: Tick,
    pub tick_fraction: u16,
    pub window: u16,
    pub command_bytes: u16,
    pub tick_hz: u8,
    pub seats: u8,
    pub input_bytes: u8,
    pub waits_for_late: bool,
    is_match: bool,
}

impl RoomConfig<'_> {
    /// The frames in `span`, rounded up, to the millisecond.
    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) const fn frames(&self, span: Duration) -> u32 {
        let millis = if span.millis() < HOUR_MS { span.millis() } else { HOUR_MS };
        (millis * self.tick_hz as u32).div_ceil(1000)
    }

    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) const fn window_frames(&self) -> u32 {
        larger(self.frames(self.window) as usize, 2) as u32
    }

    pub(crate) const fn tick(&self) -> Tick {
        Tick::of(self.tick_hz, self.tick_fraction)
    }

    pub(crate) const fn params(&self) -> RoomParams {
        RoomParams {
            game_id: self.game_id,
            state_bytes: self.state_bytes,
            checkpoint: larger(self.frames(self.checkpoint_interval) as usize, 1) as u32,
            snapshot: self.frames(self.snapshot_interval),
            timeout: self.frames(self.timeout),
            window: self.window_frames() as u16,
            command_bytes: self.command_bytes,
            tick: self.tick(),
            tick_hz: self.tick_hz,
            tick_fraction: self.tick_fraction,
            waits_for_late: self.wait_for_late,
            seats: self.seats,
            input_bytes: self.input_bytes,
            is_match: matches!(self.mode, Mode::Match),
        }
    }
}

impl RoomParams {
    pub(crate) const WIRE_BYTES: usize = 28;

    pub(crate) const fn is_match(&self) -> bool {
        LOBBIES && self.is_match
    }

    pub(crate) const fn seat_count(&self) -> usize {
        self.seats as usize
    }

    pub(crate) const fn input_len(&self) -> usize {
        self.input_bytes as usize
    }

    /// One input for every seat.
    pub(crate) const fn inputs_len(&self) -> usize {
        self.seat_count() * self.input_len()
    }

    /// One frame as a step holds it: a byte of flags and an input for every seat.
    pub(crate) const fn cells_len(&self) -> usize {
        self.seat_count() + self.inputs_len()
    }

    pub(crate) const fn window(&self) -> u32 {
        self.window as u32
    }

    pub(crate) fn timeout_micros(&self) -> u32 {
        // A tick is below 2^17 microseconds, and a Cortex-M0 checks for overflow by a 64-bit product.
        let tick = self.tick.micros();
        if self.timeout < 1 << 15 { self.timeout * tick } else { self.timeout.saturating_mul(tick) }
    }

    /// How many frames late an input may be before a room that waits does so: 150 ms.
    pub(crate) fn grace_frames(&self) -> u32 {
        (u32::from(self.tick_hz) * 5).div_ceil(32).min(self.window())
    }

    /// The frames that pass in `micros`, at least one and at most a window.
    pub(crate) fn frames_in(&self, micros: u32) -> u32 {
        (micros / self.tick.micros().max(1) + 1).min(self.window())
    }

    /// The most that one command may take of its author's share.
    pub(crate) const fn max_command_entry(&self) -> usize {
        smaller(self.command_bytes as usize, COMMAND_OVERHEAD + 255)
    }

    /// The longest command.
    pub(crate) const fn command_len(&self) -> usize {
        smaller((self.command_bytes as usize).saturating_sub(COMMAND_OVERHEAD), 255)
    }

    /// The frames after its own for which a command counts against its author's share. This bounds the log's rate.
    pub(crate) const fn command_frames(&self) -> u32 {
        self.tick_hz as u32 / 2
    }

    /// The longest record or message that carries a command or the settings.
    pub(crate) const fn text_record_bytes(&self) -> usize {
        larger(self.command_len(), MAX_SETTINGS_BYTES) + 7
    }

    /// The ticks for which the relay waits for votes.
    pub(crate) const fn vote_timeout(&self) -> u32 {
        larger(4 * self.window as usize, 2 * self.tick_hz as usize) as u32
    }

    /// How many checkpoints can await their verdict at once.
    pub(crate) const fn open_checkpoints(&self) -> usize {
        self.vote_timeout() as usize / larger(self.checkpoint as usize, 1) + 1
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        let flags = u8::from(self.is_match) | u8::from(self.waits_for_late) << 1;
        out.u32(self.game_id).bytes(&[self.tick_hz, self.input_bytes, self.seats, flags]);
        out.varint(self.state_bytes).varint(self.command_bytes).varint(self.window);
        out.varint(self.checkpoint).varint(self.snapshot).varint(self.timeout).varint(self.tick_fraction);
    }

    /// Takes over a room's rules, if they are for the same game and at most `most_seats`. Otherwise nothing changes.
    pub(crate) fn adopt(&mut self, bytes: &[u8], most_seats: usize) -> Option<()> {
        let mut reader = Reader::new(bytes);
        let game_id = reader.u32()?;
        let &[tick_hz, input_bytes, seats, flags] = reader.bytes(4)? else { return None };
        let mut numbers = [0; 7];
        for number in &mut numbers {
            *number = reader.varint()?;
        }
        let [state_bytes, command_bytes, window, checkpoint, snapshot, timeout, tick_fraction]: [u32; 7] =
            numbers;
        let is_alike = game_id == self.game_id
            && tick_hz == self.tick_hz
            && input_bytes == self.input_bytes
            && tick_fraction == u32::from(self.tick_fraction);
        let is_sound = (2..=240).contains(&window)
            && (1..=7200).contains(&checkpoint)
            && (1..=most_seats).contains(&usize::from(seats));
        self.command_bytes = command_bytes.try_into().ok().filter(|_| is_alike && is_sound)?;
        (self.seats, self.is_match, self.waits_for_late) = (seats, flags & 1 != 0, flags & 2 != 0);
        (self.state_bytes, self.window) = (state_bytes, window as u16);
        (self.checkpoint, self.snapshot, self.timeout) = (checkpoint, snapshot, timeout);
        Some(())
    }
}

//! A client's own settings, and the memory that follows from them.

use super::latch::Latch;
use super::saves::Saves;
use crate::auth::Key;
use crate::frame_sync::error::{ConfigError, Setting};
use crate::frame_sync::link::MAX_WINDOW;
use crate::frame_sync::log::{Ledger, Timeline};
use crate::frame_sync::room::{
    MAX_LOCAL_SEATS, MAX_NAME_BYTES, MAX_PACKET_BYTES, MAX_SETTINGS_BYTES, MAX_TICKET_BYTES,
    MIN_PACKET_BYTES, RoomConfig,
};
use crate::frame_sync::token::ResumeToken;
use crate::frame_sync::wire::handshake::Hello;
use crate::frame_sync::wire::inputs::Layout;
use crate::frame_sync::wire::order::{SEEK_BYTES, VOTE_BYTES};
use crate::mem::{larger, smaller, table_bytes, total};

/// The settings of a [`Session`](super::Session). `Debug` hides the key, the ticket and the token.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct SessionConfig<'a> {
    /// The rules of the room, if this client makes it; otherwise the largest room that it can join.
    pub room: RoomConfig<'a>,
    /// Which room, on a relay that has many: up to 64 bytes. Default empty.
    pub room_name: &'a str,
    /// Players on this connection: up to 8, or 0 for a spectator. Default 1.
    pub local_seats: u8,
    /// Frames between reading an input and stepping it: less than the window. Default 0.
    pub input_delay: u8,
    /// The bits of an input that are buttons, so that a tap between two ticks is kept even while a stick moves. The other
    /// bits are always the latest. Default (empty): a whole input that comes and goes between two ticks is sent once.
    pub buttons: &'a [u8],
    /// How many frames the game may run ahead of the sealed one. Zero is lockstep. Default and most: two windows.
    pub max_prediction: u16,
    /// States kept for rollback: 2 to 255. More of them mean fewer replayed steps. Default 4.
    pub save_slots: u8,
    /// The most frames that one update gains while catching up, beyond those for the time since the last. Default 16.
    pub step_budget: u16,
    /// Whether ticks stretch by up to 2% to close a small gap to the relay's clock. Default yes.
    pub trim: bool,
    /// The largest packet in either direction: 32 to 1200. Default 1200. If the path drops those, smaller ones are tried.
    pub packet_bytes: u16,
    /// The most bytes a second in either direction: at least 32 for each tick. Default 250,000.
    pub link_rate: u32,
    /// The room's key, if it has one.
    pub key: Option<Key>,
    /// Up to 2048 bytes for the host to admit or refuse this client by. They travel in the clear.
    pub ticket: &'a [u8],
    /// The token of an earlier session whose seats this one takes over.
    pub resume: Option<ResumeToken>,
    /// Whether the game gets [`Request::Record`](crate::frame_sync::Request::Record). Default no.
    pub record: bool,
}

summary!(SessionConfig<'_>, |it|
    room: it.room, room_name: it.room_name, local_seats: it.local_seats, input_delay: it.input_delay, buttons: it.buttons,
    max_prediction: it.max_prediction, save_slots: it.save_slots, step_budget: it.step_budget, trim: it.trim,
    packet_bytes: it.packet_bytes, link_rate: it.link_rate, key: it.key, ticket_bytes: it.ticket.len(),
    resume: it.resume, record: it.record,
);

impl<'a> SessionConfig<'a> {
    /// The defaults for one player.
    pub const fn new(room: RoomConfig<'a>) -> Self {
        Self {
            room,
            room_name: "",
            local_seats: 1,
            input_delay: 0,
            buttons: &[],
            max_prediction: u16::MAX,
            save_slots: 4,
            step_budget: 16,
            trim: true,
            packet_bytes: MAX_PACKET_BYTES as u16,
            link_rate: 250_000,
            key: None,
            ticket: &[],
            resume: None,
            record: false,
        }
    }

    /// The size of the block that [`Session::new`](super::Session::new) needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        let shape = self.room.shape();
        total(&[
            Timeline::memory(&shape, self.local_seats as usize),
            Saves::memory(self.save_slots, shape.state_bytes),
            table_bytes::<u8>(self.hello_bytes()),
            table_bytes::<u8>(self.inbox_bytes()),
            table_bytes::<u8>(self.outbox_bytes()),
            table_bytes::<u8>(self.own_inputs_bytes()),
        ])
    }

    /// Names the first setting that is outside its limits.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.room.check()?;
        let check = ConfigError::check;
        check(Setting::RoomName, self.room_name.len() as u64, 0, MAX_NAME_BYTES as u32)?;
        check(Setting::LocalSeats, self.local_seats.into(), 0, MAX_LOCAL_SEATS.min(self.room.seats).into())?;
        check(Setting::InputDelay, self.input_delay.into(), 0, self.room.shape().window() - 1)?;
        if !self.buttons.is_empty() {
            let input_bytes = self.room.input_bytes.into();
            check(Setting::Buttons, self.buttons.len() as u64, input_bytes, input_bytes)?;
        }
        check(Setting::SaveSlots, self.save_slots.into(), 2, 255)?;
        check(Setting::StepBudget, self.step_budget.into(), 2, u16::MAX.into())?;
        check(
            Setting::PacketBytes,
            self.packet_bytes.into(),
            MIN_PACKET_BYTES as u32,
            MAX_PACKET_BYTES as u32,
        )?;
        check(
            Setting::LinkRate,
            self.link_rate.into(),
            MIN_PACKET_BYTES as u32 * u32::from(self.room.tick_hz),
            u32::MAX,
        )?;
        check(Setting::Ticket, self.ticket.len() as u64, 0, MAX_TICKET_BYTES as u32)
    }

    pub(super) const fn local_layout(&self) -> Layout {
        Layout { seats: self.local_seats, input_bytes: self.room.input_bytes }
    }

    /// Holds two inputs and a latch for each local seat.
    pub(super) const fn own_inputs_bytes(&self) -> usize {
        let input_len = self.room.input_bytes as usize;
        self.local_seats as usize * (2 * input_len + Latch::bytes(input_len))
    }

    pub(super) const fn hello_bytes(&self) -> usize {
        Hello::FIXED_BYTES + self.room_name.len() + self.room.wire_bytes() + self.ticket.len()
    }

    /// Holds any one record, and grows with the log's rate and the snapshot's size.
    pub(super) const fn inbox_bytes(&self) -> usize {
        let shape = self.room.shape();
        let inputs = Layout::of(&shape).record_bytes();
        let record = larger(larger(Ledger::begin_bytes(&shape), inputs), shape.text_record_bytes());
        let flow = larger(inputs * shape.window as usize, shape.state_bytes as usize / 8);
        larger(record, smaller(flow, MAX_WINDOW))
    }

    /// Holds all that can be unacknowledged before prediction reaches its limit.
    pub(super) const fn outbox_bytes(&self) -> usize {
        let shape = self.room.shape();
        let head = if self.local_seats <= 4 { 1 } else { 2 };
        let inputs = 2
            * shape.window as usize
            * (head + self.local_seats as usize * self.local_layout().change_bytes());
        let commands = self.local_seats as usize * shape.command_bytes as usize;
        let votes = larger(shape.open_checkpoints() - 1, 1) * VOTE_BYTES;
        // In a lobby nothing else is waiting, so the settings need no room of their own.
        larger(inputs + commands + votes, MAX_SETTINGS_BYTES) + SEEK_BYTES
    }
}

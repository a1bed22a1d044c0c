//! Sessions, relays, nodes, stations, the sync test and replays.

use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::{
    MAX_NAME_BYTES, MAX_SETTINGS_BYTES, NodeConfig, RelayConfig, RoomConfig, Security, SessionConfig,
    SyncTest,
};
use tickwire::radio::Station;
use tickwire::time::Duration;

use super::{bytes, text};
use crate::object::header_bytes;
use crate::{frame_sync::*, net::*};

const SESSION: usize = header_bytes::<tkw_session>();
const RELAY: usize = header_bytes::<tkw_relay>();
const NODE: usize = header_bytes::<tkw_node>();
const STATION: usize = header_bytes::<tkw_station>();
const SYNC_TEST: usize = header_bytes::<tkw_sync_test>();
const REPLAY_WRITER: usize = header_bytes::<tkw_replay_writer>();
const REPLAY_READER: usize = header_bytes::<tkw_replay_reader>();

const ROOM: RoomConfig<'static> = RoomConfig::new(0, 1, 1);
const WINDOW_MS: u64 = ROOM.window.as_millis();
const CHECKPOINT_MS: u64 = ROOM.checkpoint_interval.as_millis();

const fn room(seats: u8, input_bytes: u8, state_bytes: u32, command_bytes: u16) -> RoomConfig<'static> {
    let mut room = RoomConfig::new(0, input_bytes, state_bytes);
    room.seats = seats;
    room.command_bytes = command_bytes;
    room.held = bytes(input_bytes as usize);
    room.neutral = room.held;
    room.settings = bytes(MAX_SETTINGS_BYTES);
    room
}

const fn timed(mut room: RoomConfig<'_>, tick_hz: u8, window_ms: u64, checkpoint_ms: u64) -> RoomConfig<'_> {
    room.tick_hz = tick_hz;
    room.window = Duration::from_millis(window_ms);
    room.checkpoint_interval = Duration::from_millis(checkpoint_ms);
    room
}

const fn player(
    mut config: SessionConfig<'_>,
    local_seats: u8,
    save_slots: u8,
    ticket_len: usize,
) -> SessionConfig<'_> {
    config.local_seats = local_seats;
    config.save_slots = save_slots;
    config.ticket = bytes(ticket_len);
    config.room_name = text(MAX_NAME_BYTES);
    config.token = text(TKW_MAX_TOKEN_BYTES as usize);
    config
}

pub const fn session_bytes(seats: u8, input_bytes: u8, state_bytes: u32, tick_hz: u8) -> usize {
    let SessionConfig { local_seats, save_slots, .. } = SessionConfig::new(ROOM);
    session_bytes_for(
        seats,
        input_bytes,
        state_bytes,
        tick_hz,
        WINDOW_MS,
        CHECKPOINT_MS,
        ROOM.command_bytes,
        local_seats,
        save_slots,
        0,
    )
}

pub const fn session_bytes_for(
    seats: u8,
    input_bytes: u8,
    state_bytes: u32,
    tick_hz: u8,
    window_ms: u64,
    checkpoint_ms: u64,
    command_bytes: u16,
    local_seats: u8,
    save_slots: u8,
    ticket_len: usize,
) -> usize {
    let room = room(seats, input_bytes, state_bytes, command_bytes);
    let config = SessionConfig::new(timed(room, tick_hz, window_ms, checkpoint_ms));
    SESSION + player(config, local_seats, save_slots, ticket_len).memory_bytes()
}

/// Add this to a session's or a node's size if direct_inputs is set.
pub const fn direct_inputs_bytes() -> usize {
    let mut config = SessionConfig::new(ROOM);
    // Any number gives the same difference, and the default is no constant in C.
    config.save_slots = 2;
    let without = config.memory_bytes();
    config.direct_inputs = true;
    config.memory_bytes() - without
}

pub const fn relay_bytes(seats: u8, input_bytes: u8, state_bytes: u32, tick_hz: u8) -> usize {
    let (RelayConfig { spectators, gate, .. }, snapshot_ms) =
        (RelayConfig::new(ROOM), ROOM.snapshot_interval.as_millis());
    let log_bytes = relay_log_bytes(
        seats,
        input_bytes,
        state_bytes,
        tick_hz,
        WINDOW_MS,
        CHECKPOINT_MS,
        ROOM.command_bytes,
        snapshot_ms,
    );
    relay_bytes_for(
        seats,
        input_bytes,
        state_bytes,
        tick_hz,
        WINDOW_MS,
        CHECKPOINT_MS,
        ROOM.command_bytes,
        spectators,
        log_bytes as u32,
        gate.handshakes,
        gate.ticket_bytes,
        0,
    )
}

/// Give TKW_RELAY_LOG_BYTES for a log_bytes of 0.
pub const fn relay_bytes_for(
    seats: u8,
    input_bytes: u8,
    state_bytes: u32,
    tick_hz: u8,
    window_ms: u64,
    checkpoint_ms: u64,
    command_bytes: u16,
    spectators: u8,
    log_bytes: u32,
    handshakes: u16,
    ticket_bytes: u16,
    record: u32,
) -> usize {
    let room = room(seats, input_bytes, state_bytes, command_bytes);
    let mut config = RelayConfig::new(timed(room, tick_hz, window_ms, checkpoint_ms));
    config.spectators = spectators;
    config.log_bytes = Some(log_bytes);
    config.gate.handshakes = handshakes;
    config.gate.ticket_bytes = ticket_bytes;
    RELAY + relay_table_bytes(&config, record != 0)
}

pub const fn relay_log_bytes(
    seats: u8,
    input_bytes: u8,
    state_bytes: u32,
    tick_hz: u8,
    window_ms: u64,
    checkpoint_ms: u64,
    command_bytes: u16,
    snapshot_ms: u64,
) -> usize {
    let mut room =
        timed(room(seats, input_bytes, state_bytes, command_bytes), tick_hz, window_ms, checkpoint_ms);
    room.snapshot_interval = Duration::from_millis(snapshot_ms);
    RelayConfig::new(room).log_len()
}

/// The macros for nodes allow for a relay.
pub const fn node_bytes(seats: u8, input_bytes: u8, state_bytes: u32, tick_hz: u8) -> usize {
    let NodeConfig { session, relay, .. } = NodeConfig::new(ROOM);
    let (commands, snapshot_ms) = (ROOM.command_bytes, ROOM.snapshot_interval.as_millis());
    let log_bytes = relay_log_bytes(
        seats,
        input_bytes,
        state_bytes,
        tick_hz,
        WINDOW_MS,
        CHECKPOINT_MS,
        commands,
        snapshot_ms,
    );
    node_bytes_for(
        seats,
        input_bytes,
        state_bytes,
        tick_hz,
        WINDOW_MS,
        CHECKPOINT_MS,
        commands,
        session.local_seats,
        session.save_slots,
        0,
        relay.spectators,
        log_bytes as u32,
        relay.gate.handshakes,
        relay.gate.ticket_bytes,
    )
}

/// Give TKW_RELAY_LOG_BYTES for a log_bytes of 0.
pub const fn node_bytes_for(
    seats: u8,
    input_bytes: u8,
    state_bytes: u32,
    tick_hz: u8,
    window_ms: u64,
    checkpoint_ms: u64,
    command_bytes: u16,
    local_seats: u8,
    save_slots: u8,
    ticket_len: usize,
    spectators: u8,
    log_bytes: u32,
    handshakes: u16,
    ticket_bytes: u16,
) -> usize {
    let room = room(seats, input_bytes, state_bytes, command_bytes);
    let mut config = NodeConfig::new(timed(room, tick_hz, window_ms, checkpoint_ms));
    config.session = player(config.session, local_seats, save_slots, ticket_len);
    config.relay.spectators = spectators;
    config.relay.log_bytes = Some(log_bytes);
    config.relay.gate.handshakes = handshakes;
    config.relay.gate.ticket_bytes = ticket_bytes;
    NODE + config.memory_bytes()
}

/// The macros for stations allow for no ticket and no connect token.
pub const fn station_bytes(seats: u8, input_bytes: u8, state_bytes: u32, tick_hz: u8) -> usize {
    let (SessionConfig { local_seats, save_slots, .. }, commands) =
        (SessionConfig::new(ROOM), ROOM.command_bytes);
    let log_bytes = relay_log_bytes(
        seats,
        input_bytes,
        state_bytes,
        tick_hz,
        WINDOW_MS,
        CHECKPOINT_MS,
        commands,
        CHECKPOINT_MS,
    );
    station_bytes_for(
        seats,
        input_bytes,
        state_bytes,
        tick_hz,
        WINDOW_MS,
        CHECKPOINT_MS,
        commands,
        local_seats,
        save_slots,
        log_bytes as u32,
    )
}

/// For a log_bytes of 0, give TKW_RELAY_LOG_BYTES with checkpoint_ms as its snapshot_ms.
pub const fn station_bytes_for(
    seats: u8,
    input_bytes: u8,
    state_bytes: u32,
    tick_hz: u8,
    window_ms: u64,
    checkpoint_ms: u64,
    command_bytes: u16,
    local_seats: u8,
    save_slots: u8,
    log_bytes: u32,
) -> usize {
    let room = room(seats, input_bytes, state_bytes, command_bytes);
    let mut config = Station::config(timed(room, tick_hz, window_ms, checkpoint_ms));
    config.session = player(config.session, local_seats, save_slots, 0);
    (config.session.security, config.session.token) = (Security::Tagged, "");
    config.relay.log_bytes = Some(log_bytes);
    STATION + config.memory_bytes()
}

pub const fn sync_test_bytes(seats: u8, input_bytes: u8, state_bytes: u32, command_bytes: u16) -> usize {
    SYNC_TEST + SyncTest::memory_bytes(&room(seats, input_bytes, state_bytes, command_bytes))
}

pub const fn replay_writer_bytes(seats: u8, input_bytes: u8, state_bytes: u32, command_bytes: u16) -> usize {
    REPLAY_WRITER + writer_table_bytes(&room(seats, input_bytes, state_bytes, command_bytes))
}

pub const fn replay_reader_bytes(seats: u8, input_bytes: u8) -> usize {
    REPLAY_READER + Reader::memory_bytes(&room(seats, input_bytes, 1, 0))
}

//! The header's size macros. `ffi/header/sizes.py` translates each public function here, and the formulas of the core
//! that it calls, into the C macro of that name.
//!
//! A setting that a macro does not take has its default in a short form, if the long form takes it, and is otherwise
//! at its largest.
#![allow(dead_code, clippy::too_many_arguments)]

use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::{
    MAX_NAME_BYTES, MAX_SETTINGS_BYTES, MAX_TICKET_BYTES, NodeConfig, RelayConfig, RoomConfig, Security,
    SessionConfig, SyncTest,
};
use tickwire::math::{Fixed, Vec3};
use tickwire::pomelo::{self, HandlersConfig};
use tickwire::radio::Station;
use tickwire::schedule::SchedulerConfig;
use tickwire::serial::{Decoder, frame_bytes};
use tickwire::state_sync::action::{ClientConfig, Kind, Policy, Rules, ServerConfig};
use tickwire::state_sync::contact::TracerConfig;
use tickwire::state_sync::reckon::ReplicasConfig;
use tickwire::state_sync::replication;
use tickwire::time::Duration;

use crate::object::header_bytes;
use crate::{
    action::*, contact::*, frame_sync::*, net::*, pomelo::*, reckon::*, schedule::*, serial::*, time::*,
};

// As constants, these make the compiler lay the objects out, which is how the translator learns their sizes.
const CLOCK_SYNC: usize = header_bytes::<tkw_clock_sync>();
const SESSION: usize = header_bytes::<tkw_session>();
const RELAY: usize = header_bytes::<tkw_relay>();
const NODE: usize = header_bytes::<tkw_node>();
const STATION: usize = header_bytes::<tkw_station>();
const SYNC_TEST: usize = header_bytes::<tkw_sync_test>();
const REPLAY_WRITER: usize = header_bytes::<tkw_replay_writer>();
const REPLAY_READER: usize = header_bytes::<tkw_replay_reader>();
const SCHEDULER: usize = header_bytes::<tkw_scheduler>();
const SERIAL_DECODER: usize = header_bytes::<tkw_serial_decoder>();
const POMELO_CATALOG: usize = header_bytes::<tkw_pomelo_catalog>();
const POMELO_DECODER: usize = header_bytes::<tkw_pomelo_decoder>();
const POMELO_HANDLERS: usize = header_bytes::<tkw_pomelo_handlers>();
const POMELO_CONNECTION: usize = header_bytes::<tkw_pomelo_connection>();
const POMELO_CLIENT: usize = header_bytes::<tkw_pomelo_client>();
const SENDER: usize = header_bytes::<tkw_sender>();
const REPLICAS: usize = header_bytes::<tkw_replicas>();
const TRACER: usize = header_bytes::<tkw_tracer>();
const ACTION_CLIENT: usize = header_bytes::<tkw_action_client>();
const ACTION_SERVER: usize = header_bytes::<tkw_action_server>();
const REPLICATION_CLIENT: usize = header_bytes::<tkw_replication_client>();
const REPLICATION_SERVER: usize = header_bytes::<tkw_replication_server>();

const ROOM: RoomConfig<'static> = RoomConfig::new(0, 1, 1);
const WINDOW_MS: u64 = ROOM.window.as_millis();
const CHECKPOINT_MS: u64 = ROOM.checkpoint_interval.as_millis();
const RULES: Rules<'static> = Rules::new(0, &[]);

const fn bytes(len: usize) -> &'static [u8] {
    const ZEROS: &[u8] = &[0; MAX_TICKET_BYTES];
    ZEROS.split_at(len).0
}

const fn text(len: usize) -> &'static str {
    match str::from_utf8(bytes(len)) {
        Ok(text) => text,
        _ => "",
    }
}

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

const fn rules(
    kind_count: usize,
    clients: u16,
    payload_bytes: u16,
    status_bytes: u8,
    cached_actions: u8,
) -> Rules<'static> {
    // A combined kind brings in the cache and the links to peers.
    const KINDS: &[Kind] = &[Kind::new(Policy::Combined, Duration::ZERO); 256];
    let mut rules = Rules::new(0, KINDS.split_at(kind_count).0);
    rules.clients = clients;
    rules.payload_bytes = payload_bytes;
    rules.status_bytes = status_bytes;
    rules.cached_actions = cached_actions;
    rules
}

pub const fn clock_sync_bytes() -> usize {
    CLOCK_SYNC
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

pub const fn scheduler_bytes(jobs: u32, cron_jobs: u32) -> usize {
    let mut config = SchedulerConfig::new(jobs);
    config.cron_jobs = cron_jobs;
    SCHEDULER + config.memory_bytes()
}

pub const fn serial_decoder_bytes(packet_bytes: u16) -> usize {
    SERIAL_DECODER + Decoder::memory_bytes(packet_bytes)
}

/// Not a block, but the buffer for tkw_serial_encode.
pub const fn serial_frame_bytes(packet_len: usize) -> usize {
    frame_bytes(packet_len)
}

pub const fn pomelo_catalog_bytes(catalog_bytes: usize) -> usize {
    POMELO_CATALOG + catalog_bytes
}

pub const fn pomelo_decoder_bytes(body_bytes: usize) -> usize {
    POMELO_DECODER + body_bytes
}

pub const fn pomelo_handlers_bytes(entries: u16, name_bytes: u8) -> usize {
    let mut config = HandlersConfig::new(entries);
    config.name_bytes = name_bytes;
    POMELO_HANDLERS + config.memory_bytes()
}

pub const fn pomelo_connection_bytes(receive_bytes: u32, send_bytes: u32) -> usize {
    let mut config = pomelo::ConnectionConfig::new();
    config.receive_bytes = receive_bytes;
    config.send_bytes = send_bytes;
    POMELO_CONNECTION + config.memory_bytes()
}

pub const fn pomelo_client_bytes(
    receive_bytes: u32,
    send_bytes: u32,
    catalog_bytes: u32,
    requests: u16,
    name_bytes: u8,
) -> usize {
    let mut config = pomelo::ClientConfig::new();
    config.receive_bytes = receive_bytes;
    config.send_bytes = send_bytes;
    config.catalog_bytes = catalog_bytes;
    config.requests = requests;
    config.name_bytes = name_bytes;
    POMELO_CLIENT + config.memory_bytes()
}

pub const fn sender_bytes() -> usize {
    SENDER
}

pub const fn replicas_bytes(replicas: u32, payload_bytes: u8) -> usize {
    let mut config = ReplicasConfig::new(replicas);
    config.payload_bytes = payload_bytes;
    REPLICAS + config.memory_bytes()
}

pub const fn tracer_bytes(movers: u32, pairs: u32, corrections: u32) -> usize {
    let mut config = TracerConfig::new(movers);
    config.pairs = pairs;
    config.corrections = corrections;
    TRACER + config.memory_bytes()
}

/// The macros for actions allow for kinds of every policy.
pub const fn action_client_bytes(
    kind_count: usize,
    clients: u16,
    payload_bytes: u16,
    state_bytes: u16,
) -> usize {
    let ClientConfig { link, unverified_actions, scheduled_actions, peer_bytes, .. } =
        ClientConfig::new(RULES, 0);
    action_client_bytes_for(
        kind_count,
        clients,
        payload_bytes,
        RULES.status_bytes,
        RULES.cached_actions,
        link.stream_bytes,
        state_bytes,
        unverified_actions,
        scheduled_actions,
        peer_bytes,
        0,
    )
}

pub const fn action_client_bytes_for(
    kind_count: usize,
    clients: u16,
    payload_bytes: u16,
    status_bytes: u8,
    cached_actions: u8,
    stream_bytes: u16,
    state_bytes: u16,
    unverified_actions: u8,
    scheduled_actions: u16,
    peer_bytes: u16,
    ticket_len: usize,
) -> usize {
    let mut config = ClientConfig::new(
        rules(kind_count, clients, payload_bytes, status_bytes, cached_actions),
        state_bytes,
    );
    config.link.stream_bytes = stream_bytes;
    config.unverified_actions = unverified_actions;
    config.scheduled_actions = scheduled_actions;
    config.peer_bytes = peer_bytes;
    config.ticket = bytes(ticket_len);
    config.token = text(TKW_MAX_TOKEN_BYTES as usize);
    ACTION_CLIENT + config.memory_bytes()
}

pub const fn action_server_bytes(kind_count: usize, clients: u16, payload_bytes: u16) -> usize {
    let Rules { status_bytes, cached_actions, .. } = RULES;
    let ServerConfig { link, scheduled_actions, gate, .. } =
        ServerConfig::new(rules(kind_count, clients, payload_bytes, status_bytes, cached_actions));
    action_server_bytes_for(
        kind_count,
        clients,
        payload_bytes,
        status_bytes,
        cached_actions,
        link.stream_bytes,
        scheduled_actions,
        gate.handshakes,
        gate.ticket_bytes,
    )
}

/// Give 4 * clients for 0 scheduled_actions.
pub const fn action_server_bytes_for(
    kind_count: usize,
    clients: u16,
    payload_bytes: u16,
    status_bytes: u8,
    cached_actions: u8,
    stream_bytes: u16,
    scheduled_actions: u16,
    handshakes: u16,
    ticket_bytes: u16,
) -> usize {
    let mut config =
        ServerConfig::new(rules(kind_count, clients, payload_bytes, status_bytes, cached_actions));
    config.link.stream_bytes = stream_bytes;
    config.scheduled_actions = scheduled_actions;
    config.gate.handshakes = handshakes;
    config.gate.ticket_bytes = ticket_bytes;
    ACTION_SERVER + config.memory_bytes()
}

const WORLD: replication::Rules<'static> = replication::Rules::new(0, Vec3::ZERO, &[]);

const fn world(kind_count: usize, clients: u16, pending_spawns: u8) -> replication::Rules<'static> {
    const KINDS: &[replication::Kind] = &[replication::Kind::new(Fixed::ZERO); 256];
    let mut rules = WORLD;
    rules.kinds = KINDS.split_at(kind_count).0;
    rules.actions.clients = clients;
    rules.pending_spawns = pending_spawns;
    rules
}

/// With actions in the rules, or other settings of actions above their defaults, add TKW_ACTION_CLIENT_BYTES_FOR.
pub const fn replication_client_bytes(kind_count: usize, clients: u16, view_objects: u16) -> usize {
    let replication::Rules { state_bytes, moved_objects, pending_spawns, .. } = WORLD;
    let ClientConfig { link, .. } = ClientConfig::new(RULES, 0);
    replication_client_bytes_for(
        kind_count,
        clients,
        view_objects,
        state_bytes,
        moved_objects,
        pending_spawns,
        link.stream_bytes,
    )
}

pub const fn replication_client_bytes_for(
    kind_count: usize,
    clients: u16,
    view_objects: u16,
    state_bytes: u8,
    moved_objects: u8,
    pending_spawns: u8,
    stream_bytes: u16,
) -> usize {
    let mut config = replication::ClientConfig::new(world(kind_count, clients, pending_spawns));
    config.rules.state_bytes = state_bytes;
    config.rules.moved_objects = moved_objects;
    config.view_objects = view_objects;
    config.actions.link.stream_bytes = stream_bytes;
    config.actions.token = text(TKW_MAX_TOKEN_BYTES as usize);
    REPLICATION_CLIENT + config.memory_bytes()
}

/// With actions in the rules, or other settings of actions above their defaults, add TKW_ACTION_SERVER_BYTES_FOR.
pub const fn replication_server_bytes(kind_count: usize, clients: u16, objects: u32) -> usize {
    let replication::ServerConfig { view_objects, actions, .. } = replication::ServerConfig::new(WORLD);
    replication_server_bytes_for(
        kind_count,
        clients,
        objects,
        view_objects,
        WORLD.pending_spawns,
        actions.link.stream_bytes,
    )
}

pub const fn replication_server_bytes_for(
    kind_count: usize,
    clients: u16,
    objects: u32,
    view_objects: u16,
    pending_spawns: u8,
    stream_bytes: u16,
) -> usize {
    let mut config = replication::ServerConfig::new(world(kind_count, clients, pending_spawns));
    config.objects = objects;
    config.view_objects = view_objects;
    config.actions.link.stream_bytes = stream_bytes;
    REPLICATION_SERVER + config.memory_bytes()
}

//! Dead reckoning, contacts, actions and replication.

use tickwire::math::{Fixed, Vec3};
use tickwire::state_sync::action::{ClientConfig, Kind, Policy, Rules, ServerConfig};
use tickwire::state_sync::contact::TracerConfig;
use tickwire::state_sync::reckon::ReplicasConfig;
use tickwire::state_sync::replication;
use tickwire::time::Duration;

use super::{bytes, text};
use crate::object::header_bytes;
use crate::{action::*, contact::*, net::*, reckon::*};

const SENDER: usize = header_bytes::<tkw_sender>();
const REPLICAS: usize = header_bytes::<tkw_replicas>();
const TRACER: usize = header_bytes::<tkw_tracer>();
const ACTION_CLIENT: usize = header_bytes::<tkw_action_client>();
const ACTION_SERVER: usize = header_bytes::<tkw_action_server>();
const REPLICATION_CLIENT: usize = header_bytes::<tkw_replication_client>();
const REPLICATION_SERVER: usize = header_bytes::<tkw_replication_server>();

const RULES: Rules<'static> = Rules::new(0, &[]);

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

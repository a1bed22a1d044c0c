//! Both ends of pomelo's protocol, and their parts.

use tickwire::pomelo::{ClientConfig, ConnectionConfig, HandlersConfig};

use crate::object::header_bytes;
use crate::pomelo::*;

const POMELO_CATALOG: usize = header_bytes::<tkw_pomelo_catalog>();
const POMELO_DECODER: usize = header_bytes::<tkw_pomelo_decoder>();
const POMELO_HANDLERS: usize = header_bytes::<tkw_pomelo_handlers>();
const POMELO_CONNECTION: usize = header_bytes::<tkw_pomelo_connection>();
const POMELO_CLIENT: usize = header_bytes::<tkw_pomelo_client>();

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
    let mut config = ConnectionConfig::new();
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
    let mut config = ClientConfig::new();
    config.receive_bytes = receive_bytes;
    config.send_bytes = send_bytes;
    config.catalog_bytes = catalog_bytes;
    config.requests = requests;
    config.name_bytes = name_bytes;
    POMELO_CLIENT + config.memory_bytes()
}

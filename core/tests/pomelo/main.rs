//! The pomelo protocol. The fixtures were made by calling the npm packages, and by recording real servers.

mod catalog;
mod client;
mod decoder;
mod ends;
mod handlers;
mod handshake;
mod junk;
mod protobuf;
mod server;
mod transcripts;
mod vectors;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tickwire::pomelo::{Catalog, CatalogBuilder, Message, MessageKind, Package, PackageKind, Side};

const HEARTBEAT: &[u8] = &[3, 0, 0, 0];
const ACK: &[u8] = &[2, 0, 0, 0];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/fixtures/pomelo/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn rows(name: &str) -> Vec<Value> {
    fixture(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn hex(digits: &Value) -> Vec<u8> {
    let pairs = digits.as_str().unwrap().as_bytes().chunks(2);
    pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect()
}

fn memory(bytes: usize) -> &'static mut [u8] {
    vec![0xAA; bytes].leak()
}

fn package(kind: PackageKind, body: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = vec![0; Package::HEADER_BYTES + body.as_ref().len()];
    Package::new(kind, body.as_ref()).encode(&mut bytes).unwrap();
    bytes
}

fn data(kind: MessageKind<'_>, body: impl AsRef<[u8]>) -> Vec<u8> {
    let message = Message::new(kind, body.as_ref());
    let mut bytes = vec![0; Package::HEADER_BYTES + message.encoded_len()];
    assert_eq!(message.encode_package(&mut bytes).map(<[u8]>::len), Ok(bytes.len()));
    bytes
}

fn catalog(routes: &[&str], server: &str, client: &str) -> Catalog<'static> {
    let builder = Box::leak(Box::new(CatalogBuilder::new(memory(16 << 10))));
    routes.iter().for_each(|route| _ = builder.add_route(route).unwrap());
    builder.add_schemas(Side::Server, server).unwrap();
    builder.add_schemas(Side::Client, client).unwrap();
    builder.catalog()
}

/// The catalog of the recorded pomelo server.
fn sample_catalog() -> Catalog<'static> {
    let methods = ["echo", "fail", "failPb", "join", "kickMe", "move", "say"];
    let methods = methods.map(|method| format!("connector.room.{method}"));
    let routes: Vec<_> = methods.iter().map(String::as_str).chain(["onMove", "onChat"]).collect();
    let server = r#"{
        "connector.room.move": {"required uInt32 code": 1, "optional sInt32 x": 2},
        "connector.room.failPb": {"required uInt32 code": 1, "required string name": 2},
        "onMove": {
            "required string uid": 1, "required sInt32 x": 2, "required float y": 3, "repeated uInt32 path": 4
        }
    }"#;
    let client = r#"{"connector.room.move": {"required sInt32 x": 1, "required float y": 2, "repeated uInt32 path": 3}}"#;
    catalog(&routes, server, client)
}

fn saved(catalog: Catalog<'_>) -> Vec<u8> {
    let mut bytes = vec![0; catalog.saved_len()];
    assert_eq!(catalog.save(&mut bytes).map(<[u8]>::len), Ok(bytes.len()));
    bytes
}

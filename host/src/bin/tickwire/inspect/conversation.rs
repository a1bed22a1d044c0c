//! Explains each package by those that came before it.

use std::collections::HashMap;

use serde_json::Value;
use tickwire::pomelo::protobuf::Schema;
use tickwire::pomelo::{
    Client, ClientConfig, ClientEvent, CloseReason, ConfigError, Error, Hello, Message, MessageKind, Package,
    PackageKind, Route, Side,
};
use tickwire::time::Instant;

const CATALOG_BYTES: u32 = 1 << 20;
const MAX_JSON_BYTES: usize = 256 << 20;

/// What could be made of a package.
#[derive(Default)]
pub struct Reading<'a> {
    pub message: Option<Message<'a>>,
    pub route_name: Option<String>,
    pub json: Option<Value>,
    pub error: Option<Error>,
}

pub struct Conversation<'a> {
    /// It reads the server's handshakes, and holds their catalog.
    client: Client<'static>,
    /// The routes of requests, by id.
    requests: HashMap<u32, Route<'a>>,
}

impl<'a> Conversation<'a> {
    pub fn new() -> Result<Self, ConfigError> {
        let mut config = ClientConfig::new();
        config.catalog_bytes = CATALOG_BYTES;
        Ok(Self { client: Client::owned(&config, 0)?, requests: HashMap::new() })
    }

    pub fn read(&mut self, package: Package<'a>) -> Reading<'a> {
        if package.kind == PackageKind::Data {
            return match Message::decode(package.body) {
                Ok(message) => self.read_message(message),
                Err(error) => Reading { error: Some(error), ..Reading::default() },
            };
        }
        let json: Option<Value> = serde_json::from_slice(package.body).ok();
        let is_welcome =
            package.kind == PackageKind::Handshake && json.as_ref().is_some_and(|json| json["code"] == 200);
        let error = if is_welcome { self.learn(package.body).err() } else { None };
        Reading { json, error, ..Reading::default() }
    }

    fn learn(&mut self, handshake: &[u8]) -> Result<(), Error> {
        self.requests.clear();
        self.client.close();
        self.client.reconnect();
        self.feed(&[])?;
        self.client.handle_open(&Hello::new("", ""))?;
        let mut buffer = vec![0; Package::HEADER_BYTES + handshake.len()];
        self.feed(Package::new(PackageKind::Handshake, handshake).encode(&mut buffer)?)
    }

    fn feed(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        while let Some(event) = self.client.poll_event(Instant::ZERO, &mut bytes) {
            if let ClientEvent::Closed { reason: CloseReason::Fault(error), .. } = event {
                return Err(error);
            }
        }
        Ok(())
    }

    fn read_message(&mut self, message: Message<'a>) -> Reading<'a> {
        let (from, route) = match message.kind {
            MessageKind::Request(id, route) => {
                self.requests.insert(id, route);
                (Side::Client, Some(route))
            }
            MessageKind::Notify(route) => (Side::Client, Some(route)),
            MessageKind::Response(id) => (Side::Server, self.requests.remove(&id)),
            MessageKind::Push(route) => (Side::Server, Some(route)),
        };
        let catalog = self.client.catalog();
        let name = route.and_then(|route| match route {
            Route::Name(name) => Some(name),
            Route::Code(code) => catalog.route(code),
        });
        let json = match name.and_then(|name| catalog.schema(from, name)) {
            _ if message.is_gzipped => Ok(None),
            Some(schema) => from_protobuf(schema, message.body).map(Some),
            None => Ok(serde_json::from_slice(message.body).ok()),
        };
        let error = json.as_ref().err().copied();
        Reading {
            message: Some(message),
            route_name: name.map(String::from),
            json: json.ok().flatten(),
            error,
        }
    }
}

fn from_protobuf(schema: Schema<'_>, body: &[u8]) -> Result<Value, Error> {
    let mut capacity = 256 + 8 * body.len();
    loop {
        match schema.decode_json(body, &mut vec![0; capacity]) {
            Err(Error::BufferTooSmall) if capacity < MAX_JSON_BYTES => {
                capacity = MAX_JSON_BYTES.min(4 * capacity)
            }
            json => return serde_json::from_str(json?).map_err(|_| Error::TooDeep),
        }
    }
}

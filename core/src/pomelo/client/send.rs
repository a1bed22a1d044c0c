//! A client's outgoing messages.

use super::handshake::Handshake;
use super::{Client, State};
use crate::mem;
use crate::pomelo::json::{self, WriteJson};
use crate::pomelo::package::{ACK, HEARTBEAT};
use crate::pomelo::record::{DICT_VERSION, PROTO_VERSION};
use crate::pomelo::{Catalog, Error, Hello, Message, MessageKind, PackageKind, Side};
use crate::time::{Duration, Instant};

const VERSIONS: [(&str, u8); 2] =
    [(r#","dictVersion":"#, DICT_VERSION), (r#","protoVersion":"#, PROTO_VERSION)];

impl Client<'_> {
    /// The transport is open, or will queue what it is given until it is. Starts the handshake.
    pub fn handle_open(&mut self, hello: &Hello<'_>) -> Result<(), Error> {
        let State::Dialling { deadline } = self.state else { return Err(Error::NotNow) };
        let user = if hello.user.is_empty() { "{}" } else { hello.user };
        json::check(user.as_bytes())?;
        let mut queue_hello = |cached: Catalog<'_>| {
            self.outbox.push_json(PackageKind::Handshake, &|writer| {
                writer.raw(r#""sys":{"type":"#).string(hello.client_type.as_bytes());
                writer.raw(r#","version":"#).string(hello.version.as_bytes());
                for (key, kind) in VERSIONS {
                    if let Some(version) = cached.first(kind) {
                        writer.raw(key).string(version);
                    }
                }
                writer.raw(r#"},"user":"#).raw(user);
            })
        };
        // A hello that fitted the first time must fit again. Without versions, the server only sends more.
        queue_hello(self.catalog.catalog()).or_else(|_| queue_hello(Catalog::EMPTY))?;
        self.state = State::Handshaking { deadline, handshake: Handshake::new(self.config.keep_schemas) };
        Ok(())
    }

    /// Queues a request, and returns its id. `body` must be protobuf if the route has a schema, and JSON if not.
    pub fn request(&mut self, now: Instant, route: &str, body: &[u8]) -> Result<u32, Error> {
        let id = self.requests.next_id(route)?;
        self.queue(Some(id), route, body)?;
        Ok(self.await_response(now, id, route))
    }

    /// Like [`request`](Self::request), but converts `json` to protobuf if the route has a schema.
    pub fn request_json(&mut self, now: Instant, route: &str, json: &str) -> Result<u32, Error> {
        let id = self.requests.next_id(route)?;
        self.queue_json(Some(id), route, json)?;
        Ok(self.await_response(now, id, route))
    }

    /// Queues a message that gets no response.
    pub fn notify(&mut self, route: &str, body: &[u8]) -> Result<(), Error> {
        self.queue(None, route, body)
    }

    /// Like [`notify`](Self::notify), but converts `json` to protobuf if the route has a schema.
    pub fn notify_json(&mut self, route: &str, json: &str) -> Result<(), Error> {
        self.queue_json(None, route, json)
    }

    /// Gives one request `timeout` from now, in place of [`request_timeout`](super::ClientConfig::request_timeout).
    pub fn set_timeout(&mut self, now: Instant, id: u32, timeout: Duration) -> Result<(), Error> {
        self.requests.get_mut(id).ok_or(Error::NotFound)?.deadline = self.clock.read(now) + timeout;
        Ok(())
    }

    /// The next package to send, which is given only once. Over WebSocket, each must be a binary message of its own.
    pub fn poll_transmit(&mut self) -> Option<&[u8]> {
        let package = match &mut self.state {
            State::Connected { ack_due: due @ true, .. } => {
                *due = false;
                ACK
            }
            State::Connected { heartbeat, .. } if heartbeat.beat_due => {
                heartbeat.beat_due = false;
                HEARTBEAT
            }
            _ => self.outbox.pop()?,
        };
        Some(self.traffic.sent(package))
    }

    fn await_response(&mut self, now: Instant, id: u32, route: &str) -> u32 {
        self.requests.add(id, route, self.clock.read(now) + self.config.request_timeout);
        id
    }

    fn kind<'r>(&self, id: Option<u32>, route: &'r str) -> Result<MessageKind<'r>, Error> {
        if !self.is_connected() {
            return Err(Error::NotNow);
        }
        let route = self.catalog().shorten(route);
        Ok(id.map_or(MessageKind::Notify(route), |id| MessageKind::Request(id, route)))
    }

    fn queue(&mut self, id: Option<u32>, route: &str, body: &[u8]) -> Result<(), Error> {
        self.outbox.push_message(&Message::new(self.kind(id, route)?, body))
    }

    fn queue_json(&mut self, id: Option<u32>, route: &str, json: &str) -> Result<(), Error> {
        let (kind, catalog) = (self.kind(id, route)?, self.catalog.catalog());
        // JSON on a route that has a schema leaves pomelo's end of the connection stuck, so this does not guess.
        if !self.config.keep_schemas || !catalog.wants(route.as_bytes()) {
            return Err(Error::NotKept);
        }
        let Some(schema) = catalog.schema(Side::Client, route) else {
            json::check(json.as_bytes())?;
            return self.outbox.push_message(&Message::new(kind, json.as_bytes()));
        };
        self.outbox.push(PackageKind::Data, &|buffer| {
            let head = Message::new(kind, &[]).encode(buffer)?.len();
            Ok(head + schema.encode_json(json, mem::clamped_mut(buffer, head, usize::MAX))?.len())
        })
    }
}

//! The server's end of a connection.

mod config;
mod receive;

pub use config::ConnectionConfig;
pub use receive::ConnectionEvent;

use super::catalog::Version;
use super::json::{self, WriteJson};
use super::outbox::Outbox;
use super::package::HEARTBEAT;
use super::{Catalog, CloseReason, ConfigError, Decoder, Error, Message, MessageKind, PackageKind, Traffic};
use crate::mem::Arena;
use crate::time::{Duration, Instant, MonotonicClock};

/// The server's end of one connection, without the socket.
///
/// 1. Make one for each transport that is accepted.
/// 2. Call [`poll_event`](Self::poll_event) until it gives `None`: with whatever bytes arrive, and at
///    [`next_deadline`](Self::next_deadline).
/// 3. Answer [`ConnectionEvent::Hello`] with [`accept`](Self::accept) or [`refuse`](Self::refuse).
/// 4. After any call, send what [`poll_transmit`](Self::poll_transmit) gives. After [`ConnectionEvent::Closed`], send
///    the rest of it and close the transport.
///
/// All connections can share one [`Catalog`], so it is an argument. Give one connection the same each time.
pub struct Connection<'m> {
    heartbeat_ms: u32,
    silence: Duration,
    clock: MonotonicClock,
    state: State,
    deadline: Instant,
    beat_due: bool,
    decoder: Decoder<'m>,
    outbox: Outbox<'m>,
    /// The type and version in the hello, unescaped.
    names: [[u8; 64]; 2],
    /// The versions of the dictionary and schemas that the client has.
    cached: [Version; 2],
    traffic: Traffic,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    AwaitingHello,
    Deciding,
    AwaitingAck,
    Connected,
    /// The caller has yet to be told.
    Closing(CloseReason),
    Closed,
}

#[cfg(feature = "std")]
impl Connection<'static> {
    /// Like [`Connection::new`], but allocates its own memory.
    pub fn owned(config: &ConnectionConfig, now: Instant) -> Result<Self, ConfigError> {
        Self::new_in(config, now, Arena::Heap)
    }
}

impl<'m> Connection<'m> {
    /// A connection that waits for a hello. `memory` must hold [`ConnectionConfig::memory_bytes`].
    pub fn new(config: &ConnectionConfig, now: Instant, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::new_in(config, now, Arena::new(memory))
    }

    fn new_in(config: &ConnectionConfig, now: Instant, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        config.check()?;
        let short = ConfigError::Memory { needed: config.memory_bytes() };
        let mut clock = MonotonicClock::default();
        Ok(Self {
            heartbeat_ms: config.heartbeat.as_millis() as u32,
            silence: config.silence(),
            deadline: clock.read(now) + config.handshake_timeout,
            clock,
            state: State::AwaitingHello,
            beat_due: false,
            decoder: Decoder::new_in(&mut arena, config.receive_bytes as usize).ok_or(short)?,
            outbox: Outbox::new_in(&mut arena, config.send_bytes as usize).ok_or(short)?,
            names: [[0; _]; _],
            cached: [[0; _]; _],
            traffic: Traffic::default(),
        })
    }

    /// Answers the hello with the heartbeat interval, what the client has not cached of `catalog`, and the JSON in
    /// `user` unless that is empty.
    pub fn accept(&mut self, catalog: Catalog<'_>, user: &str) -> Result<(), Error> {
        self.check(State::Deciding)?;
        if !user.is_empty() {
            json::check(user.as_bytes())?;
        }
        let (millis, [dictionary, schemas]) = (self.heartbeat_ms, &self.cached);
        self.outbox.push_json(PackageKind::Handshake, &|writer| {
            let first = &mut true;
            writer.raw(r#""code":200,"sys":{"#);
            if millis > 0 {
                writer.separate(first).raw(r#""heartbeat":"#).digits(millis / 1000, 1);
                if millis % 1000 > 0 {
                    writer.raw(".").digits(millis % 1000, 3);
                }
            }
            catalog.write_dictionary(dictionary, writer, first);
            catalog.write_schemas(schemas, writer, first);
            writer.raw(if user.is_empty() { "}" } else { r#"},"user":"# }).raw(user);
        })?;
        self.state = State::AwaitingAck;
        Ok(())
    }

    /// Answers the hello with a code other than 200, and closes. pomelo uses 500, and 501 for a client that is too old.
    pub fn refuse(&mut self, code: u16) -> Result<(), Error> {
        self.check(State::Deciding)?;
        if code == 200 {
            return Err(Error::Range);
        }
        self.queue_refusal(code)?;
        self.end(CloseReason::Refused(code));
        Ok(())
    }

    /// Queues the response to a request. `body` must be protobuf if the request's route has a schema for the server.
    pub fn respond(&mut self, id: u32, body: &[u8]) -> Result<(), Error> {
        self.check(State::Connected)?;
        self.outbox.push_message(&Message::new(MessageKind::Response(id), body))
    }

    /// Queues a push, under the route's code if it has one.
    pub fn push(&mut self, catalog: Catalog<'_>, route: &str, body: &[u8]) -> Result<(), Error> {
        self.check(State::Connected)?;
        self.outbox.push_message(&Message::new(MessageKind::Push(catalog.shorten(route)), body))
    }

    /// Queues a kick behind what is waiting, and closes.
    pub fn kick(&mut self, reason: &str) -> Result<(), Error> {
        self.check(State::Connected)?;
        self.outbox.push_json(PackageKind::Kick, &|writer| {
            _ = writer.raw(r#""reason":"#).string(reason.as_bytes())
        })?;
        self.end(CloseReason::Kicked);
        Ok(())
    }

    /// Closes without sending anything.
    pub fn close(&mut self) {
        self.end(CloseReason::Asked);
    }

    /// The next package to send, which is given only once.
    pub fn poll_transmit(&mut self) -> Option<&[u8]> {
        let package = if self.beat_due && self.heartbeat_may_lead() {
            self.beat_due = false;
            HEARTBEAT
        } else {
            self.outbox.pop()?
        };
        Some(self.traffic.sent(package))
    }

    /// When to call [`poll_event`](Self::poll_event) even if no bytes come. [`Instant::MAX`] once it has closed.
    pub fn next_deadline(&self) -> Instant {
        if self.state == State::Closed { Instant::MAX } else { self.clock.to_callers(self.deadline) }
    }

    /// Whether the handshake is done and the connection has not closed.
    pub fn is_connected(&self) -> bool {
        self.state == State::Connected
    }

    /// Traffic counters so far.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// A heartbeat overtakes messages, but not the handshake, which still waits if the client sent its ack early.
    fn heartbeat_may_lead(&self) -> bool {
        self.traffic.bytes_sent > 0
    }

    fn check(&self, state: State) -> Result<(), Error> {
        if self.state == state { Ok(()) } else { Err(Error::NotNow) }
    }

    fn has_ended(&self) -> bool {
        matches!(self.state, State::Closing(_) | State::Closed)
    }

    fn queue_refusal(&mut self, code: u16) -> Result<(), Error> {
        self.outbox
            .push_json(PackageKind::Handshake, &|writer| _ = writer.raw(r#""code":"#).digits(code.into(), 1))
    }

    fn end(&mut self, reason: CloseReason) {
        if !self.has_ended() {
            debug!("connection ended: {}", reason);
            (self.state, self.deadline) = (State::Closing(reason), Instant::ZERO);
        }
    }
}

summary!(Connection<'_>, |it| is_connected: it.is_connected(), traffic: it.traffic());

//! Turns a client's bytes and the passing of time into events.

use super::{Connection, State};
use crate::pomelo::decoder::Body;
use crate::pomelo::{
    Catalog, CloseReason, Error, Hello, Message, MessageKind, PackageKind, Received, Side, json, text,
};
use crate::time::Instant;

/// An event from [`Connection::poll_event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConnectionEvent<'a> {
    /// Call [`Connection::accept`] or [`Connection::refuse`], now or later.
    Hello(Hello<'a>),
    /// The client has acknowledged the handshake, so it can be pushed to.
    Connected,
    /// Call [`Connection::respond`] with its id, now or later.
    Request(Received<'a>),
    /// A message that wants no response. As in pomelo, that includes a request with id 0.
    Notify(Received<'a>),
    /// A package was dropped, and the connection goes on.
    Dropped(Error),
    /// Send the rest of [`Connection::poll_transmit`], and close the transport.
    #[non_exhaustive]
    Closed {
        /// Why the connection closed.
        reason: CloseReason,
    },
}

/// A package that the caller must hear of.
enum Arrival<'i> {
    Hello(Body<'i>),
    Ack,
    Data(Body<'i>),
    OutOfTurn,
}

impl Connection<'_> {
    /// Takes received bytes from the front of `input`, which may be empty, until there is an event. `None` means that
    /// `input` is used up and nothing more is due.
    pub fn poll_event<'a, 'i: 'a>(
        &'a mut self,
        now: Instant,
        catalog: Catalog<'a>,
        input: &mut &'i [u8],
    ) -> Option<ConnectionEvent<'a>> {
        let (now, before) = (self.clock.read(now), input.len());
        let arrival = self.read(now, input).unwrap_or_else(|error| {
            self.end(CloseReason::Fault(error));
            None
        });
        if self.has_ended() {
            *input = &[];
        }
        self.traffic.received(before - input.len());
        if self.is_connected() && self.heartbeat_ms == 0 && input.len() < before {
            self.deadline = now + self.silence;
        }
        match arrival {
            Some(Arrival::Hello(body)) => Some(ConnectionEvent::Hello(self.read_hello(body))),
            Some(Arrival::Ack) => Some(ConnectionEvent::Connected),
            Some(Arrival::Data(body)) => Some(self.deliver(body, catalog)),
            Some(Arrival::OutOfTurn) => Some(ConnectionEvent::Dropped(self.traffic.dropped(Error::NotNow))),
            None if now < self.deadline => None,
            None => {
                self.end(if self.is_connected() {
                    CloseReason::HeartbeatTimeout
                } else {
                    CloseReason::HandshakeTimeout
                });
                let State::Closing(reason) = core::mem::replace(&mut self.state, State::Closed) else {
                    return None;
                };
                Some(ConnectionEvent::Closed { reason })
            }
        }
    }

    fn read<'i>(&mut self, now: Instant, input: &mut &'i [u8]) -> Result<Option<Arrival<'i>>, Error> {
        while !self.has_ended() {
            let Some(kind) = self.decoder.header(input).transpose()? else { break };
            let Some(body) = self.decoder.body(input) else { break };
            match (kind, self.state) {
                (PackageKind::Handshake, State::AwaitingHello) => {
                    // The connection closes whether or not there is room to say why.
                    self.check_hello(body).inspect_err(|_| _ = self.queue_refusal(500))?;
                    self.state = State::Deciding;
                    return Ok(Some(Arrival::Hello(body)));
                }
                (PackageKind::Ack, State::AwaitingAck) => {
                    self.state = State::Connected;
                    self.beat(now);
                    return Ok(Some(Arrival::Ack));
                }
                (PackageKind::Heartbeat, State::Connected) => {
                    self.traffic.heartbeats = self.traffic.heartbeats.wrapping_add(1);
                    self.beat(now);
                }
                (PackageKind::Data, State::Connected) => return Ok(Some(Arrival::Data(body))),
                (PackageKind::Kick, _) => return Err(Error::NotNow),
                _ => return Ok(Some(Arrival::OutOfTurn)),
            }
        }
        Ok(None)
    }

    fn beat(&mut self, now: Instant) {
        (self.beat_due, self.deadline) = (self.heartbeat_ms > 0, now + self.silence);
    }

    fn check_hello(&self, body: Body<'_>) -> Result<(), Error> {
        let hello = text(self.decoder.bytes(body)?)?.as_bytes();
        json::check(hello)?;
        json::member(hello, "sys").filter(|sys| sys.starts_with(b"{")).map(drop).ok_or(Error::Json)
    }

    fn read_hello<'a>(&'a mut self, body: Body<'a>) -> Hello<'a> {
        let hello = self.decoder.start(body);
        let sys = json::member(hello, "sys").unwrap_or_default();
        for (key, version) in ["dictVersion", "protoVersion"].into_iter().zip(&mut self.cached) {
            json::text_member(sys, key, version);
        }
        let [client_type, version] = &mut self.names;
        Hello {
            client_type: json::text_member(sys, "type", client_type),
            version: json::text_member(sys, "version", version),
            user: json::member(hello, "user").and_then(|user| text(user).ok()).unwrap_or_default(),
        }
    }

    fn deliver<'a>(&'a mut self, body: Body<'a>, catalog: Catalog<'a>) -> ConnectionEvent<'a> {
        let event = self.decoder.bytes(body).and_then(Message::decode).and_then(|message| {
            let received = |route| Received::new(&message, route, catalog, Side::Client);
            match message.kind {
                MessageKind::Request(1.., route) => Ok(ConnectionEvent::Request(received(route))),
                MessageKind::Request(0, route) | MessageKind::Notify(route) => {
                    Ok(ConnectionEvent::Notify(received(route)))
                }
                _ => Err(Error::NotNow),
            }
        });
        event.unwrap_or_else(|error| ConnectionEvent::Dropped(self.traffic.dropped(error)))
    }
}

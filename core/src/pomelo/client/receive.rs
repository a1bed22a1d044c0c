//! Turns bytes and the passing of time into events.

use super::heartbeat::Heartbeat;
use super::{Client, ClientEvent, State};
use crate::pomelo::decoder::Body;
use crate::pomelo::{
    CloseReason, Error, Message, MessageKind, PackageKind, Received, Route, Side, json, text,
};
use crate::time::Instant;

/// A package that the caller must hear of.
enum Arrival<'i> {
    Handshake { user_len: usize, has_new_catalog: bool },
    Data(Body<'i>),
    Kick(Body<'i>),
    OutOfTurn,
}

impl Client<'_> {
    /// Takes received bytes from the front of `input`, which may be empty, until there is an event. `None` means that
    /// `input` is used up and nothing more is due.
    pub fn poll_event<'a, 'i: 'a>(
        &'a mut self,
        now: Instant,
        input: &mut &'i [u8],
    ) -> Option<ClientEvent<'a>> {
        let (now, before) = (self.clock.read(now), input.len());
        let arrival = self.read(now, input).unwrap_or_else(|reason| {
            self.end(reason);
            None
        });
        if !self.has_transport() || matches!(arrival, Some(Arrival::Kick(_))) {
            // They belong to a transport that is finished with.
            *input = &[];
        }
        self.traffic.received(before - input.len());
        if let State::Connected { heartbeat, .. } = &mut self.state {
            if input.len() < before {
                heartbeat.handle_bytes();
            }
            // Also while messages keep coming, since only a heartbeat keeps the server's end open.
            if !heartbeat.update(now) && arrival.is_none() {
                self.end(CloseReason::HeartbeatTimeout);
            }
        }
        match arrival {
            Some(Arrival::Handshake { user_len, has_new_catalog }) => {
                let user = self.decoder.bytes(Body::Buffered(user_len)).map(json::after_colon).and_then(text);
                Some(ClientEvent::Connected { user, has_new_catalog })
            }
            Some(Arrival::Data(body)) => Some(self.deliver(body)),
            Some(Arrival::Kick(body)) => {
                self.end(CloseReason::Kicked);
                Some(ClientEvent::Kicked(json::text_member(
                    self.decoder.start(body),
                    "reason",
                    self.outbox.scratch(),
                )))
            }
            Some(Arrival::OutOfTurn) => Some(ClientEvent::Dropped(self.traffic.dropped(Error::NotNow))),
            None => self.poll_timers(now),
        }
    }

    fn read<'i>(&mut self, now: Instant, input: &mut &'i [u8]) -> Result<Option<Arrival<'i>>, CloseReason> {
        while self.has_transport() {
            let Some(kind) = self.decoder.header(input).transpose().map_err(CloseReason::Fault)? else {
                break;
            };
            if kind == PackageKind::Handshake && !self.is_connected() {
                return self.read_handshake(now, input);
            }
            let Some(body) = self.decoder.body(input) else { break };
            match (kind, &mut self.state) {
                (PackageKind::Heartbeat, State::Connected { heartbeat, .. }) => {
                    heartbeat.handle_heartbeat(now);
                    self.traffic.heartbeats = self.traffic.heartbeats.wrapping_add(1);
                }
                (PackageKind::Data, State::Connected { .. }) => return Ok(Some(Arrival::Data(body))),
                (PackageKind::Kick, _) => return Ok(Some(Arrival::Kick(body))),
                _ => return Ok(Some(Arrival::OutOfTurn)),
            }
        }
        Ok(None)
    }

    fn read_handshake<'i>(
        &mut self,
        now: Instant,
        input: &mut &[u8],
    ) -> Result<Option<Arrival<'i>>, CloseReason> {
        let State::Handshaking { handshake, .. } = &mut self.state else { return Ok(None) };
        let (piece, last) = self.decoder.piece(input);
        handshake
            .read(piece, &mut self.word, self.decoder.buffer(), &mut self.catalog)
            .map_err(CloseReason::Fault)?;
        if !last {
            return Ok(None);
        }
        handshake.finish(&mut self.catalog)?;
        let arrival = Arrival::Handshake {
            user_len: handshake.user_len,
            has_new_catalog: handshake.has_changed_catalog(),
        };
        let heartbeat = Heartbeat::new(now, handshake.heartbeat, self.config.heartbeat_timeout);
        (self.state, self.retries) = (State::Connected { heartbeat, ack_due: true }, 0);
        info!("connected");
        Ok(Some(arrival))
    }

    fn deliver<'a>(&'a mut self, body: Body<'a>) -> ClientEvent<'a> {
        let catalog = self.catalog.catalog();
        // The start of a response that was too large still says which request need not wait.
        let skipped = self.decoder.bytes(body).err();
        let error = match (Message::decode(self.decoder.start(body)), skipped) {
            (Ok(message @ Message { kind: MessageKind::Response(id), .. }), _) => {
                match (self.requests.remove(id), skipped) {
                    (Some(route), None) => {
                        return ClientEvent::Response(Received::new(
                            &message,
                            Route::Name(route),
                            catalog,
                            Side::Server,
                        ));
                    }
                    (Some(route), Some(error)) => {
                        return ClientEvent::Failed { id, route, error: self.traffic.dropped(error) };
                    }
                    (None, _) => Error::NotFound,
                }
            }
            (_, Some(error)) | (Err(error), _) => error,
            (Ok(message @ Message { kind: MessageKind::Push(route), .. }), _) => {
                return ClientEvent::Push(Received::new(&message, route, catalog, Side::Server));
            }
            (Ok(_), _) => Error::NotNow,
        };
        ClientEvent::Dropped(self.traffic.dropped(error))
    }

    fn poll_timers(&mut self, now: Instant) -> Option<ClientEvent<'_>> {
        match self.state {
            State::Waiting { until } if now >= until => {
                self.state = State::Dialling { deadline: now + self.config.handshake_timeout };
                return Some(ClientEvent::Dial);
            }
            State::Dialling { deadline } | State::Handshaking { deadline, .. } if now >= deadline => {
                self.end(CloseReason::HandshakeTimeout);
            }
            _ => {}
        }
        let (id, error) = match (&self.state, self.requests.earliest()) {
            (State::Closing { .. }, Some(request)) => (request.id, Error::Disconnected),
            (&State::Closing { reason, redial }, None) => {
                return Some(ClientEvent::Closed { reason, retry: self.plan_retry(reason, redial) });
            }
            (_, Some(request)) if now >= request.deadline => (request.id, Error::TimedOut),
            _ => return None,
        };
        Some(ClientEvent::Failed { id, route: self.requests.remove(id)?, error })
    }
}

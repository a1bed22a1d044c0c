//! Turns the clients' messages into events.
//!
//! A message stays in its inbox until there is space for all that may follow from it.

use super::Server;
use super::audit::Half;
use super::broadcast::Reach;
use super::connections::ClientState;
use crate::mem::{clamped, copy};
use crate::net::{DropReason, Segment};
use crate::state_sync::action::digest::mark;
use crate::state_sync::action::queue::Entry;
use crate::state_sync::action::streams::{Span, is_measured};
use crate::state_sync::action::wire::{Answer, DETOUR_BYTES, Message};
use crate::state_sync::action::{Action, Audience, ClientId, CloseReason, Policy, ServerEvent, Timing};
use crate::time::Instant;

/// An event that does not borrow yet.
enum Step {
    Plain(ServerEvent<'static>),
    Request(ClientId, Span),
    Report(ClientId, Span),
    Scheduled { entry: Entry, is_private: bool },
}

/// What came of reading a client's next message.
enum Reading {
    /// There is no whole message.
    Empty,
    /// There is one, which must wait.
    Held,
    Done(Option<Step>),
}

impl Server<'_> {
    /// The next event for the game to handle.
    pub fn poll_event(&mut self, now: Instant) -> Option<ServerEvent<'_>> {
        self.polled = now;
        Some(match self.next_step(now)? {
            Step::Plain(event) => event,
            Step::Request(client, span) => ServerEvent::Request(client, self.action_at(now, client, span)?),
            Step::Report(client, span) => ServerEvent::Start(self.action_at(now, client, span)?),
            Step::Scheduled { entry, is_private } => {
                let timing = Timing::punctual(entry.start, self.kinds.duration(entry.kind));
                ServerEvent::Start(self.queue(is_private).action(&entry, timing))
            }
        })
    }

    fn action_at(&self, now: Instant, client: ClientId, span: Span) -> Option<Action<'_>> {
        let Message::Act(wire) = self.connections.streams.message(span)? else { return None };
        let timing = Timing::punctual(self.clamped_start(now, wire.stamp), self.kinds.duration(wire.kind));
        Some(Action::new(Some(client), wire, timing))
    }

    fn next_step(&mut self, now: Instant) -> Option<Step> {
        let is_private = self.is_private_next();
        if let Some(entry) = self.queue_mut(is_private).pop_due(now) {
            return Some(Step::Scheduled { entry, is_private });
        }
        let (client, step) = self
            .round_robin(self.reading)
            .find_map(|client| Some((client, self.poll_client(now, client)?)))?;
        self.reading = client.0.wrapping_add(1);
        Some(step)
    }

    fn poll_client(&mut self, now: Instant, client: ClientId) -> Option<Step> {
        let (silence, timeout) = (self.connections.advance(now, client), self.connections.link.timeout);
        let is_measured = self.connections.connection(client).is_some_and(is_measured);
        let member = self.connections.entries.get_mut(client.index())?;
        if member.state == ClientState::Measuring && is_measured {
            (member.state, member.kept_up) = (ClientState::Open, now);
            self.roster.add(now, client, &self.connections);
            return Some(Step::Plain(ServerEvent::Joined(client)));
        } else if core::mem::take(&mut member.has_returned) {
            return Some(Step::Plain(ServerEvent::Returned(client)));
        }
        if silence.is_some_and(|silence| silence >= timeout) {
            self.connections.disconnect(client, CloseReason::TimedOut);
        } else if member.state == ClientState::Open && self.audit.is_overdue(now, client, timeout + timeout) {
            // A bad link looks the same as a client that hides its cache, so this is no accusation.
            self.connections.disconnect(client, CloseReason::TooSlow);
        }
        loop {
            if let Some(witness) = self.audit.take_dispute(client) {
                return Some(Step::Plain(ServerEvent::Disputed { actor: client, witness }));
            }
            match self.read(now, client) {
                Ok(Reading::Empty) => return self.finish_leave(now, client).map(Step::Plain),
                Ok(Reading::Held) => return None,
                Ok(Reading::Done(None)) => {}
                Ok(Reading::Done(step)) => return step,
                Err(reason) => {
                    self.connections.peers.traffic.count_drop(reason);
                    self.connections.disconnect(client, CloseReason::Misbehaved);
                }
            }
        }
    }

    /// Frees the number of a client that has left, once all of its messages are read.
    fn finish_leave(&mut self, now: Instant, client: ClientId) -> Option<ServerEvent<'static>> {
        if self.connections.state(client) != ClientState::Leaving
            || self.scheduled.iter().any(|entry| entry.actor() == Some(client))
            || !self.reserve(now, Reach::of(Audience::Everyone))
        {
            return None;
        }
        self.roster.remove(client, &mut self.connections);
        self.audit.forget(client);
        let member = self.connections.entries.get_mut(client.index())?;
        member.state = ClientState::Vacant;
        Some(ServerEvent::Left(client, member.reason()))
    }

    fn read(&mut self, now: Instant, client: ClientId) -> Result<Reading, DropReason> {
        let Ok(member) = self.connections.member(client) else { return Ok(Reading::Held) };
        let Some((message, span)) = self.connections.streams.peek(client.index())? else {
            return Ok(Reading::Empty);
        };
        if member.has_request || now < member.next_read() {
            return Ok(Reading::Held);
        }
        let is_detour = matches!(message, Message::Detour { .. });
        let cost = if is_detour { self.settings.detour_cost } else { self.settings.message_cost };
        let step = match message {
            Message::Act(wire) => {
                let class = self.kinds.admit(wire.kind, wire.payload).map_err(|_| DropReason::Forbidden)?;
                if !class.allows(wire.policy) || (wire.policy == Policy::Mutual && !class.is_cached()) {
                    return Err(DropReason::Forbidden);
                }
                if class.is_cached() {
                    self.audit.record(client, Half::Decided, wire.id, mark(Some(client), &wire));
                    Some(Step::Report(client, span))
                } else if self.scheduled.remaining() == 0
                    || !self.reserve(now, Reach(Audience::Around(client), class.list))
                {
                    return Ok(Reading::Held);
                } else if self.connections.streams.has_unread(client.index()) {
                    Some(Step::Request(client, span))
                } else {
                    // Making space dropped this very client.
                    return Ok(Reading::Empty);
                }
            }
            Message::Answer(answer) => self.handle_answer(client, &answer).map(Step::Plain),
            Message::Detour { peer, token, segment } => {
                let mut bytes = [0; DETOUR_BYTES];
                let (offset, len) = (segment.offset, copy(&mut bytes, segment.bytes));
                if !self.forward(now, client, peer, token, Segment { offset, bytes: clamped(&bytes, 0, len) })
                {
                    return Ok(Reading::Held);
                }
                None
            }
            Message::Unknown => None,
            _ => return Err(DropReason::Forbidden),
        };
        let is_request = matches!(step, Some(Step::Request(..)));
        if !is_request {
            self.connections.streams.consume(span);
        }
        if let Some(member) = self.connections.entries.get_mut(client.index()) {
            member.paid_until = member.paid_until.max(now) + cost;
            member.has_request = is_request;
        }
        Ok(Reading::Done(step))
    }

    fn are_paired(&self, a: ClientId, b: ClientId, token: u32) -> bool {
        a != b && self.connections.member(b).is_ok() && self.connections.pair(a, b).0 == token
    }

    fn handle_answer(&mut self, client: ClientId, answer: &Answer) -> Option<ServerEvent<'static>> {
        if let Some(report) = answer.report.filter(|it| self.are_paired(client, it.actor, it.token)) {
            self.audit.note_report(client, &report);
        }
        if self.audit.check(client, answer) {
            return None;
        }
        warning!("client {} failed a challenge", client.0);
        Some(ServerEvent::Tampered(client))
    }

    /// Passes on a segment of the stream between two peers, unless it must wait for space. A segment for a peer that has
    /// left goes nowhere.
    fn forward(
        &mut self,
        now: Instant,
        from: ClientId,
        to: ClientId,
        token: u32,
        segment: Segment<'_>,
    ) -> bool {
        if !self.are_paired(from, to, token) {
            return true;
        }
        if !self.reserve(now, Reach::of(Audience::Only(to))) {
            return false;
        }
        self.roster.introduce(to, Some(from), &mut self.connections);
        self.connections.streams.send(to.index(), &Message::Detour { peer: from, token, segment });
        true
    }
}

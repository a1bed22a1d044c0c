//! Turns a client's messages into events.
//!
//! A message stays in its inbox until the game polls, so there is no queue of events to overflow.

use super::Client;
use super::connection::{Phase, SERVER};
use super::pending::{Decision, Task};
use crate::net::DropReason;
use crate::state_sync::action::digest::{mark, proof};
use crate::state_sync::action::queue::{ActionQueue, Entry};
use crate::state_sync::action::streams::{Span, is_measured};
use crate::state_sync::action::wire::{Answer, Message};
use crate::state_sync::action::{Action, ClientEvent, ClientId, CloseReason, Policy, Timing};
use crate::time::Instant;

/// An event that does not borrow yet.
enum Step {
    Plain(ClientEvent<'static>),
    Own(Task),
    Scheduled(Entry),
    Mutual(ClientId, Span),
}

/// What came of reading the server's next message.
enum Reading {
    /// There is none, or no space to act on it.
    Wait,
    Done(Option<ClientEvent<'static>>),
}

impl Client<'_> {
    /// The next event for the game to handle.
    pub fn poll_event(&mut self, now: Instant) -> Option<ClientEvent<'_>> {
        self.advance(now);
        Some(match self.next_step(now)? {
            Step::Plain(event) => event,
            Step::Own(Task::Save(entry)) => ClientEvent::Save(self.pending.queue.extra(&entry)),
            Step::Own(Task::Load(entry)) => ClientEvent::Load(self.pending.queue.extra(&entry)),
            Step::Own(Task::Start { entry, is_replay }) => {
                let timing = Timing::punctual(entry.start, self.kinds.duration(entry.kind));
                ClientEvent::Start(Action { is_replay, ..self.pending.queue.action(&entry, timing) })
            }
            Step::Scheduled(entry) => {
                ClientEvent::Start(self.scheduled.action(&entry, self.arriving(now, entry.start, entry.kind)))
            }
            Step::Mutual(peer, span) => {
                let Message::Act(wire) = self.peers.streams.message(span)? else { return None };
                let start = wire.stamp.near(self.server_time(now));
                ClientEvent::Start(Action::new(Some(peer), wire, self.arriving(now, start, wire.kind)))
            }
        })
    }

    fn arriving(&self, now: Instant, start: Instant, kind: u8) -> Timing {
        Timing::arriving(now, self.local_time(now, start).min(now), self.kinds.duration(kind), self.catch_up)
    }

    fn next_step(&mut self, now: Instant) -> Option<Step> {
        if (self.id().is_some() || matches!(self.server.phase, Phase::Closing { was_connected: true, .. }))
            && let Some(step) = self.next_arrival(now)
        {
            return Some(step);
        }
        let ping = self.server.connection().clock().round_trip();
        let event = match self.server.phase {
            // The server's first message shows that its game has heard of this client.
            Phase::Measuring
                if is_measured(self.server.connection()) && self.server.streams.has_unread(SERVER) =>
            {
                self.server.phase = Phase::Open;
                self.switch.begin(ping);
                ClientEvent::Connected(self.server.me)
            }
            Phase::Open if self.kinds.has_important() => {
                ClientEvent::Switched(self.switch.update(now, ping)?)
            }
            Phase::Closing { reason, .. } => {
                self.server.phase = Phase::Closed;
                ClientEvent::Closed(reason)
            }
            _ => return None,
        };
        Some(Step::Plain(event))
    }

    /// The server's messages come last. So pending saves and loads come before a decision, a detoured segment
    /// has space, and a peer's actions come before its departure.
    fn next_arrival(&mut self, now: Instant) -> Option<Step> {
        loop {
            if let Some(task) = self.pending.next_task() {
                return Some(Step::Own(task));
            }
            if let Some(entry) = self.scheduled.pop_due(self.server_time(now)) {
                if entry.actor() == Some(self.server.me) {
                    let start = self.local_time(now, entry.start);
                    self.pending.record_started(self.server.me, &self.scheduled.wire(&entry), start);
                }
                return Some(Step::Scheduled(entry));
            }
            if let Some(step) = self.peers.ids().find_map(|peer| self.read_peer(peer)) {
                return Some(step);
            }
            match self.read_server(now) {
                Ok(Reading::Wait) => return None,
                Ok(Reading::Done(Some(event))) => return Some(Step::Plain(event)),
                Ok(Reading::Done(None)) => {}
                Err(reason) => {
                    self.server.net.traffic.count_drop(reason);
                    self.server.streams.discard_unread(SERVER);
                    self.server.quit(CloseReason::Misbehaved);
                    return None;
                }
            }
        }
    }

    /// A peer's faults cost only its own messages.
    fn read_peer(&mut self, peer: ClientId) -> Option<Step> {
        while self.peers.streams.has_unread(peer.index()) {
            let (message, span) = match self.peers.streams.peek(peer.index()) {
                Ok(next) => next?,
                Err(reason) => {
                    self.server.net.traffic.count_drop(reason);
                    self.peers.streams.discard_unread(peer.index());
                    return None;
                }
            };
            let class = match message {
                Message::Act(wire) if wire.policy == Policy::Mutual => {
                    let class = self.kinds.admit(wire.kind, wire.payload).ok();
                    class.filter(|class| class.allows(Policy::Mutual))
                }
                _ => None,
            };
            match (message, class) {
                (Message::Act(wire), Some(class)) if class.is_cached() => {
                    self.peers.witness(peer, wire.id, mark(Some(peer), &wire));
                }
                (Message::Unknown, _) | (_, Some(_)) => {}
                (_, None) => self.server.net.traffic.count_drop(DropReason::Forbidden),
            }
            self.peers.streams.consume(span);
            if class.is_some() {
                return Some(Step::Mutual(peer, span));
            }
        }
        None
    }

    fn read_server(&mut self, now: Instant) -> Result<Reading, DropReason> {
        let Some((message, span)) = self.server.streams.peek(SERVER)? else { return Ok(Reading::Wait) };
        let event = match message {
            Message::Show(actor, wire) => {
                self.kinds.admit(wire.kind, wire.payload).map_err(|_| DropReason::Forbidden)?;
                let (is_own, start) = (actor == Some(self.server.me), wire.stamp.near(self.server_time(now)));
                if is_own && wire.policy == Policy::Predict {
                    self.pending.settle(wire.id, Decision::Amended(wire.payload));
                } else if self.scheduled.schedule(actor, &wire, start).is_none() {
                    return Ok(Reading::Wait);
                }
                self.served.push_over(actor, &wire, start);
                is_own.then_some(ClientEvent::Confirmed(wire.id))
            }
            Message::Confirm(id) => {
                self.pending.settle(id, Decision::Accepted).then_some(ClientEvent::Confirmed(id))
            }
            Message::Refuse { id, kind, code } => {
                if !self.pending.settle(id, Decision::Refused) {
                    self.pending.release();
                }
                Some(ClientEvent::Refused { id, kind, code })
            }
            Message::Listing(listing) => {
                let is_new = self.peers.list(now, &self.server, &listing).ok_or(DropReason::Forbidden)?;
                Some(if is_new { ClientEvent::PeerJoined } else { ClientEvent::PeerChanged }(listing.peer))
            }
            // Its last actions may still be ahead on our estimate of the clock.
            Message::Gone(peer) if self.scheduled.iter().any(|entry| entry.actor() == Some(peer)) => {
                return Ok(Reading::Wait);
            }
            Message::Gone(peer) => self.peers.remove(now, peer).then_some(ClientEvent::PeerLeft(peer)),
            Message::Challenge(_) if self.server.streams.remaining(SERVER) < Answer::MAX_BYTES => {
                return Ok(Reading::Wait);
            }
            Message::Challenge(nonce) => {
                let (decided, served) = (prove(nonce, &self.decided), prove(nonce, &self.served));
                let answer = Answer { decided, served, report: self.peers.take_report() };
                self.server.streams.send(SERVER, &Message::Answer(answer));
                None
            }
            Message::Detour { peer, token, segment } => {
                self.peers.store_detoured(peer, token, segment);
                None
            }
            Message::Unknown => None,
            Message::Act(_) | Message::Answer(_) => return Err(DropReason::Forbidden),
        };
        self.server.streams.consume(span);
        Ok(Reading::Done(event))
    }
}

/// Hashes the cache's bytes as they are now, so that any change to them shows.
fn prove(nonce: u64, half: &ActionQueue<'_>) -> u64 {
    proof(nonce, half.iter().map(|entry| mark(entry.actor(), &half.wire(&entry))))
}

//! Decisions on requests, and sending actions to their recipients.

use super::Server;
use super::audit::Half;
use super::connections::ClientState;
use crate::state_sync::action::digest::mark;
use crate::state_sync::action::queue::Entry;
use crate::state_sync::action::streams::Span;
use crate::state_sync::action::wire::{Message, Stamp, WireAction};
use crate::state_sync::action::{ActionId, Audience, CallError, ClientId, List, Policy};
use crate::time::{Duration, Instant};

/// An audience, with the list that `Around` goes by.
#[derive(Clone, Copy)]
pub(super) struct Reach(pub Audience, pub u8);

impl Reach {
    pub(super) const fn of(audience: Audience) -> Self {
        Self(audience, List::Global as u8)
    }
}

impl Server<'_> {
    /// Accepts a client's open request, and returns when the action starts.
    ///
    /// A decision that is made before any other call never finds the queue full.
    pub fn accept(&mut self, now: Instant, client: ClientId) -> Result<Instant, CallError> {
        self.grant(now, client, None)
    }

    /// Accepts a client's open request with another payload, which the actor gets too. If the actor had predicted the
    /// action, it rolls back and re-runs it.
    pub fn amend(&mut self, now: Instant, client: ClientId, payload: &[u8]) -> Result<Instant, CallError> {
        self.grant(now, client, Some(payload))
    }

    /// Refuses a client's open request, with a game-defined reason. No other client is told.
    pub fn refuse(&mut self, _now: Instant, client: ClientId, code: u8) -> Result<(), CallError> {
        let (WireAction { id, kind, .. }, span) = self.request(client)?;
        let message = Message::Refuse { id, kind, code };
        if self.connections.state(client) == ClientState::Open
            && !self.connections.streams.send(client.index(), &message)
        {
            return Err(CallError::Full);
        }
        self.close_request(client, span);
        Ok(())
    }

    /// Performs one of the server's own actions, and returns its id. A verified or important kind starts everywhere at
    /// one instant; any other starts now, and the clients speed it up to catch up.
    ///
    /// Actions for one client are [`CallError::Full`] once half of its queue is taken. Go on with them on a later tick:
    /// that delays nobody else, and never closes the client.
    pub fn act(
        &mut self,
        now: Instant,
        kind: u8,
        payload: &[u8],
        audience: Audience,
    ) -> Result<ActionId, CallError> {
        let class = self.kinds.admit(kind, payload)?;
        if let Audience::Only(client) | Audience::Around(client) = audience {
            self.connections.member(client)?;
        }
        let (reach, mut is_private) = (Reach(audience, class.list), false);
        if let Audience::Only(client) = audience {
            is_private = self.private.remaining() > 0;
            if !self.connections.is_under_half(client)
                || !(is_private || self.connections.is_caught_up(client))
            {
                return Err(CallError::Full);
            }
        }
        if self.queue(is_private).remaining() == 0 || !self.reserve(now, reach) {
            return Err(CallError::Full);
        }
        let policy = if class.policy() == Policy::Combined { Policy::Verify } else { class.policy() };
        let mut start = now;
        if policy == Policy::Verify {
            start = self.common_start(now, reach).max(self.last_start);
            self.last_start = start;
        }
        let wire = WireAction { policy, kind, id: self.next_id, stamp: Stamp::new(start), payload };
        let entry = self.queue_mut(is_private).schedule(None, &wire, start).ok_or(CallError::Full)?;
        self.next_id.0 = self.next_id.0.wrapping_add(1);
        self.announce((&entry, is_private), reach, None);
        Ok(wire.id)
    }

    fn request(&self, client: ClientId) -> Result<(WireAction<'_>, Span), CallError> {
        match self.connections.streams.peek(client.index()) {
            Ok(Some((Message::Act(wire), span))) if self.connections.member(client)?.has_request => {
                Ok((wire, span))
            }
            _ => Err(CallError::NotFound),
        }
    }

    fn close_request(&mut self, client: ClientId, span: Span) {
        self.connections.streams.consume(span);
        if let Some(member) = self.connections.entries.get_mut(client.index()) {
            member.has_request = false;
        }
    }

    fn grant(
        &mut self,
        now: Instant,
        client: ClientId,
        amended: Option<&[u8]>,
    ) -> Result<Instant, CallError> {
        let (asked, span) = self.request(client)?;
        let WireAction { policy, kind, id, stamp, .. } = asked;
        let amended = amended.filter(|payload| *payload != asked.payload);
        let reach =
            Reach(Audience::Around(client), self.kinds.admit(kind, amended.unwrap_or_default())?.list);
        if self.scheduled.remaining() == 0 || !self.reserve(now, reach) {
            return Err(CallError::Full);
        }
        // One actor's actions of one policy keep their order, though pings and clock estimates change.
        let start = match policy {
            Policy::Verify => {
                self.common_start(now, reach).max(self.connections.member(client)?.last_verified)
            }
            _ => self.clamped_start(now, stamp).max(self.connections.member(client)?.last_predicted),
        };
        let Some(Message::Act(asked)) = self.connections.streams.message(span) else {
            return Err(CallError::NotFound);
        };
        let wire = WireAction { payload: amended.unwrap_or(asked.payload), ..asked };
        let entry = self.scheduled.schedule(Some(client), &wire, start).ok_or(CallError::Full)?;
        self.close_request(client, span);
        if let Some(member) = self.connections.entries.get_mut(client.index()) {
            let is_verified = policy == Policy::Verify;
            *(if is_verified { &mut member.last_verified } else { &mut member.last_predicted }) = start;
        }
        let has_it_already = policy == Policy::Predict && amended.is_none();
        if has_it_already {
            self.connections.streams.send(client.index(), &Message::Confirm(id));
        }
        self.announce((&entry, false), reach, has_it_already.then_some(client));
        Ok(start)
    }

    /// A client's stamp, held to the recent past.
    pub(super) fn clamped_start(&self, now: Instant, stamp: Stamp) -> Instant {
        stamp.near(now).max(now - self.settings.max_age).min(now)
    }

    /// The first instant by which everyone in reach should have an action that is sent now.
    fn common_start(&self, now: Instant, reach: Reach) -> Instant {
        let clocks = self
            .connections
            .ids()
            .filter(|client| self.receives(*client, reach))
            .filter_map(|client| self.clock(client));
        let delays = clocks
            .map(|clock| Duration::from_micros(clock.best_round_trip().as_micros() / 2) + clock.jitter());
        now + (delays.max().unwrap_or_default() + self.settings.spare_lead).min(self.settings.max_lead)
    }

    fn receives(&self, client: ClientId, Reach(audience, list): Reach) -> bool {
        self.connections.state(client) == ClientState::Open
            && match audience {
                Audience::Everyone => true,
                Audience::Only(one) => client == one,
                Audience::Around(actor) => client == actor || self.roster.is_listed(actor, list, client),
            }
    }

    fn announce(&mut self, (entry, is_private): (&Entry, bool), reach: Reach, except: Option<ClientId>) {
        let actor = entry.actor();
        let hash = if self.audit.is_on() { mark(actor, &self.queue(is_private).wire(entry)) } else { 0 };
        for client in self.connections.ids() {
            if self.receives(client, reach) && Some(client) != except {
                self.roster.introduce(client, actor, &mut self.connections);
                let queue = if is_private { &self.private } else { &self.scheduled };
                self.connections.streams.send(client.index(), &Message::Show(actor, queue.wire(entry)));
                self.audit.record(client, Half::Served, entry.id(), hash);
            }
        }
    }

    /// Whether everyone in reach has space for an introduction and one message, once slow clients are dropped.
    pub(super) fn reserve(&mut self, now: Instant, reach: Reach) -> bool {
        let mut has_space = true;
        for client in self.connections.ids() {
            has_space &= !self.receives(client, reach) || self.connections.reserve(now, client);
        }
        has_space
    }
}

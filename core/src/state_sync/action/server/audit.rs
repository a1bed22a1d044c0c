//! The cache challenge.
//!
//! The server keeps a hash of each action that a client's cache should hold. A challenge and its answer travel in
//! the same streams as those actions, so both sides see the same cache however many actions are in flight: the served
//! half as it was when the challenge was sent, and the decided half as it was when the answer was.

use bytemuck::{Pod, Zeroable};

use super::connections::Connections;
use crate::mem::{Arena, Table, table_bytes};
use crate::state_sync::action::digest::proof;
use crate::state_sync::action::wire::{Answer, Message, PeerReport};
use crate::state_sync::action::{ActionId, ClientId, Rules, ServerConfig};
use crate::time::{Duration, Instant};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ActionHash {
    hash: u64,
    id: u16,
    padding: [u8; 6],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Half {
    Decided,
    Served,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Ring {
    next: u8,
    len: u8,
    /// Entries since the last challenge.
    unchecked: u8,
}

/// What is known of one client.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ClientAudit {
    challenged: Instant,
    nonce: u64,
    served_proof: u64,
    /// An action of this client's as `witness` says it got it.
    claim: ActionHash,
    witness: u16,
    /// Answers that the client may still give before it must have reported that action.
    grace: u8,
    owes_answer: u8,
    decided: Ring,
    served: Ring,
    /// Whether it has reported another action under the claim's id.
    is_contradicted: u8,
    padding: [u8; 5],
}

pub(super) struct Audit<'m> {
    clients: Table<'m, ClientAudit>,
    marks: Table<'m, ActionHash>,
    cached_actions: usize,
    interval: Duration,
}

impl<'m> Audit<'m> {
    /// With no cache there are no clients, and every method does nothing.
    const fn clients(rules: &Rules<'_>) -> usize {
        if rules.cached() > 0 { rules.clients as usize } else { 0 }
    }

    pub(super) const fn memory(rules: &Rules<'_>) -> usize {
        let clients = Self::clients(rules);
        table_bytes::<ClientAudit>(clients) + table_bytes::<ActionHash>(2 * clients * rules.cached())
    }

    pub(super) fn new(config: &ServerConfig<'_>, arena: &mut Arena<'m>) -> Self {
        let (clients, cached_actions) = (Self::clients(&config.rules), config.rules.cached());
        Self {
            clients: arena.table(clients),
            marks: arena.table(2 * clients * cached_actions),
            cached_actions,
            interval: config.challenge_interval,
        }
    }

    pub(super) fn is_on(&self) -> bool {
        self.cached_actions > 0
    }

    /// Forgets a client that has left, and its report.
    pub(super) fn forget(&mut self, client: ClientId) {
        for (index, audit) in self.clients.iter_mut().enumerate() {
            if index == client.index() {
                *audit = ClientAudit::zeroed();
            } else if ClientId::from_code(audit.witness) == Some(client) {
                audit.witness = 0;
            }
        }
    }

    fn first_mark(&self, client: ClientId, half: Half) -> usize {
        (2 * client.index() + half as usize).wrapping_mul(self.cached_actions)
    }

    fn marks(&self, client: ClientId, half: Half, ring: Ring) -> impl Iterator<Item = &ActionHash> {
        self.marks.iter().skip(self.first_mark(client, half)).take(ring.len.into())
    }

    pub(super) fn record(&mut self, client: ClientId, half: Half, id: ActionId, hash: u64) {
        let (first, cached_actions) = (self.first_mark(client, half), self.cached_actions as u8);
        let Some(audit) = self.clients.get_mut(client.index()) else { return };
        let ring = if half == Half::Decided { &mut audit.decided } else { &mut audit.served };
        if let Some(mark) = self.marks.get_mut(first.wrapping_add(ring.next.into())) {
            (mark.hash, mark.id) = (hash, id.0);
        }
        ring.next = Some(ring.next.saturating_add(1)).filter(|next| *next < cached_actions).unwrap_or(0);
        ring.len = ring.len.saturating_add(1).min(cached_actions);
        ring.unchecked = ring.unchecked.saturating_add(1);
    }

    /// Whether an answer is the one that was due.
    pub(super) fn check(&mut self, client: ClientId, answer: &Answer) -> bool {
        let Some(&audit) = self.clients.get(client.index()) else { return false };
        let decided =
            proof(audit.nonce, self.marks(client, Half::Decided, audit.decided).map(|mark| mark.hash));
        if let Some(audit) = self.clients.get_mut(client.index()) {
            (audit.owes_answer, audit.grace) = (0, audit.grace.saturating_sub(1));
        }
        audit.owes_answer != 0 && answer.decided == decided && answer.served == audit.served_proof
    }

    /// Whether a challenge has waited for `limit`.
    pub(super) fn is_overdue(&self, now: Instant, client: ClientId, limit: Duration) -> bool {
        self.clients.get(client.index()).is_some_and(|it| it.owes_answer != 0 && now - it.challenged >= limit)
    }

    pub(super) fn note_report(&mut self, witness: ClientId, report: &PeerReport) {
        if let Some(audit) = self.clients.get_mut(report.actor.index()).filter(|it| it.witness == 0) {
            (audit.claim.hash, audit.claim.id, audit.is_contradicted) = (report.mark, report.id.0, 0);
            // The answer to a challenge that is already out may be older than the action.
            (audit.witness, audit.grace) =
                (ClientId::code(Some(witness)), audit.owes_answer.saturating_add(1));
        }
    }

    /// The witness whose report has turned out to contradict `actor`'s reports.
    pub(super) fn take_dispute(&mut self, actor: ClientId) -> Option<ClientId> {
        let audit = self.clients.get(actor.index())?;
        let (witness, claim) = (ClientId::from_code(audit.witness)?, audit.claim);
        let reports = || self.marks(actor, Half::Decided, audit.decided);
        let is_reported = reports().any(|report| report.hash == claim.hash);
        // Ids wrap, so a clash proves nothing while the true report may still come.
        let clashes = reports().any(|report| report.id == claim.id);
        let is_newer = |report: &ActionHash| (claim.id.wrapping_sub(report.id) as i16) < 0;
        let may_be_forgotten =
            usize::from(audit.decided.len) == self.cached_actions && reports().all(is_newer);

        let audit = self.clients.get_mut(actor.index())?;
        audit.is_contradicted |= u8::from(clashes);
        if !is_reported && audit.grace > 0 {
            return None;
        }
        audit.witness = 0;
        (!is_reported && (audit.is_contradicted != 0 || !may_be_forgotten)).then_some(witness)
    }

    /// Sends a challenge if one is due.
    pub(super) fn challenge(&mut self, now: Instant, client: ClientId, connections: &mut Connections<'_>) {
        let Some(&audit) = self.clients.get(client.index()) else { return };
        let unchecked = usize::from(audit.decided.unchecked.max(audit.served.unchecked));
        let is_due = 2 * unchecked >= self.cached_actions || now - audit.challenged >= self.interval;
        if audit.owes_answer != 0 || !is_due {
            return;
        }
        let nonce = connections.random.u64();
        let served_proof = proof(nonce, self.marks(client, Half::Served, audit.served).map(|mark| mark.hash));
        if connections.streams.send(client.index(), &Message::Challenge(nonce))
            && let Some(audit) = self.clients.get_mut(client.index())
        {
            *audit = ClientAudit { challenged: now, nonce, served_proof, owes_answer: 1, ..*audit };
            (audit.decided.unchecked, audit.served.unchecked) = (0, 0);
        }
    }
}

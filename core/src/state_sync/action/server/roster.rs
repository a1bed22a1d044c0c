//! The broadcast lists and the status table, and what each client has yet to hear of them.

use bytemuck::{Pod, Zeroable};

use super::connections::{ClientState, Connections};
use crate::mem::{Arena, Table, clamped, copy, row, row_mut, table_bytes};
use crate::state_sync::action::wire::{Listing, Message};
use crate::state_sync::action::{CallError, ClientId, List, Rules, ServerConfig};
use crate::time::{Duration, Instant};

/// The low bits of a cell are the lists that one client has another on.
const LISTS: u8 = List::Local as u8 | List::Remote as u8 | List::Global as u8;
/// The owner has been told of this member.
const KNOWN: u8 = 0x40;
/// What the owner was told is out of date.
const STALE: u8 = 0x80;
/// A clock offset is published again when it has moved this far.
const OFFSET_STEP_MICROS: u64 = 2000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Member {
    clock_offset: i64,
    next_update: Instant,
    status_len: u8,
    padding: [u8; 7],
}

pub(super) struct Roster<'m> {
    members: Table<'m, Member>,
    /// A row for each owner, with a cell for each member.
    cells: Table<'m, u8>,
    statuses: Table<'m, u8>,
    status_bytes: usize,
    interval: Duration,
}

impl<'m> Roster<'m> {
    pub(super) const fn memory(rules: &Rules<'_>) -> usize {
        let clients = rules.clients as usize;
        let rest = table_bytes::<Member>(clients) + table_bytes::<u8>(clients * rules.status_bytes as usize);
        table_bytes::<u8>(clients * clients).saturating_add(rest)
    }

    pub(super) fn new(config: &ServerConfig<'_>, arena: &mut Arena<'m>) -> Self {
        let (clients, status_bytes) =
            (usize::from(config.rules.clients), usize::from(config.rules.status_bytes));
        Self {
            members: arena.table(clients),
            cells: arena.table(clients * clients),
            statuses: arena.table(clients * status_bytes),
            status_bytes,
            interval: config.roster_interval,
        }
    }

    fn cell(&self, owner: ClientId, member: ClientId) -> u8 {
        row(&self.cells, owner.index(), self.members.len()).get(member.index()).copied().unwrap_or(0)
    }

    fn set_cell(&mut self, owner: ClientId, member: ClientId, value: u8) {
        if let Some(cell) =
            row_mut(&mut self.cells, owner.index(), self.members.len()).get_mut(member.index())
        {
            *cell = value;
        }
    }

    /// Whether `member` is on any of `owner`'s `lists`.
    pub(super) fn is_listed(&self, owner: ClientId, lists: u8, member: ClientId) -> bool {
        self.cell(owner, member) & lists != 0
    }

    fn knows(&self, owner: ClientId, member: ClientId) -> bool {
        self.cell(owner, member) & KNOWN != 0
    }

    pub(super) fn set_listed(&mut self, owner: ClientId, list: List, member: ClientId, is_listed: bool) {
        if self.is_listed(owner, list as u8, member) != is_listed {
            self.set_cell(owner, member, (self.cell(owner, member) ^ list as u8) | STALE);
        }
    }

    fn status(&self, client: ClientId) -> &[u8] {
        let len = self.members.get(client.index()).map_or(0, |member| member.status_len);
        clamped(row(&self.statuses, client.index(), self.status_bytes), 0, len.into())
    }

    pub(super) fn set_status(&mut self, client: ClientId, status: &[u8]) -> Result<(), CallError> {
        if status.len() > self.status_bytes {
            return Err(CallError::Length);
        }
        if self.status(client) != status {
            let member = self.members.get_mut(client.index()).ok_or(CallError::NotFound)?;
            member.status_len =
                copy(row_mut(&mut self.statuses, client.index(), self.status_bytes), status) as u8;
            self.outdate(client);
        }
        Ok(())
    }

    fn set_clock_offset(&mut self, client: ClientId, offset: i64) {
        if let Some(member) = self.members.get_mut(client.index())
            && member.clock_offset.abs_diff(offset) >= OFFSET_STEP_MICROS
        {
            member.clock_offset = offset;
            self.outdate(client);
        }
    }

    fn outdate(&mut self, member: ClientId) {
        for owner in (0..self.members.len() as u16).map(ClientId) {
            if self.knows(owner, member) {
                self.set_cell(owner, member, self.cell(owner, member) | STALE);
            }
        }
    }

    /// Has a client with a new connection and all others introduced again.
    pub(super) fn reintroduce(&mut self, client: ClientId) {
        for other in (0..self.members.len() as u16).map(ClientId) {
            for (owner, member) in [(client, other), (other, client)] {
                if self.is_listed(owner, LISTS, member) {
                    self.set_cell(owner, member, self.cell(owner, member) & LISTS | STALE);
                    self.set_next_update(owner, Instant::ZERO);
                }
            }
        }
    }

    fn set_next_update(&mut self, client: ClientId, time: Instant) {
        if let Some(member) = self.members.get_mut(client.index()) {
            member.next_update = time;
        }
    }

    /// Puts a client that has just joined on every global list.
    pub(super) fn add(&mut self, now: Instant, client: ClientId, connections: &Connections<'_>) {
        for other in connections.ids() {
            if connections.state(other) == ClientState::Open {
                self.set_cell(client, other, List::Global as u8 | STALE);
                self.set_cell(other, client, List::Global as u8 | STALE);
                self.set_next_update(other, now);
            }
        }
        self.publish_clock(now, client, connections);
    }

    /// Takes a client off every list. All others must have space to be told.
    pub(super) fn remove(&mut self, client: ClientId, connections: &mut Connections<'_>) {
        for other in connections.ids() {
            if connections.state(other) == ClientState::Open && other != client {
                connections.streams.send(other.index(), &Message::Gone(client));
            }
            self.set_cell(other, client, 0);
            self.set_cell(client, other, 0);
        }
        if let Some(member) = self.members.get_mut(client.index()) {
            *member = Member::zeroed();
        }
    }

    fn publish_clock(&mut self, now: Instant, client: ClientId, connections: &Connections<'_>) {
        if let Some(time) = connections.clock(client).and_then(|clock| clock.remote_time(now)) {
            self.set_clock_offset(client, time.offset_from(now));
        }
    }

    /// Sends what is out of date, if it is time to. Changes wait while the client lags, so only the last is sent.
    pub(super) fn update(&mut self, now: Instant, owner: ClientId, connections: &mut Connections<'_>) {
        if self.members.get(owner.index()).is_none_or(|member| now < member.next_update) {
            return;
        }
        self.publish_clock(now, owner, connections);
        // New members go first, so that a busy table cannot keep them out.
        for wanted in [STALE, STALE | KNOWN] {
            for member in connections.ids() {
                if self.cell(owner, member) & (STALE | KNOWN) == wanted {
                    if !(if wanted == STALE {
                        connections.has_slack(owner)
                    } else {
                        connections.is_caught_up(owner)
                    }) {
                        return;
                    }
                    self.send_listing(owner, member, connections);
                }
            }
        }
        self.set_next_update(owner, now + self.interval);
    }

    /// Makes sure that `client` knows of `actor` before it gets its actions.
    pub(super) fn introduce(
        &mut self,
        client: ClientId,
        actor: Option<ClientId>,
        connections: &mut Connections<'_>,
    ) {
        if let Some(actor) = actor.filter(|actor| !self.knows(client, *actor)) {
            self.send_listing(client, actor, connections);
        }
    }

    fn send_listing(&mut self, owner: ClientId, peer: ClientId, connections: &mut Connections<'_>) {
        let lists = self.cell(owner, peer) & LISTS;
        let clock_offset = self.members.get(peer.index()).map_or(0, |member| member.clock_offset);
        let (Some(own), Some(other)) = (connections.connection(owner), connections.connection(peer)) else {
            return;
        };
        let ((token, secret), is_direct) =
            (connections.pair(owner, peer), own.security() == other.security());
        let secret = Listing::mask(own.keys(), peer, token, secret);
        let listing =
            Listing { peer, token, secret, is_direct, lists, clock_offset, status: self.status(peer) };
        if connections.streams.send(owner.index(), &Message::Listing(listing)) {
            self.set_cell(owner, peer, lists | KNOWN);
        }
    }
}

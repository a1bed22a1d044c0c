//! A client's status table and broadcast lists, and its connections to the other clients.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::connection::{SERVER, ServerLink};
use crate::mem::{Arena, Table, clamped, copy, larger, row, row_mut, table_bytes};
use crate::net::{
    Connection, DropReason, Header, Keys, LinkParams, Received, Role, Scratch, Segment, Traffic, Tuning,
};
use crate::state_sync::action::streams::MessageStreams;
use crate::state_sync::action::wire::{DETOUR_BYTES, Listing, Message, PeerReport};
use crate::state_sync::action::{ActionId, CallError, ClientConfig, ClientId, List, Peer};
use crate::time::{Duration, Instant};

/// The time between pings doubles from this while a direct path is sought, as often as the second constant says.
const PROBE_MICROS: u64 = 125_000;
const PROBE_DOUBLINGS: u8 = 5;
/// The same for a path that works: a second.
const KEEP_ALIVE_DOUBLINGS: u8 = 3;
/// The low bits of a packet's id are its sender. The rest are of the token, and tell an earlier connection's packets.
const SENDER_MASK: u16 = 0x3FF;

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
struct PeerEntry {
    clock_offset: i64,
    /// The last unimportant action that it sent, if `has_report`.
    mark: u64,
    next_ping: Instant,
    /// Since when its outbox has waited with no acknowledgement.
    waiting_since: Instant,
    token: u32,
    marked: u16,
    has_report: bool,
    /// Never zero for a client that is present, since it is on the global list.
    lists: u8,
    status_len: u8,
    /// Whether the two have the same mode, without which they never talk directly.
    has_connection: bool,
    is_detoured: bool,
    doublings: u8,
    padding: [u8; 4],
}

pub(super) struct Peers<'m> {
    entries: Table<'m, PeerEntry>,
    /// Empty for a client that never talks to its peers.
    connections: Table<'m, Connection>,
    statuses: Table<'m, u8>,
    status_bytes: usize,
    pub streams: MessageStreams<'m>,
    link: LinkParams,
    tuning: Tuning,
    detour_delay: Duration,
    last_reported: usize,
}

impl<'m> Peers<'m> {
    /// Without mutual kinds, peers exchange only datagrams.
    const fn capacity(config: &ClientConfig<'_>) -> usize {
        if config.rules.has_mutual() {
            larger(config.peer_bytes as usize, 2 * config.rules.message_bytes())
        } else {
            0
        }
    }

    const fn connections(config: &ClientConfig<'_>) -> usize {
        if config.has_peer_datagrams || config.rules.has_mutual() { config.rules.clients as usize } else { 0 }
    }

    pub(super) const fn memory(config: &ClientConfig<'_>) -> usize {
        let clients = config.rules.clients as usize;
        let table = table_bytes::<PeerEntry>(clients)
            + table_bytes::<Connection>(Self::connections(config))
            + table_bytes::<u8>(clients * config.rules.status_bytes as usize);
        table.saturating_add(MessageStreams::memory(
            Self::connections(config),
            Self::capacity(config),
            Self::capacity(config),
        ))
    }

    #[inline(never)]
    pub(super) fn new(config: &ClientConfig<'_>, arena: &mut Arena<'m>) -> Self {
        let (clients, status_bytes) =
            (usize::from(config.rules.clients), usize::from(config.rules.status_bytes));
        Self {
            entries: arena.table(clients),
            connections: arena.table(Self::connections(config)),
            statuses: arena.table(clients * status_bytes),
            status_bytes,
            streams: MessageStreams::new(
                arena,
                Self::connections(config),
                [Self::capacity(config); 2],
                &config.link,
            ),
            link: config.net().link,
            tuning: config.link.tuning(),
            detour_delay: config.detour_delay,
            last_reported: 0,
        }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = ClientId> + use<> {
        (0..self.entries.len() as u16).map(ClientId)
    }

    fn entry(&self, id: ClientId) -> Option<&PeerEntry> {
        self.entries.get(id.index()).filter(|entry| entry.lists != 0)
    }

    pub(super) fn get(&self, id: ClientId) -> Option<Peer<'_>> {
        self.entry(id).map(|entry| Peer {
            id,
            status: clamped(row(&self.statuses, id.index(), self.status_bytes), 0, entry.status_len.into()),
            clock_offset: entry.clock_offset,
            is_local: entry.lists & List::Local as u8 != 0,
            is_remote: entry.lists & List::Remote as u8 != 0,
            is_detoured: entry.is_detoured,
        })
    }

    /// Says whether it is a new peer; `None` if there can be no such client.
    pub(super) fn list(
        &mut self,
        now: Instant,
        server: &ServerLink<'_>,
        listing: &Listing<'_>,
    ) -> Option<bool> {
        let (me, peer, token) = (server.me, listing.peer, listing.token);
        let entry = self.entries.get_mut(peer.index())?;
        let is_new = entry.lists == 0 && peer != me;
        // A peer that has resumed has a new token too.
        if is_new || (peer != me && token != entry.token) {
            if let Some(connection) = self.connections.get_mut(peer.index()) {
                let (own, id) = (server.connection(), token as u16 & !SENDER_MASK | me.0);
                let keys =
                    Keys::derive(&Listing::mask(own.keys(), peer, token, listing.secret), me.0 < peer.0);
                *connection = Connection::new(keys, own.security(), (Role::Peer, id), self.link, self.tuning);
            }
            // No action waits to find out whether a direct path exists.
            *entry = PeerEntry {
                token,
                has_connection: listing.is_direct,
                is_detoured: true,
                ..Zeroable::zeroed()
            };
            self.streams.reset(peer.index(), now);
        }
        (entry.clock_offset, entry.lists) = (listing.clock_offset, listing.lists | List::Global as u8);
        entry.status_len =
            copy(row_mut(&mut self.statuses, peer.index(), self.status_bytes), listing.status) as u8;
        Some(is_new)
    }

    /// Says whether it was there.
    pub(super) fn remove(&mut self, now: Instant, id: ClientId) -> bool {
        self.streams.reset(id.index(), now);
        self.entries
            .get_mut(id.index())
            .is_some_and(|entry| core::mem::replace(entry, PeerEntry::zeroed()).lists != 0)
    }

    /// Whether all that was sent to peers is acknowledged, or on its way through the server.
    pub(super) fn are_served(&self) -> bool {
        self.ids().all(|peer| self.streams.backlog(peer.index()) == 0)
    }

    /// Queues a message of at most `len` bytes for everyone else on a list, or for nobody if one has no space.
    pub(super) fn broadcast(
        &mut self,
        now: Instant,
        me: ClientId,
        list: u8,
        message: &Message<'_>,
        len: usize,
    ) -> bool {
        let receives = |index, entry: &PeerEntry| entry.lists & list != 0 && index != me.index();
        if self
            .entries
            .iter()
            .enumerate()
            .any(|(index, it)| receives(index, it) && self.streams.remaining(index) < len)
        {
            return false;
        }
        for (index, entry) in self.entries.iter_mut().enumerate().filter(|(index, it)| receives(*index, it)) {
            if self.streams.backlog(index) == 0 {
                entry.waiting_since = now;
            }
            self.streams.send(index, message);
        }
        true
    }

    /// Moves what an unreachable peer has not acknowledged into the stream to the server.
    pub(super) fn detour(&mut self, now: Instant, server: &mut MessageStreams<'_>) {
        for (index, (entry, connection)) in
            self.entries.iter_mut().zip(self.connections.iter_mut()).enumerate()
        {
            if !entry.is_detoured
                && self.streams.backlog(index) > 0
                && now - entry.waiting_since >= self.detour_delay
            {
                debug!("peer {} is reached through the server", index);
                (entry.is_detoured, entry.doublings, entry.next_ping) = (true, 0, now);
            }
            while entry.is_detoured && self.streams.backlog(index) > 0 {
                let segment = Segment {
                    offset: connection.acked(),
                    bytes: clamped(self.streams.bytes.unacked(index), 0, DETOUR_BYTES),
                };
                let len = segment.bytes.len();
                if !server.send(
                    SERVER,
                    &Message::Detour { peer: ClientId(index as u16), token: entry.token, segment },
                ) {
                    break;
                }
                connection.skip(len as u16);
                self.streams.bytes.settle(index, len);
                entry.waiting_since = now;
            }
        }
    }

    /// Takes a packet with the id of `header`, and gives its sender and bytes if it is a datagram.
    pub(super) fn handle_packet<'a>(
        &mut self,
        now: Instant,
        (header, packet): (Header, (&'a [u8], &'a mut Scratch)),
        traffic: &mut Traffic,
    ) -> Result<Option<(ClientId, &'a [u8])>, DropReason> {
        let sender = ClientId(header.id & SENDER_MASK);
        let (entry, connection) = self
            .entries
            .get_mut(sender.index())
            .filter(|it| it.has_connection && (it.token as u16 ^ header.id) & !SENDER_MASK == 0)
            .zip(self.connections.get_mut(sender.index()))
            .ok_or(DropReason::UnknownPeer)?;
        self.streams.advance(sender.index(), now, connection);
        let received = connection.receive(now, packet, None, traffic)?;
        self.streams.store(sender.index(), &received);
        // A pong answers a direct packet, so the path works both ways.
        if core::mem::take(&mut connection.has_pong) && self.detour_delay > Duration::ZERO {
            (entry.is_detoured, entry.doublings) = (false, KEEP_ALIVE_DOUBLINGS);
        }
        match received {
            Received::Datagram(bytes) => return Ok(Some((sender, bytes))),
            Received::Stream { settled: Some(1..), .. } => entry.waiting_since = now,
            _ => {}
        }
        Ok(None)
    }

    pub(super) fn store_detoured(&mut self, from: ClientId, token: u32, segment: Segment<'_>) {
        if self.entry(from).is_some_and(|entry| entry.token == token) {
            self.streams.bytes.store(from.index(), segment);
        }
    }

    pub(super) fn connection_mut(&mut self, peer: ClientId) -> Result<&mut Connection, CallError> {
        let entry = self.entries.get_mut(peer.index()).filter(|entry| entry.has_connection);
        entry.and(self.connections.get_mut(peer.index())).ok_or(CallError::NotFound)
    }

    pub(super) fn transmit(&mut self, now: Instant, buffer: &mut [u8]) -> Option<(ClientId, usize)> {
        let seeks_path = self.detour_delay > Duration::ZERO && self.streams.capacity() > 0;
        self.entries
            .iter_mut()
            .zip(self.connections.iter_mut())
            .enumerate()
            .filter(|(_, (entry, _))| entry.has_connection)
            .find_map(|(index, (entry, connection))| {
                if now >= entry.next_ping && (seeks_path || connection.needs_pong()) {
                    entry.next_ping = now + Duration::from_micros(PROBE_MICROS << entry.doublings);
                    entry.doublings = (entry.doublings + u8::from(entry.is_detoured)).min(PROBE_DOUBLINGS);
                    connection.ping_every(now, Duration::ZERO);
                }
                Some((ClientId(index as u16), self.streams.transmit(index, now, connection, buffer)?))
            })
    }

    pub(super) fn next_deadline(&self) -> Instant {
        let direct = self
            .entries
            .iter()
            .zip(self.connections.iter())
            .enumerate()
            .filter(|(_, (entry, _))| entry.has_connection);
        direct
            .map(|(index, (_, connection))| self.streams.next_deadline(index, connection))
            .fold(Instant::MAX, Instant::min)
    }

    /// Remembers an unimportant action, to tell the server of it.
    pub(super) fn witness(&mut self, actor: ClientId, id: ActionId, mark: u64) {
        if let Some(entry) = self.entries.get_mut(actor.index()) {
            (entry.mark, entry.marked, entry.has_report) = (mark, id.0, true);
        }
    }

    /// Peers take turns, so that a busy one hides nobody.
    pub(super) fn take_report(&mut self) -> Option<PeerReport> {
        let mut due = self.entries.iter().enumerate().filter(|(_, entry)| entry.has_report);
        self.last_reported =
            due.clone().find(|(index, _)| *index > self.last_reported).or_else(|| due.next())?.0;
        let entry = self.entries.get_mut(self.last_reported)?;
        entry.has_report = false;
        let actor = ClientId(self.last_reported as u16);
        Some(PeerReport { actor, token: entry.token, id: ActionId(entry.marked), mark: entry.mark })
    }
}

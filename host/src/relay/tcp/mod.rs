//! Packets as pomelo messages, over TCP and WebSocket on one port.

mod framing;
mod listing;
mod peer;

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::{fmt, io};

use mio::net::TcpStream;
use mio::{Registry, Token};
use slab::Slab;
use tickwire::frame_sync::Address;
use tickwire::pomelo::CatalogBuilder;
use tickwire::time::Instant;

use self::peer::Peer;
use super::config::HubConfig;
use super::counters::Cutoff;
use super::guard::{Quota, Sweep, system_can_give};
use super::listener::Listener;
use super::port::{Inbox, Port};
use crate::pomelo_routes::{LIST_ROOMS, PACKET_DOWN, PACKET_UP};

const LISTENER: Token = Token(2);
/// A peer's token is this plus its key in the slab.
const FIRST_PEER: usize = 3;

/// Why a connection is dropped at once.
#[derive(Clone, Copy, Debug)]
enum End {
    Gone,
    Cutoff(Cutoff),
}

impl From<io::Error> for End {
    fn from(_: io::Error) -> Self {
        Self::Gone
    }
}

pub(super) struct Tcp {
    listener: Listener,
    catalog: CatalogBuilder<'static>,
    peers: Slab<Box<Peer>>,
    by_address: HashMap<Address, usize>,
    /// Those that are not through their handshake, oldest first.
    half_open: BTreeSet<(Instant, usize)>,
    /// Those to read from in the next turn, and those to write to in this one. Some may be gone or named twice.
    ready: Vec<usize>,
    written: Vec<usize>,
    quota: Quota,
    max_peers: usize,
    sweep: Sweep,
    is_stopping: bool,
}

impl Tcp {
    pub fn bind(address: SocketAddr, registry: &Registry, config: &HubConfig) -> io::Result<Self> {
        let mut catalog = CatalogBuilder::owned(256);
        for route in [PACKET_UP, PACKET_DOWN, LIST_ROOMS] {
            catalog.add_route(route).map_err(io::Error::other)?;
        }
        Ok(Self {
            listener: Listener::bind(address, registry, LISTENER)?,
            catalog,
            peers: Slab::new(),
            by_address: HashMap::new(),
            half_open: BTreeSet::new(),
            ready: Vec::new(),
            written: Vec::new(),
            quota: Quota::count(config),
            max_peers: config.max_tcp_connections as usize,
            sweep: Sweep::default(),
            is_stopping: false,
        })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.address()
    }

    fn welcome(&mut self, stream: TcpStream, address: Address, inbox: &mut Inbox<'_>) -> Result<(), End> {
        let limit = End::Cutoff(Cutoff::Limit);
        if self.is_stopping
            || self.quota.reached(address, 1).is_some()
            || self.by_address.contains_key(&address)
        {
            return Err(limit);
        }
        if self.peers.len() >= self.max_peers || !system_can_give(peer::MAX_MEMORY_BYTES) {
            // Otherwise connections that never speak could keep everyone out.
            let &(_, oldest) = self.half_open.first().ok_or(limit)?;
            self.remove(oldest, limit, inbox);
        }
        let (key, now) = (self.peers.vacant_key(), inbox.clock.now());
        let duplex = self.listener.adopt(stream, Token(FIRST_PEER + key))?;
        self.peers.insert(Box::new(Peer::new(now, address, duplex)?));
        self.by_address.insert(address, key);
        self.half_open.insert((now, key));
        self.quota.add(address, 1);
        self.ready.push(key);
        Ok(())
    }

    fn remove(&mut self, key: usize, end: End, inbox: &mut Inbox<'_>) {
        let peer = self.peers.remove(key);
        self.by_address.remove(&peer.address);
        self.half_open.remove(&(peer.since, key));
        self.quota.remove(peer.address, 1);
        count(peer.address, end, inbox);
    }

    fn serve(&mut self, key: usize, inbox: &mut Inbox<'_>) {
        let Some(peer) = self.peers.get_mut(key) else { return };
        let was_open = peer.is_open();
        if let Err(end) = peer.serve(self.catalog.catalog(), inbox) {
            return self.remove(key, end, inbox);
        }
        if peer.is_open() && !was_open {
            self.half_open.remove(&(peer.since, key));
        }
        if peer.needs_another_turn() {
            self.ready.push(key);
        }
    }
}

fn count(address: Address, end: End, inbox: &mut Inbox<'_>) {
    log::debug!("{address} has ended: {end:?}");
    if let End::Cutoff(cutoff) = end {
        inbox.counters().cutoffs[cutoff as usize] += 1;
    }
}

impl Port for Tcp {
    fn wake(&mut self, token: Token) {
        if token == LISTENER {
            self.listener.due = Instant::ZERO;
        }
        self.ready.extend(token.0.checked_sub(FIRST_PEER));
    }

    fn receive(&mut self, inbox: &mut Inbox<'_>) {
        let now = inbox.clock.now();
        if self.sweep.begins(now) {
            self.ready.extend(self.peers.iter().filter(|(_, peer)| peer.is_due(now)).map(|(key, _)| key));
        }
        self.ready.sort_unstable();
        self.ready.dedup();
        let count_now = self.ready.len();
        (0..count_now).for_each(|index| self.serve(self.ready[index], inbox));
        self.ready.drain(..count_now);

        for (stream, remote) in self.listener.accept(now) {
            let address = Address::stream(remote);
            self.welcome(stream, address, inbox).unwrap_or_else(|end| count(address, end, inbox));
        }
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> bool {
        if let Some(&key) = self.by_address.get(&to) {
            self.peers[key].push(self.catalog.catalog(), packet);
            self.written.push(key);
        }
        to.to_stream().is_some()
    }

    fn flush(&mut self, inbox: &mut Inbox<'_>) {
        while let Some(((address, id), page)) = inbox.hub.member.as_mut().and_then(|it| it.pages.pop_front())
        {
            if let Some(&key) = self.by_address.get(&address) {
                self.peers[key].respond(id, &listing::from_etcd(page));
                self.written.push(key);
            }
        }
        self.written.dedup();
        while let Some(key) = self.written.pop() {
            if let Some(Err(end)) = self.peers.get_mut(key).map(|peer| peer.flush()) {
                self.remove(key, end, inbox);
            }
        }
        inbox.counters().tcp_open = self.peers.len();
    }

    fn next_deadline(&self) -> Instant {
        match (self.ready.is_empty(), self.peers.is_empty()) {
            (false, _) => Instant::ZERO,
            (true, false) => self.listener.due.min(self.sweep.due),
            (true, true) => self.listener.due,
        }
    }

    fn wind_down(&mut self) -> bool {
        if !std::mem::replace(&mut self.is_stopping, true) {
            for (key, peer) in &mut self.peers {
                peer.dismiss();
                self.ready.push(key);
            }
        }
        !self.peers.is_empty()
    }
}

impl fmt::Debug for Tcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tcp").field("listener", &self.listener).finish_non_exhaustive()
    }
}

//! The nodes of a cluster as one of them sees them, and which of them a room should go to.

use std::hash::{DefaultHasher, Hash, Hasher};

use tickwire::frame_sync::Address;
use tickwire::frame_sync::cluster::KNOWN_NODES;
use tickwire::time::Instant;

/// A node keeps a new room unless another is emptier by this much of its capacity. The gap keeps two nodes whose news of
/// each other is old from passing a client back and forth.
const BALANCE_MARGIN: f64 = 0.05;

/// Random, and new for each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Load {
    pub rooms: u64,
    pub max_rooms: u64,
    pub bytes: u64,
    pub max_bytes: u64,
    pub is_draining: bool,
}

impl Load {
    fn share(&self) -> f64 {
        (self.rooms as f64 / self.max_rooms as f64).max(self.bytes as f64 / self.max_bytes as f64)
    }

    pub fn takes(&self, bytes: usize) -> bool {
        !self.is_draining
            && self.rooms < self.max_rooms
            && bytes as u64 <= self.max_bytes.saturating_sub(self.bytes)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub id: NodeId,
    /// Where clients reach it, as `HOST:PORT`.
    pub udp: Option<String>,
    pub tcp: Option<String>,
    pub load: Load,
}

impl Node {
    /// Its address for a client that is at `client` now.
    pub fn address_for(&self, client: Address) -> Option<&str> {
        if client.to_stream().is_some() {
            self.tcp.as_deref()
        } else {
            client.to_socket().and(self.udp.as_deref())
        }
    }

    /// Two nodes at one address are one after a restart.
    pub fn shares_address(&self, other: &Self) -> bool {
        (self.udp.is_some() && self.udp == other.udp) || (self.tcp.is_some() && self.tcp == other.tcp)
    }

    /// Each room ranks the nodes in an order of its own, so that a lost node's rooms spread over all the others.
    fn rank(&self, room: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        (room, self.id).hash(&mut hasher);
        hasher.finish()
    }
}

/// A node's hold on its rooms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lease {
    /// It cannot have ended before this.
    pub until: Instant,
    /// Counts leases. Between two of them, other nodes may have taken rooms.
    pub epoch: u64,
}

pub(super) struct Nodes {
    pub own: Node,
    /// Those that hold a lease.
    pub others: Vec<Node>,
    pub lease: Lease,
}

impl Nodes {
    pub fn is_leased(&self, now: Instant) -> bool {
        now < self.lease.until
    }

    fn candidates(&self, client: Address) -> impl Iterator<Item = &Node> + Clone {
        let is_other = |node: &&Node| !node.load.is_draining && !node.shares_address(&self.own);
        self.others.iter().filter(is_other).filter(move |node| node.address_for(client).is_some())
    }

    /// This node's address, and those that a client of `room` should call if it is lost.
    pub fn known_to(&self, room: &str, client: Address) -> [&str; KNOWN_NODES] {
        let mut others: Vec<_> = self.candidates(client).collect();
        others.sort_by_cached_key(|node| (!node.load.takes(0), node.rank(room)));
        let mut addresses = [&self.own].into_iter().chain(others).map_while(|node| node.address_for(client));
        std::array::from_fn(|_| addresses.next().unwrap_or_default())
    }

    /// One of the emptiest other nodes that have space for a room of `bytes`. With `own`, only one that is well below that.
    pub fn emptier(&self, (room, bytes): (&str, usize), client: Address, own: Option<Load>) -> Option<&Node> {
        let nodes = self.candidates(client).filter(|node| node.load.takes(bytes));
        let least = nodes.clone().map(|node| node.load.share()).reduce(f64::min)?;
        own.is_none_or(|own| own.share() > least + BALANCE_MARGIN).then_some(())?;
        nodes
            .filter(|node| node.load.share() <= least + BALANCE_MARGIN / 2.0)
            .min_by_key(|node| node.rank(room))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(id: u64, rooms: u64) -> Node {
        let load = Load { rooms, max_rooms: 100, bytes: rooms, max_bytes: 1000, is_draining: false };
        Node { id: NodeId(id), udp: Some(format!("192.0.2.{id}:7")), tcp: None, load }
    }

    #[test]
    fn a_room_goes_only_to_a_node_that_is_well_emptier_and_can_take_it_and_its_client() {
        let client = "192.0.2.99:1".parse::<std::net::SocketAddr>().unwrap();
        let mut draining = node(4, 0);
        draining.load.is_draining = true;
        let others = vec![node(2, 40), node(3, 20), draining, node(5, 100)];
        let nodes = Nodes { own: node(1, 0), others, lease: Lease::default() };
        let chosen = |rooms, bytes, client| {
            nodes.emptier(("a", bytes), client, Some(node(1, rooms).load)).map(|it| it.id.0)
        };
        assert_eq!([24, 26].map(|rooms| chosen(rooms, 1, client.into())), [None, Some(3)]);
        assert_eq!([chosen(90, 981, client.into()), chosen(90, 1, Address::stream(client))], [None; 2]);

        let [own, first, second, last] = nodes.known_to("a", client.into());
        assert_eq!((own, last), ("192.0.2.1:7", "192.0.2.5:7"));
        assert_eq!((first.min(second), first.max(second)), ("192.0.2.2:7", "192.0.2.3:7"));
    }
}

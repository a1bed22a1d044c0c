//! Finds out whether nodes without a lease still run, and clears away what the dead ones have left in etcd.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::thread;

use tickwire::time::{Duration, Instant};

use super::client::Keys;
use super::registry::Registry;
use crate::client;
use crate::relay::cluster::Liveness;
use crate::relay::nodes::{Node, NodeId};

/// A handshake's request for no version, which any relay answers.
const REQUEST: [u8; 16] = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const TRIES: u32 = 3;
const TRY_TIME: std::time::Duration = std::time::Duration::from_millis(200);
/// How long etcd keeps the address of a node that is gone and has no room.
const MEMORY: Duration = Duration::from_secs(30);
const SCAN_ROOMS: usize = 1000;

/// Calls a node as a client would.
fn call(now: Instant, node: &Node) -> Liveness {
    let address = node.udp.clone().or(node.tcp.as_ref().map(|it| format!("tcp://{it}"))).unwrap_or_default();
    let Ok(mut transport) = client::connect(&address) else { return Liveness::Silent { since: now } };
    for _ in 0..TRIES {
        transport.send(&REQUEST);
        let start = std::time::Instant::now();
        while let Some(left) = TRY_TIME.checked_sub(start.elapsed()) {
            if transport.receive().is_some() {
                return Liveness::Answering;
            } else if transport.trouble().is_some_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
                return Liveness::Dead { since: now };
            }
            transport.wait(left);
        }
    }
    Liveness::Silent { since: now }
}

/// Calls all `nodes` that have no lease. `before` is what the last calls showed.
pub(super) fn call_all(
    now: Instant,
    nodes: &[(Node, bool)],
    before: &HashMap<NodeId, Liveness>,
) -> HashMap<NodeId, Liveness> {
    let liveness = |node: &Node| {
        let is_replaced = nodes.iter().any(|(other, is_live)| *is_live && other.shares_address(node));
        match (before.get(&node.id).copied(), is_replaced) {
            (Some(Liveness::Dead { since } | Liveness::Silent { since }), true) => Liveness::Dead { since },
            (_, true) => Liveness::Dead { since: now },
            (Some(Liveness::Dead { since } | Liveness::Silent { since }), false) => call(since, node),
            (_, false) => call(now, node),
        }
    };
    thread::scope(|scope| {
        let lost = nodes.iter().filter(|(_, is_live)| !is_live);
        let calls = Vec::from_iter(
            lost.map(|(node, _)| thread::Builder::new().spawn_scoped(scope, || (node.id, liveness(node)))),
        );
        calls.into_iter().filter_map(|call| call.ok()?.join().ok()).collect()
    })
}

/// Deletes the rooms of `lost` nodes that nobody will bring, and then those nodes.
pub(super) fn clear_away(
    now: Instant,
    registry: &Registry,
    lost: &HashMap<NodeId, Liveness>,
) -> io::Result<()> {
    let (mut after, mut in_use) = (None::<std::sync::Arc<str>>, HashSet::new());
    loop {
        let (entries, has_more) = registry.list(after.as_deref(), SCAN_ROOMS)?;
        for entry in &entries {
            let Some((node, liveness)) = entry.node.and_then(|node| Some((node, lost.get(&node)?))) else {
                continue;
            };
            if liveness.has_given_up(now, &entry.record) {
                registry.delete(&entry.record.spec.name, entry.record.instance, true)?;
            }
            in_use.insert(node);
        }
        after = entries.last().filter(|_| has_more).map(|entry| entry.record.spec.name.clone());
        if after.is_none() {
            break;
        }
    }
    for (&node, &liveness) in lost.iter().filter(|(node, _)| !in_use.contains(node)) {
        if matches!(liveness, Liveness::Silent { since } | Liveness::Dead { since } if now - since > MEMORY) {
            let has_no_lease = Keys::one(&registry.layout.load(node)).still_at(0);
            registry.etcd.change(&[has_no_lease], &[Keys::one(&registry.layout.address(node)).delete()])?;
        }
    }
    Ok(())
}

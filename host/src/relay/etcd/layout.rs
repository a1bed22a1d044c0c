//! The cluster's keys in etcd, and their values. `docs/cluster.md` has the table.

use std::io;

use serde_json::{Value, json};
use tickwire::frame_sync::cluster::write_rules;

use super::client::{Pair, decode, encode};
use crate::relay::cluster::Record;
use crate::relay::nodes::{Load, Node, NodeId};
use crate::relay::queue::Queue;
use crate::relay::room::{Occupancy, Progress, RoomSpec};

pub(super) struct Layout {
    /// It ends in `/`.
    prefix: String,
}

impl Layout {
    pub fn new(prefix: &str) -> Self {
        Self { prefix: format!("{}/", prefix.trim_end_matches('/')) }
    }

    pub fn cluster_key(&self) -> String {
        format!("{}key", self.prefix)
    }

    pub fn nodes(&self) -> String {
        format!("{}nodes/", self.prefix)
    }

    pub fn node(&self, id: NodeId) -> String {
        format!("{}{:016x}/", self.nodes(), id.0)
    }

    /// It outlives the node, for as long as any room names that.
    pub fn address(&self, id: NodeId) -> String {
        self.node(id) + "address"
    }

    /// It is there while the node holds a lease.
    pub fn load(&self, id: NodeId) -> String {
        self.node(id) + "load"
    }

    pub fn room(&self, name: &str) -> String {
        format!("{}rooms/{name}", self.prefix)
    }

    pub fn export(&self, id: u64) -> String {
        format!("{}exports/{id:016x}/", self.prefix)
    }

    pub fn offers(&self, queue: Queue) -> String {
        format!("{}queues/{:032x}/", self.prefix, queue.0)
    }

    pub fn offer(&self, queue: Queue, node: NodeId) -> String {
        format!("{}{:016x}", self.offers(queue), node.0)
    }

    /// A node's offer of so many seats.
    pub fn read_offer(&self, queue: Queue, pair: &Pair) -> Option<(NodeId, u8)> {
        let id = u64::from_str_radix(rest(pair, &self.offers(queue))?, 16).ok()?;
        Some((NodeId(id), str::from_utf8(&pair.value).ok()?.parse().ok()?))
    }

    /// The nodes in a range of keys, each with whether it holds a lease.
    pub fn read_nodes(&self, pairs: &[Pair]) -> Vec<(Node, bool)> {
        let mut nodes: Vec<(Node, bool)> = Vec::new();
        for pair in pairs {
            let Some((id, kind)) = rest(pair, &self.nodes()).and_then(|it| it.split_once('/')) else {
                continue;
            };
            let (Ok(id), Ok(value)) =
                (u64::from_str_radix(id, 16), serde_json::from_slice::<Value>(&pair.value))
            else {
                continue;
            };
            match (kind, nodes.last_mut().filter(|(node, _)| node.id.0 == id)) {
                ("address", _) => {
                    let [udp, tcp] = ["udp", "tcp"].map(|name| value[name].as_str().map(String::from));
                    nodes.push((Node { id: NodeId(id), udp, tcp, load: Load::default() }, false));
                }
                ("load", Some((node, is_live))) => {
                    let [rooms, max_rooms, bytes, max_bytes] = ["rooms", "max_rooms", "bytes", "max_bytes"]
                        .map(|name| value[name].as_u64().unwrap_or(0));
                    (node.load, *is_live) = (
                        Load { rooms, max_rooms, bytes, max_bytes, is_draining: value["draining"] == true },
                        true,
                    );
                }
                _ => {}
            }
        }
        nodes
    }

    pub fn read_entry(&self, pair: &Pair) -> io::Result<Entry> {
        let entry = rest(pair, &self.room(""))
            .and_then(|name| Entry::read(name, &serde_json::from_slice(&pair.value).ok()?));
        entry.ok_or_else(|| {
            io::Error::other(format!("{:?} in etcd is not a room", String::from_utf8_lossy(&pair.key)))
        })
    }
}

fn rest<'a>(pair: &'a Pair, prefix: &str) -> Option<&'a str> {
    str::from_utf8(&pair.key).ok()?.strip_prefix(prefix)
}

pub(super) fn write_address(node: &Node) -> String {
    json!({ "udp": node.udp, "tcp": node.tcp }).to_string()
}

pub(super) fn write_load(Load { rooms, max_rooms, bytes, max_bytes, is_draining }: Load) -> String {
    json!({ "rooms": rooms, "max_rooms": max_rooms, "bytes": bytes, "max_bytes": max_bytes, "draining": is_draining }).to_string()
}

/// The value of a room's key.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub record: Record,
    /// `None` once it has been exported, until another imports it.
    pub node: Option<NodeId>,
    pub heir: Option<NodeId>,
    pub export: Option<u64>,
}

impl Entry {
    pub fn of(record: &Record, node: NodeId) -> Self {
        Self { record: record.clone(), node: Some(node), heir: None, export: None }
    }

    pub fn write(&self) -> String {
        let Record { spec, occupancy, instance, term } = &self.record;
        let hex = |id: Option<u64>| id.map(|id| format!("{id:016x}"));
        json!({
            "node": hex(self.node.map(|id| id.0)), "heir": hex(self.heir.map(|id| id.0)), "export": hex(self.export),
            "instance": hex(Some(*instance)), "term": term,
            "rules": encode(write_rules(&spec.rules())), "queue": spec.queue.map(|it| format!("{:032x}", it.0)),
            "players": occupancy.players, "spectators": occupancy.spectators, "state": Progress::NAMES[occupancy.progress as usize],
        })
        .to_string()
    }

    fn read(name: &str, value: &Value) -> Option<Self> {
        let hex = |name: &str| u128::from_str_radix(value[name].as_str()?, 16).ok();
        let (id, count) =
            (|name| hex(name).map(|it| it as u64), |name: &str| value[name].as_u64()?.try_into().ok());
        let all = [Progress::Lobby, Progress::Playing, Progress::Ended];
        let progress =
            all.into_iter().find(|&progress| value["state"] == Progress::NAMES[progress as usize])?;
        let record = Record {
            spec: RoomSpec::new(name.into(), &decode(&value["rules"])?, hex("queue").map(Queue))?,
            occupancy: Occupancy { players: count("players")?, spectators: count("spectators")?, progress },
            instance: id("instance")?,
            term: value["term"].as_u64()? as u16,
        };
        Some(Self {
            record,
            node: id("node").map(NodeId),
            heir: id("heir").map(NodeId),
            export: id("export"),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;
    use tickwire::frame_sync::RoomConfig;

    use super::*;

    fn rules() -> Vec<u8> {
        write_rules(&RoomConfig::new(7, 2, 100))
    }

    /// Values of every type, and texts that are nearly ids or rules.
    fn any_value() -> impl Strategy<Value = Value> {
        let damaged = any::<(Index, u8)>().prop_map(|(index, byte)| {
            let mut rules = rules();
            *index.get_mut(&mut rules) = byte;
            Value::from(encode(rules))
        });
        let odd = select(vec![json!(null), json!(true), json!([]), json!({}), json!(-1), json!(0.5)]);
        prop_oneof![
            damaged,
            odd,
            any::<u64>().prop_map(Value::from),
            "[0-9a-f]{0,40}|.*".prop_map(Value::from)
        ]
    }

    fn changed(key: String, text: &str, changes: &[(Index, Value)]) -> Pair {
        let mut object: serde_json::Map<_, _> = serde_json::from_str(text).unwrap();
        for (index, value) in changes {
            let index = index.index(object.len());
            *object.values_mut().nth(index).unwrap() = value.clone();
        }
        Pair { key: key.into(), value: Value::from(object).to_string().into(), revision: 1 }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_is_read_from_a_damaged_value_is_written_back_the_same(
            changes in prop::collection::vec((any::<Index>(), any_value()), 0..3),
        ) {
            let (layout, id) = (Layout::new("a"), NodeId(1));
            let record = Record {
                spec: RoomSpec::new("room".into(), &rules(), Some(Queue(5))).unwrap(),
                occupancy: Occupancy { players: 2, spectators: 1, progress: Progress::Playing },
                instance: 3,
                term: 4,
            };
            let read = |entry: &Entry, changes| layout.read_entry(&changed(layout.room("room"), &entry.write(), changes));
            match read(&Entry::of(&record, id), &changes) {
                Ok(entry) => prop_assert_eq!(read(&entry, &[]).unwrap().write(), entry.write()),
                Err(_) => prop_assert!(!changes.is_empty()),
            }

            let read = |node: &Node, changes| {
                let address = changed(layout.address(id), &write_address(node), changes);
                layout.read_nodes(&[address, changed(layout.load(id), &write_load(node.load), changes)])
            };
            let nodes = read(&Node { id, udp: Some("a:1".into()), tcp: None, load: Load::default() }, &changes);
            prop_assert_eq!(&read(&nodes[0].0, &[]), &nodes);
        }
    }
}

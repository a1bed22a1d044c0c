//! Does a node's tasks in etcd.
//!
//! Each reads, and then writes only if nothing has changed. So a task whose answer was lost can be done again.

use std::io;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::client::{Etcd, Keys, put};
use super::layout::{Entry, Layout};
use crate::relay::cluster::{Answer, Holder, Page, Record, Task};
use crate::relay::nodes::{Node, NodeId};
use crate::relay::queue::Queue;

/// etcd takes 1.5 MiB in a request by default.
const EXPORT_CHUNK_BYTES: usize = 512 << 10;
/// More rooms than fill a page of the list.
const PAGE_ROOMS: usize = 40;
/// After this many lost races in a row a task fails, and is tried again as any other.
const MAX_RACES: usize = 16;

pub(super) struct Registry {
    pub etcd: Etcd,
    pub layout: Layout,
    pub own: Node,
    /// The node's lease, and the one that outlives it for the rooms that it exports.
    pub lease: AtomicI64,
    export_lease: Mutex<Option<i64>>,
    export_seconds: u64,
}

/// A room's key as it was read.
pub(super) struct Seen {
    pub entry: Entry,
    holder: Holder,
    revision: i64,
}

/// What to do with a room's key.
enum Change {
    None,
    Put(Entry, i64),
    Delete,
}

fn answer(seen: Option<Seen>) -> Answer {
    seen.map_or(Answer::Nothing, |seen| Answer::Room(seen.entry.record, seen.holder))
}

fn lost_races() -> io::Error {
    io::Error::other("etcd has no lease for this node, or its keys change too often")
}

impl Registry {
    /// An exported room that nobody asks for is gone after `export_seconds`.
    pub fn new(etcd: Etcd, layout: Layout, own: Node, export_seconds: u64) -> Self {
        Self { etcd, layout, own, lease: AtomicI64::new(0), export_lease: Mutex::new(None), export_seconds }
    }

    pub fn run(&self, task: &Task) -> io::Result<Answer> {
        let own = self.own.id;
        let is_held = |seen: &Seen, record: &Record| {
            matches!(seen.holder, Holder::ThisNode) && seen.entry.record.instance == record.instance
        };
        match task {
            Task::Look(name) => self.look(name).map(answer),
            Task::Create(record) => {
                let seen = self.change(&record.spec.name, |seen| match seen {
                    None => Change::Put(Entry::of(record, own), 0),
                    Some(_) => Change::None,
                })?;
                Ok(if seen.as_ref().is_some_and(|seen| is_held(seen, record)) {
                    Answer::Created(record.clone())
                } else {
                    answer(seen)
                })
            }
            Task::Import(name) => self.import(name),
            Task::Stand(record) => {
                let seen = self.change(&record.spec.name, |seen| match seen {
                    Some(Seen { entry, holder: Holder::Lost { heir, .. }, .. })
                        if heir.as_ref().is_none_or(|it| it.load.is_draining) =>
                    {
                        Change::Put(Entry { heir: Some(own), ..entry.clone() }, 0)
                    }
                    _ => Change::None,
                });
                seen.map(answer)
            }
            Task::Claim(record) => {
                let seen = self.change(&record.spec.name, |seen| match seen {
                    Some(seen @ Seen { entry, .. }) if entry.record.instance == record.instance => {
                        let is_heir = matches!(seen.holder, Holder::Lost { .. }) && entry.heir == Some(own);
                        if is_heir || is_held(seen, record) {
                            Change::Put(Entry::of(&next_term(&entry.record), own), 0)
                        } else {
                            Change::None
                        }
                    }
                    _ => Change::None,
                });
                seen.map(answer)
            }
            Task::Publish(record) => {
                let entry = Entry::of(record, own);
                let seen = self.change(&record.spec.name, |seen| match seen {
                    Some(seen) if !is_held(seen, record) || seen.entry == entry => Change::None,
                    _ => Change::Put(entry.clone(), 0),
                });
                seen.map(answer)
            }
            Task::Export(record, bytes) => self.export(record, bytes).map(answer),
            &Task::Delete { ref name, instance, is_lost } => self.delete(name, instance, is_lost).map(answer),
            &Task::Offer { queue, open } => {
                self.etcd.change(&[], &[self.offer(queue, open)]).map(|_| Answer::Nothing)
            }
            Task::Seek { queue, open, wanted, room } => self.seek(*queue, (*open, *wanted), room.as_ref()),
            Task::List { after, .. } => {
                let (entries, has_more) = self.list(after.as_deref(), PAGE_ROOMS)?;
                Ok(Answer::Page(Page {
                    records: entries.into_iter().map(|entry| entry.record).collect(),
                    has_more,
                }))
            }
        }
    }

    /// A node, if etcd still knows it, and whether it holds a lease.
    fn node(&self, id: NodeId) -> io::Result<Option<(Node, bool)>> {
        Ok(self.layout.read_nodes(&self.etcd.range(Keys::under(&self.layout.node(id)), 0)?.pairs).pop())
    }

    fn live_node(&self, id: NodeId) -> io::Result<Option<Node>> {
        Ok(self.node(id)?.and_then(|(node, is_live)| is_live.then_some(node)))
    }

    fn holder(&self, entry: &Entry) -> io::Result<Holder> {
        let Some(id) = entry.node else { return Ok(Holder::Nobody) };
        if id == self.own.id {
            return Ok(Holder::ThisNode);
        }
        Ok(match self.node(id)? {
            Some((node, true)) => Holder::Node(node),
            lost => Holder::Lost {
                node: lost.map(|it| it.0),
                heir: entry.heir.map_or(Ok(None), |id| self.live_node(id))?,
            },
        })
    }

    fn look(&self, name: &str) -> io::Result<Option<Seen>> {
        let Some(pair) = self.etcd.get(&self.layout.room(name))? else { return Ok(None) };
        let entry = self.layout.read_entry(&pair)?;
        Ok(Some(Seen { holder: self.holder(&entry)?, entry, revision: pair.revision }))
    }

    /// Changes a room's key as `decide` says, and gives it as it then is. That takes this node's lease, and fails if the
    /// room's lost node has got a new one meanwhile.
    fn change(
        &self,
        name: &str,
        mut decide: impl FnMut(Option<&Seen>) -> Change,
    ) -> io::Result<Option<Seen>> {
        let key = self.layout.room(name);
        for _ in 0..MAX_RACES {
            let seen = self.look(name)?;
            let (change, entry) = match decide(seen.as_ref()) {
                Change::None => return Ok(seen),
                Change::Put(entry, lease) => (put(&key, entry.write(), lease), Some(entry)),
                Change::Delete => (Keys::one(&key).delete(), None),
            };
            let mut conditions =
                vec![self.has_lease(), Keys::one(&key).still_at(seen.as_ref().map_or(0, |it| it.revision))];
            if let Some(Seen { entry: Entry { node: Some(lost), .. }, holder: Holder::Lost { .. }, .. }) =
                seen
            {
                conditions.push(Keys::one(&self.layout.load(lost)).still_at(0));
            }
            if self.etcd.change(&conditions, &[change])? {
                return entry
                    .map(|entry| Ok(Seen { holder: self.holder(&entry)?, entry, revision: 0 }))
                    .transpose();
            }
        }
        Err(lost_races())
    }

    fn has_lease(&self) -> Value {
        Keys::one(&self.layout.load(self.own.id)).exist()
    }

    pub fn delete(&self, name: &str, instance: u64, is_lost: bool) -> io::Result<Option<Seen>> {
        self.change(name, |seen| {
            match seen.filter(|seen| seen.entry.record.instance == instance).map(|seen| &seen.holder) {
                Some(Holder::ThisNode) if !is_lost => Change::Delete,
                Some(Holder::Lost { .. }) if is_lost => Change::Delete,
                _ => Change::None,
            }
        })
    }

    fn export(&self, record: &Record, bytes: &[u8]) -> io::Result<Option<Seen>> {
        let lease = {
            let mut lease = self.export_lease.lock().unwrap_or_else(PoisonError::into_inner);
            let id = lease.map_or_else(|| self.etcd.grant(self.export_seconds).map(|it| it.0), Ok)?;
            *lease.insert(id)
        };
        let id = getrandom::u64()?;
        for (index, chunk) in bytes.chunks(EXPORT_CHUNK_BYTES).enumerate() {
            self.etcd.change(&[], &[put(&self.chunk(id, index), chunk, lease)])?;
        }
        let entry = Entry { record: record.clone(), node: None, heir: None, export: Some(id) };
        self.change(&record.spec.name, |seen| {
            let is_own = seen.is_none_or(|Seen { entry: Entry { record: old, .. }, holder, .. }| {
                matches!(holder, Holder::ThisNode | Holder::Nobody)
                    && (old.instance, old.term) == (record.instance, record.term)
            });
            if is_own { Change::Put(entry.clone(), lease) } else { Change::None }
        })
    }

    fn chunk(&self, export: u64, index: usize) -> String {
        format!("{}{index:04}", self.layout.export(export))
    }

    fn import(&self, name: &str) -> io::Result<Answer> {
        let seen = self.change(name, |seen| match seen {
            Some(Seen { entry, holder: Holder::Nobody, .. }) => Change::Put(
                Entry { export: entry.export, ..Entry::of(&next_term(&entry.record), self.own.id) },
                0,
            ),
            _ => Change::None,
        })?;
        let Some(Seen { entry: Entry { record, export: Some(id), .. }, holder: Holder::ThisNode, .. }) = seen
        else {
            return Ok(answer(seen));
        };
        let (mut bytes, mut chunks) = (Vec::new(), 0);
        while bytes.len() == chunks * EXPORT_CHUNK_BYTES
            && let Some(chunk) = self.etcd.get(&self.chunk(id, chunks))?
        {
            bytes.extend(chunk.value);
            chunks += 1;
        }
        Ok(Answer::Imported(record, bytes))
    }

    fn offer(&self, queue: Queue, open: u8) -> Value {
        let key = self.layout.offer(queue, self.own.id);
        if open == 0 {
            Keys::one(&key).delete()
        } else {
            put(&key, open.to_string(), self.lease.load(Relaxed))
        }
    }

    /// Of all the nodes that find no open room at one time, one makes it, and the others are sent there.
    fn seek(&self, queue: Queue, (open, wanted): (u8, u8), room: Option<&Record>) -> io::Result<Answer> {
        let all = || Keys::under(&self.layout.offers(queue));
        for _ in 0..MAX_RACES {
            let range = self.etcd.range(all(), 0)?;
            let offers =
                Vec::from_iter(range.pairs.iter().filter_map(|pair| self.layout.read_offer(queue, pair)));
            let fitting = offers.iter().filter(|&&(id, seats)| id != self.own.id && seats >= wanted);
            let node = fitting
                .min_by_key(|&&(id, seats)| (seats, id))
                .map_or(Ok(None), |&(id, _)| self.live_node(id))?;
            if let Some(record) = room.filter(|_| node.is_none()) {
                let entry =
                    put(&self.layout.room(&record.spec.name), Entry::of(record, self.own.id).write(), 0);
                let changes = [self.offer(queue, record.spec.rules().seats), entry];
                if self.etcd.change(&[self.has_lease(), all().unchanged_since(range.revision)], &changes)? {
                    return Ok(Answer::Created(record.clone()));
                }
            } else {
                // Otherwise two nodes whose rooms have just filled would send clients to each other.
                if offers.iter().find(|it| it.0 == self.own.id).map_or(0, |it| it.1) != open {
                    self.etcd.change(&[], &[self.offer(queue, open)])?;
                }
                return Ok(node.map_or(Answer::Nothing, Answer::Open));
            }
        }
        Err(lost_races())
    }

    /// Up to `limit` rooms in the order of their names, and whether there are more.
    pub fn list(&self, after: Option<&str>, limit: usize) -> io::Result<(Vec<Entry>, bool)> {
        let first = after.map_or(self.layout.room(""), |name| self.layout.room(name) + "\0");
        let range = self.etcd.range(Keys::from(&first, &self.layout.room("")), limit)?;
        Ok((
            range.pairs.iter().filter_map(|pair| self.layout.read_entry(pair).ok()).collect(),
            range.has_more,
        ))
    }
}

fn next_term(record: &Record) -> Record {
    Record { term: record.term.wrapping_add(1), ..record.clone() }
}

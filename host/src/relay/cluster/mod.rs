//! A hub as a node of a cluster. `docs/cluster.md` has the protocol.
//!
//! This runs on the rooms' loop, and so never waits. It gives [`Task`]s to the threads of `etcd`, and takes their [`Update`].

mod admission;
mod reconciler;
mod requests;
mod task;

#[cfg_attr(not(feature = "cluster"), allow(unused_imports))]
pub(super) use task::{Answer, Holder, Liveness, Page, Record, Subject, Task, Update};

use std::collections::{HashMap, VecDeque};

use tickwire::auth::Key;
use tickwire::frame_sync::cluster::{ClusterRoom, Phase};
use tickwire::frame_sync::{Address, Applicant, Refusal, Relay};
use tickwire::net::PrivateKey;
use tickwire::time::{Duration, Instant};

use self::admission::{Admission, Outcome, can_ask, epoch, is_here, placement, room_key};
use self::reconciler::{Exports, Reconciler, UNCLAIMED};
use self::requests::{RESERVATION, Requests};
use super::event::EventKind;
use super::nodes::{Node, NodeId};
use super::queue::Queue;
use super::room::{Placement, Room};
use super::rooms::Rooms;

const SWEEP_INTERVAL: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(1);
/// A node that drains answers for at least this long, so that the others have stopped sending clients to it.
const LEAST_DRAIN: Duration = Duration::from_millis(1200);
/// The most requests for the list of rooms that are with etcd at once.
const MAX_LISTS: usize = 8;

#[derive(Clone, Copy)]
struct Drain {
    since: Instant,
    deadline: Instant,
}

pub(super) struct Member {
    pub requests: Requests,
    /// Pages of the list of rooms, each for an address and its request. `None` if etcd did not answer.
    pub pages: VecDeque<((Address, u32), Option<Page>)>,
    pub next_sweep: Instant,
    reconciler: Reconciler,
    private_key: PrivateKey,
    lost: HashMap<NodeId, Liveness>,
    /// The other nodes were as they are known no earlier than this.
    nodes_at: Instant,
    drain: Option<Drain>,
    /// Why the lease was last not renewed, and whether the host has been told that it is lost.
    trouble: Option<String>,
    is_lease_lost: bool,
}

impl Member {
    pub fn new(private_key: PrivateKey) -> Self {
        Self {
            requests: Requests::default(),
            pages: VecDeque::new(),
            next_sweep: Instant::ZERO,
            reconciler: Reconciler::default(),
            private_key,
            lost: HashMap::new(),
            nodes_at: Instant::ZERO,
            drain: None,
            trouble: None,
            is_lease_lost: false,
        }
    }

    /// The key of a room, wherever it is. `None` until etcd has said.
    pub fn room_key(&self, now: Instant, rooms: &Rooms, name: &str) -> Option<Result<Key, Refusal>> {
        let placement =
            rooms.named(name).filter(|room| is_here(room, true)).and_then(|room| room.placement.as_ref());
        let instance = match (placement, self.requests.answer(now, &Subject::Room(name.into()))) {
            (Some(placement), _) => Ok(placement.instance),
            (_, Some(Answer::Room(record, _))) => Ok(record.instance),
            (_, Some(Answer::Nothing | Answer::Created(_))) => Err(Refusal::NoSuchRoom),
            (_, None) if can_ask(now, rooms, &self.requests) => return None,
            _ => Err(Refusal::Unavailable),
        };
        Some(instance.map(|instance| room_key(&self.private_key, instance)))
    }

    pub fn admit(&mut self, now: Instant, rooms: &mut Rooms, applicant: &Applicant<'_>) -> Outcome {
        let Self { requests, lost, private_key, .. } = self;
        Admission { now, applicant, rooms, requests, lost, private_key }.decide()
    }

    /// Keeps a hello until etcd has answered on `subject`, and asks if nobody has.
    pub fn hold(&mut self, now: Instant, rooms: &Rooms, subject: Subject, hello: (Address, &[u8])) {
        if let Subject::Room(name) = &subject
            && self.requests.answer(now, &subject).is_none()
            && can_ask(now, rooms, &self.requests)
        {
            self.requests.start(Task::Look(name.clone()), epoch(rooms), false);
        }
        self.requests.hold(&subject, hello);
    }

    /// Asks for a page of the list of rooms, and says whether it could.
    pub fn list(&mut self, now: Instant, rooms: &Rooms, asker: (Address, u32), after: Option<&str>) -> bool {
        let may_ask = can_ask(now, rooms, &self.requests) && self.requests.lists() < MAX_LISTS;
        if may_ask {
            self.requests.start(Task::List { asker, after: after.map(String::from) }, epoch(rooms), false);
        }
        may_ask
    }

    pub fn handle(&mut self, now: Instant, rooms: &mut Rooms, update: Update) -> Option<()> {
        let nodes = rooms.nodes.as_mut()?;
        match update {
            Update::Lease(lease) => {
                if std::mem::replace(&mut nodes.lease, lease).epoch != lease.epoch {
                    self.reconciler.offers.values_mut().for_each(|offer| *offer = None);
                }
                self.trouble = None;
            }
            Update::Trouble(cause) => self.trouble = Some(cause),
            Update::Nodes { at, others, lost } => {
                let state = |node: &Node| (node.id, node.load.is_draining);
                let has_changed = !others.iter().map(state).eq(nodes.others.iter().map(state));
                (nodes.others, self.lost, self.nodes_at) = (others, lost, at);
                if has_changed {
                    rooms.renew_notices();
                }
            }
            Update::Done(task, answer) => {
                let epoch = self.requests.finish(&task.subject())?;
                rooms.outbox.counters.etcd_failures += u64::from(matches!(answer, Answer::Failed));
                self.finish(now, rooms, (*task, epoch), answer);
            }
        }
        Some(())
    }

    /// Acts on the answer to a task that began under lease `epoch`.
    fn finish(&mut self, now: Instant, rooms: &mut Rooms, (task, epoch): (Task, u64), answer: Answer) {
        let (subject, has_failed) = (task.subject(), matches!(answer, Answer::Failed));
        match (task, &answer) {
            (Task::List { asker, .. }, _) => {
                return self
                    .pages
                    .push_back((asker, if let Answer::Page(page) = answer { Some(page) } else { None }));
            }
            (Task::Offer { queue, open }, _) => return self.note_offer(queue, (!has_failed).then_some(open)),
            (Task::Seek { queue, open, room, .. }, _) => {
                let created = if let Answer::Created(record) = &answer {
                    Some(record.spec.rules().seats)
                } else {
                    None
                };
                self.note_offer(queue, (!has_failed).then_some(created.unwrap_or(open)));
                room.into_iter().for_each(|record| self.expire_reservation(now, record, &answer));
            }
            (Task::Create(record), _) => self.expire_reservation(now, record, &answer),
            (Task::Import(_), Answer::Imported(record, bytes)) => {
                let key = room_key(&self.private_key, record.instance);
                let begin = |relay: &mut Relay<'_>| {
                    let cluster = ClusterRoom::import(relay, now, key, record.term, bytes)?;
                    Some(Placement { was_handed: true, ..placement(cluster, record, epoch) })
                };
                // If that fails, the players bring the room as after a crash.
                if rooms.adopt(now, record.spec.clone(), begin).is_none() {
                    log::warn!("cannot read what another node has left of {:?}", record.spec.name);
                    self.reconciler.delete_at(now + UNCLAIMED, record.spec.name.clone(), record.instance);
                }
                return self.requests.forget(&subject);
            }
            (Task::Claim(asked) | Task::Publish(asked), Answer::Room(_, _) | Answer::Nothing) => {
                let own = match &answer {
                    Answer::Room(record, Holder::ThisNode) if record.instance == asked.instance => {
                        Some(record)
                    }
                    _ => None,
                };
                visit(now, rooms, &asked, |room| confirm(room, own, epoch));
            }
            // After a failure it is exported again. It cannot play on, since another node may have it.
            (Task::Export(record, _), Answer::Room(..) | Answer::Nothing) => {
                visit(now, rooms, &record, |room| confirm(room, None, epoch));
            }
            (Task::Delete { name, instance, is_lost: false }, Answer::Failed) => {
                self.reconciler.delete_at(now + RETRY, name, instance)
            }
            (Task::Look(_), Answer::Room(record, holder)) => self.review(now, rooms, record, holder),
            _ => {}
        }
        self.requests.keep(now, subject, answer);
    }

    fn note_offer(&mut self, queue: Queue, open: Option<u8>) {
        match open {
            Some(0) => self.reconciler.offers.remove(&queue),
            open => self.reconciler.offers.insert(queue, open),
        };
    }

    /// The record must go again if no player begins the room.
    fn expire_reservation(&mut self, now: Instant, record: Record, answer: &Answer) {
        if let Answer::Created(_) | Answer::Failed = answer {
            self.reconciler.delete_at(now + RESERVATION, record.spec.name, record.instance);
        }
    }

    /// Takes what a look has shown of a room that this node gathers, or should have.
    fn review(&mut self, now: Instant, rooms: &mut Rooms, record: &Record, holder: &Holder) {
        let own = rooms.nodes.as_ref().map(|nodes| nodes.own.id);
        let is_dead = |node: &Node| matches!(self.lost.get(&node.id), Some(Liveness::Dead { .. }));
        let is_last_node_dead = match holder {
            Holder::ThisNode => Some(true),
            Holder::Lost { node, heir: Some(heir) } if Some(heir.id) == own => {
                Some(node.as_ref().is_none_or(is_dead))
            }
            _ => None,
        };
        let is_here = visit(now, rooms, record, |room| {
            let is_gathering = matches!(room.phase(), Phase::Gathering | Phase::Elected);
            match (room.placement.as_mut().filter(|_| is_gathering), is_last_node_dead) {
                (Some(placement), Some(is_dead)) => placement.cluster.is_last_node_dead = is_dead,
                (Some(placement), None) => placement.cluster.resign(&mut room.relay),
                (None, _) => {}
            }
        });
        if is_here.is_none()
            && matches!(holder, Holder::ThisNode)
            && !self.reconciler.will_delete(record.instance)
        {
            self.reconciler.delete_at(now + UNCLAIMED, record.spec.name.clone(), record.instance);
        }
    }

    pub fn advance(&mut self, now: Instant, rooms: &mut Rooms) {
        if now >= self.next_sweep {
            self.next_sweep = now + SWEEP_INTERVAL;
            self.reconciler.exports =
                self.drain.map_or(Exports::None, |drain| self.exports(now, rooms, drain));
            self.reconciler.sweep(now, rooms);
            self.requests.forget_expired(now);
            let is_lost = !rooms.nodes.as_ref().is_some_and(|nodes| nodes.is_leased(now));
            if std::mem::replace(&mut self.is_lease_lost, is_lost) != is_lost {
                let cause = self.trouble.clone().unwrap_or_else(|| "it was not renewed in time".into());
                rooms.outbox.announce(if is_lost {
                    EventKind::LeaseLost(cause)
                } else {
                    EventKind::LeaseRenewed
                });
            }
        }
        self.reconciler.work(now, rooms, &mut self.requests);
    }

    /// Rooms leave once it is known where they can go. For half of the time, they also wait for space there.
    fn exports(&self, now: Instant, rooms: &Rooms, Drain { since, deadline }: Drain) -> Exports {
        let mut others =
            rooms.nodes.iter().flat_map(|nodes| &nodes.others).filter(|it| !it.load.is_draining).peekable();
        let has_space = others.peek().is_none() || others.any(|node| node.load.takes(0));
        if deadline - now < now - since {
            Exports::All
        } else if self.nodes_at >= since && has_space {
            Exports::Settled
        } else {
            Exports::None
        }
    }

    /// Begins to hand every room over. Says whether that is done, or has taken `timeout`.
    pub fn drain(&mut self, now: Instant, rooms: &mut Rooms, timeout: Duration) -> bool {
        let Drain { since, deadline } = *self.drain.get_or_insert_with(|| {
            rooms.is_draining = true;
            self.reconciler.pace(rooms.len(), Duration::from_micros(timeout.as_micros() / 3));
            rooms.outbox.announce(EventKind::Draining);
            Drain { since: now, deadline: now + timeout }
        });
        let is_tidy = self.is_lease_lost
            || (self.requests.is_idle() && self.reconciler.is_done() && rooms.closed.is_empty());
        now >= deadline || (rooms.len() == 0 && is_tidy && now - since >= LEAST_DRAIN)
    }
}

/// Acts on the room of `record`, if it is here.
fn visit<T>(now: Instant, rooms: &mut Rooms, record: &Record, act: impl FnOnce(&mut Room) -> T) -> Option<T> {
    let is_same =
        |room: &&Room| room.placement.as_ref().is_some_and(|placement| placement.instance == record.instance);
    let id = rooms.named(&record.spec.name).filter(is_same)?.id;
    rooms.visit(now, id, |room, _| act(room))
}

/// Takes etcd's word that the room is this node's under lease `epoch`, with this record, or else that it is not.
fn confirm(room: &mut Room, record: Option<&Record>, epoch: u64) {
    match (&mut room.placement, record) {
        (Some(placement), Some(record)) => {
            (placement.term, placement.epoch, placement.published) =
                (record.term, epoch, Some(record.occupancy));
            placement.cluster.grant(record.term);
        }
        (Some(placement), None) => placement.cluster.resign(&mut room.relay),
        (None, _) => {}
    }
}

//! The tasks that no client waits for: keeping etcd's records true, and handing rooms over.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use tickwire::frame_sync::cluster::Phase;
use tickwire::time::{Duration, Instant};

use super::admission::{epoch, open_seats, record_of};
use super::requests::Requests;
use super::task::{Subject, Task};
use crate::relay::event::CloseReason;
use crate::relay::queue::Queue;
use crate::relay::room::{Occupancy, Room};
use crate::relay::rooms::Rooms;

/// The most that are with etcd at once. That leaves threads for clients.
const MAX_BACKGROUND: usize = 8;
/// The longest time between two rooms of a drain. If all left at once, their players' handshakes would wait for each other.
const MAX_EXPORT_INTERVAL: Duration = Duration::from_millis(60);
/// How long the record of a room that has left, or never came, stays this node's. Its players may yet bring it.
pub(super) const UNCLAIMED: Duration = Duration::from_secs(20);

/// A record to delete, unless its room is here by then or it is another node's.
struct Deletion {
    due: Instant,
    name: Arc<str>,
    instance: u64,
}

/// Which rooms are to leave.
#[derive(Clone, Copy, Default)]
pub(super) enum Exports {
    #[default]
    None,
    /// Those that all their players have followed here.
    Settled,
    All,
}

#[derive(Default)]
pub(super) struct Reconciler {
    /// The open seats that etcd has for this node in each queue. `None` if that is unknown.
    pub offers: HashMap<Queue, Option<u8>>,
    pub exports: Exports,
    export_interval: Duration,
    next_export: Instant,
    /// What the last sweep found to be out of date.
    backlog: VecDeque<Subject>,
    deletions: Vec<Deletion>,
    due_deletions: VecDeque<Deletion>,
}

impl Reconciler {
    pub fn delete_at(&mut self, due: Instant, name: Arc<str>, instance: u64) {
        self.deletions.push(Deletion { due, name, instance });
    }

    pub fn will_delete(&self, instance: u64) -> bool {
        self.deletions.iter().chain(&self.due_deletions).any(|it| it.instance == instance)
    }

    pub fn is_done(&self) -> bool {
        self.due_deletions.is_empty()
    }

    /// Spreads the exports of `rooms` over `time` at most.
    pub fn pace(&mut self, rooms: usize, time: Duration) {
        let interval = Duration::from_micros(time.as_micros() / rooms.max(1) as u64);
        self.export_interval = interval.min(MAX_EXPORT_INTERVAL);
    }

    fn must_leave(&self, room: &Room) -> bool {
        match self.exports {
            _ if room.phase() != Phase::Hosting => room.phase() == Phase::Exported,
            Exports::None => false,
            Exports::Settled => {
                room.placement.as_ref().is_some_and(|placement| placement.cluster.is_settled(&room.relay))
            }
            Exports::All => true,
        }
    }

    fn needs_task(&self, room: &Room, epoch: u64) -> bool {
        let is_stale = room
            .placement
            .as_ref()
            .is_some_and(|it| it.epoch != epoch || it.published != Some(room.occupancy()));
        self.must_leave(room) || (room.phase() == Phase::Hosting && is_stale)
    }

    pub fn sweep(&mut self, now: Instant, rooms: &Rooms) {
        self.due_deletions.extend(self.deletions.extract_if(.., |it| it.due <= now));
        if self.backlog.is_empty() {
            let queues = rooms.iter().filter_map(|room| room.spec.queue).chain(self.offers.keys().copied());
            let mut backlog: VecDeque<_> =
                BTreeSet::from_iter(queues).into_iter().map(Subject::Queue).collect();
            let stale = rooms.iter().filter(|room| self.needs_task(room, epoch(rooms)));
            backlog.extend(stale.map(|room| Subject::Room(room.spec.name.clone())));
            self.backlog = backlog;
        }
    }

    /// Starts as many tasks as may run.
    pub fn work(&mut self, now: Instant, rooms: &mut Rooms, requests: &mut Requests) {
        for (name, instance, reason) in rooms.closed.drain(..) {
            match reason {
                CloseReason::Moved | CloseReason::Stopped => self.delete_at(now + UNCLAIMED, name, instance),
                _ => self.due_deletions.push_back(Deletion { due: now, name, instance }),
            }
        }
        while requests.background < MAX_BACKGROUND
            && rooms.nodes.as_ref().is_some_and(|nodes| nodes.is_leased(now))
        {
            let task = if let Some(deletion) = self.due_deletions.pop_front() {
                self.deletion(deletion, rooms, requests)
            } else if matches!(self.exports, Exports::Settled) && now < self.next_export {
                break;
            } else if let Some(subject) = self.backlog.pop_front() {
                if requests.is_busy(&subject) { None } else { self.update(now, subject, rooms) }
            } else {
                break;
            };
            task.into_iter().for_each(|task| requests.start(task, epoch(rooms), true));
        }
    }

    fn deletion(&mut self, deletion: Deletion, rooms: &Rooms, requests: &Requests) -> Option<Task> {
        if requests.is_busy(&Subject::Room(deletion.name.clone())) {
            self.deletions.push(deletion);
            return None;
        }
        let Deletion { name, instance, .. } = deletion;
        let is_here = rooms
            .named(&name)
            .and_then(|room| room.placement.as_ref())
            .is_some_and(|it| it.instance == instance);
        (!is_here).then_some(Task::Delete { name, instance, is_lost: false })
    }

    fn update(&mut self, now: Instant, subject: Subject, rooms: &mut Rooms) -> Option<Task> {
        match subject {
            Subject::Queue(queue) => {
                let open = open_seats(rooms, queue);
                (self.offers.get(&queue).copied().unwrap_or(Some(0)) != Some(open))
                    .then_some(Task::Offer { queue, open })
            }
            Subject::Room(name) => {
                let room = rooms.named(&name).filter(|room| self.needs_task(room, epoch(rooms)))?;
                let (id, record) = (room.id, record_of(room)?);
                if !self.must_leave(room) {
                    Some(Task::Publish(record))
                } else if room.is_spent() {
                    rooms.close(now, id, CloseReason::Finished);
                    None
                } else {
                    // After a late wake-up it catches up, but only a little.
                    let is_late = now > self.next_export + MAX_EXPORT_INTERVAL;
                    self.next_export = if is_late { now } else { self.next_export } + self.export_interval;
                    let bytes = rooms.visit(now, id, |room, _| export(room, record.occupancy))??;
                    Some(Task::Export(record, bytes))
                }
            }
            Subject::List(..) => None,
        }
    }
}

fn export(room: &mut Room, occupancy: Occupancy) -> Option<Vec<u8>> {
    // The players are to call a node that is there now.
    room.notices.hurry();
    let placement = room.placement.as_mut()?;
    placement.published = Some(occupancy);
    placement.cluster.export(&mut room.relay)
}

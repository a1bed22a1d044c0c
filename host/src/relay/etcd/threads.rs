//! The threads that wait for etcd, so that the rooms' loop never does.

use std::collections::HashMap;
use std::io;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mio::Waker;

use super::client::Keys;
use super::lease::LeaseHolder;
use super::lost;
use super::registry::Registry;
use crate::clock::Clock;
use crate::relay::cluster::{Answer, Liveness, Task, Update};
use crate::relay::nodes::{Load, Node, NodeId};

/// Each does one task at a time.
pub(super) const WORKERS: usize = 24;
const RENEWAL_INTERVAL: Duration = Duration::from_millis(400);
const NODES_INTERVAL: Duration = Duration::from_millis(500);
const CLEARING_INTERVAL: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(50);
/// For how long a task is tried, which outlasts the choice of a new leader.
const TASK_TIME: Duration = Duration::from_secs(4);

/// A task, and when it was given.
pub(super) type Job = (Task, std::time::Instant);

/// What the threads and the rooms' loop share. Nobody holds it for longer than a copy takes.
#[derive(Default)]
pub(super) struct Status {
    pub load: Load,
    pub is_stopped: bool,
    nodes: Vec<(Node, bool)>,
    lost: HashMap<NodeId, Liveness>,
}

pub(super) struct Shared {
    pub registry: Registry,
    pub clock: Clock,
    pub status: Mutex<Status>,
    pub stop: Condvar,
    pub update: Sender<Update>,
    pub waker: Arc<Waker>,
}

/// Tries `call` until it works, or the time of a task has passed since `start`.
pub(super) fn persist<T>(
    start: std::time::Instant,
    mut call: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    let mut result = Err(io::ErrorKind::TimedOut.into());
    while start.elapsed() < TASK_TIME {
        result = call();
        if result.is_ok() {
            break;
        }
        thread::sleep(RETRY);
    }
    result
}

impl Shared {
    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell(&self, update: Update) {
        if self.update.send(update).is_ok() {
            _ = self.waker.wake();
        }
    }

    /// Says whether the node still runs.
    fn sleep(&self, time: Duration) -> bool {
        let woken = self.stop.wait_timeout_while(self.status(), time, |status| !status.is_stopped);
        woken.is_ok_and(|(status, _)| !status.is_stopped)
    }

    /// Starts them all. Gives the one that holds the lease, which gives that up when the node has stopped.
    pub fn start(self: &Arc<Self>, holder: LeaseHolder, jobs: Receiver<Job>) -> io::Result<JoinHandle<()>> {
        let spawn = |name: &str, run: Box<dyn FnOnce(&Self) + Send>| {
            let shared = self.clone();
            thread::Builder::new().name(format!("etcd {name}")).spawn(move || run(&shared))
        };
        let jobs = Arc::new(Mutex::new(jobs));
        for jobs in std::iter::repeat_n(jobs, WORKERS) {
            spawn("tasks", Box::new(move |shared| shared.work(&jobs)))?;
        }
        spawn("nodes", Box::new(Self::watch_nodes))?;
        spawn("lost", Box::new(Self::watch_lost))?;
        spawn("lease", Box::new(|shared| shared.hold_lease(holder)))
    }

    fn work(&self, jobs: &Mutex<Receiver<Job>>) {
        let next = || jobs.lock().ok()?.recv().ok();
        while let Some((task, given)) = next() {
            let answer = persist(given, || self.registry.run(&task)).unwrap_or_else(|cause| {
                log::warn!("a task for {:?} has failed: {cause}", task.subject());
                Answer::Failed
            });
            self.tell(Update::Done(Box::new(task), answer));
        }
    }

    fn hold_lease(&self, mut holder: LeaseHolder) {
        let mut wait = RENEWAL_INTERVAL;
        while self.sleep(wait) {
            let load = self.status().load;
            let lease = holder.renew(self.clock.now(), &self.registry, load);
            wait = if lease.is_ok() { RENEWAL_INTERVAL } else { RETRY };
            let result = lease
                .map(|lease| self.tell(Update::Lease(lease)))
                .and_then(|()| holder.tell(&self.registry, load));
            result.unwrap_or_else(|cause| self.tell(Update::Trouble(cause.to_string())));
        }
        holder
            .give_up(&self.registry)
            .unwrap_or_else(|cause| log::warn!("cannot give up the lease: {cause}"));
    }

    pub fn read_nodes(&self) -> io::Result<()> {
        let (Registry { etcd, layout, own, .. }, at) = (&self.registry, self.clock.now());
        let nodes = layout.read_nodes(&etcd.range(Keys::under(&layout.nodes()), 0)?.pairs);
        let others = nodes
            .iter()
            .filter(|(node, is_live)| *is_live && node.id != own.id)
            .map(|it| it.0.clone())
            .collect();
        let mut status = self.status();
        status.lost.retain(|id, _| nodes.iter().any(|(node, is_live)| node.id == *id && !is_live));
        status.nodes = nodes;
        self.tell(Update::Nodes { at, others, lost: status.lost.clone() });
        Ok(())
    }

    fn watch_nodes(&self) {
        while self.sleep(NODES_INTERVAL) {
            self.read_nodes().unwrap_or_else(|cause| log::debug!("cannot read the nodes: {cause}"));
        }
    }

    fn watch_lost(&self) {
        let mut cleared = std::time::Instant::now();
        while self.sleep(NODES_INTERVAL) {
            let (nodes, before) = {
                let status = self.status();
                (status.nodes.clone(), status.lost.clone())
            };
            let lost = lost::call_all(self.clock.now(), &nodes, &before);
            self.status().lost.clone_from(&lost);
            // One node is enough for this.
            let is_first =
                nodes.iter().find(|it| it.1).is_some_and(|(node, _)| node.id == self.registry.own.id);
            if is_first
                && cleared.elapsed() > CLEARING_INTERVAL
                && lost.values().any(|&it| it != Liveness::Answering)
            {
                let result = lost::clear_away(self.clock.now(), &self.registry, &lost);
                result.unwrap_or_else(|cause| log::debug!("cannot clear lost nodes away: {cause}"));
                cleared = std::time::Instant::now();
            }
        }
    }
}

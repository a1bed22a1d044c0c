//! A node's link to etcd: a port of its server, with threads behind it.

mod client;
mod config;
mod layout;
mod lease;
mod lost;
mod registry;
mod threads;

pub use config::{ClusterConfig, ClusterError};

use std::fmt;
use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;

use mio::Waker;
use serde_json::{Value, json};
use tickwire::net::PrivateKey;
use tickwire::time::{Duration, Instant};

use self::client::{Etcd, Keys, put};
use self::layout::Layout;
use self::lease::LeaseHolder;
use self::registry::Registry;
use self::threads::{Job, Shared, WORKERS, persist};
use super::cluster::Update;
use super::hub::Hub;
use super::nodes::{Node, NodeId, Nodes};
use super::port::{Inbox, Port};
use crate::clock::Clock;

/// However soon an empty arena is closed, an exported room waits this long for its players.
const LEAST_EXPORT_LIFE: Duration = Duration::from_secs(60);

pub(super) struct Link {
    shared: Arc<Shared>,
    jobs: Sender<Job>,
    update: Receiver<Update>,
    lease_thread: Option<JoinHandle<()>>,
    drain_timeout: Duration,
    due: Instant,
}

impl Link {
    /// Makes `hub` a node, with its UDP and TCP ports `bound`. It blocks until the node holds a lease.
    pub fn open(
        config: &ClusterConfig,
        (hub, bound): (&mut Hub, [Option<SocketAddr>; 2]),
        (clock, waker): (Clock, Arc<Waker>),
    ) -> Result<Self, ClusterError> {
        let ([udp, tcp], load) = (config.advertised(bound)?, hub.rooms.load());
        let own = Node { id: NodeId(getrandom::u64().map_err(std::io::Error::from)?), udp, tcp, load };
        let export_life = hub.rooms.config.idle_timeout.max(LEAST_EXPORT_LIFE) + config.drain_timeout;
        let (etcd, layout) = (Etcd::new(config, WORKERS + 3)?, Layout::new(&config.prefix));
        let registry = Registry::new(etcd, layout, own.clone(), export_life.as_millis() / 1000);
        let private_key = agree_on_key(&registry, hub.rooms.config.private_key)?;

        let mut holder = LeaseHolder::default();
        let lease = persist(std::time::Instant::now(), || holder.renew(clock.now(), &registry, load))?;
        let ((to_loop, update), (jobs, for_workers)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::new(Shared {
            registry,
            clock,
            status: Mutex::default(),
            stop: Condvar::new(),
            update: to_loop,
            waker,
        });
        shared.status().load = load;
        let mut link = Self {
            shared,
            jobs,
            update,
            lease_thread: None,
            drain_timeout: config.drain_timeout,
            due: Instant::ZERO,
        };
        link.lease_thread = Some(link.shared.start(holder, for_workers)?);
        persist(std::time::Instant::now(), || link.shared.read_nodes())?;
        hub.join(Nodes { own, others: Vec::new(), lease }, private_key)?;
        Ok(link)
    }
}

/// The private key of all nodes. etcd holds its public half. Only on loopback, and only if the first node was given none,
/// does it hold the key itself.
fn agree_on_key(registry: &Registry, given: Option<PrivateKey>) -> Result<PrivateKey, ClusterError> {
    let Registry { etcd, layout, .. } = registry;
    if given.is_none() && !etcd.is_on_loopback() {
        return Err(ClusterError::NoKey);
    }
    let (name, own) = (layout.cluster_key(), given.unwrap_or(PrivateKey::from_bytes(crate::entropy()?)));
    let value = json!({ "public": own.public_key().to_string(), "private": given.is_none().then(|| own.to_string()) });
    let stored = persist(std::time::Instant::now(), || {
        etcd.change(&[Keys::one(&name).still_at(0)], &[put(&name, value.to_string(), 0)])?;
        Ok(serde_json::from_slice::<Value>(&etcd.get(&name)?.map(|pair| pair.value).unwrap_or_default())?)
    })?;
    let key = given.or_else(|| stored["private"].as_str()?.parse().ok()).ok_or(ClusterError::NoKey)?;
    match stored["public"].as_str().and_then(|text| text.parse().ok()) {
        Some(public) if public == key.public_key() => Ok(key),
        Some(public) => Err(ClusterError::OtherKey(public)),
        None => Err(std::io::Error::other(format!("{name:?} in etcd is not a cluster's key")).into()),
    }
}

impl Port for Link {
    fn receive(&mut self, inbox: &mut Inbox<'_>) {
        let Hub { member: Some(member), rooms, .. } = inbox.hub else { return };
        self.update.try_iter().for_each(|update| _ = member.handle(inbox.clock.now(), rooms, update));
        while inbox.has_time_for_handshake()
            && let Some((from, hello)) =
                inbox.hub.member.as_mut().and_then(|it| it.requests.ready.pop_front())
        {
            inbox.packet(from, &hello);
        }
    }

    fn flush(&mut self, inbox: &mut Inbox<'_>) {
        let (now, Hub { member: Some(member), rooms, .. }) = (inbox.clock.now(), &mut *inbox.hub) else {
            return;
        };
        if now >= member.next_sweep {
            self.shared.status().load = rooms.load();
        }
        member.advance(now, rooms);
        member
            .requests
            .outgoing
            .drain(..)
            .for_each(|task| _ = self.jobs.send((task, std::time::Instant::now())));
        self.due = if member.requests.ready.is_empty() { member.next_sweep } else { now };
    }

    fn next_deadline(&self) -> Instant {
        self.due
    }

    fn drain(&mut self, now: Instant, hub: &mut Hub) -> bool {
        hub.member.as_mut().is_some_and(|member| !member.drain(now, &mut hub.rooms, self.drain_timeout))
    }

    fn wind_down(&mut self) -> bool {
        self.shared.status().is_stopped = true;
        self.shared.stop.notify_all();
        false
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.wind_down();
        self.lease_thread.take().map(JoinHandle::join);
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link").field("node", &self.shared.registry.own).finish_non_exhaustive()
    }
}

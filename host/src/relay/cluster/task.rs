//! What a node asks of etcd, and what comes back.

use std::collections::HashMap;
use std::sync::Arc;

use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};

use crate::relay::nodes::{Lease, Node, NodeId};
use crate::relay::queue::Queue;
use crate::relay::room::{Occupancy, RoomSpec};

/// Past the room's timeout, how long a lost node's room keeps its name. Its last players have given up by then.
const GRACE: Duration = Duration::from_secs(10);
/// The same for a room without players.
const EMPTY_GRACE: Duration = Duration::from_secs(2);

/// What a task is about. Each has one at a time, so that they need no order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::relay) enum Subject {
    Room(Arc<str>),
    Queue(Queue),
    /// A client's request for the list of rooms.
    List(Address, u32),
}

/// A room as etcd has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::relay) struct Record {
    pub spec: RoomSpec,
    pub occupancy: Occupancy,
    /// Tells it from other rooms that have had its name.
    pub instance: u64,
    /// Counts its moves.
    pub term: u16,
}

/// Who has a room.
#[derive(Clone, Debug)]
pub(in crate::relay) enum Holder {
    ThisNode,
    Node(Node),
    /// Its node has drained, and has left it in etcd for whichever is asked first.
    Nobody,
    /// Its node has no lease. The `heir` gathers its players.
    Lost {
        node: Option<Node>,
        heir: Option<Node>,
    },
}

pub(in crate::relay) enum Task {
    Look(Arc<str>),
    /// Makes the room this node's, unless there is one of its name.
    Create(Record),
    /// Makes a room that nobody has this node's, and fetches it.
    Import(Arc<str>),
    /// Makes this node the heir of a lost node's room, unless another is.
    Stand(Record),
    /// Makes the room this node's, if it is the heir and the room's node still has no lease.
    Claim(Record),
    /// Brings the record up to date, if the room is still this node's.
    Publish(Record),
    /// Leaves the room and its export for the next node.
    Export(Record, Vec<u8>),
    /// Deletes the record of this instance, if it is this node's or, `is_lost`, that of a node without a lease.
    Delete {
        name: Arc<str>,
        instance: u64,
        is_lost: bool,
    },
    /// Says how many seats the emptiest of the queue's rooms here has open.
    Offer {
        queue: Queue,
        open: u8,
    },
    /// The same, and finds another node with `wanted` seats open. If there is none, it creates the `room`.
    Seek {
        queue: Queue,
        open: u8,
        wanted: u8,
        room: Option<Record>,
    },
    List {
        asker: (Address, u32),
        after: Option<String>,
    },
}

impl Task {
    pub fn subject(&self) -> Subject {
        match self {
            Self::Look(name) | Self::Import(name) | Self::Delete { name, .. } => Subject::Room(name.clone()),
            Self::Create(it)
            | Self::Stand(it)
            | Self::Claim(it)
            | Self::Publish(it)
            | Self::Export(it, _) => Subject::Room(it.spec.name.clone()),
            Self::Offer { queue, .. } | Self::Seek { queue, .. } => Subject::Queue(*queue),
            Self::List { asker: (address, id), .. } => Subject::List(*address, *id),
        }
    }
}

#[derive(Clone, Debug)]
pub(in crate::relay) struct Page {
    pub records: Vec<Record>,
    pub has_more: bool,
}

/// How things stand after a task.
#[derive(Clone, Debug)]
pub(in crate::relay) enum Answer {
    /// There is no such room, or no open one.
    Nothing,
    Room(Record, Holder),
    /// The task has made the room this node's, so that it may be begun here.
    Created(Record),
    Imported(Record, Vec<u8>),
    /// That node has an open room.
    Open(Node),
    Page(Page),
    /// etcd did not answer in time. The task may have been done all the same.
    Failed,
}

/// What calls to a node without a lease have shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::relay) enum Liveness {
    /// It is only cut off from etcd.
    Answering,
    Silent {
        since: Instant,
    },
    /// Its port is closed, or is another node's.
    Dead {
        since: Instant,
    },
}

impl Liveness {
    /// Whether nobody can be playing in that node's room, or be about to bring it.
    pub fn has_given_up(self, now: Instant, record: &Record) -> bool {
        let is_empty = record.occupancy.players == 0;
        match self {
            Self::Answering => false,
            Self::Dead { .. } if is_empty => true,
            Self::Silent { since } | Self::Dead { since } => {
                now - since > if is_empty { EMPTY_GRACE } else { record.spec.rules().timeout + GRACE }
            }
        }
    }
}

pub(in crate::relay) enum Update {
    Lease(Lease),
    /// Why the lease could not be renewed.
    Trouble(String),
    /// The other nodes as they were no earlier than `at`, and those without a lease that have been called.
    Nodes {
        at: Instant,
        others: Vec<Node>,
        lost: HashMap<NodeId, Liveness>,
    },
    Done(Box<Task>, Answer),
}

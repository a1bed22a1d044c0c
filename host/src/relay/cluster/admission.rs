//! Decides on a hello: its room is here, is elsewhere, or is to be made or taken over.

use std::collections::HashMap;

use tickwire::auth::{Digest, Key};
use tickwire::frame_sync::cluster::{ClusterRoom, Phase};
use tickwire::frame_sync::{Applicant, Mode, Refusal, Relay};
use tickwire::net::PrivateKey;
use tickwire::time::{Duration, Instant};

use super::requests::Requests;
use super::task::{Answer, Holder, Liveness, Record, Subject, Task};
use crate::relay::denial::Denial;
use crate::relay::event::Limit;
use crate::relay::nodes::{Node, NodeId};
use crate::relay::queue::Queue;
use crate::relay::room::{Occupancy, Placement, Progress, Room, RoomSpec};
use crate::relay::rooms::{Found, Rooms, no_creator};
use crate::relay::routes::RoomId;

/// etcd chooses a new leader within this time, so clients are refused only after it.
const ELECTION: Duration = Duration::from_secs(3);
/// Players bring a lost node's room within this time. A newcomer who has waited longer is refused.
const RECOVERY: Duration = Duration::from_secs(6);

/// With a subject, the hello has no answer yet, and waits for etcd's on that.
pub(super) type Outcome = Result<Option<Subject>, Denial>;

/// A room's own secret, which every node can work out, and etcd cannot.
pub(super) fn room_key(private_key: &PrivateKey, instance: u64) -> Key {
    Key::from_bytes(
        Digest::of(&[&b"tickwire room"[..], &private_key.to_bytes(), &instance.to_le_bytes()].concat()).0,
    )
}

/// A room that the task of `record` has made this node's, under lease `epoch`, or whose players it gathers.
pub(super) fn placement(cluster: ClusterRoom, record: &Record, epoch: u64) -> Placement {
    let Record { instance, term, occupancy, .. } = *record;
    Placement { cluster, instance, term, epoch, published: Some(occupancy), was_handed: false }
}

/// Whether hellos for the room end here, and not at some other node.
pub(super) fn is_here(room: &Room, is_migrant: bool) -> bool {
    match room.phase() {
        Phase::TakingOver | Phase::Hosting => true,
        Phase::Gathering | Phase::Elected => is_migrant,
        Phase::Exported | Phase::Gone => false,
    }
}

/// Whether etcd is worth asking.
pub(super) fn can_ask(now: Instant, rooms: &Rooms, requests: &Requests) -> bool {
    !requests.is_full() && rooms.nodes.as_ref().is_some_and(|nodes| now < nodes.lease.until + ELECTION)
}

pub(super) fn epoch(rooms: &Rooms) -> u64 {
    rooms.nodes.as_ref().map_or(0, |nodes| nodes.lease.epoch)
}

/// How many seats the emptiest of a queue's rooms here has open.
pub(super) fn open_seats(rooms: &Rooms, queue: Queue) -> u8 {
    rooms.open_rooms(queue).map(|(_, open)| open).max().unwrap_or(0)
}

/// One hello, and all that the decision needs.
pub(super) struct Admission<'a> {
    pub now: Instant,
    pub applicant: &'a Applicant<'a>,
    pub rooms: &'a mut Rooms,
    pub requests: &'a mut Requests,
    pub lost: &'a HashMap<NodeId, Liveness>,
    pub private_key: &'a PrivateKey,
}

impl Admission<'_> {
    pub fn decide(mut self) -> Outcome {
        let (applicant, found) = (self.applicant, self.rooms.find(self.now, self.applicant)?);
        let room = if let Found::Room(id) = found { self.rooms.get(id) } else { None };
        if let Found::AddressInUse = found {
            Ok(None)
        } else if let Some(room) = room.filter(|room| is_here(room, applicant.is_migrant())) {
            let must_wait =
                !applicant.is_returning() && room.is_in_doubt(self.now, self.rooms.nodes.as_ref());
            if must_wait { Ok(None) } else { self.enter(room.id) }
        } else if let Some(queue) = Queue::of(applicant)? {
            self.find_match(queue)
        } else {
            self.find_room()
        }
    }

    fn ask(&mut self, task: Task) -> Outcome {
        can_ask(self.now, self.rooms, self.requests).then_some(()).ok_or(Refusal::Unavailable)?;
        let subject = task.subject();
        self.requests.start(task, epoch(self.rooms), false);
        Ok(Some(subject))
    }

    fn redirect(&mut self, node: &Node) -> Outcome {
        let (applicant, own) = (self.applicant, self.rooms.nodes.as_ref().map(|nodes| &nodes.own));
        if own.is_some_and(|own| own.id != node.id && own.shares_address(node)) {
            // That was this node before a restart, and its lease is about to end.
            return Ok(None);
        }
        let (to, address) =
            (applicant.address(), node.address_for(applicant.address()).ok_or(Refusal::Elsewhere)?);
        let is_sent = self.rooms.outbox.push(|buffer| Some((to, applicant.redirect(address, buffer)?)));
        self.rooms.outbox.counters.redirects += u64::from(is_sent);
        if is_sent { Ok(None) } else { Err(Refusal::Elsewhere.into()) }
    }

    fn enter(&mut self, id: RoomId) -> Outcome {
        if self.applicant.is_enquiry() {
            let own = self.rooms.nodes.as_ref().ok_or(Refusal::Other)?.own.clone();
            return self.redirect(&own);
        }
        self.rooms.enter(self.now, id, self.applicant)?;
        let subject = self.rooms.get(id).map(|room| Subject::Room(room.spec.name.clone()));
        match self.rooms.get(id).and_then(|room| Some((room.phase(), record_of(room)?))) {
            Some((Phase::Elected, record)) => self.ask(Task::Claim(record)),
            Some((Phase::Gathering, _)) => Ok(subject),
            _ => Ok(None),
        }
    }

    /// The node that should have the room instead of this one. A new room goes to an emptier one, and any other only if it
    /// must, since its players are waiting.
    fn place(&self, spec: &RoomSpec, is_new: bool) -> Result<Option<Node>, Denial> {
        let (rooms, client) = (&*self.rooms, self.applicant.address());
        let fits = match rooms.check(if is_new { client } else { no_creator() }, spec.rules()) {
            _ if rooms.is_draining => Err(Refusal::Unavailable.into()),
            Err(denial) if !matches!(denial.1, Some(Limit::Rooms | Limit::Memory | Limit::SystemMemory)) => {
                return Err(denial);
            }
            Ok(()) if !is_new => return Ok(None),
            fits => fits,
        };
        let (room, own) = ((self.applicant.room_name(), rooms.room_bytes(spec.rules())), rooms.load());
        let nodes = rooms.nodes.as_ref().filter(|_| self.applicant.follows_cluster());
        match nodes.and_then(|nodes| {
            nodes.emptier(room, client, Some(own).filter(|own| fits.is_ok() && own.takes(room.1)))
        }) {
            Some(node) => Ok(Some(node.clone())),
            None => fits.map(|()| None),
        }
    }

    fn new_record(&self) -> Result<Record, Refusal> {
        let (spec, instance) = (RoomSpec::of(self.applicant)?, getrandom::u64().map_err(|_| Refusal::Other)?);
        let progress = if spec.rules().mode == Mode::Match { Progress::Lobby } else { Progress::Playing };
        Ok(Record {
            spec,
            occupancy: Occupancy { players: self.applicant.seats(), spectators: 0, progress },
            instance,
            term: 0,
        })
    }

    /// Begins the room that etcd has made this node's, perhaps for another applicant.
    fn create(&mut self, subject: &Subject, record: &Record) -> Outcome {
        let (now, key) = (self.now, room_key(self.private_key, record.instance));
        let mut spec = RoomSpec::of(self.applicant)?;
        spec.name = record.spec.name.clone();
        let published = Some(record.occupancy).filter(|_| spec == record.spec);
        let epoch = epoch(self.rooms);
        let begin = |relay: &mut Relay<'_>| {
            Some(Placement { published, ..placement(ClusterRoom::open(relay, now, key)?, record, epoch) })
        };
        if self.rooms.named(&spec.name).is_some() || self.rooms.create(now, self.applicant, spec, begin)? {
            self.requests.forget(subject);
        }
        Ok(None)
    }

    fn find_match(&mut self, queue: Queue) -> Outcome {
        let (subject, record) = (Subject::Queue(queue), self.new_record()?);
        let place = self.place(&record.spec, true);
        match (self.requests.answer(self.now, &subject).cloned(), place) {
            (Some(Answer::Failed), _) => Err(Refusal::Unavailable.into()),
            (Some(Answer::Created(record)), _) => self.create(&subject, &record),
            (Some(Answer::Open(node)), _) | (Some(Answer::Nothing), Ok(Some(node))) => self.redirect(&node),
            (Some(Answer::Nothing), Err(denial)) => Err(denial),
            (_, place) => {
                let (open, wanted) = (open_seats(self.rooms, queue), self.applicant.seats());
                self.ask(Task::Seek {
                    queue,
                    open,
                    wanted,
                    room: matches!(place, Ok(None)).then_some(record),
                })
            }
        }
    }

    fn find_room(&mut self) -> Outcome {
        let (applicant, name) = (self.applicant, self.applicant.room_name());
        let (subject, may_create) =
            (Subject::Room(name.into()), applicant.seats() > 0 && !applicant.is_returning());
        // One that is still gathering or leaving holds the name here.
        let is_name_free = self.rooms.named(name).is_none();
        match self.requests.answer(self.now, &subject).cloned() {
            Some(Answer::Failed) => Err(Refusal::Unavailable.into()),
            Some(Answer::Nothing | Answer::Created(_)) if !may_create => Err(Refusal::NoSuchRoom.into()),
            Some(Answer::Created(record)) => self.create(&subject, &record),
            Some(Answer::Nothing) => {
                let record = self.new_record()?;
                match self.place(&record.spec, true)? {
                    Some(node) => self.redirect(&node),
                    None if is_name_free => self.ask(Task::Create(record)),
                    None => Ok(None),
                }
            }
            Some(Answer::Room(_, Holder::Node(node))) => self.redirect(&node),
            Some(Answer::Room(_, Holder::Nobody | Holder::ThisNode)) if applicant.is_enquiry() => {
                Err(Refusal::Expired.into())
            }
            Some(Answer::Room(record, Holder::Nobody)) => match self.place(&record.spec, false)? {
                Some(node) => self.redirect(&node),
                None if is_name_free => self.ask(Task::Import(name.into())),
                None => Ok(None),
            },
            // A takeover here has failed, or the room has closed and its record is about to go.
            Some(Answer::Room(record, Holder::ThisNode)) if applicant.is_migrant() => {
                self.gather(&record, true)
            }
            Some(Answer::Room(_, Holder::ThisNode)) => Ok(None),
            Some(Answer::Room(record, Holder::Lost { node, heir })) if applicant.is_migrant() => {
                self.recover(record, self.liveness(node.as_ref()), heir)
            }
            Some(Answer::Room(record, Holder::Lost { node, .. })) => self.await_recovery(record, node),
            _ => self.ask(Task::Look(name.into())),
        }
    }

    /// `None` until it has been called. A node that etcd has forgotten has long been gone.
    fn liveness(&self, node: Option<&Node>) -> Option<Liveness> {
        node.map_or(Some(Liveness::Dead { since: Instant::ZERO }), |node| self.lost.get(&node.id).copied())
    }

    /// All of a lost node's players must gather at one heir.
    fn recover(&mut self, record: Record, liveness: Option<Liveness>, heir: Option<Node>) -> Outcome {
        let own = self.rooms.nodes.as_ref().map(|nodes| nodes.own.id);
        match heir.filter(|heir| !heir.load.is_draining) {
            Some(heir) if Some(heir.id) != own => self.redirect(&heir),
            Some(_) if !self.rooms.is_draining => {
                self.gather(&record, matches!(liveness, Some(Liveness::Dead { .. })))
            }
            _ => match self.place(&record.spec, false)? {
                Some(node) => self.redirect(&node),
                None => self.ask(Task::Stand(record)),
            },
        }
    }

    fn gather(&mut self, record: &Record, is_last_node_dead: bool) -> Outcome {
        let (now, applicant, key) = (self.now, self.applicant, room_key(self.private_key, record.instance));
        if self.rooms.named(&record.spec.name).is_some() {
            return Ok(None);
        }
        let begin = |relay: &mut Relay<'_>| {
            let mut cluster = ClusterRoom::gather(relay, now, key, applicant)?;
            cluster.is_last_node_dead = is_last_node_dead;
            Some(placement(cluster, record, 0))
        };
        // Without the room from this player, it waits for another who has it.
        self.rooms.adopt(now, record.spec.clone(), begin).map_or(Ok(None), |id| self.enter(id))
    }

    /// A newcomer must not make a second room while the first may be in play.
    fn await_recovery(&mut self, record: Record, node: Option<Node>) -> Outcome {
        match (self.liveness(node.as_ref()), node) {
            (Some(Liveness::Answering), Some(node)) => self.redirect(&node),
            (Some(liveness), node) if node.is_none() || liveness.has_given_up(self.now, &record) => {
                self.ask(Task::Delete { name: record.spec.name, instance: record.instance, is_lost: true })
            }
            (Some(Liveness::Silent { since } | Liveness::Dead { since }), _)
                if self.now - since > RECOVERY =>
            {
                Err(Refusal::Unavailable.into())
            }
            _ => Ok(None),
        }
    }
}

/// What etcd should have for a room of this node.
pub(super) fn record_of(room: &Room) -> Option<Record> {
    let Placement { instance, term, published, .. } = *room.placement.as_ref()?;
    // A log that has stopped passes for a game that has ended.
    let occupancy = published.filter(|_| room.phase() == Phase::Exported).unwrap_or(room.occupancy());
    Some(Record { spec: room.spec.clone(), occupancy, instance, term })
}

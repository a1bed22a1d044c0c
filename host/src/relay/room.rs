//! One room of a hub: a relay, its members' addresses and its recording.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use tickwire::frame_sync::cluster::{ClusterRoom, Phase, read_rules, write_rules};
use tickwire::frame_sync::{
    Address, Admission, Applicant, Frame, MAX_PACKET_BYTES, PeerId, Refusal, Relay, RelayEvent, RoomConfig,
};
use tickwire::time::{Duration, Instant};

use super::event::{CloseReason, EventKind};
use super::nodes::Nodes;
use super::notices::Notices;
use super::outbox::Outbox;
use super::queue::{Queue, new_room_name};
use super::record_folder::RecordFolder;
use super::recording::Recording;
use super::routes::{LINGER, RoomId, Routes};

/// How long a room that has been handed over stays, to repeat that to clients who missed it.
const MOVED_LINGER: Duration = Duration::from_millis(500);
/// How often a suspended room looks whether it may go on.
const SUSPENDED_POLL: Duration = Duration::from_millis(100);
/// A room that has not run for so long was frozen. A player counts as heard for a second, which is well within the mute.
const FREEZE: Duration = Duration::from_secs(1);
const MUTE: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Lobby,
    Playing,
    Ended,
}

impl Progress {
    pub const NAMES: [&str; 3] = ["lobby", "playing", "ended"];
}

/// What the list of rooms says beside the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Occupancy {
    pub players: u8,
    pub spectators: u8,
    pub progress: Progress,
}

/// What a room is, whichever node has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct RoomSpec {
    pub name: Arc<str>,
    rules: Box<[u8]>,
    /// The quick match that made it.
    pub queue: Option<Queue>,
}

impl RoomSpec {
    /// That of the room which `applicant` would make.
    pub fn of(applicant: &Applicant<'_>) -> Result<Self, Refusal> {
        let name = new_room_name(applicant).map_err(|_| Refusal::Other)?;
        Self::new(name, &write_rules(&applicant.room()), Queue::of(applicant)?).ok_or(Refusal::Other)
    }

    pub fn new(name: Arc<str>, rules: &[u8], queue: Option<Queue>) -> Option<Self> {
        read_rules(rules).map(|_| Self { name, rules: rules.into(), queue })
    }

    pub fn rules(&self) -> RoomConfig<'_> {
        read_rules(&self.rules).expect("`new` has read them")
    }
}

/// A room's place on this node of a cluster.
pub(super) struct Placement {
    pub cluster: ClusterRoom,
    /// Tells the room from others that have had its name.
    pub instance: u64,
    pub term: u16,
    /// The lease under which etcd last said that the room is this node's.
    pub epoch: u64,
    /// What etcd has for the list.
    pub published: Option<Occupancy>,
    /// Whether it came from a node that drained.
    pub was_handed: bool,
}

pub(super) struct Room {
    pub spec: RoomSpec,
    pub relay: Relay<'static>,
    pub placement: Option<Placement>,
    pub notices: Notices,
    pub memory_bytes: usize,
    /// Whose quota it counts against.
    pub creator: Address,
    /// Whether the next advance visits it.
    pub is_awake: bool,
    /// The time of its live entry in the deadline heap.
    pub due: Instant,
    pub id: RoomId,
    pub last_leave: Instant,
    /// It has been in play here, and the host has been told.
    pub is_announced: bool,
    advanced_at: Instant,
    muted_until: Instant,
    /// The relay forgets an address before it reports the leave.
    members: HashMap<PeerId, Address>,
    recording: Option<Recording>,
}

impl Room {
    pub fn new(
        now: Instant,
        (id, spec): (RoomId, RoomSpec),
        (relay, placement): (Relay<'static>, Option<Placement>),
        (creator, memory_bytes): (Address, usize),
    ) -> Self {
        Self {
            spec,
            relay,
            placement,
            notices: Notices::default(),
            memory_bytes,
            creator,
            is_awake: false,
            due: Instant::MAX,
            id,
            members: HashMap::new(),
            last_leave: Instant::ZERO,
            is_announced: false,
            advanced_at: now,
            muted_until: now,
            recording: None,
        }
    }

    /// Begins the recording, and reports that the room has been made, or else has come from another node.
    pub fn announce(&mut self, is_new: bool, folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        let (rules, name) = (self.spec.rules(), &self.spec.name);
        let file =
            folder.map(|folder| self.recording.insert(Recording::new(&rules)?).create_file(folder, name));
        let (RoomConfig { game_id, mode, tick_hz, seats, .. }, tick_rate) = (rules, rules.tick_rate());
        let (memory_bytes, frame) = (self.memory_bytes, self.relay.frame());
        let was_handed = self.placement.as_ref().is_some_and(|placement| placement.was_handed);
        self.report_with_file(file, outbox, |recording| match is_new {
            true => EventKind::Opened { game_id, mode, tick_hz, tick_rate, seats, memory_bytes, recording },
            false => EventKind::TookOver { was_handed, frame, recording },
        });
        self.is_announced = true;
    }

    /// Reports an event that names a new recording, and then the reason if that could not be made.
    fn report_with_file(
        &self,
        file: Option<io::Result<PathBuf>>,
        outbox: &mut Outbox,
        event: impl FnOnce(Option<PathBuf>) -> EventKind,
    ) {
        let file = file.transpose();
        outbox.report(&self.spec.name, event(file.as_ref().ok().cloned().flatten()));
        if let Err(error) = file {
            outbox.report(&self.spec.name, EventKind::RecordingFailed(error));
        }
    }

    pub fn wake(&mut self, awake: &mut Vec<RoomId>) {
        if !std::mem::replace(&mut self.is_awake, true) {
            awake.push(self.id);
        }
    }

    pub fn connections(&self) -> usize {
        self.members.len()
    }

    pub fn phase(&self) -> Phase {
        self.placement.as_ref().map_or(Phase::Hosting, |placement| placement.cluster.phase(&self.relay))
    }

    pub fn occupancy(&self) -> Occupancy {
        let progress = match (self.relay.is_over(), self.relay.is_started()) {
            (true, _) => Progress::Ended,
            (false, true) => Progress::Playing,
            (false, false) => Progress::Lobby,
        };
        let players = self.relay.peers().map(|peer| peer.seats.len()).sum();
        Occupancy {
            players,
            spectators: self.relay.peers().filter(|peer| peer.seats.is_empty()).count() as u8,
            progress,
        }
    }

    /// How many seats a quick match could fill.
    pub fn open_seats(&self) -> u8 {
        if self.is_spent() { 0 } else { self.relay.open_seats(self.spec.rules().settings) }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.phase() == Phase::Hosting
    }

    /// Whether it holds nothing that anyone could come back to.
    pub fn is_spent(&self) -> bool {
        let is_lost =
            || self.placement.as_ref().is_some_and(|placement| placement.cluster.is_lost(&self.relay));
        self.is_empty() && (self.relay.is_over() || self.relay.frame() == Frame(0) || is_lost())
    }

    /// Its placement, if the node's lease may have ended since etcd last said that the room is here.
    fn unsure_placement(&self, now: Instant, nodes: Option<&Nodes>) -> Option<&Placement> {
        self.placement.as_ref().filter(|placement| {
            nodes.is_some_and(|it| !it.is_leased(now) || placement.epoch != it.lease.epoch)
        })
    }

    /// Another node can take a room only with this one's lease gone and most of the players. While both may be so, the room
    /// stands still, or those who are left would play a second game.
    pub fn is_suspended(&self, now: Instant, nodes: Option<&Nodes>) -> bool {
        self.unsure_placement(now, nodes)
            .is_some_and(|placement| placement.cluster.has_lost_majority(&self.relay))
    }

    /// A node that was frozen wakes to old packets from players who may have left since. Until those no longer count as
    /// heard, the room says nothing.
    fn is_muted(&self, now: Instant, nodes: Option<&Nodes>) -> bool {
        self.unsure_placement(now, nodes).is_some()
            && (now - self.advanced_at > FREEZE || now < self.muted_until)
    }

    /// Whether another node may have the room, so that a newcomer must not enter here.
    pub fn is_in_doubt(&self, now: Instant, nodes: Option<&Nodes>) -> bool {
        self.is_suspended(now, nodes) || self.is_muted(now, nodes)
    }

    pub fn admit(
        &mut self,
        now: Instant,
        applicant: &Applicant<'_>,
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) -> Result<(), Refusal> {
        match &mut self.placement {
            Some(placement) => placement.cluster.admit(&mut self.relay, now, applicant, screen),
            None => self.relay.admit(now, applicant, screen),
        }
    }

    /// Why it is time to close, if it is.
    pub fn close_reason(&self, now: Instant, idle: Duration) -> Option<CloseReason> {
        let empty_for = now - self.last_leave;
        if self.phase() == Phase::Gone {
            (empty_for >= MOVED_LINGER || !self.is_announced).then_some(CloseReason::Moved)
        } else if !self.is_empty() || empty_for < LINGER {
            None
        } else if self.is_spent() {
            Some(CloseReason::Finished)
        } else {
            (empty_for >= idle).then_some(CloseReason::Idle)
        }
    }

    /// Passes on the relay's events. It keeps only a few, so this must follow every call that can make one.
    pub fn take_events(
        &mut self,
        now: Instant,
        routes: &mut Routes,
        mut folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) {
        while let Some(event) = self.relay.poll_event() {
            if let RelayEvent::Admitted { .. } | RelayEvent::Returned { .. } | RelayEvent::Joined { .. } =
                event
            {
                self.notices.hurry();
            }
            let address = match event {
                RelayEvent::Admitted { peer, .. } | RelayEvent::Returned { peer, .. } => {
                    self.arrive(now, peer, routes)
                }
                RelayEvent::Left { peer, .. } => self.depart(now, peer, routes),
                RelayEvent::Joined { peer, .. }
                | RelayEvent::BadSnapshot { peer, .. }
                | RelayEvent::Adopted { peer, .. } => self.members.get(&peer).copied(),
                RelayEvent::Rematch => {
                    self.begin_rematch(folder.as_deref_mut(), outbox);
                    continue;
                }
                _ => None,
            };
            outbox.report(&self.spec.name, EventKind::Relay { event, address });
        }
    }

    fn arrive(&mut self, now: Instant, peer: PeerId, routes: &mut Routes) -> Option<Address> {
        let address = self.relay.peers().find(|it| it.id == peer)?.address;
        if let Some(former) = self.members.insert(peer, address) {
            routes.depart(now, former, self.id);
        }
        routes.arrive(address, self.id);
        Some(address)
    }

    fn depart(&mut self, now: Instant, peer: PeerId, routes: &mut Routes) -> Option<Address> {
        let address = self.members.remove(&peer)?;
        routes.depart(now, address, self.id);
        self.last_leave = now;
        Some(address)
    }

    /// A room that moves drops connections without an event.
    fn forget_closed(&mut self, now: Instant, routes: &mut Routes) {
        let is_closed = |id: &PeerId| self.relay.peers().all(|peer| peer.id != *id);
        for peer in self.members.keys().copied().filter(is_closed).collect::<Vec<_>>() {
            self.depart(now, peer, routes);
        }
    }

    /// Lets time pass, queues the relay's packets, and records what it has confirmed. Gives when it is due again.
    pub fn advance(
        &mut self,
        now: Instant,
        (routes, nodes): (&mut Routes, Option<&Nodes>),
        mut folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) -> Instant {
        if now - std::mem::replace(&mut self.advanced_at, now) > FREEZE {
            self.muted_until = now + MUTE;
        }
        if self.is_suspended(now, nodes) {
            // Those who come back still get their accepts.
            self.notify(now, nodes, outbox);
            outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
            return now + SUSPENDED_POLL;
        } else if self.relay.is_over() {
            // A rematch discards the log.
            self.record(folder.as_deref_mut(), outbox);
        }
        match &mut self.placement {
            Some(placement) => placement.cluster.advance(&mut self.relay, now),
            None => self.relay.advance(now),
        }
        self.take_events(now, routes, folder.as_deref_mut(), outbox);
        match self.phase() {
            Phase::Hosting if !self.is_announced => {
                self.forget_closed(now, routes);
                self.announce(false, folder.as_deref_mut(), outbox);
                self.last_leave = now;
            }
            Phase::Gone => self.forget_closed(now, routes),
            _ => {}
        }
        if self.is_muted(now, nodes) && self.phase() == Phase::Hosting {
            while self.relay.poll_transmit(now, &mut [0; MAX_PACKET_BYTES]).is_some() {}
        } else {
            self.notify(now, nodes, outbox);
            outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
        }
        self.record(folder, outbox);
        self.relay.next_deadline()
    }

    /// Tells the clients the room's name and the other nodes, if that is due.
    fn notify(&mut self, now: Instant, nodes: Option<&Nodes>, outbox: &mut Outbox) {
        let Self { spec: RoomSpec { name, queue, .. }, relay, placement, members, notices, .. } = self;
        if (placement.is_some() || queue.is_some()) && notices.take_due(now) {
            for (&peer, &address) in &*members {
                let nodes = nodes.map(|nodes| nodes.known_to(name, address)).unwrap_or_default();
                let cluster = placement.as_ref().map(|placement| &placement.cluster);
                outbox
                    .push(|buffer| ClusterRoom::write_notice((relay, cluster), peer, (name, nodes), buffer));
            }
        }
    }

    fn record(&mut self, folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        if let (Some(recording), Some(folder)) = (&mut self.recording, folder)
            && let Err(error) = recording.follow(&self.relay, folder)
        {
            outbox.report(&self.spec.name, EventKind::RecordingFailed(error));
        }
    }

    fn close_file(&mut self, folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        if let (Some(recording), Some(folder)) = (&mut self.recording, folder)
            && let Err(error) = recording.close_file(folder)
        {
            outbox.report(&self.spec.name, EventKind::RecordingFailed(error));
        }
    }

    fn begin_rematch(&mut self, mut folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        self.close_file(folder.as_deref_mut(), outbox);
        let file =
            self.recording.as_mut().zip(folder).map(|(it, folder)| it.create_file(folder, &self.spec.name));
        self.report_with_file(file, outbox, |recording| EventKind::Rematch { recording });
    }

    pub fn close(
        mut self,
        now: Instant,
        (reason, routes): (CloseReason, &mut Routes),
        mut folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) {
        outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
        // A relay that has shut down passes for one whose game has ended, so the recording catches up first.
        self.record(folder.as_deref_mut(), outbox);
        self.close_file(folder, outbox);
        match &mut self.placement {
            Some(placement) => placement.cluster.resign(&mut self.relay),
            None => self.relay.shut_down(),
        }
        outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
        self.forget_closed(now, routes);
        if self.is_announced {
            outbox.report(&self.spec.name, EventKind::Closed(reason));
        }
    }
}

//! One room of a hub: a relay, its members' addresses and its recording.

use std::collections::HashMap;
use std::sync::Arc;

use tickwire::frame_sync::{Address, Applicant, Frame, Mode, PeerId, Relay, RelayEvent, RoomConfig};
use tickwire::time::{Duration, Instant};

use super::event::{CloseReason, EventKind};
use super::outbox::Outbox;
use super::record_folder::RecordFolder;
use super::recording::Recording;
use super::routes::{FAREWELL, RoomId, Routes};

pub(super) struct Room {
    pub name: Arc<str>,
    pub relay: Relay<'static>,
    pub game_id: u32,
    pub mode: Mode,
    pub tick_hz: u8,
    pub seats: u8,
    pub is_started: bool,
    pub memory_bytes: usize,
    /// Whose quota it counts against.
    pub creator: Address,
    /// Whether the next advance visits it.
    pub is_awake: bool,
    /// The time of its live entry in the deadline heap.
    pub due: Instant,
    pub id: RoomId,
    pub last_leave: Instant,
    /// The relay forgets an address before it reports the leave.
    members: HashMap<PeerId, Address>,
    recording: Option<Recording>,
}

impl Room {
    pub fn open(
        id: RoomId,
        creator: &Applicant<'_>,
        relay: Relay<'static>,
        memory_bytes: usize,
        folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) -> Self {
        let (name, rules) = (Arc::<str>::from(creator.room_name()), &creator.room());
        let (recording, failure) = match folder.map(|folder| Recording::create(folder, &name, rules)) {
            Some(Ok(recording)) => (Some(recording), None),
            Some(Err(error)) => (None, Some(error)),
            None => (None, None),
        };
        let &RoomConfig { game_id, mode, tick_hz, seats, .. } = rules;
        let opened = EventKind::Opened {
            game_id,
            mode,
            tick_hz,
            seats,
            memory_bytes,
            recording: recording.as_ref().map(|recording| recording.path().to_owned()),
        };
        outbox.report(&name, opened);
        if let Some(error) = failure {
            outbox.report(&name, EventKind::RecordingFailed(error));
        }
        Self {
            name,
            relay,
            game_id,
            mode,
            tick_hz,
            seats,
            is_started: mode == Mode::Arena,
            memory_bytes,
            creator: creator.address(),
            is_awake: false,
            due: Instant::MAX,
            id,
            members: HashMap::new(),
            last_leave: Instant::ZERO,
            recording,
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

    /// Whether it holds nothing that anyone could come back to.
    pub fn is_spent(&self) -> bool {
        self.members.is_empty() && (self.relay.is_over() || self.relay.frame() == Frame(0))
    }

    /// Why it is time to close, if it is.
    pub fn close_reason(&self, now: Instant, idle: Duration) -> Option<CloseReason> {
        let empty_for = now - self.last_leave;
        if !self.members.is_empty() || empty_for < FAREWELL {
            None
        } else if self.is_spent() {
            Some(CloseReason::Finished)
        } else {
            (empty_for >= idle).then_some(CloseReason::Idle)
        }
    }

    /// Passes on the relay's events. It keeps only a few, so this must follow every call that can make one.
    pub fn take_events(&mut self, now: Instant, routes: &mut Routes, outbox: &mut Outbox) {
        while let Some(event) = self.relay.poll_event() {
            self.is_started |= matches!(event, RelayEvent::Started);
            let address = match event {
                RelayEvent::Admitted { peer, .. } | RelayEvent::Returned { peer, .. } => {
                    self.arrive(now, peer, routes)
                }
                RelayEvent::Left { peer, .. } => self.depart(now, peer, routes),
                RelayEvent::Joined { peer, .. }
                | RelayEvent::BadSnapshot { peer, .. }
                | RelayEvent::Adopted { peer, .. } => self.members.get(&peer).copied(),
                _ => None,
            };
            outbox.report(&self.name, EventKind::Relay { event, address });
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

    /// Queues the relay's packets, and records what it has confirmed.
    pub fn flush(&mut self, now: Instant, folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
        if let (Some(recording), Some(folder)) = (&mut self.recording, folder)
            && let Err(error) = recording.follow(&self.relay, folder)
        {
            self.recording = None;
            outbox.report(&self.name, EventKind::RecordingFailed(error));
        }
    }

    pub fn close(
        mut self,
        now: Instant,
        reason: CloseReason,
        mut folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) {
        // A relay that has shut down passes for one whose game has ended, so the recording catches up first.
        self.flush(now, folder.as_deref_mut(), outbox);
        if let (Some(recording), Some(folder)) = (self.recording.take(), folder)
            && let Err(error) = recording.close(folder)
        {
            outbox.report(&self.name, EventKind::RecordingFailed(error));
        }
        self.relay.shut_down();
        self.flush(now, None, outbox);
        outbox.report(&self.name, EventKind::Closed(reason));
    }
}

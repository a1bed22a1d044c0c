//! One room of a hub: a relay, its members' addresses and its recording.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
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
    pub tick_fraction: u16,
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
        let &RoomConfig { game_id, mode, tick_hz, tick_fraction, seats, .. } = rules;
        let mut room = Self {
            name,
            relay,
            game_id,
            mode,
            tick_hz,
            tick_fraction,
            seats,
            is_started: mode == Mode::Arena,
            memory_bytes,
            creator: creator.address(),
            is_awake: false,
            due: Instant::MAX,
            id,
            members: HashMap::new(),
            last_leave: Instant::ZERO,
            recording: None,
        };
        let file = folder
            .map(|folder| room.recording.insert(Recording::new(rules)?).create_file(folder, &room.name));
        let tick_rate = rules.tick_rate();
        room.report_with_file(file, outbox, |recording| EventKind::Opened {
            game_id,
            mode,
            tick_hz,
            tick_rate,
            seats,
            memory_bytes,
            recording,
        });
        room
    }

    /// Reports an event that names a new recording, and then the reason if that could not be made.
    fn report_with_file(
        &self,
        file: Option<io::Result<PathBuf>>,
        outbox: &mut Outbox,
        event: impl FnOnce(Option<PathBuf>) -> EventKind,
    ) {
        let file = file.transpose();
        outbox.report(&self.name, event(file.as_ref().ok().cloned().flatten()));
        if let Err(error) = file {
            outbox.report(&self.name, EventKind::RecordingFailed(error));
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
    pub fn take_events(
        &mut self,
        now: Instant,
        routes: &mut Routes,
        mut folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) {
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
                RelayEvent::Rematch => {
                    self.begin_rematch(folder.as_deref_mut(), outbox);
                    continue;
                }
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

    /// Lets time pass, queues the relay's packets, and records what it has confirmed.
    pub fn advance(
        &mut self,
        now: Instant,
        routes: &mut Routes,
        mut folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) {
        if self.relay.is_over() {
            // A rematch discards the log.
            self.record(folder.as_deref_mut(), outbox);
        }
        self.relay.advance(now);
        self.take_events(now, routes, folder.as_deref_mut(), outbox);
        outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
        self.record(folder, outbox);
    }

    fn record(&mut self, folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        if let (Some(recording), Some(folder)) = (&mut self.recording, folder)
            && let Err(error) = recording.follow(&self.relay, folder)
        {
            outbox.report(&self.name, EventKind::RecordingFailed(error));
        }
    }

    fn close_file(&mut self, folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        if let (Some(recording), Some(folder)) = (&mut self.recording, folder)
            && let Err(error) = recording.close_file(folder)
        {
            outbox.report(&self.name, EventKind::RecordingFailed(error));
        }
    }

    fn begin_rematch(&mut self, mut folder: Option<&mut RecordFolder>, outbox: &mut Outbox) {
        self.is_started = false;
        self.close_file(folder.as_deref_mut(), outbox);
        let file = self.recording.as_mut().zip(folder).map(|(it, folder)| it.create_file(folder, &self.name));
        self.report_with_file(file, outbox, |recording| EventKind::Rematch { recording });
    }

    pub fn close(
        mut self,
        now: Instant,
        reason: CloseReason,
        mut folder: Option<&mut RecordFolder>,
        outbox: &mut Outbox,
    ) {
        outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
        // A relay that has shut down passes for one whose game has ended, so the recording catches up first.
        self.record(folder.as_deref_mut(), outbox);
        self.close_file(folder, outbox);
        self.relay.shut_down();
        outbox.collect(|buffer| self.relay.poll_transmit(now, buffer));
        outbox.report(&self.name, EventKind::Closed(reason));
    }
}

//! A hub's rooms, as its gate sees them during one packet.

use std::cell::Cell;
use std::sync::Arc;

use tickwire::auth::Key;
use tickwire::frame_sync::cluster::Phase;
use tickwire::frame_sync::{self, Applicant, Refusal, Relay};
use tickwire::time::Instant;

use super::cluster::{Member, Subject};
use super::denial::Denial;
use super::event::Limit;
use super::rooms::Rooms;

pub(super) struct GateRooms<'a> {
    rooms: &'a mut Rooms,
    member: Option<&'a mut Member>,
    now: Instant,
    /// What the hello waits for etcd to say.
    pub awaited: Cell<Option<Subject>>,
    /// The limit behind the refusal that the gate is about to report.
    limit: Option<Limit>,
    /// Whether the packet completed a hello.
    pub has_hello: bool,
    /// The room that was asked for, and why the answer was no.
    pub refused: Option<(Arc<str>, Denial)>,
}

impl<'a> GateRooms<'a> {
    pub fn new(rooms: &'a mut Rooms, member: Option<&'a mut Member>, now: Instant) -> Self {
        Self { rooms, member, now, awaited: Cell::new(None), limit: None, has_hello: false, refused: None }
    }
}

impl frame_sync::Rooms for GateRooms<'_> {
    fn key(&self, _: &str) -> Option<Key> {
        self.rooms.config.key
    }

    fn relay(&self, name: &str) -> Option<&Relay<'_>> {
        self.rooms
            .named(name)
            .filter(|room| room.phase() == Phase::Hosting && !room.is_spent())
            .map(|room| &room.relay)
    }

    fn cluster_key(&self, name: &str) -> Option<Result<Key, Refusal>> {
        let Some(member) = &self.member else { return Some(Err(Refusal::NoSuchRoom)) };
        let key = member.room_key(self.now, self.rooms, name);
        self.awaited.set(key.is_none().then(|| Subject::Room(name.into())));
        key
    }

    fn admit(&mut self, applicant: &Applicant<'_>) -> Result<(), Refusal> {
        self.has_hello = true;
        let result = match &mut self.member {
            Some(member) => member.admit(self.now, self.rooms, applicant).map(|it| self.awaited.set(it)),
            None => self.rooms.admit(self.now, applicant),
        };
        result.map_err(|Denial(refusal, limit)| {
            self.limit = limit;
            refusal
        })
    }

    fn refused(&mut self, name: &str, refusal: Refusal) {
        self.has_hello = true;
        self.refused = Some((name.into(), Denial(refusal, self.limit)));
    }
}

//! The server of one room. It runs no game logic.
//!
//! `room` composes the parts: `connections`, `rounds`, `members`, `timings`, `log`, `course` and `checkpoints`.

mod admission;
mod ballots;
mod checkpoints;
mod config;
mod connections;
mod context;
mod course;
mod event;
mod introductions;
mod log;
mod members;
mod readers;
mod rematch;
mod requests;
mod room;
mod rounds;
mod seating;
mod snapshots;
mod store;
mod tap;
mod ties;
mod timings;
mod waiting;

pub use config::RelayConfig;
pub use event::{Peer, PeerId, RelayEvent};
pub use tap::Tap;

pub(super) use config::{HELLO_BYTES, check_gate};

use self::room::Room;
use super::applicant::Applicant;
use super::error::{CallError, ConfigError, LeaveReason, Refusal};
use super::frame::Frame;
use super::step::Command;
use crate::auth::Key;
use crate::mem::{Arena, total};
use crate::net::{
    self, Address, Admission, ENTROPY_BYTES, Gate, Host, MIN_PACKET_BYTES, Random, Returning, Traffic,
};
use crate::time::{Instant, MonotonicClock};

/// Puts the inputs of one room into one log, and keeps a snapshot for those who join late.
///
/// Each time round the host's loop:
///
/// 1. [`handle_packet`](Self::handle_packet) for every packet that has arrived;
/// 2. [`advance`](Self::advance);
/// 3. [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event) until `None`;
/// 4. sleep until a packet or [`next_deadline`](Self::next_deadline).
pub struct Relay<'m> {
    gate: Gate<'m>,
    room: Room<'m>,
    clock: MonotonicClock,
}

/// A room, as its own gate sees it.
struct Door<'a, 'm, S>(&'a mut Room<'m>, Option<S>);

impl<S: FnOnce(&Applicant<'_>) -> Admission> Host for Door<'_, '_, S> {
    fn key(&self, _: &str) -> Option<Key> {
        self.0.key
    }

    fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], net::Refusal> {
        self.0.connections.peers.secret(returning)
    }

    fn admit(&mut self, applicant: &net::Applicant<'_>) -> Result<(), net::Refusal> {
        Ok(self.0.admit(&Applicant::read(applicant)?, self.1.take().ok_or(Refusal::Other)?)?)
    }
}

impl RelayConfig<'_> {
    /// The size of the block that [`Relay::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[Gate::memory(&self.gate, HELLO_BYTES), Room::memory(self)])
    }
}

#[cfg(feature = "std")]
impl Relay<'static> {
    /// Like [`Relay::new`], with memory of its own.
    pub fn owned(config: &RelayConfig<'_>, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::Heap)
    }
}

impl<'m> Relay<'m> {
    /// An empty room.
    ///
    /// `entropy` must be random and new for each run: the game's seed and every connection's keys come from it.
    /// `memory` must hold [`RelayConfig::memory_bytes`].
    pub fn new(
        config: &RelayConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::new(memory))
    }

    fn new_in(
        config: &RelayConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        mut arena: Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        let (mut random, too_small) =
            (Random::new(entropy), ConfigError::Memory { needed: config.memory_bytes() });
        Ok(Self {
            gate: Gate::new(&mut arena, &config.gate, (HELLO_BYTES, Some(config.name)), &mut random)
                .ok_or(too_small)?,
            room: Room::new(&mut arena, config, random).ok_or(too_small)?,
            clock: MonotonicClock::default(),
        })
    }

    /// The room, at the start of a call.
    fn room(&mut self) -> &mut Room<'m> {
        self.room.events.begin_call();
        &mut self.room
    }

    fn room_at(&mut self, now: Instant) -> &mut Room<'m> {
        self.room.now = self.clock.read(now);
        self.room()
    }

    pub(super) fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], net::Refusal> {
        self.room.connections.peers.secret(returning)
    }

    /// The key for clients to pin.
    #[cfg(feature = "encryption")]
    pub fn public_key(&self) -> net::PublicKey {
        self.gate.public_key()
    }

    /// Tells the Unix time in seconds, by which connect tokens expire. Until then, all count as expired. Call it again if
    /// the system's clock is set.
    pub fn set_unix_time(&mut self, now: Instant, seconds: u64) {
        self.gate.set_unix_time(self.clock.read(now), seconds);
    }

    /// Takes a packet, and lets in anyone who suits the room and has its key.
    pub fn handle_packet(&mut self, now: Instant, from: Address, packet: &[u8]) {
        self.handle_packet_screened(now, from, packet, |_| Admission::Admit);
    }

    /// Takes a packet, and asks `screen` about each newcomer who suits the room and has its key.
    pub fn handle_packet_screened(
        &mut self,
        now: Instant,
        from: Address,
        packet: &[u8],
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) {
        let room = self.room_at(now);
        match room.connections.peers.find(from, packet) {
            Some(slot) => room.receive(slot, packet),
            None => {
                self.gate.handle_packet(self.room.now, from, packet, &mut Door(&mut self.room, Some(screen)))
            }
        }
    }

    /// Decides on an applicant from a [`Gate`](super::Gate) in front of this relay. All of them must come from the same gate.
    pub fn admit(
        &mut self,
        now: Instant,
        applicant: &Applicant<'_>,
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) -> Result<(), Refusal> {
        self.room_at(now).admit(applicant, screen)
    }

    /// Lets time pass: counts frames, fills overdue inputs, decides checkpoints and drops the silent.
    pub fn advance(&mut self, now: Instant) {
        let room = self.room_at(now);
        if room.now >= room.course.next_tick {
            room.tick();
        }
    }

    /// When to call [`Relay::advance`] again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        self.clock.to_callers(self.room.course.next_tick)
    }

    /// The next packet and where it goes, written into `buffer`. A buffer below
    /// [`MAX_PACKET_BYTES`](super::MAX_PACKET_BYTES) makes for smaller packets, down to 32 bytes.
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        if buffer.len() < MIN_PACKET_BYTES {
            return None;
        } else if self.gate.has_answer() {
            return self.gate.poll_transmit(buffer);
        }
        let Room { now, connections, introductions, rounds, log, members, .. } = self.room_at(now);
        if let Some((to, len)) =
            introductions.iter_mut().find_map(|it| it.poll_transmit(members, &mut connections.peers, buffer))
        {
            return Some((to, connections.peers.traffic.count_sent(buffer, len)));
        }
        if rounds.has_inputs {
            rounds.begin(0, (log, members), connections);
        }
        connections.poll_transmit(*now, (&log.store, members.slots().end), buffer)
    }

    /// The next event. Reading it is optional. To miss none, drain it after each packet and each advance.
    pub fn poll_event(&mut self) -> Option<RelayEvent> {
        self.room.events.pop().or_else(|| self.room.log.ending.take().map(RelayEvent::Ended))
    }

    /// Adds a command of the relay's own, which runs exactly once for everyone on the next open frame.
    pub fn send_command(&mut self, bytes: &[u8]) -> Result<(), CallError> {
        self.room.log.command(Command { seat: None, bytes })
    }

    /// In a lobby, replaces the game's settings. If they differ, that makes everyone unready.
    pub fn set_settings(&mut self, settings: &[u8]) -> Result<(), CallError> {
        course::set_settings(settings, None, &mut self.room().course().1)
    }

    /// Pauses the game, about a round trip from now, or resumes it after the countdown.
    pub fn set_paused(&mut self, paused: bool) -> Result<(), CallError> {
        let (course, mut cx) = self.room().course();
        course.set_paused(paused, &mut cx)
    }

    /// Removes a connection.
    pub fn kick(&mut self, peer: PeerId) -> Result<(), CallError> {
        self.room.members.get(peer.0).ok_or(CallError::NotFound)?;
        self.room().remove(peer.0, LeaveReason::Kicked);
        Ok(())
    }

    /// Whether a connection at `address` has proved itself within the last second. A host of many rooms must then leave
    /// a hello from there for another room unanswered, since an address can be forged.
    pub fn is_in_use(&self, address: Address) -> bool {
        self.room.connections.peers.is_in_use(address, None)
    }

    /// Removes the connection at `address`, if there is one, as [replaced](LeaveReason::Replaced). For a host of many
    /// rooms, when that address has entered another.
    pub fn release(&mut self, address: Address) {
        self.room().release(address, None);
    }

    /// Ends the game with a last checkpoint, as soon as every player can stop on the same frame.
    pub fn end(&mut self) -> Result<(), CallError> {
        let (course, mut cx) = self.room().course();
        course.end(&mut cx)
    }

    /// Ends the game when it reaches `frame`, or as soon as it can if that is too near. An end can only be
    /// brought forward.
    pub fn end_at(&mut self, frame: Frame) -> Result<(), CallError> {
        course::end_at(frame, &mut self.room().course().1)
    }

    /// Tells every client that the relay is stopping, and lets no more in. Drain the packets afterwards.
    pub fn shut_down(&mut self) {
        self.room.shut_down();
    }

    /// The open connections.
    pub fn peers(&self) -> impl Iterator<Item = Peer> {
        self.room.members.iter().filter_map(|(peer, member)| {
            let address = self.room.connections.peers.address(peer.into())?;
            Some(Peer { id: PeerId(peer), address, seats: member.seats, round_trip: member.round_trip() })
        })
    }

    /// How many frames have begun.
    pub fn frame(&self) -> Frame {
        self.room.log.frame
    }

    /// Whether the game has ended or the relay has shut down. A match's players can still agree on a
    /// [rematch](RelayEvent::Rematch).
    pub fn is_over(&self) -> bool {
        self.room.log.is_closed
    }

    /// What has passed through this relay.
    pub fn traffic(&self) -> Traffic {
        self.room.connections.peers.traffic.plus(self.gate.traffic)
    }
}

summary!(Relay<'_>, |it| frame: it.frame(), peers: it.peers().count());

//! The server of one room. It runs no game logic.
//!
//! `room` holds the state, in the tables of `ballots`, `connection`, `requests`, `seating`, `store`, `ties` and `upload`. What
//! a room does is in `members`, `receive`, `inputs`, `control`, `verdicts` and `snapshots`.

mod ballots;
mod config;
mod connection;
mod control;
mod event;
mod inputs;
mod members;
mod receive;
mod requests;
mod room;
mod seating;
mod snapshots;
mod store;
mod tap;
mod ties;
mod upload;
mod verdicts;

pub use config::RelayConfig;
pub use event::{Admission, Peer, PeerId, RelayEvent};
pub use tap::Tap;

use self::connection::{Connection, flag};
use self::room::Room;
use super::address::Address;
use super::error::{CallError, ConfigError, LeaveReason, Refusal};
use super::frame::Frame;
use super::gate::{Applicant, Gate};
use super::room::MIN_PACKET_BYTES;
use super::step::Command;
use super::traffic::Traffic;
use super::wire::packet::{connection_id, is_from_client};
use crate::auth::Key;
use crate::mem::Arena;
use crate::time::{Instant, Steady};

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
    clock: Steady,
}

#[cfg(feature = "std")]
impl Relay<'static> {
    /// Like [`Relay::new`], with memory of its own.
    pub fn owned(config: &RelayConfig<'_>, secret: Key) -> Result<Self, ConfigError> {
        Self::build(config, secret, Arena::Heap)
    }
}

impl<'m> Relay<'m> {
    /// An empty room.
    ///
    /// `secret` must be random and new for each run: the game's seed, connection ids and resume tokens come from
    /// it. `memory` must hold [`RelayConfig::memory_bytes`].
    pub fn new(config: &RelayConfig<'_>, secret: Key, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::build(config, secret, Arena::new(memory))
    }

    fn build(config: &RelayConfig<'_>, secret: Key, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        config.check()?;
        let too_small = ConfigError::Memory { needed: config.memory_bytes() };
        let room = Room::new(&mut arena, config, secret).ok_or(too_small)?;
        let gate = Gate::build(&config.gate, secret, &mut arena).map_err(|_| too_small)?;
        let mut relay = Self { gate, room, clock: Steady::default() };
        if !relay.room.ledger.shape.is_match {
            relay.room.start();
        }
        Ok(relay)
    }

    fn room_at(&mut self, now: Instant) -> &mut Room<'m> {
        (self.room.now, self.room.call_events) = (self.clock.read(now), 0);
        &mut self.room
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
        let id = connection_id(packet).filter(|_| packet.first().is_some_and(|&kind| is_from_client(kind)));
        let is_sender = |it: &Connection| Some(it.link.id()) == id && it.flags != 0 && it.address == from.0;
        match room.connections.iter().position(is_sender) {
            Some(peer) => {
                room.traffic.count_received(packet.len());
                if let Err(fault) = room.receive(peer as u8, packet) {
                    room.traffic.count_fault(fault);
                }
            }
            None => self.gate.handle_packet(self.room.now, from, packet, |it| self.room.admit(it, screen)),
        }
    }

    /// Decides on an applicant from a [`Gate`] in front of this relay. All of them must come from the same gate.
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
        if room.now >= room.next_tick {
            room.tick();
        }
    }

    /// When to call [`Relay::advance`] again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        self.clock.to_callers(self.room.next_tick)
    }

    /// The next packet and where it goes, written into `buffer`. A buffer below
    /// [`MAX_PACKET_BYTES`](super::MAX_PACKET_BYTES) makes for smaller packets, down to 32 bytes.
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        if buffer.len() < MIN_PACKET_BYTES {
            return None;
        } else if self.gate.has_answer() {
            return self.gate.poll_transmit(buffer);
        }
        let room = self.room_at(now);
        while room.next_sender < room.used_slots {
            let peer = room.next_sender;
            let connection = room.connections.get_mut(usize::from(peer))?;
            if connection.is_quiet() {
                room.next_sender += 1;
                continue;
            }
            let upload_ack =
                room.upload.as_ref().filter(|upload| upload.peer == peer).map(|upload| upload.ack());
            if let Some(len) = connection.poll_transmit(room.now, peer, &room.store, upload_ack, buffer) {
                room.traffic.count_sent(len);
                return Some((Address(connection.address), buffer.get(..len)?));
            }
            room.next_sender += 1;
        }
        None
    }

    /// The next piece of news. Reading it is optional. To miss none, drain it after each packet and each advance.
    pub fn poll_event(&mut self) -> Option<RelayEvent> {
        self.room.events.pop_front()
    }

    /// Adds a command of the relay's own, which runs exactly once for everyone on the next open frame.
    pub fn send_command(&mut self, bytes: &[u8]) -> Result<(), CallError> {
        self.room.log_command(Command { seat: None, bytes })
    }

    /// In a lobby, replaces the game's settings. If they differ, that makes everyone unready.
    pub fn set_settings(&mut self, settings: &[u8]) -> Result<(), CallError> {
        self.room.set_settings(settings, None)
    }

    /// Pauses the game, about a round trip from now, or resumes it after the countdown.
    pub fn set_paused(&mut self, paused: bool) -> Result<(), CallError> {
        self.room.set_paused(paused)
    }

    /// Removes a connection.
    pub fn kick(&mut self, peer: PeerId) -> Result<(), CallError> {
        self.room.connection(peer.0).ok_or(CallError::NotFound)?;
        self.room.remove(peer.0, LeaveReason::Kicked);
        Ok(())
    }

    /// Removes the connection at `address`, if there is one, as [replaced](LeaveReason::Replaced). For a host of many
    /// rooms, when that address has entered another.
    pub fn release(&mut self, address: Address) {
        self.room.evict_address(address, None);
    }

    /// Ends the game with a last checkpoint, as soon as every player can stop on the same frame.
    pub fn end(&mut self) -> Result<(), CallError> {
        self.room.end()
    }

    /// Ends the game when it reaches `frame`, or as soon as it can if that is too near. An end can only be
    /// brought forward.
    pub fn end_at(&mut self, frame: Frame) -> Result<(), CallError> {
        self.room.end_at(frame)
    }

    /// Tells every client that the relay is stopping, and lets no more in. Drain the packets afterwards.
    pub fn shut_down(&mut self) {
        let room = &mut self.room;
        room.connections.iter_mut().filter(|it| it.has(flag::OPEN)).for_each(|it| it.close(0));
        (room.is_over, room.upload, room.next_sender) = (true, None, 0);
    }

    /// The open connections.
    pub fn peers(&self) -> impl Iterator<Item = Peer> {
        self.room.open().map(|(peer, it)| Peer {
            id: PeerId(peer),
            address: Address(it.address),
            seats: it.seats,
            round_trip: it.round_trip(),
        })
    }

    /// How many frames have begun.
    pub fn frame(&self) -> Frame {
        self.room.frame
    }

    /// Whether the game has ended or the relay has shut down.
    pub fn is_over(&self) -> bool {
        self.room.is_over
    }

    /// What has passed through this relay.
    pub fn traffic(&self) -> Traffic {
        self.room.traffic.plus(self.gate.traffic())
    }
}

summary!(Relay<'_>, |it| frame: it.frame(), peers: it.peers().count());

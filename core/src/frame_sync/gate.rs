//! One handshake in front of many rooms.

use super::applicant::Applicant;
use super::error::{ConfigError, Refusal};
use super::relay::{HELLO_BYTES, Relay, check_gate};
use super::wire::cluster::Pass;
use super::wire::migration::Claim;
use crate::auth::Key;
use crate::features::CLUSTER;
use crate::mem::{Arena, total};
use crate::net::{
    self, Address, ENTROPY_BYTES, GateConfig, Header, Host, Random, Returning, Security, Traffic,
};
use crate::time::Instant;

/// The rooms behind a [`Gate`]. Each name is untrusted text.
pub trait Rooms {
    /// The key that a new client to this room must have, whether or not the room exists yet.
    fn key(&self, name: &str) -> Option<Key>;

    /// The room, for a client that returns to it.
    fn relay(&self, name: &str) -> Option<&Relay<'_>>;

    /// On a node of a cluster, the room's own key, wherever the room is. `None` leaves the hello without an answer, until
    /// that is known. It is asked about a client that returns from another node, or to a room that is not here.
    fn cluster_key(&self, _name: &str) -> Option<Result<Key, Refusal>> {
        Some(Err(Refusal::NoSuchRoom))
    }

    /// Finds or makes the applicant's room, and passes it to [`Relay::admit`]. A refusal is sent back.
    fn admit(&mut self, applicant: &Applicant<'_>) -> Result<(), Refusal>;

    /// Called for each refusal, including the gate's own.
    fn refused(&mut self, _name: &str, _refusal: Refusal) {}
}

struct Front<'a>(&'a mut dyn Rooms);

impl Host for Front<'_> {
    fn key(&self, room: &str) -> Option<Key> {
        self.0.key(room)
    }

    fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], net::Refusal> {
        let migrant = returning.migrant().filter(|&(_, security)| security == Security::Encrypted);
        let is_for_cluster = CLUSTER && (migrant.is_some() || returning.is_enquiry());
        if let Some(relay) = self.0.relay(returning.room()).filter(|_| !is_for_cluster) {
            return relay.secret(returning);
        }
        match (self.0.cluster_key(returning.room()).ok_or(net::Refusal::PENDING)?, migrant) {
            (Err(Refusal::NoSuchRoom), _) => Err(returning.without_room()),
            (Err(refusal), _) => Err(refusal.into()),
            (Ok(key), Some((id, _))) => Ok(Pass::secret(&key, Claim::from_id(id).join)),
            (Ok(_), None) if returning.is_enquiry() => Ok([0; 16]),
            (Ok(_), None) => Err(net::Refusal::ELSEWHERE),
        }
    }

    fn admit(&mut self, applicant: &net::Applicant<'_>) -> Result<(), net::Refusal> {
        Ok(self.0.admit(&Applicant::read(applicant)?)?)
    }

    fn refused(&mut self, room: &str, refusal: net::Refusal) {
        self.0.refused(room, refusal.into());
    }
}

/// Answers handshakes: verifies addresses, keys and connect tokens. It stores nothing for an unverified address.
///
/// Every [`Relay`] has one. A server with many rooms puts another in front of them, and gives it each packet that is a
/// [handshake](Gate::is_handshake) or from an address in no room.
pub struct Gate<'m>(net::Gate<'m>);

#[cfg(feature = "std")]
impl Gate<'static> {
    /// Like [`Gate::new`], but allocates its own memory.
    pub fn owned(config: &GateConfig, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::Heap)
    }
}

impl<'m> Gate<'m> {
    /// The size of the block that [`Gate::new`] needs. It may have any alignment.
    pub const fn memory_bytes(config: &GateConfig) -> usize {
        total(&[net::Gate::memory(config, HELLO_BYTES)])
    }

    /// Creates a gate. `entropy` must be random and new for each run. `memory` must hold [`Gate::memory_bytes`].
    pub fn new(
        config: &GateConfig,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::new(memory))
    }

    fn new_in(
        config: &GateConfig,
        entropy: [u8; ENTROPY_BYTES],
        mut arena: Arena<'m>,
    ) -> Result<Self, ConfigError> {
        check_gate(config)?;
        ConfigError::check_memory(&arena, Self::memory_bytes(config))?;
        Ok(Self(net::Gate::new(&mut arena, config, (HELLO_BYTES, None), &mut Random::new(entropy))))
    }

    /// Whether `packet` is for a gate, even if its address is in a room.
    pub fn is_handshake(packet: &[u8]) -> bool {
        Header::read(packet).is_none()
    }

    /// The public key, which clients can pin to authenticate this server.
    #[cfg(feature = "encryption")]
    pub fn public_key(&self) -> net::PublicKey {
        self.0.public_key()
    }

    /// See [`Relay::set_unix_time`].
    pub fn set_unix_time(&mut self, now: Instant, seconds: u64) {
        self.0.set_unix_time(now, seconds);
    }

    /// Handles a packet, and asks `rooms` if it completes a hello.
    ///
    /// A client repeats its hello five times per second until it has an answer. Drain
    /// [`poll_transmit`](Self::poll_transmit) at least every four packets.
    pub fn handle_packet(&mut self, now: Instant, from: Address, packet: &[u8], rooms: &mut dyn Rooms) {
        self.0.handle_packet(now, from, packet, &mut Front(rooms));
    }

    /// The next answer, written into `buffer`, which must hold [`MIN_PACKET_BYTES`](super::MIN_PACKET_BYTES).
    pub fn poll_transmit<'b>(&mut self, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        self.0.poll_transmit(buffer)
    }

    /// Packet and byte counters for this gate.
    pub fn traffic(&self) -> Traffic {
        self.0.traffic
    }
}

summary!(Gate<'_>, |it| traffic: it.traffic());

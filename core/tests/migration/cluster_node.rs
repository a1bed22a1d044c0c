//! A node of a cluster that always wins its room, with no etcd. The fuzz target `cluster` uses it too.

use tickwire::auth::Key;
use tickwire::frame_sync::cluster::{ClusterRoom, Phase};
use tickwire::frame_sync::{
    Address, Admission, Applicant, Gate, MAX_PACKET_BYTES, Refusal, Relay, RelayConfig, Rooms, SessionConfig,
};
use tickwire::net::{GateConfig, PrivateKey};
use tickwire::time::Instant;

pub const PRIVATE_KEY: [u8; 32] = [3; 32];
pub const ROOM_KEY: [u8; 16] = [7; 16];
const NODES: [&str; 4] = ["old:1", "new:1", "", ""];

/// The one room of a node.
pub struct Room {
    pub now: Instant,
    pub relay: Relay<'static>,
    pub cluster: Option<ClusterRoom>,
    /// Where the next applicant is sent.
    pub redirect: Option<String>,
    answers: Vec<(Address, Vec<u8>)>,
}

impl Rooms for Room {
    fn key(&self, _: &str) -> Option<Key> {
        None
    }

    fn relay(&self, _: &str) -> Option<&Relay<'_>> {
        self.cluster.as_ref().map(|_| &self.relay)
    }

    fn cluster_key(&self, _: &str) -> Option<Result<Key, Refusal>> {
        Some(Ok(Key::from_bytes(ROOM_KEY)))
    }

    fn admit(&mut self, applicant: &Applicant<'_>) -> Result<(), Refusal> {
        if let Some(node) = self.redirect.take() {
            let packet = applicant.redirect(&node, &mut [0; MAX_PACKET_BYTES]).map(Vec::from);
            self.answers.extend(packet.map(|packet| (applicant.address(), packet)));
            return Ok(());
        } else if self.cluster.is_none() && applicant.is_migrant() {
            self.cluster =
                ClusterRoom::gather(&mut self.relay, self.now, Key::from_bytes(ROOM_KEY), applicant);
        }
        let Some(cluster) = &mut self.cluster else { return Ok(()) };
        let result = cluster.admit(&mut self.relay, self.now, applicant, |_| Admission::Admit);
        if cluster.phase(&self.relay) == Phase::Elected {
            cluster.grant(1);
        }
        result
    }
}

pub struct Node {
    gate: Gate<'static>,
    pub room: Room,
}

impl Node {
    pub fn new(config: &SessionConfig, now: Instant, seed: u8) -> Self {
        let mut gate = GateConfig::new();
        (gate.private_key, gate.ticket_bytes) = (Some(PrivateKey::from_bytes(PRIVATE_KEY)), 2048);
        let relay = Relay::owned(&ClusterRoom::config(RelayConfig::new(config.room)), [seed; _]).unwrap();
        let room = Room { now, relay, cluster: None, redirect: None, answers: Vec::new() };
        Self { gate: Gate::owned(&gate, [seed; _]).unwrap(), room }
    }

    pub fn open(config: &SessionConfig) -> Self {
        let mut node = Self::new(config, Instant::ZERO, 1);
        node.room.cluster = ClusterRoom::open(&mut node.room.relay, Instant::ZERO, Key::from_bytes(ROOM_KEY));
        node
    }

    /// Stops the room, and sends its players away.
    pub fn export(&mut self) -> Vec<u8> {
        let Room { relay, cluster: Some(cluster), .. } = &mut self.room else { panic!("it has no room") };
        let export = cluster.export(relay).unwrap();
        cluster.resign(relay);
        export
    }

    pub fn import(&mut self, export: &[u8]) {
        let Room { now, relay, cluster, .. } = &mut self.room;
        *cluster = ClusterRoom::import(relay, *now, Key::from_bytes(ROOM_KEY), 1, export);
    }

    pub fn receive(&mut self, from: Address, packet: &[u8]) {
        let Self { gate, room } = self;
        if !Gate::is_handshake(packet) && room.relay.peers().any(|peer| peer.address == from) {
            return room.relay.handle_packet(room.now, from, packet);
        }
        gate.handle_packet(room.now, from, packet, room);
        while let Some((to, answer)) = gate.poll_transmit(&mut [0; MAX_PACKET_BYTES]) {
            room.answers.push((to, answer.into()));
        }
    }

    /// Gives the packets that it has sent since the last call.
    pub fn advance(&mut self, now: Instant) -> Vec<(Address, Vec<u8>)> {
        self.room.now = now;
        let Room { relay, cluster, answers, .. } = &mut self.room;
        if let Some(cluster) = cluster {
            let mut buffer = [0; MAX_PACKET_BYTES];
            cluster.advance(relay, now);
            while relay.poll_event().is_some() {}
            while let Some((to, packet)) = relay.poll_transmit(now, &mut buffer) {
                answers.push((to, packet.into()));
            }
            for peer in Vec::from_iter(relay.peers()) {
                let notice =
                    ClusterRoom::write_notice((relay, Some(cluster)), peer.id, ("room", NODES), &mut buffer);
                answers.extend(notice.map(|(to, packet)| (to, packet.into())));
            }
        }
        std::mem::take(answers)
    }
}

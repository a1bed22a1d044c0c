//! Reads a plain or tagged connection from its first packet, with no more than the secret that its client began with.

use std::collections::BTreeSet;

use super::connection::Connection;
use super::handshake::{Accept, Handshake, Hello, MIGRATE, MOVE, Prefix};
use super::migration::Claim;
use super::modes::{Keys, Psk, TAGGED, open_clear, psk};
use super::notation::{Bytes, Digest};

#[derive(Default)]
pub struct Onlooker {
    psk: Psk,
    pub handshake: Handshake,
    pub hellos: Vec<(Prefix, Hello)>,
    /// The transcript and the psk of the latest hello.
    latest: (Digest, Psk),
    pub accept: Option<Accept>,
    pub connection: Connection,
    /// Of the handshake's packets.
    pub first_bytes: BTreeSet<u8>,
}

impl Onlooker {
    pub fn new(psk: Psk) -> Self {
        Self { psk, ..Self::default() }
    }

    pub fn follow(&mut self, is_up: bool, packet: &[u8]) {
        if let Some((_, hello)) = self.hellos.first() {
            assert!(packet.len() <= usize::from(hello.packet_limit), "over the limit: {packet:02x?}");
        }
        if packet[0] >= 0x10 {
            return self.connection.follow(is_up, packet);
        }
        self.first_bytes.insert(packet[0]);
        self.handshake.follow(is_up, packet);
        if let Some((cookie, hello)) = self.handshake.hellos.get(self.hellos.len()) {
            let it = &mut Bytes(hello);
            let prefix = Prefix::read(it).unwrap();
            assert_eq!(prefix.echo, self.handshake.echo);
            let psk = match prefix.credential {
                (MOVE, _) => psk(&self.connection.keys.secret()),
                (MIGRATE, id) => Claim::of(id).psk(&self.psk),
                _ => self.psk,
            };
            self.latest = (prefix.transcript(cookie), psk);
            let hello = Hello::read(open_clear(prefix.mode, b'H', &psk, &self.latest.0, it.rest()));
            self.hellos.push((prefix, hello));
        }
        if packet[0] == 4 && self.accept.is_none() {
            let (mode, (transcript, psk)) = (self.hellos[0].0.mode, &self.latest);
            if self.handshake.accept.len() < if mode == TAGGED { 24 } else { 16 } {
                return;
            }
            let body = open_clear(mode, b'A', psk, transcript, &self.handshake.accept);
            let accept = *self.accept.insert(Accept::read(&body[8..]));
            self.connection = Connection::new(Keys::of_clear(mode, psk, transcript, body), accept.id);
        }
    }
}

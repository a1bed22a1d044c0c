//! Reads a plain or tagged connection from its first packet, with no more than the secret that its client began with.

use std::collections::BTreeSet;

use super::connection::Connection;
use super::handshake::{Accept, Handshake, Hello, MOVE, Prefix};
use super::modes::{Keys, Psk, open_clear, psk};
use super::notation::{Bytes, Digest};

#[derive(Default)]
pub struct Onlooker {
    psk: Psk,
    pub handshake: Handshake,
    pub hellos: Vec<(Prefix, Hello)>,
    /// That of the latest hello.
    transcript: Digest,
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
            self.transcript = prefix.transcript(cookie);
            let psk =
                if prefix.credential.0 == MOVE { psk(&self.connection.keys.secret()) } else { self.psk };
            let hello = Hello::read(open_clear(prefix.mode, b'H', &psk, &self.transcript, it.rest()));
            self.hellos.push((prefix, hello));
        }
        if packet[0] == 4 && self.accept.is_none() {
            let mode = self.hellos[0].0.mode;
            let body = open_clear(mode, b'A', &self.psk, &self.transcript, &self.handshake.accept);
            let accept = *self.accept.insert(Accept::read(&body[8..]));
            self.connection =
                Connection::new(Keys::of_clear(mode, &self.psk, &self.transcript, body), accept.id);
        }
    }
}

//! Follows the packets between one client and its relay, as they leave, and pieces their streams together.

use std::collections::{BTreeMap, BTreeSet};

use super::handshake::{Accept, Hello};
use super::notation::{Bytes, Key, derive, untagged, whole};

#[derive(Default)]
pub struct Connection {
    pub room_key: Option<Key>,
    pub echo: u32,
    /// In the order that they were given.
    pub cookies: Vec<[u8; 8]>,
    pieces: Vec<u8>,
    pub hellos: Vec<Hello>,
    pub accept: Option<Accept>,
    /// Reason, setting and value.
    pub refusal: Option<(u8, u8, u32)>,
    pub farewell: Option<u8>,
    /// Sealed packets from the relay, and from the client.
    sealed: [u32; 2],
    pub pings: BTreeSet<u32>,
    /// The ping, its arrival and the time held.
    pub pongs: Vec<(u32, u64, u64)>,
    pub orders: Vec<u8>,
    /// One stream for each epoch.
    pub logs: Vec<Vec<u8>>,
    /// By serial.
    pub uploads: BTreeMap<u8, Vec<u8>>,
    pub first_bytes: BTreeSet<u8>,
    /// Where the offset was in the latest packet that had one.
    pub offset_index: usize,
}

/// The position in `stream` that is nearest to its end and has this low half.
fn position(stream: &[u8], low_half: u16) -> usize {
    let ahead = low_half.wrapping_sub(stream.len() as u16) as i16;
    assert!(ahead <= 0, "{ahead} bytes past all that was sent");
    stream.len().checked_add_signed(ahead.into()).unwrap()
}

fn place(stream: &mut Vec<u8>, low_half: u16, bytes: &[u8]) {
    let known = &stream[position(stream, low_half)..];
    let repeated = known.len().min(bytes.len());
    assert_eq!(known[..repeated], bytes[..repeated], "repeated bytes differ");
    stream.extend(&bytes[repeated..]);
}

impl Connection {
    pub fn new(room_key: Option<Key>) -> Self {
        Self { room_key, logs: vec![Vec::new()], ..Self::default() }
    }

    pub fn nonces(&self) -> Vec<u8> {
        [self.hellos[0].nonce, self.accept.unwrap().nonce].map(u64::to_le_bytes).concat()
    }

    pub fn key(&self) -> Option<Key> {
        self.room_key.map(|key| derive(&key, &self.nonces()))
    }

    pub fn next_sequence(&self, is_up: bool) -> u32 {
        self.accept.unwrap().first_sequence().wrapping_add(self.sealed[usize::from(is_up)] + 1)
    }

    pub fn follow(&mut self, is_up: bool, packet: &[u8]) {
        self.first_bytes.insert(packet[0]);
        if let Some(hello) = self.hellos.first() {
            assert!(packet.len() <= usize::from(hello.packet_limit), "over the limit: {packet:02x?}");
        }
        match packet[0] {
            ..0x10 => whole(&packet[1..], |it| self.handshake(is_up, packet, it)),
            _ => self.sealed(is_up, packet),
        }
    }

    fn handshake(&mut self, is_up: bool, packet: &[u8], it: &mut Bytes<'_>) -> Option<()> {
        match (packet[0], is_up) {
            (1, true) => {
                self.echo = it.u32()?;
                assert_eq!(it.rest(), [2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
            }
            (2, false) => {
                assert_eq!((it.u32()?, it.u8()?), (self.echo, 2));
                self.cookies.push(it.array()?);
            }
            (3, true) => self.piece(it)?,
            (4, false) => {
                assert_eq!(it.u32()?, self.echo);
                let accept = Accept::read(it)?;
                assert_eq!(*self.accept.get_or_insert(accept), accept);
                if let Some(key) = self.key() {
                    untagged(&key, b"A", packet);
                    it.u64()?;
                }
            }
            (5, false) => {
                assert_eq!(it.u32()?, self.echo);
                self.refusal = Some((it.u8()?, it.u8()?, it.u32()?));
            }
            (6, false) => assert_eq!(it.u16()?, self.accept.unwrap().id()),
            _ => panic!("no such packet: {packet:02x?}"),
        }
        Some(())
    }

    fn piece(&mut self, it: &mut Bytes<'_>) -> Option<()> {
        let (cookie, total, offset) = (it.array()?, usize::from(it.u16()?), usize::from(it.u8()?) * 20);
        assert!(self.cookies.contains(&cookie) && offset <= self.pieces.len());
        self.pieces.truncate(offset);
        self.pieces.extend(it.rest());
        if self.pieces.len() == total {
            let hello = Hello::read(&self.pieces, self.room_key, &cookie);
            assert_eq!(hello.nonce as u32, self.echo);
            self.hellos.push(hello);
        } else {
            assert!(self.pieces.len() < total && self.pieces.len().is_multiple_of(20));
        }
        Some(())
    }

    fn sealed(&mut self, is_up: bool, packet: &[u8]) {
        let (accept, sequence) = (self.accept.unwrap(), self.next_sequence(is_up));
        self.sealed[usize::from(is_up)] += 1;
        let packet = self.key().map_or(packet, |key| untagged(&key, &sequence.to_le_bytes(), packet));
        whole(packet, |it| {
            let first = it.u8()?;
            assert_eq!((it.u16()?, it.u16()?), (accept.id(), sequence as u16));
            match (first, is_up) {
                (0x40..=0x43, true) => self.client_body(first, it)?,
                (0x80..=0x8F, false) => self.relay_body(first, it)?,
                (0x20, true) => place(self.uploads.entry(it.u8()?).or_default(), it.u16()?, it.rest()),
                (0x10, false) => self.farewell = Some(it.u8()?),
                _ => panic!("no such packet: {packet:02x?}"),
            }
            if first >= 0x40 {
                self.offset_index = packet.len() - it.0.len();
                let stream = if is_up { &mut self.orders } else { self.logs.last_mut()? };
                place(stream, it.u16()?.wrapping_sub(accept.first_offset()), it.rest());
            }
            Some(())
        });
    }

    fn is_in_epoch(&self, flags: u8) -> bool {
        (flags & 2 != 0) == self.logs.len().is_multiple_of(2)
    }

    fn client_body(&mut self, flags: u8, it: &mut Bytes<'_>) -> Option<()> {
        let ack = it.u16()?.wrapping_sub(self.accept?.first_offset());
        if self.is_in_epoch(flags) {
            position(self.logs.last()?, ack);
        }
        if flags & 1 != 0 {
            self.pings.insert(it.u32()?);
            let [_best_round_trip, _queueing_delay] = it.array()?;
        }
        Some(())
    }

    fn relay_body(&mut self, flags: u8, it: &mut Bytes<'_>) -> Option<()> {
        position(&self.orders, it.u16()?.wrapping_sub(self.accept?.first_offset()));
        if !self.is_in_epoch(flags) {
            self.logs.push(Vec::new());
        }
        if flags & 1 != 0 {
            self.pongs.push((it.u32()?, it.varint()?, it.varint()?));
        }
        if flags & 8 != 0 {
            position(self.uploads.entry(it.u8()?).or_default(), it.u16()?);
        }
        Some(())
    }
}

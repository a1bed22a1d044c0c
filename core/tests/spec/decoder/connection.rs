//! "Data packets": follows those of one connection as they leave, and pieces their streams together.
//!
//! Up is from a client to its relay, or from the initiator of a pair.

use std::collections::{BTreeMap, BTreeSet};

use super::modes::Keys;
use super::notation::{Bytes, whole};
use super::{place, position, widen};

#[derive(Default)]
pub struct Connection {
    pub keys: Keys,
    pub id: u16,
    /// The latest sequence numbers of the relay and of the client.
    sequences: [u64; 2],
    pub close: Option<u8>,
    pub pings: BTreeSet<[u8; 3]>,
    /// The ping, and its arrival and the time held in microseconds.
    pub pongs: Vec<([u8; 3], u64, u64)>,
    pub messages: Vec<u8>,
    /// One stream for each epoch.
    pub logs: Vec<Vec<u8>>,
    /// By serial.
    pub uploads: BTreeMap<u8, Vec<u8>>,
    /// Down, then up.
    pub datagrams: [Vec<Vec<u8>>; 2],
    pub first_bytes: BTreeSet<u8>,
    is_pair: bool,
}

impl Connection {
    pub fn new(keys: Keys, id: u16) -> Self {
        Self { keys, id, logs: vec![Vec::new()], ..Self::default() }
    }

    pub fn of_pair(keys: Keys, id: u16) -> Self {
        Self { is_pair: true, ..Self::new(keys, id) }
    }

    fn next_header(&self, is_up: bool, first: u8) -> (u64, Vec<u8>) {
        let sequence = self.sequences[usize::from(is_up)] + 1;
        (sequence, [&[first][..], &self.id.to_le_bytes(), &sequence.to_le_bytes()[..2]].concat())
    }

    /// Makes the next packet of an encrypted connection, and follows it.
    pub fn write(&mut self, first: u8, body: &[u8]) -> Vec<u8> {
        let is_up = first & 0x40 == 0;
        let (sequence, header) = self.next_header(is_up, first);
        let packet = [&header[..], &self.keys.encrypt(is_up, sequence, &header, body)].concat();
        self.follow(is_up, &packet);
        packet
    }

    pub fn follow(&mut self, is_up: bool, packet: &[u8]) {
        // What a relay sends to an address that its client has left is never seen.
        let latest = &mut self.sequences[usize::from(is_up)];
        let missed = u16::from_le_bytes([packet[3], packet[4]]).wrapping_sub(*latest as u16 + 1);
        assert!(missed < 10 && (missed == 0 || !is_up), "{missed} packets are missing");
        *latest += u64::from(missed);
        let (first, (sequence, header)) = (packet[0], self.next_header(is_up, packet[0]));
        assert_eq!((first & 0x40 == 0, &header[..]), (is_up || self.is_pair, &packet[..5]));
        self.sequences[usize::from(is_up)] = sequence;
        self.first_bytes.insert(first);
        whole(&self.keys.open(is_up, sequence, &header, &packet[5..]), |it| {
            match first {
                0x50 => self.close = Some(it.u8()?),
                0x11 | 0x51 => self.datagrams[usize::from(is_up)].push(it.rest().into()),
                0x12 => place(self.uploads.entry(it.u8()?).or_default(), it.u16()?, it.rest()),
                0x53 => self.pong(it)?,
                0x20..=0x3F | 0x60.. => self.stream(is_up, first, it)?,
                _ => panic!("no such packet in frame sync: {packet:02x?}"),
            }
            Some(())
        });
    }

    fn stream(&mut self, is_up: bool, flags: u8, it: &mut Bytes<'_>) -> Option<()> {
        let (is_short, is_in_epoch) =
            (flags < 0x80, (flags & 0x04 != 0) == self.logs.len().is_multiple_of(2));
        let acked = if is_up { self.logs.last()? } else { &self.messages };
        let is_void = is_up && !is_in_epoch;
        if is_short && flags & 0x10 != 0 {
            // The other side may have sent more since.
            let behind = (acked.len() as u8).wrapping_sub(it.u8()?);
            assert!(is_void || usize::from(behind) <= acked.len());
        } else {
            let ack = it.u16()?;
            (!is_void).then(|| position(acked, ack));
        }
        if !is_up && !is_in_epoch {
            self.logs.push(Vec::new());
        }
        if flags & 0x01 != 0 {
            assert!(is_up || self.is_pair, "only the client pings");
            self.pings.insert(it.array()?);
            let [_best_round_trip, _queueing_delay] = it.array()?;
        }
        if flags & 0x02 != 0 {
            self.pong(it)?;
        }
        if !is_short && flags & 0x10 != 0 {
            position(self.uploads.entry(it.u8()?).or_default(), it.u16()?);
        }
        let stream = if is_up { &mut self.messages } else { self.logs.last_mut()? };
        let offset = if is_short { widen(stream, it.u8()?) } else { it.u16()? };
        place(stream, offset, it.rest());
        Some(())
    }

    fn pong(&mut self, it: &mut Bytes<'_>) -> Option<()> {
        let (ping, held) = (it.array()?, u64::from(it.u16()?));
        let arrival = u64::from(it.u32()?) | u64::from(it.u16()?) << 32;
        self.pongs.push((ping, arrival * 16, held * 32));
        Some(())
    }
}

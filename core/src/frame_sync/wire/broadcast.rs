//! The end of the log, sent once to all guests on a shared channel.

use super::migration::Position;
use crate::auth::{Digest, Key};
use crate::codec::{Reader, Writer};

/// A broadcast names its guests in one byte.
pub(crate) const MAX_BROADCAST_SEATS: u8 = 8;

/// How a room's broadcasts are tagged. Without a room key, a short tag still tells a stray one from the guest's own log.
#[derive(Clone, Copy)]
pub(crate) struct BroadcastKey {
    key: Key,
    tag_len: u8,
}

impl BroadcastKey {
    pub(crate) fn new(room_key: Option<Key>) -> Self {
        let key = Digest::of_parts(&[b"broadcast", &room_key.map(Key::to_bytes).unwrap_or_default()]);
        Self { key: Key::from_bytes(key.0), tag_len: if room_key.is_some() { 8 } else { 4 } }
    }

    /// What a broadcast to `guests` has left of `packet_bytes` for the log.
    pub(crate) fn space(&self, packet_bytes: usize, guests: usize) -> usize {
        packet_bytes.saturating_sub(2 + guests + usize::from(self.tag_len))
    }

    /// The game's seed and the whole position are in it, so that no broadcast can be replayed elsewhere.
    fn tag(&self, (seed, end): (u64, Position), body: &[u8]) -> u64 {
        let mut context = [0; 14];
        Writer::new(&mut context).u64(seed).u16(end.term.0).u32(end.offset);
        self.key.tag(&context, body) & (u64::MAX >> (64 - 8 * u32::from(self.tag_len)))
    }
}

pub(crate) struct Broadcast<'a> {
    /// A bit for the lowest seat of each guest that it is for. Never zero.
    pub seats: u8,
    /// For each of them, the low byte of the acknowledgement of its own stream.
    pub acks: &'a [u8],
    pub log: &'a [u8],
}

impl<'a> Broadcast<'a> {
    /// `end` is the position after `log`.
    pub(crate) fn write(
        &self,
        key: &BroadcastKey,
        (seed, end): (u64, Position),
        packet: &mut [u8],
    ) -> Option<usize> {
        let mut out = Writer::new(packet);
        out.u8(self.seats).u8(end.offset as u8).bytes(self.acks).bytes(self.log);
        let len = out.finish()?;
        let (body, rest) = packet.split_at_mut_checked(len)?;
        let (tag, mut out) = (key.tag((seed, end), body).to_le_bytes(), Writer::new(rest));
        out.bytes(tag.get(..key.tag_len.into())?);
        Some(len + out.finish()?)
    }

    /// Gives one that goes on from `known` without a gap, cut to what is new.
    pub(crate) fn read(packet: &'a [u8], key: &BroadcastKey, (seed, known): (u64, Position)) -> Option<Self> {
        let (body, tag) = packet.split_at_checked(packet.len().checked_sub(key.tag_len.into())?)?;
        let mut reader = Reader::new(body);
        let (seats, new) = (reader.u8()?, reader.u8()?.wrapping_sub(known.offset as u8));
        let (acks, log) = (reader.bytes(seats.count_ones() as usize)?, reader.rest());
        let log = log.get(log.len().checked_sub(new.into())?..)?;
        let end = Position { offset: known.offset.wrapping_add(new.into()), ..known };
        let claimed = tag.iter().rev().fold(0, |tag, &byte| tag << 8 | u64::from(byte));
        (key.tag((seed, end), body) == claimed).then_some(Self { seats, acks, log })
    }

    pub(crate) fn ack_of(&self, seat: u8) -> Option<u8> {
        let bit = 1u8.checked_shl(seat.into()).filter(|bit| self.seats & bit != 0)?;
        self.acks.get((self.seats & (bit - 1)).count_ones() as usize).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame_sync::wire::migration::Term;

    #[test]
    fn a_broadcast_is_taken_only_in_its_own_game_term_and_place() {
        let (key, mut packet) = (BroadcastKey::new(Some(Key::from_phrase("ours"))), [0; 28]);
        let at = |term, offset| Position { term: Term(term), offset };
        let sent = Broadcast { seats: 0b1010, acks: &[5, 6], log: b"abc" };
        let len = sent.write(&key, (7, at(1, 1)), &mut packet).unwrap();
        let read = |key, place| Broadcast::read(&packet[..len], key, place);
        let heard = read(&key, (7, at(1, u32::MAX))).unwrap();
        assert_eq!((heard.log, heard.ack_of(3), heard.ack_of(2)), (&b"bc"[..], Some(6), None));
        for place in [(8, at(1, 0)), (7, at(2, 0)), (7, at(1, 256)), (7, at(1, 2)), (7, at(1, u32::MAX - 2))]
        {
            assert!(read(&key, place).is_none(), "{place:?}");
        }
        assert!(read(&BroadcastKey::new(Some(Key::from_phrase("theirs"))), (7, at(1, 0))).is_none());
    }
}

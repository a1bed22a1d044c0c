//! "Radio frames": beacons and broadcasts.

use super::notation::{Bytes, Key, digest, seats_of, tag, whole};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beacon {
    pub room: u32,
    pub host: u16,
    pub players: u8,
    pub free_seats: u8,
}

impl Beacon {
    pub fn read(bytes: &[u8]) -> Self {
        whole(bytes, |it| {
            assert_eq!(it.u8()?, 0);
            Some(Self { room: it.u32()?, host: it.u16()?, players: it.u8()?, free_seats: it.u8()? })
        })
    }
}

pub fn room_number(game_id: u32, key: Option<Key>, name: &str) -> u32 {
    let bytes = [b"beacon", &game_id.to_le_bytes()[..], &key.unwrap_or_default(), name.as_bytes()].concat();
    Bytes(&digest(&bytes)).u32().unwrap()
}

pub struct Broadcast<'a> {
    /// Each guest's lowest seat, and the low byte of its acknowledgement.
    pub acks: Vec<(u8, u8)>,
    pub log: &'a [u8],
    end: u8,
    key: Key,
    fields: &'a [u8],
    tag: &'a [u8],
}

impl<'a> Broadcast<'a> {
    pub fn read(bytes: &'a [u8], key: Option<Key>) -> Self {
        let (fields, tag) = bytes.split_at(bytes.len() - if key.is_some() { 8 } else { 4 });
        let key = digest(&[b"broadcast", &key.unwrap_or_default()[..]].concat());
        whole(fields, |it| {
            let (seats, end) = (it.u8()?, it.u8()?);
            let acks = seats_of(seats.into()).map(|seat| Some((seat, it.u8()?))).collect::<Option<_>>()?;
            Some(Self { acks, log: it.rest(), end, key, fields, tag })
        })
    }

    /// Checks the tag as a guest would that has the log up to `offset`. Gives the whole end.
    pub fn open(&self, seed: u64, term: u16, offset: u32) -> u32 {
        let end = offset.wrapping_add(self.end.wrapping_sub(offset as u8).into());
        let prefix = [&seed.to_le_bytes()[..], &term.to_le_bytes(), &end.to_le_bytes()].concat();
        assert_eq!(self.tag, &tag(&self.key, &prefix, self.fields)[..self.tag.len()], "term {term} to {end}");
        end
    }
}

//! The hello and the accept.

use super::notation::{Bytes, Key, derive, untagged, whole};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub game_id: u32,
    /// Tick rate, input size, seats, least players and flags.
    pub small: [u8; 5],
    /// State size and command room.
    pub sizes: [u64; 2],
    /// Window, checkpoint interval, snapshot interval, timeout, hold time and countdown.
    pub millis: [u64; 6],
    pub held: Vec<u8>,
    pub neutral: Vec<u8>,
    pub settings: Vec<u8>,
}

pub fn varints<const N: usize>(bytes: &mut Bytes<'_>) -> Option<[u64; N]> {
    (0..N).map(|_| bytes.varint()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hello {
    pub is_moving: bool,
    pub nonce: u64,
    pub seats: u8,
    pub packet_limit: u16,
    pub receive_window: u16,
    pub link_rate: u32,
    pub room_name: Vec<u8>,
    pub rules: Rules,
    pub token: Vec<u8>,
    pub ticket: Vec<u8>,
}

impl Hello {
    pub fn read(bytes: &[u8], room_key: Option<Key>, cookie: &[u8]) -> Self {
        let fields = match room_key {
            Some(key) => untagged(&derive(&key, cookie), b"H", bytes),
            None => bytes.strip_suffix(&[0; 8]).unwrap(),
        };
        whole(fields, |it| {
            let [flags, version, features] = it.array()?;
            assert_eq!((flags & !1, version, features), (if room_key.is_some() { 2 } else { 0 }, 2, 0));
            Some(Self {
                is_moving: flags & 1 != 0,
                nonce: it.u64()?,
                seats: it.u8()?,
                packet_limit: it.u16()?,
                receive_window: it.u16()?,
                link_rate: it.u32()?,
                room_name: it.counted()?.into(),
                rules: whole(it.counted()?, |it| {
                    Some(Rules {
                        game_id: it.u32()?,
                        small: it.array()?,
                        sizes: varints(it)?,
                        millis: varints(it)?,
                        held: it.counted()?.into(),
                        neutral: it.counted()?.into(),
                        settings: it.counted()?.into(),
                    })
                }),
                token: it.counted()?.into(),
                ticket: it.counted()?.into(),
            })
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Accept {
    pub nonce: u64,
    pub peer: u8,
    pub seats: u32,
    pub is_trusted: bool,
}

impl Accept {
    /// Reads what follows the echo, up to the tag.
    pub fn read(it: &mut Bytes<'_>) -> Option<Self> {
        let (nonce, peer, seats, [flags, features]) = (it.u64()?, it.u8()?, it.u32()?, it.array()?);
        assert_eq!((flags & !1, features), (0, 0));
        Some(Self { nonce, peer, seats, is_trusted: flags == 1 })
    }

    pub fn id(&self) -> u16 {
        self.nonce as u16
    }

    pub fn first_sequence(&self) -> u32 {
        (self.nonce >> 16) as u32 | 0xFFFF_0000
    }

    pub fn first_offset(&self) -> u16 {
        (self.nonce >> 32) as u16
    }
}

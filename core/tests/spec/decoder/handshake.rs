//! "Handshake": its packets, and the hello and the accept that they carry.

use super::notation::{Bytes, Digest, digest, whole};

pub const NEW: u8 = 0;
pub const RESUME: u8 = 1;
pub const MOVE: u8 = 2;
pub const MIGRATE: u8 = 3;

pub type Cookie = [u8; 8];

/// Follows a handshake's packets as they leave.
#[derive(Default)]
pub struct Handshake {
    pub echo: u32,
    /// In the order that they were given.
    pub cookies: Vec<Cookie>,
    /// What the challenges have told of the server's public key.
    pub server_key: [u8; 32],
    /// Each whole one, without its repeats.
    pub hellos: Vec<(Cookie, Vec<u8>)>,
    /// What has come of the accept, which must never change.
    pub accept: Vec<u8>,
    /// Reason, setting and value.
    pub refusal: Option<(u8, u8, u32)>,
    pub unknown: Option<u16>,
    pieces: Vec<u8>,
    longest_request: usize,
}

impl Handshake {
    pub fn follow(&mut self, is_up: bool, packet: &[u8]) {
        whole(packet, |it| {
            let first = it.u8()?;
            if matches!(first, 2 | 4 | 5) {
                assert_eq!(it.u32()?, self.echo);
            }
            match (first, is_up) {
                (1, true) => {
                    self.echo = it.u32()?;
                    let [oldest, newest, _key_offset] = it.array()?;
                    assert!((oldest, newest) == (2, 2) && it.rest().iter().all(|&byte| byte == 0));
                    assert!(packet.len() >= 16);
                    self.longest_request = self.longest_request.max(packet.len());
                }
                (2, false) => {
                    assert!(it.u8()? == 2 && packet.len() <= self.longest_request);
                    self.cookies.push(it.array()?);
                    let (offset, key) = (usize::from(it.u8()?), it.rest());
                    self.server_key[offset..offset + key.len()].copy_from_slice(key);
                }
                (3, true) => self.hello_piece(it)?,
                (4, false) => super::place(&mut self.accept, u16::from(it.u8()?) * 22, it.rest()),
                (5, false) => self.refusal = Some((it.u8()?, it.u8()?, it.u32()?)),
                (6, false) => self.unknown = Some(it.u16()?),
                _ => panic!("no such packet: {packet:02x?}"),
            }
            Some(())
        });
    }

    fn hello_piece(&mut self, it: &mut Bytes<'_>) -> Option<()> {
        let (cookie, total, offset) = (it.array()?, usize::from(it.u16()?), usize::from(it.u8()?) * 16);
        if let Some((_, earlier)) = self.hellos.iter().find(|it| it.0 == cookie) {
            assert!(total == earlier.len() && earlier[offset..].starts_with(it.rest()), "a repeat differs");
            return Some(());
        }
        assert!(self.cookies.contains(&cookie) && offset <= self.pieces.len());
        self.pieces.truncate(offset);
        self.pieces.extend(it.rest());
        if self.pieces.len() != total {
            assert!(self.pieces.len() < total && self.pieces.len().is_multiple_of(16));
        } else {
            self.hellos.push((cookie, self.pieces.clone()));
        }
        Some(())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prefix {
    pub echo: u32,
    pub mode: u8,
    /// Its kind and its id.
    pub credential: (u8, u64),
    pub nonce: u64,
    pub room_name: Vec<u8>,
    pub claims: Vec<u8>,
}

impl Prefix {
    pub fn read(it: &mut Bytes<'_>) -> Option<Self> {
        Some(Self {
            echo: it.u32()?,
            mode: it.u8()?,
            credential: (it.u8()?, it.u64()?),
            nonce: it.u64()?,
            room_name: it.counted()?.into(),
            claims: it.counted()?.into(),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (kind, id) = self.credential;
        let start =
            [&self.echo.to_le_bytes()[..], &[self.mode, kind], &id.to_le_bytes(), &self.nonce.to_le_bytes()];
        [start.concat(), counted(&self.room_name), counted(&self.claims)].concat()
    }

    pub fn transcript(&self, cookie: &Cookie) -> Digest {
        digest(&[b"tickwire 2", &cookie[..], &self.to_bytes()].concat())
    }
}

pub fn counted(bytes: &[u8]) -> Vec<u8> {
    assert!(bytes.len() < 0x80);
    [&[bytes.len() as u8], bytes].concat()
}

pub fn resume_id(token: &[u8; 16]) -> u64 {
    u64::from_le_bytes(*digest(&[b"resume", &token[..]].concat()).first_chunk().unwrap())
}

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
    pub fraction: u64,
}

pub fn varints<const N: usize>(bytes: &mut Bytes<'_>) -> Option<[u64; N]> {
    (0..N).map(|_| bytes.varint()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The payload of a frame sync client's hello.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hello {
    pub packet_limit: u16,
    pub receive_window: u16,
    pub link_rate: u32,
    pub ticket: Vec<u8>,
    pub seats: u8,
    pub flags: u8,
    pub rules: Rules,
}

impl Hello {
    pub fn read(payload: &[u8]) -> Self {
        whole(payload, |it| {
            Some(Self {
                packet_limit: it.u16()?,
                receive_window: it.u16()?,
                link_rate: it.u32()?,
                ticket: it.counted()?.into(),
                seats: it.u8()?,
                flags: it.u8()?,
                rules: whole(it.counted()?, |it| {
                    Some(Rules {
                        game_id: it.u32()?,
                        small: it.array()?,
                        sizes: varints(it)?,
                        millis: varints(it)?,
                        held: it.counted()?.into(),
                        neutral: it.counted()?.into(),
                        settings: it.counted()?.into(),
                        fraction: it.varint()?,
                    })
                }),
            })
        })
    }
}

/// The payload of a relay's accept.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Accept {
    pub id: u16,
    pub peer: u8,
    pub seats: u32,
    pub is_trusted: bool,
}

impl Accept {
    pub fn read(payload: &[u8]) -> Self {
        whole(payload, |it| {
            let (id, peer, seats, flags) = (it.u16()?, it.u8()?, it.u32()?, it.u8()?);
            assert!(flags <= 1);
            Some(Self { id, peer, seats, is_trusted: flags == 1 })
        })
    }
}

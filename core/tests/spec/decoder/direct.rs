//! "Direct inputs": introductions and hints.

use std::net::{IpAddr, SocketAddr};

use super::notation::{Bytes, Digest, digest, whole};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Link(u32),
    Socket(SocketAddr),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Introduction {
    /// The receiver's, and the other's.
    pub serials: [u32; 2],
    pub seats: u32,
    /// Unmasked.
    pub secret: Digest,
    pub address: Place,
}

impl Introduction {
    pub fn read(datagram: &[u8], connection_secret: &Digest) -> Self {
        whole(datagram, |it| {
            assert_eq!(it.u8()?, 1);
            let (serials, seats, masked) = ([it.u32()?, it.u32()?], it.u32()?, it.array::<16>()?);
            let [own, other] = serials.map(u32::to_le_bytes);
            let mask = digest(&[b"mask", &connection_secret[..], &own, &other].concat());
            let secret = std::array::from_fn(|index| masked[index] ^ mask[index]);
            Some(Self { serials, seats, secret, address: whole(it.take(24)?, address) })
        })
    }
}

pub fn address(it: &mut Bytes<'_>) -> Option<Place> {
    let socket = |port, ip: IpAddr| Place::Socket((ip, port).into());
    let place = match it.u8()? {
        1 => Place::Link(it.u32()?),
        4 => socket(it.u16()?, it.array::<4>()?.into()),
        6 => socket(it.u16()?, it.array::<16>()?.into()),
        kind => panic!("no such address: {kind}"),
    };
    assert!(it.rest().iter().all(|&byte| byte == 0));
    Some(place)
}

/// For each frame of a hint, newest first, the input of each of the sender's seats.
pub fn read_hint(datagram: &[u8], seats: usize, input_bytes: usize) -> Vec<(u32, Vec<Vec<u8>>)> {
    whole(datagram, |it| {
        let (newest, mut frames) = (it.u32()?, Vec::new());
        while frames.len() < 3 && (frames.is_empty() || !it.0.is_empty()) {
            let inputs = it.take(seats * input_bytes)?.chunks(input_bytes).map(Vec::from).collect();
            frames.push((newest.wrapping_sub(frames.len() as u32), inputs));
        }
        Some(frames)
    })
}

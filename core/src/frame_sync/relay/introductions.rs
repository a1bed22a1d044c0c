//! Introduces the players who want direct inputs to each other, by the addresses that they have proved.

use super::members::Members;
use crate::auth::Digest;
use crate::frame_sync::wire::direct::{Introduction, MAX_DIRECT};
use crate::net::{Address, Peers};

/// Introductions are datagrams, so they go out this often, this far apart.
const REPEATS: u8 = 5;
const REPEAT_MICROS: u32 = 200_000;
/// Each place with each.
const PAIRS: u8 = (MAX_DIRECT * MAX_DIRECT) as u8;

#[derive(Clone, Copy)]
struct Place {
    peer: u8,
    serial: u32,
}

pub(super) struct Introductions {
    places: [Option<Place>; MAX_DIRECT],
    serial: u32,
    /// Each pair's secret comes from this and its serials, so no two paths share one.
    secret: [u8; 16],
    wait_micros: u32,
    repeats: u8,
    next_pair: u8,
}

impl Introductions {
    pub(super) fn new(secret: [u8; 16]) -> Self {
        Self { places: [None; _], serial: 0, secret, wait_micros: 0, repeats: 0, next_pair: PAIRS }
    }

    /// Frees the place of a connection that has ended or moved. If it is still there, it is introduced afresh.
    pub(super) fn forget(&mut self, peer: u8) {
        self.places.iter_mut().for_each(|place| _ = place.take_if(|place| place.peer == peer));
    }

    pub(super) fn tick(&mut self, micros: u32, members: &Members<'_>) {
        for (peer, _) in members.seated().filter(|(_, member)| member.wants_direct) {
            if !self.places.iter().flatten().any(|place| place.peer == peer)
                && let Some(place) = self.places.iter_mut().find(|place| place.is_none())
                && let Some(serial) = self.serial.checked_add(1)
            {
                (*place, self.serial, self.repeats) = (Some(Place { peer, serial }), serial, REPEATS);
            }
        }
        self.wait_micros = self.wait_micros.saturating_sub(micros);
        if self.wait_micros == 0 && self.repeats > 0 {
            (self.repeats, self.wait_micros, self.next_pair) = (self.repeats - 1, REPEAT_MICROS, 0);
        }
    }

    pub(super) fn is_drained(&self) -> bool {
        self.next_pair >= PAIRS
    }

    #[inline(never)]
    pub(super) fn poll_transmit(
        &mut self,
        members: &Members<'_>,
        peers: &mut Peers<'_>,
        buffer: &mut [u8],
    ) -> Option<(Address, usize)> {
        while !self.is_drained() {
            let pair = usize::from(self.next_pair);
            self.next_pair += 1;
            if let packet @ Some(_) =
                self.introduce([pair / MAX_DIRECT, pair % MAX_DIRECT], members, peers, buffer)
            {
                return packet;
            }
        }
        None
    }

    fn introduce(
        &self,
        pair: [usize; 2],
        members: &Members<'_>,
        peers: &mut Peers<'_>,
        buffer: &mut [u8],
    ) -> Option<(Address, usize)> {
        let [Some(own), Some(other)] = pair.map(|index| self.places.get(index).copied()?) else {
            return None;
        };
        let (slot, other_slot) = (usize::from(own.peer), usize::from(other.peer));
        let (to, security) = (peers.address(slot)?, peers.connection(other_slot)?.security());
        let address = peers.address(other_slot)?.as_seen_from(to).filter(|_| slot != other_slot)?;
        let serials = [own.serial, other.serial];
        let [low, high] = [own.serial.min(other.serial), own.serial.max(other.serial)].map(u32::to_le_bytes);
        let secret = Digest::of_parts(&[&self.secret, &low, &high]).0;
        let introduction = Introduction { serials, seats: members.get(other.peer)?.seats, address, secret };
        let connection =
            peers.connection_mut(slot).filter(|it| it.security() == security && it.is_heard())?;
        Some((to, connection.write_datagram(&introduction.to_bytes(connection.keys()), buffer)?))
    }
}

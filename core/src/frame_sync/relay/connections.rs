//! A room's connections: the inboxes that their messages come into, and the packets that carry the log to them.

use heapless::Vec;

use super::config::{RelayConfig, inbox_bytes};
use super::log::Log;
use super::members::Members;
use super::readers::Reading;
use super::store::Store;
use crate::frame_sync::wire::broadcast::{Broadcast, MAX_BROADCAST_SEATS, Seal};
use crate::mem::Arena;
use crate::net::{Address, Peers, Streams};
use crate::time::Instant;

pub(super) struct Connections<'m> {
    pub peers: Peers<'m>,
    pub inboxes: Streams<'m>,
    /// The first that may have a packet to send.
    next_sender: u8,
    /// Every round sends something, so that silence soon shows the relay to be gone.
    has_heartbeat: bool,
}

impl<'m> Connections<'m> {
    pub(super) const fn memory(config: &RelayConfig<'_>) -> usize {
        Peers::memory(config.connections())
            + Streams::memory(config.connections(), inbox_bytes(&config.room.params()), 0)
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>) -> Self {
        let peers = Peers::new(arena, config.connections());
        let inboxes = Streams::new(arena, config.connections(), inbox_bytes(&config.room.params()), 0);
        Self { peers, inboxes, next_sender: 0, has_heartbeat: config.migrates }
    }

    /// Notes that any connection may have something to send.
    pub(super) fn wake(&mut self) {
        self.next_sender = 0;
    }

    /// `code` is a leave reason, or zero if the relay is stopping.
    pub(super) fn close(&mut self, peer: u8, code: u8) {
        self.peers.close(peer.into(), code);
        self.wake();
    }

    pub(super) fn begin_round(&mut self, peer: u8, micros: u32) {
        if self.peers.is_confirmed(peer.into())
            && let Some(connection) = self.peers.connection_mut(peer.into())
        {
            connection.begin_round(micros, None);
            if self.has_heartbeat {
                connection.owe_ack();
            }
        }
        self.wake();
    }

    pub(super) fn poll_transmit<'b>(
        &mut self,
        now: Instant,
        (store, used): (&Store<'_>, u8),
        buffer: &'b mut [u8],
    ) -> Option<(Address, &'b [u8])> {
        while self.next_sender < used {
            if let Some(len) = self.transmit(now, store, self.next_sender, buffer) {
                return Some((
                    self.peers.address(self.next_sender.into())?,
                    self.peers.traffic.count_sent(buffer, len),
                ));
            }
            self.next_sender += 1;
        }
        None
    }

    /// One packet in place of the rounds of all guests who lack only a little of the log.
    pub(super) fn broadcast(
        &mut self,
        (log, members): (&Log<'_>, &Members<'_>),
        seal: &Seal,
        buffer: &mut [u8],
    ) -> Option<usize> {
        let end = log.store.lineage().filter(|_| log.room.is_started())?.end;
        let space = seal.space(buffer.len(), members.seated().count().saturating_sub(1));
        let (mut seats, mut acks, mut len) = (0, Vec::<u8, { MAX_BROADCAST_SEATS as usize }>::new(), 0);
        for seat in 0..MAX_BROADCAST_SEATS {
            let Some((peer, _)) = members.iter().find(|(_, it)| it.seats.lowest() == Some(seat)) else {
                continue;
            };
            let (slot, reader) = (usize::from(peer), log.store.reader(peer));
            let backlog = log.store.behind(reader.position);
            if reader.state == Reading::Log
                && backlog <= space
                && self.peers.address(slot) != Some(Address::LOCAL)
                && !self.peers.owes_notice(slot)
                && self.peers.connection_mut(slot).is_some_and(|it| it.yield_round(backlog as u8))
            {
                acks.push(self.inboxes.ack(slot).offset as u8).ok()?;
                (seats, len) = (seats | 1 << seat, backlog.max(len));
            }
        }
        let bytes = log.store.log_from(end.offset.wrapping_sub(len as u32)).filter(|_| seats != 0)?;
        let len = Broadcast { seats, acks: &acks, log: bytes }.write(seal, (log.room.seed, end), buffer)?;
        Some(self.peers.traffic.count_sent(buffer, len).len())
    }

    #[inline]
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        store: &Store<'_>,
        peer: u8,
        buffer: &mut [u8],
    ) -> Option<usize> {
        let slot = usize::from(peer);
        self.peers.transmit_notice(slot, buffer).or_else(|| {
            let connection = self.peers.connection_mut(slot).filter(|it| it.is_in_round())?;
            connection.transmit(now, buffer, (store.unacked(peer), self.inboxes.ack(slot)), None)
        })
    }
}

//! A room's connections: the inboxes that their messages come into, and the packets that carry the log to them.

use heapless::Vec;

use super::config::{RelayConfig, inbox_bytes};
use super::log::Log;
use super::members::Members;
use super::readers::Reading;
use super::store::Store;
use crate::frame_sync::wire::broadcast::{Broadcast, BroadcastKey, MAX_BROADCAST_SEATS};
use crate::mem::{Arena, Table, table_bytes};
use crate::net::{Address, Inbox, Peers};
use crate::time::Instant;

pub(super) struct Connections<'m> {
    pub peers: Peers<'m>,
    inboxes: Table<'m, Inbox>,
    pub inbox_len: usize,
    /// The first that may have a packet to send.
    next_sender: u8,
    /// Every round sends something, so that silence soon shows the relay to be gone.
    has_heartbeat: bool,
}

impl<'m> Connections<'m> {
    pub(super) const fn memory(config: &RelayConfig<'_>) -> usize {
        Peers::memory(config.connections()) + table_bytes::<Inbox>(config.connections())
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>) -> Self {
        let peers = Peers::new(arena, config.connections());
        let (count, inbox_len) = (config.connections(), inbox_bytes(&config.room.params()));
        Self { peers, inboxes: arena.table(count), inbox_len, next_sender: 0, has_heartbeat: config.migrates }
    }

    pub(super) fn inbox(&self, peer: u8) -> Option<&Inbox> {
        self.inboxes.get(usize::from(peer))
    }

    pub(super) fn inbox_mut(&mut self, peer: u8) -> Option<&mut Inbox> {
        self.inboxes.get_mut(usize::from(peer))
    }

    /// Notes that any connection may have something to send.
    pub(super) fn wake(&mut self) {
        self.next_sender = 0;
    }

    /// Whether none of the first `used` has a packet to send.
    pub(super) fn is_drained(&self, used: u8) -> bool {
        self.next_sender >= used
    }

    /// `code` is a leave reason, or zero if the relay is stopping.
    pub(super) fn close(&mut self, peer: u8, code: u8) {
        self.peers.close(peer.into(), code);
        self.wake();
    }

    #[inline]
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

    pub(super) fn poll_transmit(
        &mut self,
        now: Instant,
        (store, used): (&Store<'_>, u8),
        buffer: &mut [u8],
    ) -> Option<(Address, usize)> {
        while !self.is_drained(used) {
            let peer = self.next_sender;
            let len = self.transmit(now, store, peer, buffer);
            self.next_sender += u8::from(len.is_none() || !self.has_more(peer));
            if let Some(len) = len {
                return Some((self.peers.address(peer.into())?, len));
            }
        }
        None
    }

    fn has_more(&self, peer: u8) -> bool {
        self.peers.owes_notice(peer.into())
            || self.peers.connection(peer.into()).is_some_and(|it| it.is_in_round())
    }

    /// One packet in place of the rounds of all guests who lack only a little of the log.
    pub(super) fn broadcast(
        &mut self,
        (log, members): (&Log<'_>, &Members<'_>),
        key: &BroadcastKey,
        buffer: &mut [u8],
    ) -> Option<usize> {
        let end = log.store.lineage().filter(|_| log.room.is_started())?.end;
        let space = key.space(buffer.len(), members.seated().count().saturating_sub(1));
        let (mut seats, mut acks, mut len) = (0, Vec::<u8, { MAX_BROADCAST_SEATS as usize }>::new(), 0);
        for seat in 0..MAX_BROADCAST_SEATS {
            let Some((peer, _)) = members.iter().find(|(_, it)| it.seats.lowest() == Some(seat)) else {
                continue;
            };
            let (slot, reader) = (usize::from(peer), log.store.reader(peer));
            let (backlog, ack) = (log.store.behind(reader.position), self.inbox(peer)?.end());
            if reader.state == Reading::Log
                && backlog <= space
                && self.peers.address(slot) != Some(Address::LOCAL)
                && !self.peers.owes_notice(slot)
                && self.peers.connection_mut(slot).is_some_and(|it| it.yield_round(backlog as u8, ack))
            {
                acks.push(ack as u8).ok()?;
                (seats, len) = (seats | 1 << seat, backlog.max(len));
            }
        }
        let bytes = log.store.log_from(end.offset.wrapping_sub(len as u32)).filter(|_| seats != 0)?;
        let len = Broadcast { seats, acks: &acks, log: bytes }.write(key, (log.room.seed, end), buffer)?;
        Some(self.peers.traffic.count_sent(buffer, len).len())
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        store: &Store<'_>,
        peer: u8,
        buffer: &mut [u8],
    ) -> Option<usize> {
        let slot = usize::from(peer);
        if self.peers.owes_notice(slot)
            && let notice @ Some(_) = self.peers.transmit_notice(slot, buffer)
        {
            return notice;
        }
        let connection = self.peers.connection_mut(slot).filter(|it| it.is_in_round())?;
        let ack = self.inboxes.get(slot)?.ack(self.inbox_len);
        connection.transmit(now, buffer, (store.unacked(peer), ack), None)
    }
}

//! Takes the connections' packets, and buffers the messages that come out of order or have to wait.

use super::config::{RelayConfig, inbox_bytes};
use super::messages::{expel, read_messages};
use super::room::Room;
use crate::features::MIGRATION;
use crate::mem::{Arena, Table, row, row_mut, table_bytes};
use crate::net::{Address, Received, Segment};

pub(super) struct Receiver<'m> {
    /// A row for each connection's inbox.
    buffers: Table<'m, u8>,
}

impl<'m> Receiver<'m> {
    const fn len(config: &RelayConfig<'_>) -> usize {
        config.connections() * inbox_bytes(&config.room.params())
    }

    pub(super) const fn memory(config: &RelayConfig<'_>) -> usize {
        table_bytes::<u8>(Self::len(config))
    }

    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>) -> Self {
        Self { buffers: arena.table(Self::len(config)) }
    }

    pub(super) fn receive(&mut self, room: &mut Room<'_>, slot: usize, packet: &[u8]) {
        let (peer, mut scratch) = (slot as u8, None);
        let received = room.connections.peers.receive(room.now, slot, (packet, &mut scratch));
        let is_local = MIGRATION && room.connections.peers.address(slot) == Some(Address::LOCAL);
        let (Some(connection), Some(member)) =
            (room.connections.peers.connection_mut(slot), room.members.get_mut(peer))
        else {
            return room.connections.wake();
        };
        match received {
            Some(Received::Bulk(serial, segment)) => {
                let ack = room.checkpoints.snapshots.receive((peer, serial), segment, &mut room.log);
                ack.into_iter().for_each(|ack| connection.ack_bulk(serial, ack));
            }
            Some(Received::Stream { segment, settled, .. }) => {
                member.round_trip_micros = connection.reported_round_trip_micros();
                member.link_speed = if is_local { u32::MAX } else { connection.speed() };
                settled
                    .into_iter()
                    .for_each(|settled| room.log.store.acknowledge(peer, settled, connection.in_flight()));
                self.take_segment(room, peer, segment);
                if settled.is_some() && room.log.store.reader(peer).may_restart() {
                    room.restart(peer);
                }
            }
            _ => {}
        }
    }

    fn take_segment(&mut self, room: &mut Room<'_>, peer: u8, segment: Segment<'_>) {
        if let Some(new) = room.connections.inbox(peer).and_then(|inbox| inbox.in_order(segment)) {
            let len = read_messages(room, peer, new);
            room.connections.inbox_mut(peer).into_iter().for_each(|inbox| inbox.skip(len));
        }
        // Reading makes space, so a segment may be larger than the inbox.
        let capacity = room.connections.inbox_len;
        while let Some(inbox) = room.connections.inbox_mut(peer).filter(|inbox| !inbox.ends_with(segment))
            && inbox.store(segment, row_mut(&mut self.buffers, peer.into(), capacity))
        {
            self.read_inbox(room, peer);
        }
    }

    /// Handles a connection's buffered messages.
    #[inline(never)]
    pub(super) fn read_inbox(&self, room: &mut Room<'_>, peer: u8) {
        let Some(&inbox) = room.connections.inbox(peer) else { return };
        let capacity = room.connections.inbox_len;
        let len = read_messages(room, peer, inbox.unread(row(&self.buffers, peer.into(), capacity)));
        room.connections.inbox_mut(peer).into_iter().for_each(|inbox| inbox.consume(len));
        if inbox.len() - len == capacity && room.members.get(peer).is_some_and(|member| !member.is_blocked) {
            // No message is so long.
            expel(room, peer);
        }
    }
}

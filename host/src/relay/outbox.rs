//! The queues of outgoing packets and events.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use tickwire::frame_sync::{Address, MAX_PACKET_BYTES};

use super::counters::Counters;
use super::event::{Event, EventKind};

pub(super) struct Outbox {
    pub events: VecDeque<Event>,
    pub counters: Counters,
    packets: VecDeque<(Address, Range<usize>)>,
    /// The packets end to end, so that none needs an allocation.
    bytes: Vec<u8>,
    scratch: Box<[u8; MAX_PACKET_BYTES]>,
}

impl Outbox {
    pub fn new() -> Self {
        let scratch = Box::new([0; MAX_PACKET_BYTES]);
        Self {
            events: VecDeque::new(),
            counters: Counters::default(),
            packets: VecDeque::new(),
            bytes: Vec::new(),
            scratch,
        }
    }

    pub fn report(&mut self, room: &Arc<str>, kind: EventKind) {
        self.counters.count_event(&kind);
        self.events.push_back(Event { room: Some(room.clone()), kind });
    }

    /// Reports what concerns no room.
    pub fn announce(&mut self, kind: EventKind) {
        self.events.push_back(Event { room: None, kind });
    }

    /// Queues the packet that `write` gives, if any, and says whether it did.
    pub fn push(&mut self, write: impl FnOnce(&mut [u8]) -> Option<(Address, &[u8])>) -> bool {
        let (mut write, before) = (Some(write), self.packets.len());
        self.collect(|buffer| write.take()?(buffer));
        self.packets.len() > before
    }

    /// Queues every packet that `poll_transmit` gives.
    pub fn collect(&mut self, mut poll_transmit: impl FnMut(&mut [u8]) -> Option<(Address, &[u8])>) {
        if self.packets.is_empty() {
            self.bytes.clear();
        }
        while let Some((to, packet)) = poll_transmit(&mut *self.scratch) {
            self.counters.packets_sent += 1;
            self.counters.bytes_sent += packet.len() as u64;
            let start = self.bytes.len();
            self.bytes.extend_from_slice(packet);
            self.packets.push_back((to, start..self.bytes.len()));
        }
    }

    pub fn pop_packet(&mut self) -> Option<(Address, &[u8])> {
        self.packets.pop_front().map(|(to, range)| (to, &self.bytes[range]))
    }
}

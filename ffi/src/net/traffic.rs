//! Counters of packets.

use tickwire::net::Traffic;

use crate::prelude::*;

/// Counters of sent, received and dropped traffic. Bytes are packet payload. Counters wrap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_traffic {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Zero.
    pub reserved: u32,
    /// Bytes sent.
    pub bytes_sent: u64,
    /// Bytes received, dropped packets included.
    pub bytes_received: u64,
    /// Packets sent.
    pub packets_sent: u32,
    /// Packets received, dropped ones included.
    pub packets_received: u32,
    /// Packets that never came, or came after a later one.
    pub packets_missed: u32,
    /// Dropped: not a packet of this protocol.
    pub malformed: u32,
    /// Dropped: for a connection that is not open at that address.
    pub strangers: u32,
    /// Dropped: a wrong key, tag or proof of address.
    pub forged: u32,
    /// Dropped: seen before, or too old to tell.
    pub replayed: u32,
    /// Dropped: a message that its sender is not allowed to send.
    pub forbidden: u32,
}

impl From<Traffic> for tkw_traffic {
    fn from(traffic: Traffic) -> Self {
        Self {
            struct_size: size::<Self>(),
            reserved: 0,
            bytes_sent: traffic.bytes_sent,
            bytes_received: traffic.bytes_received,
            packets_sent: traffic.packets_sent,
            packets_received: traffic.packets_received,
            packets_missed: traffic.packets_missed,
            malformed: traffic.malformed,
            strangers: traffic.strangers,
            forged: traffic.forged,
            replayed: traffic.replayed,
            forbidden: traffic.forbidden,
        }
    }
}

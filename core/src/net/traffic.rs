//! Counters of packets. All of them wrap.

/// Why a packet, or a message in it, was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum DropReason {
    Malformed,
    UnknownPeer,
    Forged,
    Replayed,
    Forbidden,
}

/// Counters of sent, received and dropped traffic. Bytes are packet payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Traffic {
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
    /// Dropped: seen before, or too old to tell. Bytes of a stream that are still missing are taken from those.
    pub replayed: u32,
    /// Dropped: a message that its sender is not allowed to send.
    pub forbidden: u32,
}

impl Traffic {
    /// The sum of two sets of counters.
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            bytes_sent: self.bytes_sent.wrapping_add(other.bytes_sent),
            bytes_received: self.bytes_received.wrapping_add(other.bytes_received),
            packets_sent: self.packets_sent.wrapping_add(other.packets_sent),
            packets_received: self.packets_received.wrapping_add(other.packets_received),
            packets_missed: self.packets_missed.wrapping_add(other.packets_missed),
            malformed: self.malformed.wrapping_add(other.malformed),
            strangers: self.strangers.wrapping_add(other.strangers),
            forged: self.forged.wrapping_add(other.forged),
            replayed: self.replayed.wrapping_add(other.replayed),
            forbidden: self.forbidden.wrapping_add(other.forbidden),
        }
    }

    /// Counts the packet that was written to the front of `buffer`, and returns it.
    pub(crate) fn count_sent<'b>(&mut self, buffer: &'b [u8], len: usize) -> &'b [u8] {
        bump(&mut self.packets_sent);
        self.bytes_sent = self.bytes_sent.wrapping_add(len as u64);
        crate::mem::clamped(buffer, 0, len)
    }

    pub(crate) fn count_received(&mut self, len: usize) {
        bump(&mut self.packets_received);
        self.bytes_received = self.bytes_received.wrapping_add(len as u64);
    }

    pub(crate) fn count_missed(&mut self, packets: u32) {
        self.packets_missed = self.packets_missed.wrapping_add(packets);
    }

    pub(crate) fn count_result(&mut self, result: Result<(), DropReason>) {
        result.unwrap_or_else(|reason| self.count_drop(reason));
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn count_drop(&mut self, reason: DropReason) {
        trace!("dropped: {:?}", reason);
        bump(match reason {
            DropReason::Malformed => &mut self.malformed,
            DropReason::UnknownPeer => &mut self.strangers,
            DropReason::Forged => &mut self.forged,
            DropReason::Replayed => &mut self.replayed,
            DropReason::Forbidden => &mut self.forbidden,
        });
    }
}

pub(crate) fn bump(counter: &mut u32) {
    *counter = counter.wrapping_add(1);
}

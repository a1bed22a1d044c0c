//! One connection's packets: sealing, sequence numbers, and reliable byte streams over them.

mod inflow;
mod mtu;
mod outflow;
mod throttle;

pub(crate) use inflow::{Inbox, Inflow};
pub(crate) use mtu::PathMtu;
pub(crate) use outflow::Outflow;
pub(crate) use throttle::Throttle;

use bytemuck::{Pod, Zeroable};

use super::traffic::Fault;
use super::wire::handshake::Nonces;
use super::wire::packet::HEADER_BYTES;
use crate::auth::{Key, TAG_BYTES};
use crate::codec::{Reader, Writer};
use crate::mem::{copy, part_mut};

/// The most unacknowledged bytes in a stream.
pub(crate) const MAX_WINDOW: usize = 16 << 10;

/// How much can have been sent after a packet that is still of use. It keeps 16-bit offsets unambiguous: a piece
/// starts less than `MAX_WINDOW` ahead of its receiver, and less than `MAX_WINDOW` and this much behind.
const REORDER_BYTES: u32 = (1 << 16) - 2 * MAX_WINDOW as u32;

/// A packet that is authentic, and not known to be a repeat. Pass it to [`Link::accept`] once its body proves sound too.
pub(crate) struct Opened<'a> {
    pub kind: u8,
    pub body: &'a [u8],
    /// How far it is ahead of the newest so far.
    ahead: i32,
}

impl Opened<'_> {
    pub(crate) fn is_newest(&self) -> bool {
        self.ahead > 0
    }

    /// Whether it is too late to tell from a repeat. Only its piece of a stream may be taken, since that does no harm
    /// twice. Narrow packets come many to a tick, so with jitter most of them are this late.
    pub(crate) fn is_straggler(&self) -> bool {
        self.ahead <= -(u16::BITS as i32)
    }

    /// How many packets are missing between the newest so far and this one.
    pub(crate) fn skipped(&self) -> u32 {
        (self.ahead - 1).max(0).unsigned_abs()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Link {
    key: [u8; 16],
    sent: u32,
    newest: u32,
    /// Bit `n` is set if packet `newest - n` has arrived.
    seen: u16,
    /// How many packets up to the newest may still be taken.
    reach: u16,
    id: u16,
    tag_len: u16,
}

impl Link {
    pub(crate) fn new(nonces: Nonces, room_key: Option<&Key>) -> Self {
        Self {
            key: room_key.map_or([0; 16], |key| key.derive(&nonces.to_bytes()).to_bytes()),
            sent: nonces.first_sequence(),
            newest: nonces.first_sequence(),
            seen: 0,
            reach: 0,
            id: nonces.id(),
            tag_len: if room_key.is_some() { TAG_BYTES as u16 } else { 0 },
        }
    }

    pub(crate) fn id(&self) -> u16 {
        self.id
    }

    pub(crate) fn key(&self) -> Option<Key> {
        (self.tag_len > 0).then(|| Key::from_bytes(self.key))
    }

    /// The part of a packet that is left for its body.
    pub(crate) fn body<'b>(&self, packet: &'b mut [u8]) -> Writer<'b> {
        let room = packet.len().saturating_sub(HEADER_BYTES + usize::from(self.tag_len));
        Writer::new(part_mut(packet, HEADER_BYTES, room))
    }

    /// Puts the header and the tag around a body of `body_len` bytes, and returns the packet's length.
    pub(crate) fn seal(&mut self, packet: &mut [u8], kind: u8, body_len: usize) -> Option<usize> {
        self.sent = self.sent.wrapping_add(1);
        let (tagged, rest) = packet.split_at_mut_checked(HEADER_BYTES + body_len)?;
        let ([id_low, id_high], [low, high, ..]) = (self.id.to_le_bytes(), self.sent.to_le_bytes());
        *tagged.first_chunk_mut::<HEADER_BYTES>()? = [kind, id_low, id_high, low, high];
        let tag_len = self.key().map_or(0, |key| copy(rest, &tag(key, self.sent, tagged).to_le_bytes()));
        Some(tagged.len() + tag_len)
    }

    /// Checks a packet without changing anything. The sender's packets have at most `packet_bytes`.
    pub(crate) fn open<'a>(&self, packet: &'a [u8], packet_bytes: u16) -> Result<Opened<'a>, Fault> {
        let tagged_len = packet.len().saturating_sub(self.tag_len.into());
        let (tagged, claimed) = packet.split_at_checked(tagged_len).ok_or(Fault::Malformed)?;
        let mut reader = Reader::new(tagged);
        let [kind, id @ .., low, high] = reader.array::<HEADER_BYTES>().ok_or(Fault::Malformed)?;
        if u16::from_le_bytes(id) != self.id {
            return Err(Fault::Stranger);
        }
        let ahead = i32::from(u16::from_le_bytes([low, high]).wrapping_sub(self.newest as u16) as i16);
        // The tag covers the whole sequence number, so a packet cannot come back after the low half wraps.
        if let Some(key) = self.key()
            && Reader::new(claimed).u64() != Some(tag(key, self.newest.wrapping_add_signed(ahead), tagged))
        {
            return Err(Fault::Forged);
        }
        let behind = ahead.unsigned_abs();
        if ahead <= 0
            && (behind >= u32::from(self.reach)
                || behind * u32::from(packet_bytes) >= REORDER_BYTES
                || self.seen.unbounded_shr(behind) & 1 != 0)
        {
            return Err(Fault::Replayed);
        }
        Ok(Opened { kind, body: reader.rest(), ahead })
    }

    pub(crate) fn accept(&mut self, opened: &Opened<'_>) {
        let distance = opened.ahead.unsigned_abs();
        if opened.is_newest() {
            self.newest = self.newest.wrapping_add(distance);
            self.seen = self.seen.unbounded_shl(distance) | 1;
            self.reach = self.reach.saturating_add(distance as u16);
        } else {
            self.seen |= 1u16.unbounded_shl(distance);
        }
    }

    /// Refuses from now on every packet older than the newest.
    pub(crate) fn forget_older(&mut self) {
        self.reach = 0;
    }
}

fn tag(key: Key, sequence: u32, packet: &[u8]) -> u64 {
    key.tag(&sequence.to_le_bytes(), packet)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONCES: Nonces = Nonces { client: 1, relay: 0x1234_FFF0_ABCD };

    fn packet(sender: &mut Link) -> [u8; 14] {
        let mut packet = [7; 14];
        assert_eq!(sender.seal(&mut packet, 0x40, 1), Some(14));
        packet
    }

    fn receive(link: &mut Link, packet: &[u8]) -> Result<(), Fault> {
        link.open(packet, 32).map(|opened| link.accept(&opened))
    }

    #[test]
    fn each_packet_is_taken_once_in_any_order() {
        let mut sender = Link::new(NONCES, Some(&Key::from_phrase("k")));
        let mut receiver = sender;
        let [first, second] = [packet(&mut sender), packet(&mut sender)];
        let results = [second, first, first, second].map(|packet| receive(&mut receiver, &packet));
        assert_eq!(results, [Ok(()), Ok(()), Err(Fault::Replayed), Err(Fault::Replayed)]);
    }

    #[test]
    fn stragglers_are_taken_while_their_offsets_are_unambiguous() {
        let mut sender = Link::new(NONCES, Some(&Key::from_phrase("k")));
        let mut receiver = sender;
        let packets: std::vec::Vec<_> = (0..2000).map(|_| packet(&mut sender)).collect();
        receive(&mut receiver, &packets[1999]).unwrap();
        let open = |link: &Link, behind: usize, packet_bytes| {
            link.open(&packets[1999 - behind], packet_bytes).map(|opened| opened.is_straggler()).ok()
        };
        let (fresh, straggler) = (Some(false), Some(true));
        assert_eq!(
            [15, 16, 1023, 1024].map(|it| open(&receiver, it, 32)),
            [fresh, straggler, straggler, None]
        );
        assert_eq!([27, 28].map(|it| open(&receiver, it, 1200)), [straggler, None]);
        receiver.forget_older();
        assert_eq!([0, 1, 16].map(|it| open(&receiver, it, 32)), [None; 3]);
    }

    #[test]
    fn a_packet_cannot_return_after_the_sequence_wraps() {
        let mut sender = Link::new(NONCES, Some(&Key::from_phrase("k")));
        let mut receiver = sender;
        let old = packet(&mut sender);
        for _ in 0..u16::MAX {
            receive(&mut receiver, &packet(&mut sender)).unwrap();
        }
        assert_eq!(receive(&mut receiver, &old), Err(Fault::Forged));
    }
}

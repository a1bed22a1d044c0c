//! A packet's header and protection, and the window that tells a replay.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::crypto::{AEAD_TAG_BYTES, Keys, Security};
use super::packet::{FROM_SERVER, HEADER_BYTES, MAX_PACKET_BYTES, MAX_WINDOW};
use super::traffic::DropReason;
use crate::codec::Writer;
use crate::features::{ENCRYPTION, TAGS};
use crate::mem::clamped_mut;

/// The most that a packet adds to a datagram.
pub(crate) const DATAGRAM_OVERHEAD_BYTES: usize = HEADER_BYTES + AEAD_TAG_BYTES;

/// How much can have been sent after a packet that is still of use. It keeps 16-bit offsets unambiguous: a segment
/// starts less than `MAX_WINDOW` ahead of its receiver, and less than `MAX_WINDOW` and this much behind.
const REORDER_BYTES: u32 = (1 << 16) - 2 * MAX_WINDOW as u32;

/// Where a packet is decrypted. It is filled only if it is needed.
pub(crate) type Scratch = Option<[u8; ENCRYPTION as usize * MAX_PACKET_BYTES]>;

/// The `len` bytes of the datagram that `packet` has just brought, in the clear and in its place.
pub(crate) fn datagram_in<'p>(packet: &'p mut [u8], scratch: &Scratch, len: usize) -> &'p [u8] {
    let body = clamped_mut(packet, HEADER_BYTES, len);
    if let Some(clear) = scratch {
        crate::mem::copy(body, clear);
    }
    body
}

#[derive(Clone, Copy, Debug, PartialEq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(u8)]
pub(crate) enum Role {
    Client = 0,
    Server = 1,
    /// One of two clients that their server has introduced.
    Peer = 2,
}

/// A packet that is authentic, and not known to be a repeat. Pass it to [`PacketCodec::accept`] once its body proves sound too.
pub(super) struct Decoded<'a> {
    pub kind: u8,
    pub body: &'a [u8],
    /// How far it is ahead of the newest so far.
    ahead: i32,
}

impl Decoded<'_> {
    pub(super) fn is_newest(&self) -> bool {
        self.ahead > 0
    }

    /// Whether it is too late to tell from a repeat. Only its segment may be taken, since that does no harm twice.
    /// Narrow packets come many to a tick, so with jitter most of them are this late.
    pub(super) fn is_outside_replay_window(&self) -> bool {
        self.ahead <= -(u32::BITS as i32)
    }

    /// How many packets are missing between the newest so far and this one, if any are.
    pub(super) fn skipped(&self) -> Option<u32> {
        (self.ahead > 1).then(|| self.ahead as u32 - 1)
    }
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct PacketCodec {
    pub security: Security,
    pub role: Role,
    pub id: u16,
    /// How many packets up to the newest may still be taken.
    reach: u16,
    /// The other end's largest packet.
    packet_bytes: u16,
    /// Bit `n` is set if packet `newest - n` has arrived.
    seen: u32,
    /// Packets sent since the other end last showed that it hears us.
    pub unheard: u32,
    /// The sequence numbers are the cipher's nonces. They never wrap, though the wire has only their low 16 bits.
    sent: u64,
    newest: u64,
    pub keys: Keys,
}

impl PacketCodec {
    pub(super) fn new(keys: Keys, security: Security, role: Role, id: u16, packet_bytes: u16) -> Self {
        Self { keys, security, role, id, packet_bytes, ..Self::zeroed() }
    }

    fn is_plain(&self) -> bool {
        !(ENCRYPTION || TAGS) || self.security == Security::Plain
    }

    fn tag_len(&self) -> usize {
        if self.is_plain() { 0 } else { self.security.tag_len() }
    }

    /// The part of a packet that is left for its body.
    pub(super) fn body<'b>(&self, packet: &'b mut [u8]) -> Writer<'b> {
        let end = packet.len().wrapping_sub(self.tag_len());
        Writer::new(packet.get_mut(HEADER_BYTES..end).unwrap_or_default())
    }

    /// Puts the header and the tag around a body of `body_len` bytes, and returns the packet's length.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn encode(&mut self, packet: &mut [u8], kind: u8, body_len: usize) -> Option<usize> {
        let (header, rest) = packet.split_first_chunk_mut::<HEADER_BYTES>()?;
        (self.sent, self.unheard) = (self.sent.checked_add(1)?, self.unheard.saturating_add(1));
        let ([id_low, id_high], [low, high, ..]) = (self.id.to_le_bytes(), self.sent.to_le_bytes());
        *header =
            [if self.role == Role::Server { kind | FROM_SERVER } else { kind }, id_low, id_high, low, high];
        let tag_len = if self.is_plain() { 0 } else { self.seal(header, rest, body_len)? };
        Some(HEADER_BYTES + body_len + tag_len)
    }

    /// Gives the tag's length.
    #[inline(never)]
    fn seal(&self, header: &[u8], rest: &mut [u8], body_len: usize) -> Option<usize> {
        let (body, rest) = rest.split_at_mut_checked(body_len)?;
        let tag = rest.get_mut(..self.tag_len())?;
        self.keys.seal(self.security, self.sent, header, body, tag);
        Some(tag.len())
    }

    /// Checks a packet without changing anything.
    #[inline(always)]
    pub(super) fn decode<'a>(
        &self,
        packet: &'a [u8],
        scratch: &'a mut Scratch,
    ) -> Result<Decoded<'a>, DropReason> {
        let (header @ &[kind, _, _, low, high], rest) =
            packet.split_first_chunk().ok_or(DropReason::Malformed)?;
        (packet.len() <= MAX_PACKET_BYTES && rest.len() >= self.tag_len())
            .then_some(())
            .ok_or(DropReason::Malformed)?;
        let ahead = i32::from(u16::from_le_bytes([low, high]).wrapping_sub(self.newest as u16) as i16);
        let body = if self.is_plain() {
            rest
        } else {
            self.open(header, rest, ahead, scratch).ok_or(DropReason::Forged)?
        };
        let behind = ahead.wrapping_neg() as u32;
        if ahead <= 0
            && (behind >= u32::from(self.reach)
                || behind * u32::from(self.packet_bytes) >= REORDER_BYTES
                || self.seen.unbounded_shr(behind) & 1 != 0)
        {
            return Err(DropReason::Replayed);
        }
        Ok(Decoded { kind, body, ahead })
    }

    #[inline(never)]
    fn open<'a>(
        &self,
        header: &'a [u8],
        rest: &'a [u8],
        ahead: i32,
        scratch: &'a mut Scratch,
    ) -> Option<&'a [u8]> {
        let (body, tag) = rest.split_at_checked(rest.len().checked_sub(self.tag_len())?)?;
        // The tag covers the whole sequence number, so a packet cannot come back after the low half wraps.
        let sequence = self.newest.wrapping_add_signed(ahead.into());
        self.keys.open(self.security, sequence, [header, body, tag], || scratch.insert([0; _]))
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn accept(&mut self, packet: &Decoded<'_>) {
        let distance = packet.ahead.unsigned_abs();
        if packet.is_newest() {
            self.newest = self.newest.wrapping_add(distance.into());
            self.seen = self.seen.unbounded_shl(distance) | 1;
            self.reach = self.reach.saturating_add(distance as u16);
        } else {
            self.seen |= 1u32.unbounded_shl(distance);
        }
    }

    /// Refuses from now on every packet older than the newest.
    pub(super) fn forget_older(&mut self) {
        self.reach = 0;
    }
}

#[cfg(all(test, feature = "encryption", feature = "tags"))]
mod tests {
    use super::*;
    use std::vec::Vec;

    fn ends(security: Security, packet_bytes: u16) -> [PacketCodec; 2] {
        [true, false].map(|first| {
            PacketCodec::new(Keys::derive(&[1; 16], first), security, Role::Peer, 7, packet_bytes)
        })
    }

    fn packet(sender: &mut PacketCodec) -> Vec<u8> {
        let mut packet = [7; 32];
        let len = sender.encode(&mut packet, 0x80, 4).unwrap();
        packet[..len].into()
    }

    fn receive(codec: &mut PacketCodec, packet: &[u8]) -> Result<(), DropReason> {
        codec.decode(packet, &mut None).map(|decoded| codec.accept(&decoded))
    }

    #[test]
    fn each_packet_is_taken_once_in_any_order_and_not_by_its_sender() {
        for security in [Security::Tagged, Security::Encrypted] {
            let [mut sender, mut receiver] = ends(security, 32);
            let [first, second] = [packet(&mut sender), packet(&mut sender)];
            let results = [&second, &first, &first, &second].map(|packet| receive(&mut receiver, packet));
            assert_eq!(results, [Ok(()), Ok(()), Err(DropReason::Replayed), Err(DropReason::Replayed)]);
            assert_eq!(receive(&mut sender, &first), Err(DropReason::Forged));
        }
    }

    #[test]
    fn late_packets_are_taken_while_their_offsets_are_unambiguous() {
        let is_late = |packet_bytes, behind: usize| {
            let [mut sender, mut receiver] = ends(Security::Tagged, packet_bytes);
            let packets: Vec<_> = (0..2000).map(|_| packet(&mut sender)).collect();
            receive(&mut receiver, &packets[1999]).unwrap();
            receiver.decode(&packets[1999 - behind], &mut None).map(|it| it.is_outside_replay_window()).ok()
        };
        assert_eq!(
            [31, 32, 1023, 1024].map(|it| is_late(32, it)),
            [Some(false), Some(true), Some(true), None]
        );
        assert_eq!([27, 28].map(|it| is_late(1200, it)), [Some(false), None]);
    }

    #[test]
    fn when_the_sequence_number_wraps_the_nonce_does_not() {
        let [mut sender, mut receiver] = ends(Security::Encrypted, 32);
        (sender.sent, receiver.newest) = (u64::from(u32::MAX) - 9, u64::from(u32::MAX) - 9);
        let old = packet(&mut sender);
        for _ in 0..u16::MAX {
            receive(&mut receiver, &packet(&mut sender)).unwrap();
        }
        let new = packet(&mut sender);
        assert!(old[..HEADER_BYTES] == new[..HEADER_BYTES] && old[HEADER_BYTES..9] != new[HEADER_BYTES..9]);
        assert_eq!(receive(&mut receiver, &old), Err(DropReason::Forged));

        sender.sent = u64::MAX;
        assert_eq!(sender.encode(&mut [0; 32], 0x80, 4), None);
    }
}

//! Follows one connection by the book of `docs/wire.md`, to make packets that its ends will believe.

use std::hash::Hasher;

use siphasher::sip::SipHasher24;

use super::KEY;
use crate::Tape;

/// The first byte, the cookie, the total length and the offset.
pub const HELLO_HEAD_BYTES: usize = 12;
pub const KNOCK: &[u8] = b"\x01echo\x02\x02\0\0\0\0\0\0\0\0\0";
const TAG_BYTES: usize = 8;
const EPOCH: u8 = 2;

fn tag(key: &[u8; 16], parts: &[&[u8]]) -> [u8; TAG_BYTES] {
    let mut hasher = SipHasher24::new_with_key(key);
    parts.iter().for_each(|part| hasher.write(part));
    hasher.finish().to_le_bytes()
}

fn derive(bytes: &[u8]) -> [u8; 16] {
    [b"K0", b"K1"].map(|half| tag(&KEY, &[half, bytes])).concat().try_into().unwrap()
}

/// The packets of a hello with the tag that [`KEY`] gives it. The first byte says how long its pieces are.
pub fn hello_packets(cookie: &[u8], mut tape: Tape) -> Vec<Vec<u8>> {
    let units = tape.pick(&[59, 1, 2]);
    let hello = [tape.0, &tag(&derive(cookie), &[b"H", tape.0])].concat();
    let packet = |(index, piece)| {
        [&[3], cookie, &(hello.len() as u16).to_le_bytes(), &[(index * units) as u8], piece].concat()
    };
    hello.chunks(20 * units).enumerate().map(packet).collect()
}

/// What one end has said last.
#[derive(Clone, Copy, Default)]
struct End {
    sequence: u32,
    ack: u16,
    /// Where its stream has got to.
    offset: u16,
}

#[derive(Default)]
pub struct Line {
    pub is_keyed: bool,
    /// The client's last ping.
    pub ping: [u8; 4],
    nonces: [u8; 16],
    epoch: u8,
    /// The relay, then the client.
    ends: [End; 2],
}

impl Line {
    /// Notes a packet that one end has sent.
    pub fn watch(&mut self, is_up: bool, packet: &[u8]) {
        let mut tape = Tape(self.untagged(packet));
        match packet {
            [3, ..] if packet[HELLO_HEAD_BYTES - 1] == 0 => {
                self.nonces[..8].copy_from_slice(&Tape(&packet[HELLO_HEAD_BYTES..]).array::<11>()[3..])
            }
            [4, accept @ ..] if self.nonces[8..] != accept[4..12] => {
                self.nonces[8..].copy_from_slice(&accept[4..12]);
                let [sequence, offset] = [6, 8].map(|at| u16::from_le_bytes([accept[at], accept[at + 1]]));
                self.ends = [End { sequence: 0xFFFF_0000 | u32::from(sequence), ack: offset, offset }; 2];
            }
            [0x10..=0xFF, ..] => {
                let ([kind, _, _, low, high], end) = (tape.array(), &mut self.ends[usize::from(is_up)]);
                end.sequence = widen(end.sequence, [low, high]);
                if kind < 0x40 {
                    return;
                }
                end.ack = u16::from_le_bytes(tape.array());
                if kind & 1 != 0 {
                    let ping = tape.array();
                    if is_up {
                        self.ping = ping;
                        tape.take(2);
                    } else {
                        (0..2).for_each(|_| while tape.byte() >= 0x80 {});
                    }
                }
                tape.take(if kind & 8 != 0 { 3 } else { 0 });
                end.offset = u16::from_le_bytes(tape.array()).wrapping_add(tape.0.len() as u16);
                self.epoch = if is_up { self.epoch } else { kind & EPOCH };
            }
            _ => {}
        }
    }

    /// Changes a sealed packet, and mends its tag.
    pub fn tamper(&self, is_up: bool, packet: &[u8], edits: Tape) -> Vec<u8> {
        let mut packet = self.untagged(packet).to_vec();
        edits.tamper(&mut packet, 0);
        self.tagged(is_up, packet)
    }

    /// The next packet of one end, with any first byte and body.
    pub fn seal(&mut self, is_up: bool, kind: u8, body: &[u8]) -> Vec<u8> {
        let sequence = &mut self.ends[usize::from(is_up)].sequence;
        *sequence = sequence.wrapping_add(1);
        let packet = [&[kind], &self.nonces[8..10], &sequence.to_le_bytes()[..2], body].concat();
        self.tagged(is_up, packet)
    }

    /// The next packet of one end, in which its stream goes on with `bytes`. `sections` are what `flags` announce.
    pub fn stream(&mut self, is_up: bool, flags: u8, sections: &[u8], bytes: &[u8]) -> Vec<u8> {
        let [ack, offset] = [self.ends[usize::from(!is_up)].offset, self.ends[usize::from(is_up)].offset];
        self.ends[usize::from(is_up)].offset = offset.wrapping_add(bytes.len() as u16);
        let kind = (if is_up { 0x40 } else { 0x80 } | self.epoch) ^ flags;
        self.seal(is_up, kind, &[&ack.to_le_bytes(), sections, &offset.to_le_bytes(), bytes].concat())
    }

    /// Has one end's stream go on from the first byte that the other is missing.
    pub fn rewind(&mut self, is_up: bool) {
        self.ends[usize::from(is_up)].offset = self.ends[usize::from(!is_up)].ack;
    }

    /// Has the relay's stream begin again.
    pub fn flip_epoch(&mut self) {
        (self.epoch, self.ends[0].offset) =
            (self.epoch ^ EPOCH, u16::from_le_bytes([self.nonces[12], self.nonces[13]]));
    }

    /// The stream's bytes in a packet that [`Line::watch`] has just seen, from the position `from` on.
    pub fn news<'p>(&self, is_up: bool, packet: &'p [u8], from: u16) -> &'p [u8] {
        let (packet, len) = (self.untagged(packet), self.offset(is_up).wrapping_sub(from));
        packet.len().checked_sub(len.into()).map_or(&[], |start| &packet[start..])
    }

    pub fn offset(&self, is_up: bool) -> u16 {
        self.ends[usize::from(is_up)].offset
    }

    fn untagged<'p>(&self, packet: &'p [u8]) -> &'p [u8] {
        &packet[..packet.len().saturating_sub(if self.is_keyed { TAG_BYTES } else { 0 })]
    }

    fn tagged(&self, is_up: bool, mut packet: Vec<u8>) -> Vec<u8> {
        if self.is_keyed {
            let [.., low, high] = Tape(&packet).array::<5>();
            let sequence = widen(self.ends[usize::from(is_up)].sequence, [low, high]);
            packet.extend(tag(&derive(&self.nonces), &[&sequence.to_le_bytes(), &packet]));
        }
        packet
    }
}

/// The number with this low half that is nearest to `near`.
fn widen(near: u32, low: [u8; 2]) -> u32 {
    near.wrapping_add_signed(i16::from_le_bytes(low).wrapping_sub(near as i16).into())
}

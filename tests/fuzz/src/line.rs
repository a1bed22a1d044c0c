//! Follows one plain connection by the book of `docs/wire.md`, to make packets that its ends will believe.

use crate::Tape;

/// Asks for a cookie.
pub const REQUEST: &[u8] = b"\x01echo\x02\x02\0\0\0\0\0\0\0\0\0";
/// The first byte, the cookie, the total length and the offset.
pub const HELLO_HEAD_BYTES: usize = 12;

// First bytes.
pub const DATAGRAM: u8 = 0x11;
pub const BULK: u8 = 0x12;

// In the first byte of a stream packet.
pub const HAS_PING: u8 = 0x01;
pub const HAS_PONG: u8 = 0x02;
pub const EPOCH: u8 = 0x04;
pub const AT_END: u8 = 0x08;
const HAS_BULK_ACK: u8 = 0x10;
pub const FROM_SERVER: u8 = 0x40;
const STREAM: u8 = 0x80;
const SHORT_STREAM: u8 = 0x20;
const SHORT_ACK: u8 = 0x10;

/// The cookie of a challenge.
pub fn cookie(packet: &[u8]) -> Option<&[u8]> {
    packet.get(6..14).filter(|_| packet[0] == 2)
}

/// The packets of a hello. The first byte says how long its pieces are.
pub fn hello_packets(cookie: &[u8], mut tape: Tape) -> Vec<Vec<u8>> {
    let (units, hello) = (tape.pick(&[74, 1, 2]), tape.0);
    let packet = |(index, piece)| {
        [&[3], cookie, &(hello.len() as u16).to_le_bytes(), &[(index * units) as u8], piece].concat()
    };
    hello.chunks(16 * units).enumerate().map(packet).collect()
}

/// Reads an offset or an acknowledgement. A short one is the nearest to `last`.
fn position(tape: &mut Tape, is_short: bool, last: u16) -> u16 {
    if is_short {
        last.wrapping_add_signed((tape.byte().wrapping_sub(last as u8) as i8).into())
    } else {
        u16::from_le_bytes(tape.array())
    }
}

/// What one end has said last.
#[derive(Clone, Copy, Default)]
struct End {
    /// [`FROM_SERVER`] or 0.
    role: u8,
    id: [u8; 2],
    sequence: u16,
    ack: u16,
    /// Where its stream has got to.
    offset: u16,
}

/// Up is from the client to the server, or from the first of two peers.
#[derive(Default)]
pub struct Line {
    /// The last ping that went up.
    pub ping: [u8; 3],
    /// What each stream has held: down, then up.
    pub streams: [Vec<u8>; 2],
    accept: Vec<u8>,
    pub epoch: u8,
    ends: [End; 2],
}

impl Line {
    /// Notes a packet that one end has sent.
    pub fn watch(&mut self, is_up: bool, packet: &[u8]) {
        let mut tape = Tape(packet);
        match packet {
            [4, ..] if self.accept != packet => {
                let [.., low, high] = tape.array::<16>();
                self.ends = [FROM_SERVER, 0].map(|role| End { role, id: [low, high], ..End::default() });
                (self.accept, self.epoch) = (packet.into(), 0);
            }
            [0x10..=0xFF, ..] => {
                let (kind, end) = (tape.byte(), &mut self.ends[usize::from(is_up)]);
                (end.role, end.id, end.sequence) =
                    (kind & FROM_SERVER, tape.array(), u16::from_le_bytes(tape.array()));
                if kind & (STREAM | SHORT_STREAM) == 0 {
                    return;
                } else if !is_up && kind & EPOCH != self.epoch {
                    (self.epoch, end.offset) = (kind & EPOCH, 0);
                }
                let is_short = kind < STREAM;
                end.ack = position(&mut tape, is_short && kind & SHORT_ACK != 0, end.ack);
                let kind = if is_short { kind & !SHORT_ACK } else { kind };
                let [ping, ..] = [(HAS_PING, 5), (HAS_PONG, 11), (HAS_BULK_ACK, 3)]
                    .map(|(flag, len)| tape.take(if kind & flag == 0 { 0 } else { len }));
                self.ping = ping.first_chunk().filter(|_| is_up).copied().unwrap_or(self.ping);
                let start = position(&mut tape, is_short, end.offset);
                // A peer skips what it has sent through the server.
                if start.wrapping_sub(end.offset) as i16 > 0 {
                    end.offset = start;
                }
                let known = end.offset.wrapping_sub(start);
                let news = tape.0.get(known.into()..).unwrap_or_default();
                end.offset = end.offset.wrapping_add(news.len() as u16);
                self.streams[usize::from(is_up)].extend(news);
            }
            _ => {}
        }
    }

    /// The next packet of one end, with any first byte and body.
    pub fn packet(&mut self, is_up: bool, kind: u8, body: &[u8]) -> Vec<u8> {
        let end = &mut self.ends[usize::from(is_up)];
        end.sequence = end.sequence.wrapping_add(1);
        [&[kind ^ end.role][..], &end.id, &end.sequence.to_le_bytes(), body].concat()
    }

    /// The next packet of one end, in which its stream goes on with `bytes`. `sections` are what `flags` announce.
    pub fn stream(&mut self, is_up: bool, flags: u8, sections: &[u8], bytes: &[u8]) -> Vec<u8> {
        let [ack, offset] = [!is_up, is_up].map(|end| self.ends[usize::from(end)].offset);
        self.ends[usize::from(is_up)].offset = offset.wrapping_add(bytes.len() as u16);
        let body = [&ack.to_le_bytes(), sections, &offset.to_le_bytes(), bytes].concat();
        self.packet(is_up, (STREAM | self.epoch) ^ flags, &body)
    }

    /// Has one end's stream go on from the first byte that the other is missing.
    pub fn rewind(&mut self, is_up: bool) {
        self.ends[usize::from(is_up)].offset = self.ends[usize::from(!is_up)].ack;
    }

    /// Has the server's stream begin again.
    pub fn flip_epoch(&mut self) {
        (self.epoch, self.ends[0].offset) = (self.epoch ^ EPOCH, 0);
    }
}

//! Speaks for a client on a plain connection, by the book of `docs/wire.md`.

use tickwire::sim::Captured;
use tickwire::time::Duration;

use crate::support::*;

pub struct Impostor {
    like: Captured,
    sequence: u16,
    ack: u16,
    offset: u16,
}

impl Impostor {
    /// Kills `client` and takes over its connection.
    pub fn new(harness: &mut Harness, client: usize) -> Self {
        harness.captured = Some(Vec::new());
        harness.run_for(ms(700));
        harness.clients[client].freeze(Duration::MAX);
        harness.run_for(ms(50));
        let last = |harness: &Harness, is_up| {
            harness
                .captured
                .iter()
                .flatten()
                .rfind(|it| it.client == client && it.is_up == is_up)
                .unwrap()
                .clone()
        };
        let word =
            |packet: &Captured, at: usize| u16::from_le_bytes([packet.bytes[at], packet.bytes[at + 1]]);
        let like = last(harness, true);
        // A ping after a gap makes the relay answer with a whole acknowledgement and offset.
        let mut impostor = Self { sequence: word(&like, 3).wrapping_add(1), ack: 0, offset: 0, like };
        impostor.deliver(harness, 0x31, &[impostor.like.bytes[5], 0, 0, 0, 0, 0, 0]);
        harness.run_for(ms(200));
        let answer = last(harness, false);
        harness.captured = None;
        assert!(answer.bytes[0] >= 0xC0);
        let pong_len = if answer.bytes[0] & 0x02 == 0 { 0 } else { 11 };
        Self { offset: word(&answer, 5), ack: word(&answer, 7 + pong_len), ..impostor }
    }

    pub fn send(&mut self, harness: &mut Harness, messages: &[u8]) {
        self.deliver(
            harness,
            0x80,
            &[&self.ack.to_le_bytes(), &self.offset.to_le_bytes(), messages].concat(),
        );
        self.offset = self.offset.wrapping_add(messages.len() as u16);
    }

    fn deliver(&mut self, harness: &mut Harness, first: u8, body: &[u8]) {
        self.sequence = self.sequence.wrapping_add(1);
        harness.deliver(
            &self.like,
            &[&[first], &self.like.bytes[1..3], &self.sequence.to_le_bytes(), body].concat(),
        );
    }
}

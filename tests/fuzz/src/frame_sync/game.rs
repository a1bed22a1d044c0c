//! A game whose state depends on everything that it is told.

use tickwire::frame_sync::{Game, Session, Start, StateError, Status, Step};
use tickwire::sim::Bot;

/// All that a step says, as bytes.
pub fn describe(step: Step) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    bytes.extend(step.frame().0.to_le_bytes());
    for input in step.inputs() {
        bytes.extend([input.has_joined(), input.is_filled(), input.left().is_some()].map(u8::from));
        bytes.extend(input.bytes().unwrap_or(b"-"));
    }
    for command in step.commands() {
        bytes.push(command.seat.unwrap_or(u8::MAX));
        bytes.extend(command.bytes);
    }
    bytes
}

/// Mixes each step into a hash. As a bot it gives inputs and commands, and asks for every rematch.
#[derive(Default)]
pub struct Mixer {
    pub seed: u64,
    hash: u64,
    input: Vec<u8>,
    turns: u8,
    has_own_digest: bool,
}

impl Mixer {
    pub fn new(has_own_digest: bool) -> Self {
        Self { has_own_digest, ..Self::default() }
    }
}

impl Game for Mixer {
    fn start(&mut self, start: Start) {
        (self.seed, self.hash, self.input) = (start.seed, start.seed, vec![0; start.input_bytes.into()]);
    }

    fn step(&mut self, step: Step) {
        for byte in describe(step) {
            self.hash = (self.hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3).rotate_left(23);
        }
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        *buffer.first_chunk_mut().ok_or(StateError)? = self.hash.to_le_bytes();
        buffer[8..].fill(0);
        Ok(buffer.len())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.hash = u64::from_le_bytes(*state.first_chunk().ok_or(StateError)?);
        Ok(())
    }

    fn own_digest(&mut self) -> Option<u64> {
        self.has_own_digest.then_some(self.hash)
    }
}

impl Bot for Mixer {
    fn control(&mut self, session: &mut Session) {
        self.turns = self.turns.wrapping_add(1);
        if session.status() == Status::Lobby && self.turns.is_multiple_of(4) {
            _ = session.set_ready(true);
        }
        _ = session.rematch();
        if let Some(byte) = self.input.last_mut() {
            *byte = self.turns / 16;
        }
        _ = session.set_input(0, &self.input);
        if self.turns.is_multiple_of(32) {
            _ = session.send_command(0, &[self.turns]);
        }
    }
}

//! The built-in game. Any change to what it computes needs a new `GAME_ID`, or old recordings will not verify.

use tickwire::auth::Digest;
use tickwire::frame_sync::{Game, MAX_STATE_BYTES, Start, StateError, Step};

pub const GAME_ID: u32 = u32::from_be_bytes(*b"mix1");
pub const MIN_STATE_BYTES: u32 = size_of::<u64>() as u32;

/// Mixes all that a step holds into a hash, and scatters the hash over the rest of the state.
#[derive(Default)]
pub struct DemoGame {
    hash: u64,
    bulk: Vec<u8>,
}

impl DemoGame {
    /// The room's settings. They hold the size of the state, so that a recording can be run again.
    pub fn settings(state_bytes: u32) -> [u8; 4] {
        state_bytes.to_le_bytes()
    }

    /// The size of the state, if this is the built-in game.
    pub fn state_bytes(start: &Start<'_>) -> Option<u32> {
        let bytes = u32::from_le_bytes(start.settings.try_into().ok()?);
        (start.game_id == GAME_ID && (MIN_STATE_BYTES..=MAX_STATE_BYTES).contains(&bytes)).then_some(bytes)
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&[&self.hash.to_le_bytes(), &self.bulk[..]].concat())
    }

    pub fn flip_bit(&mut self, bit: u8) {
        self.hash ^= 1u64.rotate_left(bit.into());
    }
}

/// One-to-one in `hash`, so a difference never heals.
fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}

fn mix_bytes(hash: u64, bytes: &[u8]) -> u64 {
    let fold = |bytes: &[u8]| bytes.iter().fold(hash, |hash, &byte| mix(hash, byte.into()));
    // The usual input is shorter than a loop's set-up.
    <&[u8; 2]>::try_from(bytes).map_or_else(|_| fold(bytes), |bytes| fold(bytes))
}

impl Game for DemoGame {
    fn start(&mut self, start: Start<'_>) {
        let bulk_bytes = Self::state_bytes(&start).map_or(0, |bytes| bytes - MIN_STATE_BYTES);
        (self.hash, self.bulk) = (start.seed, vec![0; bulk_bytes as usize]);
    }

    #[inline]
    fn step(&mut self, step: Step<'_>) {
        let mut hash = mix(self.hash, step.frame().0.into());
        for input in step.inputs() {
            let status = u64::from(input.bytes().is_some())
                | u64::from(input.has_joined()) << 1
                | u64::from(input.is_filled()) << 2
                | input.left().map_or(0, |reason| reason as u64) << 3;
            hash = mix_bytes(mix(hash, status), input.bytes().unwrap_or_default());
        }
        for command in step.commands() {
            let head = u64::from(command.seat.unwrap_or(u8::MAX)) | (command.bytes.len() as u64) << 8;
            hash = mix_bytes(mix(hash, head), command.bytes);
        }
        let place = ((hash >> 32) * self.bulk.len() as u64) >> 32;
        if let Some(byte) = self.bulk.get_mut(place as usize) {
            *byte ^= hash as u8;
        }
        self.hash = hash;
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        let (hash, rest) = buffer.split_first_chunk_mut().ok_or(StateError)?;
        *hash = self.hash.to_le_bytes();
        rest.get_mut(..self.bulk.len()).ok_or(StateError)?.copy_from_slice(&self.bulk);
        Ok(hash.len() + self.bulk.len())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        let fits = |(_, bulk): &(_, &[u8])| bulk.len() == self.bulk.len();
        let (hash, bulk) = state.split_first_chunk().filter(fits).ok_or(StateError)?;
        self.hash = u64::from_le_bytes(*hash);
        self.bulk.copy_from_slice(bulk);
        Ok(())
    }
}

//! The game, the inputs and the network that both rollback libraries get.

use std::collections::VecDeque;

use tickwire::math::Rng;

use crate::arguments::Arguments;

pub const STATE_BYTES: usize = 256;
const DEFAULT_DELAY_MICROS: u64 = 50_000;
/// A random input changes on one frame in this many.
const CHANGE_ODDS: u32 = 6;

/// Every player's input on every frame.
pub struct Script {
    pub players: usize,
    pub frames: u32,
    pub tick_hz: u8,
    pub input_bytes: usize,
    /// From one player to another, with or without a relay between them.
    pub delay_micros: u64,
    /// By frame, then by player.
    inputs: Vec<u32>,
}

impl Script {
    /// From `PLAYERS FRAMES HZ [DELAY_MICROS [CSV]]`. Without a recording, inputs are two random bytes.
    pub fn new(arguments: &mut Arguments) -> Self {
        let (players, frames) = (arguments.required("PLAYERS"), arguments.required("FRAMES"));
        let tick_hz = arguments.required("HZ");
        let delay_micros = arguments.optional("DELAY_MICROS").unwrap_or(DEFAULT_DELAY_MICROS);
        let Some(path) = arguments.optional::<String>("CSV") else {
            return Self { delay_micros, ..Self::random(players, frames, tick_hz, 1) };
        };
        let inputs = recorded_inputs(&path, players);
        assert!(inputs.len() >= players * frames as usize, "the recording is shorter than {frames} frames");
        Self { players, frames, tick_hz, input_bytes: 4, delay_micros, inputs }
    }

    pub fn random(players: usize, frames: u32, tick_hz: u8, seed: u64) -> Self {
        Self {
            players,
            frames,
            tick_hz,
            input_bytes: 2,
            delay_micros: DEFAULT_DELAY_MICROS,
            inputs: random_inputs(players, frames, seed),
        }
    }

    /// Zero beyond the end, where players run on until the last frame is confirmed.
    #[inline]
    pub fn input(&self, frame: u32, player: usize) -> u32 {
        self.inputs.get(frame as usize * self.players + player).copied().unwrap_or(0)
    }

    /// Panics unless each game ended as one does that is given the script with no network, and counts their steps.
    pub fn verify<'a>(&self, games: impl Iterator<Item = &'a Mixer>) -> u64 {
        let mut reference = Mixer::new(self);
        for frame in 0..self.frames {
            reference.step((0..self.players).map(|player| self.input(frame, player)));
        }
        let games: Vec<_> = games.collect();
        assert_eq!(games.len(), self.players);
        assert!(games.iter().all(|game| game.last_state == reference.last_state), "a game went astray");
        games.iter().map(|game| game.steps).sum()
    }
}

pub fn next_random_input(rng: &mut Rng, held: u16) -> u16 {
    if rng.below(CHANGE_ODDS) == 0 { held ^ (1 + rng.below(u16::MAX.into()) as u16) } else { held }
}

fn random_inputs(players: usize, frames: u32, seed: u64) -> Vec<u32> {
    let (mut rng, mut held) = (Rng::new(seed), vec![0; players]);
    let next = |index: usize| {
        let input = &mut held[index % players];
        *input = next_random_input(&mut rng, *input);
        u32::from(*input)
    };
    (0..players * frames as usize).map(next).collect()
}

fn recorded_inputs(path: &str, players: usize) -> Vec<u32> {
    let text = std::fs::read_to_string(path).unwrap_or_else(|cause| panic!("cannot read {path}: {cause}"));
    let mut rows = text.lines().map(|line| line.split(','));
    assert_eq!(rows.next().map(Iterator::count), Some(players), "the columns of {path}");
    let input = |cell: &str| u32::from_str_radix(cell, 16).ok().filter(|_| cell.len() == 8);
    rows.flatten().map(|cell| input(cell).expect("a cell is four bytes in hex").swap_bytes()).collect()
}

/// A game that costs next to nothing, and whose state depends on every input. The state begins with a hash and
/// the frame.
pub struct Mixer {
    pub state: [u8; STATE_BYTES],
    frames: u32,
    last_state: Option<[u8; STATE_BYTES]>,
    steps: u64,
}

impl Mixer {
    pub fn new(script: &Script) -> Self {
        Self { state: [0; STATE_BYTES], frames: script.frames, last_state: None, steps: 0 }
    }

    pub fn frame(&self) -> u64 {
        u64::from_le_bytes(self.state.as_chunks().0[1])
    }

    #[inline]
    pub fn step(&mut self, inputs: impl Iterator<Item = u32>) {
        let mix =
            |hash: u64, input| (hash ^ u64::from(input)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        let ([hash, frame, rest @ ..], _) = self.state.as_chunks_mut::<8>() else { unreachable!() };
        let (mixed, next) = (inputs.fold(u64::from_le_bytes(*hash), mix), u64::from_le_bytes(*frame) + 1);
        (*hash, *frame) = (mixed.to_le_bytes(), next.to_le_bytes());
        rest[(mixed >> 60) as usize] = *hash;
        self.steps += 1;
        if next == u64::from(self.frames) {
            self.last_state = Some(self.state);
        }
    }
}

/// Carries packets to one machine after a fixed delay. It allocates nothing once made.
pub struct Wire {
    delay_micros: u64,
    /// Arrival, sender and bytes.
    in_flight: VecDeque<(u64, usize, Vec<u8>)>,
    spare: Vec<Vec<u8>>,
    pub bytes: u64,
    pub packets: u64,
}

impl Wire {
    const MAX_IN_FLIGHT: usize = 256;
    const MAX_PACKET_BYTES: usize = 1200;

    pub fn new(delay_micros: u64) -> Self {
        let spare = (0..Self::MAX_IN_FLIGHT).map(|_| Vec::with_capacity(Self::MAX_PACKET_BYTES)).collect();
        Self {
            delay_micros,
            in_flight: VecDeque::with_capacity(Self::MAX_IN_FLIGHT),
            spare,
            bytes: 0,
            packets: 0,
        }
    }

    #[inline]
    pub fn send(&mut self, now: u64, sender: usize, packet: &[u8]) {
        let mut bytes = self.spare.pop().expect("the wire has room");
        packet.clone_into(&mut bytes);
        self.in_flight.push_back((now + self.delay_micros, sender, bytes));
        self.bytes += packet.len() as u64;
        self.packets += 1;
    }

    /// The arrival, sender and bytes of the next packet that has arrived by `now`.
    #[inline]
    pub fn receive(&mut self, now: u64) -> Option<(u64, usize, &[u8])> {
        let (arrival, sender, bytes) = self.in_flight.pop_front_if(|packet| packet.0 <= now)?;
        self.spare.push(bytes);
        Some((arrival, sender, self.spare.last()?))
    }

    #[inline]
    pub fn next_arrival(&self) -> u64 {
        self.in_flight.front().map_or(u64::MAX, |packet| packet.0)
    }

    pub fn reset_counters(&mut self) {
        (self.bytes, self.packets) = (0, 0);
    }
}

//! Counts the instructions and bytes of four clients in a minute of play, each 25 ms from a relay.
//!
//! An input changes on one frame in six. A client runs whenever a packet arrives and at each of its deadlines.
//! The game and the relay run on the same chip, and are not counted.
#![no_std]
#![no_main]

use firmware::client::{
    CONFIG, Client, DECODER_BYTES, MEMORY_BYTES, PACKET_BYTES, ROOM, STATE_BYTES, Surroundings,
};
use firmware::stopwatch;
use heapless::{Deque, Vec};
use tickwire::auth::Key;
use tickwire::frame_sync::{
    Address, Event, Frame, Game, Relay, RelayConfig, SessionConfig, Start, StateError, Status, Step,
};
use tickwire::math::Rng;
use tickwire::net::Security;
use tickwire::serial::{Decoder, encode, frame_bytes};
use tickwire::time::{Duration, Instant};

firmware::program!(main);

const PLAYERS: usize = 4;
const DELAY: Duration = Duration::from_millis(25);
const JOINED: Instant = Instant::from_secs(5);
const TICKS: usize = 1200;
const TICK_MICROS: u64 = 1_000_000 / CONFIG.room.tick_hz as u64;
const END: Instant = Instant::from_micros(JOINED.as_micros() + TICKS as u64 * TICK_MICROS);
const RELAY: RelayConfig<'static> = RelayConfig::new(ROOM);
const FRAME_BYTES: usize = frame_bytes(PACKET_BYTES);

/// With space for a tagged hello.
const BLOCK_BYTES: usize = MEMORY_BYTES + 16;

fn main() {
    stopwatch::start();
    play("", &CONFIG);
    if cfg!(all(feature = "tags", not(feature = "encryption"))) {
        let mut tagged = CONFIG;
        (tagged.security, tagged.key) = (Security::Tagged, Some(Key::from_bytes([2; 16])));
        play("tagged-", &tagged);
    }
}

/// The name of each figure starts with `prefix`.
#[inline(never)]
fn play(prefix: &str, config: &SessionConfig<'_>) {
    let (mut relay_memory, mut memories) = ([0; RELAY.memory_bytes()], [[0; BLOCK_BYTES]; PLAYERS]);
    let mut relay_config = RELAY;
    relay_config.key = config.key;
    let mut relay = Relay::new(&relay_config, [0; 32], &mut relay_memory).unwrap();
    let mut players: Vec<Player, PLAYERS> =
        memories.iter_mut().zip(1..).map(|(memory, seed)| Player::new(config, memory, seed)).collect();
    let mut now = Instant::ZERO;
    while now < END {
        serve(&mut relay, &mut players, now);
        players.iter_mut().for_each(|player| player.run_if_due(now));
        now = players.iter().map(Player::next_deadline).fold(relay.next_deadline(), Instant::min);
    }

    for Player { client, outside, .. } in &players {
        let stats = client.session.stats();
        assert_eq!((client.session.status(), stats.filled_inputs), (Status::Playing, 0));
        assert!(client.session.confirmed_frame() > Frame(TICKS as u32) && stats.rollbacks > 200, "{stats:?}");
        assert!(outside.agreements >= 30);
    }
    let ticks = || players.iter().flat_map(|player| &player.ticks).copied();
    println!("{prefix}average-tick {}", ticks().sum::<u32>().div_ceil((PLAYERS * TICKS) as u32));
    println!("{prefix}worst-tick {}", ticks().max().unwrap());
    println!("{prefix}joining {}", players.iter().map(|player| player.joining).max().unwrap());
    let busiest = |bytes: fn(&Player<'_>) -> u64| {
        players.iter().map(bytes).max().unwrap() * 1000 / (END - JOINED).as_millis()
    };
    println!("{prefix}line-up {}", busiest(|player| player.outside.up.bytes));
    println!("{prefix}line-down {}", busiest(|player| player.down.bytes));
}

fn serve(relay: &mut Relay<'_>, players: &mut [Player<'_>], now: Instant) {
    let (mut packet, mut frame, mut memory) = ([0; PACKET_BYTES], [0; FRAME_BYTES], [0; DECODER_BYTES]);
    for (player, link) in players.iter_mut().zip(0..) {
        while let Some(frame) = player.outside.up.receive(now) {
            let mut decoder = Decoder::new(&mut memory);
            relay.handle_packet(now, Address::link(link), decoder.poll_packet(&mut &frame[..]).unwrap());
        }
    }
    relay.advance(now);
    while let Some((to, packet)) = relay.poll_transmit(now, &mut packet) {
        players[to.to_link().unwrap() as usize].down.send(now, encode(packet, &mut frame).unwrap());
    }
}

#[derive(Default)]
struct Line {
    frames: Deque<(Instant, Vec<u8, FRAME_BYTES>), 16>,
    bytes: u64,
}

impl Line {
    fn send(&mut self, now: Instant, frame: &[u8]) {
        self.bytes += if now >= JOINED { frame.len() as u64 } else { 0 };
        self.frames.push_back((now + DELAY, frame.try_into().unwrap())).unwrap();
    }

    fn receive(&mut self, now: Instant) -> Option<Vec<u8, FRAME_BYTES>> {
        (self.next_deadline() <= now).then(|| self.frames.pop_front().unwrap().1)
    }

    fn next_deadline(&self) -> Instant {
        self.frames.front().map_or(Instant::MAX, |&(at, _)| at)
    }
}

struct Player<'m> {
    client: Client<'m>,
    outside: Outside,
    down: Line,
    deadline: Instant,
    rng: Rng,
    input: (Option<Frame>, u16),
    /// The instructions in each tick's span of time.
    ticks: [u32; TICKS],
    /// The instructions until it first plays.
    joining: u32,
}

impl<'m> Player<'m> {
    fn new(config: &SessionConfig<'_>, memory: &'m mut [u8], seed: u8) -> Self {
        Self {
            client: Client::new(config, [seed; 32], memory).unwrap(),
            outside: Outside::default(),
            down: Line::default(),
            deadline: Instant::ZERO,
            rng: Rng::new(seed.into()),
            input: (None, 0),
            ticks: [0; TICKS],
            joining: 0,
        }
    }

    fn next_deadline(&self) -> Instant {
        self.deadline.min(self.down.next_deadline()).min(self.outside.up.next_deadline())
    }

    fn run_if_due(&mut self, now: Instant) {
        let arrived = self.down.receive(now);
        if arrived.is_none() && now < self.deadline {
            return;
        }
        let (frame, arrived) = (self.client.session.input_frame(), arrived.unwrap_or_default());
        if core::mem::replace(&mut self.input.0, frame) != frame && self.rng.below(6) == 0 {
            self.input.1 = self.rng.next_u32() as u16;
        }
        (self.outside.now, self.outside.counts) = (now, 0);
        let turn = || self.deadline = self.client.turn(now, &arrived, self.input.1, &mut self.outside);
        let counts = stopwatch::time(turn) - self.outside.counts;
        if now >= JOINED {
            self.ticks[((now - JOINED).as_micros() / TICK_MICROS) as usize] +=
                stopwatch::instructions(counts);
        } else if self.client.session.status() != Status::Playing {
            self.joining += stopwatch::instructions(counts);
        }
    }
}

/// The game and the UART, which time themselves so as to be left out.
#[derive(Default)]
struct Outside {
    hash: u32,
    up: Line,
    now: Instant,
    agreements: u32,
    counts: u32,
}

impl Surroundings for Outside {
    fn write(&mut self, frame: &[u8]) {
        self.counts += stopwatch::time(|| self.up.send(self.now, frame));
    }

    fn notice(&mut self, event: Event) {
        assert!(!matches!(event, Event::Desync { .. }));
        self.agreements += u32::from(matches!(event, Event::Agreed { .. }));
    }
}

impl Game for Outside {
    fn start(&mut self, start: Start<'_>) {
        self.hash = start.seed as u32;
    }

    fn step(&mut self, step: Step<'_>) {
        self.counts += stopwatch::time(|| {
            for &byte in step.inputs().filter_map(|input| input.bytes()).flatten() {
                self.hash = (self.hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
            }
        });
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        self.counts += stopwatch::time(|| buffer.as_chunks_mut().0.fill(self.hash.to_le_bytes()));
        Ok(STATE_BYTES)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.hash = u32::from_le_bytes(*state.first_chunk().ok_or(StateError)?);
        Ok(())
    }
}

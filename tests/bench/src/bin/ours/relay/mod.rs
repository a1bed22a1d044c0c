//! Loads a relay with four-player rooms over loopback UDP, in real time: `TICKWIRE_PROGRAM ROOMS SECONDS`.

mod inbox;
mod player;
mod server;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tickwire::frame_sync::{Event, Frame, MAX_PACKET_BYTES, RoomConfig, SessionConfig, Status};
use tickwire::time::{Duration, Instant};
use tickwire_bench::arguments::Arguments;
use tickwire_bench::frame_sync::STATE_BYTES;
use tickwire_bench::meter::{cpu_nanoseconds, report};

use self::inbox::Inbox;
use self::player::{Player, now};
use self::server::Server;

const SEATS: usize = 4;
/// Between one player's arrival and the next. It spreads the rooms' ticks, as on a real server.
const ARRIVAL_MICROS: u64 = 613;
const JOINING_SECONDS: u32 = 20;
/// For the clocks of the last to join.
const SETTLING: Duration = Duration::from_secs(2);
/// More frames than can be unconfirmed.
const HISTORY: usize = 64;

pub fn run(arguments: &mut Arguments) {
    let (program, rooms): (String, usize) = (arguments.required("PROGRAM"), arguments.required("ROOMS"));
    let seconds: u64 = arguments.required("SECONDS");
    let server = Server::start(&program, rooms);
    let memory = || ["VmRSS", "VmData"].map(|field| server.memory_bytes(field));
    let empty = memory();

    let mut load = Load::new(&server, rooms);
    for _ in 0..JOINING_SECONDS {
        if load.absent() > 0 {
            load.play(Duration::from_secs(1));
        }
    }
    load.play(SETTLING);
    load.delays.clear();
    let (filled, relay_cpu, own_cpu) = (load.filled(), server.cpu_seconds(), cpu_nanoseconds());
    load.play(Duration::from_secs(seconds));

    report("relay_cpu", (server.cpu_seconds() - relay_cpu) / seconds as f64);
    report("clients_cpu", (cpu_nanoseconds() - own_cpu) as f64 / 1e9 / seconds as f64);
    report("filled", load.filled() - filled);
    report("absent", load.absent());
    report("confirmed_hz", load.delays.len() as f64 / (load.players.len() as u64 * seconds) as f64);
    for (name, (full, empty)) in ["resident", "reserved"].into_iter().zip(memory().into_iter().zip(empty)) {
        report(name, full.saturating_sub(empty) / rooms as u64);
    }
    load.delays.sort_unstable();
    for percent in [50, 99] {
        let delay = load.delays.get(load.delays.len() * percent / 100);
        report(
            &format!("delay_p{percent}"),
            delay.map_or(f64::NAN, |delay| delay.as_micros() as f64 / 1000.0),
        );
    }
}

struct Load {
    players: Vec<Player>,
    inbox: Inbox,
    wake_ups: BinaryHeap<Reverse<(Instant, usize)>>,
    /// For each room and recent frame, when its latest input was sent.
    sent: Vec<[Instant; HISTORY]>,
    /// For each player and frame, from then until the packet that confirmed the frame arrived.
    delays: Vec<Duration>,
}

impl Load {
    fn new(server: &Server, rooms: usize) -> Self {
        let player = |number: usize| {
            let name = format!("room {}", number / SEATS);
            let mut config = SessionConfig::new(RoomConfig::new(1, 2, STATE_BYTES as u32));
            (config.room_name, config.room.seats) = (&name, SEATS as u8);
            Player::new(&config, server.address, number)
        };
        let (players, start): (Vec<_>, _) = ((0..rooms * SEATS).map(player).collect(), now());
        let arrival =
            |number| Reverse((start + Duration::from_micros(number as u64 * ARRIVAL_MICROS), number));
        let wake_ups = (0..players.len()).map(arrival).collect();
        Self {
            players,
            inbox: Inbox::new(),
            wake_ups,
            sent: vec![[Instant::ZERO; HISTORY]; rooms],
            delays: Vec::new(),
        }
    }

    fn absent(&self) -> usize {
        self.players.iter().filter(|player| player.session.status() != Status::Playing).count()
    }

    fn filled(&self) -> u32 {
        self.players.iter().map(|player| player.session.stats().filled_inputs).sum()
    }

    fn play(&mut self, span: Duration) {
        let (end, mut buffer) = (now() + span, [0; MAX_PACKET_BYTES]);
        while let (Some(&Reverse((due, number))), now) = (self.wake_ups.peek(), now())
            && now < end
        {
            if due > now {
                std::thread::sleep((due.min(end) - now).into());
            } else {
                self.update(number, now, &mut buffer);
                self.wake_ups.pop();
                self.wake_ups.push(Reverse((self.players[number].session.next_deadline(), number)));
            }
        }
    }

    fn update(&mut self, number: usize, now: Instant, buffer: &mut [u8; MAX_PACKET_BYTES]) {
        let (player, sent) = (&mut self.players[number], &mut self.sent[number / SEATS]);
        let (next_input, confirmed) = (player.session.input_frame(), player.session.confirmed_frame());
        player.update(&mut self.inbox, buffer);
        while let Some(event) = player.session.poll_event() {
            assert!(!matches!(event, Event::Desync { .. }), "player {number} is out of step");
        }
        if let Some((first, end)) = next_input.zip(player.session.input_frame()) {
            places(first, end).for_each(|place| sent[place] = now);
            let confirmed = places(confirmed, player.session.confirmed_frame());
            self.delays.extend(confirmed.map(|place| player.last_arrival - sent[place]));
        }
    }
}

fn places(first: Frame, end: Frame) -> impl Iterator<Item = usize> {
    (first.0..end.0).map(|frame| frame as usize % HISTORY)
}

//! A server and `CLIENTS` clients connect and play on virtual time. Every client hears of every action.

use tickwire::net::{Address, Security};
use tickwire::state_sync::action::{
    Client, ClientConfig, ClientEvent, Kind, MAX_PACKET_BYTES, Policy, Rules, Server, ServerConfig,
    ServerEvent,
};
use tickwire::time::{Duration, Instant};
use tickwire_bench::arguments::Arguments;
use tickwire_bench::entropy;
use tickwire_bench::meter::{HeapMark, measure, report};

const KINDS: [Kind; 2] = [
    Kind::new(Policy::Predict, Duration::from_millis(300)),
    Kind::new(Policy::Verify, Duration::from_millis(300)),
];
const TICK_MILLIS: usize = 20;
/// Each client acts twice a second, once with each policy.
const TICKS_AN_ACTION: usize = 25;
const ACTING_TICKS: std::ops::Range<usize> = 150..350;
const TICKS: usize = 400;

struct World {
    server: Server<'static>,
    clients: Vec<Client<'static>>,
    buffer: [u8; MAX_PACKET_BYTES],
    starts: usize,
}

pub fn run(arguments: &mut Arguments) {
    let mut rules = Rules::new(1, &KINDS);
    rules.clients = arguments.required("CLIENTS");
    let (count, heap) = (usize::from(rules.clients), HeapMark::set());
    let mut config = ClientConfig::new(rules, 8);
    config.security = Security::Plain;
    let client = |number| Client::owned(&config, entropy(number)).expect("valid settings");
    let mut world = World {
        server: Server::owned(&ServerConfig::new(rules), entropy(count)).expect("valid settings"),
        clients: (0..count).map(client).collect(),
        buffer: [0; MAX_PACKET_BYTES],
        starts: 0,
    };
    measure(|| {
        for tick in 0..TICKS {
            (0..count).for_each(|number| world.run_client(tick, number));
        }
    });
    assert_eq!(world.starts, count * count * ACTING_TICKS.len() / TICKS_AN_ACTION);
    report("memory", heap.peak_growth());
}

impl World {
    fn run_client(&mut self, tick: usize, number: usize) {
        let (now, client) = (Instant::from_millis((tick * TICK_MILLIS) as u64), &mut self.clients[number]);
        let turn = tick + number;
        if ACTING_TICKS.contains(&tick) && turn.is_multiple_of(TICKS_AN_ACTION) {
            client.act(now, (turn / TICKS_AN_ACTION % KINDS.len()) as u8, &[1, 2]).expect("it has joined");
        }
        while let Some(event) = client.poll_event(now) {
            self.starts += usize::from(matches!(event, ClientEvent::Start(_)));
        }
        // The server wakes for each packet, which is its worst case.
        while let Some((_, packet)) = self.clients[number].poll_transmit(now, &mut self.buffer) {
            let len = packet.len();
            self.server.handle_packet(now, Address::link(number as u32), &mut self.buffer[..len]);
            self.run_server(now);
        }
    }

    fn run_server(&mut self, now: Instant) {
        while let Some(event) = self.server.poll_event(now) {
            if let ServerEvent::Request(id, _) = event {
                self.server.accept(now, id).expect("a prompt verdict has room");
            }
        }
        while let Some((to, packet)) = self.server.poll_transmit(now, &mut self.buffer) {
            let (number, len) = (to.to_link().expect("all are links") as usize, packet.len());
            self.clients[number].handle_packet(now, &mut self.buffer[..len]);
        }
        std::hint::black_box(self.server.next_deadline());
    }
}

//! A server of actions with three clients, one of whose links is tapped.

use tickwire::net::{Address, Security};
use tickwire::state_sync::action::{
    Client, ClientConfig, ClientEvent, ClientId, Destination, Kind, MAX_PACKET_BYTES, Policy, Rules, Server,
    ServerConfig, ServerEvent,
};
use tickwire::time::{Duration, Instant};

use crate::line::{FROM_SERVER, Line};
use crate::{Fuel, Tape, join, note_depth, parts};

const SECOND: Duration = Duration::from_secs(1);
const STEP: Duration = Duration::from_millis(40);
const KINDS: [Kind; 5] = [
    Kind::new(Policy::Predict, SECOND),
    Kind::new(Policy::Verify, SECOND),
    Kind::new(Policy::Mutual, SECOND),
    Kind::new(Policy::Combined, SECOND).ranked(9),
    Kind::new(Policy::Combined, SECOND).ranked(0),
];
/// Places: the honest clients are 0 and 1.
const TAPPED: usize = 2;
const SERVER: usize = 3;
const FORGED: &[u8] = &[99];

/// The tapped client's packets with the server and with an honest peer, in one direction or the other.
pub fn run(input: &[u8], is_outgoing: bool) {
    let mut world = World::new();
    for mut part in parts(input).take(24) {
        let choice = part.byte();
        let other = if choice & 8 == 0 { SERVER } else { usize::from(is_outgoing) };
        let (from, to) = if is_outgoing { (TAPPED, other) } else { (other, TAPPED) };
        match choice % 8 {
            0 => world.tamper(from, to, part),
            1 if choice & 16 == 0 => world.deliver(from, to, part.0),
            1 => {
                let packet = world.line(from, to).packet(from < to, part.byte(), part.0);
                world.deliver(from, to, &packet);
            }
            2 => world.speak(from, to, part.0),
            3 | 4 => world.speak(from, to, &[&[part.0.len() as u8 % 128], part.0].concat()),
            5 => _ = world.clients[TAPPED].act(world.now, part.byte() % 5, part.0),
            6 => world.act(part.byte() % 5),
            _ => (0..part.byte() % 32).for_each(|_| world.step()),
        }
        (0..choice >> 6).for_each(|_| world.step());
    }
    world.act(0);
    (0..25).for_each(|_| world.step());
    assert_eq!(world.seen, world.done, "an honest action was lost or doubled");
}

/// Real streams, a message to a part, and a few plain choices.
pub fn seeds(is_outgoing: bool) -> Vec<Vec<u8>> {
    let mut world = World::new();
    for kind in (0..5).cycle().take(10) {
        world.act(kind);
        world.clients[TAPPED].act(world.now, kind, &[kind + 5]).unwrap();
        (0..6).for_each(|_| world.step());
    }
    let mut seeds = vec![
        join([
            &b"\x45\x00a"[..],
            b"\x00\x00\x0C\x01",
            b"\x45\x02a",
            b"\x08\x00\x0C\x01",
            b"\x46\x03",
            b"\x07\x1F",
        ]),
        join([
            &b"\x41\xA1\x01\x01\x00abcdefgh\0\0\0\0"[..],
            b"\x51\x11data",
            b"\x59\x11data",
            b"\x00\x03\x00\x10",
            b"\x43\x0E\x01abcd\0\0x",
        ]),
    ];
    for (choice, other) in [(0x43, SERVER), (0x4B, usize::from(is_outgoing))] {
        let is_up = is_outgoing == (TAPPED < other);
        let (mut stream, mut messages) =
            (Tape(&world.line(TAPPED, other).streams[usize::from(is_up)]), Vec::new());
        while let len @ 1.. = stream.byte() {
            let mut message = [&[choice], stream.take(len.into())].concat();
            // The first types are actions, which end with their payload.
            if message[1] < 8 {
                message.splice(message.len() - 1.., FORGED.iter().copied());
            }
            messages.push(message);
        }
        let acts = (0..5).map(|kind| vec![5, kind, kind + 5]);
        seeds.extend(messages.chunks(6).map(|some| join(acts.clone().chain(some.iter().cloned()))));
    }
    seeds
}

struct World {
    now: Instant,
    server: Server<'static>,
    clients: [Client<'static>; 3],
    /// Each client's number, once it has one.
    ids: [Option<ClientId>; 3],
    /// By the lower place, then the higher.
    lines: [[Line; 4]; 4],
    /// By sender, then receiver: whether the fuzzer speaks there, and the true sender is cut off.
    is_taken: [[bool; 4]; 4],
    in_flight: Vec<(usize, usize, Vec<u8>)>,
    /// How many actions client 0 has done, and how many of them client 1 has seen.
    done: u32,
    seen: u32,
}

impl World {
    fn new() -> Self {
        let mut rules = Rules::new(7, &KINDS);
        (rules.clients, rules.important_percent) = (4, 50);
        let mut config = ServerConfig::new(rules);
        (config.challenge_interval, config.roster_interval) = (SECOND, STEP);
        let mut client = ClientConfig::new(rules, 1);
        client.security = Security::Plain;
        let mut world = Self {
            now: Instant::from_secs(100),
            server: Server::owned(&config, [7; 32]).unwrap(),
            clients: [1, 2, 3].map(|entropy| Client::owned(&client, [entropy; 32]).unwrap()),
            ids: [None; 3],
            lines: Default::default(),
            is_taken: Default::default(),
            in_flight: Vec::new(),
            done: 0,
            seen: 0,
        };
        while world.clients.iter().any(|client| client.peers().count() < 2) {
            world.step();
        }
        world.act(2);
        world.clients[TAPPED].act(world.now, 2, &[]).unwrap();
        (0..4).for_each(|_| world.step());
        world
    }

    fn act(&mut self, kind: u8) {
        self.done += u32::from(self.clients[0].act(self.now, kind, &[kind]).is_ok());
    }

    fn tamper(&mut self, from: usize, to: usize, edits: Tape) {
        for _ in 0..8 {
            if let Some((.., packet)) = self.in_flight.iter_mut().find(|it| (it.0, it.1) == (from, to)) {
                return edits.tamper(packet, 0);
            }
            self.step();
        }
    }

    /// Has a stream go on with `bytes`.
    fn speak(&mut self, from: usize, to: usize, bytes: &[u8]) {
        let packet = self.line(from, to).stream(from < to, 0, &[], bytes);
        self.is_taken[from][to] = true;
        self.deliver(from, to, &packet);
    }

    fn line(&mut self, one: usize, other: usize) -> &mut Line {
        &mut self.lines[one.min(other)][one.max(other)]
    }

    fn deliver(&mut self, from: usize, to: usize, packet: &[u8]) {
        let packet = &mut packet.to_vec();
        if to == SERVER {
            self.server.handle_packet(self.now, Address::link(from as u32), packet);
            return;
        }
        // A plain packet proves nothing, so the tapped client may not make up the server's or another client's.
        let [kind, low, high] = Tape(packet).array();
        let sender = ClientId(u16::from_le_bytes([low, high]) & 0x3FF);
        if from != TAPPED || (kind >= 0x10 && kind & FROM_SERVER == 0 && Some(sender) == self.ids[TAPPED]) {
            self.clients[to].handle_packet(self.now, packet);
        }
    }

    fn send(&mut self, from: usize, to: Option<usize>, packet: &[u8]) {
        if let Some(to) = to.filter(|&to| !self.is_taken[from][to]) {
            self.line(from, to).watch(from < to, packet);
            self.in_flight.push((from, to, packet.into()));
        }
    }

    fn step(&mut self) {
        self.now += STEP;
        for (from, to, packet) in std::mem::take(&mut self.in_flight) {
            self.deliver(from, to, &packet);
        }
        (0..SERVER).for_each(|place| self.play(place));
        self.serve();
    }

    fn play(&mut self, place: usize) {
        let (mut buffer, mut fuel) = ([0; MAX_PACKET_BYTES], Fuel::default());
        while let Some(event) = self.clients[place].poll_event(self.now) {
            fuel.burn();
            match event {
                ClientEvent::Connected(id) => self.ids[place] = Some(id),
                ClientEvent::Start(action) => {
                    _ = action.timing.progress(self.now);
                    // Only the fuzzer sends an action with this payload.
                    let is_forged = action.payload == FORGED;
                    note_depth(is_forged && action.policy == Policy::Mutual);
                    note_depth(is_forged && action.policy != Policy::Mutual);
                    self.seen += u32::from(place == 1 && action.actor == self.ids[0]);
                }
                ClientEvent::Closed(reason) => assert_eq!(place, TAPPED, "{reason:?}"),
                _ => {}
            }
        }
        while let Some((to, packet)) = self.clients[place].poll_transmit(self.now, &mut buffer) {
            fuel.burn();
            let to = match to {
                Destination::Peer(id) => self.ids.iter().position(|it| *it == Some(id)),
                _ => Some(SERVER),
            };
            self.send(place, to, packet);
        }
        assert!(self.clients[place].next_deadline() > self.now, "client {place} would spin");
    }

    fn serve(&mut self) {
        let (now, mut buffer, mut fuel) = (self.now, [0; MAX_PACKET_BYTES], Fuel::default());
        while let Some(event) = self.server.poll_event(now) {
            fuel.burn();
            match event {
                ServerEvent::Request(client, action) => match action.payload.first() {
                    Some(5) => self.server.refuse(now, client, 1).unwrap(),
                    Some(6) => _ = self.server.amend(now, client, b"amended").unwrap(),
                    _ => _ = self.server.accept(now, client).unwrap(),
                },
                ServerEvent::Tampered(client) | ServerEvent::Left(client, _) => {
                    assert!(!self.ids[..TAPPED].contains(&Some(client)), "{event:?}");
                }
                _ => {}
            }
        }
        while let Some((to, packet)) = self.server.poll_transmit(now, &mut buffer) {
            fuel.burn();
            self.send(SERVER, to.to_link().map(|link| link as usize), packet);
        }
        assert!(self.server.next_deadline() > now, "the server would spin");
    }
}

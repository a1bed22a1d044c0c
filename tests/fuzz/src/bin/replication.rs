//! One client and its server send each other any datagrams at all. Another client's objects are none the worse.
#![no_main]

use tickwire::math::{Fixed, Vec3};
use tickwire::net::{Address, Security};
use tickwire::state_sync::action::Destination;
use tickwire::state_sync::replication::{
    Body, Client, ClientConfig, ClientEvent, ClientId, Kind, MAX_PACKET_BYTES, Motion, ObjectId, Rules,
    Server, ServerConfig, ServerEvent,
};
use tickwire::time::{Duration, Instant};
use tickwire_fuzz::{Fuel, Tape, join, note_depth, parts, target};

const STEP: Duration = Duration::from_millis(40);
const SIZE: Fixed = Fixed::from_int(50);
const KINDS: [Kind; 3] = [
    Kind::new(Fixed::from_int(10)).with_body(Body::sphere(Fixed::ONE)),
    Kind::shot(SIZE, Fixed::HALF, Duration::from_secs(1)),
    {
        let mut kind = Kind::new(SIZE);
        (kind.spawn_reach, kind.owner_sets_state, kind.top_acceleration) = (Some(Fixed::MAX), true, SIZE);
        kind
    },
];
const HONEST: usize = 0;
const TAPPED: usize = 1;
/// A plain datagram's kind, and its header's length.
const DATAGRAM: u8 = 0x11;
const HEADER_BYTES: usize = 5;

target!(run, seeds);

fn run(input: &[u8]) {
    let mut world = World::new();
    for mut part in parts(input).take(24) {
        let (choice, mut buffer) = (part.byte(), [0; MAX_PACKET_BYTES]);
        let (now, is_up) = (world.now, choice & 8 == 0);
        match choice % 8 {
            0 | 1 => world.tamper(is_up, part),
            2 if is_up => {
                let packet = world.clients[TAPPED].actions_mut().write_datagram(
                    Destination::Server,
                    part.0,
                    &mut buffer,
                );
                world.in_flight.extend(packet.ok().map(|packet| (TAPPED, true, packet.into())));
            }
            2 => {
                let packet =
                    world.server.actions_mut().write_datagram(ClientId(TAPPED as u16), part.0, &mut buffer);
                world.in_flight.extend(packet.ok().map(|(_, packet)| (TAPPED, false, packet.into())));
            }
            3 => _ = world.clients[TAPPED].spawn(now, part.byte() % 3, &motion(&mut part), part.0),
            4 => _ = world.clients[TAPPED].set_motion(now, world.avatars[TAPPED], &motion(&mut part)),
            5 => _ = world.server.spawn(now, part.byte() % 3, None, &motion(&mut part), part.0),
            _ => (0..part.byte() % 32).for_each(|_| world.step()),
        }
        (0..choice >> 6).for_each(|_| world.step());
    }
    (0..10).for_each(|_| world.step());
    let avatar = world.server.object(world.now, world.avatars[HONEST]).expect("it was never despawned");
    assert_eq!((avatar.motion, avatar.state()), (Motion::REST, &b"honest"[..]));
    assert_eq!(world.clients[HONEST].object(world.now, avatar.id), Some(avatar));
}

fn motion(tape: &mut Tape<'_>) -> Motion {
    let mut vector = || {
        let [x, y, z] = tape.array().map(|byte| Fixed::from_ratio((byte as i8).into(), 4));
        Vec3::new(x, y, z)
    };
    Motion::new(vector(), vector(), vector())
}

fn seeds() -> Vec<Vec<u8>> {
    let change = |calls: &[u8], direction: u8| join([calls, &[0x40 | direction, 0, 12, 1], b"\x06\x08"]);
    let mut seeds = vec![
        change(b"\x04\x7F\x7F", 0),
        change(b"\x03\x01\x01\0\0\x40", 0),
        change(b"\x03\x02\x09\0\0\0\0\0\0\0\0hi", 0),
    ];
    seeds.extend([change(b"\x05\x01\x20\0\0\xC0", 8), change(b"\x05\x02\x01\x02\x03\x04\0\0\x04\0\0hi", 8)]);
    seeds.push(join([&b"\x42\x40\0\0\0\0\x08"[..], b"\x4A\x40\0\0\0\0\x01\0"]));
    seeds
}

struct World {
    now: Instant,
    server: Server<'static>,
    clients: Vec<Client<'static>>,
    avatars: Vec<ObjectId>,
    /// With the client, and whether it goes to the server.
    in_flight: Vec<(usize, bool, Vec<u8>)>,
}

impl World {
    fn new() -> Self {
        let mut rules = Rules::new(7, Vec3::new(SIZE, SIZE, SIZE), &KINDS);
        (rules.actions.clients, rules.pending_spawns, rules.moved_objects, rules.state_bytes) = (2, 2, 2, 8);
        let (mut server, mut client) = (ServerConfig::new(rules), ClientConfig::new(rules));
        (server.objects, server.view_radius, server.actions.link.stream_bytes) = (12, Fixed::from_int(20), 0);
        (client.view_objects, client.actions.security) = (6, Security::Plain);
        let server = Server::owned(&server, [7; 32]).unwrap();
        let mut world = Self {
            now: Instant::from_secs(100),
            server,
            clients: Vec::new(),
            avatars: Vec::new(),
            in_flight: Vec::new(),
        };
        for place in [HONEST, TAPPED] {
            world.clients.push(Client::owned(&client, [place as u8; 32]).unwrap());
            while world.clients[place].objects(world.now).count() <= place {
                world.step();
            }
        }
        world
    }

    /// Changes the next datagram that has records.
    fn tamper(&mut self, is_up: bool, edits: Tape<'_>) {
        for _ in 0..4 {
            let is_wanted = |it: &&mut (usize, bool, Vec<u8>)| {
                (it.0, it.1, it.2[0] & !0x40) == (TAPPED, is_up, DATAGRAM) && it.2.len() > 12
            };
            if let Some((.., packet)) = self.in_flight.iter_mut().find(is_wanted) {
                note_depth(true);
                return edits.tamper(packet, HEADER_BYTES);
            }
            self.step();
        }
    }

    fn step(&mut self) {
        self.now += STEP;
        let (now, mut buffer, mut fuel) = (self.now, [0; MAX_PACKET_BYTES], Fuel::default());
        for (place, is_up, mut packet) in std::mem::take(&mut self.in_flight) {
            if is_up {
                self.server.handle_packet(now, Address::link(place as u32), &mut packet);
            } else {
                self.clients[place].handle_packet(now, &mut packet);
            }
        }
        for (place, client) in self.clients.iter_mut().enumerate() {
            while let Some(event) = client.poll_event(now) {
                fuel.burn();
                assert!(
                    place == TAPPED || !matches!(event, ClientEvent::Closed(_) | ClientEvent::Corrected(_))
                );
            }
            while let Some(packet) = client.poll_transmit(now, &mut buffer) {
                fuel.burn();
                self.in_flight.push((place, true, packet.into()));
            }
            assert!(client.next_deadline() > now, "client {place} would spin");
        }
        while let Some(event) = self.server.poll_event(now) {
            fuel.burn();
            note_depth(matches!(event, ServerEvent::Corrected(_)));
            if let ServerEvent::Joined(client) = event {
                self.avatars.extend(self.server.spawn(now, 0, Some(client), &Motion::REST, b"honest"));
            }
        }
        while let Some((to, packet)) = self.server.poll_transmit(now, &mut buffer) {
            fuel.burn();
            self.in_flight.push((to.to_link().unwrap() as usize, false, packet.into()));
        }
        assert!(self.server.next_deadline() > now, "the server would spin");
    }
}

//! A server with 64 clients and `OBJECTS` objects, 20 units apart, plays for five seconds at 60 Hz. Each client sees 100
//! units and fires twice a second. Everything moves, and turns once in two seconds.

use tickwire::math::{Angle, Fixed, Rng, Vec2, Vec3};
use tickwire::net::{Address, Security};
use tickwire::state_sync::replication::{
    Body, Client, ClientConfig, ClientEvent, Kind, MAX_PACKET_BYTES, Motion, ObjectId, Rules, Server,
    ServerConfig, ServerEvent,
};
use tickwire::time::{Duration, Instant};
use tickwire_bench::arguments::Arguments;
use tickwire_bench::entropy;
use tickwire_bench::meter::{HeapMark, cpu_nanoseconds, measure, report};

const CLIENTS: usize = 64;
const TICK: Duration = Duration::from_micros(16_667);
const SECONDS: u64 = 5;
const TICKS_A_TURN: u32 = 120;
const SPEED: Fixed = Fixed::from_int(5);
const SHOT_SPEED: Fixed = Fixed::from_int(40);
const WALKER: u8 = 0;
const SHOT: u8 = 1;
const KINDS: [Kind; 2] = [
    Kind::new(SPEED).with_body(Body::sphere(Fixed::HALF)),
    Kind::shot(SHOT_SPEED, Fixed::HALF, Duration::from_secs(1)),
];

struct World {
    server: Server<'static>,
    /// Each with its avatar.
    clients: Vec<(Client<'static>, Option<ObjectId>)>,
    objects: Vec<ObjectId>,
    up: Vec<(usize, Vec<u8>)>,
    down: Vec<(usize, Vec<u8>)>,
    /// From the centre to the edge of what is filled.
    reach: i32,
    rng: Rng,
    now: Instant,
}

pub fn run(arguments: &mut Arguments) {
    let objects: u32 = arguments.required("OBJECTS");
    let edge = Fixed::from_int(4000);
    let mut rules = Rules::new(1, Vec3::new(edge, edge, Fixed::ZERO), &KINDS);
    rules.actions.clients = CLIENTS as u16;
    let (mut server, mut client, heap) =
        (ServerConfig::new(rules), ClientConfig::new(rules), HeapMark::set());
    (server.objects, server.view_radius, server.view_objects) = (objects + 512, Fixed::from_int(100), 512);
    (client.view_objects, client.actions.security) = (512, Security::Plain);
    let server = Server::owned(&server, entropy(CLIENTS)).expect("valid settings");
    report("memory", heap.peak_growth());
    let client = |number| (Client::owned(&client, entropy(number)).expect("valid settings"), None);
    let mut world = World {
        server,
        clients: (0..CLIENTS).map(client).collect(),
        objects: Vec::new(),
        up: Vec::new(),
        down: Vec::new(),
        reach: 10 * objects.isqrt() as i32,
        rng: Rng::new(1),
        now: Instant::ZERO,
    };
    for _ in 0..objects {
        let motion = world.anywhere();
        world
            .objects
            .push(world.server.spawn(world.now, WALKER, None, &motion, &[1]).expect("there is space"));
    }
    (0..180).for_each(|_| _ = world.tick());
    let (sent, mut nanoseconds) = (world.server.actions().traffic().bytes_sent, 0);
    measure(|| nanoseconds = (0..60 * SECONDS).map(|_| world.tick()).sum());
    assert!(world.clients.iter().all(|(client, _)| client.objects(world.now).count() > 10));
    report("server-micros-a-second", nanoseconds / 1000 / SECONDS);
    report(
        "bytes-a-client-a-second",
        (world.server.actions().traffic().bytes_sent - sent) as f64 / (CLIENTS as u64 * SECONDS) as f64,
    );
}

fn heading(rng: &mut Rng, position: Vec3, speed: Fixed) -> Motion {
    Motion::flat(position.xy(), Vec2::from_angle(Angle::from_bits(rng.next_u32())) * speed, Vec2::ZERO)
}

impl World {
    fn anywhere(&mut self) -> Motion {
        let [x, y] =
            [(); 2].map(|()| Fixed::from_int(self.rng.below(2 * self.reach as u32) as i32 - self.reach));
        heading(&mut self.rng, Vec3::new(x, y, Fixed::ZERO), SPEED)
    }

    /// Gives the server's processor time.
    fn tick(&mut self) -> u64 {
        self.now += TICK;
        self.play();
        let start = cpu_nanoseconds();
        self.serve();
        cpu_nanoseconds() - start
    }

    fn play(&mut self) {
        let (now, mut buffer) = (self.now, [0; MAX_PACKET_BYTES]);
        for (number, mut packet) in self.down.drain(..) {
            self.clients[number].0.handle_packet(now, &mut packet);
        }
        for (number, (client, avatar)) in self.clients.iter_mut().enumerate() {
            let me = client.id();
            while let Some(event) = client.poll_event(now) {
                if let ClientEvent::Spawned(object) = event {
                    *avatar = avatar.or((object.owner == me).then_some(object.id));
                }
            }
            if let Some(avatar) = avatar.and_then(|id| client.object(now, id)) {
                let position = avatar.motion.position;
                if self.rng.below(TICKS_A_TURN) == 0 {
                    client
                        .set_motion(now, avatar.id, &heading(&mut self.rng, position, SPEED))
                        .expect("it is its own");
                } else if self.rng.below(30) == 0 {
                    client
                        .spawn(now, SHOT, &heading(&mut self.rng, position, SHOT_SPEED), &[])
                        .expect("it may fire");
                }
            }
            while let Some(packet) = client.poll_transmit(now, &mut buffer) {
                self.up.push((number, packet.into()));
            }
        }
    }

    fn serve(&mut self) {
        let (now, mut buffer) = (self.now, [0; MAX_PACKET_BYTES]);
        for (number, mut packet) in self.up.drain(..) {
            self.server.handle_packet(now, Address::link(number as u32), &mut packet);
        }
        while let Some(event) = self.server.poll_event(now) {
            if let ServerEvent::Joined(client) = event {
                let motion = self.anywhere();
                self.server.spawn(now, WALKER, Some(client), &motion, &[]).expect("there is space");
            }
        }
        for _ in 0..self.objects.len() / TICKS_A_TURN as usize {
            let id = self.objects[self.rng.below(self.objects.len() as u32) as usize];
            let position = self.server.object(now, id).expect("it lives on").motion.position;
            self.server
                .set_motion(now, id, &heading(&mut self.rng, position, SPEED))
                .expect("it is in the world");
        }
        while let Some((to, packet)) = self.server.poll_transmit(now, &mut buffer) {
            self.down.push((to.to_link().expect("all are links") as usize, packet.into()));
        }
    }
}

//! A server and its players, each looking at the network once a frame.

use std::collections::BTreeMap;

use tickwire::math::{Angle, Quat};
pub use tickwire::math::{Fixed, Rng, Vec3};
use tickwire::net::{Address, Security};
use tickwire::sim::{LinkProfile, Pipe};
use tickwire::state_sync::action::{self, Policy};
pub use tickwire::state_sync::replication::*;
pub use tickwire::time::{Duration, Instant};

pub const AVATAR: u8 = 0;
pub const CRATE: u8 = 1;
pub const FIREBALL: u8 = 2;
pub const BULLET: u8 = 3;
pub const WALL: u8 = 4;
pub const SCORE: u8 = 5;
pub const HAND: u8 = 6;
pub const DRONE: u8 = 7;
pub const MISSILE: u8 = 8;
pub const SHOUT: u8 = 0;
pub const WHISPER: u8 = 1;

pub const FRAME: Duration = Duration::from_micros(16_667);

const KINDS: [Kind; 9] = [
    Kind::new(n(10)).with_body(Body::sphere(Fixed::HALF)),
    Kind::new(n(30)),
    Kind::shot(n(40), Fixed::from_ratio(1, 4), secs(2)),
    Kind::shot(n(1000), Fixed::ZERO, ms(100)),
    Kind::new(n(0)).with_body(Body::region(Vec3::new(Fixed::HALF, n(5), n(5)))),
    Kind::new(n(0)).seen_by(Visibility::Everyone),
    Kind::new(n(0)).seen_by(Visibility::Owner),
    {
        let mut drone = Kind::new(n(10));
        (drone.spawn_reach, drone.owner_sets_state) = (Some(n(5)), true);
        drone
    },
    {
        let mut missile = Kind::shot(n(40), Fixed::from_ratio(1, 4), secs(2));
        missile.owner_moves = true;
        missile
    },
];
const ACTIONS: [action::Kind; 2] = [
    action::Kind::new(Policy::Predict, Duration::ZERO),
    action::Kind::new(Policy::Predict, Duration::ZERO).heard_by(action::List::Local),
];
pub const RULES: Rules = Rules::new(7, Vec3::new(n(4000), n(4000), n(0)), &KINDS).with_actions(&ACTIONS);

pub const fn n(value: i32) -> Fixed {
    Fixed::from_int(value)
}

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub fn point(x: f64, y: f64) -> Vec3 {
    Vec3::new(Fixed::from_f64(x), Fixed::from_f64(y), Fixed::ZERO)
}

pub fn at(x: f64, y: f64) -> Motion {
    moving((x, y), (0.0, 0.0))
}

pub fn moving((x, y): (f64, f64), (east, north): (f64, f64)) -> Motion {
    Motion::new(point(x, y), point(east, north), Vec3::ZERO)
}

/// The same, facing another way on every frame, as with a mouse.
pub fn looking_about(mut motion: Motion, frame: i32) -> Motion {
    let heading = Angle::from_degrees(n(frame % 36 * 10));
    motion.orientation = Quat::from_axis_angle(Vec3::new(n(0), n(0), n(1)), heading);
    motion
}

pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * f64::from(rng.next_u32()) / f64::from(u32::MAX)
}

pub fn link(delay_ms: u64, loss: f64) -> LinkProfile {
    let mut link = LinkProfile::with_delay(ms(delay_ms));
    link.loss = loss;
    link
}

pub fn config(view_radius: i32, objects: u32) -> ServerConfig<'static> {
    let mut config = ServerConfig::new(RULES);
    (config.view_radius, config.objects) = (n(view_radius), objects);
    config
}

/// What a client has told its game, but for what borrows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Told {
    Spawned(ObjectId),
    Changed(ObjectId),
    Corrected(ObjectId),
    Despawned(ObjectId, DespawnReason),
    Action(u8),
    Closed(CloseReason),
}

pub struct Player {
    pub client: Client<'static>,
    pub up: Pipe,
    pub down: Pipe,
    pub told: Vec<(Instant, Told)>,
    /// The objects as the events have given them.
    pub objects: BTreeMap<ObjectId, Object>,
    pub bytes_received: usize,
    pub is_off: bool,
    /// How far its clock is ahead of the server's.
    offset: Duration,
}

impl Player {
    pub fn has(&self, told: Told) -> bool {
        self.told.iter().any(|it| it.1 == told)
    }

    pub fn set_link(&mut self, link: LinkProfile) {
        (self.up.link, self.down.link) = (link.clone(), link);
    }

    fn receive(&mut self, time: Instant, disowned: &[ObjectId]) {
        let now = time + self.offset;
        while let Some(packet) = self.down.receive(time) {
            self.bytes_received += packet.len();
            self.client.handle_packet(now, &mut packet.to_vec());
        }
        while let Some(event) = self.client.poll_event(now) {
            let told = match event {
                ClientEvent::Spawned(object) => {
                    assert!(self.objects.insert(object.id, object).is_none(), "{object:?} came twice");
                    Told::Spawned(object.id)
                }
                ClientEvent::Changed(object) => {
                    Told::Changed(self.objects.insert(object.id, object).unwrap().id)
                }
                ClientEvent::Corrected(object) => {
                    Told::Corrected(self.objects.insert(object.id, object).unwrap().id)
                }
                ClientEvent::Despawned(object, reason) => {
                    let known = self.objects.remove(&object.id).unwrap();
                    let keeps_owner = known.owner.is_some() && !disowned.contains(&object.id);
                    assert!(object.owner.is_some() || !keeps_owner, "{object:?} lost its owner");
                    Told::Despawned(object.id, reason)
                }
                ClientEvent::Action(action::ClientEvent::Start(action)) => Told::Action(action.payload[0]),
                ClientEvent::Closed(reason) => Told::Closed(reason),
                _ => continue,
            };
            self.told.push((time, told));
        }
    }
}

pub struct Harness {
    pub server: Server<'static>,
    pub players: Vec<Player>,
    pub now: Instant,
    /// All but those of actions, which are accepted.
    pub events: Vec<ServerEvent<'static>>,
    /// The objects that the server has taken from their owners. A client may first hear of that as they are despawned.
    pub disowned: Vec<ObjectId>,
    /// Whether the server's game refuses a client's spawn.
    pub refuses: fn(&Object) -> bool,
    /// What else the server's game does on an event.
    pub reacts: fn(&mut Server<'static>, Instant, &ServerEvent<'_>),
    /// The least time between two of the server's looks at the network.
    pub server_period: Duration,
    served: Instant,
    rules: Rules<'static>,
    rng: Rng,
}

impl Harness {
    pub fn new(config: &ServerConfig<'static>, seed: u64) -> Self {
        let server = Server::owned(config, [seed as u8; 32]).unwrap();
        let (players, events, now) = (Vec::new(), Vec::new(), Instant::from_secs(100));
        Self {
            server,
            players,
            now,
            events,
            disowned: Vec::new(),
            refuses: |_| false,
            reacts: |_, _, _| {},
            server_period: Duration::ZERO,
            served: now,
            rules: config.rules,
            rng: Rng::new(seed),
        }
    }

    pub fn add(&mut self, link: &LinkProfile, change: impl FnOnce(&mut ClientConfig<'static>)) -> usize {
        let mut config = ClientConfig::new(self.rules);
        config.actions.security = Security::Plain;
        change(&mut config);
        let client = Client::owned(&config, std::array::from_fn(|_| self.rng.next_u32() as u8)).unwrap();
        let [up, down] = [(); 2].map(|()| Pipe::new(link.clone(), self.rng.next_u32().into()));
        let (told, objects, offset) = (Vec::new(), BTreeMap::new(), ms(self.rng.below(1_000_000).into()));
        self.players.push(Player {
            client,
            up,
            down,
            told,
            objects,
            bytes_received: 0,
            is_off: false,
            offset,
        });
        self.players.len() - 1
    }

    /// Adds a player, and waits until it has an avatar at `place`.
    pub fn join(&mut self, link: &LinkProfile, place: Motion) -> (usize, ObjectId) {
        self.join_as(link, place, |_| {})
    }

    pub fn join_as(
        &mut self,
        link: &LinkProfile,
        place: Motion,
        change: impl FnOnce(&mut ClientConfig<'static>),
    ) -> (usize, ObjectId) {
        let player = self.add(link, change);
        self.run_until(secs(10), |harness| harness.players[player].client.id().is_some());
        let avatar = self.spawn(AVATAR, Some(player), place);
        self.run_until(secs(10), |harness| harness.players[player].objects.contains_key(&avatar));
        (player, avatar)
    }

    pub fn id(&self, player: usize) -> ClientId {
        self.players[player].client.id().unwrap()
    }

    pub fn spawn(&mut self, kind: u8, owner: Option<usize>, motion: Motion) -> ObjectId {
        self.server.spawn(self.now, kind, owner.map(|player| self.id(player)), &motion, &[]).unwrap()
    }

    /// A player's client, with the time on its clock.
    pub fn client(&mut self, player: usize) -> (&mut Client<'static>, Instant) {
        let player = &mut self.players[player];
        (&mut player.client, self.now + player.offset)
    }

    pub fn steer(&mut self, player: usize, id: ObjectId, motion: Motion) {
        let (client, now) = self.client(player);
        client.set_motion(now, id, &motion).unwrap();
    }

    pub fn fire(&mut self, player: usize, kind: u8, motion: Motion) -> ObjectId {
        let (client, now) = self.client(player);
        client.spawn(now, kind, &motion, &[]).unwrap()
    }

    pub fn shown(&self, player: usize, id: ObjectId) -> Option<Object> {
        self.players[player].client.object(self.now + self.players[player].offset, id)
    }

    pub fn place(&self, id: ObjectId) -> Vec3 {
        self.server.object(self.now, id).unwrap().motion.position
    }

    pub fn count(&self, is_wanted: impl Fn(&ServerEvent<'_>) -> bool) -> usize {
        self.events.iter().filter(|event| is_wanted(event)).count()
    }

    /// Sends what the last frame has brought, and takes in the next one. The server looks four times as often.
    pub fn frame(&mut self) {
        let mut buffer = [0; MAX_PACKET_BYTES];
        for player in self.players.iter_mut().filter(|player| !player.is_off) {
            while let Some(packet) = player.client.poll_transmit(self.now + player.offset, &mut buffer) {
                player.up.send(self.now, packet);
            }
        }
        for _ in 0..4 {
            while self.served == self.now
                && let Some((to, packet)) = self.server.poll_transmit(self.now, &mut buffer)
            {
                self.players[to.to_link().unwrap() as usize].down.send(self.now, packet);
            }
            self.now += Duration::from_micros(FRAME.as_micros() / 4);
            if self.now - self.served >= self.server_period {
                self.served = self.now;
                self.serve();
            }
        }
        self.players
            .iter_mut()
            .filter(|player| !player.is_off)
            .for_each(|player| player.receive(self.now, &self.disowned));
    }

    fn serve(&mut self) {
        for (index, player) in self.players.iter_mut().enumerate() {
            while let Some(packet) = player.up.receive(self.now) {
                self.server.handle_packet(self.now, Address::link(index as u32), &mut packet.to_vec());
            }
        }
        while let Some(event) = self.server.poll_event(self.now) {
            use ServerEvent::*;
            let event = match event {
                Action(action::ServerEvent::Request(client, _)) => {
                    self.server.actions_mut().accept(self.now, client).unwrap();
                    continue;
                }
                Joined(client) => Joined(client),
                Returned(client) => Returned(client),
                Left(client, reason) => Left(client, reason),
                Spawned(object) => Spawned(object),
                Despawned(object) => Despawned(object),
                Corrected(object) => Corrected(object),
                Hit(shot, target) => Hit(shot, target),
                Entered(one, other) => Entered(one, other),
                Exited(one, other) => Exited(one, other),
                _ => continue,
            };
            if let Spawned(object) = event
                && (self.refuses)(&object)
            {
                self.server.despawn(self.now, object.id).unwrap();
            }
            (self.reacts)(&mut self.server, self.now, &event);
            self.events.push(event);
        }
    }

    pub fn run_for(&mut self, span: Duration) {
        (0..span.as_micros().div_ceil(FRAME.as_micros())).for_each(|_| self.frame());
    }

    /// Gives how long it took.
    #[track_caller]
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&mut Self) -> bool) -> Duration {
        let start = self.now;
        while !done(self) {
            assert!(self.now - start < limit, "it did not happen in time");
            self.frame();
        }
        self.now - start
    }
}

//! A server and its players, each with a clock of its own, and a link between every two.

use std::collections::{BTreeMap, BTreeSet};

use tickwire::math::Rng;
use tickwire::net::Security;
use tickwire::sim::{LinkProfile, Pipe};
use tickwire::state_sync::action::*;
use tickwire::time::{Duration, Instant};

use crate::player::{Clock, Player, Started, value_of};

pub const WALK: u8 = 0;
pub const CAST: u8 = 1;
pub const WAVE: u8 = 2;
pub const SAY: u8 = 3;
pub const BECKON: u8 = 4;
pub const STOMP: u8 = 5;
pub const EMOTE: u8 = 6;
pub const STRIKE: u8 = 7;

const SECOND: Duration = Duration::from_secs(1);
const KINDS: [Kind; 10] = [
    Kind::new(Policy::Predict, SECOND),
    Kind::new(Policy::Verify, SECOND),
    Kind::new(Policy::Mutual, SECOND),
    Kind::new(Policy::Mutual, SECOND).heard_by(List::Local),
    Kind::new(Policy::Predict, SECOND).heard_by(List::Remote),
    Kind::new(Policy::Verify, SECOND).heard_by(List::Local),
    Kind::new(Policy::Combined, SECOND).ranked(9),
    Kind::new(Policy::Combined, SECOND).ranked(0),
    Kind::new(Policy::Combined, SECOND).ranked(1),
    Kind::new(Policy::Combined, SECOND).ranked(2),
];
pub const RULES: Rules = Rules::new(7, &KINDS);
pub const CLIENT: ClientConfig = ClientConfig::new(RULES, 8);
/// For tests that read or write packets.
pub const PLAIN: ClientConfig = {
    let mut config = CLIENT;
    config.security = Security::Plain;
    config
};
pub const SERVER: ServerConfig = ServerConfig::new(RULES);
pub const ENTROPY: [u8; 32] = [7; 32];
/// The code of every refusal.
pub const NO: u8 = 42;
/// The server's place among the players' indices.
pub const HOST: usize = usize::MAX;

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn clean(delay_ms: u64) -> LinkProfile {
    LinkProfile::with_delay(ms(delay_ms))
}

/// 20 ms of jitter, 10% loss, and 5% each of duplicates and of packets that are up to 100 ms late.
pub fn rough(delay_ms: u64) -> LinkProfile {
    let mut link = clean(delay_ms);
    (link.jitter, link.loss, link.duplication, link.reordering) = (ms(20), 0.1, 0.05, 0.05);
    link
}

pub fn cut() -> LinkProfile {
    let mut link = LinkProfile::default();
    link.loss = 1.0;
    link
}

pub struct World {
    /// The true time, in milliseconds.
    pub now: u64,
    pub rng: Rng,
    pub server: Server<'static>,
    pub clock: Clock,
    pub players: Vec<Player>,
    pub packet_bytes: usize,
    /// How often the server looks at the network.
    pub tick_ms: u64,
    /// Whether the server leaves requests open. If not, it refuses a value that ends in 9, and amends an 8 to a 7.
    pub is_undecided: bool,
    pub requests: usize,
    pub started: Vec<Started>,
    /// The events that borrow nothing.
    pub events: Vec<ServerEvent<'static>>,
    /// Each actor, with its witness.
    pub disputes: Vec<(ClientId, ClientId)>,
    pub datagrams: Vec<(ClientId, Vec<u8>)>,
    /// By receiver, then sender.
    pipes: BTreeMap<(usize, usize), Pipe>,
    /// Which player has which number, as status tables would tell.
    addresses: BTreeMap<ClientId, usize>,
    /// The tickets that the server has seen. It refuses `b"no"`.
    pub tickets: Vec<(ClientId, Vec<u8>)>,
    /// Players that have just been called, and so poll whatever their deadlines.
    stirred: BTreeSet<usize>,
}

impl World {
    pub fn empty(config: ServerConfig, seed: u64) -> Self {
        Self {
            now: 0,
            rng: Rng::new(seed),
            server: Server::owned(&config, ENTROPY).unwrap(),
            clock: Clock { origin_micros: 1_000_000_000, drift_ppm: 0 },
            players: Vec::new(),
            packet_bytes: MAX_PACKET_BYTES,
            tick_ms: 1,
            is_undecided: false,
            requests: 0,
            started: Vec::new(),
            events: Vec::new(),
            disputes: Vec::new(),
            datagrams: Vec::new(),
            pipes: BTreeMap::new(),
            addresses: BTreeMap::new(),
            tickets: Vec::new(),
            stirred: BTreeSet::new(),
        }
    }

    /// A player on each link, with the default settings and time to have found each other.
    pub fn new(seed: u64, links: impl IntoIterator<Item = LinkProfile>) -> Self {
        Self::of(CLIENT, seed, links)
    }

    pub fn of(config: ClientConfig, seed: u64, links: impl IntoIterator<Item = LinkProfile>) -> Self {
        let mut world = Self::empty(SERVER, seed);
        links.into_iter().for_each(|link| _ = world.join(config, link));
        world.run(5000);
        world
    }

    /// Adds a player whose clock is up to a day off, and drifts by up to 200 ppm.
    pub fn add(&mut self, config: ClientConfig, link: LinkProfile) -> usize {
        let origin_micros = u64::from(self.rng.below(86_400_000)) * 1001;
        let clock = Clock { origin_micros, drift_ppm: self.rng.range(-200..201).into() };
        let player = self.players.len();
        let entropy = bytemuck::cast([self.rng.next_u32(); 8]);
        self.players.push(Player::new(Client::owned(&config, entropy).unwrap(), clock));
        (0..player).chain([HOST]).for_each(|other| self.connect(player, other, link.clone()));
        player
    }

    /// The same, and waits until it is connected.
    pub fn join(&mut self, config: ClientConfig, link: LinkProfile) -> usize {
        let player = self.add(config, link);
        self.run_until(|world| world.players[player].me().is_some());
        player
    }

    pub fn connect(&mut self, a: usize, b: usize, link: LinkProfile) {
        self.connect_one_way(a, b, link.clone());
        self.connect_one_way(b, a, link);
    }

    pub fn connect_one_way(&mut self, from: usize, to: usize, link: LinkProfile) {
        let seed = self.rng.next_u32().into();
        self.pipes.entry((to, from)).or_insert_with(|| Pipe::new(LinkProfile::default(), seed)).link = link;
    }

    /// Sets all of a player's links.
    pub fn relink(&mut self, player: usize, link: LinkProfile) {
        let others = (0..self.players.len()).chain([HOST]).filter(|other| *other != player);
        others.for_each(|other| self.connect(player, other, link.clone()));
    }

    pub fn id(&self, player: usize) -> ClientId {
        self.players[player].me().unwrap()
    }

    pub fn server_now(&self) -> Instant {
        self.clock.at(self.now)
    }

    pub fn local_now(&self, player: usize) -> Instant {
        self.players[player].clock.at(self.now)
    }

    pub fn try_act(&mut self, player: usize, kind: u8, payload: &[u8]) -> Result<ActionId, CallError> {
        let now = self.local_now(player);
        self.players[player].client.act(now, kind, payload)
    }

    pub fn act(&mut self, player: usize, kind: u8, value: u32) -> ActionId {
        self.try_act(player, kind, &value.to_le_bytes()).unwrap()
    }

    pub fn leave(&mut self, player: usize) {
        let now = self.local_now(player);
        self.players[player].client.leave(now);
        self.stirred.insert(player);
    }

    pub fn send(&mut self, from: usize, to: usize, packet: &[u8]) {
        if let Some(pipe) = self.pipes.get_mut(&(to, from)) {
            pipe.send(Instant::from_millis(self.now), packet);
        }
    }

    pub fn values(&self) -> Vec<u32> {
        self.started.iter().map(|started| started.value).collect()
    }

    /// What the server said of its clients, but for their coming. A test that expects disputes takes them first.
    pub fn incidents(&self) -> Vec<ServerEvent<'static>> {
        assert_eq!(self.disputes, []);
        self.events.iter().copied().filter(|event| !matches!(event, ServerEvent::Joined(_))).collect()
    }

    pub fn run(&mut self, millis: u64) {
        for _ in 0..millis {
            self.step_server();
            (0..self.players.len()).for_each(|player| self.step_player(player));
            self.now += 1;
        }
    }

    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let limit = self.now + 60_000;
        while !is_done(self) {
            assert!(self.now < limit, "waited for a minute; the server saw {:?}", self.events);
            self.run(1);
        }
    }

    fn arrivals(&mut self, to: usize) -> Vec<(usize, Vec<u8>)> {
        let mut packets = Vec::new();
        for (&(_, from), pipe) in self.pipes.range_mut((to, 0)..=(to, HOST)) {
            while let Some(packet) = pipe.receive(Instant::from_millis(self.now)) {
                packets.push((from, packet.to_vec()));
            }
        }
        packets
    }

    fn step_server(&mut self) {
        if !self.now.is_multiple_of(self.tick_ms) {
            return;
        }
        let (now, packets) = (self.server_now(), self.arrivals(HOST));
        if packets.is_empty() && now < self.server.next_deadline() {
            return;
        }
        for (from, mut packet) in packets {
            let screen = |client, applicant: &Applicant| {
                self.tickets.push((client, applicant.ticket().into()));
                if applicant.ticket() == b"no" { Admission::Refuse(NO.into()) } else { Admission::Admit }
            };
            let datagram =
                self.server.handle_packet_screened(now, Address::link(from as u32), &mut packet, screen);
            self.datagrams.extend(datagram.map(|(client, bytes)| (client, bytes.to_vec())));
        }
        self.serve(now);
        let index = |client| self.server.address(client).unwrap().to_link().unwrap() as usize;
        self.addresses.extend(self.server.clients().map(|client| (client, index(client))));
        let mut buffer = vec![0; self.packet_bytes];
        while let Some((to, packet)) = self.server.poll_transmit(now, &mut buffer) {
            self.send(HOST, to.to_link().unwrap() as usize, packet);
        }
    }

    fn serve(&mut self, now: Instant) {
        use ServerEvent::*;
        while let Some(event) = self.server.poll_event(now) {
            match event {
                Request(client, action) => {
                    self.requests += 1;
                    match value_of(action.payload) {
                        _ if self.is_undecided => {}
                        value if value % 10 == 9 => self.server.refuse(now, client, NO).unwrap(),
                        value if value % 10 == 8 => {
                            _ = self.server.amend(now, client, &(value - 1).to_le_bytes()).unwrap()
                        }
                        _ => _ = self.server.accept(now, client).unwrap(),
                    }
                }
                Start(action) => self.started.push(Started::new(self.now, &action)),
                Joined(client) => self.events.push(Joined(client)),
                Returned(client) => self.events.push(Returned(client)),
                Tampered(client) => self.events.push(Tampered(client)),
                Disputed { actor, witness, .. } => self.disputes.push((actor, witness)),
                Left(client, reason) => self.events.push(Left(client, reason)),
                other => panic!("{other:?}"),
            }
        }
    }

    fn step_player(&mut self, index: usize) {
        let Player { tick_ms, is_frozen, .. } = self.players[index];
        if is_frozen || tick_ms.is_some_and(|tick| !(self.now + 7 * index as u64).is_multiple_of(tick)) {
            return;
        }
        let (now, packets) = (self.local_now(index), self.arrivals(index));
        let player = &mut self.players[index];
        if !self.stirred.remove(&index) && packets.is_empty() && now < player.client.next_deadline() {
            return;
        }
        packets.into_iter().for_each(|(_, packet)| player.receive(self.now, packet));
        player.play(self.now);
        let mut buffer = vec![0; self.packet_bytes];
        while let Some((destination, packet)) = self.players[index].client.poll_transmit(now, &mut buffer) {
            let mut packet = packet.to_vec();
            self.players[index].meddle(Some(destination), &mut packet);
            let to = match destination {
                Destination::Server => HOST,
                Destination::Peer(peer) => self.addresses.get(&peer).copied().unwrap_or(index),
                other => panic!("{other:?}"),
            };
            self.send(index, to, &packet);
        }
    }
}

//! Players who host their room themselves, over links or on one radio channel.

use core::fmt;
use std::boxed::Box;
use std::vec::Vec;

use super::Bot;
use super::clock::Clock;
use super::history::{History, Pending};
use super::link::{LinkProfile, Pipe};
use super::medium::{AirStats, Medium};
use super::stage::{entropy, take_events};
use crate::frame_sync::{
    Address, ConfigError, Entry, Event, MAX_PACKET_BYTES, Node, NodeConfig, Relay, RelayEvent, Request,
    Session,
};
use crate::math::Rng;
use crate::radio::{FRAME_BYTES, Station};
use crate::time::{Duration, Instant};

/// Packets that a frozen machine holds. Later ones are lost.
const QUEUED_PACKETS: usize = 256;

enum Machine {
    Node(Box<Node<'static>>),
    Station(Box<Station<'static>>),
}

/// A machine in a [`Party`].
#[non_exhaustive]
pub struct Player<G> {
    /// Its game.
    pub game: G,
    /// Its events so far, with the simulation's time.
    pub events: Vec<(Instant, Event)>,
    /// Only machines of the same group hear each other. Default 0.
    pub group: u8,
    /// Takes the place of [`Party::link`] on the paths to and from this machine.
    pub link: Option<LinkProfile>,
    machine: Machine,
    clock: Clock,
    frozen_until: Instant,
    deadline: Instant,
    /// The paths from other machines, or the one from its radio.
    paths: Vec<(usize, Pipe)>,
    /// Whether its game asked for its entries. The party may want them too.
    records: bool,
    pending: Pending,
}

impl<G> Player<G> {
    /// Its node.
    pub fn node(&self) -> &Node<'static> {
        match &self.machine {
            Machine::Node(node) => node,
            Machine::Station(station) => station.node(),
        }
    }

    /// Its session.
    pub fn session(&self) -> &Session<'static> {
        self.node().session()
    }

    /// Its session, mutably.
    pub fn session_mut(&mut self) -> &mut Session<'static> {
        self.deadline = Instant::ZERO;
        self.machine.node_mut().session_mut()
    }

    /// Its relay, while it hosts, to call it.
    pub fn relay_mut(&mut self) -> Option<&mut Relay<'static>> {
        self.deadline = Instant::ZERO;
        self.machine.node_mut().relay_mut()
    }

    /// Whether it has been switched off.
    pub fn is_off(&self) -> bool {
        self.frozen_until == Instant::MAX
    }

    /// Whether it is on, and runs a relay.
    pub fn is_hosting(&self) -> bool {
        !self.is_off() && self.node().relay().is_some()
    }

    fn next_deadline(&self) -> Instant {
        let packets = self.paths.iter().map(|(_, pipe)| pipe.next_deadline());
        packets.fold(self.deadline, Instant::min).max(self.frozen_until)
    }

    /// Puts a packet on its path from `from`. A new path takes its seed from `rng`.
    fn deliver(&mut self, now: Instant, (from, link): (usize, LinkProfile), packet: &[u8], rng: &mut Rng) {
        if !self.paths.iter().any(|path| path.0 == from) {
            self.paths.push((from, Pipe::new(LinkProfile::default(), rng.next_u32().into())));
        }
        if let Some((_, pipe)) = self.paths.iter_mut().find(|path| path.0 == from) {
            pipe.link = link;
            pipe.send(now, packet);
        }
    }
}

impl Machine {
    fn node_mut(&mut self) -> &mut Node<'static> {
        match self {
            Self::Node(node) => node,
            Self::Station(station) => station.node_mut(),
        }
    }

    fn handle(&mut self, now: Instant, from: usize, packet: &[u8]) {
        match self {
            Self::Node(node) => node.handle_packet(now, address(from), packet),
            Self::Station(station) => station.handle_frame(now, packet),
        }
    }

    fn take_relay_events(&mut self, now: Instant, events: &mut Vec<(Instant, RelayEvent)>) {
        self.node_mut().relay_mut().into_iter().for_each(|relay| take_events(now, relay, events));
    }
}

fn address(index: usize) -> Address {
    Address::link(index as u32)
}

/// [`Node`]s or radio [`Station`]s on virtual time. Any of them may host, and any may be switched off.
#[non_exhaustive]
pub struct Party<G> {
    /// The machines, in the order that they were added.
    pub players: Vec<Player<G>>,
    /// The path from any machine to any other, for packets sent from now on. On a radio, each receiver meets it on its
    /// own, after the air.
    pub link: LinkProfile,
    /// The path between two machines of which neither hosts. Default (`None`): the same.
    pub direct: Option<LinkProfile>,
    /// The events of whichever relays have hosted, with their times.
    pub events: Vec<(Instant, RelayEvent)>,
    /// Set to `Some` by the tests of the wire, to collect every packet with its sender and receiver. A radio's frame
    /// has its sender as both.
    #[doc(hidden)]
    pub captured: Option<Vec<(usize, usize, Vec<u8>)>>,
    radio: Option<Medium>,
    history: Option<History>,
    now: Instant,
    rng: Rng,
}

impl<G: Bot> Party<G> {
    /// Machines with a `link` between each two, at time zero.
    pub fn on_links(link: LinkProfile, seed: u64) -> Self {
        Self {
            players: Vec::new(),
            link,
            direct: None,
            events: Vec::new(),
            captured: None,
            radio: None,
            history: None,
            now: Instant::ZERO,
            rng: Rng::new(seed),
        }
    }

    /// Machines on one half-duplex channel of 1 Mbit/s, where frames that overlap are lost, and a further share `loss`.
    pub fn on_radio(loss: f64, seed: u64) -> Self {
        Self {
            radio: Some(Medium::default()),
            ..Self::on_links(LinkProfile { loss, ..LinkProfile::default() }, seed)
        }
    }

    /// Hands `recorder` each entry of the first game to start, once it is durable, whoever hosts. A rematch follows it.
    /// Call it before adding machines.
    pub fn record(&mut self, recorder: impl FnMut(Entry<'_>) + 'static) {
        self.history = Some(History::new(recorder));
    }

    /// Switches on another machine, and returns its index. On links it joins whoever hosts in group 0, or else hosts.
    pub fn add(&mut self, config: &NodeConfig<'_>, game: G) -> Result<usize, ConfigError> {
        let player = self.boot(self.players.len(), config, game)?;
        self.players.push(player);
        Ok(self.players.len() - 1)
    }

    /// Switches a machine off and on again, at the same address. Returns it as it was.
    pub fn reset(
        &mut self,
        index: usize,
        config: &NodeConfig<'_>,
        game: G,
    ) -> Result<Option<Player<G>>, ConfigError> {
        self.switch_off(index);
        let player = self.boot(index, config, game)?;
        Ok(self.players.get_mut(index).map(|old| core::mem::replace(old, player)))
    }

    fn boot(&mut self, index: usize, config: &NodeConfig<'_>, game: G) -> Result<Player<G>, ConfigError> {
        let seed = u64::from(self.rng.next_u32()) << 32 | u64::from(self.rng.next_u32());
        let host = self.players.iter().position(|player| player.is_hosting() && player.group == 0);
        let (records, mut config) = (config.session.record, *config);
        config.session.record |= self.history.is_some();
        Ok(Player {
            game,
            events: Vec::new(),
            group: 0,
            link: None,
            machine: match self.radio {
                Some(_) => Machine::Station(Box::new(Station::owned(&config, index as u16, entropy(seed))?)),
                None => Machine::Node(Box::new(Node::owned(&config, host.map(address), entropy(seed))?)),
            },
            // No two machines' clocks agree.
            clock: Clock::new(Instant::ZERO, Instant::from_micros(seed >> 24)),
            frozen_until: self.now,
            deadline: self.now,
            paths: Vec::new(),
            records,
            pending: Pending::default(),
        })
    }

    /// Makes a machine's clock run fast by this many parts per million, or slow if negative; at most by half.
    pub fn set_drift(&mut self, index: usize, ppm: i32) {
        if let Some(player) = self.players.get_mut(index) {
            player.clock.set_drift(self.now, ppm);
        }
    }

    /// Stops a machine for `span` while its clock runs on.
    pub fn freeze(&mut self, index: usize, span: Duration) {
        if let Some(player) = self.players.get_mut(index) {
            player.frozen_until = player.frozen_until.max(self.now) + span;
        }
    }

    /// Stops a machine permanently, with no goodbye.
    pub fn switch_off(&mut self, index: usize) {
        self.freeze(index, Duration::MAX);
    }

    /// Hands a machine a packet or a frame at once, for the fuzzer.
    #[doc(hidden)]
    pub fn inject(&mut self, from: usize, to: usize, packet: &[u8]) {
        if let Some(player) = self.players.get_mut(to).filter(|player| player.frozen_until <= self.now) {
            player.machine.handle(player.clock.read(self.now), from, packet);
            player.machine.take_relay_events(self.now, &mut self.events);
            player.deadline = Instant::ZERO;
        }
    }

    /// What has been on the radio so far.
    pub fn air(&self) -> Option<AirStats> {
        self.radio.as_ref().map(|medium| medium.stats)
    }

    /// The virtual time.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Lets `span` pass.
    pub fn run_for(&mut self, span: Duration) {
        self.run_until(span, |_| false);
    }

    /// Runs until `done`, which is asked after everything that happens, or until `limit` has passed.
    /// Returns whether it was done.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let end = self.now + limit;
        while !done(self) {
            if self.now >= end {
                return false;
            }
            self.step(end);
        }
        true
    }

    /// Moves to the next thing that happens, but no further than `end`.
    pub fn step(&mut self, end: Instant) {
        let air = self.radio.as_ref().map_or(end, |medium| medium.next_deadline().min(end));
        self.now = self.now.max(self.players.iter().map(Player::next_deadline).fold(air, Instant::min));
        self.hear_radio();
        (0..self.players.len()).for_each(|index| _ = self.run_player(index));
    }

    fn hear_radio(&mut self) {
        while let Some((frame, deaf)) = self.radio.as_mut().and_then(|medium| medium.receive(self.now)) {
            let of_sender = self.players.get(frame.sender).and_then(|sender| sender.link.clone());
            for (index, player) in self.players.iter_mut().enumerate() {
                let link = player.link.as_ref().or(of_sender.as_ref()).unwrap_or(&self.link);
                let luck = self.rng.next_u32();
                let is_lost = f64::from(luck) < link.loss * f64::from(u32::MAX);
                let hears = index != frame.sender && player.group == frame.group && !deaf.contains(&index);
                if hears && !is_lost && !player.is_off() {
                    let path = (index, LinkProfile { loss: 0.0, ..link.clone() });
                    player.deliver(self.now, path, &frame.bytes, &mut Rng::new(luck.into()));
                }
            }
        }
    }

    /// Goes once round a machine's loop, if that is due.
    fn run_player(&mut self, index: usize) -> Option<()> {
        let (now, mut sent) = (self.now, Vec::new());
        let player = self.players.get_mut(index).filter(|player| player.next_deadline() <= now)?;
        let Player { machine, game, pending, .. } = player;
        let (local, group, mut taken) = (player.clock.read(now), player.group, 0);
        for (from, pipe) in &mut player.paths {
            while let Some(packet) = pipe.receive(now) {
                taken += 1;
                if taken <= QUEUED_PACKETS {
                    machine.handle(local, *from, packet);
                }
                machine.take_relay_events(now, &mut self.events);
            }
        }
        game.control(machine.node_mut().session_mut());
        match machine {
            Machine::Node(node) => node.advance(local),
            Machine::Station(station) => station.advance(local),
        }
        machine.take_relay_events(now, &mut self.events);
        let session = machine.node_mut().session_mut();
        while let Some(request) = session.poll_request() {
            if let (&Request::Record(entry), Some(_)) = (&request, &self.history) {
                pending.push(entry);
            }
            if player.records || !matches!(request, Request::Record(_)) {
                request.serve(game);
            }
        }
        self.history.iter_mut().for_each(|history| history.take(pending, session));
        let deadline = match machine {
            Machine::Node(node) => {
                let mut buffer = [0; MAX_PACKET_BYTES];
                while let Some((to, packet)) = node.poll_transmit(local, &mut buffer) {
                    sent.extend(to.to_link().map(|to| (to as usize, packet.to_vec())));
                }
                node.next_deadline()
            }
            Machine::Station(station) => {
                let mut buffer = [0; FRAME_BYTES];
                while let Some(frame) = station.poll_transmit(local, &mut buffer) {
                    self.radio.as_mut()?.send(now, (index, group), frame);
                    self.captured.iter_mut().for_each(|all| all.push((index, index, frame.into())));
                }
                station.next_deadline()
            }
        };
        machine.take_relay_events(now, &mut self.events);
        let session = machine.node_mut().session_mut();
        player.events.extend(core::iter::from_fn(|| session.poll_event()).map(|event| (now, event)));
        player.deadline = player.clock.reaches(now, deadline);
        for (to, packet) in sent {
            self.send(index, to, &packet);
        }
        Some(())
    }

    fn send(&mut self, from: usize, to: usize, packet: &[u8]) -> Option<()> {
        self.captured.iter_mut().for_each(|all| all.push((from, to, packet.into())));
        let sender = self.players.get(from)?;
        let receiver = self.players.get(to).filter(|it| it.group == sender.group && !it.is_off())?;
        let direct = self.direct.as_ref().filter(|_| !sender.is_hosting() && !receiver.is_hosting());
        let link = direct.or(receiver.link.as_ref()).or(sender.link.as_ref()).unwrap_or(&self.link).clone();
        self.players.get_mut(to)?.deliver(self.now, (from, link), packet, &mut self.rng);
        Some(())
    }
}

impl<G> fmt::Debug for Player<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Player")
            .field("node", self.node())
            .field("group", &self.group)
            .finish_non_exhaustive()
    }
}

impl<G> fmt::Debug for Party<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Party")
            .field("now", &self.now)
            .field("players", &self.players)
            .finish_non_exhaustive()
    }
}

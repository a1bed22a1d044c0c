//! Players who host their room themselves, over links or on one radio channel.

use core::fmt;
use std::boxed::Box;
use std::collections::VecDeque;
use std::vec::Vec;

use super::Bot;
use super::link::{LinkProfile, Pipe};
use super::medium::{AirStats, Medium};
use super::stage::entropy;
use crate::frame_sync::{Address, ConfigError, Event, MAX_PACKET_BYTES, Node, NodeConfig, Session};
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
    machine: Machine,
    /// No two machines' clocks agree.
    clock_offset: Duration,
    frozen_until: Instant,
    deadline: Instant,
    /// The paths from other machines, and what has come by them or by radio.
    paths: Vec<(usize, Pipe)>,
    inbox: VecDeque<(usize, Vec<u8>)>,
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

    /// The same, to call it.
    pub fn session_mut(&mut self) -> &mut Session<'static> {
        self.deadline = Instant::ZERO;
        self.machine.session_mut()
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
        let due = if self.inbox.is_empty() { self.deadline } else { Instant::ZERO };
        self.paths.iter().map(|(_, pipe)| pipe.next_deadline()).fold(due, Instant::min).max(self.frozen_until)
    }
}

impl Machine {
    fn session_mut(&mut self) -> &mut Session<'static> {
        match self {
            Self::Node(node) => node.session_mut(),
            Self::Station(station) => station.session_mut(),
        }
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
    /// The path from any machine to any other, for packets sent from now on. Of this, a radio has only the loss, which each
    /// receiver meets on its own.
    pub link: LinkProfile,
    radio: Option<Medium>,
    now: Instant,
    rng: Rng,
}

impl<G: Bot> Party<G> {
    /// Machines with a `link` between each two, at time zero.
    pub fn on_links(link: LinkProfile, seed: u64) -> Self {
        Self { players: Vec::new(), link, radio: None, now: Instant::ZERO, rng: Rng::new(seed) }
    }

    /// Machines on one half-duplex channel of 1 Mbit/s, where frames that overlap are lost, and a further share `loss`.
    pub fn on_radio(loss: f64, seed: u64) -> Self {
        Self {
            radio: Some(Medium::default()),
            ..Self::on_links(LinkProfile { loss, ..LinkProfile::default() }, seed)
        }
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
        Ok(Player {
            game,
            events: Vec::new(),
            group: 0,
            machine: match self.radio {
                Some(_) => Machine::Station(Box::new(Station::owned(config, index as u16, entropy(seed))?)),
                None => Machine::Node(Box::new(Node::owned(config, host.map(address), entropy(seed))?)),
            },
            clock_offset: Duration::from_micros(seed >> 24),
            frozen_until: self.now,
            deadline: self.now,
            paths: Vec::new(),
            inbox: VecDeque::new(),
        })
    }

    /// Stops a machine for `span` while its clock runs on.
    pub fn freeze(&mut self, index: usize, span: Duration) {
        if let Some(player) = self.players.get_mut(index) {
            player.frozen_until = player.frozen_until.max(self.now) + span;
        }
    }

    /// Stops a machine for good, without a word.
    pub fn switch_off(&mut self, index: usize) {
        self.freeze(index, Duration::MAX);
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
            let air = self.radio.as_ref().map_or(end, |medium| medium.next_deadline().min(end));
            self.now = self.now.max(self.players.iter().map(Player::next_deadline).fold(air, Instant::min));
            self.hear_radio();
            (0..self.players.len()).for_each(|index| _ = self.run_player(index));
        }
        true
    }

    fn hear_radio(&mut self) {
        while let Some((frame, deaf)) = self.radio.as_mut().and_then(|medium| medium.receive(self.now)) {
            for (index, player) in self.players.iter_mut().enumerate() {
                let is_lost = f64::from(self.rng.next_u32()) < self.link.loss * f64::from(u32::MAX);
                let hears = index != frame.sender && player.group == frame.group && !deaf.contains(&index);
                if hears && !is_lost && player.inbox.len() < QUEUED_PACKETS && !player.is_off() {
                    player.inbox.push_back((frame.sender, frame.bytes.clone()));
                }
            }
        }
    }

    /// Goes once round a machine's loop, if that is due.
    fn run_player(&mut self, index: usize) -> Option<()> {
        let (now, mut sent) = (self.now, Vec::new());
        let player = self.players.get_mut(index).filter(|player| player.next_deadline() <= now)?;
        let (local, group) = (now + player.clock_offset, player.group);
        for (from, pipe) in &mut player.paths {
            while let Some(packet) = pipe.receive(now) {
                player.inbox.extend((player.inbox.len() < QUEUED_PACKETS).then(|| (*from, packet.into())));
            }
        }
        for (from, packet) in player.inbox.drain(..) {
            match &mut player.machine {
                Machine::Node(node) => node.handle_packet(local, address(from), &packet),
                Machine::Station(station) => station.handle_frame(local, &packet),
            }
        }
        player.game.control(player.machine.session_mut());
        let deadline = match &mut player.machine {
            Machine::Node(node) => {
                node.update(local, &mut player.game);
                let mut buffer = [0; MAX_PACKET_BYTES];
                while let Some((to, packet)) = node.poll_transmit(local, &mut buffer) {
                    sent.extend(to.to_link().map(|to| (to as usize, packet.to_vec())));
                }
                node.next_deadline()
            }
            Machine::Station(station) => {
                station.update(local, &mut player.game);
                let mut buffer = [0; FRAME_BYTES];
                while let Some(frame) = station.poll_transmit(local, &mut buffer) {
                    self.radio.as_mut()?.send(now, (index, group), frame);
                }
                station.next_deadline()
            }
        };
        player
            .events
            .extend(core::iter::from_fn(|| player.machine.session_mut().poll_event()).map(|it| (now, it)));
        player.deadline = now + (deadline - local).max(Duration::from_micros(1));
        for (to, packet) in sent {
            self.send((index, group), to, &packet);
        }
        Some(())
    }

    fn send(&mut self, (from, group): (usize, u8), to: usize, packet: &[u8]) -> Option<()> {
        let paths = &mut self.players.get_mut(to).filter(|it| it.group == group && !it.is_off())?.paths;
        if !paths.iter().any(|path| path.0 == from) {
            paths.push((from, Pipe::new(self.link.clone(), self.rng.next_u32().into())));
        }
        let (_, pipe) = paths.iter_mut().find(|path| path.0 == from)?;
        pipe.link.clone_from(&self.link);
        pipe.send(self.now, packet);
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

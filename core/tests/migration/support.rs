//! A game that keeps its own history, and what must hold of a party that plays it.

#[path = "../common.rs"]
mod common;

use std::collections::HashMap;

pub use common::*;
use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::sim::{Bot, Party};
use tickwire::time::Duration;

pub fn room(seats: u8, tick_hz: u8) -> RoomConfig<'static> {
    let mut room = RoomConfig::new(0x7E57, 1, size_of::<State>() as u32);
    (room.seats, room.tick_hz) = (seats, tick_hz);
    room
}

/// Each player numbers its commands from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct State {
    pub seed: u64,
    pub hash: u64,
    /// Commands whose number was not above their author's last.
    pub repeats: u32,
    pub fills: u32,
    /// By author: the last number, and how many have run.
    pub commands: [[u8; 2]; 32],
}

pub struct Chronicle {
    pub state: State,
    pub name: u8,
    rng: Rng,
    pub command_odds: u32,
    pub sent: u8,
    pub readies: bool,
    input_frame: Option<Frame>,
    /// The hash after each frame that has been stepped and is not yet durable, and of those that are, with their game's seed.
    stepped: Vec<(Frame, u64)>,
    pub durable: Vec<(u64, Frame, u64)>,
    pub entries: Vec<(bool, Frame)>,
}

impl Chronicle {
    pub fn new(name: usize) -> Self {
        Self {
            state: State::default(),
            name: name as u8,
            rng: Rng::new(name as u64),
            command_odds: 0,
            sent: 0,
            readies: true,
            input_frame: None,
            stepped: Vec::new(),
            durable: Vec::new(),
            entries: Vec::new(),
        }
    }

    fn mix(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.state.hash =
                (self.state.hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3).rotate_left(23);
        }
    }
}

impl Game for Chronicle {
    fn start(&mut self, start: Start<'_>) {
        self.state = State { seed: start.seed, hash: start.seed, ..State::default() };
        self.stepped.clear();
    }

    fn step(&mut self, step: Step<'_>) {
        self.mix(&step.frame().0.to_le_bytes());
        for input in step.inputs() {
            self.mix(&[
                input.has_joined().into(),
                input.is_filled().into(),
                input.left().map_or(0, |it| it as u8),
            ]);
            self.mix(input.bytes().unwrap_or(b"absent"));
            self.state.fills += u32::from(input.is_filled());
        }
        for command in step.commands() {
            self.mix(command.bytes);
            let [last, count] = &mut self.state.commands[usize::from(command.bytes[0])];
            self.state.repeats += u32::from(command.bytes[1] <= *last);
            (*last, *count) = (command.bytes[1], *count + 1);
        }
        while self.stepped.pop_if(|(frame, _)| *frame >= step.frame()).is_some() {}
        self.stepped.push((step.frame(), self.state.hash));
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        buffer.copy_from_slice(bytemuck::bytes_of(&self.state));
        Ok(buffer.len())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.state = bytemuck::pod_read_unaligned(state);
        Ok(())
    }

    fn record(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Start(start) => self.entries.push((true, start.frame)),
            Entry::Step(step) => self.entries.push((false, step.frame())),
            _ => {}
        }
    }
}

impl Bot for Chronicle {
    fn control(&mut self, session: &mut Session<'_>) {
        if matches!(session.status(), Status::Playing | Status::Paused | Status::Ended(_)) {
            let count = self
                .stepped
                .partition_point(|(frame, _)| *frame < session.durable_frame().min(session.frame()));
            // A frame that is stepped again is the same, and one that a rollback has yet to reach is not durable.
            self.durable
                .extend(self.stepped.drain(..count).map(|(frame, hash)| (self.state.seed, frame, hash)));
        }
        if self.readies {
            _ = session.set_ready(true);
        }
        if std::mem::replace(&mut self.input_frame, session.input_frame()) != self.input_frame
            && self.input_frame.is_some()
        {
            if self.rng.below(6) == 0 {
                session.set_input(0, &[self.rng.next_u32() as u8]).unwrap();
            }
            if self.command_odds > 0 && self.sent < u8::MAX && self.rng.below(self.command_odds) == 0 {
                self.sent += u8::from(session.send_command(0, &[self.name, self.sent + 1]).is_ok());
            }
        }
    }
}

pub trait Checks {
    fn status(&self, player: usize) -> Status;
    fn on(&self) -> Vec<usize>;
    fn host(&self) -> usize;
    fn count(&self, player: usize, is_wanted: fn(&Event) -> bool) -> usize;
    fn is_one_room(&self) -> bool;
    fn wait_for_one_room(&mut self, limit: Duration) -> Duration;
    fn kill_host(&mut self) -> Duration;
    fn check_durable(&self, players: impl IntoIterator<Item = usize>);
    fn check_one_state(&mut self) -> State;
}

impl Checks for Party<Chronicle> {
    fn status(&self, player: usize) -> Status {
        self.players[player].session().status()
    }

    /// Those that are switched on, and whose sessions are open.
    fn on(&self) -> Vec<usize> {
        (0..self.players.len())
            .filter(|&it| !self.players[it].is_off() && !matches!(self.status(it), Status::Closed(_)))
            .collect()
    }

    #[track_caller]
    fn host(&self) -> usize {
        self.players.iter().position(|player| player.is_hosting()).expect("nobody hosts")
    }

    fn count(&self, player: usize, is_wanted: fn(&Event) -> bool) -> usize {
        self.players[player].events.iter().filter(|(_, event)| is_wanted(event)).count()
    }

    fn is_one_room(&self) -> bool {
        let (on, hosts) = (self.on(), self.players.iter().filter(|player| player.is_hosting()).count());
        let is_there = |&it: &usize| {
            let host = self.players[it].node().host().map_or(it, |host| host.to_link().unwrap() as usize);
            self.status(it) == Status::Playing && self.players[host].is_hosting()
        };
        hosts == 1 && on.iter().all(is_there)
    }

    #[track_caller]
    fn wait_for_one_room(&mut self, limit: Duration) -> Duration {
        let start = self.now();
        assert!(
            self.run_until(limit, |party| party.is_one_room()),
            "at {} ms{}",
            self.now().as_millis(),
            story(self)
        );
        self.now() - start
    }

    /// Gives the time until every survivor has confirmed a frame that the host never completed.
    #[track_caller]
    fn kill_host(&mut self) -> Duration {
        let (host, start) = (self.host(), self.now());
        let last = self.players[host].node().relay().unwrap().frame() + 1;
        self.switch_off(host);
        let confirms = |party: &mut Self| {
            party.on().iter().all(|&it| party.players[it].session().confirmed_frame() > last)
        };
        assert!(self.run_until(secs(30), confirms), "at {} ms{}", self.now().as_millis(), story(self));
        self.now() - start
    }

    /// No two machines hold different frames to be durable.
    #[track_caller]
    fn check_durable(&self, players: impl IntoIterator<Item = usize>) {
        let mut known = HashMap::new();
        for game in players.into_iter().map(|player| &self.players[player].game) {
            for &(seed, frame, hash) in &game.durable {
                let (first, name) = *known.entry((seed, frame)).or_insert((hash, game.name));
                assert!(
                    first == hash,
                    "players {name} and {} differ on the durable frame {frame}",
                    game.name
                );
            }
        }
    }

    /// All that are on go on to make the same new frames durable. Gives the host's state.
    #[track_caller]
    fn check_one_state(&mut self) -> State {
        self.players.iter_mut().for_each(|player| player.game.command_odds = 0);
        self.wait_for_one_room(secs(30));
        let (seed, frame) =
            (self.players[self.host()].game.state.seed, self.players[self.host()].session().frame() + 30);
        let hash = |party: &Self, it: usize| {
            party.players[it]
                .game
                .durable
                .iter()
                .rev()
                .find(|it| (it.0, it.1) == (seed, frame))
                .map(|it| it.2)
        };
        let is_past = |party: &mut Self| {
            party.on().iter().all(|&it| {
                party.players[it].game.durable.last().is_some_and(|it| it.0 == seed && it.1 >= frame)
            })
        };
        assert!(self.run_until(secs(45), is_past), "at {} ms{}", self.now().as_millis(), story(self));
        let hashes: Vec<_> = self.on().into_iter().map(|it| hash(self, it)).collect();
        assert!(hashes.iter().all(|it| it.is_some() && *it == hashes[0]), "{hashes:?}");
        let state = self.players[self.host()].game.state;
        assert_eq!(state.repeats, 0, "a command ran twice");
        state
    }
}

/// Each player's events, for a failure's message.
pub fn story(party: &Party<Chronicle>) -> String {
    let is_routine =
        |event: &Event| matches!(event, Event::Checkpoint { .. } | Event::Agreed { .. } | Event::Roster);
    let lines = party.players.iter().enumerate().map(|(index, player)| {
        let events = player
            .events
            .iter()
            .filter(|it| !is_routine(&it.1))
            .map(|it| format!("{} {:?}", it.0.as_millis(), it.1));
        let place = if player.is_off() {
            "off".into()
        } else {
            format!("{:?} at {:?}", player.session().seats(), player.node().host())
        };
        format!(
            "\n{index}, {place}, frame {}: {}",
            player.session().frame(),
            events.collect::<Vec<_>>().join(", ")
        )
    });
    lines.collect()
}

pub fn is_rewound(event: &Event) -> bool {
    matches!(event, Event::Rewound { .. })
}

pub fn is_reload(event: &Event) -> bool {
    matches!(event, Event::Reloaded { .. } | Event::Rewound { .. } | Event::Desync { .. })
}

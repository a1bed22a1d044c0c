//! The relay as a child process, and players on real sockets.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tickwire::frame_sync::{SessionConfig, Status};
use tickwire::time::Instant;
use tickwire_host::client::{self, Transport};

use crate::child::{TIMEOUT, tickwire};
use crate::player::Player;
use crate::raw;

pub struct Running {
    pub child: Child,
    pub players: Vec<Player>,
    pub events: Vec<Value>,
    pub transports: Vec<Box<dyn Transport>>,
    /// How far the players' clock is ahead of real time.
    pub skipped: Duration,
    lines: Receiver<String>,
    origin: std::time::Instant,
}

impl Running {
    pub fn start(folder: &Path, flags: &str) -> Self {
        Self::spawn(tickwire(folder, &format!("relay --udp 127.0.0.1:0 --json {flags}")))
    }

    /// With every kind of port.
    pub fn serve(flags: &str) -> Self {
        Self::start(Path::new("."), &format!("--tcp 127.0.0.1:0 --metrics 127.0.0.1:0 {flags}"))
    }

    pub fn spawn(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        let origin = std::time::Instant::now();
        let mut relay = Self {
            child,
            players: vec![],
            events: vec![],
            transports: vec![],
            skipped: Duration::ZERO,
            lines,
            origin,
        };
        relay.wait_for_event("listening");
        relay
    }

    pub fn port(&self, kind: &str) -> String {
        self.events[0][kind].as_str().unwrap().into()
    }

    pub fn add(&mut self, config: &SessionConfig<'_>) -> usize {
        self.add_at(&self.port("udp"), config)
    }

    /// Adds a player each on UDP, TCP and WebSocket, in that order.
    pub fn add_one_of_each(&mut self, config: &SessionConfig<'_>) -> [usize; 3] {
        let (udp, tcp) = (self.port("udp"), self.port("tcp"));
        [format!("udp://{udp}"), format!("tcp://{tcp}"), format!("ws://{tcp}/any?path")]
            .map(|at| self.add_at(&at, config))
    }

    pub fn add_at(&mut self, address: &str, config: &SessionConfig<'_>) -> usize {
        self.transports.push(client::connect(address).unwrap());
        self.players.push(Player::new(config));
        self.players.len() - 1
    }

    #[track_caller]
    pub fn wait_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let started = std::time::Instant::now();
        while !done(self) {
            assert!(started.elapsed() < TIMEOUT, "gave up after {:#?}", self.events);
            let now = Instant::ZERO + (self.origin.elapsed() + self.skipped).into();
            for (player, transport) in self.players.iter_mut().zip(&mut self.transports) {
                while let Some(packet) = transport.receive() {
                    player.session.handle_packet(now, packet);
                }
                player.update(now, |packet| transport.send(packet));
            }
            for line in self.lines.try_iter() {
                assert!(line.is_ascii(), "{line:?}");
                self.events.push(serde_json::from_str(&line).unwrap());
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, player: usize, status: Status) {
        self.wait_until(|relay| relay.players[player].session.status() == status);
    }

    /// Plays until these players share three more checkpoints.
    #[track_caller]
    pub fn wait_for_agreement(&mut self, players: &[usize]) {
        self.players.iter_mut().for_each(|player| player.digests.clear());
        self.wait_until(|relay| {
            let is_shared =
                |own: &&_| players.iter().all(|&other| relay.players[other].digests.contains(own));
            relay.players[players[0]].digests.iter().filter(is_shared).count() >= 3
                && players.iter().all(|&player| relay.players[player].session.status() == Status::Playing)
        });
        assert_eq!(self.events_of("desync").len(), 0);
    }

    /// The value of a series, named without `tickwire_`.
    pub fn metric(&self, series: &str) -> u64 {
        let (page, name) = (raw::http(&self.port("metrics"), "GET /metrics"), format!("tickwire_{series} "));
        page.lines().find_map(|line| line.strip_prefix(&name)).expect(series).parse().unwrap()
    }

    pub fn cutoffs(&self, reason: &str) -> u64 {
        self.metric(&format!("tcp_cutoffs_total{{reason=\"{reason}\"}}"))
    }

    /// The first event of this kind.
    #[track_caller]
    pub fn wait_for_event(&mut self, kind: &str) -> Value {
        self.wait_until(|relay| !relay.events_of(kind).is_empty());
        self.events_of(kind)[0].clone()
    }

    pub fn events_of(&self, kind: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["event"] == kind).collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

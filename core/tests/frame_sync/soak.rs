//! Random games in which everything goes wrong at once.
//!
//! `SOAK_FRAMES` sets how long to run and `SOAK_SEED` the first seed.

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::sim::LinkProfile;
use tickwire::time::Duration;

use crate::support::*;

/// The first two clients are never disturbed, so that the truth always has a majority over the liar.
const STEADY: usize = 2;
const LIAR: usize = 2;

struct Soak {
    harness: Harness,
    rng: Rng,
    key: Option<Key>,
    configs: Vec<SessionConfig<'static>>,
    /// Clients that were killed, and when each partition heals.
    dead: Vec<usize>,
    partitions: Vec<(usize, u32, LinkProfile)>,
}

pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.below(options.len() as u32) as usize]
}

impl Soak {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let rng_ = &mut rng;
        let mut room = arena(pick(rng_, &[3, 4, 5, 9, 17]), pick(rng_, &[10, 20, 20, 35, 60, 120]));
        room.input_bytes = pick(rng_, &[1, 2, 2, 3, 9]);
        room.state_bytes = pick(rng_, &[8, 64, 256, 600]);
        if rng_.below(24) == 0 {
            // The least that is compressed. Such games take the longest.
            room.state_bytes = 16 << 10;
        }
        room.window = ms(pick(rng_, &[200, 500, 500, 1000]));
        room.command_bytes = pick(rng_, &[16, 32, 100]);
        room.checkpoint_interval = ms(pick(rng_, &[100, 500, 2000, 5000]));
        room.snapshot_interval = secs(pick(rng_, &[0, 3, 10, 60]));
        room.timeout = secs(pick(rng_, &[4, 15, 60]));
        room.countdown = ms(pick(rng_, &[0, 1000]));
        (room.mode, room.late_join) = (pick(rng_, &[Mode::Arena, Mode::Match]), true);
        (room.tick_fraction, room.wait_for_late) = (pick(rng_, &[0, 0, 7275]), rng_.below(5) == 0);
        let mut config = RelayConfig::new(room);
        config.key = pick(rng_, &[None, Some(Key::from_phrase("soak"))]);
        config.first_frame = Frame(pick(rng_, &[0, u32::MAX - 700, (1 << 31) - 700]));
        (config.spectators, config.gate.handshakes) = (rng_.below(3) as u8, 1);
        config.log_bytes = Some(config.min_log_bytes());
        println!("seed {seed}: {config:?}");
        let mut harness = Harness::with_relay(config, seed);
        let has_own_digests = room.state_bytes > 8 && rng_.below(4) == 0;
        let mut referee = Tally::new(&room, 0);
        (referee.is_emulator, referee.writer) =
            (has_own_digests, Some(replay::Writer::owned(&room).unwrap()));
        harness.audit(referee);
        harness.direct = Some(link(pick(rng_, &[1, 30, 200]), pick(rng_, &[0, 40]), pick(rng_, &[0.0, 0.2])));
        Self { harness, rng, key: config.key, configs: Vec::new(), dead: Vec::new(), partitions: Vec::new() }
    }

    fn join(&mut self) {
        let (rng, room) = (&mut self.rng, self.harness.room);
        let is_steady = self.configs.len() < STEADY;
        let mut config = SessionConfig::new(room);
        (config.key, config.save_slots, config.step_budget) =
            (self.key, pick(rng, &[2, 2, 4, 8]), pick(rng, &[2, 16]));
        (config.trim, config.record) = (rng.below(4) > 0, rng.below(4) == 0);
        (config.input_delay, config.max_prediction) =
            (pick(rng, &[0, 0, 1]), pick(rng, &[0, 3, u16::MAX, u16::MAX]));
        if !is_steady {
            config.packet_bytes = pick(rng, &[32, 64, 1200, 1200]);
            config.local_seats = if self.configs.len() == LIAR { 1 } else { pick(rng, &[0, 1, 1, 1, 2]) };
        }
        let window = room.window.as_millis() * u64::from(room.tick_hz) / 1000;
        config.max_input_delay = pick(rng, &[0, 1, window as u8 - 1]);
        if self.key.is_some() && rng.below(4) == 0 {
            config.security = Security::Tagged;
        }
        config.direct_inputs = config.packet_bytes == 1200 && rng.below(2) == 0;
        self.connect(config);
    }

    fn connect(&mut self, config: SessionConfig<'static>) {
        let rng = &mut self.rng;
        let mut network = link(pick(rng, &[0, 10, 40]), pick(rng, &[0, 10]), pick(rng, &[0.0, 0.02]));
        if self.configs.len() >= STEADY {
            network =
                link(pick(rng, &[0, 25, 100, 300]), pick(rng, &[0, 10, 80]), pick(rng, &[0.0, 0.05, 0.25]));
            network.mtu = pick(rng, &[None, None, None, Some(200)]);
            (network.duplication, network.reordering) = (pick(rng, &[0.0, 0.1]), pick(rng, &[0.0, 0.1]));
        }
        let index = self.harness.join_as(&network, |it| *it = config);
        let has_own_digests = self.harness.referee().unwrap().is_emulator;
        let client = &mut self.harness.clients[index];
        client.game.is_emulator = has_own_digests;
        client.set_drift(pick(rng, &[0, 50, -10_000, 10_000]));
        client.set_frame_time(Duration::from_micros(pick(rng, &[0, 0, 16_667])));
        client.game.change_odds = pick(rng, &[1, 6, 6, 40]);
        client.game.command_odds = pick(rng, &[0, 30, 200]);
        self.configs.push(config);
    }

    fn is_present(&self, client: usize) -> bool {
        !self.dead.contains(&client) && !matches!(self.harness.status(client), Status::Closed(_))
    }

    /// The least packets cannot carry the busiest rooms' logs. The game must then have been told.
    fn is_outrun(&self, client: usize) -> bool {
        let is_recent = |&(at, event): &_| event == Event::SlowLink && self.harness.now() - at < secs(30);
        self.configs[client].packet_bytes == 32 && self.harness.clients[client].events.iter().any(is_recent)
    }

    fn disturb(&mut self, round: u32) {
        for (client, _, link) in self.partitions.extract_if(.., |(_, until, _)| *until <= round) {
            self.harness.clients[client].set_link(link);
        }
        let present: Vec<_> =
            (STEADY..self.configs.len()).filter(|&client| self.is_present(client)).collect();
        let span = ms(pick(&mut self.rng, &[100, 400, 900, 3000, 12_000]));
        let Some(&index) = present.get(self.rng.below(present.len() as u32) as usize) else {
            return self.join();
        };
        let frame = self.harness.relay.frame();
        let client = &mut self.harness.clients[index];
        match self.rng.below(16) {
            0..=2 if present.len() < 7 => self.join(),
            3 if index != LIAR => client.session.leave(),
            4 => client.freeze(span),
            5 => client.suspend(span),
            6 if self.partitions.iter().all(|(other, ..)| *other != index) => {
                self.partitions.push((index, round + 1 + self.rng.below(8), client.up.link.clone()));
                (client.up.link.loss, client.down.link.loss) =
                    pick(&mut self.rng, &[(1.0, 1.0), (1.0, 0.0), (0.0, 1.0)]);
            }
            7 => client.address = Address::link(1000 + round),
            8 => _ = self.harness.relay.set_paused(true),
            9 => _ = client.session.set_paused(true),
            10 => client.session.set_input_delay(self.rng.below(200) as u8 / 8),
            11 => self.harness.clients[LIAR].game.corrupt_at = Some(frame + self.rng.below(40)),
            12 if index != LIAR => {
                let resume = client.session.resume_token().filter(|_| self.rng.below(3) > 0);
                client.freeze(Duration::MAX);
                self.dead.push(index);
                let mut config = self.configs[index];
                config.resume = resume;
                self.connect(config);
            }
            13 => _ = self.harness.relay.send_command(b"relay"),
            _ => _ = self.harness.relay.set_paused(false),
        }
    }

    /// Plays one game, checks it, and returns its length in frames.
    fn run(mut self) -> u64 {
        let first = self.harness.relay.frame();
        (0..STEADY).for_each(|_| self.join());
        self.harness.wait_for_all(Status::Playing);
        for round in 0..150 {
            self.disturb(round);
            self.harness.run_for(ms(self.rng.below(1500).into()));
            if self.rng.below(2) == 0 {
                _ = self.harness.relay.set_paused(false);
            }
        }
        self.calm_down();

        // With the smallest log it is right for a game to end early if no snapshot arrives in time.
        let ran_out = self.harness.relay.is_over();
        let present: Vec<_> =
            (0..self.configs.len()).filter(|&it| self.is_present(it) && !self.is_outrun(it)).collect();
        assert!(present.starts_with(&[0, 1]));
        let playing =
            present.iter().copied().filter(|&client| self.harness.status(client) == Status::Playing);
        let playing: Vec<_> = playing
            .filter(|&client| !ran_out && !self.harness.clients[client].session.seats().is_empty())
            .collect();
        self.harness.check_commands_ran(playing);
        let stuck =
            present.iter().find(|&&client| !ran_out && self.harness.status(client) != Status::Playing);
        assert_eq!(stuck, None, "this client is stuck");
        let ending = self.harness.finish(present.into_iter().filter(|&client| !(ran_out && client == LIAR)));
        for (index, client) in self.harness.clients.iter().enumerate() {
            assert_eq!(
                client.findings.wrong.first().filter(|_| index != LIAR),
                None,
                "client {index}'s state"
            );
            assert!(client.session.status() != Status::Closed(CloseReason::BadLog), "client {index}");
        }
        self.harness.check_log();
        println!("ended {} after {} frames", ending.reason, ending.frame - first);
        (ending.frame - first) as u64
    }

    fn calm_down(&mut self) {
        self.harness.clients.iter_mut().for_each(|client| client.set_link(link(15, 5, 0.01)));
        self.harness.clients[LIAR].game.corrupt_at = None;
        // A frozen client may still be holding an order to pause.
        for _ in 0..14 {
            _ = self.harness.relay.set_paused(false);
            self.harness.run_for(secs(5));
        }
        // With the least step budget, a game needs twice as long to catch up as it was frozen.
        for client in 0..self.configs.len() {
            let mut last_lag = i32::MAX;
            while self.is_present(client)
                && !self.is_outrun(client)
                && self.harness.status(client) == Status::Joining
            {
                let lag = self.harness.relay.frame() - self.harness.clients[client].session.frame();
                if std::mem::replace(&mut last_lag, lag) <= lag {
                    break;
                }
                self.harness.run_for(secs(5));
            }
        }
    }
}

impl Drop for Soak {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.harness
                .events
                .iter()
                .for_each(|(time, event)| println!("{} ms: {event:?}", time.as_millis()));
            for index in (0..self.configs.len()).filter(|&it| self.is_present(it)) {
                let (client, packet_bytes) = (&self.harness.clients[index], self.configs[index].packet_bytes);
                let session = &client.session;
                println!(
                    "client {index}: {session:?}, {:?}, {packet_bytes}-byte packets, {:?}",
                    session.seats(),
                    session.stats()
                );
                let statuses =
                    client.events.iter().filter(|it| matches!(it.1, Event::Status(_) | Event::SlowLink));
                println!("    last: {:?}", Vec::from_iter(statuses.rev().take(8)));
            }
        }
    }
}

#[test]
#[ignore = "long; run .ci/long"]
fn the_invariant_holds_and_every_command_runs_exactly_once() {
    let (wanted, mut frames): (u64, u64) = (setting("SOAK_FRAMES", 200_000), 0);
    for seed in setting("SOAK_SEED", 0).. {
        frames += Soak::new(seed).run();
        if frames >= wanted {
            break;
        }
    }
}

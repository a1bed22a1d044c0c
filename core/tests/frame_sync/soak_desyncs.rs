//! Random rooms in which a minority goes wrong just when the majority is away: in outages, at joins and at the end.
//!
//! `SOAK_ROOMS` sets how many to play and `SOAK_SEED` the first seed.

use std::collections::HashMap;

use tickwire::auth::Digest;
use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::time::{Duration, Instant};

use crate::soak::pick;
use crate::support::*;

struct Player {
    client: usize,
    is_faulty: bool,
    /// The end of its outage, and of the time that it needs to recover. Two in a row could pass the timeout.
    away_until: Instant,
}

struct Soak {
    harness: Harness,
    rng: Rng,
    players: Vec<Player>,
    /// Each client whose link is cut, and until when.
    partitions: Vec<(usize, Instant)>,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let players = pick(&mut rng, &[3, 3, 4, 4, 5, 6]);
        let mut room = a_match(players, players + 3, pick(&mut rng, &[10, 20, 20, 30]));
        room.mode = pick(&mut rng, &[Mode::Arena, Mode::Match, Mode::Match]);
        room.state_bytes = 24;
        room.checkpoint_interval = ms(pick(&mut rng, &[200, 1000, 2000, 2000]));
        room.snapshot_interval = secs(pick(&mut rng, &[4, 10]));
        let mut soak =
            Self { harness: Harness::new(room, seed), rng, players: Vec::new(), partitions: Vec::new() };
        // The faulty may be the longest-standing.
        let (faulty, first) =
            (1 + soak.rng.below(u32::from(players - 1) / 2), soak.rng.below(players.into()));
        (0..u32::from(players)).for_each(|index| soak.join((index + first) % u32::from(players) < faulty));
        soak.harness.wait_for_all(Status::Playing);
        soak
    }

    fn connect(&mut self, resume: Option<ResumeToken>) -> usize {
        let rng = &mut self.rng;
        let network = link(pick(rng, &[5, 25, 100]), pick(rng, &[0, 20]), pick(rng, &[0.0, 0.05]));
        let save_slots = pick(rng, &[2, 4]);
        self.harness.join_as(&network, |config| (config.save_slots, config.resume) = (save_slots, resume))
    }

    fn join(&mut self, is_faulty: bool) {
        let client = self.connect(None);
        // A joiner has no vote to miss until it has its seat.
        let away_until = self.harness.now() + secs(3 * u64::from(self.harness.now() > Instant::ZERO));
        self.players.push(Player { client, is_faulty, away_until });
    }

    /// Lets one more player in. It is faulty only if the seated players who are not would still be a majority.
    fn join_late(&mut self) {
        if self.players.len() < usize::from(self.harness.room.seats) {
            let is_seated = |it: &&Player| self.harness.clients[it.client].session.input_frame().is_some();
            let sound = self.players.iter().filter(|it| !it.is_faulty).filter(is_seated).count();
            let faulty = self.players.iter().filter(|it| it.is_faulty).count();
            let is_faulty = sound > faulty + 1 && self.rng.below(2) == 0;
            self.join(is_faulty);
        }
    }

    /// The faulty all go wrong in the same way, so that they agree with each other.
    fn corrupt(&mut self, frame: Frame, may_repeat: bool) {
        let is_repeatable = may_repeat && self.rng.below(3) == 0;
        for player in self.players.iter().filter(|it| it.is_faulty) {
            let game = &mut self.harness.clients[player.client].game;
            *(if is_repeatable { &mut game.always_corrupt_at } else { &mut game.corrupt_at }) = Some(frame);
        }
    }

    /// Takes most of the sound players away at once.
    fn begin_outages(&mut self) {
        let (now, span) = (self.harness.now(), ms(pick(&mut self.rng, &[600, 2000, 3500, 8000])));
        for index in 0..self.players.len() {
            let Player { client, is_faulty, away_until } = self.players[index];
            if is_faulty || away_until > now || self.rng.below(5) == 0 {
                continue;
            }
            self.players[index].away_until = now + span + secs(2);
            let machine = &mut self.harness.clients[client];
            match (self.rng.below(5), machine.session.resume_token()) {
                (0, _) => machine.suspend(span),
                (1, _) => {
                    (machine.up.link.loss, machine.down.link.loss) =
                        pick(&mut self.rng, &[(1.0, 1.0), (1.0, 0.0), (0.0, 1.0)]);
                    self.partitions.push((client, now + span));
                }
                (2, Some(token)) => {
                    machine.freeze(Duration::MAX);
                    let heir = self.connect(Some(token));
                    self.harness.clients[heir].freeze(span);
                    self.players[index].client = heir;
                }
                _ => machine.freeze(span),
            }
        }
    }

    fn run_for(&mut self, span: Duration) {
        let partitions = &mut self.partitions;
        self.harness.run_until(span, |sim| {
            let now = sim.now();
            for (client, _) in partitions.extract_if(.., |(_, until)| *until <= now) {
                sim.clients[client].set_link(link(25, 0, 0.0));
            }
            false
        });
    }

    fn run(mut self) {
        let tick_hz = u32::from(self.harness.room.tick_hz);
        for _ in 0..1 + self.rng.below(3) {
            if self.rng.below(2) == 0 {
                self.join_late();
            }
            let frame = self.harness.relay.frame() + self.rng.below(2 * tick_hz);
            self.corrupt(frame, true);
            let lead = ms(self.rng.below(2500).into());
            self.run_for(lead);
            self.begin_outages();
            if self.rng.below(2) == 0 {
                self.join_late();
            }
            let rest = ms(self.rng.below(6000).into());
            self.run_for(rest);
        }
        let last = self.harness.relay.frame() + 3 * tick_hz;
        self.harness.relay.end_at(last).unwrap();
        let frame = last - 1 - self.rng.below(tick_hz);
        self.corrupt(frame, false);
        let lead = ms(1500 + u64::from(self.rng.below(1700)));
        self.run_for(lead);
        self.begin_outages();
        self.run_for(secs(9));
        self.check();
    }

    fn check(&mut self) {
        let harness = &mut self.harness;
        let is_in = |it: &&Player| {
            !matches!(harness.status(it.client), Status::Closed(CloseReason::Refused(Refusal::Ended)))
        };
        let sound: Vec<_> =
            self.players.iter().filter(|it| !it.is_faulty).filter(is_in).map(|it| it.client).collect();
        let ending = harness.finish(sound.iter().copied());
        assert!(sound.iter().all(|&client| harness.clients[client].findings.wrong.is_empty()));

        let file = &harness.referee().unwrap().file;
        let (mut reader, mut game) = (Reader::owned(file).unwrap(), Tally::new(&harness.room, 0));
        let mut truth = HashMap::new();
        while let Ok(Some(entry)) = reader.next_entry() {
            match entry {
                Entry::Start(start) => game.start(start),
                Entry::Step(step) => {
                    game.step(step);
                    truth.insert(step.frame() + 1, game.state());
                }
                _ => {}
            }
        }
        assert_eq!(ending.digest, Some(Digest::of(&truth[&ending.frame])), "the result");
        assert!(reader.snapshots().all(|(frame, state)| truth[&frame] == state), "a snapshot");
        for event in harness.relay_events() {
            match event {
                RelayEvent::Checkpoint { frame, digest, .. } => {
                    assert_eq!(digest, Digest::of(&truth[&frame]))
                }
                RelayEvent::Desync { is_tie: true, .. } | RelayEvent::Left { .. } => panic!("{event:?}"),
                _ => {}
            }
        }
    }
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_minoritys_state_never_becomes_the_snapshot_the_result_or_anyone_elses() {
    let first = setting("SOAK_SEED", 0);
    for seed in first..first + setting("SOAK_ROOMS", 200) {
        println!("seed {seed}");
        Soak::new(seed).run();
    }
}

//! Random rooms whose hosts crash, stall and are cut off, during joins, leaves, pauses and lobbies.
//!
//! `SOAK_ROOMS` sets how many to play, and `SOAK_SEED` the first seed.

use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::sim::Party;

use crate::support::*;

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.below(options.len() as u32) as usize]
}

struct Soak {
    party: Party<Chronicle>,
    config: NodeConfig<'static>,
    rng: Rng,
    names: usize,
    story: Vec<String>,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let mut room = room(8, pick(&mut rng, &[10, 20, 20, 20, 60]));
        (room.mode, room.late_join) = (pick(&mut rng, &[Mode::Arena, Mode::Match]), true);
        room.checkpoint_interval = ms(pick(&mut rng, &[500, 2000]));
        room.min_players = 2;
        room.wait_for_late = rng.below(8) == 0;
        // A side that is cut off for this long becomes a game of its own, so every outage here is shorter.
        room.timeout = secs(30);
        let (loss, is_radio) = (pick(&mut rng, &[0.0, 0.03, 0.1]), rng.below(4) == 0);
        // On a radio, two who come while there is no host would begin a match of their own, and keep it.
        room.mode = if is_radio { Mode::Arena } else { room.mode };
        room.tick_hz = room.tick_hz.min(if is_radio { 30 } else { 60 });
        let (mut config, mut party) =
            (crate::radio::config(room, rng.below(2) == 0), Party::on_radio(loss, seed));
        if !is_radio {
            config = NodeConfig::new(room);
            config.session.security = if rng.below(50) == 0 { Security::Encrypted } else { Security::Plain };
            config.session.direct_inputs = rng.below(4) == 0;
            party = Party::on_links(
                link(pick(&mut rng, &[2, 20, 50, 100]), pick(&mut rng, &[0, 20]), loss),
                seed,
            );
        }
        config.session.save_slots = pick(&mut rng, &[2, 8]);
        let story = vec![format!(
            "seed {seed}, radio {is_radio}, {:?}, {} Hz, {:?}, waits {}",
            (party.link.delay, party.link.loss),
            room.tick_hz,
            room.mode,
            room.wait_for_late
        )];
        Self { party, config, rng, names: 0, story }
    }

    fn game(&mut self) -> Chronicle {
        let mut game = Chronicle::new(self.names);
        (game.command_odds, game.readies, self.names) = (15, self.rng.below(3) > 0, self.names + 1);
        game
    }

    fn join(&mut self) {
        let game = self.game();
        self.party.add(&self.config, game).unwrap();
    }

    fn note(&mut self, what: String) {
        self.story.push(format!("{} ms: {what}", self.party.now().as_millis()));
    }

    /// How many are there to go on with the game.
    fn seated(&self) -> usize {
        let is_seated =
            |&it: &usize| matches!(self.party.status(it), Status::Lobby | Status::Playing | Status::Paused);
        self.party.on().into_iter().filter(is_seated).count()
    }

    /// Something that players do.
    fn play(&mut self) {
        let (on, seated) = (self.party.on(), self.seated());
        let (player, action) = (pick(&mut self.rng, &on), self.rng.below(8));
        self.note(format!("action {action} by {player}"));
        let has_seat = self.party.players.len() < 8
            && self.party.players.iter().any(|it| it.is_hosting() && it.group == 0);
        let player = &mut self.party.players[player];
        match action {
            0 | 1 if has_seat => self.join(),
            2 if seated > 4 => player.session_mut().leave(),
            3 => _ = player.session_mut().set_paused(true),
            4 => player.game.readies = true,
            _ => _ = player.session_mut().set_paused(false),
        }
    }

    /// Something that happens to a host, with what players do around it.
    fn disturb(&mut self) {
        let Some(host) = self.party.players.iter().position(|player| player.is_hosting()) else { return };
        let (on, span, kind) =
            (self.party.on(), ms(pick(&mut self.rng, &[400, 700, 1000, 1500, 4000])), self.rng.below(7));
        self.note(format!("trouble {kind} for {host}, {span:?}"));
        match kind {
            0 | 1 if self.seated() > 3 => self.party.switch_off(host),
            2 if self.seated() > 3 => self.party.players[host].session_mut().leave(),
            3 => self.party.freeze(host, span),
            4 => self.party.freeze(pick(&mut self.rng, &on), span),
            _ => {
                let groups: Vec<_> = self.party.players.iter().map(|_| self.rng.below(2) as u8).collect();
                self.note(format!("groups {groups:?}"));
                self.party.players.iter_mut().zip(groups).for_each(|(player, group)| player.group = group);
            }
        }
        self.party.run_for(span);
        self.party.players.iter_mut().for_each(|player| player.group = 0);
    }

    fn run(&mut self) {
        for _ in 0..4 + self.rng.below(3) {
            self.join();
            self.party.run_for(ms(600));
        }
        let is_seated = |party: &mut Party<Chronicle>| {
            party.players.iter().all(|it| it.session().roster().heirs.len() + 1 == party.players.len() as u8)
        };
        assert!(self.party.run_until(secs(30), is_seated));
        for _ in 0..4 {
            for _ in 0..self.rng.below(3) {
                self.play();
                self.party.run_for(ms(self.rng.below(300).into()));
            }
            self.disturb();
            self.party.run_for(ms(pick(&mut self.rng, &[0, 300, 1000, 3000])));
        }
        self.note("calm".into());
        self.party.link.loss = 0.01;
        for _ in 0..50 {
            for player in &mut self.party.players {
                (player.game.readies, _) = (true, player.session_mut().set_paused(false));
            }
            self.party.run_for(secs(1));
            if self.party.is_one_room()
                && self.party.on().iter().all(|&it| {
                    self.party.count(it, |it| *it == Event::RelaySilent)
                        == self.party.count(it, |it| *it == Event::RelayBack)
                })
            {
                break;
            }
        }
        for _ in 0..3 {
            self.party.players.iter_mut().for_each(|player| _ = player.session_mut().set_paused(false));
            self.party.run_for(ms(700));
        }
        let state = self.party.check_one_state();
        // Those who have waited out the timeout cannot know what a majority had, if all of that has gone.
        let has_timed_out = self.party.now().as_millis() > 30_000;
        self.party.check_durable(if has_timed_out {
            self.party.on()
        } else {
            (0..self.party.players.len()).collect()
        });
        for (index, player) in self.party.players.iter().enumerate().filter(|(_, player)| !player.is_off()) {
            let (status, game) = (player.session().status(), &player.game);
            // One that had yet to enter knows of no heir to call.
            let is_gone = matches!(status, Status::Closed(CloseReason::Left(LeaveReason::Quit)))
                || game.durable.is_empty();
            assert!(
                status == Status::Playing || is_gone,
                "player {index} is {status:?}{}",
                story(&self.party)
            );
            let was_whole = self.party.count(index, is_reload) == 0
                && self.party.count(index, |it| *it == Event::Status(Status::Joining)) <= 1;
            assert!(
                is_gone || !was_whole || state.commands[usize::from(game.name)] == [game.sent; 2],
                "player {index} lost a command{}",
                story(&self.party)
            );
            assert_eq!(self.party.count(index, |event| matches!(event, Event::Desync { .. })), 0);
        }
    }
}

impl Drop for Soak {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}{}\n", self.story.join("; "), story(&self.party));
        }
    }
}

#[test]
#[ignore = "long; run .ci/long"]
fn no_durable_frame_is_lost_no_command_runs_twice_and_all_end_on_one_state() {
    let first = setting("SOAK_SEED", 0);
    let fails = |&seed: &u64| std::panic::catch_unwind(|| Soak::new(seed).run()).is_err();
    let failed: Vec<_> = (first..first + setting("SOAK_ROOMS", 100)).filter(fails).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// In these, several guests are new at a partition, or the survivors have no majority and differ on who is in the room.
#[test]
#[ignore = "long; run .ci/long"]
fn rooms_that_are_rare_among_the_seeds_hold_too() {
    [324, 1209, 1892, 2255, 2171, 3218, 3871, 4586, 4600, 3910, 4931, 4949, 5046, 6494, 7844]
        .into_iter()
        .for_each(|seed| Soak::new(seed).run());
}

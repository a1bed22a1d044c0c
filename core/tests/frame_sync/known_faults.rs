//! Faults that users of other rollback libraries have met.

use std::collections::BTreeMap;

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::sim::{Bot, Sim};

use crate::support::*;

#[test]
fn a_client_frozen_for_10_s_keeps_its_seat_and_agrees() {
    let mut harness = Harness::playing(arena(3, 60), 3, &link(25, 0, 0.0), 1);
    harness.clients[1].freeze(secs(10));
    harness.run_for(secs(14));
    let cells = || harness.log().iter().filter(|cell| cell.seat == harness.seat(1));
    assert_eq!(cells().filter(|cell| cell.joined || cell.left.is_some()).count(), 1);
    assert!(cells().rev().take(120).all(|cell| !cell.filled));
    harness.finish_clean();
}

#[test]
fn players_can_be_added_after_the_start() {
    let mut harness = Harness::playing(arena(3, 60), 1, &link(25, 0, 0.0), 1);
    for frame in [500, 900] {
        harness.run_to_frame(frame);
        harness.join(&link(25, 0, 0.0));
    }
    harness.run_to_frame(1200);
    let joins: Vec<_> =
        harness.log().iter().filter(|cell| cell.joined).map(|cell| cell.frame.0 / 100).collect();
    assert_eq!(joins, [0, 5, 9]);
    harness.finish_clean();
}

#[test]
fn a_contradiction_that_arrives_while_prediction_is_at_its_limit_is_rolled_back() {
    let mut harness = Harness::playing(arena(2, 60), 2, &link(10, 0, 0.0), 1);
    harness.clients[1].game.change_odds = 1;
    harness.run_for(secs(1));
    harness.clients[0].down.link.loss = 1.0;
    assert!(harness.run_until(secs(3), |sim| sim.clients[0].session.stats().stalls > 0));
    assert_eq!(harness.session(0).frame() - harness.session(0).confirmed_frame(), 60);
    let rollbacks = harness.stats(0).rollbacks;
    harness.clients[0].down.link.loss = 0.0;
    assert!(harness.run_until(secs(1), |sim| sim.clients[0].session.stats().rollbacks > rollbacks));
    assert!(harness.stats(0).rollback_depth >= 59);
    harness.run_for(secs(3));
    harness.finish_clean();
}

#[test]
fn hashing_every_frame_under_misprediction_raises_no_alarm() {
    let mut room = a_match(2, 2, 60);
    (room.checkpoint_interval, room.neutral) = (ms(0), &[1, 1]);
    let mut harness = Harness::new(room, 1);
    for _ in 0..2 {
        let client = harness.join(&link(155, 0, 0.0));
        harness.clients[client].game.change_odds = 1;
    }
    assert!(harness.run_until(secs(9), |sim| sim.clients[0].session.stats().rollbacks > 0));
    assert_eq!(harness.stats(0).rollback_depth, harness.session(0).frame().0, "frame 0 was mispredicted");
    harness.run_to_frame(600);
    harness.finish_clean();
    assert!(
        harness.relay_events().filter(|event| matches!(event, RelayEvent::Checkpoint { .. })).count() > 600
    );
}

#[test]
fn a_spectator_drops_a_player_on_the_same_frame_as_everyone() {
    let mut room = arena(3, 60);
    room.timeout = secs(2);
    let mut harness = Harness::playing(room, 3, &link(30, 10, 0.05), 1);
    harness.join_as(&link(120, 40, 0.1), |config| config.local_seats = 0);
    harness.run_for(secs(3));
    harness.clients[2].set_link(link(0, 0, 1.0));
    harness.run_for(secs(6));
    assert_eq!(
        harness.log().iter().filter_map(|cell| cell.left).collect::<Vec<_>>(),
        [LeaveReason::TimedOut]
    );
    assert_eq!(harness.status(2), Status::Closed(CloseReason::NoAnswer));
    harness.finish([0, 1, 3]);
    (0..4).for_each(|client| harness.check_states(client));
}

#[test]
fn a_player_who_is_fully_caught_up_can_leave_even_at_frame_0() {
    for frames in [0, 1, 100] {
        let mut harness = Harness::playing(a_match(2, 2, 20), 2, &link(0, 0, 0.0), 1);
        harness.run_to_frame(frames);
        harness.session(1).leave();
        harness.wait_for(1, Status::Closed(CloseReason::Left(LeaveReason::Quit)));
        harness.run_for(secs(3));
        let left = harness.log().iter().find(|cell| cell.left == Some(LeaveReason::Quit)).unwrap().frame;
        assert!((frames..=frames + 1).contains(&left.0), "left on {left} at {frames}");
        harness.finish([0]);
        harness.check_states(0);
    }
}

#[test]
fn delays_around_the_windows_edge_agree_with_inputs_always_changing() {
    for frames_one_way in [4, 5, 6, 9, 10, 11, 19, 20, 21] {
        for input_delay in [0, 9] {
            let mut harness = Harness::new(arena(2, 20), 1);
            for delay in [frames_one_way * 50, 10] {
                let client = harness.join_as(&link(delay, 0, 0.0), |config| config.input_delay = input_delay);
                harness.clients[client].game.change_odds = 1;
            }
            harness.run_for(secs(40));
            harness.finish(0..2);
            (0..2).for_each(|client| harness.check_states(client));
            harness.check_log();
        }
    }
}

#[test]
fn a_lag_of_many_more_than_127_frames_passes_across_the_frame_wrap() {
    let mut config = RelayConfig::new(arena(2, 60));
    config.first_frame = Frame(u32::MAX - 300);
    let mut harness = Harness::with_relay(config, 1);
    (0..2).for_each(|_| _ = harness.join(&link(20, 0, 0.0)));
    harness.run_for(secs(2));
    harness.clients[0].set_link(link(3000, 0, 0.0));
    harness.run_for(secs(12));
    assert!(harness.relay.frame() - harness.session(0).confirmed_frame() > 170);
    harness.clients[0].set_link(link(20, 0, 0.0));
    harness.run_for(secs(12));
    assert!(harness.log().iter().rev().take(600).all(|cell| !cell.filled));
    harness.finish_clean();
}

#[test]
#[ignore = "long; run .ci/long"]
fn every_pair_of_options_works_under_loss() {
    type Change = fn(&mut RelayConfig<'static>, &mut SessionConfig<'static>);
    let options: [Change; 13] = [
        |_, session| session.save_slots = 2,
        |_, session| session.save_slots = 40,
        |_, session| session.max_prediction = 0,
        |_, session| session.max_prediction = 2,
        |_, session| session.input_delay = 3,
        |_, session| session.trim = false,
        |_, session| session.packet_bytes = 32,
        |_, session| session.local_seats = 2,
        |_, session| session.record = true,
        |relay, _| relay.key = Some(Key::from_phrase("pair")),
        |relay, _| relay.room.checkpoint_interval = ms(0),
        |relay, _| relay.room.snapshot_interval = ms(0),
        |relay, _| (relay.room.mode, relay.room.late_join) = (Mode::Match, true),
    ];
    for (first, one) in options.iter().enumerate() {
        for (second, other) in options.iter().enumerate().skip(first + 1) {
            println!("options {first} and {second}");
            let (mut relay, mut session) = (RelayConfig::new(arena(6, 20)), SessionConfig::new(arena(6, 20)));
            one(&mut relay, &mut session);
            other(&mut relay, &mut session);
            (session.room, session.key) = (relay.room, relay.key);
            // A verdict on every frame takes all that the smallest encrypted packets carry, so a joiner would gain nothing.
            if relay.room.checkpoint_interval == ms(0) {
                session.packet_bytes = session.packet_bytes.max(48);
            }
            let mut harness = Harness::with_relay(relay, (first * 100 + second) as u64);
            for wait in [0, 11, 10] {
                let client = harness.join_as(&link(40, 20, 0.1), |config| *config = session);
                harness.clients[client].game.command_odds = 20;
                harness.run_for(secs(wait));
            }
            harness.wait_for_all(Status::Playing);
            harness.check_commands_ran(0..3);
            harness.finish_clean();
        }
    }
}

#[test]
fn input_delay_can_change_in_play_with_exactly_one_input_a_frame() {
    let mut harness = Harness::playing(arena(2, 60), 2, &link(25, 0, 0.0), 1);
    harness.clients[0].game.change_odds = 1;
    for delay in [0, 5, 1] {
        harness.session(0).set_input_delay(delay);
        harness.run_for(secs(2));
        assert_eq!(harness.session(0).input_frame().unwrap() - harness.session(0).frame(), i32::from(delay));
    }
    harness.finish_clean();
    let cells: Vec<_> = harness.log().iter().filter(|cell| cell.seat == harness.seat(0)).collect();
    assert!(cells.windows(2).all(|pair| pair[1].frame - pair[0].frame == 1 && !pair[1].filled));
}

#[test]
fn lockstep_needs_only_the_one_way_delay_between_players() {
    // 40 ms to the relay is 80 ms from player to player: 4.8 frames, where a round trip would be 9.6.
    let stalls = |input_delay| {
        let mut harness = Harness::new(a_match(2, 2, 60), 1);
        for _ in 0..2 {
            harness.join_as(&link(40, 0, 0.0), |config| {
                (config.max_prediction, config.input_delay) = (0, input_delay)
            });
        }
        harness.run_for(secs(5));
        let before = harness.stats(0).stalls;
        harness.run_for(secs(20));
        let stats = harness.stats(0);
        harness.finish_clean();
        assert_eq!((stats.rollbacks, stats.replayed_steps, stats.filled_inputs), (0, 0, 0));
        stats.stalls - before
    };
    assert_eq!((0..10).find(|&delay| stalls(delay) == 0), Some(5));
}

#[test]
fn a_silent_spectator_costs_players_nothing() {
    let mut config = RelayConfig::new(arena(2, 60));
    (config.log_bytes, config.room.timeout) = (Some(config.min_log_bytes()), secs(600));
    let mut harness = Harness::with_relay(config, 1);
    for seats in [1, 1, 0] {
        harness.join_as(&link(25, 0, 0.0), |config| config.local_seats = seats);
    }
    harness.run_for(secs(3));
    harness.clients[2].freeze(secs(200));
    harness.run_for(secs(205));
    assert_eq!([0, 1].map(|client| (harness.fills(client), harness.stats(client).stalls)), [(0, 0); 2]);
    assert_eq!(harness.stats(2).resyncs, 1);
    harness.finish_clean();
}

#[test]
fn three_players_agree_when_one_has_a_bad_link_and_all_mash() {
    let mut harness = Harness::new(arena(3, 60), 1);
    for network in [link(100, 30, 0.25), link(10, 0, 0.0), link(10, 0, 0.0)] {
        let client = harness.join(&network);
        harness.clients[client].game.change_odds = 1;
    }
    harness.run_for(secs(120));
    harness.finish_clean();
}

/// Makes a sound on frames whose state is a multiple of three, and plays it once that frame is confirmed.
struct Noisy {
    tally: Tally,
    pending: BTreeMap<u32, u64>,
    played: Vec<(u32, u64)>,
    first_steps: u32,
}

impl Game for Noisy {
    fn start(&mut self, start: Start<'_>) {
        self.tally.start(start);
    }

    fn step(&mut self, step: Step<'_>) {
        self.tally.step(step);
        self.first_steps += u32::from(!step.is_replay());
        self.pending.remove(&step.frame().0);
        if self.tally.hash.is_multiple_of(3) && !step.was_confirmed() {
            self.pending.insert(step.frame().0, self.tally.hash);
        }
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        self.tally.save(buffer)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.tally.load(state)
    }
}

impl Bot for Noisy {
    fn control(&mut self, session: &mut Session<'_>) {
        self.tally.control(session);
        let unconfirmed = self.pending.split_off(&session.confirmed_frame().0);
        self.played.extend(std::mem::replace(&mut self.pending, unconfirmed));
    }
}

#[test]
fn confirmed_sounds_play_exactly_once_under_rollback() {
    let room = a_match(3, 3, 60);
    let noisy = |name| Noisy {
        tally: Tally::new(&room, name),
        pending: BTreeMap::new(),
        played: Vec::new(),
        first_steps: 0,
    };
    let mut sim = Sim::new(&RelayConfig::new(room), 1).unwrap();
    sim.audit(noisy(0));
    sim.relay.end_at(Frame(900)).unwrap();
    (1..=3).for_each(|name| _ = sim.add(&SessionConfig::new(room), link(80, 40, 0.1), noisy(name)).unwrap());
    sim.run_for(secs(30));
    let expected: Vec<_> = sim.referee().unwrap().pending.clone().into_iter().collect();
    assert!(expected.len() > 200);
    for client in &sim.clients {
        assert!(client.session.stats().rollbacks > 100);
        assert_eq!((&client.game.played, client.game.first_steps), (&expected, 900));
    }
}

#[test]
fn packets_of_an_earlier_game_do_nothing_to_a_second_on_the_same_objects() {
    let mut first = Harness::new(arena(2, 20), 1);
    first.captured = Some(Vec::new());
    (0..2).for_each(|_| _ = first.join(&link(25, 0, 0.0)));
    first.run_for(secs(12));

    let mut second = Harness::new(first.room, 2);
    for old in std::mem::take(&mut first.clients) {
        let mut game = old.game;
        game.forget_inputs();
        second.sim.add(&SessionConfig::new(first.room), link(25, 0, 0.0), game).unwrap();
    }
    for packet in first.captured.take().unwrap() {
        second.deliver(&packet, &packet.bytes);
        second.run_for(ms(10));
    }
    second.finish_clean();
    assert!(second.log().iter().all(|cell| !cell.filled && cell.left.is_none()));
    assert!(second.clients[0].session.traffic().strangers > 200 && second.relay.traffic().strangers > 400);
}

//! What the actor and the others see under predict, verify and mutual.

use tickwire::math::Fixed;
use tickwire::state_sync::action::*;

use crate::world::*;

#[test]
fn a_predicted_action_starts_at_once_and_waits_unverified() {
    let mut world = World::new(1, [rough(40), rough(60)]);
    let id = world.act(0, WALK, 1);
    world.run(1);
    assert_eq!((world.players[0].state, world.players[0].client.unverified()), (1, 1));
    assert_eq!((world.values(), world.players[1].values()), (vec![], vec![]));

    world.run(1000);
    assert_eq!(
        (world.players[0].count(ClientEvent::Confirmed(id)), world.players[0].client.unverified()),
        (1, 0)
    );
    assert_eq!([world.values(), world.players[0].values(), world.players[1].values()], [[1]; 3]);
    let seen = world.players[1].started[0];
    assert_eq!((seen.actor, seen.id, seen.kind, seen.policy), (Some(world.id(0)), id, WALK, Policy::Predict));
}

#[test]
fn a_refused_action_is_undone_and_later_ones_are_replayed() {
    for seed in 0..10 {
        let mut world = World::new(seed, [rough(40), rough(60)]);
        let ids = [(WALK, 1), (WALK, 9), (WALK, 2), (WAVE, 3)].map(|(kind, value)| world.act(0, kind, value));
        world.run(1);
        assert_eq!(world.players[0].state, 1923);

        world.run(2000);
        let actor = &world.players[0];
        assert_eq!((actor.state, actor.values()), (123, vec![1, 9, 2, 3, 2, 3]));
        assert!(actor.started.iter().map(|it| it.is_replay).eq([false, false, false, false, true, true]));
        assert_eq!(actor.started[4].timing, actor.started[2].timing);
        assert_eq!(actor.refusals, [(ids[1], WALK, NO)]);
        assert_eq!(world.values(), [1, 2]);
        assert!(world.players[1].values().into_iter().filter(|value| *value != 3).eq([1, 2]));
    }
}

#[test]
fn a_second_refusal_does_not_bring_back_the_first() {
    let mut world = World::new(2, [rough(40)]);
    for value in [9, 1, 9, 2, 9] {
        world.act(0, WALK, value);
    }
    world.run(2000);
    assert_eq!(world.players[0].state, 12);
}

#[test]
fn a_verified_action_that_started_meanwhile_survives_a_pull_back() {
    let mut world = World::new(3, [clean(40)]);
    world.act(0, CAST, 1);
    world.run(100);
    world.act(0, WALK, 9);
    world.run_until(|world| world.players[0].state == 91);
    world.run(500);
    assert_eq!((world.players[0].state, world.players[0].values()), (1, vec![9, 1, 1]));
}

#[test]
fn an_amended_action_is_the_same_for_everyone() {
    for (kind, actors_view) in [(WALK, vec![8, 1, 7, 1]), (CAST, vec![7, 1])] {
        let mut world = World::new(4, [rough(40), rough(60)]);
        world.act(0, kind, 8);
        world.act(0, kind, 1);
        world.run(2000);
        assert_eq!((world.players[0].state, world.players[0].values()), (71, actors_view));
        assert_eq!([world.values(), world.players[1].values()], [[7, 1]; 2]);
    }
}

#[test]
fn a_refused_verified_action_never_shows() {
    let mut world = World::new(5, [rough(40), rough(60)]);
    let id = world.act(0, CAST, 9);
    assert_eq!(world.players[0].client.unverified(), 1);
    world.run(2000);
    assert_eq!(world.players[0].refusals, [(id, CAST, NO)]);
    assert_eq!(world.players[0].client.unverified(), 0);
    assert!(world.started.is_empty() && world.players.iter().all(|player| player.started.is_empty()));
}

/// For each of 200 verified actions, the milliseconds between its first and its last start on any machine.
fn spreads(mut world: World) -> Vec<u64> {
    for round in 0..200 {
        match round % 5 {
            4 => _ = world.server.act(world.server_now(), CAST, &[], Audience::Everyone).unwrap(),
            player => _ = world.act(player, CAST, 1),
        }
        world.run_until(|world| world.players.iter().all(|player| player.started.len() > round));
        world.run(100);
    }
    let spread = |round: usize| {
        let logs = world.players.iter().map(|player| &player.started).chain([&world.started]);
        let times = logs.map(|log| log[round].at);
        times.clone().max().unwrap() - times.min().unwrap()
    };
    let mut spreads: Vec<_> = (0..200).map(spread).collect();
    spreads.sort();
    println!("spread in ms: median {}, 95% {}, worst {}", spreads[100], spreads[190], spreads[199]);
    spreads
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_verified_action_starts_within_one_tick_everywhere() {
    for seed in 0..5 {
        let spreads = spreads(World::new(seed, [10, 30, 60, 120].map(rough)));
        assert!(spreads[190] <= 10 && spreads[199] <= 50, "seed {seed}");
    }
}

#[test]
fn machines_that_look_at_the_network_once_a_frame_start_it_within_two_frames() {
    for (seed, tick) in [(6, 16), (7, 16), (6, 50), (7, 50), (8, 50)] {
        let mut world = World::empty(SERVER, seed);
        world.tick_ms = tick;
        for delay in [10, 30, 60, 120] {
            let player = world.add(CLIENT, rough(delay));
            world.players[player].tick_ms = Some(tick);
        }
        world.run(5000);
        // Packets that wait for a frame also put each clock off by up to half of one.
        assert!(spreads(world)[199] <= 2 * tick);
    }
}

#[test]
fn one_distant_client_does_not_hold_the_others_past_the_longest_lead() {
    let mut world = World::new(7, [clean(10), clean(700)]);
    let asked = world.now;
    world.act(0, CAST, 1);
    world.run(2000);
    assert!(world.players[0].started[0].at.abs_diff(asked + 10 + 500) <= 3);
    assert!(world.players[1].started[0].timing.meet.is_some());
}

#[test]
fn a_mutual_action_goes_straight_to_the_peers() {
    let mut world = World::new(8, [clean(200), clean(200)]);
    world.connect(0, 1, clean(5));
    let asked = world.now;
    world.act(0, WAVE, 1);
    world.run(2000);
    assert_eq!([0, 1].map(|player| world.players[player].started[0].at - asked), [0, 5]);
    assert_eq!((world.requests, world.values(), world.players[0].client.unverified()), (0, vec![], 0));
}

#[test]
fn a_late_action_hurries_and_meets_the_actor_before_it_ends() {
    for (kind, delay) in [(WALK, 40), (WALK, 150), (WALK, 350), (WAVE, 80), (WAVE, 400), (EMOTE, 200)] {
        let mut world = World::new(delay, [rough(delay), rough(delay)]);
        let asked = world.now;
        world.act(0, kind, 1);
        world.run(2000);
        let (actor, other) = (&world.players[0], &world.players[1]);
        let (truth, seen) = (actor.started[0].timing, other.started[0]);
        let shown = |time| seen.timing.elapsed(other.clock.at(time));

        assert!(seen.timing.start.as_micros().abs_diff(other.clock.at(asked).as_micros()) < 10_000);
        assert_eq!(seen.timing.progress(other.clock.at(seen.at)), Fixed::ZERO);
        assert!((seen.at..asked + 1100).map(shown).is_sorted());
        let met = (seen.at..).find(|time| Some(other.clock.at(*time)) >= seen.timing.meet).unwrap();
        assert!(seen.at < met && met < asked + 1000, "kind {kind} at {delay} ms");
        for time in met..asked + 1100 {
            assert!(shown(time).as_millis().abs_diff(truth.elapsed(actor.clock.at(time)).as_millis()) <= 10);
        }
    }
}

#[test]
fn an_action_within_the_allowed_error_does_not_hurry() {
    let mut world = World::new(9, [clean(10), clean(10)]);
    world.act(0, WALK, 1);
    world.run(100);
    assert_eq!(world.players[1].started[0].timing.meet, None);
}

#[test]
fn the_server_may_decide_later_and_reads_no_further_meanwhile() {
    let mut world = World::new(10, [rough(20)]);
    let client = world.id(0);
    assert_eq!(world.server.accept(world.server_now(), client), Err(CallError::NotFound));
    world.is_undecided = true;
    world.act(0, WALK, 1);
    world.act(0, WALK, 2);
    world.run(3000);
    assert_eq!((world.requests, world.players[0].client.unverified()), (1, 2));

    world.is_undecided = false;
    world.server.refuse(world.server_now(), client, NO).unwrap();
    world.run(1000);
    assert_eq!((world.players[0].state, world.values()), (2, vec![2]));
}

#[test]
fn a_client_cannot_date_an_action_far_back_or_ahead() {
    let mut world = World::new(11, [clean(10)]);
    let (now, arrival) = (world.local_now(0), world.server_now() + ms(10));
    for time in [now - ms(30_000), now + ms(30_000)] {
        world.players[0].client.act(time, WALK, &[]).unwrap();
    }
    world.run(100);
    assert!(world.started.iter().map(|it| it.timing.start).eq([arrival - ms(1000), arrival]));
}

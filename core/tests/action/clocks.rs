//! The clock offset, and counters that wrap.

use tickwire::state_sync::action::*;

use crate::world::*;

/// How far the player's idea of the server's clock, or the server's of the player's, is from the truth.
fn error_micros(world: &World, player: usize) -> u64 {
    let (local, server) = (world.local_now(player), world.server_now());
    let theirs = world.players[player].client.server_time(local);
    let ours = world.server.clock(world.id(player)).unwrap().remote_time(server).unwrap();
    theirs.as_micros().abs_diff(server.as_micros()).max(ours.as_micros().abs_diff(local.as_micros()))
}

fn worst_error_micros(world: &mut World, seconds: u64) -> u64 {
    let sample = |_| {
        world.run(100);
        (0..world.players.len()).map(|player| error_micros(world, player)).max().unwrap()
    };
    (0..seconds * 10).map(sample).max().unwrap()
}

#[test]
#[ignore = "long; run .ci/long"]
fn the_offset_is_within_5_ms_at_20_ms_of_jitter() {
    let errors = (0..20).map(|seed| worst_error_micros(&mut World::new(seed, [10, 40, 150].map(rough)), 60));
    let errors: Vec<_> = errors.collect();
    println!("worst offset errors in us: {errors:?}");
    assert!(errors.iter().all(|error| *error <= 5000));
}

#[test]
fn the_offset_is_fit_to_use_on_connecting() {
    let errors = (0..100).map(|seed| {
        let mut world = World::empty(SERVER, seed);
        world.join(CLIENT, rough(40));
        (error_micros(&world, 0), world.now)
    });
    let (errors, waits): (Vec<_>, Vec<_>) = errors.unzip();
    println!("on connecting: {:?} us, after {:?} ms", errors.iter().max(), waits.iter().max());
    assert!(errors.iter().all(|error| *error <= 10_000) && waits.iter().all(|wait| *wait < 2000));
}

#[test]
fn a_clock_that_is_off_by_one_percent_is_followed() {
    for drift_ppm in [-10_000, 10_000] {
        let mut world = World::empty(SERVER, 1);
        world.add(CLIENT, rough(40));
        world.players[0].clock.drift_ppm = drift_ppm;
        world.run(90_000);
        assert!(worst_error_micros(&mut world, 30) <= 5000);
    }
}

#[test]
fn a_clock_that_stopped_in_sleep_is_measured_afresh() {
    let mut world = World::new(2, [rough(30), rough(30)]);
    world.players[0].is_frozen = true;
    world.act(1, CAST, 1);
    world.run(5000);
    world.players[0].clock.origin_micros -= 5_000_000;
    world.players[0].is_frozen = false;
    world.run(5000);
    assert!(worst_error_micros(&mut world, 5) <= 5000);
    assert_eq!((world.players[0].values(), world.incidents()), (vec![1], vec![]));
}

#[test]
fn the_status_table_has_each_peers_offset() {
    let mut world = World::new(3, [rough(30), rough(60)]);
    world.run(120_000);
    let truth = world.local_now(1).as_micros() as i64 - world.server_now().as_micros() as i64;
    assert!(world.players[0].client.peer(world.id(1)).unwrap().clock_offset.abs_diff(truth) <= 7000);
}

#[test]
fn stamps_wrap() {
    let mut world = World::empty(SERVER, 4);
    world.clock.origin_micros = (3 << 32) - 8_000_000;
    for _ in 0..2 {
        world.join(CLIENT, rough(30));
    }
    world.run(5000 - world.now);
    for round in 0..100 {
        world.act(0, [WALK, CAST, WAVE, EMOTE][round % 4], 1);
        world.run(60);
    }
    world.run(3000);
    let other = &world.players[1];
    assert_eq!((other.started.len(), world.incidents()), (100, vec![]));
    assert!(other.started.iter().all(|it| other.clock.at(it.at) - it.timing.start < ms(400)));
}

#[test]
fn action_ids_wrap() {
    let (mut server, mut client) = (SERVER, CLIENT);
    (server.max_message_rate, server.scheduled_actions, server.spare_lead) = (u16::MAX, 255, ms(0));
    (client.unverified_actions, client.scheduled_actions, client.peer_bytes) = (255, 255, 4096);
    let mut world = World::empty(server, 5);
    for _ in 0..2 {
        world.join(client, clean(2));
    }
    world.run(1000);
    for count in 0..70_000 {
        assert_eq!(world.act(0, [WALK, CAST, EMOTE][count % 3], count as u32), ActionId(count as u16));
        world.run(u64::from(count % 4 == 0));
    }
    world.run(3000);
    // A tenth of the predicted and verified ones are refused.
    let expected = (0..70_000).filter(|count| count % 3 == 2 || count % 10 != 9).count();
    assert_eq!((world.players[1].started.len(), world.started.len()), (expected, expected));
    assert_eq!((world.players[0].client.unverified(), world.incidents()), (0, vec![]));
}

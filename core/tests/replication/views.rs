//! Who gets what.

use crate::harness::*;

#[test]
fn a_resting_object_leaves_the_view_and_comes_back_with_its_present_state() {
    let mut harness = Harness::new(&config(20, 8), 1);
    let (_, avatar) = harness.join(&link(50, 0.0), at(0.0, 0.0));
    let chest = harness.spawn(CRATE, None, at(10.0, 0.0));
    harness.steer(0, avatar, moving((0.0, 0.0), (-10.0, 0.0)));
    harness.run_until(secs(2), |harness| {
        harness.players[0].has(Told::Despawned(chest, DespawnReason::OutOfView))
    });
    harness.server.set_state(harness.now, chest, b"open").unwrap();
    harness.server.teleport(harness.now, avatar, &at(0.0, 0.0)).unwrap();
    assert!(harness.run_until(secs(2), |harness| harness.shown(0, chest).is_some()) < ms(300));
    assert_eq!(harness.shown(0, chest).unwrap().state(), b"open");
}

#[test]
fn kinds_and_the_game_can_say_who_sees_what() {
    let mut harness = Harness::new(&config(20, 16), 1);
    let score = harness.spawn(SCORE, None, at(3000.0, 0.0));
    let [(_, first), (_, spy)] = [0.0, 5.0].map(|x| harness.join(&link(50, 0.1), at(x, 0.0)));
    let [hand, flare] = [(HAND, Some(0), 1.0), (CRATE, None, 900.0)]
        .map(|(kind, owner, x)| harness.spawn(kind, owner, at(x, 0.0)));
    harness.server.set_visible(harness.id(0), spy, Some(false)).unwrap();
    harness.server.set_visible(harness.id(1), flare, Some(true)).unwrap();
    harness.run_for(secs(2));
    let ids = |harness: &Harness, player: usize| {
        harness.players[player].objects.keys().copied().collect::<Vec<_>>()
    };
    assert_eq!(
        [ids(&harness, 0), ids(&harness, 1)],
        [vec![score, first, hand], vec![score, first, spy, flare]]
    );
    harness.server.set_visible(harness.id(0), spy, None).unwrap();
    harness.server.set_focus(harness.id(1), flare).unwrap();
    harness.run_for(secs(2));
    assert_eq!(
        [ids(&harness, 0), ids(&harness, 1)],
        [vec![score, first, spy, hand], vec![score, spy, flare]]
    );
}

#[test]
fn an_object_that_jumps_out_of_view_does_not_say_where_to() {
    let mut harness = Harness::new(&config(20, 8), 1);
    harness.join(&link(10, 0.0), at(0.0, 0.0));
    for _ in 0..12 {
        let ninja = harness.spawn(CRATE, None, at(5.0, 0.0));
        harness.run_for(ms(110));
        harness.server.teleport(harness.now, ninja, &at(900.0, 0.0)).unwrap();
        harness.run_until(secs(1), |harness| {
            harness.shown(0, ninja).is_none_or(|it| it.motion.position.x != n(5))
        });
        assert!(harness.players[0].has(Told::Despawned(ninja, DespawnReason::OutOfView)));
        harness.server.despawn(harness.now, ninja).unwrap();
    }
}

#[test]
fn a_client_with_eight_slots_and_small_packets_has_the_nearest_and_can_still_shoot() {
    let mut harness = Harness::new(&config(1000, 64), 1);
    let crates: Vec<_> =
        (0..18).map(|step| harness.spawn(CRATE, None, at(2.0 * 1.42f64.powi(step), 0.0))).collect();
    let small = |it: &mut ClientConfig<'_>| (it.view_objects, it.packet_bytes) = (8, MIN_PACKET_BYTES as u16);
    let (_, avatar) = harness.join_as(&link(30, 0.05), at(0.0, 0.0), small);
    harness.run_for(secs(2));
    assert_eq!(
        harness.players[0].objects.keys().copied().collect::<Vec<_>>(),
        [&crates[..7], &[avatar]].concat()
    );
    harness.fire(0, FIREBALL, moving((0.0, 1.0), (0.0, 30.0)));
    harness.run_until(ms(200), |harness| harness.count(|it| matches!(it, ServerEvent::Spawned(_))) == 1);
    harness.server.teleport(harness.now, avatar, &at(780.0, 0.0)).unwrap();
    harness.run_for(secs(4));
    assert!(harness.players[0].objects.len() == 8 && harness.shown(0, crates[17]).is_some());
}

#[test]
fn a_local_action_goes_to_those_who_see_its_actor() {
    let mut harness = Harness::new(&config(20, 8), 1);
    [0.0, 10.0, 100.0].into_iter().for_each(|x| _ = harness.join(&link(30, 0.0), at(x, 0.0)));
    harness.run_for(ms(300));
    let (client, now) = harness.client(0);
    [SHOUT, WHISPER].into_iter().for_each(|kind| _ = client.actions_mut().act(now, kind, &[kind]).unwrap());
    harness.run_for(secs(1));
    assert_eq!(
        [1, 2].map(|it| [SHOUT, WHISPER].map(|kind| harness.players[it].has(Told::Action(kind)))),
        [[true, true], [true, false]]
    );
}

/// The bytes a second that four players get, among objects that are 20 units apart and turn once in 2 s.
fn bytes_in_a_world_of(objects: u32) -> f64 {
    let (mut harness, mut rng) = (Harness::new(&config(100, objects + 4), 1), Rng::new(1));
    let side = f64::from(objects).sqrt().ceil() as u32;
    let place = |index: u32| {
        (
            20.0 * (f64::from(index % side) - f64::from(side / 2)),
            20.0 * (f64::from(index / side) - f64::from(side / 2)),
        )
    };
    let ids: Vec<_> =
        (0..objects).map(|index| harness.spawn(CRATE, None, moving(place(index), (0.0, 0.0)))).collect();
    [-90.0, -30.0, 30.0, 90.0].into_iter().for_each(|x| _ = harness.join(&link(50, 0.02), at(x, x)));
    let before: usize = harness.players.iter().map(|it| it.bytes_received).sum();
    for _ in 0..1200 * objects / 120 {
        let id = ids[rng.below(objects) as usize];
        let velocity = point(between(&mut rng, -3.0, 3.0), between(&mut rng, -3.0, 3.0));
        harness
            .server
            .set_motion(harness.now, id, &Motion::new(harness.place(id), velocity, Vec3::ZERO))
            .unwrap();
        if rng.below(objects) < 120 {
            harness.frame();
        }
    }
    (harness.players.iter().map(|it| it.bytes_received).sum::<usize>() - before) as f64 / 4.0 / 20.0
}

#[test]
fn ten_times_the_world_at_the_same_density_costs_a_client_at_most_a_tenth_more() {
    let [small, large] = [1000, 10_000].map(bytes_in_a_world_of);
    println!("{small:.0} and {large:.0} bytes a second");
    assert!(small > 1000.0 && large < 1.1 * small);
}

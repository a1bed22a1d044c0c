//! What an owner may do with its objects.

use crate::harness::*;

fn is_corrected(event: &ServerEvent<'_>) -> bool {
    matches!(event, ServerEvent::Corrected(_))
}

/// Walks at `speed` for `frames`, with a new heading every half second or so.
fn wander(harness: &mut Harness, avatar: ObjectId, (speed, frames): (f64, u32), rng: &mut Rng) {
    let mut velocity = Vec3::ZERO;
    for frame in 0..frames {
        if frame == 0 || rng.below(30) == 0 {
            let angle = between(rng, 0.0, std::f64::consts::TAU);
            velocity = point(speed * angle.cos(), speed * angle.sin());
        }
        let position = harness.shown(0, avatar).unwrap().motion.position;
        harness.steer(0, avatar, Motion::new(position, velocity, Vec3::ZERO));
        harness.frame();
    }
}

#[test]
fn an_honest_owner_at_top_speed_is_never_corrected_through_loss_and_outages() {
    for seed in 0..6 {
        let (mut harness, mut rng, mut rough) =
            (Harness::new(&config(100, 8), seed), Rng::new(seed), link(40 * seed, 0.1));
        (rough.jitter, rough.reordering) = (ms(40), 0.1);
        let (_, avatar) = harness.join(&rough, at(0.0, 0.0));
        wander(&mut harness, avatar, (10.0, 1200), &mut rng);
        harness.players[0].set_link(link(50, 1.0));
        wander(&mut harness, avatar, (10.0, 480), &mut rng);
        harness.players[0].set_link(rough);
        wander(&mut harness, avatar, (10.0, 600), &mut rng);
        wander(&mut harness, avatar, (0.0, 180), &mut rng);
        assert_eq!(harness.count(is_corrected), 0, "seed {seed}");
        assert!(
            harness
                .place(avatar)
                .is_within(harness.shown(0, avatar).unwrap().motion.position, RULES.precision)
        );
    }
}

#[test]
fn an_owner_who_teleports_is_put_back_however_long_it_has_rested_and_nobody_sees_the_leap() {
    let mut harness = Harness::new(&config(500, 8), 1);
    let (_, avatar) = harness.join(&link(50, 0.05), at(0.0, 0.0));
    harness.join(&link(50, 0.05), at(5.0, 0.0));
    harness.run_for(secs(30));
    harness.steer(0, avatar, at(20.0, 0.0));
    harness.run_until(secs(2), |harness| {
        assert_eq!(harness.shown(1, avatar).unwrap().motion.position, Vec3::ZERO);
        harness.players[0].has(Told::Corrected(avatar))
    });
    assert_eq!(
        (harness.shown(0, avatar).unwrap().motion.position, harness.count(is_corrected)),
        (Vec3::ZERO, 1)
    );
    harness.steer(0, avatar, moving((0.0, 0.0), (0.0, 10.0)));
    harness.run_for(secs(2));
    assert!(harness.shown(1, avatar).unwrap().motion.position.is_within(point(0.0, 20.0), Fixed::ONE));
}

#[test]
fn an_owner_who_runs_too_fast_gains_nothing() {
    let mut harness = Harness::new(&config(500, 8), 1);
    let (_, avatar) = harness.join(&link(20, 0.0), at(0.0, 0.0));
    for _ in 0..600 {
        let x = harness.shown(0, avatar).unwrap().motion.position.x.to_f64();
        harness.steer(0, avatar, moving((x, 0.0), (20.0, 0.0)));
        harness.frame();
    }
    assert!(harness.count(is_corrected) > 0);
    assert!(harness.place(avatar).x < n(115), "{:?}", harness.place(avatar));
}

#[test]
fn the_server_overrules_an_owner_and_hands_objects_over() {
    let mut harness = Harness::new(&config(50, 8), 1);
    let (_, avatar) = harness.join(&link(50, 0.1), at(0.0, 0.0));
    harness.join(&link(50, 0.1), at(1000.0, 0.0));
    harness.server.teleport(harness.now, avatar, &at(-500.0, 0.0)).unwrap();
    harness.run_until(secs(2), |harness| harness.players[0].has(Told::Corrected(avatar)));
    assert_eq!(harness.shown(0, avatar).unwrap().motion.position, point(-500.0, 0.0));

    let car = harness.spawn(CRATE, Some(0), at(-500.0, 5.0));
    harness.run_for(secs(1));
    harness.server.set_owner(harness.now, car, Some(harness.id(1))).unwrap();
    harness.run_for(secs(1));
    assert_eq!(harness.players[0].objects[&car].owner, Some(harness.id(1)));
    let (client, now) = harness.client(0);
    assert_eq!(client.set_motion(now, car, &at(-500.0, 6.0)), Err(CallError::NotAllowed));
    harness.steer(1, car, at(-500.0, 7.0));
    harness.run_for(secs(2));
    assert_eq!(
        (harness.shown(0, car).unwrap().motion.position, harness.count(is_corrected)),
        (point(-500.0, 7.0), 0)
    );
}

#[test]
fn an_owner_spawns_moves_and_sets_the_state_of_a_kind_that_allows_it() {
    let mut harness = Harness::new(&config(50, 8), 1);
    (0..2).for_each(|_| _ = harness.join(&link(80, 0.1), at(0.0, 0.0)));
    let drone = harness.fire(0, DRONE, at(1.0, 1.0));
    harness.frame();
    harness.steer(0, drone, at(1.5, 1.0));
    harness.client(0).0.set_state(drone, b"hum").unwrap();
    harness.run_for(secs(3));
    let shown = harness.shown(1, drone).unwrap();
    assert_eq!((shown.motion.position, shown.state()), (point(1.5, 1.0), &b"hum"[..]));
    harness.server.set_state(harness.now, drone, b"jammed").unwrap();
    harness.run_for(secs(2));
    assert!((0..2).all(|player| harness.shown(player, drone).unwrap().state() == b"jammed"));
}

#[test]
fn a_leaver_takes_its_objects_along_and_one_who_restarts_has_them_back() {
    let mut harness = Harness::new(&config(50, 8), 1);
    let [(_, stays), (_, leaves)] = [0.0, 5.0].map(|x| harness.join(&link(30, 0.0), at(x, 0.0)));
    let token = harness.players[0].client.actions().resume_token();
    harness.players[0].is_off = true;
    let back = harness.add(&link(30, 0.0), |it| it.actions.resume = token);
    harness.run_until(secs(3), |harness| harness.players[back].objects.len() == 2);
    harness.steer(back, stays, at(0.0, 1.0));
    let (client, now) = harness.client(1);
    client.actions_mut().leave(now);
    harness.run_for(secs(2));
    assert!(harness.players[back].has(Told::Despawned(leaves, DespawnReason::Ended)));
    assert_eq!(
        harness.server.objects(harness.now).map(|it| (it.id, it.motion.position)).collect::<Vec<_>>(),
        [(stays, point(0.0, 1.0))]
    );
}

#[test]
fn an_owners_motion_holds_for_minutes_and_halts_at_the_edge() {
    let mut harness = Harness::new(&config(100, 8), 1);
    let (_, avatar) = harness.join(&link(50, 0.05), at(3000.0, 0.0));
    harness.steer(0, avatar, moving((3000.0, 0.0), (10.0, 0.0)));
    harness.run_for(secs(99));
    assert!(harness.place(avatar).is_within(point(3990.0, 0.0), Fixed::ONE), "{:?}", harness.place(avatar));
    for _ in 0..300 {
        harness.frame();
        assert!(harness.place(avatar).x.max(harness.shown(0, avatar).unwrap().motion.position.x) <= n(4000));
    }
    assert_eq!(harness.server.object(harness.now, avatar).unwrap().motion, at(4000.0, 0.0));
    assert_eq!(harness.count(is_corrected), 0);
}

#[test]
fn an_owner_can_push_along_the_edge_from_where_it_is_shown() {
    for east in [0.1, 7.0] {
        let mut harness = Harness::new(&config(100, 8), 1);
        let (_, avatar) = harness.join(&link(100, 0.05), at(3999.9, 0.0));
        for _ in 0..600 {
            let position = harness.shown(0, avatar).unwrap().motion.position;
            harness.steer(0, avatar, Motion::new(position, point(east, 7.0), Vec3::ZERO));
            harness.frame();
        }
        assert!(
            harness.place(avatar).is_within(point(4000.0, 70.0), Fixed::ONE),
            "{:?}",
            harness.place(avatar)
        );
        assert_eq!(harness.count(is_corrected), 0);
    }
}

#[test]
fn a_slow_server_neither_corrects_honest_owners_nor_breaks_their_contacts() {
    let mut harness = Harness::new(&config(100, 4), 1);
    let avatars = [-2.0, 0.0, 2.0].map(|y| harness.join(&link(10, 0.0), at(0.0, y)).1);
    harness.spawn(WALL, None, at(0.0, 0.0));
    harness.server_period = ms(100);
    for frame in 0..300 {
        for (player, avatar) in avatars.into_iter().enumerate() {
            harness.steer(
                player,
                avatar,
                looking_about(harness.shown(player, avatar).unwrap().motion, frame),
            );
        }
        harness.frame();
    }
    assert_eq!(harness.count(|it| matches!(it, ServerEvent::Entered(..))), 3);
    assert_eq!(harness.count(|it| is_corrected(it) || matches!(it, ServerEvent::Exited(..))), 0);
}

#[test]
fn an_owner_who_runs_on_beyond_the_edge_is_put_back() {
    let mut harness = Harness::new(&config(100, 8), 1);
    // With a lifetime, its client does not halt it.
    let kinds = RULES.kinds.to_vec().leak();
    kinds[usize::from(AVATAR)].lifetime = Some(secs(60));
    let (_, avatar) = harness.join_as(&link(50, 0.0), at(3995.0, 0.0), |it| it.rules.kinds = kinds);
    harness.steer(0, avatar, moving((3995.0, 0.0), (10.0, 0.0)));
    harness.run_until(secs(3), |harness| harness.players[0].has(Told::Corrected(avatar)));
    assert_eq!((harness.shown(0, avatar).unwrap().motion, harness.count(is_corrected)), (at(4000.0, 0.0), 1));
}

#[test]
fn an_honest_flier_is_not_corrected_through_hitches_on_a_server_whose_clock_starts_at_zero() {
    for seed in 0..4 {
        let (mut config, mut rng) = (config(100, 8), Rng::new(seed));
        config.rules.world = Vec3::new(n(16_000), n(16_000), n(16_000));
        let mut harness = Harness::new(&config, seed);
        harness.now = Instant::ZERO;
        let start = Vec3::new(n(15_000), n(-15_000), n(15_000));
        let (_, avatar) = harness.join(&link(20 * seed, 0.05), Motion::new(start, Vec3::ZERO, Vec3::ZERO));
        let (mut position, mut velocity) = (start, Vec3::ZERO);
        for frame in 0..2000 {
            if frame % 25 == 0 {
                let [x, y, z] = [(); 3].map(|()| Fixed::from_f64(between(&mut rng, -1.0, 1.0)));
                velocity = Vec3::new(x, y, z).normalize() * n(10);
            }
            harness.steer(0, avatar, looking_about(Motion::new(position, velocity, Vec3::ZERO), frame));
            harness.frame();
            position += velocity * Fixed::from_ratio(1, 60);
            // The game stands still in a hitch, though its motion holds for the server.
            if frame % 400 == 399 {
                harness.players[0].is_off = true;
                harness.run_for(secs(3));
                harness.players[0].is_off = false;
            }
        }
        assert_eq!(harness.count(is_corrected), 0, "seed {seed}");
    }
}

#[test]
fn an_object_that_is_spawned_with_more_than_its_owner_may_do_is_in_one_place_everywhere() {
    let falling = Motion::new(Vec3::ZERO, Vec3::ZERO, point(0.0, -10.0));
    for (motion, end) in [(falling, point(0.0, 0.0)), (moving((0.0, 0.0), (50.0, 0.0)), point(32.0, 0.0))] {
        let mut harness = Harness::new(&config(100, 8), 1);
        let (_, avatar) = harness.join(&link(0, 0.0), motion);
        harness.run_for(secs(3));
        for place in [harness.shown(0, avatar).unwrap().motion.position, harness.place(avatar)] {
            assert!(place.is_within(end, Fixed::ONE), "{place:?}");
        }
    }
}

#[test]
fn the_server_reports_each_object_that_it_corrects() {
    let mut harness = Harness::new(&config(500, 8), 1);
    let (_, avatar) = harness.join(&link(20, 0.0), at(0.0, 0.0));
    let ids =
        [avatar, harness.spawn(CRATE, Some(0), at(1.0, 0.0)), harness.spawn(CRATE, Some(0), at(2.0, 0.0))];
    harness.run_for(secs(1));
    ids.into_iter().for_each(|id| harness.steer(0, id, at(200.0, 0.0)));
    harness.run_for(secs(1));
    let count = |id| harness.count(|event| matches!(event, ServerEvent::Corrected(it) if it.id == id));
    assert_eq!(ids.map(count), [1; 3]);
}

#[test]
fn an_avatar_that_replaces_another_comes_with_its_state_to_a_client_that_can_move_only_one() {
    let mut config = config(100, 8);
    (config.rules.moved_objects, config.rules.pending_spawns) = (1, 0);
    let mut harness = Harness::new(&config, 1);
    let (_, old) = harness.join(&link(20, 0.0), at(0.0, 0.0));
    harness.run_for(secs(1));
    harness.server.despawn(harness.now, old).unwrap();
    let new = harness.server.spawn(harness.now, AVATAR, Some(harness.id(0)), &at(5.0, 0.0), &[3]).unwrap();
    harness.run_until(secs(1), |harness| harness.players[0].has(Told::Spawned(new)));
    assert_eq!(harness.players[0].objects[&new].state(), [3]);
    harness.steer(0, new, at(6.0, 0.0));
    harness.run_until(secs(1), |harness| harness.place(new) == point(6.0, 0.0));
}

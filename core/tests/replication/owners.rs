//! What an owner may do with its objects.

use crate::stage::*;

fn is_corrected(event: &ServerEvent<'_>) -> bool {
    matches!(event, ServerEvent::Corrected(_))
}

/// Walks at `speed` for `frames`, with a new heading every half second or so.
fn wander(stage: &mut Stage, avatar: ObjectId, (speed, frames): (f64, u32), rng: &mut Rng) {
    let mut velocity = Vec3::ZERO;
    for frame in 0..frames {
        if frame == 0 || rng.below(30) == 0 {
            let angle = between(rng, 0.0, std::f64::consts::TAU);
            velocity = point(speed * angle.cos(), speed * angle.sin());
        }
        let position = stage.shown(0, avatar).unwrap().motion.position;
        stage.steer(0, avatar, Motion::new(position, velocity, Vec3::ZERO));
        stage.frame();
    }
}

#[test]
fn an_honest_owner_at_top_speed_is_never_corrected_through_loss_and_outages() {
    for seed in 0..6 {
        let (mut stage, mut rng, mut rough) =
            (Stage::new(&config(100, 8), seed), Rng::new(seed), link(40 * seed, 0.1));
        (rough.jitter, rough.reordering) = (ms(40), 0.1);
        let (_, avatar) = stage.join(&rough, at(0.0, 0.0));
        wander(&mut stage, avatar, (10.0, 1200), &mut rng);
        stage.players[0].set_link(link(50, 1.0));
        wander(&mut stage, avatar, (10.0, 480), &mut rng);
        stage.players[0].set_link(rough);
        wander(&mut stage, avatar, (10.0, 600), &mut rng);
        wander(&mut stage, avatar, (0.0, 180), &mut rng);
        assert_eq!(stage.count(is_corrected), 0, "seed {seed}");
        assert!(
            stage.place(avatar).is_within(stage.shown(0, avatar).unwrap().motion.position, RULES.precision)
        );
    }
}

#[test]
fn an_owner_who_teleports_is_put_back_however_long_it_has_rested_and_nobody_sees_the_leap() {
    let mut stage = Stage::new(&config(500, 8), 1);
    let (_, avatar) = stage.join(&link(50, 0.05), at(0.0, 0.0));
    stage.join(&link(50, 0.05), at(5.0, 0.0));
    stage.run_for(secs(30));
    stage.steer(0, avatar, at(20.0, 0.0));
    stage.run_until(secs(2), |stage| {
        assert_eq!(stage.shown(1, avatar).unwrap().motion.position, Vec3::ZERO);
        stage.players[0].has(Told::Corrected(avatar))
    });
    assert_eq!((stage.shown(0, avatar).unwrap().motion.position, stage.count(is_corrected)), (Vec3::ZERO, 1));
    stage.steer(0, avatar, moving((0.0, 0.0), (0.0, 10.0)));
    stage.run_for(secs(2));
    assert!(stage.shown(1, avatar).unwrap().motion.position.is_within(point(0.0, 20.0), Fixed::ONE));
}

#[test]
fn an_owner_who_runs_too_fast_gains_nothing() {
    let mut stage = Stage::new(&config(500, 8), 1);
    let (_, avatar) = stage.join(&link(20, 0.0), at(0.0, 0.0));
    for _ in 0..600 {
        let x = stage.shown(0, avatar).unwrap().motion.position.x.to_f64();
        stage.steer(0, avatar, moving((x, 0.0), (20.0, 0.0)));
        stage.frame();
    }
    assert!(stage.count(is_corrected) > 0);
    assert!(stage.place(avatar).x < n(115), "{:?}", stage.place(avatar));
}

#[test]
fn the_server_overrules_an_owner_and_hands_objects_over() {
    let mut stage = Stage::new(&config(50, 8), 1);
    let (_, avatar) = stage.join(&link(50, 0.1), at(0.0, 0.0));
    stage.join(&link(50, 0.1), at(1000.0, 0.0));
    stage.server.teleport(stage.now, avatar, &at(-500.0, 0.0)).unwrap();
    stage.run_until(secs(2), |stage| stage.players[0].has(Told::Corrected(avatar)));
    assert_eq!(stage.shown(0, avatar).unwrap().motion.position, point(-500.0, 0.0));

    let car = stage.spawn(CRATE, Some(0), at(-500.0, 5.0));
    stage.run_for(secs(1));
    stage.server.set_owner(stage.now, car, Some(stage.id(1))).unwrap();
    stage.run_for(secs(1));
    assert_eq!(stage.players[0].objects[&car].owner, Some(stage.id(1)));
    let (client, now) = stage.client(0);
    assert_eq!(client.set_motion(now, car, &at(-500.0, 6.0)), Err(CallError::NotAllowed));
    stage.steer(1, car, at(-500.0, 7.0));
    stage.run_for(secs(2));
    assert_eq!(
        (stage.shown(0, car).unwrap().motion.position, stage.count(is_corrected)),
        (point(-500.0, 7.0), 0)
    );
}

#[test]
fn an_owner_spawns_moves_and_sets_the_state_of_a_kind_that_allows_it() {
    let mut stage = Stage::new(&config(50, 8), 1);
    (0..2).for_each(|_| _ = stage.join(&link(80, 0.1), at(0.0, 0.0)));
    let drone = stage.fire(0, DRONE, at(1.0, 1.0));
    stage.frame();
    stage.steer(0, drone, at(1.5, 1.0));
    stage.client(0).0.set_state(drone, b"hum").unwrap();
    stage.run_for(secs(3));
    let shown = stage.shown(1, drone).unwrap();
    assert_eq!((shown.motion.position, shown.state()), (point(1.5, 1.0), &b"hum"[..]));
    stage.server.set_state(stage.now, drone, b"jammed").unwrap();
    stage.run_for(secs(2));
    assert!((0..2).all(|player| stage.shown(player, drone).unwrap().state() == b"jammed"));
}

#[test]
fn a_leaver_takes_its_objects_along_and_one_who_restarts_has_them_back() {
    let mut stage = Stage::new(&config(50, 8), 1);
    let [(_, stays), (_, leaves)] = [0.0, 5.0].map(|x| stage.join(&link(30, 0.0), at(x, 0.0)));
    let token = stage.players[0].client.actions().resume_token();
    stage.players[0].is_off = true;
    let back = stage.add(&link(30, 0.0), |it| it.actions.resume = token);
    stage.run_until(secs(3), |stage| stage.players[back].objects.len() == 2);
    stage.steer(back, stays, at(0.0, 1.0));
    let (client, now) = stage.client(1);
    client.actions_mut().leave(now);
    stage.run_for(secs(2));
    assert!(stage.players[back].has(Told::Despawned(leaves, DespawnReason::Ended)));
    assert_eq!(
        stage.server.objects(stage.now).map(|it| (it.id, it.motion.position)).collect::<Vec<_>>(),
        [(stays, point(0.0, 1.0))]
    );
}

#[test]
fn an_owners_motion_holds_for_minutes_and_halts_at_the_edge() {
    let mut stage = Stage::new(&config(100, 8), 1);
    let (_, avatar) = stage.join(&link(50, 0.05), at(3000.0, 0.0));
    stage.steer(0, avatar, moving((3000.0, 0.0), (10.0, 0.0)));
    stage.run_for(secs(99));
    assert!(stage.place(avatar).is_within(point(3990.0, 0.0), Fixed::ONE), "{:?}", stage.place(avatar));
    for _ in 0..300 {
        stage.frame();
        assert!(stage.place(avatar).x.max(stage.shown(0, avatar).unwrap().motion.position.x) <= n(4000));
    }
    assert_eq!(stage.server.object(stage.now, avatar).unwrap().motion, at(4000.0, 0.0));
    assert_eq!(stage.count(is_corrected), 0);
}

#[test]
fn an_owner_can_push_along_the_edge_from_where_it_is_shown() {
    for east in [0.1, 7.0] {
        let mut stage = Stage::new(&config(100, 8), 1);
        let (_, avatar) = stage.join(&link(100, 0.05), at(3999.9, 0.0));
        for _ in 0..600 {
            let position = stage.shown(0, avatar).unwrap().motion.position;
            stage.steer(0, avatar, Motion::new(position, point(east, 7.0), Vec3::ZERO));
            stage.frame();
        }
        assert!(stage.place(avatar).is_within(point(4000.0, 70.0), Fixed::ONE), "{:?}", stage.place(avatar));
        assert_eq!(stage.count(is_corrected), 0);
    }
}

#[test]
fn a_slow_server_neither_corrects_honest_owners_nor_breaks_their_contacts() {
    let mut stage = Stage::new(&config(100, 4), 1);
    let avatars = [-2.0, 0.0, 2.0].map(|y| stage.join(&link(10, 0.0), at(0.0, y)).1);
    stage.spawn(WALL, None, at(0.0, 0.0));
    stage.server_period = ms(100);
    for frame in 0..300 {
        for (player, avatar) in avatars.into_iter().enumerate() {
            stage.steer(player, avatar, looking_about(stage.shown(player, avatar).unwrap().motion, frame));
        }
        stage.frame();
    }
    assert_eq!(stage.count(|it| matches!(it, ServerEvent::Entered(..))), 3);
    assert_eq!(stage.count(|it| is_corrected(it) || matches!(it, ServerEvent::Exited(..))), 0);
}

#[test]
fn an_owner_who_runs_on_beyond_the_edge_is_put_back() {
    let mut stage = Stage::new(&config(100, 8), 1);
    // With a lifetime, its client does not halt it.
    let kinds = RULES.kinds.to_vec().leak();
    kinds[usize::from(AVATAR)].lifetime = Some(secs(60));
    let (_, avatar) = stage.join_as(&link(50, 0.0), at(3995.0, 0.0), |it| it.rules.kinds = kinds);
    stage.steer(0, avatar, moving((3995.0, 0.0), (10.0, 0.0)));
    stage.run_until(secs(3), |stage| stage.players[0].has(Told::Corrected(avatar)));
    assert_eq!((stage.shown(0, avatar).unwrap().motion, stage.count(is_corrected)), (at(4000.0, 0.0), 1));
}

#[test]
fn an_honest_flier_is_not_corrected_through_hitches_on_a_server_whose_clock_starts_at_zero() {
    for seed in 0..4 {
        let (mut config, mut rng) = (config(100, 8), Rng::new(seed));
        config.rules.world = Vec3::new(n(16_000), n(16_000), n(16_000));
        let mut stage = Stage::new(&config, seed);
        stage.now = Instant::ZERO;
        let start = Vec3::new(n(15_000), n(-15_000), n(15_000));
        let (_, avatar) = stage.join(&link(20 * seed, 0.05), Motion::new(start, Vec3::ZERO, Vec3::ZERO));
        let (mut position, mut velocity) = (start, Vec3::ZERO);
        for frame in 0..2000 {
            if frame % 25 == 0 {
                let [x, y, z] = [(); 3].map(|()| Fixed::from_f64(between(&mut rng, -1.0, 1.0)));
                velocity = Vec3::new(x, y, z).normalize() * n(10);
            }
            stage.steer(0, avatar, looking_about(Motion::new(position, velocity, Vec3::ZERO), frame));
            stage.frame();
            position += velocity * Fixed::from_ratio(1, 60);
            // The game stands still in a hitch, though its motion holds for the server.
            if frame % 400 == 399 {
                stage.players[0].is_off = true;
                stage.run_for(secs(3));
                stage.players[0].is_off = false;
            }
        }
        assert_eq!(stage.count(is_corrected), 0, "seed {seed}");
    }
}

#[test]
fn an_object_that_is_spawned_with_more_than_its_owner_may_do_is_in_one_place_everywhere() {
    let falling = Motion::new(Vec3::ZERO, Vec3::ZERO, point(0.0, -10.0));
    for (motion, end) in [(falling, point(0.0, 0.0)), (moving((0.0, 0.0), (50.0, 0.0)), point(32.0, 0.0))] {
        let mut stage = Stage::new(&config(100, 8), 1);
        let (_, avatar) = stage.join(&link(0, 0.0), motion);
        stage.run_for(secs(3));
        for place in [stage.shown(0, avatar).unwrap().motion.position, stage.place(avatar)] {
            assert!(place.is_within(end, Fixed::ONE), "{place:?}");
        }
    }
}

#[test]
fn the_server_reports_each_object_that_it_corrects() {
    let mut stage = Stage::new(&config(500, 8), 1);
    let (_, avatar) = stage.join(&link(20, 0.0), at(0.0, 0.0));
    let ids = [avatar, stage.spawn(CRATE, Some(0), at(1.0, 0.0)), stage.spawn(CRATE, Some(0), at(2.0, 0.0))];
    stage.run_for(secs(1));
    ids.into_iter().for_each(|id| stage.steer(0, id, at(200.0, 0.0)));
    stage.run_for(secs(1));
    let count = |id| stage.count(|event| matches!(event, ServerEvent::Corrected(it) if it.id == id));
    assert_eq!(ids.map(count), [1; 3]);
}

#[test]
fn an_avatar_that_replaces_another_comes_with_its_state_to_a_client_that_can_move_only_one() {
    let mut config = config(100, 8);
    (config.rules.moved_objects, config.rules.pending_spawns) = (1, 0);
    let mut stage = Stage::new(&config, 1);
    let (_, old) = stage.join(&link(20, 0.0), at(0.0, 0.0));
    stage.run_for(secs(1));
    stage.server.despawn(stage.now, old).unwrap();
    let new = stage.server.spawn(stage.now, AVATAR, Some(stage.id(0)), &at(5.0, 0.0), &[3]).unwrap();
    stage.run_until(secs(1), |stage| stage.players[0].has(Told::Spawned(new)));
    assert_eq!(stage.players[0].objects[&new].state(), [3]);
    stage.steer(0, new, at(6.0, 0.0));
    stage.run_until(secs(1), |stage| stage.place(new) == point(6.0, 0.0));
}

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

//! Shots, as their shooters saw them.

use crate::harness::*;

fn hits(harness: &Harness, shot: ObjectId) -> Option<ObjectId> {
    harness.events.iter().find_map(|event| match event {
        ServerEvent::Hit(one, target) if one.id == shot => Some(target.id),
        _ => None,
    })
}

fn floats(vector: Vec3) -> (f64, f64) {
    (vector.x.to_f64(), vector.y.to_f64())
}

/// The least distance from the origin on the way between two points.
fn closest((x, y): (f64, f64), to: (f64, f64)) -> f64 {
    let (east, north) = (to.0 - x, to.1 - y);
    let share = (-(x * east + y * north) / (east * east + north * north).max(1e-9)).clamp(0.0, 1.0);
    (x + east * share).hypot(y + north * share)
}

/// Shoots at a player who strafes at full speed and turns about once a second. Counts the shots that hit on the shooter's
/// screen, how many of them hit on the server, and how many hit only there.
fn duel((kind, speed, radius): (u8, f64, f64), range: f64, delay_ms: u64, looks_about: bool) -> [u32; 3] {
    let seed = delay_ms + range as u64;
    let (mut harness, mut rng, mut network) =
        (Harness::new(&config(100, 64), seed), Rng::new(seed), link(delay_ms, 0.02));
    network.jitter = ms(delay_ms / 10);
    harness.join(&network, at(0.0, 0.0));
    let (_, target) = harness.join(&network, at(range, 0.0));
    harness.run_for(secs(1));
    let (mut north, mut flying, mut fired) = (8.0, Vec::new(), Vec::new());
    for frame in 0..3000 {
        let (_, y) = floats(harness.shown(1, target).unwrap().motion.position);
        if rng.below(60) == 0 || y * north > 8.0 * range.min(10.0) {
            north = -north;
        }
        harness.steer(
            1,
            target,
            looking_about(moving((range, y), (0.0, north)), frame * i32::from(looks_about)),
        );
        let seen = harness.shown(0, target).unwrap().motion;
        let (place, velocity) = (floats(seen.position), floats(seen.velocity));
        if frame % 10 == 0 && frame < 2850 {
            let flight = (0..3).fold(0.0, |flight, _| place.0.hypot(place.1 + velocity.1 * flight) / speed);
            let angle = (place.1 + velocity.1 * flight + between(&mut rng, -0.5, 0.5)).atan2(place.0);
            let id = harness.fire(0, kind, moving((0.0, 0.0), (speed * angle.cos(), speed * angle.sin())));
            flying.push((
                id,
                (speed * angle.cos(), speed * angle.sin()),
                harness.now,
                (-place.0, -place.1),
                f64::MAX,
            ));
        }
        harness.frame();
        let place = floats(harness.shown(0, target).unwrap().motion.position);
        for (_, velocity, start, gap, nearest) in &mut flying {
            let flown = (harness.now - *start).as_micros() as f64 / 1e6;
            let next = (velocity.0 * flown - place.0, velocity.1 * flown - place.1);
            *nearest = nearest.min(closest(std::mem::replace(gap, next), next));
        }
        fired.extend(
            flying.extract_if(.., |it| harness.now - it.2 > secs(2)).map(|it| (it.0, it.4 <= 0.5 + radius)),
        );
    }
    let count = |wanted: fn(bool, bool) -> bool| {
        fired.iter().filter(|&&(id, on_screen)| wanted(on_screen, hits(&harness, id) == Some(target))).count()
            as u32
    };
    [
        count(|on_screen, _| on_screen),
        count(|on_screen, on_server| on_screen && on_server),
        count(|on_screen, on_server| !on_screen && on_server),
    ]
}

#[test]
fn what_hits_on_the_shooters_screen_hits_on_the_server_19_times_in_20() {
    let mut failures = Vec::new();
    for shot in [(FIREBALL, 40.0, 0.25), (BULLET, 1000.0, 0.0)] {
        for (range, delay_ms) in
            [1.5, 10.0, 50.0].into_iter().flat_map(|range| [0, 25, 75, 125].map(|delay| (range, delay)))
        {
            let [seen, agreed, unseen] = duel(shot, range, delay_ms, false);
            println!("speed {}, {range} units, {delay_ms} ms: {agreed} of {seen}, and {unseen} more", shot.1);
            failures.extend(
                (seen < 20 || 20 * agreed < 19 * seen || 10 * unseen > seen.max(50))
                    .then_some((shot, range, delay_ms)),
            );
        }
    }
    assert_eq!(failures, []);
}

#[test]
fn a_shot_ends_on_the_first_thing_in_its_way_and_passes_through_its_owner() {
    for (wall_x, is_wall_first) in [(4.0, true), (9.0, false)] {
        let mut harness = Harness::new(&config(100, 64), 1);
        let [_, (_, target)] = [0.0, 6.0].map(|x| harness.join(&link(100, 0.0), at(x, 0.0)));
        let wall = harness.spawn(WALL, None, at(wall_x, 0.0));
        harness.run_for(secs(1));
        let shots = [(FIREBALL, 40.0), (BULLET, 1000.0)]
            .map(|(kind, speed)| harness.fire(0, kind, moving((-1.0, 0.0), (speed, 0.0))));
        harness.run_for(secs(1));
        assert_eq!(
            shots.map(|shot| hits(&harness, shot)),
            [Some(if is_wall_first { wall } else { target }); 2]
        );
        assert_eq!(harness.count(|it| matches!(it, ServerEvent::Hit(..))), 2);
        assert!(
            shots.into_iter().all(|shot| harness.players[0].has(Told::Despawned(shot, DespawnReason::Ended)))
        );
    }
}

#[test]
fn the_servers_shots_hit_and_so_do_those_at_a_target_out_of_sight() {
    let mut harness = Harness::new(&config(20, 64), 1);
    let [(_, near), (_, far)] = [0.0, 60.0].map(|x| harness.join(&link(50, 0.0), at(x, 0.0)));
    let turrets = harness.spawn(FIREBALL, None, moving((0.0, 10.0), (0.0, -40.0)));
    let blind = harness.fire(0, FIREBALL, moving((1.0, 0.0), (40.0, 0.0)));
    harness.run_for(secs(2));
    assert_eq!([hits(&harness, turrets), hits(&harness, blind)], [Some(near), Some(far)]);
}

#[test]
fn a_shot_is_not_rewound_further_than_the_limit() {
    let mut harness = Harness::new(&config(100, 64), 1);
    harness.join(&link(900, 0.0), at(0.0, 0.0));
    let shot = harness.fire(0, FIREBALL, moving((0.0, 0.0), (40.0, 0.0)));
    harness.run_until(secs(2), |harness| harness.server.object(harness.now, shot).is_some());
    assert!((n(11)..n(14)).contains(&harness.place(shot).x), "{:?}", harness.place(shot));
}

#[test]
fn a_target_that_looks_about_on_every_frame_is_hit_as_well() {
    for (shot, delay_ms) in
        [(FIREBALL, 40.0, 0.25), (BULLET, 1000.0, 0.0)].into_iter().flat_map(|it| [(it, 75), (it, 125)])
    {
        let [seen, agreed, unseen] = duel(shot, 10.0, delay_ms, true);
        println!("looking about, speed {}, {delay_ms} ms: {agreed} of {seen}, and {unseen} more", shot.1);
        assert!(seen >= 20 && 20 * agreed >= 19 * seen && 10 * unseen <= seen.max(50));
    }
}

#[test]
fn a_shot_that_its_owner_steers_hits() {
    let mut harness = Harness::new(&config(100, 64), 1);
    let [_, (_, target)] = [0.0, 20.0].map(|x| harness.join(&link(50, 0.0), at(x, 0.0)));
    let missile = harness.fire(0, MISSILE, moving((0.0, 0.0), (40.0, 0.0)));
    harness.run_for(secs(1));
    assert_eq!(hits(&harness, missile), Some(target));
}

#[test]
fn a_shot_hits_up_to_its_last_moment() {
    let mut harness = Harness::new(&config(200, 64), 1);
    let [_, (_, target)] = [0.0, 99.5].map(|x| harness.join(&link(20, 0.0), at(x, 0.0)));
    for count in 0..200 {
        let (client, now) = harness.client(0);
        let shot =
            client.spawn(now - ms(count % 17), BULLET, &moving((0.0, 0.0), (1000.0, 0.0)), &[]).unwrap();
        harness.run_for(ms(280));
        assert_eq!(hits(&harness, shot), Some(target));
    }
}

#[test]
fn a_backdated_shot_cannot_come_from_where_its_shooter_was_long_ago() {
    let mut harness = Harness::new(&config(100, 64), 1);
    let (_, avatar) = harness.join(&link(20, 0.0), at(0.0, 0.0));
    harness.steer(0, avatar, moving((0.0, 0.0), (10.0, 0.0)));
    harness.run_for(secs(15));
    let (client, now) = harness.client(0);
    let shot = client.spawn(now - secs(14), FIREBALL, &moving((10.0, 0.0), (0.0, 40.0)), &[]).unwrap();
    harness.run_for(secs(1));
    assert!(harness.players[0].has(Told::Despawned(shot, DespawnReason::Refused)));
}

#[test]
fn a_target_can_be_hit_as_it_leaves_the_view_and_however_fast_the_server_moves_it() {
    for (start, speed, wait_ms) in [(15.0, 10.0, 650), (-15.0, 300.0, 100)] {
        let mut harness = Harness::new(&config(20, 64), 1);
        harness.join(&link(100, 0.0), at(0.0, 0.0));
        let target = harness.spawn(AVATAR, None, at(start, 0.0));
        harness.run_for(secs(1));
        harness.server.set_motion(harness.now, target, &moving((start, 0.0), (speed, 0.0))).unwrap();
        harness.run_for(ms(wait_ms - 100));
        let x = harness.shown(0, target).unwrap().motion.position.x.to_f64();
        let shot = harness.fire(0, BULLET, moving((0.0, 0.0), (1000.0 * x.signum(), 0.0)));
        harness.run_for(secs(1));
        assert_eq!(hits(&harness, shot), Some(target), "at {speed} units a second");
    }
}

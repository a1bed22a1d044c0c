//! Objects that come and go, by the server's word or ahead of it.

use crate::harness::*;

fn pair(loss: f64) -> (Harness, ObjectId) {
    let mut harness = Harness::new(&config(100, 64), 1);
    let (_, avatar) = harness.join(&link(50, loss), at(0.0, 0.0));
    harness.join(&link(50, loss), at(0.0, 30.0));
    (harness, avatar)
}

#[test]
fn an_object_comes_with_its_kind_owner_and_state_and_ends_where_it_was() {
    let (mut harness, _) = pair(0.2);
    let id =
        harness.server.spawn(harness.now, CRATE, None, &moving((5.0, 5.0), (3.0, 0.0)), b"full").unwrap();
    harness.run_for(secs(2));
    let shown = harness.shown(1, id).unwrap();
    assert_eq!((shown.kind, shown.owner, shown.state()), (CRATE, None, &b"full"[..]));
    assert!(shown.motion.position.is_within(harness.place(id), Fixed::from_ratio(1, 10)));
    harness.server.set_state(harness.now, id, b"").unwrap();
    harness.run_until(secs(2), |harness| harness.players[1].has(Told::Changed(id)));
    assert_eq!(harness.shown(1, id).unwrap().state(), b"");
    harness.server.despawn(harness.now, id).unwrap();
    harness.run_until(secs(2), |harness| harness.players[1].has(Told::Despawned(id, DespawnReason::Ended)));
    assert_eq!(
        (harness.shown(1, id), harness.server.despawn(harness.now, id)),
        (None, Err(CallError::NotFound))
    );
}

#[test]
fn a_predicted_spawn_shows_at_once_and_is_one_object_everywhere_whatever_is_lost() {
    let (mut harness, _) = pair(0.3);
    let mut ids = Vec::new();
    for _ in 0..40 {
        ids.push(harness.fire(0, FIREBALL, moving((1.0, 0.0), (20.0, 0.0))));
        harness.frame();
        assert!(harness.shown(0, ids[ids.len() - 1]).is_some());
        harness.run_for(ms(100));
    }
    harness.run_for(secs(5));
    let spawned = harness
        .events
        .iter()
        .filter_map(|event| if let ServerEvent::Spawned(it) = event { Some(it.id) } else { None });
    assert_eq!(spawned.collect::<Vec<_>>(), ids);
    for (player, id) in harness.players.iter().flat_map(|player| ids.iter().map(move |id| (player, *id))) {
        assert!(player.has(Told::Spawned(id)) && player.has(Told::Despawned(id, DespawnReason::Ended)));
    }
}

#[test]
fn a_refused_spawn_vanishes_and_nobody_else_sees_it() {
    let (mut harness, _) = pair(0.1);
    harness.refuses = |object| object.kind == BULLET;
    let by_the_game = harness.fire(0, BULLET, moving((1.0, 0.0), (500.0, 0.0)));
    let out_of_reach = harness.fire(0, FIREBALL, moving((20.0, 0.0), (20.0, 0.0)));
    harness.run_for(secs(2));
    for id in [by_the_game, out_of_reach] {
        assert!(harness.players[0].has(Told::Despawned(id, DespawnReason::Refused)));
        assert!(!harness.players[1].has(Told::Spawned(id)));
    }
}

#[test]
fn calls_that_break_the_rules_say_why() {
    let (mut harness, avatar) = pair(0.0);
    let in_the_air = Motion::new(Vec3::new(n(3), n(0), n(48)), Vec3::ZERO, Vec3::ZERO);
    let (client, now) = harness.client(1);
    assert_eq!(client.spawn(now, CRATE, &at(0.0, 30.0), &[]), Err(CallError::NotAllowed));
    assert_eq!(client.spawn(now, 99, &at(0.0, 30.0), &[]), Err(CallError::NotFound));
    assert_eq!(client.spawn(now, FIREBALL, &moving((0.0, 30.0), (50.0, 0.0)), &[]), Err(CallError::TooFast));
    assert_eq!(client.spawn(now, FIREBALL, &at(0.0, 30.0), &[0; 33]), Err(CallError::Length));
    assert_eq!(client.set_motion(now, avatar, &at(0.0, 0.0)), Err(CallError::NotAllowed));
    let results: Vec<_> = (0..17).map(|_| client.spawn(now, FIREBALL, &at(0.0, 30.0), &[]).err()).collect();
    assert_eq!(results[15..], [None, Some(CallError::Full)]);
    let (client, now) = harness.client(0);
    assert_eq!(client.set_state(avatar, b"immortal"), Err(CallError::NotAllowed));
    assert_eq!(client.set_motion(now, avatar, &in_the_air), Err(CallError::OutOfWorld));

    let (server, now) = (&mut harness.server, harness.now);
    assert_eq!(server.spawn(now, CRATE, None, &at(4001.0, 0.0), &[]), Err(CallError::OutOfWorld));
    assert_eq!(
        server.spawn(now, CRATE, None, &moving((0.0, 0.0), (3000.0, 0.0)), &[]),
        Err(CallError::TooFast)
    );
    assert_eq!(server.spawn(now, CRATE, Some(ClientId(5)), &at(0.0, 0.0), &[]), Err(CallError::NotFound));
    assert_eq!((0..99).map_while(|_| server.spawn(now, CRATE, None, &at(0.0, 0.0), &[]).ok()).count(), 62);
}

#[test]
fn settings_are_checked_and_a_client_with_other_rules_is_turned_away() {
    let complaint = |change: fn(&mut ServerConfig<'static>)| {
        let mut config = config(100, 64);
        change(&mut config);
        Server::owned(&config, [0; 32]).unwrap_err().to_string()
    };
    assert_eq!(complaint(|it| it.rules.world.x = n(16_001)), "world must be from 0 to 16000");
    assert_eq!(complaint(|it| it.view_radius = -Fixed::EPSILON), "view_radius must be from 0 to 32768");
    assert_eq!(complaint(|it| it.rules.kinds = &[]), "kinds of object must be from 1 to 256");

    let mut harness = Harness::new(&config(100, 64), 1);
    harness.add(&link(10, 0.0), |it| it.rules.world.x = n(500));
    harness.run_until(secs(3), |harness| harness.players[0].has(Told::Closed(CloseReason::Rules)));
}

#[test]
fn lent_memory_of_the_stated_size_serves() {
    let (server, client) = (config(100, 70), ClientConfig::new(RULES));
    let mut memory = vec![0; server.memory_bytes().max(client.memory_bytes()) + 1];
    assert!(Server::new(&server, [0; 32], &mut memory[1..][..server.memory_bytes()]).is_ok());
    assert!(Client::new(&client, [0; 32], &mut memory[1..][..client.memory_bytes()]).is_ok());
    let needed = client.memory_bytes();
    assert_eq!(
        Client::new(&client, [0; 32], &mut memory[..needed - 16]).unwrap_err(),
        ConfigError::Memory { needed }
    );
}

#[test]
fn an_object_keeps_its_motion_for_minutes_and_halts_at_the_edge_where_a_shot_ends() {
    let mut harness = Harness::new(&ServerConfig::new(RULES), 1);
    harness.join(&link(50, 0.05), at(3990.0, 0.0));
    let [slow, resting] =
        [moving((0.0, 0.0), (1.0, 0.5)), at(7.0, 7.0)].map(|motion| harness.spawn(CRATE, None, motion));
    let runaway = harness.spawn(CRATE, None, moving((3900.0, 9.0), (20.0, 0.0)));
    let shot = harness.fire(0, FIREBALL, moving((3991.0, 0.0), (40.0, 0.0)));
    harness.run_until(secs(1), |harness| harness.players[0].has(Told::Despawned(shot, DespawnReason::Ended)));
    harness.run_for(secs(150));
    harness.join(&link(50, 0.05), at(0.0, 0.0));
    harness.run_for(secs(1));
    assert!(harness.place(slow).x > n(150));
    assert_eq!(harness.place(runaway), point(4000.0, 9.0));
    for (player, id) in [0, 1].into_iter().flat_map(|player| [slow, resting, runaway].map(|id| (player, id)))
    {
        assert!(
            harness
                .shown(player, id)
                .unwrap()
                .motion
                .position
                .is_within(harness.place(id), Fixed::from_ratio(1, 4))
        );
    }
}

#[test]
fn objects_that_are_not_shots_enter_and_exit() {
    let (mut harness, avatar) = pair(0.0);
    let wall = harness.spawn(WALL, None, at(5.0, 0.0));
    harness.steer(0, avatar, moving((0.0, 0.0), (8.0, 0.0)));
    harness.run_for(secs(2));
    let is_pair = |one: &Object, other: &Object| (one.id, other.id) == (avatar, wall);
    assert_eq!(harness.count(|it| matches!(it, ServerEvent::Entered(one, other) if is_pair(one, other))), 1);
    assert_eq!(harness.count(|it| matches!(it, ServerEvent::Exited(one, other) if is_pair(one, other))), 1);
}

#[test]
fn an_object_in_the_place_of_one_that_has_ended_inherits_no_contact() {
    let mut harness = Harness::new(&config(100, 2), 1);
    harness.join(&link(50, 0.0), at(0.0, 0.0));
    let wall = harness.spawn(WALL, None, at(0.0, 0.0));
    harness.run_for(secs(1));
    harness.server.despawn(harness.now, wall).unwrap();
    harness.spawn(WALL, None, at(50.0, 0.0));
    harness.run_for(secs(1));
    assert_eq!(harness.count(|it| matches!(it, ServerEvent::Exited(..))), 0);
}

#[test]
fn an_object_that_is_spawned_as_another_expires_comes_at_once() {
    let mut harness = Harness::new(&config(20, 2), 1);
    harness.join(&link(10, 0.0), at(0.0, 0.0));
    harness.reacts = |server, now, event| {
        if let ServerEvent::Despawned(_) = event {
            server.spawn(now, CRATE, None, &at(5.0, 0.0), &[]).unwrap();
        }
    };
    let shot = harness.spawn(FIREBALL, None, at(500.0, 0.0));
    harness.run_until(secs(3), |harness| harness.server.object(harness.now, shot).is_none());
    assert!(harness.run_until(secs(1), |harness| harness.players[0].objects.len() == 2) < ms(60));
}

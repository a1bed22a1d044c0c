//! A world on its way to a joiner, and outages.

use crate::stage::*;

fn crowd(objects: u32) -> Stage {
    let (mut stage, mut rng) = (Stage::new(&ServerConfig::new(RULES), 1), Rng::new(1));
    for index in 0..objects {
        let motion = at(between(&mut rng, -4000.0, 4000.0), between(&mut rng, -4000.0, 4000.0));
        stage.server.spawn(stage.now, CRATE, None, &motion, &index.to_le_bytes()).unwrap();
    }
    stage
}

/// The longest that an action of player 0 takes to reach `listener`, until `done`.
fn slowest_action(stage: &mut Stage, listeners: [usize; 2], done: impl Fn(&Stage) -> bool) -> [Duration; 2] {
    let mut sent = Vec::new();
    listeners.into_iter().for_each(|listener| stage.players[listener].told.clear());
    while !done(stage) {
        let (client, now) = stage.client(0);
        client.actions_mut().act(now, SHOUT, &[sent.len() as u8]).unwrap();
        sent.push(stage.now);
        stage.run_for(ms(50));
    }
    stage.run_for(secs(1));
    listeners.map(|listener| {
        let delays = stage.players[listener].told.iter().filter_map(|&(time, told)| match told {
            Told::Action(index) => Some(time - sent[usize::from(index)]),
            _ => None,
        });
        assert_eq!(delays.clone().count(), sent.len());
        delays.max().unwrap()
    })
}

#[test]
fn a_joiner_gets_5000_objects_at_a_ping_of_200_ms_and_no_action_is_a_tick_later() {
    let mut stage = crowd(5000);
    (0..2).for_each(|_| _ = stage.join(&link(30, 0.0), at(0.0, 0.0)));
    stage.run_for(secs(5));
    let joiner = stage.add(&link(100, 0.0), |_| {});
    stage.run_until(secs(5), |stage| stage.players[joiner].client.id().is_some());
    let start = stage.now;
    let during = slowest_action(&mut stage, [1, joiner], |stage| stage.players[joiner].objects.len() == 5002);
    let (took, end) = (stage.now - start - secs(1), stage.now + secs(3));
    let after = slowest_action(&mut stage, [1, joiner], |stage| stage.now > end);
    println!(
        "{took:?} and {} bytes; actions {during:?}, and later {after:?}",
        stage.players[joiner].bytes_received
    );
    assert!(took < secs(3) && (0..2).all(|it| during[it] <= after[it] + FRAME));
}

#[test]
fn on_a_thin_lossy_link_the_nearest_come_first_and_all_come() {
    let (mut stage, mut thin) = (crowd(2000), link(100, 0.05));
    thin.bit_rate = Some(128_000);
    let joiner = stage.add(&thin, |_| {});
    let took = stage.run_until(secs(20), |stage| stage.players[joiner].objects.len() == 2000);
    let player = &stage.players[joiner];
    let distances = player.told.iter().filter_map(|(_, told)| match told {
        Told::Spawned(id) => Some(player.objects[id].motion.position.length().to_f64()),
        _ => None,
    });
    let distances: Vec<_> = distances.collect();
    println!("{took:?}");
    assert!(2.0 * distances[..200].iter().sum::<f64>() < distances[1800..].iter().sum::<f64>());
}

#[test]
fn an_outage_shorter_than_the_timeout_loses_nothing() {
    let mut stage = crowd(500);
    let [(_, avatar), _] = [(); 2].map(|()| stage.join(&link(50, 0.0), at(0.0, 0.0)));
    stage.run_for(secs(2));
    stage.players[0].set_link(link(50, 1.0));
    let drone = stage.fire(0, DRONE, at(1.0, 0.0));
    let ids: Vec<_> = stage.server.objects(stage.now).filter(|it| it.kind == CRATE).map(|it| it.id).collect();
    for round in 0..90 {
        ids[100..].iter().for_each(|&id| stage.server.set_state(stage.now, id, &[round]).unwrap());
        stage.server.despawn(stage.now, ids[usize::from(round)]).unwrap();
        stage.spawn(CRATE, None, at(round.into(), 0.0));
        let (client, now) = stage.client(1);
        client.actions_mut().act(now, SHOUT, &[round]).unwrap();
        stage.run_for(ms(100));
    }
    stage.players[0].set_link(link(50, 0.0));
    stage.run_for(secs(3));
    let states = |objects: &mut dyn Iterator<Item = Object>| {
        objects.map(|it| (it.id, it.state().to_vec())).collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_eq!(
        states(&mut stage.players[0].objects.values().copied()),
        states(&mut stage.server.objects(stage.now))
    );
    assert!((0..90).all(|round| stage.players[0].has(Told::Action(round))));
    assert!([avatar, drone].into_iter().all(|id| stage.shown(1, id).is_some()));
}

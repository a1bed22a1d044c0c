//! A world on its way to a joiner, and outages.

use crate::harness::*;

fn crowd(objects: u32) -> Harness {
    let (mut harness, mut rng) = (Harness::new(&ServerConfig::new(RULES), 1), Rng::new(1));
    for index in 0..objects {
        let motion = at(between(&mut rng, -4000.0, 4000.0), between(&mut rng, -4000.0, 4000.0));
        harness.server.spawn(harness.now, CRATE, None, &motion, &index.to_le_bytes()).unwrap();
    }
    harness
}

/// The longest that an action of player 0 takes to reach `listener`, until `done`.
fn slowest_action(
    harness: &mut Harness,
    listeners: [usize; 2],
    done: impl Fn(&Harness) -> bool,
) -> [Duration; 2] {
    let mut sent = Vec::new();
    listeners.into_iter().for_each(|listener| harness.players[listener].told.clear());
    while !done(harness) {
        let (client, now) = harness.client(0);
        client.actions_mut().act(now, SHOUT, &[sent.len() as u8]).unwrap();
        sent.push(harness.now);
        harness.run_for(ms(50));
    }
    harness.run_for(secs(1));
    listeners.map(|listener| {
        let delays = harness.players[listener].told.iter().filter_map(|&(time, told)| match told {
            Told::Action(index) => Some(time - sent[usize::from(index)]),
            _ => None,
        });
        assert_eq!(delays.clone().count(), sent.len());
        delays.max().unwrap()
    })
}

#[test]
fn a_joiner_gets_5000_objects_at_a_ping_of_200_ms_and_no_action_is_a_tick_later() {
    let mut harness = crowd(5000);
    (0..2).for_each(|_| _ = harness.join(&link(30, 0.0), at(0.0, 0.0)));
    harness.run_for(secs(5));
    let joiner = harness.add(&link(100, 0.0), |_| {});
    harness.run_until(secs(5), |harness| harness.players[joiner].client.id().is_some());
    let start = harness.now;
    let during =
        slowest_action(&mut harness, [1, joiner], |harness| harness.players[joiner].objects.len() == 5002);
    let (took, end) = (harness.now - start - secs(1), harness.now + secs(3));
    let after = slowest_action(&mut harness, [1, joiner], |harness| harness.now > end);
    println!(
        "{took:?} and {} bytes; actions {during:?}, and later {after:?}",
        harness.players[joiner].bytes_received
    );
    assert!(took < secs(3) && (0..2).all(|it| during[it] <= after[it] + FRAME));
}

#[test]
fn on_a_thin_lossy_link_the_nearest_come_first_and_all_come() {
    let (mut harness, mut thin) = (crowd(2000), link(100, 0.05));
    thin.bit_rate = Some(128_000);
    let joiner = harness.add(&thin, |_| {});
    let took = harness.run_until(secs(20), |harness| harness.players[joiner].objects.len() == 2000);
    let player = &harness.players[joiner];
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
    let mut harness = crowd(500);
    let [(_, avatar), _] = [(); 2].map(|()| harness.join(&link(50, 0.0), at(0.0, 0.0)));
    harness.run_for(secs(2));
    harness.players[0].set_link(link(50, 1.0));
    let drone = harness.fire(0, DRONE, at(1.0, 0.0));
    let ids: Vec<_> =
        harness.server.objects(harness.now).filter(|it| it.kind == CRATE).map(|it| it.id).collect();
    for round in 0..90 {
        ids[100..].iter().for_each(|&id| harness.server.set_state(harness.now, id, &[round]).unwrap());
        harness.server.despawn(harness.now, ids[usize::from(round)]).unwrap();
        harness.spawn(CRATE, None, at(round.into(), 0.0));
        let (client, now) = harness.client(1);
        client.actions_mut().act(now, SHOUT, &[round]).unwrap();
        harness.run_for(ms(100));
    }
    harness.players[0].set_link(link(50, 0.0));
    harness.run_for(secs(3));
    let states = |objects: &mut dyn Iterator<Item = Object>| {
        objects.map(|it| (it.id, it.state().to_vec())).collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_eq!(
        states(&mut harness.players[0].objects.values().copied()),
        states(&mut harness.server.objects(harness.now))
    );
    assert!((0..90).all(|round| harness.players[0].has(Told::Action(round))));
    assert!([avatar, drone].into_iter().all(|id| harness.shown(1, id).is_some()));
}

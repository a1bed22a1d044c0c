//! The cache challenge.

use tickwire::state_sync::action::*;

use crate::world::*;

const TRUTH: u32 = 0x1111_1111;
const LIE: u32 = 0x2222_2222;

/// Makes player 0 a cheat that swaps the truth for the lie on one of its paths.
fn cheat_on(path: impl Fn(&World) -> Option<Destination>, seed: u64) -> World {
    let mut world = World::of(PLAIN, seed, [rough(30), rough(30)]);
    let path = path(&world);
    world.players[0].meddler = Some(Box::new(move |to, packet| {
        let place = packet.windows(4).position(|bytes| bytes == TRUTH.to_le_bytes());
        if let Some(place) = place.filter(|_| to == path) {
            packet[place..place + 4].copy_from_slice(&LIE.to_le_bytes());
        }
    }));
    world
}

#[test]
fn a_changed_message_of_the_servers_is_caught() {
    for seed in 0..10 {
        let mut world = cheat_on(|_| None, seed);
        world.act(1, WALK, TRUTH);
        world.run(3000);
        assert_eq!(world.players[0].values(), [LIE]);
        let incidents = world.incidents();
        assert!(
            !incidents.is_empty() && incidents.iter().all(|it| *it == ServerEvent::Tampered(world.id(0)))
        );
    }
}

#[test]
fn a_report_that_differs_from_the_cache_is_caught() {
    for seed in 0..10 {
        let mut world = cheat_on(|_| Some(Destination::Server), seed);
        world.act(0, EMOTE, TRUTH);
        world.run(3000);
        assert!(world.events.contains(&ServerEvent::Tampered(world.id(0))));
        assert!(!world.events.contains(&ServerEvent::Tampered(world.id(1))));
    }
}

#[test]
fn telling_a_peer_one_thing_and_the_server_another_is_disputed() {
    for seed in 0..10 {
        let mut world = cheat_on(|world| Some(Destination::Peer(world.id(1))), seed);
        world.act(0, EMOTE, TRUTH);
        world.run(8000);
        assert_eq!((world.values(), world.players[1].values()), (vec![TRUTH], vec![LIE]));
        assert_eq!(std::mem::take(&mut world.disputes), [(world.id(0), world.id(1))]);
        assert_eq!(world.incidents(), []);
    }
}

#[test]
fn a_client_that_stays_connected_but_never_answers_is_dropped() {
    let mut world = World::new(1, [clean(30)]);
    let mut buffer = [0; 64];
    world.players[0].is_frozen = true;
    for _ in 0..230 {
        let datagram = world.players[0].client.write_datagram(Destination::Server, &[], &mut buffer).unwrap();
        world.send(0, HOST, datagram);
        world.run(100);
    }
    assert_eq!(world.incidents(), [ServerEvent::Left(world.id(0), CloseReason::TooSlow)]);
}

#[test]
#[ignore = "long; run .ci/long"]
fn an_honest_client_is_never_accused() {
    for (seed, cached_actions) in [(1, 2), (2, 3), (3, 16), (4, 255)] {
        let (mut server, mut client) = (SERVER, CLIENT);
        (server.rules.cached_actions, client.rules.cached_actions, server.challenge_interval) =
            (cached_actions, cached_actions, ms(50));
        let mut world = World::empty(server, seed);
        for delay in [5, 40, 200] {
            world.join(client, rough(delay));
        }
        // Testimony reaches the server long before the report that it is about.
        world.connect(0, 2, rough(1));
        for _ in 0..2000 {
            let (player, kind) =
                (world.rng.below(3), [EMOTE, EMOTE, STRIKE, WALK][world.rng.below(4) as usize]);
            let value = world.rng.next_u32();
            _ = world.try_act(player as usize, kind, &value.to_le_bytes());
            let pause = world.rng.below(40);
            world.run(pause.into());
        }
        assert!(world.started.len() > 1500);
        assert_eq!(world.incidents(), []);
    }
}

#[test]
fn nor_is_one_whose_link_fails_around_a_challenge() {
    for wait in (0..2000).step_by(100) {
        let mut world = World::new(wait, [rough(30), rough(30)]);
        world.run(wait);
        world.act(0, EMOTE, 1);
        world.connect_one_way(HOST, 0, cut());
        world.run(9900);
        world.relink(0, rough(30));
        world.run(5000);
        assert!(world.incidents().iter().all(|event| matches!(event, ServerEvent::Left(..))));
    }
}

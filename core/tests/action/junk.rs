//! Seeded junk on both sides.

use tickwire::math::Rng;
use tickwire::state_sync::action::*;

use crate::world::*;

fn noise(rng: &mut Rng, most: u32) -> Vec<u8> {
    (0..rng.below(most + 1)).map(|_| rng.next_u32() as u8).collect()
}

fn damage(rng: &mut Rng, packet: &mut Vec<u8>) {
    let place = rng.below(packet.len() as u32) as usize;
    match rng.below(5) {
        0 => packet.truncate(place),
        1 => packet.extend(noise(rng, 40)),
        2 => packet[place] ^= 1 << rng.below(8),
        3 => packet[place] = rng.below(16) as u8,
        _ => packet[place..].iter_mut().take(9).for_each(|byte| *byte = 0xFF),
    }
}

#[test]
fn strangers_junk_is_counted_and_disturbs_nothing() {
    let mut world = World::new(1, [clean(10), clean(10)]);
    let mut rng = Rng::new(1);
    let dropped = |traffic: Traffic| traffic.malformed + traffic.strangers + traffic.forged;
    let before = [world.server.traffic(), world.players[0].client.traffic()].map(dropped);
    for round in 0..20_000 {
        let kind = [1 + rng.below(6), 0x80 + rng.below(128), rng.below(256)][round % 3] as u8;
        let packet = [vec![kind, rng.below(3) as u8], noise(&mut rng, 40)].concat();
        assert_eq!(
            world.server.handle_packet(world.server_now(), Address::link(9), &mut packet.clone()),
            None
        );
        world.players[0].receive(world.now, packet);
        if round % 200 == 0 {
            world.act(0, WALK, 1);
            world.run(50);
        }
    }
    let after = [world.server.traffic(), world.players[0].client.traffic()].map(dropped);
    // The server takes a long enough packet of the first kind for a request.
    assert!(after[0] > before[0] + 18_000 && after[1] == before[1] + 20_000, "{after:?}");
    assert_eq!((world.players[1].started.len(), world.incidents()), (100, vec![]));
    assert_eq!(world.players[0].datagrams, []);
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_client_whose_own_packets_are_damaged_harms_only_itself() {
    let mut faults = [0; 2];
    for seed in 0..150 {
        let mut world = World::empty(SERVER, seed);
        for _ in 0..3 {
            world.add(PLAIN, clean(10));
        }
        world.run(1000);
        let mut rng = Rng::new(seed);
        world.players[2].meddler = Some(Box::new(move |to, packet| {
            if to.is_some() == (seed % 2 == 0) && rng.below(4) == 0 {
                damage(&mut rng, packet);
            }
        }));
        for round in 0..60 {
            world.act(0, [WALK, CAST, WAVE][round % 3], 1);
            _ = world.try_act(2, round as u8 % 10, &[2; 20]);
            world.run(50);
        }
        world.run(3000);
        let honest = Some(world.id(0));
        assert_eq!(
            world.players[1].started.iter().filter(|it| it.actor == honest).count(),
            60,
            "seed {seed}"
        );
        assert_eq!([0, 1].map(|player| world.players[player].closed()), [None; 2], "seed {seed}");
        assert!(
            [0, 1].iter().all(|player| !world.events.contains(&ServerEvent::Tampered(world.id(*player))))
        );
        faults[0] += world.server.traffic().forbidden;
        faults[1] += world.players[2].client.traffic().forbidden;
    }
    assert!(faults.iter().all(|count| *count > 0), "the junk never got past the parser: {faults:?}");
}

#[test]
fn a_client_cannot_choose_a_laxer_policy() {
    for laxer in [Policy::Predict, Policy::Mutual] {
        let mut world = World::of(PLAIN, 2, [clean(10), clean(10)]);
        world.players[0].meddler = Some(Box::new(move |_, packet| {
            // The length, type, kind and id of the action.
            if let Some(place) = packet.windows(5).position(|bytes| bytes == [12, 1, CAST, 0, 0]) {
                packet[place + 1] = laxer as u8;
            }
        }));
        world.act(0, CAST, 1);
        world.run(1000);
        assert_eq!(world.incidents(), [ServerEvent::Left(world.id(0), CloseReason::Misbehaved)]);
        assert_eq!((world.requests, world.players[1].values()), (0, vec![]));
    }
}

#[test]
fn nor_tell_a_peer_of_an_action_that_needs_the_server() {
    let mut world = World::of(PLAIN, 3, [clean(10), clean(10)]);
    world.players[0].meddler = Some(Box::new(|_, packet| {
        if let Some(place) = packet.windows(5).position(|bytes| bytes == [12, 2, WAVE, 0, 0]) {
            packet[place + 2] = STRIKE;
        }
    }));
    world.act(0, WAVE, 1);
    world.act(0, WAVE, 2);
    world.run(1000);
    assert_eq!((world.players[1].values(), world.players[1].client.traffic().forbidden), (vec![2], 1));
}

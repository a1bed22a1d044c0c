//! Clients that have much to catch up on: after an outage, and on joining.

use tickwire::state_sync::action::*;

use crate::world::*;

#[test]
fn an_outage_in_a_busy_room_loses_nothing_and_holds_up_nobody() {
    for (kind, seconds) in [(WALK, 3), (WALK, 9), (CAST, 9), (WAVE, 9)] {
        let mut world = World::new(1, [25; 8].map(clean));
        world.relink(7, cut());
        let mut count = 0;
        for _ in 0..10 * seconds {
            (0..7).for_each(|player| {
                _ = world.try_act(player, kind, &[3; 32]).unwrap_or_else(|_| panic!("{kind}"))
            });
            count += 7 + usize::from(world.try_act(7, kind, &[3; 32]).is_ok());
            world.run(100);
        }
        world.relink(7, clean(25));
        world.run(3000);
        assert_eq!(world.incidents(), []);
        assert!(world.players.iter().all(|player| player.started.len() == count), "kind {kind}");
    }
}

#[test]
fn a_joiner_takes_a_world_of_1500_actions_in_one_call_and_in_order() {
    for kind in [WALK, CAST] {
        let mut world = World::new(2, [clean(25)]);
        let joiner = world.join(CLIENT, rough(100));
        for value in 0..1500_u32 {
            let audience =
                if value % 100 == 50 { Audience::Everyone } else { Audience::Only(world.id(joiner)) };
            world.server.act(world.server_now(), kind, &value.to_le_bytes(), audience).unwrap();
        }
        world.run(6000);
        assert_eq!(world.players[joiner].values(), Vec::from_iter(0..1500));
        assert_eq!((world.values(), world.incidents()), (Vec::from_iter(0..1500), vec![]));
    }
}

#[test]
fn a_world_of_any_size_goes_at_the_joiners_pace_and_nobody_else_waits() {
    const OBJECTS: u32 = 10_000;
    for kind in [WALK, CAST] {
        let mut world = World::new(3, [clean(25), clean(25)]);
        let joiner = world.join(CLIENT, clean(100));
        let (mut sent, mut ticks) = (0_u32, 0);
        while sent < OBJECTS {
            let (now, only) = (world.server_now(), |player| Audience::Only(world.id(player)));
            let (to_joiner, to_other) = (only(joiner), only(1));
            while sent < OBJECTS && world.server.act(now, kind, &sent.to_le_bytes(), to_joiner).is_ok() {
                sent += 1;
            }
            world.server.act(now, WALK, &OBJECTS.to_le_bytes(), Audience::Everyone).unwrap();
            world.server.act(now, WALK, &OBJECTS.to_le_bytes(), to_other).unwrap();
            world.act(0, WALK, OBJECTS);
            ticks += 1;
            world.run(55);
            assert_eq!(world.players[1].started.len(), 3 * ticks);
        }
        world.run(5000);
        let objects = world.players[joiner].values().into_iter().filter(|value| *value < OBJECTS);
        assert!(objects.eq(0..OBJECTS));
        assert_eq!((world.players[joiner].client.peers().count(), world.incidents()), (3, vec![]));
    }
}

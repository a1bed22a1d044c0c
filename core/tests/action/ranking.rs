//! The combined policy: which kinds are important, and the switch on ping.

use tickwire::state_sync::action::*;

use crate::world::*;

fn important(ranks: &[u8], percent: u8) -> Vec<u8> {
    let kinds: Vec<_> = ranks.iter().map(|rank| Kind::new(Policy::Combined, ms(0)).ranked(*rank)).collect();
    let mut rules = Rules::new(0, &kinds);
    rules.important_percent = percent;
    (0..=255).filter(|kind| rules.is_important(*kind)).collect()
}

fn switches(world: &World) -> Vec<Policy> {
    let events = world.players[0].events.iter();
    events
        .filter_map(|event| if let ClientEvent::Switched(policy) = event { Some(*policy) } else { None })
        .collect()
}

#[test]
fn the_lowest_ranks_are_important() {
    assert_eq!(important(&[3, 0, 9, 1], 75), [0, 1, 3]);
    assert_eq!(important(&[3, 0, 9, 1], 26), [1, 3]);
    assert_eq!(important(&[5; 8], 75), [0, 1, 2, 3, 4, 5]);
    assert_eq!((important(&[1, 2], 0), important(&[1, 2], 100)), (vec![], vec![0, 1]));
    assert_eq!(important(&[0; 256], 75).len(), 192);
}

#[test]
fn three_quarters_of_the_combined_kinds_are_important_by_default() {
    assert!((0..=255).filter(|kind| RULES.is_important(*kind)).eq([7, 8, 9]));
}

#[test]
fn an_important_kind_is_verified_near_the_server_and_predicted_far_from_it() {
    let mut world = World::new(1, [rough(15), rough(120)]);
    for (player, policy, at_once) in [(0, Policy::Verify, 0), (1, Policy::Predict, 1)] {
        assert_eq!(world.players[player].client.policy(STRIKE), Some(policy));
        world.act(player, STRIKE, 1);
        world.run(1);
        assert_eq!(world.players[player].state, at_once);
        world.run(2000);
    }
    for log in [&world.started, &world.players[0].started, &world.players[1].started] {
        assert!(log.iter().map(|it| it.policy).eq([Policy::Verify, Policy::Predict]));
    }
}

#[test]
fn an_unimportant_kind_is_mutual_and_cached_beside_the_servers_messages() {
    let mut world = World::new(2, [rough(30), rough(30)]);
    world.act(0, EMOTE, 9);
    world.run(1);
    assert_eq!(world.players[0].state, 9);
    world.run(1000);
    world.act(1, WALK, 2);
    world.run(1000);
    assert_eq!((world.requests, world.values(), world.players[1].values()), (1, vec![9, 2], vec![9, 2]));
    let cache = world.players[0].client.cache().map(|action| (action.policy, action.payload[0]));
    assert!(cache.eq([(Policy::Mutual, 9), (Policy::Predict, 2)]));
}

#[test]
fn the_switch_follows_a_lasting_change_and_loses_no_action() {
    let mut world = World::new(3, [rough(15), rough(15)]);
    for delay in [120, 15] {
        world.connect(0, HOST, rough(delay));
        for _ in 0..100 {
            world.act(0, STRIKE, 1);
            world.run(100);
        }
    }
    world.run(2000);
    assert_eq!(switches(&world), [Policy::Predict, Policy::Verify]);
    assert_eq!([0, 1].map(|player| world.players[player].started.len()), [200; 2]);
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_ping_that_hovers_at_either_threshold_does_not_flap() {
    for delay in (25..90).step_by(5) {
        let mut world = World::new(delay, [rough(delay)]);
        world.run(120_000);
        assert!(switches(&world).len() <= 1, "{:?} at {delay} ms", switches(&world));
    }
}

#[test]
fn spikes_do_not_switch() {
    let mut world = World::new(4, [rough(15)]);
    for _ in 0..20 {
        for (delay, span) in [(200, 700), (15, 2000)] {
            world.relink(0, rough(delay));
            world.run(span);
        }
    }
    assert_eq!(switches(&world), []);
}

//! The rules, on virtual time.

use fireball::player::{Effect, own_wizard};
use fireball::rules::*;
use fireball::simulation::Simulation;
use tickwire::math::{Fixed, Vec2};
use tickwire::state_sync::replication::Object;
use tickwire::time::Duration;

use crate::args;

fn run(game: &mut Simulation, millis: u64) {
    let end = game.now + Duration::from_millis(millis);
    while game.now < end {
        game.step().unwrap();
    }
}

/// Two wizards that stand at these places, at a ping of 200 ms.
fn duel(flags: &str, places: [Vec2; 2]) -> Simulation {
    let args = args(&format!("--lag-ms 100 --loss 0 {flags}"));
    let mut game = Simulation::new(&args).unwrap();
    for (index, place) in places.into_iter().enumerate() {
        game.add_bot(&args).unwrap();
        game.players[index].1.bot = None;
        run(&mut game, 3000);
        game.server.teleport(game.now, wizard(&game, index).id, &moving(place, Vec2::ZERO)).unwrap();
    }
    run(&mut game, 500);
    game
}

fn wizard(game: &Simulation, player: usize) -> Object {
    own_wizard(&game.players[player].0, game.now).unwrap()
}

fn seen(game: &Simulation, player: usize, kind: u8) -> Vec<Object> {
    game.players[player].0.objects(game.now).filter(|it| it.kind == kind).collect()
}

fn cast(game: &mut Simulation, player: usize, millis: u64) {
    game.players[player].1.intent.casts = true;
    run(game, millis);
}

#[test]
fn a_hit_hurts_and_throws_and_the_fourth_scores() {
    let game = &mut duel("", [point(-10, -15), point(-7, -15)]);
    cast(game, 0, 10);
    assert_eq!([seen(game, 0, FIREBALL).len(), seen(game, 1, FIREBALL).len()], [1, 0]);
    run(game, 1500);
    assert_eq!(value(&wizard(game, 1)), FULL_HEALTH - 1);
    assert!(wizard(game, 1).motion.position.x > Fixed::from_int(-3));
    (0..3).for_each(|_| cast(game, 0, 1500));
    assert_eq!(seen(game, 1, TOMB)[0].state(), [0, 0]);
    assert_eq!(Vec::from_iter(seen(game, 1, CARD).iter().map(value)).iter().sum::<u8>(), 1);
    assert_eq!((seen(game, 1, WIZARD).len(), game.referee.tally.points[0]), (1, 1));
    run(game, 2000);
    assert_eq!(value(&wizard(game, 1)), FULL_HEALTH);
    cast(game, 1, 500);
    assert_eq!(game.referee.tally.casts, 5);
}

#[test]
fn a_fall_scores_only_after_a_hit() {
    let game = &mut duel("", [point(-12, 0), point(-5, 0)]);
    cast(game, 0, 1000);
    assert_eq!(seen(game, 0, TOMB)[0].state(), [1, 0]);
    game.players[0].1.intent.direction = point(1, 0);
    run(game, 1700);
    assert!(seen(game, 1, TOMB).iter().any(|tomb| tomb.state() == [1]));
    assert_eq!((game.referee.tally.falls, game.referee.tally.points.iter().sum()), (2, 1));
}

#[test]
fn fireballs_stop_each_other_and_walls_stop_everything() {
    let game = &mut duel("", [point(-20, -15), point(20, -15)]);
    game.players[1].1.intent.casts = true;
    cast(game, 0, 1500);
    assert_eq!((game.referee.tally.clashes, game.referee.tally.hits), (1, 0));

    let (client, player) = &mut game.players[0];
    client.spawn(game.now, FIREBALL, &moving(point(-20, -15), point(0, -28)), &[]).unwrap();
    player.intent.direction = point(0, -1);
    run(game, 1000);
    let is_at_wall =
        |(it, _): &(Effect, _)| matches!(it, Effect::Burst(at) if at.is_within(point(-20, -19), Fixed::HALF));
    assert!(game.players[1].1.effects.iter().any(is_at_wall));
    assert!(wizard(game, 0).motion.position.xy().is_within(confine(point(-20, -20)), Fixed::HALF));
}

#[test]
fn a_cast_with_no_mana_is_refused_and_nobody_else_sees_it() {
    let game = &mut duel("", [point(-30, -15), point(30, -15)]);
    for _ in 0..4 {
        game.players[0].1.mana = Mana::default();
        cast(game, 0, 20);
    }
    assert_eq!(seen(game, 0, FIREBALL).len(), 4);
    run(game, 400);
    assert_eq!([seen(game, 0, FIREBALL).len(), seen(game, 1, FIREBALL).len()], [3, 3]);
    assert_eq!((game.referee.tally.refusals, game.players[0].1.mana.charges(game.now)), (1, Mana::CHARGES));
}

#[test]
fn a_taunt_is_heard_under_every_policy_and_only_verify_makes_its_actor_wait() {
    for policy in ["predict", "verify", "mutual", "combined"] {
        let game = &mut duel(&format!("--policy {policy}"), [point(-30, 0), point(30, 0)]);
        let taunt = Effect::Taunt(game.players[0].0.id());
        let hears = |game: &Simulation| {
            [0, 1].map(|index| game.players[index].1.effects.iter().any(|it| it.0 == taunt))
        };
        game.players[0].1.intent.taunts = true;
        run(game, 20);
        assert_eq!(hears(game), [policy != "verify", false], "{policy}");
        run(game, 600);
        assert_eq!(hears(game), [true; 2], "{policy}");
    }
}

#[test]
fn a_player_who_leaves_while_down_is_gone_for_good() {
    let game = &mut duel("", [point(-12, 0), point(0, 0)]);
    assert_eq!(seen(game, 0, TOMB).len(), 1);
    game.players[1].0.actions_mut().leave(game.now);
    while game.step().is_ok() {}
    run(game, 3000);
    assert_eq!([CARD, WIZARD, TOMB].map(|kind| seen(game, 0, kind).len()), [1, 1, 0]);
}

#[test]
fn eight_bots_on_a_bad_network_finish_a_round_and_begin_the_next() {
    let args = args("--lag-ms 100 --loss 0.05");
    let game = &mut Simulation::new(&args).unwrap();
    (0..WIZARDS).for_each(|_| game.add_bot(&args).unwrap());
    while seen(game, 0, CROWN).is_empty() {
        assert!(game.now.as_millis() < 600_000);
        run(game, 100);
    }
    assert_eq!(seen(game, 0, CROWN)[0].owner, game.referee.tally.winner);
    assert!(game.server.objects(game.now).all(|it| it.kind != CARD || value(&it) <= 1));
    assert_eq!(game.referee.tally.refusals, 0);
}

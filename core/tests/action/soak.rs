//! Long random play, with outages and visitors.

use std::collections::BTreeMap;

use tickwire::state_sync::action::*;

use crate::player::{Started, apply};
use crate::world::*;

const RESIDENTS: usize = 4;

struct Done {
    player: usize,
    kind: u8,
    policy: Policy,
    /// Unique, and rising.
    value: u32,
}

impl Done {
    /// Its value after the server's verdict.
    fn outcome(&self) -> Option<u32> {
        match self.value % 10 {
            9 if self.policy != Policy::Mutual => None,
            8 if self.policy != Policy::Mutual => Some(self.value - 1),
            _ => Some(self.value),
        }
    }
}

fn play(world: &mut World) -> Vec<Done> {
    let (mut done, mut visitor) = (Vec::new(), None);
    for round in 1..3000 {
        let player = world.rng.below(RESIDENTS as u32) as usize;
        let kind = [WALK, CAST, WAVE, EMOTE, STRIKE][world.rng.below(5) as usize];
        let (value, policy) =
            (round * 10 + world.rng.below(10), world.players[player].client.policy(kind).unwrap());
        let mut payload = value.to_le_bytes().to_vec();
        payload.resize(4 + world.rng.below(29) as usize, 0);
        match world.try_act(player, kind, &payload) {
            Ok(_) => done.push(Done { player, kind, policy, value }),
            Err(error) => assert_eq!(error, CallError::Full),
        }
        let link = rough(5 + u64::from(world.rng.below(120)));
        match round % 300 {
            0 => world.relink(player, cut()),
            50 => (0..RESIDENTS).for_each(|player| world.connect(player, HOST, link.clone())),
            100 => visitor = Some(world.add(CLIENT, link)),
            150 => world.relink(player, link),
            250 => world.leave(visitor.unwrap()),
            _ => {}
        }
        let pause = world.rng.below(80);
        world.run(pause.into());
    }
    world.run(15_000);
    done
}

/// The values in a log, by actor and policy, which are the orders that are kept.
fn sequences<'a>(log: impl Iterator<Item = &'a Started>) -> BTreeMap<(ClientId, u8), Vec<u32>> {
    let mut sequences = BTreeMap::<_, Vec<_>>::new();
    log.for_each(|it| sequences.entry((it.actor.unwrap(), it.policy as u8)).or_default().push(it.value));
    sequences
}

#[test]
#[ignore = "long; run .ci/long"]
fn every_action_is_delivered_exactly_once_and_in_order() {
    let seeds = std::env::var("SOAK_WORLDS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed, [10, 30, 60, 100].map(rough));
        world.packet_bytes = [MAX_PACKET_BYTES, 200][seed as usize % 2];
        let done = play(&mut world);
        assert!(done.len() > 2500, "seed {seed}: {}", done.len());
        let residents: Vec<_> = (0..RESIDENTS).map(|player| world.id(player)).collect();
        let is_visitors =
            |it: &ServerEvent| matches!(it, ServerEvent::Left(id, _) if !residents.contains(id));
        assert!(world.incidents().iter().all(is_visitors), "seed {seed}: {:?}", world.incidents());

        let expected = |is_heard: &dyn Fn(&Done) -> bool| {
            let mut sequences = BTreeMap::<_, Vec<_>>::new();
            for done in done.iter().filter(|done| is_heard(done)) {
                sequences
                    .entry((residents[done.player], done.policy as u8))
                    .or_default()
                    .extend(done.outcome());
            }
            sequences.retain(|_, values| !values.is_empty());
            sequences
        };
        assert!(sequences(world.started.iter()) == expected(&|done| done.kind != WAVE), "seed {seed}");

        let by_round: BTreeMap<_, _> = done.iter().map(|done| (done.value / 10, done)).collect();
        for (index, player) in world.players[..RESIDENTS].iter().enumerate() {
            let (own, others): (Vec<&Started>, Vec<_>) =
                player.started.iter().partition(|it| it.actor == player.me());
            assert!(sequences(others.into_iter()) == expected(&|done| done.player != index), "seed {seed}");

            // Whatever was pulled back on the way, the state is that of the accepted actions alone.
            let outcomes =
                own.iter().filter(|it| !it.is_replay).filter_map(|it| by_round[&(it.value / 10)].outcome());
            assert_eq!(
                outcomes.clone().count(),
                done.iter().filter(|it| it.player == index).filter_map(Done::outcome).count()
            );
            assert_eq!(
                (player.state, player.client.unverified()),
                (outcomes.fold(0, apply), 0),
                "seed {seed}"
            );
        }
        println!("seed {seed}: {} actions", done.len());
    }
}

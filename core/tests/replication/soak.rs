//! Random worlds with loss, outages, joins, leaves, and objects that cross the borders of views.
//!
//! `SOAK_WORLDS` sets how many, and `SOAK_SEED` the first seed.

use std::collections::{BTreeMap, HashMap};

use crate::harness::*;

const RADIUS: i32 = 40;
/// How long it takes for a client to hear that an object has left its view, in frames, outside an outage.
const GRACE: u32 = 60;

struct Soak {
    harness: Harness,
    rng: Rng,
    avatars: BTreeMap<usize, ObjectId>,
    /// The last frame in which each player was entitled to each object.
    entitled: HashMap<(usize, ObjectId), u32>,
    outages: Vec<(usize, u32, tickwire::sim::LinkProfile)>,
    frame: u32,
}

impl Soak {
    fn motion(&mut self, speed: f64) -> Motion {
        let [x, y, east, north] = [80.0, 80.0, speed, speed].map(|most| between(&mut self.rng, -most, most));
        moving((x, y), (east, north))
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        options.get(self.rng.below(options.len() as u32) as usize).copied()
    }

    /// What the server would have `player` see, with `margin` added to the radius.
    fn view(&self, player: usize, margin: Fixed) -> BTreeMap<ObjectId, Object> {
        let (centre, me) = (self.harness.place(self.avatars[&player]), Some(self.harness.id(player)));
        let sees = |it: &Object| {
            it.owner == me
                || it.kind == SCORE
                || (it.kind != HAND && it.motion.position.is_within(centre, n(RADIUS) + margin))
        };
        self.harness.server.objects(self.harness.now).filter(sees).map(|it| (it.id, it)).collect()
    }

    fn disturb(&mut self) -> Option<()> {
        let (now, players) = (self.harness.now, self.avatars.keys().copied().collect::<Vec<_>>());
        let others = self.harness.server.objects(now).filter(|it| it.kind != AVATAR).collect::<Vec<_>>();
        let (player, object, motion) = (self.pick(&players), self.pick(&others), self.motion(7.0));
        let (state, owner) = (
            &self.rng.next_u32().to_le_bytes()[..self.rng.below(5) as usize],
            player.map(|it| self.harness.id(it)),
        );
        match self.rng.below(100) {
            0 if self.harness.players.len() < 8 => {
                let mut link = link(self.pick(&[0, 30, 120])?, self.pick(&[0.0, 0.05, 0.2])?);
                (link.jitter, link.duplication, link.reordering) =
                    (ms(self.pick(&[0, 40])?), 0.05, self.pick(&[0.0, 0.2])?);
                let packet_bytes = self.pick(&[MIN_PACKET_BYTES as u16, 1200])?;
                self.harness.add(&link, |it| it.packet_bytes = packet_bytes);
            }
            1 if self.rng.below(8) == 0 && self.outages.is_empty() => {
                self.avatars.remove(&player?);
                let (client, now) = self.harness.client(player?);
                client.actions_mut().leave(now);
            }
            2 if self.outages.iter().all(|it| Some(it.0) != player) && self.rng.below(3) == 0 => {
                self.outages.push((
                    player?,
                    self.frame + self.rng.below(300),
                    self.harness.players[player?].up.link.clone(),
                ));
                self.harness.players[player?].set_link(link(0, 1.0));
            }
            3..25 => {
                let (kind, owner) = (
                    self.pick(&[CRATE, CRATE, CRATE, DRONE, SCORE, HAND])?,
                    self.pick(&[None, None, owner])?,
                );
                _ = self.harness.server.spawn(now, kind, owner, &motion, state);
            }
            25..38 => self.harness.server.despawn(now, object?.id).unwrap(),
            38..52 => self.harness.server.set_state(now, object?.id, state).unwrap(),
            52..58 => self.harness.server.teleport(now, object?.id, &motion).unwrap(),
            58..60 => self.harness.server.teleport(now, self.avatars[&player?], &motion).unwrap(),
            60..63 => {
                let owner = owner.filter(|_| state.len() > 1);
                if self.harness.server.set_owner(now, object?.id, owner).is_ok() && owner.is_none() {
                    self.harness.disowned.push(object?.id);
                }
            }
            63..72 => self
                .harness
                .server
                .set_motion(
                    now,
                    object?.id,
                    &Motion::new(object?.motion.position, motion.velocity, Vec3::ZERO),
                )
                .unwrap(),
            choice => {
                let (avatar, kind) = (
                    self.harness.shown(player?, self.avatars[&player?])?,
                    self.pick(&[FIREBALL, FIREBALL, DRONE])?,
                );
                let own = self.harness.players[player?]
                    .objects
                    .values()
                    .filter(|it| it.owner == owner)
                    .map(|it| it.id)
                    .collect::<Vec<_>>();
                let own = self.pick(&own).and_then(|id| self.harness.shown(player?, id))?;
                let (client, now) = self.harness.client(player?);
                let from = |object: Object| Motion::new(object.motion.position, motion.velocity, Vec3::ZERO);
                match choice % 4 {
                    0 => _ = client.spawn(now, kind, &from(avatar), state),
                    1 => _ = client.set_state(own.id, state),
                    2 => _ = client.set_motion(now, own.id, &from(own)),
                    _ => _ = client.set_motion(now, avatar.id, &from(avatar)),
                }
            }
        }
        Some(())
    }

    fn note_views(&mut self) {
        for &player in self.avatars.keys() {
            // The server goes by the paths that it has told, which are up to a threshold off at each end.
            let view = self.view(player, Fixed::ONE);
            self.entitled.extend(view.into_keys().map(|id| ((player, id), self.frame)));
        }
    }

    fn step(&mut self) {
        self.frame += 1;
        for (player, _, link) in self.outages.extract_if(.., |it| it.1 <= self.frame) {
            self.harness.players[player].set_link(link);
        }
        for player in 0..self.harness.players.len() {
            if self.harness.players[player].client.id().is_some()
                && !self.entitled.keys().any(|it| it.0 == player)
            {
                let motion = self.motion(0.0);
                self.avatars.insert(player, self.harness.spawn(AVATAR, Some(player), motion));
            }
        }
        self.note_views();
        self.harness.frame();
        self.note_views();
        for &player in self.avatars.keys() {
            for (_, told) in std::mem::take(&mut self.harness.players[player].told) {
                // One that has ended is told of however long that takes.
                if let Told::Spawned(id) = told
                    && self.harness.server.object(self.harness.now, id).is_some()
                {
                    let last = self.entitled.get(&(player, id));
                    assert!(
                        last.is_some_and(|last| last + GRACE >= self.frame),
                        "player {player} got {id:?}, last due at {last:?} of {}",
                        self.frame
                    );
                }
            }
        }
    }

    fn run(seed: u64) {
        let (harness, rng) = (Harness::new(&config(RADIUS, 150), seed), Rng::new(seed));
        let mut soak = Self {
            harness,
            rng,
            avatars: BTreeMap::new(),
            entitled: HashMap::new(),
            outages: Vec::new(),
            frame: 0,
        };
        for _ in 0..1500 {
            // Some places are left for avatars.
            let objects: Vec<_> =
                soak.harness.server.objects(soak.harness.now).filter(|it| it.kind != AVATAR).collect();
            objects
                .iter()
                .skip(130)
                .for_each(|it| soak.harness.server.despawn(soak.harness.now, it.id).unwrap());
            soak.disturb();
            soak.step();
        }
        (0..480).for_each(|_| soak.step());
        for object in soak.harness.server.objects(soak.harness.now).collect::<Vec<_>>() {
            let rest = Motion::new(object.motion.position, Vec3::ZERO, Vec3::ZERO);
            soak.harness.server.set_motion(soak.harness.now, object.id, &rest).unwrap();
        }
        (0..300).for_each(|_| soak.step());
        soak.check();
    }

    fn check(&self) {
        for &player in self.avatars.keys() {
            let [least, most] =
                [-RULES.precision, RULES.precision].map(|margin| self.view(player, margin + margin));
            let has = &self.harness.players[player].objects;
            assert!(least.keys().all(|id| has.contains_key(id)), "player {player} lacks some of its view");
            for (id, told) in has {
                let (truth, shown) =
                    (most.get(id).expect("it is not in view"), self.harness.shown(player, *id).unwrap());
                assert_eq!(
                    (shown.kind, shown.owner, shown.state()),
                    (truth.kind, truth.owner, truth.state()),
                    "{id:?}"
                );
                assert!(
                    shown.motion.position.is_within(truth.motion.position, RULES.precision),
                    "{shown:?} {truth:?}"
                );
                let is_own_word = told.kind == DRONE && told.owner == Some(self.harness.id(player));
                assert!(
                    told.owner == truth.owner && (is_own_word || told.state() == truth.state()),
                    "{id:?}: an event is missing"
                );
            }
        }
    }
}

#[test]
#[ignore = "long; run .ci/long"]
fn each_client_ends_with_exactly_its_view_and_is_sent_nothing_outside_it() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse::<u64>().unwrap());
    let first = setting("SOAK_SEED", 0);
    let fails = |&seed: &u64| std::panic::catch_unwind(|| Soak::run(seed)).is_err();
    // In the first two, an owner sets a state just as it is overruled.
    let failed: Vec<_> =
        [31, 82].into_iter().chain(first..first + setting("SOAK_WORLDS", 10)).filter(fails).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

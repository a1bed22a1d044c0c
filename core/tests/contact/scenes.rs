//! Seeded random scenes before the oracle.

use tickwire::math::{Fixed, Quat, Rng};
use tickwire::state_sync::contact::{Body, Event, TracerConfig};
use tickwire::state_sync::reckon::{Model, Motion};
use tickwire::time::Instant;

use crate::oracle::{History, Stretch, Verdict};
use crate::{ball, drain, tracer, vector};

const TICK: u64 = 50_000;

#[derive(Clone, Copy)]
struct Scene {
    movers: u32,
    ticks: u64,
    /// Half the side of the space in which movers appear.
    room: f64,
    is_flat: bool,
    radius: f64,
    speed: f64,
    acceleration: f64,
    models: &'static [Model],
    centre: f64,
    epoch: u64,
}

const CROWD: Scene = Scene {
    movers: 48,
    ticks: 80,
    room: 25.0,
    is_flat: true,
    radius: 1.5,
    speed: 12.0,
    acceleration: 8.0,
    models: &[Model::Fvw],
    centre: 0.0,
    epoch: 0,
};

fn signed(rng: &mut Rng) -> f64 {
    f64::from(rng.next_u32() as i32) / 2_f64.powi(31)
}

impl Scene {
    fn spread(&self, rng: &mut Rng, size: f64) -> [f64; 3] {
        [signed(rng) * size, signed(rng) * size, if self.is_flat { 0.0 } else { signed(rng) * size }]
    }

    fn body(&self, rng: &mut Rng) -> Body {
        let mut body = match rng.below(12) {
            0 => Body::region(vector(self.spread(rng, self.room).map(f64::abs))),
            1 => Body::region(vector(self.spread(rng, self.radius * 3.0).map(f64::abs))),
            2 => ball(0.0),
            3 => ball(self.radius).with_layers(rng.below(4), rng.below(4)),
            4 => ball(self.radius).with_owner(rng.below(self.movers)),
            _ => ball(signed(rng).abs() * self.radius),
        };
        if rng.below(8) == 0 {
            body.radius = Fixed::from_f64(self.radius);
        }
        body
    }

    fn stretch(&self, rng: &mut Rng, body: Body, start: u64, position: Option<[f64; 3]>) -> Stretch {
        let position = position.unwrap_or_else(|| self.spread(rng, self.room).map(|part| part + self.centre));
        let order = rng.below(5);
        let motion = Motion::new(
            vector(position),
            vector(self.spread(rng, if order > 0 { self.speed } else { 0.0 })),
            vector(self.spread(rng, if order > 2 { self.acceleration } else { 0.0 })),
        )
        .oriented(Quat::IDENTITY, vector([0.0, 0.0, signed(rng) * 3.0]));
        Stretch { body, start, model: self.models[rng.below(self.models.len() as u32) as usize], motion }
    }

    /// Registers, corrects, reshapes and removes at random, with paths that start early, late and on time.
    fn play(&self, seed: u64, config: &TracerConfig) -> (History, Vec<Event>) {
        let (rng, mut tracer) = (&mut Rng::new(seed), tracer(config));
        let mut history: History = vec![Vec::new(); self.movers as usize];
        let mut events = drain(&mut tracer, Instant::from_micros(self.epoch));
        for now in (0..self.ticks).map(|tick| self.epoch + tick * TICK) {
            for (id, past) in (0..).zip(&mut history) {
                if past.last().is_some_and(|&(from, _)| from > now || rng.below(12) > 0) {
                    continue;
                }
                let start =
                    [now, now + u64::from(rng.below(120_000)), now.saturating_sub(rng.below(120_000).into())]
                        [rng.below(3) as usize];
                past.push(match (past.last().and_then(|it| it.1), rng.below(10)) {
                    (None, _) => {
                        let body = self.body(rng);
                        let new = self.stretch(rng, body, start, None);
                        tracer.add(id, &body, &new.path()).unwrap();
                        (start.max(now), Some(new))
                    }
                    (Some(_), 0) => {
                        tracer.remove(id).unwrap();
                        (now, None)
                    }
                    (Some(old), 1) => {
                        let body = self.body(rng);
                        tracer.set_body(id, &body).unwrap();
                        (now, Some(Stretch { body, ..old }))
                    }
                    (Some(old), choice) => {
                        let start = start.max(old.start);
                        let new =
                            self.stretch(rng, old.body, start, (choice > 3).then(|| old.position(start)));
                        tracer.correct(id, &new.path()).unwrap();
                        (start.max(now), Some(new))
                    }
                });
            }
            events.extend(drain(&mut tracer, Instant::from_micros(now + TICK)));
        }
        (history, events)
    }

    fn config(&self, cell_size: f64) -> TracerConfig {
        let mut config = TracerConfig::new(self.movers);
        (config.pairs, config.cell_size) = (self.movers * self.movers, Fixed::from_f64(cell_size));
        config
    }

    fn judge(&self, seeds: u64) -> Verdict {
        let mut verdict = Verdict::default();
        for seed in 0..seeds {
            let config = self.config([16.0, 2.0, 1024.0, 0.25, 64.0][seed as usize % 5]);
            let (history, events) = self.play(seed, &config);
            verdict.judge(&history, &events, self.epoch + self.ticks * TICK, config.tolerance.to_f64());
        }
        println!("{verdict:?}");
        assert!(verdict.entries > 500, "the scenes test too little");
        verdict
    }

    fn judge_strictly(&self, seeds: u64) {
        let verdict = self.judge(seeds);
        assert!(verdict.grazes * 200 <= verdict.entries, "{verdict:?}");
    }
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_flat_crowd() {
    CROWD.judge_strictly(40);
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_crowd_in_space() {
    Scene { is_flat: false, room: 10.0, ..CROWD }.judge_strictly(40);
}

#[test]
fn a_pile() {
    Scene { room: 1.0, ticks: 30, ..CROWD }.judge(7);
}

#[test]
#[ignore = "long; run .ci/long"]
fn too_few_movers_for_a_grid() {
    Scene { movers: 12, room: 8.0, ..CROWD }.judge_strictly(100);
}

#[test]
#[ignore = "long; run .ci/long"]
fn small_fast_bullets() {
    Scene { radius: 0.3, speed: 1500.0, acceleration: 1000.0, room: 60.0, ..CROWD }.judge_strictly(30);
}

#[test]
#[ignore = "long; run .ci/long"]
fn huge_bodies() {
    Scene { radius: 1300.0, speed: 2000.0, acceleration: 800.0, room: 8000.0, ticks: 50, ..CROWD }
        .judge_strictly(20);
}

#[test]
#[ignore = "long; run .ci/long"]
fn far_from_the_origin_after_a_year() {
    Scene { centre: -32_000.0, epoch: 365 * 86_400 * 1_000_000, ..CROWD }.judge_strictly(10);
}

#[test]
#[ignore = "long; run .ci/long"]
fn slow_movers_graze_within_the_tolerance() {
    let verdict = Scene { radius: 0.01, speed: 0.05, acceleration: 0.05, room: 0.1, ..CROWD }.judge(10);
    assert!(verdict.grazes > 0);
}

#[test]
#[ignore = "long; run .ci/long"]
fn curved_paths() {
    let models = &[Model::Rpb, Model::Rvb, Model::Turn, Model::Coast, Model::Burst, Model::Fvw];
    Scene { models, movers: 36, room: 18.0, ticks: 50, ..CROWD }.judge(15);
}

#[test]
fn a_scene_gives_the_same_events_each_time() {
    let play = || CROWD.play(1, &CROWD.config(8.0)).1;
    assert_eq!(play(), play());
}

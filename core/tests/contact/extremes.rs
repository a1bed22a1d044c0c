//! The ends of every range. Overflow checks are on, so a wrap is a panic.

use std::collections::BTreeSet;

use tickwire::math::{Fixed, Quat, Rng, Vec3};
use tickwire::state_sync::contact::EventKind::{Enter, Exit};
use tickwire::state_sync::contact::{Body, TracerConfig};
use tickwire::state_sync::reckon::{Model, Motion, Path};
use tickwire::time::{Duration, Instant};

use crate::{ball, drain, line, parabola, told, tracer, vector};

#[test]
fn the_fastest_point_hits_a_wall_of_no_thickness() {
    for movers in [2, 100] {
        let mut tracer = tracer(&TracerConfig::new(movers));
        tracer.add(0, &Body::region(vector([0.0, 1.0, 1.0])), &line(0, 0.0, 0.0)).unwrap();
        tracer.add(1, &ball(0.0), &line(0, -29_000.0, 29_000.0)).unwrap();
        assert_eq!(told(&mut tracer, 9000), [(1000, Enter, 0, 1), (1000, Exit, 0, 1)]);
    }
}

#[test]
fn a_mover_stops_at_the_edge_of_the_world_and_does_not_come_round() {
    let mut tracer = tracer(&TracerConfig::new(100));
    tracer.add(0, &ball(1.0), &line(0, 32_000.0, 1000.0)).unwrap();
    tracer.add(1, &ball(100.0), &line(0, -32_768.0, 0.0)).unwrap();
    tracer.add(2, &ball(1.0), &line(0, 32_767.0, 0.0)).unwrap();
    assert_eq!(told(&mut tracer, 1_000_000), [(765, Enter, 0, 2)]);
    assert_eq!(tracer.next_deadline(), Instant::MAX);
}

#[test]
fn a_mover_goes_on_past_the_64_seconds_of_its_path() {
    let mut tracer = tracer(&TracerConfig::new(2));
    tracer.add(0, &ball(1.0), &line(0, 0.0, 5.0)).unwrap();
    tracer.add(1, &ball(1.0), &line(0, 400.0, 0.0)).unwrap();
    assert_eq!(told(&mut tracer, 128_100), [(79_600, Enter, 0, 1), (80_400, Exit, 0, 1)]);
    assert_eq!(tracer.path(0).unwrap().position_at(tracer.now()).x.floor_to_int(), 640);
    assert_eq!(tracer.correct(0, &line(127_900, 0.0, 0.0)), Ok(()), "it is newer than what the game gave");
}

#[test]
fn a_circle_goes_on_too() {
    // A lap of radius 10 takes 2π seconds.
    let motion = Motion::new(Vec3::ZERO, vector([10.0, 0.0, 0.0]), vector([0.0, 10.0, 0.0]));
    for model in [Model::Rpb, Model::Turn] {
        let mut tracer = tracer(&TracerConfig::new(2));
        let path = Path::new(model, Instant::ZERO, &motion.oriented(Quat::IDENTITY, vector([0.0, 0.0, 1.0])));
        tracer.add(0, &ball(0.1), &path).unwrap();
        tracer.add(1, &ball(0.1), &parabola(0, [0.0, 20.0, 0.0], [0.0; 3], [0.0; 3])).unwrap();
        assert_eq!(told(&mut tracer, 200_000).len(), 2 * 32, "{model:?}");
    }
}

#[test]
fn a_region_can_hold_the_whole_world() {
    let mut tracer = tracer(&TracerConfig::new(100));
    tracer.add(0, &Body::region(vector([32_768.0; 3])), &line(0, 0.0, 0.0)).unwrap();
    for (id, corner) in [(1, -32_768.0), (2, 32_768.0)] {
        tracer.add(id, &ball(1.0), &parabola(id.into(), [corner; 3], [0.0; 3], [0.0; 3])).unwrap();
    }
    assert_eq!(told(&mut tracer, 9), [(1, Enter, 0, 1), (2, Enter, 0, 2)]);
}

#[test]
fn movers_that_slide_along_each_other_do_not_flicker() {
    let mut tracer = tracer(&TracerConfig::new(3));
    tracer.add(0, &Body::region(vector([9000.0, 1.0, 1.0])), &line(0, 0.0, 0.0)).unwrap();
    for (id, y) in [(1, 2.0), (2, 4.0)] {
        tracer.add(id, &ball(1.0), &parabola(0, [0.0, y, 0.0], [7.3, 0.0, 0.0], [0.37, 0.0, 0.0])).unwrap();
    }
    let mut events = told(&mut tracer, 100_000);
    events.sort_by_key(|event| event.2);
    assert_eq!(events, [(0, Enter, 0, 1), (0, Enter, 1, 2)]);
}

#[test]
fn any_calls_with_any_values_keep_events_paired_and_ordered() {
    for seed in 0..150 {
        let rng = &mut Rng::new(seed);
        let number = |rng: &mut Rng| match rng.below(8) {
            0 => Fixed::MIN,
            1 => Fixed::MAX,
            2 | 3 => Fixed::ZERO,
            _ => Fixed::from_bits(rng.next_u32() as i32 >> rng.below(32)),
        };
        let triple = |rng: &mut Rng| Vec3::new(number(rng), number(rng), number(rng));
        let mut config = TracerConfig::new([6, 40][seed as usize % 2]);
        (config.pairs, config.corrections) = (rng.below(30), rng.below(5));
        config.cell_size = Fixed::from_bits(1 << rng.range(13..27));
        config.tolerance = Fixed::from_bits(1 << rng.range(4..17));
        let (mut tracer, mut touching) = (tracer(&config), BTreeSet::new());
        let mut now = [Instant::ZERO, Instant::MAX - Duration::from_secs(2)][usize::from(seed % 5 == 0)];
        drain(&mut tracer, now);

        for _ in 0..150 {
            let motion =
                Motion::new(triple(rng), triple(rng), triple(rng)).oriented(Quat::IDENTITY, triple(rng));
            let model = Model::from_code(rng.range(-6..13) as u8).unwrap_or(Model::Fvw);
            let mut span = || Duration::from_micros((rng.next_u32() >> rng.range(4..32)).into());
            let path = Path::new(model, now + span() - span(), &motion);
            let mut body = Body::sphere(number(rng).abs().min(Body::MAX_RADIUS));
            body.half_size = Vec3::new(number(rng).abs(), number(rng).abs(), number(rng).abs());
            let id = rng.below(7);
            let _refusal = match rng.below(8) {
                0 => tracer.remove(id),
                1 => tracer.set_body(id, &body),
                2..5 => tracer.add(id, &body, &path),
                _ => tracer.correct(id, &path),
            };

            let mut last = now;
            now += Duration::from_micros(rng.below(60_000).into());
            for event in drain(&mut tracer, now) {
                assert!(
                    last <= event.time && event.time <= now && event.a < event.b,
                    "seed {seed}: {event:?}"
                );
                last = event.time;
                let pair = (event.a, event.b);
                match event.kind {
                    Enter => assert!(touching.insert(pair)),
                    Exit => assert!(touching.remove(&pair)),
                    _ => assert!(!touching.contains(&pair) && touching.len() == config.pairs as usize),
                }
            }
            let listed = (0..7).flat_map(|a| tracer.touching(a).map(move |b| (a.min(b), a.max(b))));
            assert_eq!(listed.collect::<BTreeSet<_>>(), touching);
        }
    }
}

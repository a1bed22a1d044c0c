//! Paths that reach the tracer after their start.

use tickwire::math::Rng;
use tickwire::state_sync::contact::EventKind::{Enter, Exit};
use tickwire::state_sync::contact::{Tracer, TracerConfig};
use tickwire::time::Instant;

use crate::{ball, drain, line, parabola, told, tracer};

const SHOT: u32 = 0;

/// Resting balls of radius 1/4 on the x axis, from id 1 on, after 2 s.
fn targets(places: &[f64]) -> Tracer<'static> {
    let mut tracer = tracer(&TracerConfig::new(100));
    (1..).zip(places).for_each(|(id, &x)| tracer.add(id, &ball(0.25), &line(0, x, 0.0)).unwrap());
    assert_eq!(told(&mut tracer, 2000), []);
    tracer
}

#[test]
fn a_late_shot_hits_what_it_has_passed_in_order() {
    let mut tracer = targets(&[3.25, 1.25, 5.0, 10.25]);
    tracer.add(SHOT, &ball(0.0), &line(1950, 0.0, 100.0)).unwrap();
    let events = drain(&mut tracer, Instant::from_secs(3));
    let entries = events.iter().filter(|it| it.kind == Enter);
    let millis = |time: Instant| (time.as_micros() + 100) / 1000;
    let entries: Vec<_> = entries.map(|it| (it.b, millis(it.happened), millis(it.time))).collect();
    assert_eq!(entries, [(2, 1960, 2000), (1, 1980, 2000), (3, 1997, 2000), (4, 2050, 2050)]);
    assert_eq!(events.len(), 8);
}

#[test]
fn one_that_is_removed_or_turned_at_its_first_hit_hits_nothing_behind() {
    for is_removed in [true, false] {
        let mut tracer = targets(&[3.0, 1.0]);
        tracer.add(SHOT, &ball(0.0), &line(1950, 0.0, 100.0)).unwrap();
        assert_eq!(tracer.poll_event(Instant::from_secs(3)).unwrap().b, 2);
        if is_removed { tracer.remove(SHOT) } else { tracer.correct(SHOT, &line(2000, 0.5, -100.0)) }
            .unwrap();
        assert_eq!(told(&mut tracer, 3000), [(2000, Exit, SHOT, 2)]);
    }
}

#[test]
fn a_late_correction_brings_a_contact_once() {
    let mut tracer = targets(&[3.0]);
    tracer.add(SHOT, &ball(0.0), &line(0, 0.0, 0.0)).unwrap();
    assert_eq!(told(&mut tracer, 2100), []);
    tracer.correct(SHOT, &line(2000, 0.0, 100.0)).unwrap();
    assert_eq!(told(&mut tracer, 2110), [(2100, Enter, SHOT, 1), (2100, Exit, SHOT, 1)]);
    tracer.correct(SHOT, &line(2010, 1.0, 100.0)).unwrap();
    assert_eq!(told(&mut tracer, 2120), []);
    // Another shot under the same id is another contact.
    tracer.remove(SHOT).unwrap();
    tracer.add(SHOT, &ball(0.0), &line(2010, 1.0, 100.0)).unwrap();
    assert_eq!(told(&mut tracer, 2130).len(), 2);
}

#[test]
fn nothing_is_hit_before_it_was_there() {
    let mut tracer = targets(&[]);
    tracer.add(1, &ball(1.0), &line(2000, 2.0, 0.0)).unwrap();
    // A path from long ago says where a mover is, and not that it was there.
    tracer.add(2, &ball(1.0), &line(0, 6.0, 0.0)).unwrap();
    tracer.add(3, &ball(1.0).with_layers(0, 0), &line(1900, 10.0, 0.0)).unwrap();
    assert_eq!(told(&mut tracer, 2000), []);
    tracer.set_body(3, &ball(1.0)).unwrap();
    tracer.add(SHOT, &ball(0.0), &line(1800, 0.0, 100.0)).unwrap();
    assert_eq!(told(&mut tracer, 3000), []);
}

#[test]
fn a_late_shot_into_a_swerving_crowd_hits_what_a_punctual_one_does() {
    let mut hits = 0;
    for seed in 0..200 {
        let entries = |late_ms: u64| {
            let (mut rng, mut tracer) = (Rng::new(seed), tracer(&TracerConfig::new(41)));
            let mut pair = |size: i32| [rng.range(-size..size).into(), rng.range(-size..size).into(), 0.0];
            let shot = parabola(1000, [0.0; 3], pair(150), [0.0; 3]);
            for id in 1..41 {
                let path = parabola(900, pair(30), pair(40), pair(20));
                let turn = 900 + 10 * u64::from(id);
                let place = path.position_at(Instant::from_millis(turn));
                tracer.add(id, &ball(2.0).with_layers(2, 1), &path).unwrap();
                tracer
                    .correct(
                        id,
                        &parabola(turn, [place.x.to_f64(), place.y.to_f64(), 0.0], pair(40), [0.0; 3]),
                    )
                    .unwrap();
            }
            drain(&mut tracer, Instant::from_millis(1000 + late_ms));
            tracer.add(SHOT, &ball(0.1), &shot).unwrap();
            let events = drain(&mut tracer, Instant::from_secs(2));
            let mut entries: Vec<_> = events
                .iter()
                .filter(|it| it.kind == Enter)
                .map(|it| (it.b, it.happened.as_micros()))
                .collect();
            entries.sort_unstable();
            entries.dedup_by_key(|it| it.0);
            entries
        };
        let punctual = entries(0);
        for late in [50, 250].map(entries) {
            let is_same = |(a, b): (&(u32, u64), &(u32, u64))| a.0 == b.0 && a.1.abs_diff(b.1) < 100;
            assert!(late.len() == punctual.len() && late.iter().zip(&punctual).all(is_same), "seed {seed}");
        }
        hits += punctual.len();
    }
    assert!(hits > 200, "{hits}");
}

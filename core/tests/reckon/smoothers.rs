//! Each smoother against its formula, and what is continuous in it.

use tickwire::math::{Angle, Fixed, Rng};
use tickwire::state_sync::reckon::{
    Model, Motion, Pdu, Replicas, ReplicasConfig, Sender, SenderConfig, Smoother,
};
use tickwire::time::Duration;

use crate::support::*;

#[test]
fn each_follows_its_textbook_formula_and_then_the_path_exactly() {
    // Shown at 2 with speed 2 when a PDU arrives that is 100 ms old.
    let (x0, v0, blend) = (2.0, 2.0, 0.2);
    let goal = |s: f64| 4.0 - 3.0 * (s + 0.1) + 4.0 * (s + 0.1).powi(2);
    let goal_speed = |s: f64| -3.0 + 8.0 * (s + 0.1);
    let news = Pdu::new(ID, at(900), Model::Fvw, pushed(moving(4.0, -3.0), [8.0, 0.0, 0.0]));
    for smoother in SMOOTHERS {
        let mut replicas = table(1, smoother);
        replicas.handle_pdu(at(0), OWNER, &line(0, 0.0, 2.0)).unwrap();
        replicas.handle_pdu(at(1000), OWNER, &news).unwrap();
        for ms in 0..200 {
            let s = ms as f64 / 1000.0;
            let (u, rest, end) = (s / blend, 1.0 - s / blend, goal(blend));
            let expected = match smoother {
                Smoother::Linear => x0 + (end - x0) * u,
                Smoother::Quadratic => x0 + v0 * s + (end - x0 - v0 * blend) * u * u,
                Smoother::Cubic => {
                    let (second, third) = (x0 + v0 * blend / 3.0, end - goal_speed(blend) * blend / 3.0);
                    x0 * rest.powi(3) + 3.0 * u * rest * (second * rest + third * u) + end * u.powi(3)
                }
                Smoother::Projective => {
                    let projected = x0 + (v0 + (goal_speed(0.0) - v0) * u) * s + 4.0 * s * s;
                    projected + (goal(s) - projected) * u
                }
                _ => goal(s),
            };
            assert_near(shown(&replicas, 1000 + ms), vector([expected, 0.0, 0.0]), 0.0005);
        }
        assert_eq!(replicas.get(ID).unwrap().motion_at(at(1200)), news.path().motion_at(at(1200)));
    }
}

/// The largest jumps in position and in velocity, measured on positions alone, as PDUs arrive and as blends end.
fn jumps(smoother: Smoother) -> (f64, f64) {
    const STEP: Duration = Duration::from_micros(500);
    let mut rng = Rng::new(1);
    let mut replicas = table(1, smoother);
    let (mut position_jump, mut velocity_jump, mut ms) = (0f64, 0f64, 0);
    // The slope at the first of three points, exact for a parabola.
    let slope = |replicas: &Replicas<'_>, times: [_; 3]| {
        let [a, b, c] = times.map(|now| floats(replicas.get(ID).unwrap().position_at(now)));
        vector([0, 1, 2].map(|axis| (4.0 * b[axis] - 3.0 * a[axis] - c[axis]) / 0.001))
    };
    let before = |replicas: &Replicas<'_>, now| -slope(replicas, [now, now - STEP, now - STEP - STEP]);
    let after = |replicas: &Replicas<'_>, now| slope(replicas, [now, now + STEP, now + STEP + STEP]);
    replicas.handle_pdu(at(0), OWNER, &line(0, 0.0, 1.0)).unwrap();
    for _ in 0..2000 {
        // Two in three arrive in the middle of a blend.
        ms += 20 + u64::from(rng.below(270));
        let (now, end) = (at(ms), at(ms + 200));
        let (old, arriving) = (replicas.get(ID).unwrap().motion_at(now), before(&replicas, now));
        let (position, mut motion) = (random_vector(&mut rng, 2.0), random_motion(&mut rng));
        motion.position = position;
        replicas.handle_pdu(now, OWNER, &Pdu::new(ID, at(ms - 10), random_model(&mut rng), motion)).unwrap();
        let new = replicas.get(ID).unwrap().motion_at(now);
        position_jump = position_jump.max(distance(old.position, new.position));
        velocity_jump = velocity_jump
            .max(distance(arriving, after(&replicas, now)))
            .max(distance(before(&replicas, end), after(&replicas, end)));
        if smoother != Smoother::Snap {
            assert!(
                old.orientation.angle_to(new.orientation) < Angle::from_degrees(Fixed::from_ratio(1, 100))
            );
        }
        if smoother == Smoother::Cubic {
            assert_near(new.velocity, old.velocity, 0.002);
        }
    }
    (position_jump, velocity_jump)
}

#[test]
fn all_but_snap_keep_the_position_and_only_the_cubic_keeps_the_velocity_too() {
    for smoother in SMOOTHERS {
        let (position, velocity) = jumps(smoother);
        println!("{smoother:?}: {position} and {velocity}");
        assert_eq!(position == 0.0, smoother != Smoother::Snap, "{smoother:?}: {position}");
        // A difference of rounded positions over so short a time is this coarse.
        assert!(
            if smoother == Smoother::Cubic { velocity < 0.6 } else { velocity > 10.0 },
            "{smoother:?}: {velocity}"
        );
    }
}

/// The worst error in degrees after the first second of a spin, and the PDUs, with a tick of three frames at 60 Hz.
fn spin(rate: f64, told_rate: f64) -> (f64, u32) {
    let (mut sender, mut replicas) =
        (Sender::new(&SenderConfig::new(ID)).unwrap(), table(1, Smoother::Cubic));
    let mut worst = 0f64;
    for frame in 0..900 {
        let ms = frame * 50 / 3;
        let heading = Angle::from_radians(Fixed::from_f64(rate * ms as f64 / 1000.0));
        let truth = Motion::REST.facing(heading, Fixed::from_f64(told_rate));
        if let Some(bytes) = (frame % 3 == 0).then(|| poll(&mut sender, ms, &truth)).flatten() {
            replicas.handle_bytes(at(ms), OWNER, &mut &bytes[..]).unwrap();
        }
        let off = replicas.get(ID).unwrap().motion_at(at(ms)).orientation.angle_to(truth.orientation);
        worst = worst.max(if ms < 1000 { 0.0 } else { off.to_degrees().to_f64() });
    }
    (worst, replicas.stats().accepted)
}

#[test]
fn a_spin_is_shown_near_the_truth_at_any_rate_that_the_format_holds() {
    for rate in [0.6, 3.1, 8.0, -8.0, 15.9] {
        let (worst, pdus) = spin(rate, rate);
        assert!(worst < 3.5 && pdus < 15, "{rate}: {worst} degrees, {pdus} PDUs");
    }
}

#[test]
fn lag_does_not_build_up_when_corrections_come_faster_than_the_blend() {
    for rate in [2.0, 8.0, 16.0_f64] {
        let (worst, _) = spin(rate, 0.0);
        assert!(worst < 1.5 * (rate * 0.05).to_degrees(), "{rate}: {worst}");
    }
    for smoother in SMOOTHERS {
        let mut replicas = table(1, smoother);
        for tick in 0..100 {
            // It moves by one unit on each tick, and tells no velocity.
            replicas.handle_pdu(at(25 * tick), OWNER, &line(25 * tick, tick as f64, 0.0)).unwrap();
        }
        assert_near(shown(&replicas, 2475), vector([99.0, 0.0, 0.0]), 1.5);
    }
}

#[test]
fn a_correction_past_the_snap_distance_is_not_hidden() {
    let mut config = ReplicasConfig::new(1);
    config.snap_distance = Fixed::from_int(10);
    for (x, expected) in [(10.0, 0.0), (10.5, 10.5)] {
        let mut replicas = Replicas::owned(&config).unwrap();
        replicas.handle_pdu(at(0), OWNER, &line(0, 0.0, 0.0)).unwrap();
        replicas.handle_pdu(at(50), OWNER, &line(50, x, 0.0)).unwrap();
        assert_eq!(shown(&replicas, 50).x.to_f64(), expected);
    }
}

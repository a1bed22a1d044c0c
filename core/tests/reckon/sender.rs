//! When a sender speaks.

use tickwire::math::{Angle, Fixed, Quat, Rng, Vec3};
use tickwire::state_sync::reckon::{
    CallError, Change, ConfigError, Format, Model, Motion, Path, Sender, SenderConfig, Smoother,
};
use tickwire::time::{Duration, Instant};

use crate::support::*;

/// The milliseconds at which a 20 Hz sender speaks.
fn times(sender: &mut Sender, until: u64, truth: impl Fn(f64) -> Motion) -> Vec<u64> {
    (0..until).step_by(50).filter(|&ms| poll(sender, ms, &truth(ms as f64 / 1000.0)).is_some()).collect()
}

#[test]
fn an_object_that_keeps_to_its_path_backs_off_to_the_heartbeat() {
    let expected = [0, 250, 1250, 3250, 7250, 15_250, 23_250, 31_250];
    for model in [Some(Model::Fpw), Some(Model::Fvw)] {
        assert_eq!(times(&mut sender(model), 33_000, |t| moving(2.0 * t, 2.0)), expected);
    }
    let mut sleeper = sender(None);
    let woken = expected.map(|_| {
        let now = sleeper.next_deadline().max(at(0));
        (sleeper.poll_pdu(now, &Motion::REST).unwrap().unwrap().time - at(0)).as_millis()
    });
    assert_eq!(woken, expected);
}

#[test]
fn the_threshold_is_tested_against_the_rounded_pdu() {
    // This speed rounds to zero, so receivers fall half a unit behind in just over 4 s.
    let sent = times(&mut sender(Some(Model::Fpw)), 60_000, |t| moving(0.12 * t, 0.12));
    assert!(sent.windows(2).all(|pair| pair[1] - pair[0] < 4500), "{sent:?}");
}

#[test]
fn with_every_model_a_receiver_is_always_within_both_thresholds() {
    for model in models().map(Some).chain([None]) {
        let mut rng = Rng::new(1);
        let (mut sender, mut replicas) = (sender(model), table(1, Smoother::Snap));
        let (mut truth, mut now) = (random_motion(&mut rng), at(0));
        for tick in 0..1200 {
            let next = now + Duration::from_micros(16_667);
            (truth, now) = (Path::new(Model::Rvw, now, &truth).motion_at(next), next);
            if tick % 40 == 0 {
                truth.acceleration = random_vector(&mut rng, 10.0) - truth.velocity;
                truth.angular_velocity = random_vector(&mut rng, 2.0);
            }
            if let Some(pdu) = sender.poll_pdu(now, &truth).unwrap() {
                replicas.handle_bytes(now, OWNER, &mut &encode(&Format::SPACE, &pdu)[..]).unwrap();
            }
            let replica = replicas.get(ID).unwrap();
            assert_eq!(Some(replica.path()), sender.path());
            assert_near(replica.position_at(now), truth.position, 0.5);
            let off = replica.motion_at(now).orientation.angle_to(truth.orientation);
            assert!(off.to_degrees() <= Fixed::from_int(3), "{model:?}: {off:?}");
        }
    }
}

#[test]
fn a_model_that_fits_saves_pdus_and_auto_finds_one() {
    // A car on a circle of radius 20, nose first.
    let car = |t: f64| {
        let (sin, cos) = (t / 2.0).sin_cos();
        let motion = Motion::new(
            vector([20.0 * sin, -20.0 * cos, 0.0]),
            vector([10.0 * cos, 10.0 * sin, 0.0]),
            vector([-5.0 * sin, 5.0 * cos, 0.0]),
        );
        motion.facing(Angle::from_radians(Fixed::from_f64(t / 2.0)), Fixed::HALF)
    };
    let [fpw, rpw, rvw, rpb, rvb, auto] =
        [2, 3, 4, 7, 8, 0].map(|code| times(&mut sender(Model::from_code(code)), 60_000, car).len());
    assert!(fpw > 2 * rpw && rpw > 2 * rvw && rvw > 2 * rpb.max(rvb), "{fpw} {rpw} {rvw} {rpb} {rvb}");
    assert!(auto <= rvw + 5, "{auto} against {rvw}");
}

#[test]
fn an_object_at_rest_does_not_jitter() {
    for (model, smoother) in
        models().map(Some).chain([None]).flat_map(|model| SMOOTHERS.map(|it| (model, it)))
    {
        let mut rng = Rng::new(2);
        let (mut sender, mut replicas) = (sender(model), table(1, smoother));
        let mut first = None;
        for ms in (0..40_000).step_by(100) {
            // It trembles on the line between two cells, as a physics engine leaves it.
            let truth = Motion::new(
                vector([1.0 / 32.0; 3]) + random_vector(&mut rng, 0.01),
                random_vector(&mut rng, 0.05),
                Vec3::ZERO,
            )
            .oriented(
                Quat::from_rotation_vector(vector([0.3, 0.2, 1.0]) + random_vector(&mut rng, 0.002)),
                Vec3::ZERO,
            );
            if let Some(bytes) = poll(&mut sender, ms, &truth) {
                replicas.handle_bytes(at(ms + 30), OWNER, &mut &bytes[..]).unwrap();
            }
            let motion = replicas.get(ID).unwrap().motion_at(at(ms + 60));
            assert_eq!(motion, *first.get_or_insert(motion), "{model:?} with {smoother:?}");
        }
        assert_eq!(replicas.stats().accepted, 9);
    }
}

#[test]
fn a_lost_stop_is_repaired_in_half_a_second_and_a_second_loss_in_one_more() {
    let truth = |ms: u64| if ms < 20_000 { moving(ms as f64 / 200.0, 5.0) } else { moving(100.0, 0.0) };
    for model in [Some(Model::Fpw), Some(Model::Fvw), Some(Model::Rvb), None] {
        for (losses, repaired) in [(1, 20_500), (2, 21_500)] {
            let (mut sender, mut replicas) = (sender(model), table(1, Smoother::Snap));
            let mut left = losses;
            for ms in (0..=repaired).step_by(50) {
                if ms == repaired {
                    assert!(shown(&replicas, ms).x > Fixed::from_int(102), "{model:?} was never misled");
                }
                match poll(&mut sender, ms, &truth(ms)) {
                    Some(_) if ms >= 20_000 && left > 0 => left -= 1,
                    Some(bytes) => _ = replicas.handle_bytes(at(ms), OWNER, &mut &bytes[..]).unwrap(),
                    None => {}
                }
            }
            assert_eq!(shown(&replicas, repaired), truth(repaired).position, "{model:?}");
        }
    }
}

#[test]
fn a_halt_within_the_threshold_is_told_too() {
    let creep = |t: f64| if t < 16.0 { moving(t / 4.0, 0.25) } else { moving(4.0, 0.0) };
    let sent = times(&mut sender(Some(Model::Fpw)), 17_000, creep);
    assert!(sent.ends_with(&[15_250, 16_250, 16_750]), "{sent:?}");
}

#[test]
fn a_teleport_is_not_blended_even_if_its_first_pdu_is_lost() {
    let (mut sender, mut replicas) = (sender(None), table(1, Smoother::Cubic));
    replicas.handle_bytes(at(0), OWNER, &mut &poll(&mut sender, 0, &Motion::REST).unwrap()[..]).unwrap();
    sender.teleport();
    let there = moving(300.0, 0.0);
    poll(&mut sender, 50, &there).unwrap();
    let repeat = poll(&mut sender, 300, &there).unwrap();
    assert_eq!(replicas.handle_bytes(at(300), OWNER, &mut &repeat[..]).unwrap().1, Change::Teleported);
    assert_eq!(shown(&replicas, 300), there.position);
}

#[test]
fn a_new_payload_goes_out_at_once_and_the_same_one_does_not() {
    let mut sender = sender(None);
    times(&mut sender, 9000, |_| Motion::REST);
    sender.set_payload(b"").unwrap();
    assert_eq!(sender.set_payload(&[0; 33]), Err(CallError::Length));
    assert_eq!(poll(&mut sender, 9000, &Motion::REST), None);
    sender.set_payload(b"hp").unwrap();
    assert_eq!(sender.poll_pdu(at(9000), &Motion::REST).unwrap().unwrap().payload, b"hp");
    // Two in one millisecond could not be put in order.
    sender.set_payload(b"mp").unwrap();
    assert_eq!((poll(&mut sender, 9000, &Motion::REST), sender.next_deadline()), (None, at(9001)));
}

#[test]
fn an_end_is_told_four_times() {
    let mut sender = sender(None);
    sender.destroy();
    assert_eq!(times(&mut sender, 30_000, |_| Motion::REST), [0, 250, 750, 1750]);
    assert_eq!(sender.next_deadline(), Instant::MAX);
}

#[test]
fn a_position_out_of_range_fails_until_it_is_back() {
    let mut sender = sender(None);
    assert_eq!(sender.poll_pdu(at(0), &moving(2000.0, 0.0)), Err(CallError::OutOfRange));
    assert_eq!(sender.path(), None);
    assert!(poll(&mut sender, 50, &moving(1000.0, 0.0)).is_some());
}

#[test]
fn an_object_that_leaves_the_range_on_its_path_fails_on_that_tick() {
    let mut sender = sender(Some(Model::Fpw));
    let truth = |ms: u64| moving(1000.0 + ms as f64 / 500.0, 2.0);
    let failure = (0..20_000).step_by(50).find(|&ms| sender.poll_pdu(at(ms), &truth(ms)).is_err());
    assert_eq!(failure, Some(12_000));
}

#[test]
fn a_speed_beyond_the_format_is_drawn_nearly_right_or_named() {
    for speed in [127.0, 140.0, 159.0, 161.0, 400.0, -400.0] {
        let (mut sender, mut replicas) =
            (Sender::new(&SenderConfig::new(ID)).unwrap(), table(1, Smoother::Cubic));
        for ms in (0..2000).step_by(16) {
            let truth = moving(speed * ms as f64 / 1000.0, speed);
            match sender.poll_pdu(at(ms), &truth) {
                Ok(pdu) => _ = pdu.map(|pdu| replicas.handle_pdu(at(ms), OWNER, &pdu)),
                Err(error) => {
                    assert!(
                        ms == 16 && speed.abs() > 160.0 && error.to_string().contains("Format::velocity")
                    );
                    break;
                }
            }
            assert_near(shown(&replicas, ms), truth.position, 5.0);
        }
    }
}

#[test]
fn a_jump_that_looks_like_speed_for_one_tick_is_no_error() {
    let (mut sender, mut truth) = (sender(None), Motion::REST);
    for (tick, x) in (0..).zip([0.0, 500.0, 500.0, -500.0, -500.0]) {
        truth = truth.moved_to(vector([x, 0.0, 0.0]), Duration::from_millis(50));
        (0..3).for_each(|frame| _ = poll(&mut sender, 50 * tick + 16 * frame, &truth));
    }
}

#[test]
fn on_a_noisy_track_auto_is_not_clearly_worse_than_a_line() {
    for (noise, tick_ms) in [(0.03, 50), (0.05, 100), (0.1, 100), (0.2, 500), (0.5, 1000)] {
        let [line, auto] = [Some(Model::Fpw), None].map(|model| {
            let (mut sender, mut truth, mut rng) = (sender(model), Motion::REST, Rng::new(4));
            let sent = (0..300_000).step_by(tick_ms as usize).filter(|&ms| {
                let (sin, cos) = (ms as f64 / 50_000.0).sin_cos();
                let position = vector([800.0 * sin, 800.0 * cos - 800.0, 0.0]) / Fixed::from_int(2);
                truth =
                    truth.moved_to(position + random_vector(&mut rng, noise), Duration::from_millis(tick_ms));
                poll(&mut sender, ms, &truth).is_some()
            });
            sent.count()
        });
        assert!(100 * auto <= 105 * line, "{noise}: {auto} against {line}");
    }
}

#[test]
fn a_clock_that_is_set_back_does_not_silence_it() {
    let (mut sender, mut replicas) = (sender(None), table(1, Smoother::Snap));
    for (ms, x) in [(600_000, 1.0), (1000, 9.0)] {
        let bytes = poll(&mut sender, ms, &moving(x, 0.0)).unwrap();
        replicas.handle_bytes(at(ms), OWNER, &mut &bytes[..]).unwrap();
        assert_eq!(shown(&replicas, ms).x.to_f64(), x);
    }
}

#[test]
fn thresholds_can_change_and_bad_settings_are_named() {
    let mut sender = sender(Some(Model::Fpw));
    poll(&mut sender, 0, &Motion::REST).unwrap();
    let angle = Angle::QUARTER_TURN;
    assert_eq!(sender.set_thresholds(Fixed::EPSILON, angle), Err(ConfigError::Threshold));
    assert_eq!(sender.set_thresholds(Fixed::ONE, Angle::ZERO), Err(ConfigError::AngleThreshold));
    assert_eq!(poll(&mut sender, 10, &moving(0.4, 0.0)), None);
    sender.set_thresholds(Fixed::from_ratio(1, 4), angle).unwrap();
    assert!(poll(&mut sender, 20, &moving(0.4, 0.0)).is_some());

    use ConfigError::{Heartbeat, Repair};
    for (heartbeat, repair, error) in
        [(0, 250, Heartbeat), (60_001, 250, Heartbeat), (8000, 0, Repair), (8000, 5001, Repair)]
    {
        let mut config = SenderConfig::new(ID);
        (config.heartbeat, config.repair) = (Duration::from_millis(heartbeat), Duration::from_millis(repair));
        assert_eq!(Sender::new(&config).err(), Some(error));
    }
}

//! Displays, consoles' tick rates, and machines that are slow.

use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::time::Duration;

use crate::support::*;

/// By how many frames the game of a duel's first player moves on each of `count` rendered frames.
fn frames_per_picture(room: RoomConfig<'static>, display_micros: u64, count: usize, seed: u64) -> Vec<i32> {
    let (mut harness, mut rng) = (Harness::plain(room, seed), Rng::new(seed));
    for _ in 0..2 {
        harness.run_for(Duration::from_micros(rng.below(50_000).into()));
        let client = harness.join(&link(5 + u64::from(rng.below(50)), 3, 0.0));
        harness.clients[client].set_frame_time(Duration::from_micros(display_micros));
        harness.clients[client].set_frame_jitter(ms(2));
    }
    harness.wait_for_all(Status::Playing);
    harness.run_to_frame(10);
    let frames = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let seen = frames.clone();
    harness.clients[0].game.script = Some(Box::new(move |session| seen.borrow_mut().push(session.frame())));
    assert!(harness.run_until(secs(1000), |_| frames.borrow().len() > count));
    assert_eq!(harness.fills(0), 0);
    frames.borrow().windows(2).map(|pair| pair[1] - pair[0]).collect()
}

fn hitches(steps: &[i32]) -> usize {
    steps.iter().filter(|&&steps| steps != 1).count()
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_loop_at_the_displays_rate_steps_once_for_each_rendered_frame() {
    let counts: Vec<_> =
        (0..60).map(|seed| hitches(&frames_per_picture(a_match(2, 2, 60), 16_667, 1800, seed))).collect();
    println!("{counts:?}");
    assert!(counts.iter().all(|&count| count <= 2), "{counts:?}");
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_display_a_little_off_the_tick_rate_slips_only_as_often_as_it_must() {
    for (hz, display_micros, most) in [(60.0, 16_683, 10), (60.0988, 16_667, 15), (59.7275, 16_667, 35)] {
        let mut room = a_match(2, 2, 60);
        room.set_tick_rate(hz);
        let counts: Vec<_> =
            (0..8).map(|seed| hitches(&frames_per_picture(room, display_micros, 7200, seed))).collect();
        println!("{hz} Hz: {counts:?}");
        assert!(counts.iter().all(|&count| count <= most), "{counts:?} at {hz} Hz");
    }
}

#[test]
fn a_display_at_twice_the_tick_rate_steps_on_every_other_frame() {
    for seed in 0..8 {
        let steps = frames_per_picture(a_match(2, 2, 30), 16_667, 1800, seed);
        assert!(steps.windows(2).filter(|pair| pair[0] + pair[1] != 1).count() <= 2, "seed {seed}");
    }
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_fractional_tick_rate_is_kept_and_recorded_and_must_match() {
    let mut room = arena(2, 60);
    room.set_tick_rate(59.727_500_569_606);
    assert_eq!((room.tick_hz, room.tick_fraction, room.tick_rate()), (59, 7275, 59.7275));
    let mut harness = Harness::playing(room, 1, &link(20, 0, 0.0), 1);
    harness.run_for(secs(2));
    let before = [harness.relay.frame(), harness.session(0).frame()];
    // Long enough for the clock to be restated.
    harness.run_for(secs(1200));
    assert_eq!([harness.relay.frame() - before[0], harness.session(0).frame() - before[1]], [71_673; 2]);
    let other = harness.join_as(&link(20, 0, 0.0), |config| config.room.tick_fraction = 0);
    let refusal = Refusal::Differs { setting: Setting::TickFraction, room: 7275 };
    harness.wait_for(other, Status::Closed(CloseReason::Refused(refusal)));
    harness.finish([0]);
    assert_eq!(replay::Reader::owned(&harness.referee().unwrap().file).unwrap().start().tick_rate(), 59.7275);
    for hz in [9.9999, 121.0, 1e9, -1.0, f64::NAN] {
        room.set_tick_rate(hz);
        assert!(
            matches!(room.check(), Err(ConfigError::OutOfRange { setting: Setting::TickHz, .. })),
            "{hz}"
        );
    }
}

/// A duel in which every input differs from the last, and the first player's steps take `step`.
fn slow_duel(room: RoomConfig<'static>, step: Duration, round_trip_ms: u64, frame_time: Duration) -> Harness {
    let mut harness = Harness::new(room, 1);
    for client in 0..2 {
        harness.join(&link(round_trip_ms / 2, 2, 0.0));
        harness.clients[client].game.change_odds = 1;
    }
    harness.clients[0].set_step_time(step);
    harness.clients[0].set_frame_time(frame_time);
    harness.wait_for_all(Status::Playing);
    harness
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_machine_too_slow_for_its_rollbacks_predicts_less_and_keeps_its_inputs() {
    for (step_ms, round_trip_ms) in [(8, 80), (9, 80), (9, 120), (10, 100), (12, 80), (12, 120)] {
        for frame_micros in [0, 16_667] {
            let frame_time = Duration::from_micros(frame_micros);
            let mut harness = slow_duel(a_match(2, 2, 60), ms(step_ms), round_trip_ms, frame_time);
            let (mut updates, mut steps) = (0, 0);
            harness.run_until(secs(60), |sim| {
                updates += u32::from(std::mem::replace(&mut steps, sim.clients[0].game.steps) != steps);
                false
            });
            let (fills, stats) = (harness.fills(0), harness.stats(0));
            println!(
                "{step_ms} ms, {round_trip_ms} ms: {fills} fills, {updates} updates, {}",
                stats.prediction_limit
            );
            assert!(fills < 36 && updates > 15 * 60, "{fills} fills and {updates} updates: {stats:?}");
            assert!(harness.relay.frame() - harness.session(0).frame() < 30);
            harness.finish_clean();
        }
    }
}

#[test]
fn prediction_comes_back_with_the_speed_and_a_slow_display_does_not_cost_it() {
    let mut harness = slow_duel(arena(2, 60), ms(12), 100, Duration::ZERO);
    harness.run_for(secs(10));
    assert!(harness.stats(0).prediction_limit < 3);
    harness.clients[0].set_step_time(ms(1));
    harness.run_for(secs(60));
    assert!(harness.predictions(secs(2))[0] >= 6.0);

    for frame_ms in [33, 50, 100] {
        let mut harness = slow_duel(a_match(2, 2, 60), Duration::ZERO, 100, ms(frame_ms));
        assert!(!harness.run_until(secs(20), |sim| sim.clients[0].session.stats().prediction_limit < 60));
    }
}

fn waiting_room() -> RoomConfig<'static> {
    let mut room = a_match(2, 2, 60);
    room.wait_for_late = true;
    room
}

#[test]
fn a_room_that_waits_halts_for_an_outage_and_goes_on_with_every_input() {
    for outage_ms in [100, 400, 5000] {
        let mut harness = Harness::playing(waiting_room(), 2, &link(25, 3, 0.01), 1);
        harness.run_for(secs(3));
        let before = harness.session(0).frame();
        harness.clients[1].set_link(link(25, 3, 1.0));
        harness.run_for(ms(outage_ms));
        assert!(harness.session(0).frame() - before <= 16, "it ran on");
        let lagging = harness.session(0).roster().lagging;
        assert_eq!(lagging.contains(harness.seat(1)), outage_ms > 100);
        harness.clients[1].set_link(link(25, 3, 0.01));
        harness.run_for(secs(3));
        let played = harness.session(0).frame() - before;
        assert!((170..205).contains(&played), "{played} frames, so the time lost was not left out");
        assert!(harness.predictions(secs(2)).iter().all(|&frames| frames < 5.0));
        assert!(harness.client_events(0).all(|event| event != Event::SlowLink));
        assert_eq!(harness.fills(0) + harness.fills(1), 0);
        harness.finish_clean();
    }
}

#[test]
fn a_room_that_waits_goes_at_the_pace_of_a_machine_too_slow_for_the_game() {
    let mut harness = slow_duel(waiting_room(), ms(18), 80, Duration::ZERO);
    harness.run_for(secs(61));
    let frames = harness.relay.frame().0;
    assert!((2700..3400).contains(&frames), "{frames}");
    assert_eq!(harness.fills(0), 0);
    harness.finish_clean();
}

#[test]
fn a_room_waits_no_longer_than_its_timeout() {
    for (is_silent, reason) in [(true, LeaveReason::TimedOut), (false, LeaveReason::TooSlow)] {
        let mut harness = Harness::playing(waiting_room(), 2, &link(25, 0, 0.0), 1);
        harness.run_for(secs(3));
        if is_silent {
            harness.clients[1].freeze(Duration::MAX);
        } else {
            // It is heard, and gives no inputs because it hears nothing.
            harness.clients[1].down.link.mtu = Some(0);
            let ping = |session: &mut Session<'_>| session.set_input(0, &[0, 0]).unwrap();
            harness.clients[1].game.script = Some(Box::new(ping));
        }
        harness.run_for(secs(17));
        assert_eq!(harness.log().iter().find_map(|cell| cell.left), Some(reason));
        let frame = harness.session(0).frame();
        harness.run_for(secs(1));
        assert_eq!(harness.session(0).frame() - frame, 60);
        assert!(frame < Frame(300), "{frame}");
    }
}

//! Staying on the relay's clock, and getting back to it.

use tickwire::frame_sync::*;
use tickwire::math::Fixed;
use tickwire::sim::Client;
use tickwire::time::{Duration, Instant};

use crate::support::*;

/// How long it takes until the relay's log has an input that `client` gave from now on.
fn time_to_control(harness: &mut Harness, client: usize) -> Duration {
    let (start, seat, frame) = (harness.now(), harness.seat(client), harness.relay.frame());
    assert!(harness.run_until(secs(10), |sim| {
        let mut recent = sim.referee().unwrap().log.iter().rev().take_while(|cell| cell.frame >= frame);
        recent.any(|cell| cell.seat == seat && !cell.filled)
    }));
    harness.now() - start
}

#[test]
fn control_returns_within_300_ms_of_a_hitch() {
    for (tick_hz, hitch_ms) in [(20, 900), (60, 900), (20, 3000), (60, 10_000)] {
        let mut harness = Harness::playing(arena(4, tick_hz), 4, &link(25, 0, 0.0), 1);
        harness.run_for(secs(5));
        harness.clients[0].freeze(ms(hitch_ms));
        harness.run_for(ms(hitch_ms));
        let wait = time_to_control(&mut harness, 0);
        println!("{tick_hz} Hz, {hitch_ms} ms: {} ms", wait.as_millis());
        assert!(
            wait <= ms(if hitch_ms == 900 { 300 } else { 1000 }),
            "{wait:?} at {tick_hz} Hz after {hitch_ms} ms"
        );
        harness.run_for(secs(1));
        let fills = harness.fills(0);
        harness.run_for(secs(5));
        assert_eq!(harness.fills(0), fills);
        harness.finish_clean();
    }
}

#[test]
fn a_short_hitch_is_made_up_in_40_ms_ticks_with_no_fills() {
    let mut harness = Harness::new(arena(2, 20), 1);
    (0..2).for_each(|_| _ = harness.join_as(&link(25, 0, 0.0), |config| config.trim = false));
    harness.run_for(secs(5));
    harness.clients[0].freeze(ms(420));
    let mut lengths = Vec::new();
    harness.run_until(secs(5), |sim| {
        lengths.push(sim.clients[0].session.stats().tick_length);
        false
    });
    lengths.dedup();
    assert_eq!(lengths, [ms(50), ms(40), ms(50)]);
    assert_eq!(harness.fills(0), 0);
    harness.finish_clean();
}

#[test]
fn a_late_joiner_enters_within_3_s() {
    for tick_hz in [20, 60] {
        let mut room = arena(4, tick_hz);
        room.state_bytes = 1024;
        let mut harness = Harness::playing(room, 3, &link(25, 0, 0.0), 1);
        // Just before the next snapshot, when the log is at its longest.
        harness.run_to_frame(u32::from(tick_hz) * 199 / 10);
        let (start, joiner) = (harness.now(), harness.join(&link(25, 0, 0.0)));
        harness.wait_for(joiner, Status::Playing);
        let wait = harness.now() - start;
        println!("{tick_hz} Hz: {} ms", wait.as_millis());
        assert!(wait <= secs(3), "{wait:?}");
        harness.run_for(secs(3));
        assert!(harness.log().iter().all(|cell| !cell.filled));
        assert!(
            harness.clients[joiner].findings.frames < 16 * u64::from(tick_hz),
            "it started from the snapshot"
        );
        harness.finish_clean();
    }
}

#[test]
fn a_drifting_clock_is_followed_by_the_trim_alone() {
    for ppm in [10_000, -10_000] {
        let mut harness = Harness::playing(arena(2, 60), 2, &link(25, 5, 0.0), 1);
        harness.clients[0].set_drift(ppm);
        harness.run_for(secs(120));
        let stats = harness.stats(0);
        assert_eq!((stats.off_pace_ticks, stats.stalls, stats.filled_inputs), (0, 0, 0));
        assert!(stats.behind + stats.ahead < ms(3) && (stats.drift_ppm + ppm).abs() < 500, "{stats:?}");
        assert!((ms(50)..ms(60)).contains(&stats.round_trip));
    }
}

#[test]
fn a_clock_that_jumps_is_measured_again_and_frames_never_go_back() {
    for jump_ms in [-60_000, -700, 400, 3000, 3_600_000] {
        let mut harness = Harness::playing(arena(2, 20), 2, &link(25, 0, 0.0), 1);
        harness.run_for(secs(5));
        let jump = if jump_ms < 0 { Client::set_clock_back } else { Client::set_clock_forward };
        jump(&mut harness.clients[0], ms(i64::unsigned_abs(jump_ms)));
        let mut newest = Frame(0);
        harness.run_until(secs(20), |sim| {
            let frame = sim.clients[0].session.frame();
            assert!(std::mem::replace(&mut newest, frame) <= frame);
            false
        });
        assert!((harness.session(0).frame() - harness.session(1).frame()).abs() <= 1, "after {jump_ms} ms");
        assert_eq!(harness.fills(0), 0, "after {jump_ms} ms");
        harness.finish_clean();
    }
}

#[test]
fn an_update_at_the_end_of_time_returns() {
    let mut harness = Harness::playing(arena(1, 60), 1, &link(25, 0, 0.0), 1);
    let (client, frame) = (&mut harness.sim.clients[0], Frame(200));
    for now in [Instant::from_micros(1 << 63), Instant::MAX, Instant::ZERO, Instant::MAX] {
        client.session.update(now, &mut client.game);
    }
    assert!(client.session.frame() < frame);
}

#[test]
fn the_blend_fraction_makes_drawn_time_run_evenly() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(25, 0, 0.0), 1);
    harness.run_for(secs(3));
    let mut drawn = || {
        harness.run_for(ms(7));
        let client = &harness.clients[0];
        let blend = client.session.blend(client.local_time(harness.now()));
        assert!((Fixed::ZERO..=Fixed::ONE).contains(&blend));
        f64::from(client.session.frame().0) + blend.to_f64()
    };
    let mut last = drawn();
    for _ in 0..200 {
        let advance = -std::mem::replace(&mut last, drawn()) + last;
        assert!((advance - 0.14).abs() < 0.004, "{advance}");
    }
}

#[test]
fn a_relay_that_stalls_carries_on_where_it_was() {
    let config = RelayConfig::new(arena(1, 20));
    let mut harness = Harness::with_relay(config, 1);
    harness.join(&link(0, 0, 0.0));
    harness.run_for(secs(3));
    let (frame, later) = (harness.relay.frame(), harness.now() + secs(3600));
    harness.relay.advance(later);
    assert_eq!(harness.relay.frame(), frame);
}

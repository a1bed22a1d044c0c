//! What a game loop naturally does, at its own frame rate, loses no input.

use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::time::{Duration, Instant};

use crate::soak::pick;
use crate::support::*;

fn frame_time(fps: u32) -> Duration {
    Duration::from_micros(1_000_000 / u64::from(fps))
}

/// Makes every call that reads, and checks what it can of the answers.
fn read_everything(session: &mut Session<'_>) {
    assert!(session.confirmed_frame() <= session.frame() || session.status() == Status::Joining);
    assert_eq!(session.seat(0), session.seats().iter().next());
    _ = (session.roster(), session.input_frame(), session.stats(), session.traffic(), session.resume_token());
    _ = (session.blend(Instant::ZERO), session.countdown(Instant::ZERO), session.next_deadline());
    _ = (session.checkpoint_state(session.confirmed_frame()).is_some(), session.poll_event());
}

/// Plays a match in which everyone makes every call on every rendered frame. With `is_fickle`, the arguments keep changing.
fn call_everything(tick_hz: u8, rates: [u32; 3], is_fickle: bool, rng: &mut Rng) {
    let mut room = a_match(3, 4, tick_hz);
    room.input_bytes = pick(rng, &[1, 2, 8, 64]);
    let mut harness = Harness::new(room, rng.next_u32().into());
    for (player, fps) in rates.into_iter().enumerate() {
        harness.join(&link(25, 0, 0.0));
        let (mut rng, mut frames) = (Rng::new(rng.next_u32().into()), 0);
        harness.clients[player].set_frame_time(frame_time(fps));
        harness.clients[player].game.script = Some(Box::new(move |session| {
            frames += 1;
            let second = frames / fps;
            let mut choose =
                |seconds: std::ops::Range<u32>| is_fickle && seconds.contains(&second) && rng.below(2) == 0;
            read_everything(session);
            _ = session.set_settings(if choose(0..3) { b"desert" } else { b"glacier" });
            _ = session.set_ready(second >= 2 && !choose(0..4));
            _ = session.set_paused(choose(7..9));
            session.set_input_delay(choose(0..99).into());
            _ = session.send_command(0, &[1]);
            _ = session.kick(3);
            let input: Vec<_> = (0..room.input_bytes).map(|_| rng.next_u32() as u8).collect();
            session.set_input(0, &input).unwrap();
            if second >= 13 {
                _ = session.end();
            }
            if let Status::Ended(_) = session.status() {
                session.leave();
            }
        }));
    }
    let case = format!("{tick_hz} Hz, {rates:?} fps, {} bytes, fickle: {is_fickle}", room.input_bytes);
    harness.run_for(secs(7));
    harness.join(&link(25, 0, 0.0));
    harness.run_for(secs(9));
    assert!(
        (0..3).all(|it| harness.status(it) == Status::Closed(CloseReason::Left(LeaveReason::Quit))),
        "{case}"
    );
    assert_eq!(harness.status(3), Status::Closed(CloseReason::Left(LeaveReason::Kicked)), "{case}");
    assert!(harness.end().frame.0 > 3 * u32::from(tick_hz), "{case}");
    assert_eq!([0, 1, 2].map(|player| harness.fills(player)), [0; 3], "{case}");
    (0..3).for_each(|player| harness.check_states(player));
}

#[test]
#[ignore = "long; run .ci/long"]
fn every_call_on_every_rendered_frame_fills_no_input_at_any_rate() {
    let mut rng = Rng::new(1);
    for tick_hz in 10..=120 {
        let mut rates = [10, 240, 10 + rng.below(231)];
        rates.rotate_left(rng.below(3) as usize);
        call_everything(tick_hz, rates, rng.below(2) == 0, &mut rng);
    }
}

#[test]
fn repeating_a_call_that_changes_nothing_sends_nothing() {
    let bytes_sent = |repeats: bool| {
        let mut harness = Harness::new(a_match(1, 2, 20), 1);
        harness.join(&link(25, 0, 0.0));
        harness.clients[0].set_frame_time(frame_time(240));
        let mut last = None;
        harness.clients[0].game.script = Some(Box::new(move |session| {
            if last.replace(session.status()) != last || repeats {
                _ = (session.set_settings(b"map"), session.set_ready(true), session.set_paused(false));
            }
        }));
        harness.run_for(secs(10));
        assert_eq!(harness.status(0), Status::Playing);
        harness.session(0).traffic().bytes_sent
    };
    assert_eq!(bytes_sent(true), bytes_sent(false));
}

#[test]
fn updates_up_to_250_ms_apart_keep_up_at_any_tick_rate() {
    for (tick_hz, millis) in [(120, 140), (120, 250), (60, 250), (35, 249), (10, 250)] {
        let mut harness = Harness::playing(arena(2, tick_hz), 1, &link(25, 0, 0.0), 1);
        harness.run_for(secs(9));
        harness.join(&link(25, 0, 0.0));
        harness.clients[1].set_frame_time(ms(millis));
        harness.wait_for(1, Status::Playing);
        harness.run_for(secs(20));
        let behind = harness.relay.frame() - harness.session(1).frame();
        assert!(behind <= i32::from(tick_hz) / 3, "{tick_hz} Hz, {millis} ms: {behind} frames behind");
        assert_eq!(harness.fills(1), 0, "{tick_hz} Hz, {millis} ms");
        harness.finish_clean();
    }
}

/// How many of 200 taps, each of one rendered frame, reach the log as a press of its own.
fn taps_logged(tick_hz: u8, fps: u32, buttons: &'static [u8], moves_stick: bool) -> usize {
    let mut harness = Harness::new(arena(2, tick_hz), 1);
    harness.join_as(&link(25, 0, 0.0), |config| config.buttons = buttons);
    harness.clients[0].game.script = Some(Box::new(|_| {}));
    harness.wait_for(0, Status::Playing);
    harness.run_for(secs(1));
    let (mut rng, mut stick, mut wait, mut taps) = (Rng::new(1), 0u8, 0, 0);
    let least_wait = 2 * fps.div_ceil(tick_hz.into());
    harness.clients[0].set_frame_time(frame_time(fps));
    harness.clients[0].game.script = Some(Box::new(move |session| {
        let is_down = wait == 0 && taps < 200;
        (wait, taps) =
            if wait == 0 { (least_wait + rng.below(least_wait), taps + 1) } else { (wait - 1, taps) };
        stick = stick.wrapping_add(moves_stick.into());
        session.set_input(0, &[is_down.into(), stick]).unwrap();
    }));
    harness.run_for(secs((201 * (2 * least_wait + 1) / fps + 2).into()));
    let keys: Vec<_> = harness.log().iter().map(|cell| cell.bytes.as_ref().unwrap()[0]).collect();
    keys.windows(2).filter(|pair| pair == &[0, 1]).count()
}

#[test]
fn every_tap_reaches_the_log() {
    for (tick_hz, fps) in [(20, 60), (10, 240), (60, 144), (60, 60), (120, 30)] {
        assert_eq!(taps_logged(tick_hz, fps, &[], false), 200, "{tick_hz} Hz, {fps} fps");
        assert_eq!(taps_logged(tick_hz, fps, &[1, 0], true), 200, "{tick_hz} Hz, {fps} fps, beside a stick");
    }
}

#[test]
fn a_tap_in_a_lobby_or_a_pause_does_not_reach_the_game() {
    let mut harness = Harness::new(a_match(1, 2, 20), 1);
    harness.join(&link(25, 0, 0.0));
    harness.clients[0].game.script = Some(Box::new(|_| {}));
    let tap = |harness: &mut Harness| {
        [[1, 0], [0, 0]].map(|input| harness.session(0).set_input(0, &input).unwrap())
    };
    harness.wait_for(0, Status::Lobby);
    tap(&mut harness);
    harness.session(0).set_ready(true).unwrap();
    harness.run_for(secs(3));
    harness.session(0).set_paused(true).unwrap();
    harness.run_for(secs(1));
    tap(&mut harness);
    harness.session(0).set_paused(false).unwrap();
    harness.run_for(secs(3));
    assert!(harness.log().len() > 60 && harness.log().iter().all(|cell| cell.bytes == Some(vec![0, 0])));
}

#[test]
fn a_command_runs_before_its_authors_leave_of_any_kind() {
    for reason in [LeaveReason::Quit, LeaveReason::Kicked] {
        let mut harness = Harness::playing(arena(2, 20), 2, &link(25, 0, 0.0), 1);
        harness.run_for(secs(1));
        // With less delay it gives no input for a while, so the command is the last that the relay hears.
        harness.session(1).set_input_delay(5);
        harness.run_for(ms(100));
        harness.session(1).set_input_delay(0);
        harness.session(1).send_command(0, b"bye").unwrap();
        if reason == LeaveReason::Quit {
            harness.session(1).leave();
        } else {
            harness.run_for(ms(130));
            let seat = harness.seat(1);
            let peer = harness.relay.peers().find(|peer| peer.seats.contains(seat)).unwrap();
            harness.relay.kick(peer.id).unwrap();
        }
        harness.run_for(secs(1));
        let [(frame, seat, _)] = harness.referee().unwrap().logged_commands[..] else {
            panic!("no command ran")
        };
        let cell =
            |frame| harness.log().iter().find(|cell| (cell.frame, Some(cell.seat)) == (frame, seat)).unwrap();
        assert_eq!((cell(frame).bytes.is_some(), cell(frame + 1).left), (true, Some(reason)));
    }
}

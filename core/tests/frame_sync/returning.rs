//! Three ways back to the same seats.

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::time::Duration;

use crate::support::*;

/// A keyed match under way, closed to newcomers, whose first client has two seats.
fn keyed_match() -> (Harness, SessionConfig<'static>) {
    let mut relay = RelayConfig::new(a_match(3, 4, 20));
    (relay.room.late_join, relay.key) = (false, Some(Key::from_phrase("return")));
    let mut couch = SessionConfig::new(relay.room);
    (couch.key, couch.local_seats) = (relay.key, 2);
    let mut harness = Harness::with_relay(relay, 1);
    harness.join_as(&link(30, 5, 0.02), |config| *config = couch);
    harness.join_as(&link(30, 5, 0.02), |config| config.key = relay.key);
    harness.clients[0].game.command_odds = 5;
    harness.run_for(secs(14));
    (harness, couch)
}

#[track_caller]
fn check_seats_kept(harness: &Harness) {
    assert!(harness.log().iter().all(|cell| cell.left.is_none() && (!cell.joined || cell.frame == Frame(0))));
    assert!(harness.log().iter().rev().take(120).all(|cell| !cell.filled));
}

#[test]
fn a_changed_address_costs_no_input() {
    let (mut harness, _) = keyed_match();
    for number in [100, 101, 0] {
        harness.clients[0].address = Address::link(number);
        harness.run_for(secs(3));
    }
    assert_eq!(
        harness.relay_events().filter(|event| matches!(event, RelayEvent::Returned { .. })).count(),
        3
    );
    assert_eq!((harness.fills(0), harness.stats(0).resyncs), (0, 0));
    harness.check_commands_ran([0]);
    check_seats_kept(&harness);
    harness.finish_clean();
}

#[test]
fn a_process_whose_clock_stopped_while_it_slept_is_back_within_a_second() {
    for millis in [300, 2000, 12_000] {
        let (mut harness, _) = keyed_match();
        harness.clients[0].suspend(ms(millis));
        harness.run_for(ms(millis + 1000));
        let fills = harness.fills(0);
        harness.check_commands_ran([0]);
        assert_eq!(harness.fills(0), fills, "after {millis} ms");
        check_seats_kept(&harness);
        harness.finish_clean();
    }
}

#[test]
fn a_restart_with_the_token_takes_the_seats_back_again_and_again() {
    let (mut harness, mut couch) = keyed_match();
    let (seats, mut current) = (harness.session(0).seats(), 0);
    couch.resume = harness.session(0).resume_token();
    for same_address in [false, true] {
        harness.clients[current].freeze(Duration::MAX);
        harness.run_for(secs(4));
        let old =
            std::mem::replace(&mut current, harness.join_as(&link(30, 5, 0.02), |config| *config = couch));
        if same_address {
            harness.clients[current].address = harness.clients[old].address;
        }
        harness.clients[current].game.command_odds = 5;
        harness.run_for(secs(5));
        assert_eq!(
            (harness.session(current).seats(), harness.session(current).resume_token()),
            (seats, couch.resume)
        );
    }
    harness.check_commands_ran([current]);
    check_seats_kept(&harness);
    harness.finish([1, current]);
    harness.check_states(current);
    harness.check_log();
}

#[test]
fn a_process_whose_seats_were_resumed_elsewhere_is_told() {
    let (mut harness, mut couch) = keyed_match();
    couch.resume = harness.session(0).resume_token();
    let heir = harness.join_as(&link(30, 0, 0.0), |config| *config = couch);
    harness.wait_for(0, Status::Closed(CloseReason::Refused(Refusal::Expired)));
    harness.wait_for(heir, Status::Playing);
}

#[test]
fn a_token_or_a_connection_that_has_timed_out_is_refused_as_expired() {
    let (mut harness, mut couch) = keyed_match();
    couch.resume = harness.session(0).resume_token();
    harness.clients[0].suspend(secs(20));
    harness.run_for(secs(18));
    let late = harness.join_as(&link(30, 0, 0.0), |config| *config = couch);
    harness.wait_for(late, Status::Closed(CloseReason::Refused(Refusal::Expired)));
    harness.wait_for(0, Status::Closed(CloseReason::Left(LeaveReason::TimedOut)));
}

#[test]
fn a_client_learns_that_its_relay_has_restarted() {
    let mut harness = Harness::playing(arena(2, 20), 1, &link(20, 0, 0.0), 1);
    harness.relay = Relay::owned(&RelayConfig::new(harness.room), [9; 32]).unwrap();
    harness.run_for(secs(2));
    assert_eq!(harness.status(0), Status::Closed(CloseReason::Refused(Refusal::Expired)));
}

#[test]
fn a_board_that_is_reset_replaces_its_old_self_in_a_full_room() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(20, 0, 0.0), 1);
    harness.clients[0].freeze(Duration::MAX);
    let reborn = harness.join(&link(20, 0, 0.0));
    harness.clients[reborn].address = harness.clients[0].address;
    harness.run_for(secs(3));
    assert_eq!(
        harness.log().iter().filter_map(|cell| cell.left).collect::<Vec<_>>(),
        [LeaveReason::Replaced]
    );
    harness.finish([1, reborn]);
}

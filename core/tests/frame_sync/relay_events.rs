//! A host that reads a relay's events after every call misses none, so it can keep its own list of who is in.

use tickwire::frame_sync::*;

use crate::support::*;

fn count(harness: &Harness, is_wanted: fn(&RelayEvent) -> bool) -> usize {
    harness.relay_events().filter(is_wanted).count()
}

#[test]
fn a_crowd_that_comes_and_goes_at_once_is_all_reported() {
    let mut harness = Harness::playing(arena(20, 20), 20, &link(10, 0, 0.0), 1);
    (0..20).for_each(|client| harness.session(client).leave());
    harness.run_for(secs(4));
    assert_eq!(count(&harness, |it| matches!(it, RelayEvent::Admitted { .. })), 20);
    assert_eq!(count(&harness, |it| matches!(it, RelayEvent::Left { .. })), 20);
}

#[test]
fn leaves_that_were_held_up_until_the_same_tick_are_all_reported() {
    let mut harness = Harness::new(a_match(20, 20, 20), 1);
    for client in 0..20 {
        harness.join(&link(10, 0, 0.0));
        harness.clients[client].game.readies = false;
    }
    harness.wait_for_all(Status::Lobby);
    harness.run_for(secs(3));
    for client in 0..20 {
        // These are more than a burst, so the leave waits behind them.
        (0..11).for_each(|_| harness.session(client).set_ready(false).unwrap());
        harness.session(client).leave();
    }
    harness.run_for(secs(4));
    assert_eq!(harness.relay.peers().count(), 0);
    assert_eq!(count(&harness, |it| matches!(it, RelayEvent::Left { .. })), 20);
}

#[test]
fn a_backlog_of_verdicts_is_all_reported() {
    let mut room = arena(3, 120);
    (room.checkpoint_interval, room.window) = (ms(0), ms(200));
    let mut harness = Harness::playing(room, 3, &link(10, 0, 0.0), 1);
    harness.run_for(secs(1));
    // Ballots pile up for a vote that never comes, and then a hitch of the relay's makes many frames final at once.
    harness.clients[2].game.fails_to_save = true;
    harness.run_for(ms(1900));
    let after_hitch = harness.now() + ms(900);
    harness.relay.advance(after_hitch);
    harness.run_for(secs(5));
    let frames = harness.relay_events().filter_map(|event| match event {
        RelayEvent::Checkpoint { frame, .. } => Some(frame.0),
        _ => None,
    });
    // Every player stepped these before the hitch.
    assert_eq!(Vec::from_iter(frames.skip_while(|&frame| frame < 100).take(150)), Vec::from_iter(100..250));
}

//! Votes, snapshots, and what happens to a client whose state is wrong.

use tickwire::auth::Digest;
use tickwire::frame_sync::*;

use crate::support::*;

#[test]
fn one_corrupt_player_of_three_is_outvoted_reloads_and_agrees_again() {
    // Frame 190 spoils the very checkpoint that a snapshot is due at.
    for (corrupt, at) in [(0, 5), (0, 190), (1, 190), (2, 230)] {
        let mut harness = Harness::new(a_match(3, 4, 20), 1);
        (0..3).for_each(|_| _ = harness.join_as(&link(25, 5, 0.05), |config| config.save_slots = 2));
        harness.clients[corrupt].game.corrupt_at = Some(Frame(at));
        let checkpoint = Frame(at / 40 * 40 + 40);
        let is_told =
            |event| matches!(event, Event::Desync { frame, was_outvoted: true, .. } if frame == checkpoint);
        assert!(
            harness.run_until(secs(30), |sim| sim.clients[corrupt]
                .events
                .iter()
                .any(|(_, event)| is_told(*event)))
        );

        let own = Digest::of(harness.session(corrupt).checkpoint_state(checkpoint).unwrap());
        assert!(
            harness
                .client_events(corrupt)
                .any(|event| matches!(event, Event::Checkpoint { frame, digest, .. } if (frame, digest) == (checkpoint, own)))
        );
        assert!(
            !harness
                .relay_events()
                .any(|event| matches!(event, RelayEvent::Checkpoint { digest, .. } if digest == own))
        );

        let joiner = harness.join(&link(25, 0, 0.0));
        harness.run_for(secs(15));
        harness.finish(0..4);
        let outvoted = harness.clients[corrupt].session.seats();
        let desyncs = harness.relay_events().filter_map(|event| match event {
            RelayEvent::Desync { frame, outvoted, is_tie, .. } => Some((frame, outvoted, is_tie)),
            _ => None,
        });
        assert!(desyncs.eq([(checkpoint, outvoted, false)]));
        for client in 0..4 {
            assert_eq!(harness.stats(client).resyncs, u32::from(client == corrupt));
        }
        assert!(harness.clients[corrupt].findings.wrong.iter().all(|&frame| frame < checkpoint + 30));
        // The joiner and the others only ever held right states, so the corrupt one was never served.
        (0..=joiner).filter(|&client| client != corrupt).for_each(|client| harness.check_states(client));
    }
}

#[test]
fn a_player_who_is_corrupt_at_the_last_checkpoint_still_ends_on_the_right_state() {
    let mut harness = Harness::playing(a_match(3, 3, 20), 3, &link(25, 0, 0.0), 1);
    harness.clients[1].game.corrupt_at = Some(Frame(98));
    harness.relay.end_at(Frame(100)).unwrap();
    harness.run_to_frame(100);
    assert_eq!(harness.finish(0..3).frame, Frame(100));
    assert_eq!(harness.stats(1).resyncs, 1);
}

#[test]
fn one_corrupt_player_does_not_overrule_three_who_are_away() {
    let mut harness = Harness::playing(a_match(4, 4, 20), 4, &link(25, 0, 0.0), 1);
    harness.clients[3].game.corrupt_at = Some(Frame(185));
    harness.run_to_frame(175);
    (0..3).for_each(|client| harness.clients[client].freeze(secs(2)));
    harness.run_to_frame(600);
    harness.finish(0..4);
    assert_eq!([0, 1, 2, 3].map(|client| harness.stats(client).resyncs), [0, 0, 0, 1]);
    assert!(
        harness.relay_events().any(|it| matches!(it, RelayEvent::Checkpoint { frame: Frame(200), .. })),
        "late votes count"
    );
}

#[test]
fn a_majority_stands_though_its_voters_leave_before_the_verdict() {
    let mut harness = Harness::playing(a_match(3, 3, 20), 3, &link(10, 0, 0.0), 1);
    harness.clients[2].game.corrupt_at = Some(Frame(95));
    harness.relay.end_at(Frame(100)).unwrap();
    harness.run_to_frame(99);
    harness.clients[2].freeze(ms(1200));
    harness.run_for(ms(800));
    (0..2).for_each(|client| harness.session(client).leave());
    assert!(!harness.relay.is_over());
    assert_eq!(harness.finish([2]).digest, Some(Digest::of(&harness.referee().unwrap().state())));
}

#[test]
fn the_silent_leave_if_the_log_runs_short_before_a_majority_has_voted() {
    for is_frozen in [true, false] {
        let mut room = arena(2, 20);
        room.timeout = secs(3600);
        let mut harness = Harness::playing(room, 2, &link(25, 0, 0.0), 1);
        harness.clients[1].game.fails_to_save = true;
        harness.clients[1].freeze(secs(if is_frozen { 3600 } else { 0 }));
        harness.run_for(secs(60));
        assert!(
            !harness
                .relay_events()
                .any(|it| matches!(it, RelayEvent::Checkpoint { .. } | RelayEvent::Left { .. }))
        );
        harness.run_for(secs(900));
        assert_eq!(
            harness.log().iter().filter_map(|cell| cell.left).collect::<Vec<_>>(),
            [LeaveReason::TooSlow]
        );
        assert_eq!(harness.finish([0]).reason, EndReason::Finished);
    }
}

#[test]
fn a_game_ends_with_no_result_if_half_its_players_never_vote() {
    let mut harness = Harness::playing(a_match(2, 2, 20), 2, &link(25, 0, 0.0), 1);
    harness.clients[1].game.fails_to_save = true;
    harness.run_for(secs(1));
    assert_eq!(harness.finish(0..2).digest, None);
}

#[test]
fn every_checkpoint_is_decided_once_and_in_order_however_frames_jump() {
    let mut room = a_match(3, 3, 60);
    room.checkpoint_interval = ms(100);
    let mut harness = Harness::playing(room, 3, &link(40, 40, 0.2), 1);
    for freeze_ms in [300, 700, 1200, 450, 4000] {
        harness.clients[freeze_ms as usize % 3].freeze(ms(freeze_ms));
        harness.run_for(secs(6));
    }
    harness.finish_clean();
    let frames: Vec<_> = harness
        .relay_events()
        .filter_map(|it| if let RelayEvent::Checkpoint { frame, .. } = it { Some(frame.0) } else { None })
        .collect();
    let (_last, regular) = frames.split_last().unwrap();
    assert!(regular.len() > 250);
    assert_eq!(regular, (1..=regular.len() as u32).map(|index| index * 6).collect::<Vec<_>>());
}

#[test]
fn a_game_that_cannot_save_plays_in_lockstep_until_it_can() {
    let mut harness = Harness::playing(arena(3, 20), 3, &link(60, 0, 0.0), 1);
    harness.run_for(secs(2));
    harness.clients[0].game.fails_to_save = true;
    harness.run_for(secs(5));
    assert!(harness.client_events(0).any(|event| event == Event::SaveFailed));
    assert_eq!(harness.session(0).frame(), harness.session(0).confirmed_frame());
    harness.clients[0].game.fails_to_save = false;
    harness.run_for(secs(2));
    assert!(harness.session(0).frame() > harness.session(0).confirmed_frame());
    assert_eq!((harness.fills(0), harness.stats(0).resyncs), (0, 0));
    harness.finish(0..3);
}

#[test]
fn a_failed_load_brings_the_relays_snapshot_and_three_end_the_session() {
    let mut harness = Harness::playing(arena(3, 20), 3, &link(60, 0, 0.0), 1);
    harness.run_for(secs(12));
    harness.clients[..2].iter_mut().for_each(|client| client.game.fails_to_load = true);
    assert!(harness.run_until(secs(5), |sim| sim.clients[0].session.status() == Status::Joining));
    harness.clients[0].game.fails_to_load = false;
    harness.wait_for(1, Status::Closed(CloseReason::LoadFailed));
    harness.wait_for(0, Status::Playing);
    assert_eq!(harness.stats(0).resyncs, 1);
    harness.finish([0, 2]);
    harness.check_states(0);
}

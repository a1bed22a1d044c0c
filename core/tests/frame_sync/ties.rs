//! Players whose states differ with no majority, as any two do.

use tickwire::auth::Digest;
use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::*;

use crate::support::*;

/// A match of recording players, of whom the first has been there longest.
fn recorded(room: RoomConfig<'static>, save_slots: u8, seed: u64) -> Harness {
    let mut harness = Harness::new(room, seed);
    for _ in 0..room.min_players {
        harness.join_as(&link(25, 5, 0.02), |config| (config.record, config.save_slots) = (true, save_slots));
        harness.run_for(secs(1));
    }
    harness.wait_for_all(Status::Playing);
    harness
}

fn adoptions(harness: &Harness) -> Vec<(Frame, PeerId)> {
    let adoption =
        |event| if let RelayEvent::Adopted { frame, peer, .. } = event { Some((frame, peer)) } else { None };
    harness.relay_events().filter_map(adoption).collect()
}

/// The digest that a file ends on, from a seek to `from`. Every checkpoint on the way must hold.
fn replayed(file: &[u8], room: &RoomConfig<'_>, from: u32) -> Digest {
    let (mut reader, mut game) = (Reader::owned(file).unwrap(), Tally::new(room, 0));
    reader.seek(Frame(from));
    loop {
        match reader.next_entry().unwrap().unwrap() {
            Entry::Start(start) => game.start(start),
            Entry::Snapshot { state, .. } => game.load(state).unwrap(),
            Entry::Step(step) => game.step(step),
            Entry::Checkpoint { frame, digest } => {
                assert_eq!(Digest::of(&game.state()), digest, "at {frame}")
            }
            Entry::End(_) => return Digest::of(&game.state()),
            other => panic!("{other:?}"),
        }
    }
}

/// Ends the game. Every client, every recording and the result must be on one state, whose digest this gives.
#[track_caller]
fn finish_united(harness: &mut Harness) -> Digest {
    let ending = harness.end();
    let digest = ending.digest.unwrap();
    harness.wait_for_all(Status::Ended(ending));
    harness.run_for(secs(1));
    assert!(harness.clients.iter().all(|it| Digest::of(&it.game.state()) == digest));
    let games = harness.clients.iter().map(|it| &it.game).chain(harness.referee());
    for (game, from) in games.flat_map(|game| [0, 100, ending.frame.0].map(|from| (game, from))) {
        assert_eq!(replayed(&game.file, &harness.room, from), digest);
    }
    digest
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_passing_fault_in_either_of_two_heals_to_the_true_state_within_6_s() {
    for seed in 0..48 {
        let (tick_hz, faulty) = ([10, 20, 60, 120][seed / 2 % 4], seed % 2);
        let mut harness = recorded(a_match(2, 2, tick_hz), [2, 4][seed / 8 % 2], seed as u64);
        // From just after one snapshot to just before the next.
        let at = 10 * u32::from(tick_hz) + seed as u32 * u32::from(tick_hz) * 10 / 48;
        harness.clients[faulty].game.corrupt_at = Some(Frame(at));
        let healed_by = at + 6 * u32::from(tick_hz);
        harness.run_to_frame(healed_by);
        assert_eq!(
            (harness.status(0), harness.status(1), harness.stats(faulty).resyncs),
            (Status::Playing, Status::Playing, 1)
        );
        let wrong = harness.clients[faulty].findings.wrong.len();
        harness.run_for(secs(3));
        assert!(wrong > 0 && wrong == harness.clients[faulty].findings.wrong.len(), "seed {seed}");
        harness.check_states(1 - faulty);
        assert_eq!(finish_united(&mut harness), Digest::of(&harness.referee().unwrap().state()));
        assert_eq!(adoptions(&harness), []);
    }
}

#[test]
fn a_repeatable_fault_leaves_both_on_the_state_of_the_longest_standing() {
    for seed in 0..32 {
        let (faulty, at) = (seed % 2, 5 + 13 * seed as u32);
        let mut room = a_match(2, 2, 20);
        room.checkpoint_interval = ms([2000, 100][seed / 2 % 2]);
        let mut harness = recorded(room, [2, 4][seed / 4 % 2], seed as u64);
        harness.clients[faulty].game.always_corrupt_at = Some(Frame(at));
        harness.join_as(&link(25, 5, 0.02), |config| (config.record, config.local_seats) = (true, 0));
        harness.run_to_frame(at + 200);
        let digest = finish_united(&mut harness);
        assert_eq!(digest == Digest::of(&harness.referee().unwrap().state()), faulty == 1, "seed {seed}");
        let [(frame, PeerId(0))] = adoptions(&harness)[..] else {
            panic!("seed {seed}: {:?}", adoptions(&harness))
        };
        assert!(Reader::owned(&harness.clients[1].game.file).unwrap().adoptions().eq([frame]));
    }
}

#[test]
fn a_tie_on_the_last_frame_is_broken_too() {
    for (faulty, is_repeatable) in [(0, false), (1, false), (0, true), (1, true)] {
        let mut harness = recorded(a_match(2, 2, 20), 2, 1);
        let game = &mut harness.clients[faulty].game;
        *(if is_repeatable { &mut game.always_corrupt_at } else { &mut game.corrupt_at }) = Some(Frame(128));
        harness.relay.end_at(Frame(130)).unwrap();
        harness.run_to_frame(130);
        let is_true = finish_united(&mut harness) == Digest::of(&harness.referee().unwrap().state());
        assert_eq!(
            (is_true, adoptions(&harness).len()),
            (!is_repeatable || faulty == 1, is_repeatable.into())
        );
    }
}

#[test]
fn both_are_told_of_a_tie_and_can_compare_their_states() {
    let mut harness = recorded(a_match(2, 2, 20), 2, 1);
    harness.clients[0].game.corrupt_at = Some(Frame(50));
    let is_tie = |event| matches!(event, Event::Desync { frame: Frame(80), was_outvoted: false, .. });
    let mut states = [None, None];
    assert!(harness.run_until(secs(30), |sim| {
        for (state, client) in states.iter_mut().zip(&sim.clients) {
            if state.is_none() && client.events.iter().any(|(_, event)| is_tie(*event)) {
                *state = Some(client.session.checkpoint_state(Frame(80)).unwrap().to_vec());
            }
        }
        states.iter().all(Option::is_some)
    }));
    assert_ne!(states[0], states[1]);
}

#[test]
fn a_hiccup_of_the_player_who_is_right_does_not_decide_a_tie() {
    for (faulty, from, millis) in
        [(0, 188, 2500), (1, 188, 2500), (0, 150, 9000), (1, 203, 700), (0, 205, 4000)]
    {
        let mut harness = recorded(a_match(2, 2, 20), 4, 1);
        harness.clients[faulty].game.corrupt_at = Some(Frame(185));
        harness.run_to_frame(from);
        harness.clients[1 - faulty].freeze(ms(millis));
        harness.run_for(secs(15));
        harness.check_states(1 - faulty);
        assert_eq!(finish_united(&mut harness), Digest::of(&harness.referee().unwrap().state()));
    }
}

#[test]
fn the_state_that_most_players_have_is_adopted_before_the_longest_standing_ones() {
    let mut harness = recorded(a_match(4, 4, 20), 4, 1);
    for faulty in 0..2 {
        let game = &mut harness.clients[faulty].game;
        (game.always_corrupt_at, game.corrupt_bit) = (Some(Frame(50)), 40 + faulty as u8);
    }
    harness.run_to_frame(200);
    assert_eq!(finish_united(&mut harness), Digest::of(&harness.referee().unwrap().state()));
    assert_eq!(adoptions(&harness), [(Frame(80), PeerId(2))]);
}

/// Gives the second player a repeatable fault every `interval` frames, until the game ends or for five faults.
fn keep_diverging(room: RoomConfig<'static>, interval: u32) -> Harness {
    let mut harness = recorded(room, 4, 1);
    for fault in 0..5 {
        harness.clients[1].game.always_corrupt_at = Some(Frame(50 + fault * interval));
        let until = Frame(40 + (fault + 1) * interval);
        harness.run_until(secs(60), |sim| sim.relay.is_over() || sim.relay.frame() >= until);
    }
    harness
}

#[test]
fn after_three_adoptions_in_a_minute_the_game_ends_as_a_desync() {
    let mut harness = keep_diverging(a_match(2, 2, 20), 120);
    let ending = harness.end();
    assert_eq!((adoptions(&harness).len(), ending.reason, ending.digest), (3, EndReason::Desync, None));
    harness.wait_for_all(Status::Ended(ending));

    let mut harness = keep_diverging(a_match(2, 2, 20), 440);
    finish_united(&mut harness);
    assert_eq!(adoptions(&harness).len(), 5);
}

#[test]
fn a_room_can_end_instead_of_adopting_and_still_heals_a_passing_fault() {
    let mut room = a_match(2, 2, 20);
    room.end_on_desync = true;
    let mut harness = recorded(room, 4, 1);
    harness.clients[0].game.corrupt_at = Some(Frame(50));
    harness.run_to_frame(200);
    harness.clients[0].game.always_corrupt_at = Some(Frame(250));
    assert!(harness.run_until(secs(10), |sim| sim.relay.is_over()));
    let ending = harness.finish([1]);
    assert_eq!((adoptions(&harness).len(), ending.reason, ending.digest), (0, EndReason::Desync, None));
    assert!(ending.frame > Frame(280));
}

/// An adoption restarts every stream, and at some of these times a request to enter is on its way.
#[test]
fn a_joiner_gets_in_whenever_it_comes_during_an_adoption() {
    let diverging = || {
        let mut room = arena(3, 20);
        // The answer comes while the joiner still loads.
        room.state_bytes = 1500;
        let mut harness = Harness::playing_plain(room, 2);
        harness.clients[1].game.always_corrupt_at = Some(Frame(70));
        harness
    };
    let mut alone = diverging();
    assert!(
        alone.run_until(secs(20), |sim| sim
            .events
            .iter()
            .any(|it| matches!(it.1, RelayEvent::Adopted { .. })))
    );
    for lead in (5..20).map(|step| ms(250 * step)) {
        let mut harness = diverging();
        let wait = alone.now() - harness.now() - lead;
        harness.run_for(wait);
        let joiner = harness.join(&link(250, 0, 0.0));
        harness.run_for(secs(10));
        assert_eq!(harness.status(joiner), Status::Playing, "{lead:?} before");
    }
}

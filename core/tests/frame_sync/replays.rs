//! Recordings give back the game, whole or as far as they go.

use std::io::Write;

use tickwire::auth::Digest;
use tickwire::frame_sync::replay::{Reader, ReplayError};
use tickwire::frame_sync::*;

use crate::support::*;

/// Written by version 1 from [`small_game`]. Every later version must read it.
const VERSION_1: &[u8] = include_bytes!("../fixtures/version-1.tkw");

struct Played {
    game: Tally,
    /// The hash after each step, with the frame that the state was then at.
    states: Vec<(Frame, u64)>,
    checkpoints: usize,
    ending: Option<Ending>,
    result: Result<(), ReplayError>,
}

/// Plays to the end, and holds each checkpoint against the state.
fn play_on(reader: &mut Reader<'_>) -> Played {
    let mut played = Played {
        game: Tally::new(&arena(1, 20), 0),
        states: Vec::new(),
        checkpoints: 0,
        ending: None,
        result: Ok(()),
    };
    loop {
        match reader.next_entry() {
            Ok(Some(Entry::Start(start))) => played.game.start(start),
            Ok(Some(Entry::Snapshot { state, .. })) => played.game.load(state).unwrap(),
            Ok(Some(Entry::Step(step))) => {
                played.game.step(step);
                played.states.push((step.frame() + 1, played.game.hash));
            }
            Ok(Some(Entry::Checkpoint { frame, digest })) => {
                assert_eq!(Digest::of(&played.game.state()), digest, "at {frame}");
                played.checkpoints += 1;
            }
            Ok(Some(Entry::End(ending))) => played.ending = Some(ending),
            Ok(Some(other)) => panic!("{other:?}"),
            Ok(None) => return played,
            Err(error) => return Played { result: Err(error), ..played },
        }
    }
}

fn play(file: &[u8]) -> Result<Played, ReplayError> {
    Reader::new(file, &mut [0; 12]).map(|mut reader| play_on(&mut reader))
}

fn closed(game: &mut Tally) -> Vec<u8> {
    game.writer.as_mut().unwrap().close(|bytes| game.file.write_all(bytes)).unwrap();
    game.file.clone()
}

/// A short match with commands, a fill, a leave and two snapshots, recorded by its first player.
fn small_game() -> Vec<u8> {
    let mut room = a_match(2, 3, 20);
    (room.snapshot_interval, room.settings) = (secs(2), b"map 7");
    let mut harness = Harness::new(room, 1);
    for record in [true, false] {
        let client = harness.join_as(&link(20, 0, 0.0), |config| config.record = record);
        harness.clients[client].game.command_odds = 40;
    }
    harness.relay.end_at(Frame(110)).unwrap();
    harness.run_to_frame(50);
    harness.clients[1].freeze(ms(700));
    harness.run_to_frame(100);
    harness.session(1).leave();
    harness.run_for(secs(2));
    closed(&mut harness.clients[0].game)
}

#[test]
fn a_version_1_file_still_plays() {
    let played = play(VERSION_1).unwrap();
    assert_eq!((played.result, played.states.len(), played.checkpoints), (Ok(()), 110, 3));
    let ending = played.ending.unwrap();
    assert_eq!((ending.frame, ending.reason), (Frame(110), EndReason::Finished));
    assert_eq!(ending.digest.unwrap().to_string(), "b50cfb42f61a781cfe7440e977b62d9d");
    assert_eq!(played.game.started_with.unwrap().1, b"map 7");
}

#[test]
fn a_file_cut_at_any_byte_plays_up_to_its_last_whole_record_and_says_so() {
    let file = small_game();
    let whole = play(&file).unwrap().states;
    // The framing, by the book of `docs/replays.md`.
    let (mut ends, mut end) = (vec![(0, 0), (10, 0)], 10);
    while end < file.len() {
        let (kind, len) =
            (file[end], u32::from_le_bytes(file[end + 1..end + 5].try_into().unwrap()) as usize);
        end += 13 + len;
        ends.push((end, kind));
    }
    let mut frames_before = 0;
    for len in 0..file.len() {
        let (offset, kind) = *ends.iter().rfind(|(end, _)| *end <= len).unwrap();
        let (states, result) =
            play(&file[..len]).map_or_else(|error| (Vec::new(), Err(error)), |it| (it.states, it.result));
        assert_eq!(result, Err(ReplayError::CutOff { offset }));
        assert_eq!(states, whole[..states.len()]);
        let completes_frames = offset == len && kind == 2;
        assert_eq!(states.len() > frames_before, completes_frames, "at byte {len}");
        frames_before = states.len();
    }
    assert_eq!(frames_before, 110);
}

#[test]
fn damage_anywhere_is_reported_and_never_misread() {
    let file = small_game();
    let whole = play(&file).unwrap().states;
    let check = |damaged: &[u8], what: &str| {
        let (states, result) =
            play(damaged).map_or_else(|error| (Vec::new(), Err(error)), |it| (it.states, it.result));
        assert!(
            matches!(
                result,
                Err(ReplayError::Damaged { .. } | ReplayError::NotAReplay | ReplayError::TooNew)
            ),
            "{what}: {result:?}"
        );
        assert_eq!(states, whole[..states.len()], "{what}");
    };
    for index in 0..file.len() {
        for flip in [0x01, 0x80, 0xFF] {
            let mut damaged = file.clone();
            damaged[index] ^= flip;
            check(&damaged, &format!("byte {index}"));
        }
    }
    let record_end =
        |start: usize| start + 13 + usize::from(u16::from_le_bytes([file[start + 1], file[start + 2]]));
    let third = record_end(record_end(10));
    check(&[&file[..third], &file[record_end(third)..]].concat(), "a record taken out");
    check(&[&file[..], b"\n"].concat(), "a byte added");
}

#[test]
fn the_relay_a_late_joiner_and_a_spectator_record_the_same_game() {
    let mut harness = Harness::playing(a_match(2, 4, 60), 2, &link(40, 20, 0.1), 1);
    harness.clients[0].game.command_odds = 30;
    harness.run_for(secs(15));
    for seats in [1, 0] {
        harness.join_as(&link(40, 20, 0.1), |config| {
            (config.record, config.local_seats, config.save_slots) = (true, seats, 2)
        });
    }
    harness.run_for(secs(35));
    let ending = harness.finish(0..4);
    let relays = play(&harness.referee().unwrap().file).unwrap();
    assert_eq!((relays.states.len() as u32, relays.ending), (ending.frame.0, Some(ending)));
    for client in [2, 3] {
        let file = closed(&mut harness.clients[client].game);
        let played = play(&file).unwrap();
        assert_eq!((played.result, played.ending), (Ok(()), Some(ending)));
        assert!(played.states == relays.states[600..] && played.checkpoints >= relays.checkpoints - 5);
        assert!(Reader::owned(&file).unwrap().snapshots().count() >= 3, "client {client}");
    }
}

#[test]
fn a_client_that_reloads_still_records_the_agreed_game() {
    let mut config = RelayConfig::new(a_match(3, 3, 20));
    (config.log_bytes, config.room.timeout) = (Some(config.min_log_bytes()), secs(300));
    let mut harness = Harness::with_relay(config, 1);
    (0..3).for_each(|_| _ = harness.join_as(&link(20, 0, 0.0), |config| config.record = true));
    harness.clients[0].game.corrupt_at = Some(Frame(190));
    harness.run_for(secs(20));
    harness.clients[1].freeze(secs(100));
    harness.run_for(secs(110));
    harness.finish(0..3);
    let truth = play(&harness.referee().unwrap().file).unwrap().states;
    let [corrupt, frozen] = [0, 1].map(|client| play(&closed(&mut harness.clients[client].game)).unwrap());
    assert_eq!((corrupt.result, frozen.result, harness.stats(1).resyncs), (Ok(()), Ok(()), 1));
    assert!(corrupt.states == truth);
    assert!(frozen.states.len() < truth.len() - 1000 && frozen.states.last() == truth.last());
}

#[test]
fn seeking_starts_from_the_nearest_snapshot() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(20, 0, 0.0), 1);
    harness.clients[0].game.command_odds = 9;
    harness.run_to_frame(700);
    harness.finish_clean();
    let file = &harness.referee().unwrap().file;
    let mut reader = Reader::owned(file).unwrap();
    let whole = play_on(&mut reader).states;
    assert!(reader.snapshots().map(|(frame, _)| frame.0).eq([200, 400, 600]));
    for (target, from) in [(650, 600), (0, 0), (400, 400), (399, 200), (199, 0), (9999, 600)] {
        reader.seek(Frame(target));
        assert!(play_on(&mut reader).states == whole[from..], "to {target}");
    }
}

#[test]
fn a_tap_that_starts_late_opens_with_the_relays_snapshot() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(20, 0, 0.0), 1);
    harness.run_to_frame(500);
    let ending = harness.finish(0..2);
    let (mut tap, mut file) = (Tap::owned(&harness.room).unwrap(), Vec::new());
    let mut writer = replay::Writer::owned(&harness.room).unwrap();
    while let Some(entry) = tap.poll_entry(&harness.relay) {
        writer.write(entry, |bytes| file.write_all(bytes)).unwrap();
    }
    let played = play(&file).unwrap();
    assert_eq!((played.states[0].0, played.ending), (Frame(401), Some(ending)));
    assert_eq!(played.game.state(), harness.referee().unwrap().state());
}

#[test]
fn a_step_of_another_game_than_the_start_is_left_out() {
    for (fewer_seats, longer_input) in [(1, 0), (0, 1)] {
        let mut reader = Reader::owned(VERSION_1).unwrap();
        let (mut start, mut file) = (reader.start(), Vec::new());
        (start.seats, start.input_bytes) = (start.seats - fewer_seats, start.input_bytes + longer_input);
        let mut writer = replay::Writer::owned(&RoomConfig::new(GAME_ID, 8, 256)).unwrap();
        writer.write(Entry::Start(start), |bytes| file.write_all(bytes)).unwrap();
        reader.next_entry().unwrap();
        let step = reader.next_entry().unwrap().unwrap();
        let result = writer.write(step, |bytes| file.write_all(bytes));
        assert!(matches!(result, Err(replay::WriteError::Length)), "{result:?} for {step:?}");
    }
}

//! Rooms that play several matches.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::{Ending, Entry, Mode, SessionConfig, Status};
use tickwire::time::Duration;
use tickwire_host::relay::{CloseReason, EventKind};

use crate::bench::Bench;
use crate::player::config_with;
use crate::process::Running;
use crate::raw::Pomelo;

fn a_match() -> SessionConfig<'static> {
    config_with("m", |it| (it.room.mode, it.room.countdown) = (Mode::Match, Duration::ZERO))
}

fn duel(folder: &Path, max_bytes: u64) -> Bench {
    let mut bench =
        Bench::new(|it| (it.record_folder, it.max_recording_bytes) = (Some(folder.into()), max_bytes));
    (0..2).for_each(|_| assert_eq!(bench.join(&a_match()), Status::Lobby));
    bench
}

/// Plays from the lobby back to the lobby. The players ask for the rematch as soon as they can.
fn play(bench: &mut Bench, secs: u64) -> Ending {
    bench.seats.iter_mut().for_each(|seat| seat.player.session.set_ready(true).unwrap());
    bench.run(secs);
    bench.seats[0].player.session.end().unwrap();
    let mut last = None;
    for _ in 0..400 {
        bench.run_for(Duration::from_millis(5));
        for session in bench.seats.iter_mut().map(|seat| &mut seat.player.session) {
            if let Status::Ended(ending) = session.status() {
                last = Some(ending);
                session.rematch().unwrap();
            }
        }
    }
    assert_eq!([0, 1].map(|index| bench.status(index)), [Status::Lobby; 2]);
    last.unwrap()
}

fn recordings(bench: &Bench) -> Vec<PathBuf> {
    let paths = bench.events.iter().filter_map(|event| match &event.kind {
        EventKind::Opened { recording, .. } | EventKind::Rematch { recording, .. } => recording.clone(),
        _ => None,
    });
    paths.collect()
}

#[track_caller]
fn assert_is_whole(path: &Path, ending: Ending) {
    let file = fs::read(path).unwrap();
    let (mut reader, mut steps, mut end) = (Reader::owned(&file).unwrap(), 0, None);
    while let Some(entry) = reader.next_entry().unwrap() {
        match entry {
            Entry::Step(_) => steps += 1,
            Entry::End(ending) => end = Some(ending),
            _ => {}
        }
    }
    assert_eq!((steps, end), (ending.frame.0, Some(ending)));
}

#[test]
fn each_match_has_a_whole_file_and_an_empty_lobby_closes_without_one() {
    let folder = tempfile::tempdir().unwrap();
    let mut bench = duel(folder.path(), 1 << 20);
    let endings = [5, 1, 3].map(|secs| play(&mut bench, secs));
    let paths = recordings(&bench);
    assert_eq!((paths.len(), bench.opened().len()), (4, 1));
    paths.iter().zip(endings).for_each(|(path, ending)| assert_is_whole(path, ending));

    (0..2).for_each(|index| bench.leave(index));
    bench.run(5);
    assert_eq!(bench.closed(), [CloseReason::Finished]);
    assert_eq!((fs::read_dir(&folder).unwrap().count(), paths[3].exists()), (3, false));
}

#[test]
fn a_rematch_is_recorded_after_a_recording_has_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let mut bench = duel(folder.path(), 2000);
    let [_, short] = [30, 2].map(|secs| play(&mut bench, secs));
    assert_eq!(bench.events.iter().filter(|it| matches!(it.kind, EventKind::RecordingFailed(_))).count(), 1);
    assert_is_whole(&recordings(&bench)[1], short);
}

#[test]
fn the_command_shows_a_rematch_and_a_fractional_rate() {
    let folder = tempfile::tempdir().unwrap();
    let mut relay = Running::start(folder.path(), "--tcp 127.0.0.1:0 --metrics 127.0.0.1:0 --record .");
    let listed = |relay: &Running| {
        Pomelo::open(&relay.port("tcp")).unwrap().ask("relay.rooms.list", "{}")["rooms"][0].take()
    };
    let mut config = a_match();
    config.room.set_tick_rate(59.7275);
    relay.add(&config);
    let open = relay.wait_for_event("open");
    assert_eq!(open["tick_hz"], 59.7275);
    let room = listed(&relay);
    assert_eq!((&room["tick_hz"], &room["tick_fraction"]), (&json!(59), &json!(7275)));

    for round in 1..=2 {
        relay.wait_for(0, Status::Lobby);
        assert_eq!(listed(&relay)["state"], "lobby");
        relay.players[0].session.set_ready(true).unwrap();
        relay.wait_for_agreement(&[0]);
        assert_eq!(listed(&relay)["state"], "playing");
        relay.players[0].session.end().unwrap();
        relay.wait_until(|relay| matches!(relay.players[0].session.status(), Status::Ended(_)));
        assert_eq!(listed(&relay)["state"], "ended");
        relay.players[0].session.rematch().unwrap();
        relay.wait_until(|relay| relay.events_of("rematch").len() == round);
    }
    let file = &relay.events_of("rematch")[0]["recording"];
    assert!(*file != open["recording"] && folder.path().join(file.as_str().unwrap()).exists());
    assert_eq!((relay.metric("rematches_total"), relay.metric("opened_rooms_total")), (2, 1));
}

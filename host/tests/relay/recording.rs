//! The limits on the size of recordings.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use tickwire::frame_sync::replay::{Reader, ReplayError};
use tickwire::frame_sync::{Frame, Status};
use tickwire_host::relay::EventKind;

use crate::bench::Bench;
use crate::player::config;
use crate::process::Running;

fn failures(bench: &Bench) -> Vec<(&str, ErrorKind)> {
    let failures = bench.events.iter().filter_map(|event| match &event.kind {
        EventKind::RecordingFailed(error) => Some((event.room.as_deref()?, error.kind())),
        _ => None,
    });
    failures.collect()
}

fn files(folder: &Path) -> Vec<Vec<u8>> {
    fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect()
}

#[test]
fn a_recording_stops_at_its_limit_and_stays_readable() {
    let folder = tempfile::tempdir().unwrap();
    let mut bench = Bench::new(|config| {
        (config.record_folder, config.max_recording_bytes) = (Some(folder.path().into()), 2000)
    });
    bench.join(&config("a"));
    bench.run(30);
    assert_eq!((bench.status(0), failures(&bench)), (Status::Playing, vec![("a", ErrorKind::FileTooLarge)]));
    bench.hub.shut_down(bench.now);

    let [file] = &files(folder.path())[..] else { panic!("one room makes one file") };
    assert!((1500..=2000).contains(&file.len()), "{}", file.len());
    let mut reader = Reader::owned(file).unwrap();
    let end =
        std::iter::repeat_with(|| reader.next_entry().map(|it| it.is_some())).find(|it| *it != Ok(true));
    assert!(matches!(end, Some(Err(ReplayError::CutOff { offset, .. })) if offset == file.len()), "{end:?}");
    assert!(reader.frame() > Frame(20));
}

#[test]
fn a_full_folder_stays_full_across_a_restart_until_files_are_moved_away() {
    let folder = tempfile::tempdir().unwrap();
    let start = || {
        Bench::new(|config| {
            (config.record_folder, config.max_record_folder_bytes) = (Some(folder.path().into()), 12_000)
        })
    };
    let mut bench = start();
    ["a", "b"].into_iter().for_each(|name| _ = bench.add(&config(name)));
    bench.run(30);
    assert_eq!(failures(&bench).len(), 2);
    let kept = files(folder.path());
    assert!((3000..=12_000 - 2 * 4096).contains(&kept.concat().len()));

    let mut bench = start();
    assert_eq!(bench.join(&config("c")), Status::Playing);
    assert_eq!((failures(&bench), files(folder.path())), (vec![("c", ErrorKind::QuotaExceeded)], kept));

    fs::read_dir(&folder).unwrap().for_each(|entry| fs::remove_file(entry.unwrap().path()).unwrap());
    fs::write(folder.path().join("notes.txt"), [0; 12_000]).unwrap();
    bench.run(60);
    bench.join(&config("d"));
    assert_eq!((failures(&bench).len(), files(folder.path()).len()), (1, 2));
}

#[test]
fn the_command_names_the_limit_that_stopped_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.tkw"), vec![0; 1 << 20]).unwrap();
    let mut relay = Running::start(folder.path(), "--record . --max-record-folder-mib 1");
    relay.add(&config("a"));
    let failure = relay.wait_for_event("recording_failure");
    assert!(failure["message"].as_str().unwrap().contains("1 MiB for all recordings"), "{failure}");
}

//! `Recorder`, and a `Writer` whose sink fails.

use std::io::{ErrorKind, Write};

use tickwire::frame_sync::Entry;
use tickwire::frame_sync::replay::{Reader, ReplayError, WriteError, Writer};
use tickwire_host::replay::Recorder;
use tickwire_tests::fixtures::{ROOM, recorded_race};

fn each_entry(file: &[u8], mut take: impl FnMut(Entry<'_>)) -> Result<(), ReplayError> {
    let mut reader = Reader::owned(file)?;
    while let Some(entry) = reader.next_entry()? {
        take(entry);
    }
    Ok(())
}

#[test]
fn closing_and_dropping_leave_the_same_whole_file() {
    let [closed, dropped] = [true, false].map(|closes| {
        let mut file = Vec::new();
        let mut recorder = Recorder::new(&ROOM, &mut file).unwrap();
        each_entry(&recorded_race(), |entry| recorder.record(entry)).unwrap();
        if closes {
            recorder.close().unwrap()
        } else {
            drop(recorder)
        }
        file
    });
    let mut steps = 0;
    each_entry(&closed, |entry| steps += u32::from(matches!(entry, Entry::Step(_)))).unwrap();
    assert!(steps > 550 && closed == dropped, "{steps} steps");
}

#[test]
fn a_rematch_leaves_the_first_match_whole_and_is_an_error() {
    let (race, mut file) = (recorded_race(), Vec::new());
    let mut recorder = Recorder::new(&ROOM, &mut file).unwrap();
    (0..3).for_each(|_| each_entry(&race, |entry| recorder.record(entry)).unwrap());
    assert!(recorder.close().unwrap_err().to_string().contains("needs a new recorder"));
    let [written, played] = [&file, &race].map(|file| {
        let mut entries = 0;
        each_entry(file, |_| entries += 1).unwrap();
        entries
    });
    assert_eq!(written, played);
}

#[test]
fn a_full_disk_is_kept_for_the_close_and_leaves_a_cut_off_file() {
    let mut disk = [0; 300];
    let mut recorder = Recorder::new(&ROOM, &mut disk[..]).unwrap();
    each_entry(&recorded_race(), |entry| recorder.record(entry)).unwrap();
    assert!(recorder.error().is_some());
    assert_eq!(recorder.close().unwrap_err().kind(), ErrorKind::WriteZero);
    assert!(matches!(each_entry(&disk, |_| {}), Err(ReplayError::CutOff { offset: 200.. })));
}

#[test]
fn a_writer_gives_nothing_more_to_a_sink_that_has_failed_once() {
    let (mut writer, mut file, mut calls) = (Writer::owned(&ROOM).unwrap(), Vec::new(), 0);
    let mut sink = |bytes: &[u8]| {
        calls += 1;
        if calls == 20 { Err(ErrorKind::Other) } else { file.write_all(bytes).map_err(|error| error.kind()) }
    };
    let mut errors = Vec::new();
    each_entry(&recorded_race(), |entry| errors.extend(writer.write(entry, &mut sink).err())).unwrap();
    writer.close(&mut sink).unwrap();
    errors.dedup();
    assert_eq!((errors, calls), (vec![WriteError::Sink(ErrorKind::Other), WriteError::NotNow], 20));
    assert!(matches!(each_entry(&file, |_| {}), Err(ReplayError::CutOff { .. })));
}

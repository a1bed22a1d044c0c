//! Today's reader on what `docs/replays.md` lets a later version write.

use tickwire::frame_sync::Entry;
use tickwire::frame_sync::replay::{Reader, ReplayError};

use crate::decoder::notation::Bytes;

const VERSION_1: &[u8] = include_bytes!("../fixtures/version-1.tkw");
const HEADER_BYTES: usize = 10;

type Record = (u8, Vec<u8>);

/// The fixture with each record replaced by what `edit` makes of it, under sound checksums.
pub fn edited(mut edit: impl FnMut(u8, Vec<u8>) -> Vec<Record>) -> Vec<u8> {
    let crc = |bytes: &[u8]| crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(bytes).to_le_bytes();
    let (mut file, mut rest) = (VERSION_1[..HEADER_BYTES].to_vec(), Bytes(&VERSION_1[HEADER_BYTES..]));
    while let (Some(kind), Some(len), Some(_)) = (rest.u8(), rest.u32(), rest.u32()) {
        for (kind, payload) in edit(kind, rest.take(len as usize).unwrap().to_vec()) {
            let start = file.len();
            file.push(kind);
            file.extend((payload.len() as u32).to_le_bytes());
            file.extend(crc(&file[start..]));
            file.extend(payload);
            file.extend(crc(&file[start - 4..]));
        }
        rest.u32();
    }
    file
}

/// Every entry, as text.
fn read(file: &[u8]) -> Result<Vec<String>, ReplayError> {
    let (mut reader, mut entries) = (Reader::owned(file)?, Vec::new());
    while let Some(entry) = reader.next_entry()? {
        entries.push(match entry {
            Entry::Step(step) => {
                format!("{:?}", (Vec::from_iter(step.inputs()), Vec::from_iter(step.commands())))
            }
            other => format!("{other:?}"),
        });
    }
    Ok(entries)
}

#[track_caller]
fn assert_reads_the_same(file: &[u8]) {
    assert_ne!(file, VERSION_1);
    assert_eq!(read(file).unwrap(), read(VERSION_1).unwrap());
}

#[test]
fn optional_records_are_skipped() {
    assert_eq!(edited(|kind, payload| vec![(kind, payload)]), VERSION_1);
    assert_reads_the_same(&edited(|kind, payload| match kind {
        1 => vec![(kind, payload)],
        _ => vec![(128, vec![7; 5000]), (255, Vec::new()), (kind, payload)],
    }));
}

#[test]
fn added_fields_are_skipped() {
    for longer in [1, 4, 5] {
        assert_reads_the_same(&edited(|kind, mut payload| {
            // A start's later fields follow the rate's fraction, which this file leaves out.
            payload.extend(if kind == 1 && longer == 1 { &[0, 0][..] } else { &[] });
            payload.extend(if kind == longer { &b"more"[..] } else { b"" });
            vec![(kind, payload)]
        }));
    }
}

#[test]
fn spare_flags_are_ignored() {
    assert_reads_the_same(&edited(|kind, mut payload| {
        // After a frame number and a mask, the flags of the first seat that changes.
        if kind == 2 && payload[4] > 1 {
            payload[5] |= 0b1_1000;
        }
        vec![(kind, payload)]
    }));
}

#[test]
fn a_later_version_or_a_needed_record_is_too_new() {
    let mut later = VERSION_1.to_vec();
    later[HEADER_BYTES - 2] = 2;
    let needed = edited(|kind, payload| vec![(if kind == 3 { 127 } else { kind }, payload)]);
    assert_eq!([read(&later), read(&needed)], [Err(ReplayError::TooNew), Err(ReplayError::TooNew)]);
}

#[test]
fn a_checkpoint_that_lacks_fields_is_damage() {
    let file = edited(|kind, payload| vec![(kind, if kind == 4 { payload[..10].to_vec() } else { payload })]);
    assert!(matches!(read(&file), Err(ReplayError::Damaged { .. })));
}

#[test]
fn commands_that_no_room_could_have_logged_are_damage() {
    let with_commands = |commands: &'static [u8]| {
        // Frame 0 alone, on which no seat changes.
        let frames = [&[0, 0, 0, 0, 1, commands.len() as u8], commands].concat();
        read(&edited(|kind, payload| vec![(kind, if kind == 2 { frames.clone() } else { payload })]))
    };
    for sound in [&[0, 0, 0, 0, 0, 1, 7], &[0, 0, 0, 0, 255, 1, 7]] {
        assert!(with_commands(sound).unwrap()[1].contains("bytes: [7]"));
    }
    let (no_such_seat, cut_short) = (&[0, 0, 0, 0, 32, 1, 7], &[0, 0, 0, 0, 0, 2, 7]);
    for unsound in [no_such_seat, cut_short] {
        assert!(matches!(with_commands(unsound), Err(ReplayError::Damaged { .. })), "{unsound:?}");
    }
}

//! Replays with sound checksums around any records: reading ends, and what is read can be written again.
#![no_main]

use std::io::Write;

use tickwire::frame_sync::replay::{Reader, ReplayError, Writer};
use tickwire::frame_sync::{Entry, Frame, RoomConfig};
use tickwire::time::Duration;
use tickwire_fuzz::frame_sync::{Harness, describe};
use tickwire_fuzz::{Tape, crc32, join, note_depth, parts, target};

const HEADER: &[u8] = b"\x89TKW\r\n\x1A\n\x01\0";

target!(run, seeds);

fn run(input: &[u8]) {
    let mut parts = parts(input);
    let mut head = parts.next().unwrap();
    let mut file = HEADER.to_vec();
    for mut record in parts {
        let (chain, head) =
            (file.len() - 4, [&[record.byte()], &(record.0.len() as u32).to_le_bytes()[..]].concat());
        file.extend([&head, &crc32(&head)[..], record.0].concat());
        file.extend(crc32(&file[chain..]));
    }
    let goal = Frame(u32::from_le_bytes(head.array()));
    head.tamper(&mut file, 0);
    let Ok(mut reader) = Reader::owned(&file) else { return };

    let mut room = RoomConfig::new(0, reader.start().input_bytes, 1);
    (room.seats, room.command_bytes) = (reader.start().seats, 2048);
    let (mut writer, mut copy) = (Writer::owned(&room).unwrap(), Vec::new());
    let mut is_copied = true;
    let (steps, _) = read(&mut reader, &file, |entry| {
        is_copied &= writer.write(entry, |bytes| copy.write_all(bytes)).is_ok();
    });
    writer.close(|bytes| copy.write_all(bytes)).unwrap();
    note_depth(is_copied && steps.len() > 10);
    if is_copied {
        assert_eq!(read(&mut Reader::owned(&copy).unwrap(), &copy, |_| {}), (steps, None));
    }

    assert!(reader.snapshots().count() < file.len());
    reader.seek(goal);
    read(&mut reader, &file, |_| {});
}

/// The steps, and the error that ends them.
fn read(reader: &mut Reader, file: &[u8], mut see: impl FnMut(Entry)) -> (Vec<Vec<u8>>, Option<ReplayError>) {
    let (mut steps, mut next) = (Vec::new(), None);
    for _ in 0..file.len() {
        let entry = match reader.next_entry() {
            Ok(Some(entry)) => entry,
            Ok(None) => return (steps, None),
            Err(error) => return (steps, Some(error)),
        };
        match entry {
            Entry::Start(start) => next = Some(start.frame),
            Entry::Snapshot { frame, .. } => next = Some(frame),
            Entry::Checkpoint { frame, .. } => assert_eq!(Some(frame), next),
            Entry::Step(step) => {
                assert_eq!(next.replace(step.frame() + 1), Some(step.frame()));
                steps.push(describe(step));
            }
            _ => {}
        }
        see(entry);
    }
    panic!("more entries than bytes");
}

fn seeds() -> Vec<Vec<u8>> {
    let seed = |rules: &[u8]| {
        let mut harness = Harness::playing(&mut Tape(rules));
        harness.sim.run_for(Duration::from_secs(1));
        harness.sim.clients[1].session.leave();
        harness.sim.run_for(Duration::from_millis(300));
        harness.sim.relay.end().unwrap();
        harness.sim.run_for(Duration::from_secs(3));
        let file = harness.recording();
        let (mut rest, mut parts) = (Tape(&file[HEADER.len()..]), vec![vec![20, 0, 0, 0]]);
        while !rest.0.is_empty() {
            let (kind, len, _) = (rest.byte(), u32::from_le_bytes(rest.array()), rest.take(4));
            parts.push([&[kind], rest.take(len as usize)].concat());
            rest.take(4);
        }
        join(parts)
    };
    Harness::RULES.iter().map(|rules| seed(rules)).collect()
}

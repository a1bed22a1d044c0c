//! Replay files, decoded and held against what the games saw.

use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::*;

use crate::decoder::notation::digest;
use crate::decoder::replay::Replay;
use crate::scene::*;
use crate::support::*;

#[test]
fn the_version_1_file_is_as_the_manual_says() {
    let file = include_bytes!("../fixtures/version-1.tkw");
    let (mut reader, mut game) = (Reader::owned(file).unwrap(), Tally::new(&arena(3, 20), 0));
    while let Some(entry) = reader.next_entry().unwrap() {
        match entry {
            Entry::Start(start) => game.start(start),
            Entry::Step(step) => game.step(step),
            _ => {}
        }
        game.record(entry);
    }
    let replay = Replay::read(file);
    assert_eq!((replay.first_frame, replay.game_id, replay.small), (0, GAME_ID, [20, 2, 3]));
    assert_eq!(replay.frames, frames_given(&game));
    assert_eq!(replay.end, Some((110, 1, Some(digest(&game.state())))));
    assert_eq!((replay.snapshots.len(), replay.checkpoints.len(), replay.kinds.last()), (2, 3, Some(&6)));
    assert_eq!(Some((replay.seed, replay.settings)), game.started_with);
}

#[test]
fn fresh_recordings_are_as_the_manual_says() {
    for Scene { harness, ending, .. } in scenes() {
        let referee = harness.referee().unwrap();
        let (given, relays) = (frames_given(referee), Replay::read(&referee.file));
        assert_eq!(relays.frames, given);
        for client in [OWNER, CORRUPT, HEIR, TRUSTED] {
            let replay = Replay::read(&harness.clients[client].game.file);
            check_frames(&replay.frames, &given);
            assert_eq!(replay.frames.keys().next(), Some(&replay.first_frame));
            assert_eq!(replay.first_frame > 0, client >= HEIR);
            assert_eq!(replay.first_frame > 0, replay.kinds[1] == 3);
            assert_eq!(replay.end, Some((ending.frame.0, 1, Some(digest(&referee.state())))));
            assert!(!replay.snapshots.is_empty() && !replay.checkpoints.is_empty());
            assert!(replay.snapshots.iter().all(|(frame, state)| relays.checkpoints[frame] == digest(state)));
            assert!(replay.checkpoints.iter().all(|(frame, digest)| relays.checkpoints[frame] == *digest));
            assert_eq!(Some((replay.seed, replay.settings)), referee.started_with);
        }
    }
}

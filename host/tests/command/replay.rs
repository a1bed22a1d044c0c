use std::io::Write;

use serde_json::{Value, json};
use tickwire::auth::Digest;
use tickwire::frame_sync::replay::{Reader, Writer};
use tickwire::frame_sync::{Entry, Frame, RoomConfig};

use crate::Shell;

fn recorded(flags: &str) -> (Shell, Value) {
    let shell = Shell::new();
    let report = shell.json(&format!("sim {flags} --record r.tkw"));
    (shell, report)
}

/// Writes a recording again, with sound checksums, as `edit` changes its entries.
fn rewrite(file: &[u8], edit: impl Fn(Entry<'_>) -> Vec<Entry<'_>>) -> Vec<u8> {
    let (mut reader, mut bytes) = (Reader::owned(file).unwrap(), Vec::new());
    let mut writer = Writer::owned(&RoomConfig::new(0, 2, 256)).unwrap();
    while let Some(entry) = reader.next_entry().unwrap() {
        for entry in edit(entry) {
            writer.write(entry, |piece| bytes.write_all(piece)).unwrap();
        }
    }
    writer.close(|piece| bytes.write_all(piece)).unwrap();
    bytes
}

fn of_another_game(mut entry: Entry<'_>) -> Entry<'_> {
    if let Entry::Start(start) = &mut entry {
        start.game_id = 7;
    }
    entry
}

#[test]
fn a_whole_file_is_summarised_and_ends_on_the_digest_of_its_run() {
    let (shell, run) =
        recorded("--players 2 --frames 450 --join-at 100 --freeze 1:300:2000 --state-bytes 999");
    let summary = shell.json("replay r.tkw");
    let expected = json!({
        "frames": 450, "digest": run["digest"], "digest_frame": 450, "was_rerun": true, "tick_hz": 20, "seats": 3,
        "first_frame": 0, "duration_s": 22.5, "joins": 3, "leaves": 0, "commands": 0,
        "filled_inputs": run["players"][1]["filled_inputs"], "checkpoints": 12, "snapshots": 2,
        "snapshots_checked": 2, "mismatches": 0, "is_cut_off": false,
        "ending": { "frame": 450, "reason": "finished", "digest": run["digest"] },
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&summary[field], value, "{field}");
    }
    assert!(shell.run("replay r.tkw").exits(0, "").text().contains(run["digest"].as_str().unwrap()));
}

#[test]
fn a_file_cut_at_any_byte_is_read_up_to_its_last_whole_record() {
    let (shell, _) = recorded("--players 1 --frames 45");
    let file = shell.read("r.tkw");
    let mut frames = Vec::new();
    for len in 0..file.len() {
        shell.write("cut.tkw", &file[..len]);
        let summary = shell.json("replay cut.tkw");
        assert_eq!(summary["is_cut_off"], true, "at {len}");
        frames.push(summary["frames"].as_u64().unwrap());
        if summary["frames"] == 20 && !frames[..len].contains(&20) {
            assert_eq!(summary["digest"], shell.json("sim --players 1 --frames 20")["digest"]);
            assert!(shell.run("replay cut.tkw").text().contains("cut off"));
        }
    }
    frames.dedup();
    assert!(frames.is_sorted() && matches!(frames[..], [0, 20, 40, .., 45]), "{frames:?}");
}

#[test]
fn damage_at_any_byte_is_refused_with_an_offset() {
    let (shell, _) = recorded("--players 1 --frames 5");
    let file = shell.read("r.tkw");
    for offset in 0..file.len() {
        let mut damaged = file.clone();
        damaged[offset] ^= 0x10;
        shell.write("bad.tkw", damaged);
        assert_eq!(shell.run("replay bad.tkw --json").exits(2, "at byte ").text(), "");
    }
}

#[test]
fn other_files_are_refused() {
    let shell = Shell::new();
    shell.write("notes.txt", "send_ms,rtt_ms\n");
    shell.run("replay notes.txt").exits(2, "not a tickwire replay");
    shell.run("replay missing\u{1b}[2J").exits(2, r#"cannot read "missing\u{1b}[2J""#);
}

#[test]
fn a_checkpoint_that_the_rerun_misses_is_a_fault() {
    let shell = Shell::new();
    shell
        .run("sim --players 1 --frames 100 --corrupt 0:50 --record r.tkw")
        .exits(1, "the majority was wrong");
    let summary = shell.run("replay r.tkw --json").exits(1, "at frame 80 a re-run gives").json();
    assert_eq!(summary["mismatches"], 2);
}

#[test]
fn another_game_ends_on_its_last_agreed_digest() {
    let (shell, _) = recorded("--frames 100");
    let unfinished = rewrite(&shell.read("r.tkw"), |entry| match entry {
        Entry::Checkpoint { frame: Frame(100), .. } | Entry::End(_) => vec![],
        _ => vec![of_another_game(entry)],
    });
    shell.write("other.tkw", unfinished);
    let summary = shell.json("replay other.tkw");
    assert_eq!(summary["digest"], shell.json("sim --frames 80")["digest"]);
    assert_eq!([&summary["frames"], &summary["digest_frame"], &summary["game_id"]], [100, 80, 7]);
    assert_eq!(summary["was_rerun"], false);
}

#[test]
fn snapshots_are_not_held_to_a_digest_of_the_games_own() {
    let (shell, _) = recorded("--frames 100");
    let own = rewrite(&shell.read("r.tkw"), |entry| match entry {
        Entry::Checkpoint { frame, .. } => {
            vec![
                Entry::Checkpoint { frame, digest: Digest::own(7) },
                Entry::Snapshot { frame, state: b"any" },
            ]
        }
        Entry::End(_) => vec![],
        _ => vec![of_another_game(entry)],
    });
    shell.write("own.tkw", own);
    let summary = shell.json("replay own.tkw");
    assert_eq!([&summary["snapshots"], &summary["snapshots_checked"], &summary["mismatches"]], [3, 0, 0]);
}

#[test]
fn a_snapshot_that_is_not_the_agreed_state_is_a_fault() {
    let (shell, _) = recorded("--frames 100");
    let forged = rewrite(&shell.read("r.tkw"), |entry| match entry {
        Entry::Checkpoint { frame, .. } => vec![entry, Entry::Snapshot { frame, state: b"other" }],
        _ => vec![of_another_game(entry)],
    });
    shell.write("forged.tkw", forged);
    shell.run("replay forged.tkw").exits(1, "the snapshot at frame 40 does not match");
}

//! A replay's statistics, for scripts and for people.

use serde_json::{Value, json};

use super::stats::ReplayStats;
use crate::names;
use crate::output::{counted, json_rate, play_time};

pub fn json(stats: &ReplayStats<'_>) -> Value {
    let start = stats.start;
    let ending = stats.ending.map(|ending| {
        let digest = ending.digest.map(|digest| digest.to_string());
        json!({ "frame": ending.frame.0, "reason": names::end(ending.reason), "digest": digest })
    });
    json!({
        "frames": stats.frames,
        "digest": stats.digest.map(|(_, digest)| digest.to_string()),
        "digest_frame": stats.digest.map(|(frame, _)| frame.0),
        "was_rerun": stats.was_rerun(),
        "game_id": start.map(|start| start.game_id),
        "tick_hz": start.map(|start| json_rate(start.tick_rate())),
        "seats": start.map(|start| start.seats),
        "first_frame": start.map(|start| start.frame.0),
        "duration_s": start.map_or(0.0, |start| stats.frames as f64 / start.tick_rate()),
        "joins": stats.joins,
        "leaves": stats.leaves,
        "commands": stats.commands,
        "filled_inputs": stats.filled_inputs,
        "checkpoints": stats.checkpoints,
        "snapshots": stats.snapshots,
        "snapshots_checked": stats.snapshots_checked,
        "adoptions": stats.adoptions,
        "mismatches": stats.mismatches,
        "ending": ending,
        "is_cut_off": stats.cut_off.is_some(),
        "cut_off_offset": stats.cut_off,
    })
}

pub fn text(stats: &ReplayStats<'_>) -> String {
    let Some(start) = stats.start else {
        return "The file is cut off before its first whole record, and holds no frames.".into();
    };
    let ReplayStats { frames, checkpoints, snapshots, snapshots_checked, .. } = *stats;
    let (kind, checked, source) = match stats.was_rerun() {
        true => (" (built in)", "each checked by a re-run", "from the re-run"),
        false => ("", "not re-run: that takes the game itself", "the last agreed"),
    };
    let digest = stats.digest.map(|(frame, digest)| format!("{digest} at frame {frame}, {source}"));
    let ending = stats.ending.map(|ending| format!("at frame {} {}", ending.frame, ending.reason));
    let cut_off =
        stats.cut_off.map(|offset| format!("cut off; read up to the record that ends at byte {offset}"));
    let rows = [
        (
            "game",
            format!(
                "{:#010x}{kind}, {} at {} Hz",
                start.game_id,
                counted(start.seats, "seat"),
                start.tick_rate()
            ),
        ),
        ("frames", format!("{frames} from frame {}, {}", start.frame, play_time(frames, start.tick_rate()))),
        ("players", format!("{}, {}", counted(stats.joins, "join"), counted(stats.leaves, "leave"))),
        ("commands", stats.commands.to_string()),
        ("filled inputs", stats.filled_inputs.to_string()),
        ("checkpoints", format!("{checkpoints}, {checked}")),
        ("snapshots", format!("{snapshots}, {snapshots_checked} checked against a checkpoint")),
        ("adoptions", stats.adoptions.to_string()),
        ("mismatches", stats.mismatches.to_string()),
        ("digest", digest.unwrap_or("none".into())),
        ("ending", ending.unwrap_or("none".into())),
        ("file", cut_off.unwrap_or("whole".into())),
    ];
    rows.map(|(label, value)| format!("{label:<15}{value}")).join("\n")
}

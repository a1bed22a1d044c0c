//! A survey, for scripts and for people.

use serde_json::{Value, json};

use super::survey::Survey;
use crate::names;
use crate::output::{counted, json_rate, play_time};

pub fn json(survey: &Survey<'_>) -> Value {
    let start = survey.start;
    let ending = survey.ending.map(|ending| {
        let digest = ending.digest.map(|digest| digest.to_string());
        json!({ "frame": ending.frame.0, "reason": names::end(ending.reason), "digest": digest })
    });
    json!({
        "frames": survey.frames,
        "digest": survey.digest.map(|(_, digest)| digest.to_string()),
        "digest_frame": survey.digest.map(|(frame, _)| frame.0),
        "was_rerun": survey.was_rerun(),
        "game_id": start.map(|start| start.game_id),
        "tick_hz": start.map(|start| json_rate(start.tick_rate())),
        "seats": start.map(|start| start.seats),
        "first_frame": start.map(|start| start.frame.0),
        "duration_s": start.map_or(0.0, |start| survey.frames as f64 / start.tick_rate()),
        "joins": survey.joins,
        "leaves": survey.leaves,
        "commands": survey.commands,
        "filled_inputs": survey.filled_inputs,
        "checkpoints": survey.checkpoints,
        "snapshots": survey.snapshots,
        "snapshots_checked": survey.snapshots_checked,
        "adoptions": survey.adoptions,
        "mismatches": survey.mismatches,
        "ending": ending,
        "is_cut_off": survey.cut_off.is_some(),
        "cut_off_offset": survey.cut_off,
    })
}

pub fn text(survey: &Survey<'_>) -> String {
    let Some(start) = survey.start else {
        return "The file is cut off before its first whole record, and holds no frames.".into();
    };
    let Survey { frames, checkpoints, snapshots, snapshots_checked, .. } = *survey;
    let (kind, checked, source) = match survey.was_rerun() {
        true => (" (built in)", "each checked by a re-run", "from the re-run"),
        false => ("", "not re-run: that takes the game itself", "the last agreed"),
    };
    let digest = survey.digest.map(|(frame, digest)| format!("{digest} at frame {frame}, {source}"));
    let ending = survey.ending.map(|ending| format!("at frame {} {}", ending.frame, ending.reason));
    let cut_off =
        survey.cut_off.map(|offset| format!("cut off; read up to the record that ends at byte {offset}"));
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
        ("players", format!("{}, {}", counted(survey.joins, "join"), counted(survey.leaves, "leave"))),
        ("commands", survey.commands.to_string()),
        ("filled inputs", survey.filled_inputs.to_string()),
        ("checkpoints", format!("{checkpoints}, {checked}")),
        ("snapshots", format!("{snapshots}, {snapshots_checked} checked against a checkpoint")),
        ("adoptions", survey.adoptions.to_string()),
        ("mismatches", survey.mismatches.to_string()),
        ("digest", digest.unwrap_or("none".into())),
        ("ending", ending.unwrap_or("none".into())),
        ("file", cut_off.unwrap_or("whole".into())),
    ];
    rows.map(|(label, value)| format!("{label:<15}{value}")).join("\n")
}

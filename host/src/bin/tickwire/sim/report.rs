//! An outcome, for scripts and for people.

use serde_json::{Value, json};
use tickwire::time::Duration;

use super::outcome::{ExitReason, Outcome, PlayerOutcome};
use super::plan::Plan;
use crate::output::{counted, json_rate, play_time};

const HEADINGS: [&str; 13] = [
    "player",
    "seat",
    "ping ms",
    "predicted",
    "rollbacks",
    "replayed",
    "filled",
    "off pace",
    "stalls",
    "resyncs",
    "up B/s",
    "down B/s",
    "outcome",
];

pub fn json(plan: &Plan<'_>, outcome: &Outcome) -> Value {
    json!({
        "frames": outcome.frames,
        "desyncs": outcome.desyncs,
        "digest": outcome.digest.map(|digest| digest.to_string()),
        "seed": plan.args.seed,
        "tick_hz": json_rate(plan.args.tick_hz),
        "handovers_ms": outcome.handovers.iter().map(|length| length.map(Duration::as_millis)).collect::<Value>(),
        "air_share": outcome.air.map(|(_, share)| share),
        "radio_frames": outcome.air.map(|(air, _)| air.frames),
        "collisions": outcome.air.map(|(air, _)| air.collisions),
        "players": outcome.players.iter().map(player_json).collect::<Value>(),
    })
}

fn player_json(player: &PlayerOutcome) -> Value {
    let stats = &player.stats;
    json!({
        "digest": player.digest.map(|digest| digest.to_string()),
        "outcome": player.exit_reason.name(),
        "seat": player.seat,
        "frames": player.seat_stats.frames,
        "filled_inputs": player.seat_stats.filled_inputs,
        "predicted_frames": player.predicted_frames,
        "input_delay_frames": stats.input_delay,
        "rollbacks": stats.rollbacks,
        "replayed_steps": stats.replayed_steps,
        "resyncs": stats.resyncs,
        "ticks": stats.ticks,
        "off_pace_ticks": stats.off_pace_ticks,
        "stalls": stats.stalls,
        "ping_ms": ping_ms(player),
        "bytes_up": player.traffic.bytes_sent,
        "bytes_down": player.traffic.bytes_received,
    })
}

fn ping_ms(player: &PlayerOutcome) -> f64 {
    player.stats.round_trip.as_micros() as f64 / 1000.0
}

pub fn title(plan: &Plan<'_>) -> String {
    let (players, frames) = (counted(plan.players, "player"), counted(plan.frames, "frame"));
    let joiner = if plan.args.join_at.is_some() { " and a joiner" } else { "" };
    let radio = if plan.args.network.radio { " on a radio" } else { "" };
    let (tick_hz, seed) = (plan.args.tick_hz, plan.args.seed);
    format!(
        "{players}{joiner}{radio}, {frames} at {tick_hz} Hz ({}), seed {seed}",
        play_time(plan.frames.into(), tick_hz)
    )
}

pub fn text(plan: &Plan<'_>, outcome: &Outcome) -> String {
    let rows = outcome.players.iter().enumerate().map(|(number, player)| row(plan, number, player));
    let rows: Vec<_> = [HEADINGS.map(String::from)].into_iter().chain(rows).collect();
    let summary: Vec<_> =
        [air(outcome), handovers(outcome), Some(verdict(outcome))].into_iter().flatten().collect();
    format!("{}\n\n{}\n\n{}", title(plan), table(&rows), summary.join("\n"))
}

fn air(outcome: &Outcome) -> Option<String> {
    let (air, share) = outcome.air?;
    let frames = counted(air.frames, "radio frame");
    Some(format!("{frames} took {:.1}% of the air, and {} collided.", 100.0 * share, air.collisions))
}

fn handovers(outcome: &Outcome) -> Option<String> {
    let length =
        |it: &Option<Duration>| it.map_or("unfinished".into(), |it| format!("{} ms", it.as_millis()));
    let lengths: Vec<_> = outcome.handovers.iter().map(length).collect();
    (!lengths.is_empty())
        .then(|| format!("{}: {}.", counted(lengths.len() as u64, "handover"), lengths.join(", ")))
}

fn row(plan: &Plan<'_>, number: usize, player: &PlayerOutcome) -> [String; HEADINGS.len()] {
    let stats = &player.stats;
    let a_second =
        |bytes: u64| ((bytes as f64 * plan.args.tick_hz) as u64).checked_div(player.seat_stats.frames.into());
    let or_dash = |value: Option<u64>| value.map_or("-".into(), |value| value.to_string());
    [
        number.to_string(),
        or_dash(player.seat.map(u64::from)),
        format!("{:.0}", ping_ms(player)),
        format!("{:.2}", player.predicted_frames),
        stats.rollbacks.to_string(),
        stats.replayed_steps.to_string(),
        share(player.seat_stats.filled_inputs, player.seat_stats.frames),
        share(stats.off_pace_ticks, stats.ticks),
        stats.stalls.to_string(),
        stats.resyncs.to_string(),
        or_dash(a_second(player.traffic.bytes_sent)),
        or_dash(a_second(player.traffic.bytes_received)),
        player.exit_reason.name().replace('_', " "),
    ]
}

fn share(part: u32, whole: u32) -> String {
    if part == 0 {
        "0".into()
    } else {
        format!("{part} ({:.1}%)", 100.0 * f64::from(part) / f64::from(whole))
    }
}

fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}")).collect::<Vec<_>>().join("  ")
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn verdict(outcome: &Outcome) -> String {
    let Some(digest) = outcome.digest else { return "No frame was played.".into() };
    let agreed = outcome.players.iter().filter(|player| player.exit_reason == ExitReason::Agreed).count();
    let left = outcome.players.iter().filter(|player| player.exit_reason != ExitReason::Killed).count();
    format!(
        "{}. {agreed} of {} ended on the state of a plain re-run: {digest}",
        counted(outcome.desyncs, "desync"),
        counted(left as u64, if outcome.handovers.is_empty() { "player" } else { "survivor" }),
    )
}

//! A run's results, for people and for scripts.

use serde_json::{Value, json};
use tickwire::state_sync::reckon::Grid;

use super::args::name;
use super::trial::{Outcome, Trial};
use crate::output::counted;

pub fn json(trial: &Trial<'_>, outcome: &Outcome) -> Value {
    let grid = |grid: Grid| json!({ "range": grid.range().to_f64(), "step": grid.step().to_f64() });
    json!({
        "pdus_per_s": outcome.pdus_per_s(),
        "bytes_per_pdu": outcome.bytes_per_pdu(),
        "bytes_per_s": outcome.bytes_per_s(),
        "mean_error": outcome.errors.mean(),
        "max_error": outcome.errors.max(),
        "rms_acceleration": outcome.rms_acceleration(),
        "pdus": outcome.pdus,
        "bytes": outcome.bytes,
        "duration_s": outcome.seconds,
        "dimensions": dimensions(trial),
        "model": name(trial.model),
        "threshold": trial.threshold,
        "tick_hz": trial.args.tick_hz,
        "smoother": name(trial.args.smoother),
        "origin": trial.trajectory.origin,
        "format": {
            "position": grid(outcome.format.position),
            "velocity": grid(outcome.format.velocity),
            "acceleration": grid(outcome.format.acceleration),
        },
    })
}

pub fn settings(trial: &Trial<'_>) -> String {
    let (model, smoother, args) = (name(trial.model), name(trial.args.smoother), trial.args);
    format!(
        "{model} at {} Hz, threshold {}, {smoother}, {} ms delay",
        args.tick_hz, trial.threshold, args.delay_ms
    )
}

pub fn text(trial: &Trial<'_>, outcome: &Outcome) -> String {
    let grid = |grid: Grid| format!("+/-{} in steps of {}", grid.range().to_f64(), grid.step().to_f64());
    let error = match (outcome.errors.mean(), outcome.errors.max()) {
        (Some(mean), Some(max)) => format!("mean {mean:.4}, at most {max:.4}"),
        _ => "none to measure: no PDU arrived".into(),
    };
    let mut rows = vec![
        ("Traffic", format!("{}, {:.2} a second", counted(outcome.pdus, "PDU"), outcome.pdus_per_s())),
        ("Bytes", format!("{:.1} a PDU, {:.1} a second", outcome.bytes_per_pdu(), outcome.bytes_per_s())),
        ("Error", error),
    ];
    rows.extend(
        outcome.rms_acceleration().map(|rms| ("Roughness", format!("{rms:.1} (RMS shown acceleration)"))),
    );
    rows.extend([
        ("Position", grid(outcome.format.position)),
        ("Velocity", grid(outcome.format.velocity)),
        ("Acceleration", grid(outcome.format.acceleration)),
    ]);
    if trial.trajectory.origin != [0.0; 3] {
        rows.push(("Origin", format!("{:?}", &trial.trajectory.origin[..dimensions(trial)])));
    }
    let rows: Vec<String> = rows.iter().map(|(label, value)| format!("{label:14}{value}")).collect();
    format!("{:.1} s in {}D: {}\n\n{}", outcome.seconds, dimensions(trial), settings(trial), rows.join("\n"))
}

fn dimensions(trial: &Trial<'_>) -> usize {
    if trial.trajectory.is_flat { 2 } else { 3 }
}

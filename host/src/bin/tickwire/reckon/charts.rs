//! The SVG: the paths, the error along them, and what other thresholds and models would cost.

use tickwire::time::Instant;

use super::args::{ModelName, THRESHOLDS, name};
use super::report;
use super::trajectory::seconds;
use super::trial::{Event, Trial};
use crate::failure::Result;
use crate::plot::{Chart, Map, Panel, Series, stack};

/// Ten minutes already fill a map, and the comparison takes dozens of runs.
const MAPPED: Instant = Instant::from_secs(600);
const COMPARED: Instant = Instant::from_secs(3600);
/// Of the threshold that was asked for.
const MULTIPLES: [f64; 9] = [0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0];
const AXES: [&str; 3] = ["x", "y", "z"];

pub fn draw(trial: &Trial<'_>) -> Result<String> {
    Ok(stack(&[&paths(trial)?, &errors(trial)?, &comparison(trial)?]))
}

/// Seen along the axis on which the object moves least.
fn paths(trial: &Trial<'_>) -> Result<Map> {
    let spans = trial.trajectory.bounds.map(|(low, high)| high - low);
    let [across, up] = match spans {
        [x, y, z] if z <= x.min(y) => [0, 1],
        [x, y, _] if y <= x => [0, 2],
        _ => [1, 2],
    };
    let origin = trial.trajectory.origin;
    let flatten = |position: [f64; 3]| (position[across] + origin[across], position[up] + origin[up]);
    let [mut true_path, mut shown_path, mut dots] = ["true", "shown", "PDU"].map(series);
    Trial { end: trial.end.min(MAPPED), ..*trial }.run(|event| match event {
        Event::Sent { position } => dots.points.push(flatten(position)),
        Event::Drawn { truth, shown, .. } => {
            true_path.points.push(flatten(truth));
            shown_path.points.push(flatten(shown));
        }
    })?;
    Ok(Map {
        title: format!("Paths{}: {}", cut(trial, MAPPED), report::settings(trial)),
        x_label: AXES[across].into(),
        y_label: AXES[up].into(),
        paths: vec![true_path, shown_path],
        dots,
    })
}

fn errors(trial: &Trial<'_>) -> Result<Chart> {
    let [mut errors, mut threshold] = ["error", "threshold"].map(series);
    threshold.points = vec![(0.0, trial.threshold), (seconds(trial.end), trial.threshold)];
    trial.run(|event| {
        if let Event::Drawn { now, error, .. } = event {
            errors.points.push((seconds(now), error));
        }
    })?;
    let panel = Panel { title: "Distance from shown to true".into(), series: vec![errors, threshold] };
    Ok(Chart { title: "Error".into(), x_label: "seconds".into(), panels: vec![panel] })
}

fn comparison(trial: &Trial<'_>) -> Result<Chart> {
    let mut models = vec![ModelName::Fpw, ModelName::Fvw, ModelName::Auto];
    models.extend(Some(trial.model).filter(|model| !models.contains(model)));
    let mut panels = ["Bytes a second", "PDUs a second", "Mean error"]
        .map(|title| Panel { title: title.into(), series: Vec::new() });
    for model in models {
        let mut lines = [(); 3].map(|()| series(&name(model)));
        for threshold in
            MULTIPLES.map(|it| it * trial.threshold).into_iter().filter(|it| THRESHOLDS.contains(it))
        {
            let outcome = Trial { model, threshold, end: trial.end.min(COMPARED), ..*trial }.run(|_| {})?;
            let values = [Some(outcome.bytes_per_s()), Some(outcome.pdus_per_s()), outcome.errors.mean()];
            for (line, value) in lines.iter_mut().zip(values) {
                line.points.extend(value.map(|value| (threshold, value)));
            }
        }
        panels.iter_mut().zip(lines).for_each(|(panel, line)| panel.series.push(line));
    }
    let title = format!("Bandwidth against threshold{}", cut(trial, COMPARED));
    Ok(Chart { title, x_label: "threshold".into(), panels: panels.into() })
}

fn series(name: &str) -> Series {
    Series { name: name.into(), points: Vec::new() }
}

/// Says so if a figure stops before the track does.
fn cut(trial: &Trial<'_>, limit: Instant) -> String {
    if trial.end > limit { format!(", first {} minutes", seconds(limit) / 60.0) } else { String::new() }
}

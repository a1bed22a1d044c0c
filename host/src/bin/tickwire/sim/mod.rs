//! `tickwire sim`.

mod args;
mod bot;
mod files;
mod gauges;
mod hosted;
mod match_log;
mod network;
mod outcome;
mod plan;
mod prediction;
mod report;
mod runner;
mod trace;

pub use args::Args;

use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tickwire::frame_sync::Frame;
use tickwire::sim::Sim;

use self::files::Outputs;
use self::gauges::Gauges;
use self::hosted::Hosted;
use self::plan::Plan;
use self::runner::Runner;
use crate::failure::{Failure, Result};
use crate::output;

/// A run that is over sooner shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(500);

pub fn run(args: &Args) -> Result<()> {
    let plan = Plan::new(args)?;
    let Outputs { record, plot } = Outputs::open(args)?;
    let mut gauges = plot.as_ref().map(|_| Gauges::new(&plan));

    let bar = progress_bar(plan.frames);
    let progress = |frame: Frame| {
        bar.set_position(frame.0.into());
        if bar.is_hidden() && bar.elapsed() > QUIET_TIME {
            // This stays hidden unless standard error is a terminal.
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    };
    let outcome = if plan.is_hosted() {
        Runner::<Hosted>::new(&plan, record)?.play(gauges.as_mut(), progress)
    } else {
        Runner::<Sim<_>>::new(&plan, record)?.play(gauges.as_mut(), progress)
    };
    bar.finish_and_clear();
    let outcome = outcome?;

    let report = if args.json {
        output::json_line(&report::json(&plan, &outcome))
    } else {
        report::text(&plan, &outcome)
    };
    output::print(&report)?;
    if let (Some(plot), Some(gauges)) = (plot, gauges) {
        let svg = gauges.into_chart(report::title(&plan)).to_svg();
        plot.begin()?.write_all(svg.as_bytes()).map_err(|cause| plot.failure(&cause))?;
    }
    outcome.notes(&plan).iter().for_each(|note| output::tell("note", note));
    Failure::from_faults(outcome.faults(&plan))
}

fn progress_bar(frames: u32) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} frames, {eta} left");
    ProgressBar::with_draw_target(Some(frames.into()), ProgressDrawTarget::hidden())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

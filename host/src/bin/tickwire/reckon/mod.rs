//! `tickwire reckon`.

mod args;
mod charts;
mod report;
mod trajectory;
mod trial;

pub use args::Args;

use std::io::Write;

use self::trajectory::Trajectory;
use self::trial::Trial;
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::output;
use crate::table::{Source, read_track};

pub fn run(args: &Args) -> Result<()> {
    let source = Source { path: &args.track, columns: &args.columns };
    let track = read_track(source, args.time_unit).map_err(Failure::input)?;
    let trajectory = Trajectory::new(track, args.scale, args.tick_hz)?;
    let taken = [("the track", Some(args.track.as_path()))];
    let plot = args.plot.as_deref().map(|path| Destination::open("--plot", path, &taken)).transpose()?;

    let trial = Trial {
        args,
        trajectory: &trajectory,
        model: args.model,
        threshold: args.threshold,
        end: trajectory.end(),
    };
    let outcome = trial.run(|_| {})?;
    output::print(&if args.json {
        output::json_line(&report::json(&trial, &outcome))
    } else {
        report::text(&trial, &outcome)
    })?;
    if let Some(plot) = plot {
        let svg = charts::draw(&trial)?;
        plot.begin()?.write_all(svg.as_bytes()).map_err(|cause| plot.failure(&cause))?;
    }
    Ok(())
}

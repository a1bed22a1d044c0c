//! The flags of `tickwire reckon`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{ValueEnum, value_parser};
use tickwire::state_sync::reckon::{Model, Smoother};

use crate::fraction;
use crate::table::TimeUnit;

pub const THRESHOLDS: RangeInclusive<f64> = 0.001..=1000.0;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// One object's positions: columns t_ms,x,y and perhaps z
    #[arg(value_name = "CSV")]
    pub track: PathBuf,
    /// The columns to read, if they have other names
    #[arg(long, value_name = "TIME,X,Y[,Z]", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// The unit of a column of times whose name states none
    #[arg(long, value_name = "UNIT", ignore_case = true)]
    pub time_unit: Option<TimeUnit>,
    /// Multiply positions by this, such as 0.01 for centimetres to metres
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = within(1e-9..=1e9))]
    pub scale: f64,
    /// Draw the paths, the error, and bandwidth against threshold
    #[arg(long, value_name = "SVG")]
    pub plot: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// How far the object may be from where it is extrapolated, in the units of the scaled track
    #[arg(long, value_name = "M", default_value_t = 0.5, value_parser = within(THRESHOLDS), help_heading = "Sender")]
    pub threshold: f64,
    /// How to extrapolate
    #[arg(long, default_value = "auto", ignore_case = true, help_heading = "Sender")]
    pub model: ModelName,
    /// How often the sender looks
    #[arg(long, value_name = "N", default_value_t = 20, help_heading = "Sender")]
    #[arg(value_parser = value_parser!(u32).range(1..=1000))]
    pub tick_hz: u32,
    /// The longest silence
    #[arg(long, value_name = "N", default_value_t = 8000, help_heading = "Sender")]
    #[arg(value_parser = value_parser!(u64).range(1..=60_000))]
    pub heartbeat_ms: u64,

    /// The one-way delay
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Network")]
    #[arg(value_parser = value_parser!(u64).range(0..=2000))]
    pub delay_ms: u64,
    /// Each PDU takes up to this much longer
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Network")]
    #[arg(value_parser = value_parser!(u64).range(0..=2000))]
    pub jitter_ms: u64,
    /// The fraction of PDUs that are lost
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = fraction::up_to(1.0), help_heading = "Network")]
    pub loss: f64,
    /// Chooses the jitter and the losses
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Network")]
    pub seed: u64,

    /// How corrections are hidden
    #[arg(long, default_value = "snap", ignore_case = true, help_heading = "Receiver")]
    pub smoother: SmootherName,
    /// How long that takes
    #[arg(long, value_name = "N", default_value_t = 200, help_heading = "Receiver")]
    #[arg(value_parser = value_parser!(u64).range(1..=10_000))]
    pub blend_ms: u64,
}

/// The models that differ when there is no orientation.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ModelName {
    Auto,
    Fpw,
    Fvw,
    Turn,
    Coast,
    Burst,
    Static,
}

impl ModelName {
    pub fn model(self) -> Option<Model> {
        match self {
            Self::Auto => None,
            Self::Fpw => Some(Model::Fpw),
            Self::Fvw => Some(Model::Fvw),
            Self::Turn => Some(Model::Turn),
            Self::Coast => Some(Model::Coast),
            Self::Burst => Some(Model::Burst),
            Self::Static => Some(Model::Static),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SmootherName {
    Snap,
    Linear,
    Quadratic,
    Cubic,
    Projective,
}

impl SmootherName {
    pub fn smoother(self) -> Smoother {
        match self {
            Self::Snap => Smoother::Snap,
            Self::Linear => Smoother::Linear,
            Self::Quadratic => Smoother::Quadratic,
            Self::Cubic => Smoother::Cubic,
            Self::Projective => Smoother::Projective,
        }
    }
}

/// A choice as it is typed.
pub fn name(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let value = text.parse().ok().filter(|value| range.contains(value));
        value.ok_or_else(|| format!("give a number from {} to {}, such as 0.5", range.start(), range.end()))
    }
}

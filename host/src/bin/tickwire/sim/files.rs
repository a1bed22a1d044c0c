//! The files that a run writes.

use super::args::Args;
use crate::destination::Destination;
use crate::failure::Result;

pub struct Outputs {
    pub record: Option<Destination>,
    pub plot: Option<Destination>,
}

impl Outputs {
    pub fn open(args: &Args) -> Result<Self> {
        let mut taken = vec![
            ("--trace", args.network.trace.source().map(|source| source.path)),
            ("--inputs", args.inputs.source().map(|source| source.path)),
        ];
        let record =
            args.record.as_deref().map(|path| Destination::open("--record", path, &taken)).transpose()?;
        taken.push(("--record", args.record.as_deref()));
        let plot = args.plot.as_deref().map(|path| Destination::open("--plot", path, &taken)).transpose()?;
        Ok(Self { record, plot })
    }
}

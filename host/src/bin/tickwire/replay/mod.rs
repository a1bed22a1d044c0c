//! `tickwire replay`.

mod report;
mod stats;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tickwire::frame_sync::replay::{Reader, ReplayError};

use self::stats::ReplayStats;
use crate::failure::{Failure, Result};
use crate::output;

const MAX_FILE_GIB: u64 = 4;
/// The signature and the version.
const HEADER_BYTES: u64 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A recording from a relay, a client or `tickwire sim`
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let path = &args.file;
    let bytes = read(path).map_err(|cause| Failure::input(format!("cannot read {path:?}: {cause}")))?;
    let mut stats = ReplayStats::default();
    stats.read(&bytes).map_err(|error| {
        let place = match (error, stats.start) {
            (ReplayError::NotAReplay, _) => ": the signature at byte 0 is missing".into(),
            (ReplayError::TooNew, None) => ": the version at byte 8 is unknown".into(),
            (_, Some(_)) => format!(", after {}", output::counted(stats.frames, "sound frame")),
            (_, None) => String::new(),
        };
        Failure::input(format!("{path:?} is {error}{place}"))
    })?;
    output::print(&if args.json { output::json_line(&report::json(&stats)) } else { report::text(&stats) })?;
    let Some(first) = stats.first_mismatch else { return Ok(()) };
    Err(Failure::Faults(vec![format!("{first} ({} of the digests did not match)", stats.mismatches)]))
}

/// Reads the whole file, or only its header if that shows it to be something else.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes, limit) = (File::open(path)?, Vec::new(), MAX_FILE_GIB << 30);
    let too_long = || io::Error::other(format!("the file is over the limit of {MAX_FILE_GIB} GiB"));
    (&file).take(HEADER_BYTES).read_to_end(&mut bytes)?;
    if !matches!(Reader::owned(&bytes), Err(ReplayError::CutOff { .. })) {
        return Ok(bytes);
    }
    let len = file.metadata()?.len();
    if len > limit {
        return Err(too_long());
    }
    bytes.try_reserve_exact(usize::try_from(len).map_err(io::Error::other)?)?;
    // A pipe has no length to check beforehand.
    file.take(limit).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_long()) } else { Ok(bytes) }
}

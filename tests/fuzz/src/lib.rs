//! What the fuzz targets share. `docs/contributing.md` says how to run them.

pub mod actions;
pub mod frame_sync;
pub mod line;
pub mod pomelo;
mod tape;

pub use tape::{Tape, join, parts};

use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::Mutex;
use std::time::Duration;

/// Far more than any input needs. It is CPU time, so a busy machine does not reach it.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// For each call of [`note_depth`], whether any input has been deep there.
static DEPTHS: Mutex<BTreeMap<&Location, bool>> = Mutex::new(BTreeMap::new());

/// Makes a target of `fn run(&[u8])` and `fn seeds() -> Vec<Vec<u8>>`.
#[macro_export]
macro_rules! target {
    ($run:expr, $seeds:expr) => {
        libfuzzer_sys::fuzz_target!(init: $crate::plant($run, $seeds), |input: &[u8]| $crate::timed($run, input));
    };
}

/// Writes the seeds into the folder that `FUZZ_SEEDS` names, before libFuzzer reads it.
///
/// They must get deep wherever that is noted. Otherwise a change of format could leave the target stuck at a checksum,
/// and passing.
pub fn plant(run: fn(&[u8]), seeds: fn() -> Vec<Vec<u8>>) {
    let Some(folder) = std::env::var_os("FUZZ_SEEDS") else { return };
    for (index, seed) in seeds().iter().enumerate() {
        std::fs::write(std::path::Path::new(&folder).join(format!("seed-{index}")), seed).unwrap();
        run(seed);
    }
    let depths = DEPTHS.lock().unwrap();
    assert!(
        !depths.is_empty() && depths.values().all(|&it| it),
        "no seed gets past some outer check: {depths:?}"
    );
}

/// Tells whether the fuzzer's own bytes were believed.
#[track_caller]
pub fn note_depth(is_deep: bool) {
    *DEPTHS.lock().unwrap().entry(Location::caller()).or_default() |= is_deep;
}

pub fn timed(run: fn(&[u8]), input: &[u8]) {
    let start = cpu_time();
    run(input);
    let spent = cpu_time() - start;
    assert!(spent < TIME_LIMIT, "one input took {spent:?}");
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The limit of a loop that drains a `poll_*`, which must come to an end.
#[derive(Default)]
pub struct Fuel(u32);

impl Fuel {
    #[track_caller]
    pub fn burn(&mut self) {
        self.0 += 1;
        assert!(self.0 < 100_000, "a loop does not end");
    }
}

/// The checksum of serial frames, replays and saved catalogs.
pub fn crc32(bytes: &[u8]) -> [u8; 4] {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    CRC.checksum(bytes).to_le_bytes()
}

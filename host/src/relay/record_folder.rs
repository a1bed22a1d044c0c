//! The folder of recordings: the names of its files, and the space that they take.

use std::fs::{self, File, ReadDir};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tickwire::time::{Duration, Instant};

/// What a file counts beside its length. Without it, tiny files could use up the disk's blocks and inodes.
const FILE_OVERHEAD_BYTES: u64 = 4096;
/// The folder is measured again and again, so that files that are moved away free their space.
const SCAN_INTERVAL: Duration = Duration::from_secs(60);
/// The most files measured in one turn, so that a large folder cannot hold up the rooms' ticks.
const TURN_FILES: usize = 64;

pub(super) struct RecordFolder {
    path: PathBuf,
    max_file_bytes: u64,
    max_bytes: u64,
    used_bytes: u64,
    scan: Option<ReadDir>,
    /// What the scan has found, and what was written meanwhile. Some of that counts twice until the next scan.
    scanned_bytes: u64,
    next_scan: Instant,
}

impl RecordFolder {
    /// Makes the folder, proves that it takes files, and measures those that it has.
    pub fn open(path: &Path, max_file_bytes: u64, max_bytes: u64) -> io::Result<Self> {
        let failure = |cause| failure(path, cause);
        fs::create_dir_all(path).map_err(failure)?;
        let (probe, _) = create_file(path, "probe")?;
        fs::remove_file(probe)?;
        let mut folder = Self {
            path: path.into(),
            max_file_bytes,
            max_bytes,
            used_bytes: 0,
            scan: Some(fs::read_dir(path).map_err(failure)?),
            scanned_bytes: 0,
            next_scan: Instant::ZERO + SCAN_INTERVAL,
        };
        folder.continue_scan(usize::MAX);
        Ok(folder)
    }

    pub fn advance(&mut self, now: Instant) {
        if self.scan.is_none() && now >= self.next_scan {
            (self.scan, self.scanned_bytes) = (fs::read_dir(&self.path).ok(), 0);
            self.next_scan = now + SCAN_INTERVAL;
        }
        self.continue_scan(TURN_FILES);
    }

    fn continue_scan(&mut self, files: usize) {
        let Some(scan) = &mut self.scan else { return };
        for _ in 0..files {
            let Some(entry) = scan.next() else {
                (self.scan, self.used_bytes) = (None, self.scanned_bytes);
                return;
            };
            let path =
                entry.ok().map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == "tkw"));
            if let Some(Ok(file)) = path.map(fs::metadata) {
                self.scanned_bytes = self.scanned_bytes.saturating_add(file.len() + FILE_OVERHEAD_BYTES);
            }
        }
    }

    pub fn create_file(&mut self, room_name: &str) -> io::Result<(PathBuf, File)> {
        self.reserve(FILE_OVERHEAD_BYTES).map_err(|cause| failure(&self.path, cause))?;
        create_file(&self.path, room_name)
    }

    /// Counts `bytes` more for a file that has `len`, unless they would pass a limit.
    pub fn grow_file(&mut self, len: u64, bytes: u64) -> io::Result<()> {
        if len + bytes > self.max_file_bytes {
            let problem =
                format!("it has reached the limit of {} MiB for one recording", mib(self.max_file_bytes));
            return Err(io::Error::new(ErrorKind::FileTooLarge, problem));
        }
        self.reserve(bytes)
    }

    fn reserve(&mut self, bytes: u64) -> io::Result<()> {
        if bytes > self.max_bytes.saturating_sub(self.used_bytes) {
            let problem = format!(
                "the folder has reached the limit of {} MiB for all recordings; move some away, or raise the limit",
                mib(self.max_bytes)
            );
            return Err(io::Error::new(ErrorKind::QuotaExceeded, problem));
        }
        self.used_bytes += bytes;
        self.scanned_bytes = self.scanned_bytes.saturating_add(bytes);
        Ok(())
    }
}

fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// Creates `SECONDS-NAME.tkw`, or `SECONDS-NAME.2.tkw` and so on if that exists.
fn create_file(folder: &Path, room_name: &str) -> io::Result<(PathBuf, File)> {
    let unix_secs = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let stem = format!("{unix_secs}-{}", escaped(room_name));
    let (mut path, mut number) = (folder.join(format!("{stem}.tkw")), 1u64);
    loop {
        match File::create_new(&path) {
            Ok(file) => return Ok((path, file)),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => number += 1,
            Err(cause) => return Err(failure(folder, cause)),
        }
        path = folder.join(format!("{stem}.{number}.tkw"));
    }
}

/// Percent-encodes all that a file system or a shell might give a meaning to.
fn escaped(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(escape).collect()
}

pub(super) fn failure(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot record to {path:?}: {cause}"))
}

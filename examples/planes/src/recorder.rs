//! Writes a recording as play goes, so that a killed process leaves one that can be played.

use std::fs::File;
use std::io::ErrorKind;
use std::mem::replace;
use std::path::{Path, PathBuf};

use planes_rules::ROOM;
use terminal_ui::error::{Error, Result};
use tickwire::frame_sync::Entry;
use tickwire_host::replay;

/// A failure stops the recording but not the game, and is reported at the end.
pub struct Recorder {
    path: PathBuf,
    /// The file that is being written, or what stopped the recording.
    file: Result<replay::Recorder<File>>,
    has_started: bool,
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self> {
        let file = File::create(path).map_err(|error| Error::file(path, error))?;
        Ok(Self { path: path.into(), file: Ok(replay::Recorder::new(&ROOM, file)?), has_started: false })
    }

    pub fn write(&mut self, entry: Entry<'_>) {
        // A player who is rewound starts again, and a file holds one unbroken game.
        if matches!(entry, Entry::Start(_)) && replace(&mut self.has_started, true) && self.file.is_ok() {
            let next = next_file(&self.path);
            if let Err(error) = close(&self.path, replace(&mut self.file, next)) {
                self.file = Err(error);
            }
        }
        self.file.iter_mut().for_each(|file| file.record(entry));
    }

    pub fn close(self) -> Result {
        close(&self.path, self.file)
    }
}

/// The first of `PATH.2`, `PATH.3` and so on that is free.
fn next_file(path: &Path) -> Result<replay::Recorder<File>> {
    let mut number = 2;
    loop {
        match File::create_new(path.with_added_extension(number.to_string())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            file => return Ok(replay::Recorder::new(&ROOM, file.map_err(|error| incomplete(path, error))?)?),
        }
    }
}

fn close(path: &Path, file: Result<replay::Recorder<File>>) -> Result {
    file?.close().map_err(|error| incomplete(path, error))
}

fn incomplete(path: &Path, error: std::io::Error) -> Error {
    Error::Fault(format!("the recording {path:?} is incomplete: {error}"))
}

//! Writes a [replay](tickwire::frame_sync::replay) to a file.
#![deny(missing_docs)]

use std::fmt;
use std::io::{self, Write};

use tickwire::frame_sync::replay::Writer;
use tickwire::frame_sync::{ConfigError, Entry, RoomConfig};

/// What stays allocated between writes. A snapshot takes more for a moment.
const PENDING_BYTES: usize = 4096;

/// Takes the entries of [`Game::record`](tickwire::frame_sync::Game::record), which has no way to report an error.
///
/// The first error stops the recording but not the game, and is kept. It writes about once per second of play, so a
/// file needs no buffer. Dropping it closes the recording, but only [`close`](Self::close) tells whether that worked.
///
/// A replay holds one unbroken match. So a game with rematches, or with hosts that change, makes a new recorder at each
/// [`Entry::Start`]. One that gets a second start leaves its file whole, and stops with an error.
pub struct Recorder<W: Write> {
    writer: Writer<'static>,
    file: W,
    /// Gathers the pieces of an entry, so that they take one write.
    pending: Vec<u8>,
    has_started: bool,
    error: Option<io::Error>,
}

impl<W: Write> Recorder<W> {
    /// A recorder for a game with these rules, or a smaller one. Nothing is written before the game starts.
    pub fn new(room: &RoomConfig<'_>, file: W) -> Result<Self, ConfigError> {
        Ok(Self { writer: Writer::owned(room)?, file, pending: Vec::new(), has_started: false, error: None })
    }

    /// Adds an entry, unless the recording has failed.
    pub fn record(&mut self, entry: Entry<'_>) {
        if matches!(entry, Entry::Start(_)) && std::mem::replace(&mut self.has_started, true) {
            let rematch = || {
                io::Error::other("the first match is saved, but a rematch or a rewind needs a new recorder")
            };
            self.error = Some(self.finish().err().unwrap_or_else(rematch));
        } else if self.error.is_none() {
            let gathered = self.writer.write(entry, |piece| self.pending.write_all(piece));
            self.error = gathered.map_err(io::Error::other).and_then(|()| self.write_pending()).err();
        }
    }

    /// What stopped the recording, if anything has.
    pub fn error(&self) -> Option<&io::Error> {
        self.error.as_ref()
    }

    /// Marks the file as whole, or says why it is not.
    pub fn close(mut self) -> io::Result<()> {
        self.finish()
    }

    /// A second call writes nothing.
    fn finish(&mut self) -> io::Result<()> {
        let gathered = self.writer.close(|piece| self.pending.write_all(piece));
        if let Some(error) = self.error.take() {
            self.pending.clear();
            return Err(error);
        }
        gathered.and_then(|()| self.write_pending()).and_then(|()| self.file.flush())
    }

    fn write_pending(&mut self) -> io::Result<()> {
        let written = self.file.write_all(&self.pending);
        self.pending.clear();
        self.pending.shrink_to(PENDING_BYTES);
        written
    }
}

impl<W: Write> Drop for Recorder<W> {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

impl<W: Write> fmt::Debug for Recorder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("error", &self.error).finish_non_exhaustive()
    }
}

//! A room's replay files, one for each match, written as play goes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use tickwire::frame_sync::replay::Writer;
use tickwire::frame_sync::{Relay, RoomConfig, Tap};

use super::record_folder::{RecordFolder, failure};

/// What stays allocated between writes. A snapshot takes more for a moment.
const PENDING_BYTES: usize = 4096;

pub(super) struct Recording {
    tap: Tap<'static>,
    /// Those of the room's rules that size a writer.
    sizes: RoomConfig<'static>,
    /// After a failure there is none until the next match.
    replay: Option<Replay>,
}

impl Recording {
    pub fn memory_bytes(rules: &RoomConfig<'_>) -> usize {
        Tap::memory_bytes(rules) + Writer::memory_bytes(rules) + PENDING_BYTES
    }

    pub fn new(rules: &RoomConfig<'_>) -> io::Result<Self> {
        let mut sizes = RoomConfig::new(rules.game_id, rules.input_bytes, rules.state_bytes);
        (sizes.tick_hz, sizes.seats, sizes.command_bytes) = (rules.tick_hz, rules.seats, rules.command_bytes);
        debug_assert_eq!(Writer::memory_bytes(&sizes), Writer::memory_bytes(rules));
        Ok(Self { tap: Tap::owned(rules).map_err(io::Error::other)?, sizes, replay: None })
    }

    /// Makes the file for a game that has yet to start.
    pub fn create_file(&mut self, folder: &mut RecordFolder, room_name: &str) -> io::Result<PathBuf> {
        let writer = Writer::owned(&self.sizes).map_err(io::Error::other)?;
        let (path, file) = folder.create_file(room_name)?;
        self.replay = Some(Replay { path: path.clone(), file, writer, pending: Vec::new(), len: 0 });
        Ok(path)
    }

    /// Writes what the relay has confirmed since the last call.
    pub fn follow(&mut self, relay: &Relay<'_>, folder: &mut RecordFolder) -> io::Result<()> {
        let Some(replay) = &mut self.replay else { return Ok(()) };
        replay.follow(&mut self.tap, relay, folder).inspect_err(|_| self.replay = None)
    }

    /// Marks the file as whole. A lobby that never started leaves none.
    pub fn close_file(&mut self, folder: &mut RecordFolder) -> io::Result<()> {
        self.replay.take().map_or(Ok(()), |replay| replay.close(folder))
    }
}

struct Replay {
    path: PathBuf,
    file: File,
    writer: Writer<'static>,
    /// Gathers the pieces of records, so that each takes one write.
    pending: Vec<u8>,
    len: u64,
}

impl Replay {
    fn follow(&mut self, tap: &mut Tap<'_>, relay: &Relay<'_>, folder: &mut RecordFolder) -> io::Result<()> {
        while let Some(entry) = tap.poll_entry(relay) {
            let written = self.writer.write(entry, |bytes| self.pending.write_all(bytes));
            written.map_err(|cause| failure(&self.path, io::Error::other(cause)))?;
        }
        self.flush(folder)
    }

    fn close(mut self, folder: &mut RecordFolder) -> io::Result<()> {
        self.writer.close(|bytes| self.pending.write_all(bytes))?;
        self.flush(folder)?;
        drop(self.file);
        if self.len == 0 { fs::remove_file(&self.path) } else { Ok(()) }
    }

    fn flush(&mut self, folder: &mut RecordFolder) -> io::Result<()> {
        if !self.pending.is_empty() {
            let bytes = self.pending.len() as u64;
            let written = folder.grow_file(self.len, bytes).and_then(|()| self.file.write_all(&self.pending));
            written.map_err(|cause| failure(&self.path, cause))?;
            self.len += bytes;
            self.pending.clear();
            self.pending.shrink_to(PENDING_BYTES);
        }
        Ok(())
    }
}

//! A room's replay file, written as play goes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tickwire::frame_sync::replay::Writer;
use tickwire::frame_sync::{Relay, RoomConfig, Tap};

use super::record_folder::{RecordFolder, failure};

/// What stays allocated between writes. A snapshot takes more for a moment.
const PENDING_BYTES: usize = 4096;

pub(super) struct Recording {
    path: PathBuf,
    file: File,
    tap: Tap<'static>,
    writer: Writer<'static>,
    /// Gathers the pieces of records, so that each takes one write.
    pending: Vec<u8>,
    len: u64,
}

impl Recording {
    pub fn memory_bytes(rules: &RoomConfig<'_>) -> usize {
        Tap::memory_bytes(rules) + Writer::memory_bytes(rules) + PENDING_BYTES
    }

    pub fn create(folder: &mut RecordFolder, room_name: &str, rules: &RoomConfig<'_>) -> io::Result<Self> {
        let tap = Tap::owned(rules).map_err(io::Error::other)?;
        let writer = Writer::owned(rules).map_err(io::Error::other)?;
        let (path, file) = folder.create_file(room_name)?;
        Ok(Self { path, file, tap, writer, pending: Vec::new(), len: 0 })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes what the relay has confirmed since the last call.
    pub fn follow(&mut self, relay: &Relay<'_>, folder: &mut RecordFolder) -> io::Result<()> {
        while let Some(entry) = self.tap.poll_entry(relay) {
            let written = self.writer.write(entry, |bytes| self.pending.write_all(bytes));
            written.map_err(|cause| failure(&self.path, io::Error::other(cause)))?;
        }
        self.flush(folder)
    }

    /// Marks the file as whole. A lobby that never started leaves none.
    pub fn close(mut self, folder: &mut RecordFolder) -> io::Result<()> {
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

//! A snapshot on its way to or from the relay, compressed where that pays.

use crate::features::COMPRESSION;
use crate::frame_sync::compression;
use crate::frame_sync::wire::record::COMPRESSED;
use crate::mem::{Arena, Table, clamped, clamped_mut, copy, table_bytes};

/// A snapshot that is arriving for a save slot.
#[derive(Clone, Copy)]
pub(super) struct Download {
    pub slot: u8,
    pub state_len: u32,
    pub received: u32,
    /// That of the compressed form, as far as is known.
    compressed_len: Option<u32>,
}

impl Download {
    pub(super) fn new(slot: u8, state_len: u32, is_compressed: bool) -> Self {
        Self { slot, state_len, received: 0, compressed_len: is_compressed.then_some(u32::MAX) }
    }

    /// How many bytes come in all.
    pub(super) fn len(&self) -> u32 {
        self.compressed_len.unwrap_or(self.state_len)
    }
}

/// Holds one compressed state. A stream that begins again ends any upload, so the two never meet.
pub(super) struct Transfer<'m>([Scratch<'m>; COMPRESSION as usize]);

struct Scratch<'m> {
    bytes: Table<'m, u8>,
    upload_len: Option<u32>,
}

impl<'m> Transfer<'m> {
    pub(super) const fn memory(state_bytes: u32) -> usize {
        table_bytes::<u8>(compression::scratch_bytes(state_bytes))
    }

    pub(super) fn new(arena: &mut Arena<'m>, state_bytes: u32) -> Self {
        let len = compression::scratch_bytes(state_bytes);
        Self(core::array::from_fn(|_| Scratch { bytes: arena.table(len), upload_len: None }))
    }

    /// Takes the serial that the relay asks with, and gives the one to answer with.
    pub(super) fn begin_upload(&mut self, serial: u8, state: &[u8]) -> u8 {
        let len = self.0.first_mut().and_then(|Scratch { bytes, upload_len }| {
            *upload_len = (serial & COMPRESSED != 0).then(|| compression::compress(state, bytes)).flatten();
            *upload_len
        });
        if len.is_some() { serial } else { serial & !COMPRESSED }
    }

    /// What the upload of `state` carries.
    pub(super) fn upload<'a>(&'a self, state: &'a [u8]) -> &'a [u8] {
        self.0.first().and_then(|it| Some(clamped(&it.bytes, 0, it.upload_len? as usize))).unwrap_or(state)
    }

    /// Takes the snapshot's part of `bytes`, and gives that part's length. `None` if the snapshot makes no sense.
    pub(super) fn download(
        &mut self,
        download: &mut Download,
        bytes: &[u8],
        state: &mut [u8],
    ) -> Option<usize> {
        let start = download.received as usize;
        if download.compressed_len.is_none() {
            let count = copy(clamped_mut(state, start, usize::MAX), bytes);
            download.received += count as u32;
            return Some(count);
        }
        let scratch = &mut *self.0.first_mut()?.bytes;
        // The log follows, and how much of `bytes` is the snapshot's shows only once its head has come.
        let end = start + copy(clamped_mut(scratch, start, usize::MAX), bytes);
        let stated = compression::len(clamped(scratch, 0, end));
        let len = stated.unwrap_or(u32::MAX) as usize;
        let is_sound = |_| (start + 1..=scratch.len()).contains(&len);
        (!scratch.is_empty() && stated.is_none_or(is_sound)).then_some(())?;
        (download.received, download.compressed_len) = (end.min(len) as u32, Some(len as u32));
        (end < len || compression::decompress(clamped(scratch, 0, len), state))
            .then_some(end.min(len) - start)
    }
}

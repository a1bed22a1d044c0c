//! Whole packages that wait to be sent.

use super::json::WriteJson;
use super::{Error, Message, Package, PackageKind};
use crate::codec::Writer;
use crate::mem::{self, Arena, Table};

/// Fills the front of a buffer, and says how much of it.
pub(super) type Fill<'f> = &'f dyn Fn(&mut [u8]) -> Result<usize, Error>;

pub(super) struct Outbox<'m> {
    bytes: Table<'m, u8>,
    start: usize,
    end: usize,
}

impl<'m> Outbox<'m> {
    pub(super) fn new_in(arena: &mut Arena<'m>, bytes: usize) -> Option<Self> {
        Some(Self { bytes: arena.take(bytes)?, start: 0, end: 0 })
    }

    pub(super) fn clear(&mut self) {
        (self.start, self.end) = (0, 0);
    }

    /// Drops what waits, and lends its room.
    pub(super) fn scratch(&mut self) -> &mut [u8] {
        self.clear();
        &mut self.bytes
    }

    pub(super) fn push_message(&mut self, message: &Message<'_>) -> Result<(), Error> {
        if message.encoded_len().saturating_add(Package::HEADER_BYTES) > self.bytes.len() {
            return Err(Error::TooLarge);
        }
        self.push(PackageKind::Data, &|buffer| message.encode(buffer).map(<[u8]>::len))
    }

    pub(super) fn push_json(
        &mut self,
        kind: PackageKind,
        write: &dyn Fn(&mut Writer<'_>),
    ) -> Result<(), Error> {
        self.push(kind, &|buffer| {
            let mut writer = Writer::new(buffer);
            write(writer.raw("{"));
            writer.raw("}");
            writer.finish().ok_or(Error::BufferTooSmall)
        })
    }

    pub(super) fn push(&mut self, kind: PackageKind, fill: Fill<'_>) -> Result<(), Error> {
        loop {
            match self.append(kind, fill) {
                Err(Error::BufferTooSmall) if self.start > 0 => {
                    mem::shift(&mut self.bytes, self.start..self.end, 0);
                    (self.start, self.end) = (0, self.end - self.start);
                }
                Err(Error::BufferTooSmall) if self.end == 0 => return Err(Error::TooLarge),
                Err(Error::BufferTooSmall) => return Err(Error::Full),
                result => return result,
            }
        }
    }

    fn append(&mut self, kind: PackageKind, fill: Fill<'_>) -> Result<(), Error> {
        let free = self.bytes.get_mut(self.end..).unwrap_or_default();
        let (header, body) = free.split_first_chunk_mut().ok_or(Error::BufferTooSmall)?;
        let len = fill(body)?;
        *header = Package::header(kind, len)?;
        self.end += Package::HEADER_BYTES + len;
        Ok(())
    }

    pub(super) fn pop(&mut self) -> Option<&[u8]> {
        let waiting = self.bytes.get(self.start..self.end)?;
        let len = Package::HEADER_BYTES + Package::decode(&mut { waiting }).ok()?.body.len();
        self.start += len;
        if self.start == self.end {
            (self.start, self.end) = (0, 0);
        }
        waiting.get(..len)
    }
}

//! The framing of a replay: a header, then records that each carry two checksums.

use core::fmt;

use crate::codec::{CRC, Reader};
use crate::frame_sync::frame::Frame;

pub(super) const MAGIC: [u8; 8] = *b"\x89TKW\r\n\x1A\n";
pub(super) const VERSION: u16 = 1;
pub(super) const FIRST_RECORD: usize = MAGIC.len() + 2;

pub(super) const START: u8 = 1;
pub(super) const FRAMES: u8 = 2;
pub(super) const SNAPSHOT: u8 = 3;
pub(super) const CHECKPOINT: u8 = 4;
pub(super) const END: u8 = 5;
pub(super) const CLOSE: u8 = 6;
pub(super) const ADOPTED: u8 = 7;
/// A reader skips kinds from here on that it does not know.
pub(super) const FIRST_OPTIONAL: u8 = 0x80;

/// A kind, a length, and their checksum.
const HEAD_BYTES: usize = 9;

pub(super) fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 4] {
    let mut digest = CRC.digest();
    parts.into_iter().for_each(|part| digest.update(part));
    digest.finalize().to_le_bytes()
}

/// Why a replay cannot be read any further. Everything before the error is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ReplayError {
    /// It does not begin like a replay.
    NotAReplay,
    /// It was written by a later version.
    TooNew,
    /// It stops before its closing record, as when its writer was killed or is still at work.
    CutOff {
        /// Where the last whole record ends.
        offset: usize,
    },
    /// A record fails its checksum or is invalid.
    Damaged {
        /// Where that record begins.
        offset: usize,
    },
    /// The supplied memory is too small.
    Memory {
        /// The required size in bytes.
        needed: usize,
    },
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAReplay => f.write_str("not a tickwire replay"),
            Self::TooNew => f.write_str("written by a later version of tickwire, or damaged in its header"),
            Self::CutOff { offset } => write!(f, "cut off after the whole record that ends at byte {offset}"),
            Self::Damaged { offset } => write!(f, "damaged in the record at byte {offset}"),
            Self::Memory { needed } => write!(f, "the memory block must hold {needed} bytes"),
        }
    }
}

impl core::error::Error for ReplayError {}

/// A record whose head is sound. Its payload is checked only when asked for.
#[derive(Clone, Copy)]
pub(super) struct Record<'f> {
    pub kind: u8,
    pub offset: usize,
    /// The offset of the next record.
    pub end: usize,
    /// The four bytes before the record, its head and its payload.
    checked: &'f [u8],
    checksum: [u8; 4],
}

impl<'f> Record<'f> {
    pub(super) fn check_header(file: &[u8]) -> Result<(), ReplayError> {
        if !file.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic) {
            return Err(ReplayError::NotAReplay);
        }
        match Reader::new(file.get(MAGIC.len()..).unwrap_or_default()).u16() {
            Some(VERSION) => Ok(()),
            Some(_) => Err(ReplayError::TooNew),
            None => Err(ReplayError::CutOff { offset: 0 }),
        }
    }

    pub(super) fn at(file: &'f [u8], offset: usize) -> Result<Self, ReplayError> {
        let cut_off = ReplayError::CutOff { offset };
        let mut reader = Reader::new(file.get(offset..).ok_or(cut_off)?);
        let [kind, len @ .., a, b, c, d] = reader.array::<HEAD_BYTES>().ok_or(cut_off)?;
        // Without a checksum of its own, a damaged length would pass for a file that was cut off.
        if checksum([&[kind], &len[..]]) != [a, b, c, d] {
            return Err(ReplayError::Damaged { offset });
        }
        let payload = reader.bytes(u32::from_le_bytes(len) as usize).ok_or(cut_off)?;
        let payload_end = offset + HEAD_BYTES + payload.len();
        let checked = file.get(offset.saturating_sub(4)..payload_end).ok_or(cut_off)?;
        Ok(Self { kind, offset, end: payload_end + 4, checked, checksum: reader.array().ok_or(cut_off)? })
    }

    /// The sound heads from `offset` on.
    pub(super) fn all(file: &'f [u8], offset: usize) -> impl Iterator<Item = Self> {
        core::iter::successors(Self::at(file, offset).ok(), move |record| Self::at(file, record.end).ok())
    }

    /// The checksum takes in the one before it, so a record that is missing or out of place shows too.
    pub(super) fn payload(&self) -> Result<Reader<'f>, ReplayError> {
        let payload =
            self.checked.get(4 + HEAD_BYTES..).filter(|_| checksum([self.checked]) == self.checksum);
        payload.map(Reader::new).ok_or(self.damaged())
    }

    /// The frame that the payload begins with, unchecked: good enough to choose a record by.
    pub(super) fn frame(&self) -> Option<Frame> {
        Reader::new(self.checked.get(4 + HEAD_BYTES..)?).u32().map(Frame)
    }

    pub(super) fn damaged(&self) -> ReplayError {
        ReplayError::Damaged { offset: self.offset }
    }
}

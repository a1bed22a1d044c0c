//! One more input for each of several seats, as change masks and changed bytes.

use crate::codec::{Reader, Writer};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::params::RoomParams;
use crate::mem::{copy, row, row_mut};

const SOME_ADVANCE: u8 = 0x40;
const SOME_FILLED: u8 = 0x20;
const WIDE_CHANGES: u8 = 0x10;
/// Changes to the first four seats ride in the tag.
const TAG_SEATS: u8 = 0x0F;

/// Up to this size a changed input is sent whole, since a byte mask would save nothing.
const WHOLE_BYTES: usize = 2;

/// The dimensions of a table of inputs.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub seats: u8,
    pub input_bytes: u8,
}

impl Layout {
    /// That of all the seats in a room.
    #[inline]
    pub(crate) const fn of(params: &RoomParams) -> Self {
        Self { seats: params.seats, input_bytes: params.input_bytes }
    }

    const fn mask_len(self) -> usize {
        (self.seats as usize).div_ceil(8)
    }

    /// The most that one changed input takes.
    pub(crate) const fn change_bytes(self) -> usize {
        let len = self.input_bytes as usize;
        if len <= WHOLE_BYTES { len } else { len + len.div_ceil(8) }
    }

    /// The longest record.
    pub(crate) const fn record_bytes(self) -> usize {
        1 + 3 * self.mask_len() + self.seats as usize * self.change_bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Inputs<'a> {
    /// The seats that get an input; `None` is all that are taken.
    pub advance: Option<Seats>,
    pub filled: Seats,
    pub changed: Seats,
    changes: &'a [u8],
}

impl<'a> Inputs<'a> {
    /// Every taken seat keeps its input. Most records are this, in one byte.
    pub(super) const UNCHANGED: Self =
        Self { advance: None, filled: Seats::NONE, changed: Seats::NONE, changes: &[] };

    pub(super) fn read(tag: u8, reader: &mut Reader<'a>, layout: Layout) -> Option<Self> {
        let mut mask = |flag: u8| match tag & flag {
            0 => Some(None),
            _ => reader.uint(layout.mask_len()).map(|bits| Some(Seats(bits))),
        };
        let advance = mask(SOME_ADVANCE)?;
        let filled = mask(SOME_FILLED)?.unwrap_or_default();
        let changed = mask(WIDE_CHANGES)?.unwrap_or(Seats((tag & TAG_SEATS).into()));
        let start = reader.rest();
        for _ in changed.iter() {
            read_change(reader, layout.input_bytes.into(), &mut [])?;
        }
        Some(Self { advance, filled, changed, changes: start.get(..start.len() - reader.rest().len())? })
    }

    /// Brings a table of last inputs up to date. `row_of` gives each of this record's seats its row.
    pub(crate) fn apply(&self, table: &mut [u8], input_len: usize, row_of: impl Fn(u8) -> u8) {
        let mut reader = Reader::new(self.changes);
        for seat in self.changed.iter() {
            read_change(&mut reader, input_len, row_mut(table, row_of(seat).into(), input_len));
        }
    }

    /// Writes the record that takes the `advance` seats of table `old` to `new`.
    pub(crate) fn write(out: &mut Writer<'_>, layout: Layout, seats: Advance, old: &[u8], new: &[u8]) {
        let len = usize::from(layout.input_bytes);
        let mut changed = Seats::NONE;
        for seat in seats.advance.iter() {
            if !same(row(old, seat.into(), len), row(new, seat.into(), len)) {
                changed.set(seat, true);
            }
        }
        if changed.is_empty() && seats.filled.is_empty() && seats.advance == seats.taken {
            out.u8(0);
            return;
        }
        let masks = [
            (SOME_ADVANCE, seats.advance != seats.taken, seats.advance),
            (SOME_FILLED, !seats.filled.is_empty(), seats.filled),
            (WIDE_CHANGES, changed.0 > u32::from(TAG_SEATS), changed),
        ];
        let in_tag = if changed.0 > u32::from(TAG_SEATS) { 0 } else { changed.0 as u8 };
        out.u8(masks.iter().fold(in_tag, |tag, &(flag, sent, _)| if sent { tag | flag } else { tag }));
        for (_, sent, mask) in masks {
            if sent {
                out.uint(mask.0, layout.mask_len());
            }
        }
        for seat in changed.iter() {
            write_change(out, row(old, seat.into(), len), row(new, seat.into(), len));
        }
    }
}

/// Which seats a record is about.
#[derive(Clone, Copy)]
pub(crate) struct Advance {
    pub taken: Seats,
    pub advance: Seats,
    pub filled: Seats,
}

/// Compares two inputs. They are too short to repay a call to `memcmp`.
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    match (a, b) {
        (&[a0, a1], &[b0, b1]) => a0 == b0 && a1 == b1,
        _ => a.iter().zip(b).all(|(a, b)| a == b),
    }
}

/// Copies an input. Most are too short to repay a call to `memcpy`.
pub(crate) fn assign(to: &mut [u8], from: &[u8]) {
    match (to, from) {
        ([to0, to1], &[from0, from1]) => (*to0, *to1) = (from0, from1),
        ([to], &[from]) => *to = from,
        (to, _) => _ = copy(to, from),
    }
}

/// Writes how input `new` differs from `old`.
pub(crate) fn write_change(out: &mut Writer<'_>, old: &[u8], new: &[u8]) {
    if new.len() <= WHOLE_BYTES {
        out.bytes(new);
        return;
    }
    for (old, new) in old.chunks(8).zip(new.chunks(8)) {
        let pairs = || old.iter().zip(new);
        out.u8(pairs().rev().fold(0, |mask, (old, new)| mask << 1 | u8::from(old != new)));
        for (_, &byte) in pairs().filter(|(old, new)| old != new) {
            out.u8(byte);
        }
    }
}

/// Reads a change to an input of `len` bytes into `input`, which may be empty to skip it.
pub(crate) fn read_change(reader: &mut Reader<'_>, len: usize, input: &mut [u8]) -> Option<()> {
    if len <= WHOLE_BYTES {
        assign(input, reader.bytes(len)?);
        return Some(());
    }
    for group in 0..len.div_ceil(8) {
        for bit in Seats(reader.u8()?.into()).iter() {
            let byte = reader.u8()?;
            if let Some(place) = input.get_mut(group * 8 + usize::from(bit)) {
                *place = byte;
            }
        }
    }
    Some(())
}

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
    #[inline(always)]
    pub(super) fn read(tag: u8, reader: &mut Reader<'a>, layout: Layout) -> Option<Self> {
        let (mut advance, mut filled, mut changed) = (None, Seats::NONE, Seats((tag & TAG_SEATS).into()));
        if tag > TAG_SEATS {
            let mut mask = |flag: u8| match tag & flag {
                0 => Some(None),
                _ => reader.uint(layout.mask_len()).map(|bits| Some(Seats(bits))),
            };
            advance = mask(SOME_ADVANCE)?;
            filled = mask(SOME_FILLED)?.unwrap_or_default();
            changed = mask(WIDE_CHANGES)?.unwrap_or(changed);
        }
        let mut len = 0;
        for _ in changed.iter() {
            len += read_change(reader.rest().get(len..)?, layout.input_bytes.into(), &mut [])?;
        }
        Some(Self { advance, filled, changed, changes: reader.bytes(len)? })
    }

    /// Brings a table of last inputs up to date. `row_of` gives each of this record's seats its row.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn apply(&self, table: &mut [u8], input_len: usize, row_of: impl Fn(u8) -> u8) {
        let mut changes = self.changes;
        for seat in self.changed.iter() {
            let len = read_change(changes, input_len, row_mut(table, row_of(seat).into(), input_len));
            changes = len.and_then(|len| changes.get(len..)).unwrap_or_default();
        }
    }

    /// Writes the record that takes the `advance` seats of table `old` to `new`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn write(out: &mut Writer<'_>, layout: Layout, seats: Advance, old: &[u8], new: &[u8]) {
        let len = usize::from(layout.input_bytes);
        let (mut changed, mut pairs, mut bit) = (Seats::NONE, (old, new), 1u32);
        while let (Some(old), Some(new @ [_, ..])) = (pairs.0.split_off(..len), pairs.1.split_off(..len)) {
            changed.0 |= if same(old, new) { 0 } else { bit };
            bit <<= 1;
        }
        let changed = changed.among(seats.advance);
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let tag = flag(seats.advance != seats.taken, SOME_ADVANCE)
            | flag(!seats.filled.is_empty(), SOME_FILLED)
            | changed.0.min(WIDE_CHANGES.into()) as u8;
        out.u8(tag);
        let mut mask = |flag: u8, seats: Seats| {
            if tag & flag != 0 {
                out.uint(seats.0, layout.mask_len());
            }
        };
        if tag > TAG_SEATS {
            mask(SOME_ADVANCE, seats.advance);
            mask(SOME_FILLED, seats.filled);
            mask(WIDE_CHANGES, changed);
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

/// Runs a loop over inputs of `len` bytes. Beyond firmware, the usual lengths each get a copy that knows its own.
#[inline(always)]
pub(crate) fn with_known_len<T>(len: usize, run: impl FnOnce(usize) -> T) -> T {
    match len {
        _ if cfg!(target_os = "none") => run(len),
        2 => run(2),
        1 => run(1),
        4 => run(4),
        _ => run(len),
    }
}

/// Compares two inputs. They are too short to repay a call to `memcmp`.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    match (a, b) {
        (&[a0, a1], &[b0, b1]) => (a0 ^ b0) | (a1 ^ b1) == 0,
        _ => a.iter().zip(b).all(|(a, b)| a == b),
    }
}

/// Copies an input. Most are too short to repay a call to `memcpy`.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(crate) fn assign(to: &mut [u8], from: &[u8]) {
    match (to, from) {
        (to @ [_, _], [_, _]) => to.copy_from_slice(from),
        ([to], &[from]) => *to = from,
        (to, _) => _ = copy(to, from),
    }
}

/// Writes how input `new` differs from `old`.
#[cfg_attr(target_os = "none", inline(never))]
pub(crate) fn write_change(out: &mut Writer<'_>, old: &[u8], new: &[u8]) {
    if new.len() <= WHOLE_BYTES {
        out.bytes(new);
        return;
    }
    let mut mask_at = 0;
    for (index, (old, &new)) in old.iter().zip(new).enumerate() {
        if index % 8 == 0 {
            mask_at = out.len();
            out.u8(0);
        }
        if *old != new {
            out.u8(new).set_bits(mask_at, 1 << (index % 8));
        }
    }
}

/// Reads a change to an input of `len` bytes into `input`, which may be empty to skip it. Gives the change's length.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(crate) fn read_change(change: &[u8], len: usize, input: &mut [u8]) -> Option<usize> {
    if len <= WHOLE_BYTES {
        let new = change.get(..len)?;
        if !input.is_empty() {
            assign(input, new);
        }
        return Some(len);
    }
    let mut reader = Reader::new(change);
    for group in 0..len.div_ceil(8) {
        for bit in Seats(reader.u8()?.into()).iter() {
            let byte = reader.u8()?;
            if let Some(place) = input.get_mut(group * 8 + usize::from(bit)) {
                *place = byte;
            }
        }
    }
    Some(change.len() - reader.rest().len())
}

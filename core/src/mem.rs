//! Tables carved from a block that the caller lends, and slice helpers that cannot panic.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};
use core::cell::Cell;
use core::ops::{Deref, DerefMut, Range};
#[cfg(feature = "std")]
use std::boxed::Box;

const ALIGN: usize = 8;

/// What a block needs beyond its tables, so that it may start at any address.
pub(crate) const SLACK: usize = ALIGN - 1;

/// The most padding before a table that keeps to cache lines. For any other it is zero.
const fn extra_alignment<T>() -> usize {
    align_of::<T>().saturating_sub(ALIGN)
}

/// The bytes that [`Arena::take`] uses for `count` values.
pub(crate) const fn table_bytes<T>(count: usize) -> usize {
    size_of::<T>().saturating_mul(count).saturating_add(SLACK + extra_alignment::<T>()) & !SLACK
}

/// Adds sizes. An absurd total saturates, and so fits no block.
pub(crate) const fn total(mut sizes: &[usize]) -> usize {
    let mut sum = SLACK;
    while let [size, rest @ ..] = sizes {
        sum = sum.saturating_add(*size);
        sizes = rest;
    }
    sum
}

/// `usize::max`, for constants.
pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// `usize::min`, for constants.
pub(crate) const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// A slice that is lent or, under `std`, owned.
pub(crate) enum Table<'m, T> {
    Lent(&'m mut [T]),
    /// Laid out like a lent slice, so that reading a table takes no branch.
    #[cfg(feature = "std")]
    Owned(Box<[T]>),
}

#[cfg(feature = "std")]
impl<T: Copy + Zeroable> Table<'_, T> {
    pub(crate) fn owned(count: usize) -> Self {
        Self::Owned(std::vec![T::zeroed(); count].into())
    }
}

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Self::Lent(&mut [])
    }
}

impl<T> Deref for Table<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Lent(values) => values,
            #[cfg(feature = "std")]
            Self::Owned(values) => values,
        }
    }
}

impl<T> DerefMut for Table<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Lent(values) => values,
            #[cfg(feature = "std")]
            Self::Owned(values) => values,
        }
    }
}

/// Where tables come from.
pub(crate) enum Arena<'m> {
    Lent(&'m mut [u8]),
    #[cfg(feature = "std")]
    Heap,
}

impl<'m> Arena<'m> {
    pub(crate) fn new(block: &'m mut [u8]) -> Self {
        let padding = block.as_ptr().addr().wrapping_neg() & SLACK;
        Self::Lent(block.get_mut(padding..).unwrap_or_default())
    }

    /// Whether the tables fit that [`total`] has added up to `bytes`.
    pub(crate) fn holds(&self, bytes: usize) -> bool {
        match self {
            Self::Lent(block) => block.len() >= bytes.saturating_sub(SLACK),
            #[cfg(feature = "std")]
            Self::Heap => true,
        }
    }

    /// [`Arena::take`], after [`Arena::holds`] has said yes.
    ///
    /// A constructor that cannot fail writes straight into its caller's object, where each `?` would leave a copy on the stack.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn table<T: CheckedBitPattern + NoUninit + Zeroable>(&mut self, count: usize) -> Table<'m, T> {
        let table = self.take(count);
        debug_assert!(table.is_some(), "a memory formula is too small");
        table.unwrap_or_default()
    }

    /// Takes `count` zeroed values, or `None` when the block is used up.
    pub(crate) fn take<T: CheckedBitPattern + NoUninit + Zeroable>(
        &mut self,
        count: usize,
    ) -> Option<Table<'m, T>> {
        match self {
            Self::Lent(block) => {
                let bytes = split_off_zeroed(block, table_bytes::<T>(count))?;
                let padding = bytes.as_ptr().addr().wrapping_neg() & extra_alignment::<T>();
                let bytes = bytes.get_mut(padding..)?.get_mut(..size_of::<T>().saturating_mul(count))?;
                bytemuck::checked::try_cast_slice_mut(bytes).ok().map(Table::Lent)
            }
            #[cfg(feature = "std")]
            Self::Heap => Some(Table::owned(count)),
        }
    }
}

#[cfg_attr(target_os = "none", inline(never))]
fn split_off_zeroed<'m>(block: &mut &'m mut [u8], len: usize) -> Option<&'m mut [u8]> {
    let bytes = block.split_off_mut(..len)?;
    bytes.fill(0);
    Some(bytes)
}

/// Runs `step` in a stack frame of its own.
///
/// Inlined, the locals of steps that never overlap add up in their caller's frame, and so lie under all else that it calls.
/// That is also why large steps are `#[inline(never)]`: a station must fit a chip with 16 KiB.
#[inline(never)]
pub(crate) fn apart<T>(step: impl FnOnce() -> T) -> T {
    step()
}

/// Copies as much of `from` as fits, and returns how much that was.
#[cfg_attr(target_os = "none", inline(never))]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) -> usize {
    let count = to.len().min(from.len());
    if let (Some(to), Some(from)) = (to.get_mut(..count), from.get(..count)) {
        to.copy_from_slice(from);
    }
    count
}

/// Moves `range` of `bytes` to start at `to`. Does nothing if either lies outside.
#[cfg_attr(target_os = "none", inline(never))]
pub(crate) fn shift(bytes: &mut [u8], range: Range<usize>, to: usize) {
    if range.start < range.end && range.end <= bytes.len() && to <= bytes.len() - (range.end - range.start) {
        if cfg!(target_os = "none") { shift_bytewise(bytes, range, to) } else { bytes.copy_within(range, to) }
    }
}

/// In firmware, `copy_within` would bring a path to a panic and over 1 KiB of `memmove`.
fn shift_bytewise(bytes: &mut [u8], range: Range<usize>, to: usize) {
    let (cells, is_down) = (Cell::from_mut(bytes).as_slice_of_cells(), to < range.start);
    let pairs = cells.get(range).unwrap_or_default().iter().zip(cells.get(to..).unwrap_or_default());
    let carry = |(from, to): (&Cell<u8>, &Cell<u8>)| to.set(from.get());
    if is_down { pairs.for_each(carry) } else { pairs.rev().for_each(carry) }
}

/// Up to `len` bytes from `start`.
pub(crate) fn clamped(bytes: &[u8], start: usize, len: usize) -> &[u8] {
    let rest = bytes.get(start..).unwrap_or_default();
    rest.get(..len).unwrap_or(rest)
}

/// Up to `len` bytes from `start`.
pub(crate) fn clamped_mut(bytes: &mut [u8], start: usize, len: usize) -> &mut [u8] {
    let rest = bytes.get_mut(start..).unwrap_or_default();
    let len = len.min(rest.len());
    rest.get_mut(..len).unwrap_or_default()
}

/// Row `index` of a table of `width`-byte rows; empty if there is none.
pub(crate) fn row(bytes: &[u8], index: usize, width: usize) -> &[u8] {
    let start = index.wrapping_mul(width);
    bytes.get(start..start.wrapping_add(width)).unwrap_or_default()
}

/// Row `index` of a table of `width`-byte rows; empty if there is none.
pub(crate) fn row_mut(bytes: &mut [u8], index: usize, width: usize) -> &mut [u8] {
    let start = index.wrapping_mul(width);
    bytes.get_mut(start..start.wrapping_add(width)).unwrap_or_default()
}

/// How many bytes at the front are the same.
pub(crate) fn first_difference(first: &[u8], second: &[u8]) -> usize {
    first.iter().zip(second).take_while(|(first, second)| first == second).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn firmware_shifts_bytes_like_everyone_else() {
        for (start, len, to) in (0..125).map(|case| (case / 25, case / 5 % 5, case % 5)) {
            let [mut ours, mut usual] = [*b"abcdefgh"; 2];
            shift_bytewise(&mut ours, start..start + len, to);
            usual.copy_within(start..start + len, to);
            assert_eq!(ours, usual);
        }
    }

    #[test]
    fn a_block_of_the_stated_size_serves_at_any_address() {
        let size = total(&[table_bytes::<u8>(3), table_bytes::<u64>(2)]);
        let mut memory = [0xAA; 64];
        for start in 0..ALIGN {
            let mut arena = Arena::new(&mut memory[start..start + size]);
            assert_eq!(*arena.take::<u8>(3).unwrap(), [0; 3]);
            assert_eq!(*arena.take::<u64>(2).unwrap(), [0; 2]);
            assert!(arena.take::<u8>(1).is_none());
        }
    }
}

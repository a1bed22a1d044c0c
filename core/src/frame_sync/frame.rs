//! Frame numbers and sets of seats.

use bytemuck::{Pod, Zeroable};
use core::cmp::Ordering;
use core::fmt;
use core::num::NonZeroU32;
use core::ops::{Add, AddAssign, Sub, SubAssign};

/// A frame number. The inputs of frame `n` turn the state *at* `n` into the state at `n + 1`.
///
/// Numbers wrap, so an arena can run for ever. Comparison and subtraction allow for the wrap. It is plain bytes, so a
/// game's state can hold one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Frame(pub u32);

impl Frame {
    /// The earlier of two frames.
    pub fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    /// The later of two frames.
    pub fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// This frame, or `limit` if there is one and it is earlier.
    pub(crate) fn up_to(self, limit: Option<Self>) -> Self {
        limit.map_or(self, |limit| self.min(limit))
    }
}

impl PartialOrd for Frame {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some((*self - *other).cmp(&0))
    }

    fn lt(&self, other: &Self) -> bool {
        *self - *other < 0
    }

    fn le(&self, other: &Self) -> bool {
        *self - *other <= 0
    }

    fn gt(&self, other: &Self) -> bool {
        *self - *other > 0
    }

    fn ge(&self, other: &Self) -> bool {
        *self - *other >= 0
    }
}

impl Add<u32> for Frame {
    type Output = Self;

    fn add(self, frames: u32) -> Self {
        Self(self.0.wrapping_add(frames))
    }
}

impl AddAssign<u32> for Frame {
    fn add_assign(&mut self, frames: u32) {
        *self = *self + frames;
    }
}

impl Sub<u32> for Frame {
    type Output = Self;

    fn sub(self, frames: u32) -> Self {
        Self(self.0.wrapping_sub(frames))
    }
}

impl SubAssign<u32> for Frame {
    fn sub_assign(&mut self, frames: u32) {
        *self = *self - frames;
    }
}

impl Sub for Frame {
    type Output = i32;

    fn sub(self, other: Self) -> i32 {
        self.0.wrapping_sub(other.0) as i32
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A set of seats. Seats count from 0, and a room has at most 32. It is plain bytes, so a game's state can hold one.
#[doc(alias = "player slots")]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Seats(pub(crate) u32);

impl Seats {
    pub(crate) const NONE: Self = Self(0);

    /// Seats 0 to `count - 1`.
    pub(crate) fn first(count: u8) -> Self {
        Self(Self::only(count).0.wrapping_sub(1))
    }

    pub(crate) fn only(seat: u8) -> Self {
        Self(1u32.checked_shl(seat.into()).unwrap_or(0))
    }

    pub(crate) fn of(seats: impl Iterator<Item = u8>) -> Self {
        seats.map(Self::only).fold(Self::NONE, Self::with)
    }

    /// Bit `n` is set for seat `n`.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// Whether `seat` is in the set.
    pub fn contains(self, seat: u8) -> bool {
        seat < 32 && self.0 >> seat & 1 != 0
    }

    /// How many seats there are.
    pub fn len(self) -> u8 {
        self.iter().count() as u8
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The seats, lowest first.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        let mut rest = self.0;
        core::iter::from_fn(move || {
            let seat = lowest_bit(NonZeroU32::new(rest)?);
            rest &= rest - 1;
            Some(seat)
        })
    }

    pub(crate) fn lowest(self) -> Option<u8> {
        self.iter().next()
    }

    pub(crate) fn set(&mut self, seat: u8, member: bool) {
        *self = if member { self.with(Self::only(seat)) } else { self.without(Self::only(seat)) };
    }

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        self.without(other).is_empty()
    }
}

/// A Cortex-M0 has no instruction that counts zeros.
#[cfg_attr(target_os = "none", inline(never))]
fn lowest_bit(bits: NonZeroU32) -> u8 {
    bits.trailing_zeros() as u8
}

impl fmt::Debug for Seats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_compare_across_the_wrap() {
        let last = Frame(u32::MAX);
        assert!(last < last + 2);
        assert_eq!((last + 2) - last, 2);
        assert_eq!(Frame(1) - 2, last);
        assert_eq!(last.max(Frame(3)), Frame(3));
    }

    #[test]
    fn seats_reach_to_32() {
        assert_eq!(Seats::first(32).iter().last(), Some(31));
        assert_eq!(std::format!("{:?}", Seats(0b1010)), "{1, 3}");
        assert!(!Seats::first(32).contains(32));
    }
}

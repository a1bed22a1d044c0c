//! The broad phase's boxes, which are coarse so that three axes are compared at once.

use bytemuck::{Pod, Zeroable};

/// A box's coordinates drop this many bits, which leaves 20.
pub(super) const COARSE_BITS: u32 = 12;
/// Three coordinates fit one word, each under a guard bit that a subtraction borrows from.
const LANE_BITS: u32 = 21;
const GUARD: u32 = 1 << (LANE_BITS - 1);
const GUARDS: u64 = pack([GUARD; 3]);

/// A box parallel to the axes, faces included, in sixteenths of a unit from the world's low corner.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Bounds {
    pub low: [u32; 3],
    pub high: [u32; 3],
}

impl Bounds {
    /// The coordinate of a place in steps. Saturates, which keeps overlapping boxes overlapping.
    #[inline]
    pub fn coarse(steps: i64) -> u32 {
        ((steps >> COARSE_BITS) + i64::from(GUARD / 2)).clamp(0, i64::from(GUARD - 1)) as u32
    }

    /// With at least `steps` more on each side.
    pub fn widened(self, steps: i64) -> Self {
        let margin = ((steps >> COARSE_BITS) + 1).min(GUARD.into()) as u32;
        Self {
            low: self.low.map(|low| low.saturating_sub(margin)),
            high: self.high.map(|high| (high + margin).min(GUARD - 1)),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        Node::new(self, 0, 0).overlaps(&Node::new(other, 0, 0))
    }
}

const fn pack([x, y, z]: [u32; 3]) -> u64 {
    x as u64 | (y as u64) << LANE_BITS | (z as u64) << (2 * LANE_BITS)
}

fn unpack(word: u64) -> [u32; 3] {
    [word, word >> LANE_BITS, word >> (2 * LANE_BITS)].map(|lane| lane as u32 % GUARD)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Node {
    low: u64,
    /// With the guard bits set.
    high: u64,
    /// The next in its chain.
    pub next: u32,
    /// Where it is filed; 0 if nowhere.
    pub home: u32,
}

impl Node {
    pub fn new(bounds: &Bounds, next: u32, home: u32) -> Self {
        Self { low: pack(bounds.low), high: pack(bounds.high) | GUARDS, next, home }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { low: unpack(self.low), high: unpack(self.high) }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.high.wrapping_sub(other.low) & other.high.wrapping_sub(self.low) & GUARDS == GUARDS
    }
}

//! The broad phase: which boxes overlap a given one.
//!
//! Each box is filed once, under the cell that holds its low corner, in the finest of several grids whose cells are not
//! much smaller than it. All the grids share one hash table, so the world has no edge and empty space costs nothing.

use super::NONE;
use super::bounds::{Bounds, COARSE_BITS, Node};
use crate::mem::{Arena, Table, table_bytes};
use bytemuck::{Pod, Zeroable};
use core::ops::ControlFlow;

/// Up to this many boxes, looking at all of them is quicker, and needs no table.
const FEW: u32 = 32;
const LEVELS: u32 = 8;
/// Each level's cells are four times as wide as the last's.
const LEVEL_BITS: u32 = 2;
/// A node's home is its bucket, above this many bits for its level plus one.
const RANK_BITS: u32 = 4;

#[inline]
fn each<A, B, C>([a0, a1, a2]: [A; 3], [b0, b1, b2]: [B; 3], combine: impl Fn(A, B) -> C) -> [C; 3] {
    [combine(a0, b0), combine(a1, b1), combine(a2, b2)]
}

/// What has been filed in one grid since it was last empty.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Level {
    count: u32,
    largest: [u32; 3],
    /// Holds every low corner. In a flat game it is thin, and spares a search the third dimension.
    corners: Bounds,
}

pub(super) struct Grid<'m> {
    nodes: Table<'m, Node>,
    buckets: Table<'m, u32>,
    levels: Table<'m, Level>,
    /// Nothing has ever been filed at this level or above.
    levels_used: u32,
    /// A cell of the lowest level is `1 << cell_shift` wide, in the units of [`Bounds`].
    cell_shift: u32,
}

impl<'m> Grid<'m> {
    /// The number of buckets and of levels.
    const fn shape(capacity: u32) -> (usize, usize) {
        match capacity.saturating_mul(2).checked_next_power_of_two() {
            Some(buckets) if capacity > FEW => (buckets as usize, LEVELS as usize),
            _ => (0, 0),
        }
    }

    pub const fn table_bytes(capacity: u32) -> usize {
        let (buckets, levels) = Self::shape(capacity);
        table_bytes::<Node>(capacity as usize)
            .saturating_add(table_bytes::<u32>(buckets))
            .saturating_add(table_bytes::<Level>(levels))
    }

    pub fn new(capacity: u32, cell_bits: u32, arena: &mut Arena<'m>) -> Option<Self> {
        let (buckets, levels) = Self::shape(capacity);
        let mut buckets = arena.take(buckets)?;
        buckets.fill(NONE);
        let (nodes, levels) = (arena.take(capacity as usize)?, arena.take(levels)?);
        Some(Self { nodes, buckets, levels, levels_used: 0, cell_shift: cell_bits - COARSE_BITS })
    }

    /// A cell is `1 << cell_bits` steps wide.
    pub fn cell_bits(&self) -> u32 {
        self.cell_shift + COARSE_BITS
    }

    /// Greater for a box of a larger class; 0 if `id` is not filed.
    pub fn rank(&self, id: u32) -> u32 {
        self.nodes.get(id as usize).map_or(0, |node| node.home % (1 << RANK_BITS))
    }

    /// Files `id`, which must not be filed already.
    pub fn insert(&mut self, id: u32, bounds: Bounds) {
        let size @ [x, y, z] = each(bounds.high, bounds.low, u32::wrapping_sub);
        let excess_bits = u32::BITS - ((x | y | z) >> (self.cell_shift + 1)).leading_zeros();
        let level = excess_bits.div_ceil(LEVEL_BITS).min(LEVELS - 1);
        let [x, y, z] = bounds.low.map(|low| low >> self.shift(level));
        let buckets = &mut *self.buckets;
        let bucket = row(level, y, z).wrapping_add(x) & (buckets.len() as u32).saturating_sub(1);
        let next = buckets.get_mut(bucket as usize).map_or(NONE, |first| core::mem::replace(first, id));
        if let Some(node) = self.nodes.get_mut(id as usize) {
            *node = Node::new(&bounds, next, bucket << RANK_BITS | (level + 1));
        }
        self.levels_used = self.levels_used.max(level + 1);
        if let Some(level) = self.levels.get_mut(level as usize) {
            if level.count == 0 {
                (level.largest, level.corners) = (size, Bounds { low: bounds.low, high: bounds.low });
            }
            level.count += 1;
            level.largest = each(level.largest, size, u32::max);
            level.corners.low = each(level.corners.low, bounds.low, u32::min);
            level.corners.high = each(level.corners.high, bounds.low, u32::max);
        }
    }

    pub fn remove(&mut self, id: u32) -> Option<()> {
        let nodes = &mut *self.nodes;
        let node = nodes.get_mut(id as usize)?;
        let (home, next) = (core::mem::take(&mut node.home), node.next);
        self.levels.get_mut((home % (1 << RANK_BITS)).checked_sub(1)? as usize)?.count -= 1;
        let mut link = self.buckets.get_mut((home >> RANK_BITS) as usize)?;
        while *link != id {
            let index = *link as usize;
            link = &mut nodes.get_mut(index)?.next;
        }
        *link = next;
        Some(())
    }

    /// Visits every other box that overlaps that of `id`, now and then twice.
    pub fn neighbours(&self, id: u32, visit: impl FnMut(u32) -> ControlFlow<()>) {
        if let Some(own) = self.nodes.get(id as usize) {
            _ = self.overlapping(&own.bounds(), id, visit);
        }
    }

    /// The same for any `bounds`, leaving out `id`.
    #[inline(never)]
    pub fn overlapping(
        &self,
        bounds: &Bounds,
        id: u32,
        mut visit: impl FnMut(u32) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (nodes, buckets, own) = (&*self.nodes, &*self.buckets, Node::new(bounds, NONE, 0));
        let mut offer = |other: u32, node: &Node| {
            if node.overlaps(&own) && other != id { visit(other) } else { ControlFlow::Continue(()) }
        };
        let mut is_done = !buckets.is_empty();
        for (index, level) in (0..self.levels_used).zip(&*self.levels).filter(|(_, level)| level.count > 0) {
            let shift = self.shift(index);
            let low = each(bounds.low, level.largest, u32::saturating_sub);
            let low @ [x0, y0, z0] = each(low, level.corners.low, |a, b| a.max(b) >> shift);
            let high @ [_, y1, z1] = each(bounds.high, level.corners.high, |a, b| (a.min(b) >> shift) + 1);
            let [wide, long, deep] = each(high, low, u32::saturating_sub);
            if u64::from(wide) * u64::from(long) * u64::from(deep) > nodes.len() as u64 {
                is_done = false;
                break;
            }
            for z in z0..z1 {
                for y in y0..y1 {
                    let start = row(index, y, z).wrapping_add(x0);
                    for cell in (0..wide).map(|x| start.wrapping_add(x) as usize) {
                        let mut other =
                            buckets.get(cell & buckets.len().wrapping_sub(1)).copied().unwrap_or(NONE);
                        while let Some(node) = nodes.get(other as usize) {
                            offer(other, node)?;
                            other = node.next;
                        }
                    }
                }
            }
        }
        if !is_done {
            (0..)
                .zip(nodes)
                .filter(|(_, node)| node.home != 0)
                .try_for_each(|(other, node)| offer(other, node))?;
        }
        ControlFlow::Continue(())
    }

    fn shift(&self, level: u32) -> u32 {
        self.cell_shift + LEVEL_BITS * level
    }
}

/// Where a row of cells starts in the hash table. Its cells are side by side, which suits a cache.
#[inline]
fn row(level: u32, y: u32, z: u32) -> u32 {
    let mixed = y.wrapping_add(z.wrapping_mul(0x9E37)).wrapping_add(level << 28).wrapping_mul(0x9E37_79B1);
    (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B) >> 8
}

//! A mover's stored form, in two tables. In a large crowd, time goes on fetching them, so what neighbours look at is
//! apart from the rest, and fills two cache lines.

use super::body::Shape;
use super::segment::Segment;
use crate::state_sync::reckon::Path;
use crate::time::Instant;
use bytemuck::{Pod, Zeroable};

/// What its neighbours need of a mover.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Slot {
    /// Now if it is restarted, or else its time in the queue, or else the end of time. Never after its segment ends.
    pub wake: Instant,
    pub shape: Shape,
    /// Not zero only if each neighbour touches it or is moving away for good, which spares a look at them.
    pub is_left_alone: u8,
    /// Whether it touches the mover that is awake.
    pub is_marked: u8,
    /// Zero only if it touches nothing, which spares a look at that table.
    pub may_touch: u8,
    /// Likewise, zero only if no correction waits for it.
    pub may_wait: u8,
    pub segment: Segment,
}

/// What only the mover itself needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Course {
    pub segment_end: Instant,
    pub next_restarted: u32,
    pub is_restarted: u16,
    pub is_used: u16,
    /// It reports no overflow before this, so a game that answers one with a correction does not loop.
    pub quiet_until: Instant,
    pub path: Path,
}

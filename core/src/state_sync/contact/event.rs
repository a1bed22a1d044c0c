//! Collision events.

use crate::time::Instant;

/// A collision event for a pair of movers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Event {
    /// The event's time, which is never before the previous event's.
    pub time: Instant,
    /// The kind of event.
    pub kind: EventKind,
    /// The lower id.
    pub a: u32,
    /// The higher id.
    pub b: u32,
    /// The same as `time`, but for a contact on the past stretch of a late path: then it is when the two met.
    pub happened: Instant,
}

impl Event {
    pub(super) fn new(time: Instant, kind: EventKind, one: u32, other: u32) -> Self {
        Self { time, kind, a: one.min(other), b: one.max(other), happened: time }
    }
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum EventKind {
    /// The two movers began to collide.
    Enter,
    /// The two movers no longer collide, for any reason. One `Exit` follows each `Enter`.
    Exit,
    /// The two touch, but the table of pairs is full. This repeats, at least every 50 ms, until they part or there is
    /// room for an `Enter`. A mover with several such contacts names one of them at a time.
    Overflow,
}

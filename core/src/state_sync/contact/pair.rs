//! The narrow phase: when two movers next touch, or part.
//!
//! Seen from one of them, the other is a point on a parabola, and they touch while it is within the sum of their radii
//! of the sum of their boxes. The square of its distance from that box is a convex function of the point. So a tangent
//! bounds it from below and a chord from above, and each search repeats the longest step that its bound proves empty.
//! Neither can step over an event, and both close in as fast as Newton's method or the secant method.

use super::body::Shape;
use super::segment::{BEAT_BITS, Curve, FINE_BITS, Segment, micros_between};
use crate::time::{Duration, Instant};
use core::hint::select_unpredictable;

/// Steps beyond touching at which a pair enters, and at which it exits. Rounding cannot span the difference, so a pair
/// that rests on the boundary does not flicker.
pub(super) const ENTER_MARGIN: i64 = 2;
const EXIT_MARGIN: i64 = 4;

/// Longer gaps count as this long, so that products fit in 64 bits. It is more than two radii and two segments.
const FAR: i64 = 1 << 30;
/// Rates lose this many more bits than lengths before they are multiplied, for the same reason.
const RATE_BITS: u32 = 2;
/// Turns a rate of [`Sample`] into the most that the squared distance falls in a microsecond.
const PER_MICRO_BITS: u32 = BEAT_BITS - RATE_BITS - 1;

/// One mover's path as another sees it.
pub(super) struct Pair {
    start: Instant,
    axes: [Axis; 3],
    radius: i64,
    /// How far the true distance may be from that of the segments.
    slack: i64,
    /// Most pairs keep to one plane, which spares the searches a third of their work.
    is_flat: bool,
}

#[derive(Clone, Copy)]
struct Axis {
    curve: Curve,
    half_size: i64,
}

impl Axis {
    /// Steps from the box to `place`, rounded down.
    #[inline]
    fn gap(&self, place: i64) -> i64 {
        ((place.abs() >> FINE_BITS) - self.half_size).clamp(0, FAR)
    }
}

/// The squared distance at one time. After `t` beats it is at least `squared - 8 * (closing + bending * t) * t`.
#[derive(Default)]
struct Sample {
    squared: i64,
    closing: i64,
    bending: i64,
}

impl Sample {
    /// Whether the distance is at most `reach`, or may be before the next microsecond.
    fn is_within(&self, reach: i64) -> bool {
        self.squared <= reach * reach + (self.closing.max(0) >> PER_MICRO_BITS)
    }
}

impl Pair {
    /// Given in the same order, two segments always give the same answer for the same instant. That is what keeps a
    /// pair from entering and leaving for ever without time passing.
    pub fn new(
        (segment, shape): (&Segment, &Shape),
        (other_segment, other_shape): (&Segment, &Shape),
    ) -> Self {
        let (older, newer) = if segment.start <= other_segment.start {
            (segment, other_segment)
        } else {
            (other_segment, segment)
        };
        let lead = micros_between(older.start, newer.start);
        let axis = |older: &Curve, newer: &Curve, half_size: u32, other_half_size: u32| {
            let curve = newer.minus(&older.after(lead));
            Axis { curve, half_size: i64::from(half_size) + i64::from(other_half_size) }
        };
        let (sizes, other_sizes) = (&shape.half_size, &other_shape.half_size);
        let axes = [
            axis(&older.axes[0], &newer.axes[0], sizes[0], other_sizes[0]),
            axis(&older.axes[1], &newer.axes[1], sizes[1], other_sizes[1]),
            axis(&older.axes[2], &newer.axes[2], sizes[2], other_sizes[2]),
        ];
        let radius = i64::from(shape.radius) + i64::from(other_shape.radius);
        let Curve { place, speed, bend } = axes[2].curve;
        let is_flat = place | speed | bend == 0;
        Self { start: newer.start, axes, radius, slack: segment.slack + other_segment.slack, is_flat }
    }

    /// The first instant from `now` and before `until` at which a touching pair parts, or any other touches. Both
    /// segments must last that long.
    pub fn next_change(&self, is_touching: bool, now: Instant, until: Instant) -> Option<Instant> {
        let from = micros_between(self.start, now);
        let to = from + micros_between(now, until);
        let found =
            if is_touching { self.next_exit(from, to, EXIT_MARGIN) } else { self.next_enter(from, to) }?;
        Some(now + Duration::from_micros((found - from).into()))
    }

    /// No search from `now` on finds an exit before this. It looks for the pair to part with no margin, and the margin
    /// is wider than what a search and its rounding leave in doubt.
    pub fn holds_until(&self, now: Instant, until: Instant) -> Instant {
        let from = micros_between(self.start, now);
        let to = from + micros_between(now, until);
        now + Duration::from_micros((self.next_exit(from, to, 0).unwrap_or(to) - from).into())
    }

    /// True only if no search from `now` on finds an entry: the pair is well apart, and parts further on each axis.
    pub fn recedes(&self, now: Instant) -> bool {
        let time = micros_between(self.start, now);
        let (mut squared, mut signs) = (0, 0);
        self.each_axis(|axis| {
            let Curve { place, speed, bend } = axis.curve.after(time);
            squared += axis.gap(place).pow(2);
            signs |= select_unpredictable(place < 0, -speed | -bend, speed | bend);
        });
        // Rounding takes at most a step from each axis, which is less than the margins differ.
        signs >= 0 && squared > (self.radius + self.slack + EXIT_MARGIN).pow(2)
    }

    fn next_enter(&self, mut time: u32, to: u32) -> Option<u32> {
        let reach = self.radius + self.slack + ENTER_MARGIN;
        // Aiming a step inside the margin means that the search arrives instead of creeping up.
        let aim = reach - 1;
        let mut horizon = to - time;
        while time < to {
            let sample = self.sample(time);
            if sample.is_within(reach) {
                return Some(time);
            }
            let (mut span, mut closing) = (to - time, sample.closing);
            if sample.bending > 0 {
                // The pair speeds up, so the bound is the tighter the less far it looks.
                span = span.min(horizon);
                closing = closing.saturating_add(((sample.bending >> BEAT_BITS) + 1) * i64::from(span));
            }
            if closing <= 0 && span == to - time {
                return None;
            }
            let step = share(1 << PER_MICRO_BITS, sample.squared - aim * aim, closing).min(span).max(1);
            horizon = (4 * step).max(span / 4);
            time += step;
        }
        None
    }

    fn next_exit(&self, mut time: u32, to: u32, margin: i64) -> Option<u32> {
        // The true distance at entry may be a slack further, and the next segment's another.
        let reach = self.radius + 3 * self.slack + margin;
        let aim = reach + 1;
        let mut horizon = to - time;
        while time < to {
            let span = horizon.min(to - time);
            let (mut first, mut control, mut last) = (0, 0, 0);
            self.each_axis(|axis| {
                let curve = axis.curve.after(time);
                first += axis.gap(curve.place).pow(2);
                control += axis.gap(curve.control(span)).pow(2);
                last += axis.gap(curve.after(span).place).pow(2);
            });
            let step = if first > reach * reach {
                if !self.sample(time).is_within(reach) {
                    return Some(time);
                }
                1
            } else if control.max(last) <= aim * aim {
                span
            } else {
                share(span, aim * aim - first, (2 * (control - first)).max(last - first)).max(1)
            };
            horizon = (2 * step).max(span / 4);
            time += step;
        }
        None
    }

    #[inline]
    fn sample(&self, time: u32) -> Sample {
        let rounded_up = |rate: i64| -(-rate >> (FINE_BITS + RATE_BITS));
        let mut sample = Sample::default();
        self.each_axis(|axis| {
            let Curve { place, speed, bend } = axis.curve.after(time);
            let gap = axis.gap(place);
            let (speed, bend) = select_unpredictable(place < 0, (speed, bend), (-speed, -bend));
            sample.squared += gap * gap;
            sample.closing += gap * rounded_up(speed);
            sample.bending += gap * rounded_up(bend);
        });
        sample
    }

    #[inline(always)]
    fn each_axis(&self, mut visit: impl FnMut(&Axis)) {
        let [x, y, z] = &self.axes;
        visit(x);
        visit(y);
        if !self.is_flat {
            visit(z);
        }
    }
}

/// At most `span * part / whole`, and close to it; the greatest value if `whole` is not positive. `span` has at most 23
/// bits, and `part` is not negative.
fn share(span: u32, part: i64, whole: i64) -> u32 {
    if whole <= 0 {
        return u32::MAX;
    }
    let (part, whole) = (part as u64, whole as u64);
    let excess = 24_u32.saturating_sub((part | whole).leading_zeros());
    let quotient = (u64::from(span) * (part >> excess)).checked_div((whole >> excess) + 1);
    quotient.and_then(|quotient| u32::try_from(quotient).ok()).unwrap_or(u32::MAX)
}

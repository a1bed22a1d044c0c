//! The receiving end of a reliable byte stream.

use bytemuck::{Pod, Zeroable};

use super::MAX_WINDOW;
use crate::mem::copy;
use crate::net::packet::Segment;

const RANGES: usize = 8;

/// Knows which bytes of a stream have arrived.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Assembler {
    /// The offset of the first missing byte.
    next: u16,
    range_count: u16,
    /// Spans that arrived beyond a hole, counted from `next`.
    ranges: [[u16; 2]; RANGES],
}

impl Assembler {
    pub(crate) fn ack(&self) -> u16 {
        self.next
    }

    /// Stores what is new in `segment` into `space`, which starts at the first missing byte.
    /// Returns how many bytes at the front of `space` became whole.
    pub(crate) fn store(&mut self, segment: Segment<'_>, space: &mut [u8]) -> usize {
        let ahead = usize::from(segment.offset.wrapping_sub(self.next));
        let (start, known) = if ahead < MAX_WINDOW { (ahead, 0) } else { (0, (1 << 16) - ahead) };
        let new = segment.bytes.get(known..).unwrap_or_default();
        match copy(space.get_mut(start..).unwrap_or_default(), new) {
            0 => 0,
            len if start == 0 && self.range_count == 0 => {
                self.next = self.next.wrapping_add(len as u16);
                len
            }
            len => self.mark(start as u16, (start + len) as u16).into(),
        }
    }

    fn mark(&mut self, mut start: u16, mut end: u16) -> u16 {
        let mut apart = heapless::Vec::<[u16; 2], RANGES>::new();
        for &[from, to] in self.ranges() {
            if from <= end && start <= to {
                (start, end) = (start.min(from), end.max(to));
            } else {
                apart.push([from, to]).ok();
            }
        }
        let whole = if start == 0 { end } else { 0 };
        // With no range left the furthest is forgotten, and the sender's sweep brings it again.
        if start > 0
            && let Err(new) = apart.push([start, end])
            && let Some(furthest) = apart.iter_mut().max_by_key(|[from, _]| *from).filter(|it| it[0] > start)
        {
            *furthest = new;
        }
        for (range, span) in self.ranges.iter_mut().zip(&apart) {
            *range = span.map(|offset| offset.wrapping_sub(whole));
        }
        self.range_count = apart.len() as u16;
        self.next = self.next.wrapping_add(whole);
        whole
    }

    /// How far past the first missing byte anything has been stored.
    pub(super) fn reach(&self) -> usize {
        self.ranges().iter().map(|&[_, to]| to.into()).max().unwrap_or(0)
    }

    fn ranges(&self) -> &[[u16; 2]] {
        self.ranges.get(..self.range_count.into()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_segments_do_not_keep_out_near_ones() {
        let (mut assembler, mut space) = (Assembler::zeroed(), [0; 100]);
        let offsets = (0..RANGES as u16).map(|range| 50 + 2 * range).chain([1, 0]);
        let whole = offsets.map(|offset| assembler.store(Segment { offset, bytes: &[7] }, &mut space));
        assert_eq!(whole.sum::<usize>(), 2);
    }
}

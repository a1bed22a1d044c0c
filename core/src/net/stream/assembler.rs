//! The receiving end of a reliable byte stream.

use bytemuck::{Pod, Zeroable};

use crate::mem::copy;
use crate::net::packet::{MAX_WINDOW, Segment};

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

    /// What `segment` adds to the stream, if that is in order and there is no hole.
    pub(super) fn in_order<'s>(&self, segment: Segment<'s>) -> Option<&'s [u8]> {
        segment.bytes.get(self.next.wrapping_sub(segment.offset).into()..).filter(|_| self.range_count == 0)
    }

    /// Moves past bytes that were [in order](Self::in_order), and need no storing.
    pub(super) fn skip(&mut self, len: usize) {
        self.next = self.next.wrapping_add(len as u16);
    }

    /// Stores what is new in `segment` into `space`, which starts at the first missing byte.
    /// Returns how many bytes at the front of `space` became whole.
    pub(crate) fn store(&mut self, segment: Segment<'_>, space: &mut [u8]) -> usize {
        let ahead = usize::from(segment.offset.wrapping_sub(self.next));
        let (start, known) = if ahead < MAX_WINDOW { (ahead, 0) } else { (0, (1 << 16) - ahead) };
        let new = segment.bytes.get(known..).unwrap_or_default();
        match copy(space.get_mut(start..).unwrap_or_default(), new) {
            0 => 0,
            len => self.mark(start, start + len),
        }
    }

    #[inline(never)]
    fn mark(&mut self, mut start: usize, mut end: usize) -> usize {
        let (mut kept, mut furthest) = (0, (0, 0));
        for index in 0..usize::from(self.range_count) {
            let Some(&[from, to]) = self.ranges.get(index) else { break };
            if usize::from(from) <= end && start <= usize::from(to) {
                (start, end) = (start.min(from.into()), end.max(to.into()));
            } else if let Some(place) = self.ranges.get_mut(kept) {
                (*place, furthest) = ([from, to], if from > furthest.1 { (kept, from) } else { furthest });
                kept += 1;
            }
        }
        self.range_count = kept as u16;
        if start == 0 {
            self.ranges
                .as_flattened_mut()
                .iter_mut()
                .for_each(|offset| *offset = offset.wrapping_sub(end as u16));
            self.skip(end);
            return end;
        }
        // With no range left the furthest is forgotten, and the sender's sweep brings it again.
        let index = if kept == RANGES && usize::from(furthest.1) > start { furthest.0 } else { kept };
        if let Some(place) = self.ranges.get_mut(index) {
            *place = [start as u16, end as u16];
            self.range_count += u16::from(index == kept);
        }
        0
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

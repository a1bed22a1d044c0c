//! The snapshot that joiners start from, and the log since.

use crate::codec::Writer;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::{Ledger, Opening};
use crate::frame_sync::shape::Shape;
use crate::frame_sync::wire::inputs::Layout;
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, larger, part, part_mut, row, row_mut, shift, table_bytes};

/// Kept free for the records that end a game whose log is full.
const LAST_WORDS_BYTES: usize = 16;
/// Just below the wrap, so that every long game exercises it.
const FIRST_OFFSET: u32 = 0xFFFF_F000;

#[derive(Clone, Copy, Default)]
pub(super) struct Snapshot {
    pub frame: Frame,
    /// `None` before the first upload, when a game starts afresh instead.
    pub state_len: Option<u32>,
    /// The offset in the log from which a joiner reads.
    pub cut: u32,
    records_len: usize,
}

pub(super) struct Store<'m> {
    log: Table<'m, u8>,
    log_len: usize,
    /// The offset of the first byte that is kept.
    log_start: u32,
    headroom: usize,
    /// How much the log can grow while a snapshot is agreed on and uploaded.
    reserve: usize,
    /// The ledger at the current snapshot's cut.
    at_cut: Ledger<'m>,
    /// Two buffers, each with opening records that end where its state starts. The spare one takes uploads, once
    /// nobody is loading from it.
    buffers: Table<'m, u8>,
    snapshots: [Snapshot; 2],
    pub current_is_second: bool,
}

const fn buffer_bytes(shape: &Shape) -> usize {
    Ledger::opening_bytes(shape).saturating_add(shape.state_bytes as usize)
}

impl<'m> Store<'m> {
    pub(super) const fn memory(shape: &Shape, log_bytes: usize) -> usize {
        let buffers = table_bytes::<u8>(buffer_bytes(shape).saturating_mul(2));
        table_bytes::<u8>(log_bytes).saturating_add(buffers).saturating_add(Ledger::memory(shape))
    }

    /// What must be free before any record is appended.
    pub(super) const fn headroom(shape: &Shape) -> usize {
        let inputs = Layout::of(shape).record_bytes();
        larger(inputs, shape.text_record_bytes()) + LAST_WORDS_BYTES
    }

    pub(super) fn new(
        arena: &mut Arena<'m>,
        first: &Ledger<'_>,
        log_bytes: usize,
        reserve: usize,
    ) -> Option<Self> {
        let mut store = Self {
            log: arena.take(log_bytes)?,
            log_len: 0,
            log_start: FIRST_OFFSET,
            headroom: Self::headroom(&first.shape),
            reserve: reserve.min(log_bytes / 2),
            at_cut: Ledger::new(arena, first.shape, first.sealed, &first.settings)?,
            buffers: arena.take(2 * buffer_bytes(&first.shape))?,
            snapshots: [Snapshot { cut: FIRST_OFFSET, ..Snapshot::default() }; 2],
            current_is_second: false,
        };
        store.publish(Opening { frame: first.sealed, state_len: None });
        Some(store)
    }

    fn snapshot(&self, second: bool) -> Snapshot {
        let [first_snapshot, second_snapshot] = self.snapshots;
        if second { second_snapshot } else { first_snapshot }
    }

    pub(super) fn current(&self) -> Snapshot {
        self.snapshot(self.current_is_second)
    }

    /// How a stream opens: the settings, the begin record, then the state.
    pub(super) fn opening(&self, second: bool) -> &[u8] {
        let (shape, snapshot) = (&self.at_cut.shape, self.snapshot(second));
        let start = Ledger::opening_bytes(shape).saturating_sub(snapshot.records_len);
        let len = snapshot.records_len + snapshot.state_len.unwrap_or(0) as usize;
        part(row(&self.buffers, second.into(), buffer_bytes(shape)), start, len)
    }

    /// Where an upload of `len` bytes goes.
    pub(super) fn spare_state(&mut self, len: u32) -> &mut [u8] {
        let shape = &self.at_cut.shape;
        let buffer = row_mut(&mut self.buffers, (!self.current_is_second).into(), buffer_bytes(shape));
        part_mut(buffer, Ledger::opening_bytes(shape), len as usize)
    }

    /// Marks the next snapshot as one that no majority agreed on.
    pub(super) fn count_adoption(&mut self) {
        self.at_cut.adoptions = self.at_cut.adoptions.wrapping_add(1);
    }

    pub(super) fn adoptions(&self) -> u8 {
        self.at_cut.adoptions
    }

    /// Makes the spare buffer the current snapshot, and moves the cut up to it.
    pub(super) fn publish(&mut self, opening: Opening) {
        let mut cut = self.current().cut;
        loop {
            let rest =
                part(part(&self.log, 0, self.log_len), cut.wrapping_sub(self.log_start) as usize, usize::MAX);
            match Record::read_into(&mut None, rest, self.at_cut.layout()) {
                Ok(&(ref record, len)) if !self.at_cut.may_concern(record, opening.frame) => {
                    let applied = self.at_cut.apply(record, |_, _, _, _| {});
                    debug_assert!(applied.is_some(), "{record:?} cannot follow the cut");
                    cut = cut.wrapping_add(len as u32);
                }
                _ => break,
            }
        }
        self.current_is_second = !self.current_is_second;
        let shape = &self.at_cut.shape;
        let buffer = row_mut(&mut self.buffers, self.current_is_second.into(), buffer_bytes(shape));
        let front = part_mut(buffer, 0, Ledger::opening_bytes(shape));
        let mut out = Writer::new(front);
        self.at_cut.write_opening(&mut out, opening);
        let records_len = out.finish_within_room();
        shift(front, 0..records_len, Ledger::opening_bytes(shape) - records_len);
        let [first, second] = &mut self.snapshots;
        *(if self.current_is_second { second } else { first }) =
            Snapshot { frame: opening.frame, state_len: opening.state_len, cut, records_len };
    }

    /// The offset just past the log's last byte.
    pub(super) fn end(&self) -> u32 {
        self.log_start.wrapping_add(self.log_len as u32)
    }

    /// The log from `offset` on, if that much is still kept.
    pub(super) fn log_from(&self, offset: u32) -> Option<&[u8]> {
        self.log.get(offset.wrapping_sub(self.log_start) as usize..self.log_len)
    }

    /// How many bytes the log has from `offset` on.
    pub(super) fn behind(&self, offset: u32) -> usize {
        self.end().wrapping_sub(offset) as usize
    }

    pub(super) fn has_room(&self) -> bool {
        self.log_len + self.headroom <= self.log.len()
    }

    pub(super) fn is_nearly_full(&self) -> bool {
        self.log_len + self.headroom + self.log.len() / 8 > self.log.len()
    }

    /// Whether a new snapshot is needed soon, whatever the interval.
    pub(super) fn is_pressed(&self) -> bool {
        self.behind(self.current().cut) > self.log.len() / 4
    }

    /// Whether what is left must be kept for the frames that lead to a new snapshot.
    pub(super) fn is_tight(&self) -> bool {
        self.behind(self.current().cut) > self.log.len() / 2
    }

    /// Whether the log cannot wait any longer for missing votes.
    pub(super) fn is_short(&self) -> bool {
        self.behind(self.current().cut) + self.reserve > self.log.len()
    }

    /// How much the log can safely grow before there is a new snapshot.
    pub(super) fn spare_log(&self) -> usize {
        (self.log.len() - self.log.len() / 8).saturating_sub(self.behind(self.current().cut))
    }

    /// Keeps only the last `len` bytes of the log.
    pub(super) fn keep_last(&mut self, len: usize) {
        let dropped = self.log_len.saturating_sub(len);
        if dropped > 0 {
            shift(&mut self.log, dropped..self.log_len, 0);
            self.log_len -= dropped;
            self.log_start = self.log_start.wrapping_add(dropped as u32);
        }
    }

    /// Appends what `write` produces, and returns it.
    pub(super) fn append(&mut self, write: impl FnOnce(&mut Writer<'_>)) -> &[u8] {
        let start = self.log_len;
        let mut out = Writer::new(part_mut(&mut self.log, start, usize::MAX));
        write(&mut out);
        let len = out.finish_within_room();
        self.log_len += len;
        part(&self.log, start, len)
    }
}

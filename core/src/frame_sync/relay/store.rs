//! The snapshot that joiners start from, the log since, and how far each connection has read them.

use bytemuck::Zeroable;

use super::config::{RelayConfig, headroom};
use super::readers::{Reader, Reading};
use crate::codec::Writer;
use crate::features::MIGRATION;
use crate::frame_sync::compression;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::{Opening, RoomState};
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::migration::{Lineage, Position, Term};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, clamped, clamped_mut, row, row_mut, shift, table_bytes};

/// Just below the wrap, so that every long game exercises it.
const FIRST_OFFSET: u32 = 0xFFFF_F000;

#[derive(Clone, Copy, Default)]
pub(super) struct Snapshot {
    pub frame: Frame,
    /// `None` before the first upload, when a game starts afresh instead.
    pub state_len: Option<u32>,
    /// The offset in the log from which a joiner reads.
    pub cut: u32,
    compressed_len: Option<u32>,
    records_len: usize,
    /// A stream has begun from it.
    is_used: bool,
}

pub(super) struct Store<'m> {
    log: Table<'m, u8>,
    log_len: usize,
    /// The offset of the first byte that is kept.
    log_start: u32,
    headroom: usize,
    /// How much the log can grow while a snapshot is agreed on and uploaded.
    reserve: usize,
    /// The room at the current snapshot's cut.
    at_cut: RoomState<'m>,
    /// Two buffers, each with opening records that end where its state starts, and then the same for the state's
    /// compressed form. The spare one takes uploads, once nobody is loading from it.
    buffers: Table<'m, u8>,
    snapshots: [Snapshot; 2],
    current_is_second: bool,
    /// A relay that has taken a game over has none until the next upload, which must be past `current().frame`.
    pub has_snapshot: bool,
    /// In a room that can move: its term, and where that took over.
    terms: Option<(Term, Position)>,
    readers: Table<'m, Reader>,
}

/// Where a buffer's compressed part starts.
const fn plain_bytes(params: &RoomParams) -> usize {
    RoomState::opening_bytes(params).saturating_add(params.state_bytes as usize)
}

const fn buffer_bytes(params: &RoomParams) -> usize {
    let compressed = compression::max_len(params.state_bytes);
    plain_bytes(params).saturating_add(if compressed > 0 {
        RoomState::opening_bytes(params) + compressed
    } else {
        0
    })
}

impl<'m> Store<'m> {
    pub(super) const fn memory(params: &RoomParams, log_bytes: usize, readers: usize) -> usize {
        let buffers = table_bytes::<u8>(buffer_bytes(params).saturating_mul(2));
        table_bytes::<u8>(log_bytes)
            .saturating_add(buffers)
            .saturating_add(RoomState::memory(params) + table_bytes::<Reader>(readers))
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>) -> Self {
        let (params, log_bytes) = (config.room.params(), config.log_len());
        Self {
            log: arena.table(log_bytes),
            log_len: 0,
            log_start: FIRST_OFFSET,
            headroom: headroom(&params),
            reserve: config.log_reserve().min(log_bytes / 2),
            buffers: arena.table(2 * buffer_bytes(&params)),
            snapshots: [Snapshot { cut: FIRST_OFFSET, ..Snapshot::default() }; 2],
            current_is_second: false,
            has_snapshot: false,
            terms: None,
            readers: arena.table(config.connections()),
            at_cut: RoomState::new(arena, params, config.first_frame, config.room.settings),
        }
    }

    /// Stops every stream, and drops the log for one that begins with the lobby `first`.
    pub(super) fn begin_rematch(&mut self, first: &RoomState<'_>) {
        (0..self.readers.len()).for_each(|peer| self.stop_reader(peer as u8));
        self.readers.iter_mut().for_each(|reader| reader.is_seated = false);
        // With the gap, no position in the old log can pass for one in the new.
        (self.log_start, self.log_len) = (self.end().wrapping_add(1), 0);
        self.cut_here(first);
        self.publish_start(first.complete);
    }

    /// Drops the snapshots. The next will be cut from here on, where the room is `room`.
    pub(super) fn cut_here(&mut self, room: &RoomState<'_>) {
        let adoptions = self.at_cut.adoptions;
        self.at_cut.copy_from(room);
        self.at_cut.adoptions = if room.is_started() { room.adoptions } else { adoptions };
        self.snapshots = [Snapshot { frame: room.highest, cut: self.end(), ..Snapshot::default() }; 2];
        self.has_snapshot = false;
    }

    pub(super) fn lineage(&self) -> Option<Lineage> {
        self.terms
            .filter(|_| MIGRATION)
            .map(|(term, fork)| Lineage { end: Position { term, offset: self.end() }, fork })
    }

    /// Notes that the record at `offset` begins `term`.
    pub(super) fn begin_term(&mut self, term: Term, offset: u32) {
        self.terms = Some((term, Position { term: self.terms.map_or(term, |(last, _)| last), offset }));
    }

    /// Replaces the log with the end of another relay's, of which `tail` has the last bytes.
    pub(super) fn begin_from(&mut self, lineage: Lineage, tail: [&[u8]; 2]) {
        let len = tail[0].len() + tail[1].len();
        let (kept, bytes) = (len.min(self.log.len() / 2), tail.into_iter().flatten());
        self.log.iter_mut().zip(bytes.skip(len - kept)).for_each(|(place, byte)| *place = *byte);
        (self.log_start, self.log_len) = (lineage.end.offset.wrapping_sub(kept as u32), kept);
        (self.terms, self.has_snapshot) = (Some((lineage.end.term, lineage.fork)), false);
    }

    /// Takes that relay's snapshot too. The log reaches back to its `cut`, where the room was `at_cut`.
    #[cfg(all(feature = "cluster", feature = "std"))]
    pub(super) fn restore(&mut self, (cut, at_cut): (u32, &RoomState<'_>), opening: Opening, state: &[u8]) {
        self.at_cut.copy_from(at_cut);
        self.snapshots.iter_mut().for_each(|snapshot| snapshot.cut = cut);
        crate::mem::copy(self.spare_state(state.len() as u32).0, state);
        self.publish(opening, None, false);
    }

    #[cfg(all(feature = "cluster", feature = "std"))]
    pub(super) fn kept_log(&self) -> usize {
        self.log_len
    }

    /// Adds more of that relay's log, if there is space.
    pub(super) fn extend(&mut self, bytes: &[u8]) -> bool {
        let fits = self.log_len + bytes.len() + self.headroom <= self.log.len();
        if fits {
            self.append(|out| _ = out.bytes(bytes));
        }
        fits
    }

    /// Whether a state at `frame` could be the next snapshot.
    pub(super) fn takes_snapshot_at(&self, frame: Frame) -> bool {
        self.has_snapshot || frame > self.current().frame
    }

    fn snapshot(&self, second: bool) -> Snapshot {
        let [first_snapshot, second_snapshot] = self.snapshots;
        if second { second_snapshot } else { first_snapshot }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn current(&self) -> Snapshot {
        self.snapshot(self.current_is_second)
    }

    /// How a stream opens: the settings, the begin record, then the state.
    pub(super) fn current_opening(&self) -> &[u8] {
        self.opening(self.current_is_second, false)
    }

    fn opening(&self, second: bool, has_compression: bool) -> &[u8] {
        let (params, snapshot) = (&self.at_cut.params, self.snapshot(second));
        let (part, len) = match snapshot.compressed_len.filter(|_| has_compression) {
            Some(len) => (plain_bytes(params), len),
            None => (0, snapshot.state_len.unwrap_or(0)),
        };
        let start = part + RoomState::opening_bytes(params).saturating_sub(snapshot.records_len);
        clamped(
            row(&self.buffers, second.into(), buffer_bytes(params)),
            start,
            snapshot.records_len + len as usize,
        )
    }

    /// Where an upload of a state of `len` bytes goes: as it is, and compressed.
    pub(super) fn spare_state(&mut self, len: u32) -> (&mut [u8], &mut [u8]) {
        let params = &self.at_cut.params;
        let buffer = row_mut(&mut self.buffers, (!self.current_is_second).into(), buffer_bytes(params));
        let (plain, compressed) = buffer.split_at_mut_checked(plain_bytes(params)).unwrap_or_default();
        let start = RoomState::opening_bytes(params);
        (clamped_mut(plain, start, len as usize), clamped_mut(compressed, start, len as usize / 2))
    }

    pub(super) fn adoptions(&self) -> u8 {
        self.at_cut.adoptions
    }

    /// Makes the spare buffer the current snapshot, and moves the cut up to it.
    pub(super) fn publish(&mut self, opening: Opening, compressed_len: Option<u32>, is_adoption: bool) {
        self.at_cut.adoptions = self.at_cut.adoptions.wrapping_add(is_adoption.into());
        let mut cut = self.current().cut;
        loop {
            let rest = clamped(
                clamped(&self.log, 0, self.log_len),
                cut.wrapping_sub(self.log_start) as usize,
                usize::MAX,
            );
            match Record::read(rest, self.at_cut.layout()) {
                Ok((ref record, len)) if !self.at_cut.may_concern(record, opening.frame) => {
                    let applied = self.at_cut.follow(record);
                    debug_assert!(applied.is_some(), "{record:?} cannot follow the cut");
                    cut = cut.wrapping_add(len as u32);
                }
                _ => break,
            }
        }
        (self.current_is_second, self.has_snapshot) = (!self.current_is_second, true);
        let start = self.lineage().map(|it| Lineage { end: Position { offset: cut, ..it.end }, ..it });
        let params = &self.at_cut.params;
        let buffer = row_mut(&mut self.buffers, self.current_is_second.into(), buffer_bytes(params));
        let mut records_len = 0;
        for part in core::iter::once(0).chain(compressed_len.map(|_| plain_bytes(params))) {
            let front = clamped_mut(buffer, part, RoomState::opening_bytes(params));
            let mut out = Writer::new(front);
            self.at_cut.write_opening(&mut out, Opening { is_compressed: part > 0, start, ..opening });
            records_len = out.finish_reserved();
            shift(front, 0..records_len, RoomState::opening_bytes(params) - records_len);
        }
        let [first, second] = &mut self.snapshots;
        let Opening { frame, state_len, .. } = opening;
        *(if self.current_is_second { second } else { first }) =
            Snapshot { frame, state_len, cut, compressed_len, records_len, is_used: false };
    }

    /// Publishes a snapshot with no state, from which a game starts afresh at `frame`.
    pub(super) fn publish_start(&mut self, frame: Frame) {
        self.publish(Opening { frame, ..Opening::default() }, None, false);
    }

    /// Notes that a stream begins from the current snapshot, and says whether it is the first.
    pub(super) fn use_snapshot(&mut self) -> bool {
        let [first, second] = &mut self.snapshots;
        !core::mem::replace(&mut (if self.current_is_second { second } else { first }).is_used, true)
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

    fn has_space(&self) -> bool {
        self.log_len + self.headroom <= self.log.len()
    }

    fn is_nearly_full(&self) -> bool {
        self.log_len + self.headroom + self.log.len() / 8 > self.log.len()
    }

    /// Whether a new snapshot is needed soon, whatever the interval.
    pub(super) fn needs_snapshot(&self) -> bool {
        self.behind(self.current().cut) > self.log.len() / 4
    }

    /// Whether what is left must be kept for the frames that lead to a new snapshot.
    pub(super) fn is_half_full(&self) -> bool {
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

    /// Makes space for a record, at the expense of slow readers if it must, and says whether there is.
    pub(super) fn reserve(&mut self) -> bool {
        if !self.has_space() {
            self.trim();
            if self.is_nearly_full() {
                let (end, cut) = (self.end(), self.current().cut);
                self.evict(|reader| end.wrapping_sub(reader.position) > end.wrapping_sub(cut));
                self.trim();
            }
        }
        self.has_space()
    }

    /// Stops the streams that hold up space. They begin again from the snapshot.
    fn evict(&mut self, holds_space: impl Fn(&Reader) -> bool) {
        self.readers
            .iter_mut()
            .filter(|reader| reader.is_reading() && holds_space(reader))
            .for_each(Reader::evict);
    }

    /// Frees the spare snapshot buffer, if nobody is loading from it or the log cannot wait for them.
    pub(super) fn claim_spare_snapshot(&mut self) -> bool {
        let current_is_second = self.current_is_second;
        let loads_spare =
            |reader: &Reader| reader.state == Reading::Snapshot && reader.is_second != current_is_second;
        if self.needs_snapshot() {
            self.evict(loads_spare);
        }
        !self.readers.iter().any(loads_spare)
    }

    /// Drops the part of the log that neither a joiner nor any reader needs.
    fn trim(&mut self) {
        let needed = self
            .readers
            .iter()
            .filter(|reader| reader.is_reading())
            .map(|reader| self.behind(reader.position));
        let len = needed.fold(self.behind(self.current().cut), usize::max);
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
        let mut out = Writer::new(clamped_mut(&mut self.log, start, usize::MAX));
        write(&mut out);
        let len = out.finish_reserved();
        self.log_len += len;
        clamped(&self.log, start, len)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn reader(&self, peer: u8) -> Reader {
        self.readers.get(usize::from(peer)).copied().unwrap_or(Reader::zeroed())
    }

    fn change_reader(&mut self, peer: u8, change: impl FnOnce(&mut Reader)) {
        if let Some(reader) = self.readers.get_mut(usize::from(peer)) {
            change(reader);
        }
    }

    /// Whether a connection has acknowledged the whole log.
    pub(super) fn is_caught_up(&self, peer: u8) -> bool {
        self.reader(peer).position == self.end()
    }

    /// Whether a stream began from the buffer that is now current.
    pub(super) fn has_current(&self, peer: u8) -> bool {
        self.reader(peer).is_second == self.current_is_second
    }

    pub(super) fn open_reader(&mut self, peer: u8, new: Reader) {
        self.change_reader(peer, |reader| *reader = new);
        self.restart_reader(peer);
    }

    pub(super) fn hold_reader(&mut self, peer: u8) {
        self.change_reader(peer, |reader| reader.state = Reading::Held);
    }

    /// Starts a stream from `offset` in the log if that is kept, and says so. Otherwise it begins again from the snapshot.
    pub(super) fn resume_reader(&mut self, peer: u8, offset: Option<u32>) -> bool {
        let offset = offset.filter(|&offset| self.log_from(offset).is_some());
        self.change_reader(peer, |reader| {
            (reader.position, reader.snapshot_left) = (offset.unwrap_or(0), 0);
            reader.state = if offset.is_some() { Reading::Log } else { Reading::Stopped };
        });
        offset.is_some()
    }

    /// Starts a stream from the current snapshot, or once there is one.
    pub(super) fn restart_reader(&mut self, peer: u8) {
        if !self.has_snapshot {
            return self.change_reader(peer, |reader| reader.state = Reading::Stopped);
        }
        let (position, is_second) = (self.current().cut, self.current_is_second);
        let snapshot_left = self.opening(is_second, self.reader(peer).has_compression).len() as u32;
        self.change_reader(peer, |reader| {
            *reader = Reader { position, snapshot_left, is_second, state: Reading::Snapshot, ..*reader }
        });
    }

    pub(super) fn seat_reader(&mut self, peer: u8) {
        self.change_reader(peer, |reader| reader.is_seated = true);
    }

    pub(super) fn stop_reader(&mut self, peer: u8) {
        self.change_reader(peer, |reader| {
            reader.state = if reader.is_reading() { Reading::Stopped } else { reader.state }
        });
    }

    pub(super) fn close_reader(&mut self, peer: u8) {
        self.change_reader(peer, |reader| *reader = Reader::zeroed());
    }

    /// Moves a reader on by `settled` bytes, beyond which `in_flight` have been sent.
    pub(super) fn acknowledge(&mut self, peer: u8, settled: usize, in_flight: usize) {
        let end = self.end();
        self.change_reader(peer, |reader| {
            if reader.is_reading() {
                reader.acknowledge(settled as u32);
                if reader.state == Reading::Log && reader.position.wrapping_add(in_flight as u32) == end {
                    reader.evictions = 0;
                }
            } else {
                // A kick still names a place in the stream that has stopped.
                reader.position = reader.position.wrapping_add(settled as u32);
            }
        });
    }

    /// A reader's stream from its first unacknowledged byte, unless it has stopped.
    pub(super) fn unacked(&self, peer: u8) -> Option<[&[u8]; 2]> {
        let reader = self.readers.get(usize::from(peer)).filter(|reader| reader.is_reading())?;
        let log = self.log_from(reader.position);
        debug_assert!(log.is_some(), "the log was trimmed under a reader");
        if reader.snapshot_left == 0 {
            return Some([log?, &[]]);
        }
        let opening = self.opening(reader.is_second, reader.has_compression);
        Some([opening.get(opening.len().checked_sub(reader.snapshot_left as usize)?..)?, log?])
    }
}

//! Each connection's acknowledged position in its stream, which is a snapshot and then the log.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

/// How often in a row a seated player may lose its place in the log. A joiner is refused the first time.
const MAX_EVICTIONS: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(u8)]
pub(super) enum Reading {
    #[expect(dead_code, reason = "a zeroed table starts so")]
    Closed = 0,
    Snapshot = 1,
    Log = 2,
    /// The stream has stopped, and begins again from the snapshot when the client is next heard.
    Stopped = 3,
    /// The client has come from another relay, and has yet to say how much of the log it has.
    Held = 4,
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Reader {
    /// The oldest offset in the log that it may yet be sent.
    pub position: u32,
    /// How much of the snapshot it has yet to acknowledge.
    pub snapshot_left: u32,
    pub state: Reading,
    /// Which of the store's two snapshots that is.
    pub is_second: bool,
    pub is_seated: bool,
    /// How often in a row it has lost its place.
    pub evictions: u8,
    /// It is sent a snapshot's compressed form, if there is one.
    pub has_compression: bool,
    pub padding: [u8; 3],
}

impl Reader {
    pub(super) fn new(is_seated: bool, has_compression: bool) -> Self {
        Self { is_seated, has_compression, ..Self::zeroed() }
    }

    pub(super) fn is_reading(&self) -> bool {
        matches!(self.state, Reading::Snapshot | Reading::Log)
    }

    pub(super) fn is_too_slow(&self) -> bool {
        self.evictions > MAX_EVICTIONS
    }

    pub(super) fn may_restart(&self) -> bool {
        self.state == Reading::Stopped && self.evictions < u8::MAX
    }

    pub(super) fn evict(&mut self) {
        let is_joining = self.state == Reading::Snapshot && !self.is_seated;
        (self.state, self.evictions) =
            (Reading::Stopped, if is_joining { u8::MAX } else { self.evictions.saturating_add(1) });
    }

    pub(super) fn acknowledge(&mut self, settled: u32) {
        let of_snapshot = settled.min(self.snapshot_left);
        self.snapshot_left -= of_snapshot;
        self.position = self.position.wrapping_add(settled - of_snapshot);
        if self.snapshot_left == 0 {
            self.state = Reading::Log;
        }
    }

    /// The offset in the log that is `distance` past the stream's first unacknowledged byte.
    pub(super) fn log_offset(&self, distance: i32) -> u32 {
        self.position.wrapping_sub(self.snapshot_left).wrapping_add_signed(distance)
    }
}

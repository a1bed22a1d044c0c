//! A hub's counters.

use tickwire::frame_sync::{RelayEvent, Traffic};
use tickwire::time::Duration;

use super::event::{CloseReason, EventKind};

/// The core's reasons for dropping a packet, in the order of [`faults`].
pub(super) const FAULTS: [&str; 5] = ["malformed", "stranger", "forged", "replayed", "forbidden"];
/// The upper bounds of [`Counters::late_ticks`], but for the last, which has none.
pub(super) const LATENESS_MS: [u64; 8] = [1, 2, 5, 10, 25, 50, 100, 500];

#[derive(Debug, Default)]
pub(super) struct Counters {
    pub packets_received: u64,
    pub bytes_received: u64,
    pub packets_sent: u64,
    pub bytes_sent: u64,
    pub faults: [u64; FAULTS.len()],
    pub over_rate: u64,
    pub rooms_opened: u64,
    pub rematches: u64,
    pub refusals: u64,
    pub desyncs: u64,
    pub recording_failures: u64,
    pub redirects: u64,
    /// Rooms that came from another node: after it was lost, and as it drained.
    pub takeovers: [u64; 2],
    pub rooms_moved: u64,
    pub etcd_failures: u64,
    pub late_ticks: [u64; LATENESS_MS.len() + 1],
    pub lateness: Duration,
    pub tcp_open: usize,
    /// TCP connections that the relay ended, in the order of [`Cutoff::NAMES`].
    pub cutoffs: [u64; Cutoff::NAMES.len()],
}

/// Why the relay ended a TCP connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cutoff {
    Limit,
    Malformed,
    Timeout,
    Rate,
    Unread,
    Origin,
}

impl Cutoff {
    pub const NAMES: [&str; 6] = ["limit", "malformed", "timeout", "rate", "unread", "origin"];
}

fn faults(traffic: Traffic) -> [u32; FAULTS.len()] {
    [traffic.malformed, traffic.strangers, traffic.forged, traffic.replayed, traffic.forbidden]
}

impl Counters {
    /// Counts what one packet added to a relay's or a gate's faults. Says whether the packet was its sender's own.
    pub fn count_faults(&mut self, before: Traffic, after: Traffic) -> bool {
        let (old, new) = (faults(before), faults(after));
        for (total, (old, new)) in self.faults.iter_mut().zip(old.into_iter().zip(new)) {
            *total += u64::from(new.wrapping_sub(old));
        }
        old == new || before.forbidden != after.forbidden
    }

    pub fn count_received(&mut self, packet: &[u8]) {
        self.packets_received += 1;
        self.bytes_received += packet.len() as u64;
    }

    pub fn count_oversized(&mut self) {
        let [malformed, ..] = &mut self.faults;
        *malformed += 1;
    }

    pub fn count_tick(&mut self, late: Duration) {
        self.late_ticks[LATENESS_MS.partition_point(|&bound| Duration::from_millis(bound) < late)] += 1;
        self.lateness += late;
    }

    pub fn count_event(&mut self, kind: &EventKind) {
        match kind {
            EventKind::Opened { .. } => self.rooms_opened += 1,
            EventKind::TookOver { was_handed, .. } => self.takeovers[usize::from(*was_handed)] += 1,
            EventKind::Closed(CloseReason::Moved) => self.rooms_moved += 1,
            EventKind::Rematch { .. } => self.rematches += 1,
            EventKind::Refused { .. } => self.refusals += 1,
            EventKind::RecordingFailed(_) => self.recording_failures += 1,
            EventKind::Relay { event: RelayEvent::Desync { .. }, .. } => self.desyncs += 1,
            _ => {}
        }
    }
}

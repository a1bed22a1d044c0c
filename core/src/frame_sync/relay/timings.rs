//! Passes each player's timing on to the others, by way of the log.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::log::Log;
use super::members::Members;
use crate::frame_sync::wire::record::Record;
use crate::frame_sync::wire::timing::Timing;
use crate::mem::{Arena, Table, table_bytes};

/// Inputs that lead their path by less come about when the others' do.
const STAGGER_MICROS: i32 = 4000;

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
struct Report {
    timing: Timing,
    /// Until the log takes another, so that a client cannot fill it.
    wait_ticks: u8,
    is_owed: bool,
}

pub(super) struct Timings<'m>(Table<'m, Report>);

impl<'m> Timings<'m> {
    pub(super) const fn memory(connections: usize) -> usize {
        table_bytes::<Report>(connections)
    }

    pub(super) fn new(arena: &mut Arena<'m>, connections: usize) -> Self {
        Self(arena.table(connections))
    }

    pub(super) fn open(&mut self, peer: u8) {
        self.note(peer, Timing::default());
    }

    /// Logs all again, for a stream that begins after the last ones.
    pub(super) fn repeat(&mut self) {
        self.0.iter_mut().for_each(|report| report.is_owed = report.timing != Timing::default());
    }

    pub(super) fn note(&mut self, peer: u8, timing: Timing) {
        if let Some(report) = self.0.get_mut(usize::from(peer)) {
            (report.timing, report.is_owed) = (timing, true);
        }
    }

    /// Logs what is new while the log has plenty of space, and says whether any player runs ahead of its path.
    pub(super) fn tick(&mut self, ticks: u32, members: &Members<'_>, log: &mut Log<'_>) -> bool {
        let mut is_staggered = false;
        for (peer, member) in members.seated() {
            let Some(report) = self.0.get_mut(usize::from(peer)) else { continue };
            report.wait_ticks = report.wait_ticks.saturating_sub(ticks as u8);
            if report.is_owed && report.wait_ticks == 0 && !log.store.needs_snapshot() {
                (report.is_owed, report.wait_ticks) = (false, log.room.params.tick_hz / 2);
                log.append(Record::Timing(member.seats, report.timing));
            }
            is_staggered |= report.timing.input_lead.micros() - report.timing.path.micros() >= STAGGER_MICROS;
        }
        is_staggered
    }
}

//! In a room that waits for late players: holds the count for them, and then sets the clock back by the time lost.

use super::log::Log;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::wire::record::{Clock, Record};
use crate::time::Instant;

#[derive(Default)]
pub(super) struct Waiting {
    /// The frame that lacks an input, and the ticks that it has been waited for.
    late: Option<(Frame, u32)>,
}

impl Waiting {
    /// Takes the frame that the clock says it is, and gives how far the count may go.
    pub(super) fn tick(&mut self, now: Instant, ticks: u32, count: Frame, log: &mut Log<'_>) -> Frame {
        log.flush_inputs();
        let (room, complete) = (&log.room, log.room.complete);
        let limit = complete + room.params.grace_frames();
        if count <= limit || room.taken.is_empty() || room.stop().is_some_and(|stop| complete >= stop) {
            self.late = None;
            return count;
        }
        match self.late {
            Some((frame, waited)) if frame == complete => self.late = Some((frame, waited + ticks)),
            // Inputs that trickle in must not fill the log with clocks.
            Some(_) if !log.store.is_half_full() => {
                log.append(Record::Clock(Clock { frame: complete, at: now, ..log.room.clock }));
                self.late = None;
            }
            _ => self.late = Some((complete, 0)),
        }
        limit
    }

    /// The frame that has been waited for longer than the room's timeout.
    pub(super) fn overdue(&self, log: &Log<'_>) -> Option<Frame> {
        self.late.filter(|&(_, waited)| waited > log.room.params.timeout).map(|(frame, _)| frame)
    }
}

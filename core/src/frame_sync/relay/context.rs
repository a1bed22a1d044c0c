//! The context that a room passes to its parts.

use super::event::RelayEvent;
use super::log::Log;
use super::members::Members;
use crate::time::Instant;

const KEPT_EVENTS: usize = 12;
/// Once a call has queued this many events, votes and requests wait, so that the queue cannot overflow.
const CALL_EVENTS: u8 = 4;

pub(super) struct Context<'a, 'm> {
    pub now: Instant,
    pub log: &'a mut Log<'m>,
    pub members: &'a mut Members<'m>,
    pub events: &'a mut Events,
}

#[derive(Default)]
pub(super) struct Events {
    queue: heapless::Deque<RelayEvent, KEPT_EVENTS>,
    /// How many the host's current call has made.
    made: u8,
}

impl Events {
    pub(super) fn begin_call(&mut self) {
        self.made = 0;
    }

    pub(super) fn report(&mut self, event: RelayEvent) {
        info!("{:?}", event);
        if self.queue.is_full() {
            self.queue.pop_front();
        }
        self.queue.push_back(event).ok();
        self.made = self.made.saturating_add(1);
        debug_assert!(usize::from(self.made) <= KEPT_EVENTS, "one call made more events than are kept");
    }

    pub(super) fn has_enough(&self) -> bool {
        self.made >= CALL_EVENTS
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<RelayEvent> {
        self.queue.pop_front()
    }
}

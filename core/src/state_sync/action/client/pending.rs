//! The unverified queue: a client's own actions, from the oldest that awaits a decision.
//!
//! Settled actions stay while an unsettled one is ahead of them, since a rollback must replay them too.

use crate::mem::Arena;
use crate::state_sync::action::queue::{ActionQueue, Entry};
use crate::state_sync::action::wire::WireAction;
use crate::state_sync::action::{ActionId, ClientConfig, ClientId, Policy};
use crate::time::Instant;

const UNSETTLED: u8 = 1;
const SAVED: u8 = 2;
const STARTED: u8 = 4;

/// What the game must do next.
#[derive(Clone, Copy)]
pub(super) enum Task {
    Save(Entry),
    Load(Entry),
    Start { entry: Entry, is_replay: bool },
}

/// What the server said of a predicted action.
#[derive(Clone, Copy)]
pub(super) enum Decision<'a> {
    Accepted,
    Amended(&'a [u8]),
    Refused,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rollback {
    WithFront,
    WithoutFront,
}

pub(super) struct PendingActions<'m> {
    /// Each entry's extra bytes are the state before it.
    pub queue: ActionQueue<'m>,
    /// How many entries the game's state includes.
    applied: usize,
    /// Places kept for verified actions that have not started.
    reserved: usize,
    rollback: Option<Rollback>,
}

impl<'m> PendingActions<'m> {
    pub(super) const fn memory(config: &ClientConfig<'_>) -> usize {
        ActionQueue::memory(
            config.unverified_actions as usize,
            config.rules.payload_bytes,
            config.state_bytes,
        )
    }

    pub(super) fn new(config: &ClientConfig<'_>, arena: &mut Arena<'m>) -> Self {
        let queue = ActionQueue::new(
            config.unverified_actions.into(),
            config.rules.payload_bytes,
            config.state_bytes,
            arena,
        );
        Self { queue, applied: 0, reserved: 0, rollback: None }
    }

    pub(super) fn has_space(&self) -> bool {
        self.queue.remaining() > self.reserved
    }

    pub(super) fn unverified(&self) -> usize {
        self.queue.iter().filter(|entry| entry.flags & UNSETTLED != 0).count().saturating_add(self.reserved)
    }

    /// Takes in a new action.
    pub(super) fn add(&mut self, me: ClientId, wire: &WireAction<'_>, now: Instant) {
        if wire.policy == Policy::Verify {
            self.reserved = self.reserved.saturating_add(1);
        } else if let Some(entry) = self.queue.push(Some(me), wire, now) {
            entry.flags = if wire.policy == Policy::Predict { UNSETTLED } else { 0 };
        }
    }

    /// Gives up the place of a verified action that was refused.
    pub(super) fn release(&mut self) {
        self.reserved = self.reserved.saturating_sub(1);
    }

    /// Records a verified action that starts now. There must be no task.
    pub(super) fn record_started(&mut self, me: ClientId, wire: &WireAction<'_>, start: Instant) {
        self.release();
        if self.queue.len() > 0
            && let Some(entry) = self.queue.push(Some(me), wire, start)
        {
            entry.flags = STARTED;
            self.applied = self.queue.len();
        }
    }

    /// Says whether `id` was the oldest predicted action, as decisions come in order. There must be no task.
    pub(super) fn settle(&mut self, id: ActionId, decision: Decision<'_>) -> bool {
        let Some(front) = self.queue.get_mut(0).filter(|entry| entry.id() == id) else { return false };
        front.flags &= !UNSETTLED;
        match decision {
            Decision::Accepted => self.trim(),
            Decision::Amended(payload) => {
                self.queue.set_payload(0, payload);
                self.rollback = Some(Rollback::WithFront);
            }
            Decision::Refused => self.rollback = Some(Rollback::WithoutFront),
        }
        true
    }

    fn trim(&mut self) {
        while self.applied > 0 && self.queue.get(0).is_some_and(|entry| entry.flags & UNSETTLED == 0) {
            self.queue.pop();
            self.applied -= 1;
        }
    }

    pub(super) fn has_task(&self) -> bool {
        self.rollback.is_some() || self.applied < self.queue.len()
    }

    pub(super) fn next_task(&mut self) -> Option<Task> {
        if let Some(rollback) = self.rollback.take() {
            self.applied = 0;
            let front = if rollback == Rollback::WithFront { self.queue.get(0) } else { self.queue.pop() };
            return front.map(Task::Load);
        }
        let entry = self.queue.get_mut(self.applied)?;
        if entry.flags & (UNSETTLED | SAVED) == UNSETTLED {
            entry.flags |= SAVED;
            return Some(Task::Save(*entry));
        }
        let task = Task::Start { entry: *entry, is_replay: entry.flags & STARTED != 0 };
        // A replay must save again, because the old state held the effects of the refused action.
        entry.flags = entry.flags & !SAVED | STARTED;
        self.applied += 1;
        self.trim();
        Some(task)
    }
}

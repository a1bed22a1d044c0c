//! The limit on control messages that add to the log or restart a stream.
//!
//! Past the limit a request waits here, and a later one of its kind replaces it. So it never holds up the inputs,
//! votes and leave that follow it in the stream.

use bytemuck::{Pod, Zeroable};

const PER_SECOND: u16 = 4;
const BURST: u16 = 8;

/// In the order that they are served.
#[derive(Clone, Copy)]
pub(super) enum Request {
    Reload,
    /// The room keeps the bytes.
    Settings,
    Ready,
    Pause,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Requests {
    /// What the requests so far have cost, in ticks that have yet to pass.
    debt: u16,
    /// One bit for each kind.
    waiting: u8,
    values: u8,
}

impl Requests {
    pub(super) fn put(&mut self, request: Request, value: bool) {
        self.waiting |= 1 << request as u8;
        self.values = self.values & !(1 << request as u8) | u8::from(value) << request as u8;
    }

    pub(super) fn cancel(&mut self, request: Request) {
        self.waiting &= !(1 << request as u8);
    }

    pub(super) fn has(&self, request: Request) -> bool {
        self.waiting >> request as u8 & 1 != 0
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting == 0
    }

    /// The next request and its value, if the limit allows one.
    pub(super) fn take(&mut self, tick_hz: u8) -> Option<(Request, bool)> {
        (self.debt < BURST * cost(tick_hz)).then_some(())?;
        let kinds = [Request::Reload, Request::Settings, Request::Ready, Request::Pause];
        let request = kinds.into_iter().find(|&request| self.has(request))?;
        self.cancel(request);
        Some((request, self.values >> request as u8 & 1 != 0))
    }

    /// Counts a request that changed something.
    pub(super) fn charge(&mut self, tick_hz: u8) {
        self.debt += cost(tick_hz);
    }

    pub(super) fn pass_time(&mut self, ticks: u32) {
        self.debt = self.debt.saturating_sub(ticks as u16);
    }
}

fn cost(tick_hz: u8) -> u16 {
    u16::from(tick_hz) / PER_SECOND
}

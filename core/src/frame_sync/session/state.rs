//! A session's life. A reload goes back to `Joining`, and any state can end in `Closed`.

use crate::frame_sync::error::{CloseReason, LeaveReason};

/// How long a leave waits for the relay's word.
const LINGER_MICROS: u32 = 3_000_000;

#[derive(Clone, Copy)]
pub(super) enum State {
    Connecting,
    /// Loading a snapshot and catching up with the log.
    Joining,
    /// The same, but a request from before the reload has let the player in. The relay will not answer another.
    EnteredEarly,
    /// A player has caught up, and has asked to give inputs.
    EnterRequested,
    Live,
    Leaving {
        was_live: bool,
        is_announced: bool,
        micros: u32,
    },
    Closed(CloseReason),
}

impl State {
    pub(super) fn is_connecting(&self) -> bool {
        matches!(self, Self::Connecting)
    }

    /// Whether it has caught up, and is not leaving.
    pub(super) fn is_playing(&self) -> bool {
        matches!(self, Self::Live)
    }

    pub(super) fn is_live(&self) -> bool {
        matches!(self, Self::Live | Self::Leaving { was_live: true, .. })
    }

    pub(super) fn is_leaving(&self) -> bool {
        matches!(self, Self::Leaving { .. })
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self, Self::Closed(_))
    }

    /// Notes a new connection: the first, or one to another host.
    pub(super) fn on_accepted(&mut self) {
        match self {
            Self::Leaving { is_announced, .. } => *is_announced = false,
            Self::Live => {}
            _ => *self = Self::Joining,
        }
    }

    /// Goes back to `Joining`, until the game has the relay's snapshot and has caught up again.
    pub(super) fn rejoin(&mut self) {
        match self {
            Self::EnteredEarly | Self::EnterRequested | Self::Live => *self = Self::Joining,
            Self::Leaving { was_live, .. } => *was_live = false,
            _ => {}
        }
    }

    pub(super) fn leave(&mut self) {
        match self {
            Self::Connecting => self.close(CloseReason::Left(LeaveReason::Quit)),
            Self::Leaving { .. } | Self::Closed(_) => {}
            _ => *self = Self::Leaving { was_live: self.is_live(), is_announced: false, micros: 0 },
        }
    }

    /// Lets a round pass, and says whether a leave has been announced. `announce` tries that.
    pub(super) fn linger(&mut self, round_micros: u32, announce: impl FnOnce() -> bool) -> bool {
        let Self::Leaving { is_announced, micros, .. } = self else { return false };
        (*is_announced, *micros) = (*is_announced || announce(), *micros + round_micros);
        let is_announced = *is_announced;
        if *micros > LINGER_MICROS {
            self.close(CloseReason::Left(LeaveReason::Quit));
        }
        is_announced
    }

    pub(super) fn close(&mut self, reason: CloseReason) {
        if !self.is_closed() {
            info!("closed: {:?}", reason);
            *self = Self::Closed(reason);
        }
    }
}

//! Session status and events.

use tickwire::frame_sync::{Event, Status};

use super::{get, get_mut, tkw_session};
use crate::frame_sync::reasons::close_codes;
use crate::frame_sync::{tkw_frame, tkw_seats};
use crate::prelude::*;

/// Waiting for the relay to accept this client.
pub const TKW_STATUS_CONNECTING: u32 = 1;
/// Loading a snapshot and catching up with the log.
pub const TKW_STATUS_JOINING: u32 = 2;
/// In a match that has not started.
pub const TKW_STATUS_LOBBY: u32 = 3;
/// Playing or watching, or counting down to it.
pub const TKW_STATUS_PLAYING: u32 = 4;
/// Paused on the same frame as everyone else.
pub const TKW_STATUS_PAUSED: u32 = 5;
/// The game is over, and its state is the final one.
pub const TKW_STATUS_ENDED: u32 = 6;
/// The connection is over.
pub const TKW_STATUS_CLOSED: u32 = 7;

/// A session's status. Fields that its kind does not use are zero.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct tkw_status {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_STATUS_*`.
    pub kind: u32,
    /// Ended: a `TKW_ENDED_*`. Closed: a `TKW_CLOSED_*`.
    pub reason: u32,
    /// Closed: a `TKW_REFUSED_*` or a `TKW_LEFT_*`, as `reason` says.
    pub detail: u32,
    /// Refused: a `TKW_SETTING_*`, if `detail` has one.
    pub setting: u32,
    /// Refused: a number, if `detail` has one.
    pub value: u32,
    /// Ended: the frame that the final state is at.
    pub frame: tkw_frame,
    /// Ended: whether a majority agreed on that state.
    pub has_digest: tkw_bool,
    /// Ended: its digest.
    pub digest: tkw_digest,
}

/// The session has a new `status`.
pub const TKW_EVENT_STATUS: u32 = 1;
/// `tkw_session_roster` has changed.
pub const TKW_EVENT_ROSTER: u32 = 2;
/// This client's confirmed state at `frame` has `digest`.
pub const TKW_EVENT_CHECKPOINT: u32 = 3;
/// A majority agreed on `digest` at `frame`.
pub const TKW_EVENT_AGREED: u32 = 4;
/// A desync was detected at `frame`. `tkw_session_checkpoint_state` has this client's state, to compare.
pub const TKW_EVENT_DESYNC: u32 = 5;
/// The game has loaded the relay's snapshot at `frame`.
pub const TKW_EVENT_RELOADED: u32 = 6;
/// The game failed to save. Until it succeeds, the session neither predicts nor votes.
pub const TKW_EVENT_SAVE_FAILED: u32 = 7;
/// The connection is up, but too slow to keep up with the game.
pub const TKW_EVENT_SLOW_LINK: u32 = 8;
/// `tkw_session_desync` has both states of the desync at `frame`, which first differ at `offset`.
pub const TKW_EVENT_DESYNC_STATES: u32 = 9;
/// At `frame` a majority overruled the other players in `seats`, who reload.
pub const TKW_EVENT_OUTVOTED: u32 = 10;
/// No packet has arrived from the relay for 1.2 s, or for 0.5 s if another player could take its place.
pub const TKW_EVENT_RELAY_SILENT: u32 = 11;
/// Packets from the relay have resumed, or a new host has taken over.
pub const TKW_EVENT_RELAY_BACK: u32 = 12;
/// The player in `seat` hosts now. The resume token is a new one.
pub const TKW_EVENT_HOST_CHANGED: u32 = 13;
/// A host migration has undone the confirmed frames from `frame` on. The game loads the new host's state, and the
/// commands of those frames are lost.
pub const TKW_EVENT_REWOUND: u32 = 14;

/// An event from a session. Fields that its kind does not use are zero.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct tkw_event {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_EVENT_*`.
    pub kind: u32,
    /// A `TKW_STATUS_*`.
    pub status: u32,
    /// The frame that the state is at.
    pub frame: tkw_frame,
    /// Desync: whether a majority overruled this client, which then reloads. Otherwise it was a tie.
    pub was_outvoted: tkw_bool,
    /// Desync states: the first byte that differs.
    pub offset: u32,
    /// Outvoted: the seats that were outvoted.
    pub seats: tkw_seats,
    /// The state's digest.
    pub digest: tkw_digest,
    /// Host changed: the new host's seat.
    pub seat: u32,
}

fn status_kind(status: Status) -> u32 {
    match status {
        Status::Connecting => TKW_STATUS_CONNECTING,
        Status::Joining => TKW_STATUS_JOINING,
        Status::Lobby => TKW_STATUS_LOBBY,
        Status::Playing => TKW_STATUS_PLAYING,
        Status::Paused => TKW_STATUS_PAUSED,
        Status::Ended(_) => TKW_STATUS_ENDED,
        Status::Closed(_) => TKW_STATUS_CLOSED,
        _ => 0,
    }
}

impl From<Status> for tkw_status {
    fn from(status: Status) -> Self {
        let mut shown = Self { struct_size: size::<Self>(), kind: status_kind(status), ..Self::default() };
        if let Status::Ended(ending) = status {
            (shown.reason, shown.frame) = (ending.reason as u32, ending.frame.0);
            (shown.has_digest, shown.digest) = tkw_digest::optional(ending.digest);
        } else if let Status::Closed(reason) = status {
            [shown.reason, shown.detail, shown.setting, shown.value] = close_codes(reason);
        }
        shown
    }
}

impl From<Event> for tkw_event {
    fn from(event: Event) -> Self {
        let of = |kind| Self { struct_size: size::<Self>(), kind, ..Self::default() };
        match event {
            Event::Status(status) => Self { status: status_kind(status), ..of(TKW_EVENT_STATUS) },
            Event::Roster => of(TKW_EVENT_ROSTER),
            Event::Checkpoint { frame, digest, .. } => {
                Self { frame: frame.0, digest: digest.into(), ..of(TKW_EVENT_CHECKPOINT) }
            }
            Event::Agreed { frame, digest, .. } => {
                Self { frame: frame.0, digest: digest.into(), ..of(TKW_EVENT_AGREED) }
            }
            Event::Desync { frame, was_outvoted, .. } => {
                Self { frame: frame.0, was_outvoted: was_outvoted.into(), ..of(TKW_EVENT_DESYNC) }
            }
            Event::Reloaded { frame, .. } => Self { frame: frame.0, ..of(TKW_EVENT_RELOADED) },
            Event::DesyncStates { frame, offset, .. } => {
                Self { frame: frame.0, offset: offset as u32, ..of(TKW_EVENT_DESYNC_STATES) }
            }
            Event::Outvoted { frame, seats, .. } => {
                Self { frame: frame.0, seats: seats.to_bits(), ..of(TKW_EVENT_OUTVOTED) }
            }
            Event::SaveFailed => of(TKW_EVENT_SAVE_FAILED),
            Event::SlowLink => of(TKW_EVENT_SLOW_LINK),
            Event::RelaySilent => of(TKW_EVENT_RELAY_SILENT),
            Event::RelayBack => of(TKW_EVENT_RELAY_BACK),
            Event::HostChanged { seat, .. } => Self { seat: seat.into(), ..of(TKW_EVENT_HOST_CHANGED) },
            Event::Rewound { frame, .. } => Self { frame: frame.0, ..of(TKW_EVENT_REWOUND) },
            _ => of(0),
        }
    }
}

/// The next event, or `TKW_EMPTY`. Reading is optional: only the latest unread event of each kind is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_poll_event(
    session: *mut tkw_session,
    event: *mut tkw_event,
) -> tkw_result {
    run(|| unsafe { out_sized(event)?.set(get_mut(session)?.core.poll_event().ok_or(TKW_EMPTY)?.into()) })
}

/// The session's current status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_status(
    session: *const tkw_session,
    status: *mut tkw_status,
) -> tkw_result {
    run(|| unsafe { out_sized(status)?.set(get(session)?.status().into()) })
}

/// The status in words, such as "refused: the tick rate in Hz differs: the room has 30".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_status_text(
    session: *const tkw_session,
    text: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe {
        out(text)?.set(match get(session)?.status() {
            Status::Connecting => tkw_text::new("connecting"),
            Status::Joining => tkw_text::new("joining"),
            Status::Lobby => tkw_text::new("in the lobby"),
            Status::Playing => tkw_text::new("playing"),
            Status::Paused => tkw_text::new("paused"),
            Status::Ended(ending) => tkw_text::new(format_args!("ended {}", ending.reason)),
            Status::Closed(reason) => tkw_text::new(reason),
            _ => tkw_text::new("unknown"),
        })
    })
}

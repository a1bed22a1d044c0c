//! The request struct, and what a step holds.

use crate::frame_sync::tkw_frame;
use crate::prelude::*;

/// Set up the first state from `seed` and `settings`, forgetting any earlier one.
pub const TKW_REQUEST_START: u32 = 1;
/// Run one frame, on `tkw_request_input` and `tkw_request_command`.
pub const TKW_REQUEST_STEP: u32 = 2;
/// Write all that a step reads into `buffer`, then call `tkw_request_finish_save`.
pub const TKW_REQUEST_SAVE: u32 = 3;
/// Restore `state`, which may come from another machine, or call `tkw_request_fail_load`.
pub const TKW_REQUEST_LOAD: u32 = 4;
/// Leave the state alone: this is only an `entry` of the game's history.
pub const TKW_REQUEST_RECORD: u32 = 5;

/// Not a part of the confirmed history.
pub const TKW_ENTRY_NONE: u32 = 0;
/// The history's start, with the fields of `TKW_REQUEST_START`. It comes again for each rematch.
pub const TKW_ENTRY_START: u32 = 1;
/// Its next frame, with the fields of `TKW_REQUEST_STEP`.
pub const TKW_ENTRY_STEP: u32 = 2;
/// The agreed `state` at `frame`.
pub const TKW_ENTRY_SNAPSHOT: u32 = 3;
/// The agreed `digest` of the state at `frame`.
pub const TKW_ENTRY_CHECKPOINT: u32 = 4;
/// The game ended at `frame` for `end_reason`, with a `digest` if one was agreed.
pub const TKW_ENTRY_END: u32 = 5;
/// After a tie, `state` replaced everyone's at `frame`, a little while ago. A replay's reader gives it as a snapshot.
pub const TKW_ENTRY_ADOPTED: u32 = 6;

/// A request that the game must serve before it polls again. Fields that its kind does not use are zero.
///
/// It stays open, and its pointers good, until the object that gave it is next passed as a pointer to non-const. After
/// that the `tkw_request_*` functions give `TKW_ERROR_STALE`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_request {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_REQUEST_*`.
    pub kind: u32,
    /// A `TKW_ENTRY_*`. Unless it is `TKW_ENTRY_NONE`, `tkw_replay_writer_write` takes this request.
    pub entry: u32,
    /// The frame to step, or that the state is at. That of a start differs between clients, so the state must
    /// not depend on it.
    pub frame: tkw_frame,
    /// Start: the random seed for this game, the same for all players.
    pub seed: u64,
    /// Start: the room's settings.
    pub settings: *const u8,
    /// Load, snapshot: what the game saved. It may have any alignment.
    pub state: *const u8,
    /// Save: where the state goes. It may have any alignment.
    pub buffer: *mut u8,
    /// Internal: the object that made this request.
    pub source: *mut c_void,
    /// Internal: the request's serial number.
    pub serial: u32,
    /// The length of `settings`.
    pub settings_len: u32,
    /// The length of `state`.
    pub state_len: u32,
    /// The size of `buffer`.
    pub buffer_len: u32,
    /// Save: whether a game with a digest of its own must give it for this state.
    pub wants_digest: tkw_bool,
    /// Start: the room's game id.
    pub game_id: u32,
    /// Start: whole frames per second.
    pub tick_hz: u32,
    /// Start: the tick rate's fraction, in ten-thousandths of a hertz.
    pub tick_fraction: u32,
    /// Start: the length of an input.
    pub input_bytes: u32,
    /// Start, step: how many seats the room has.
    pub seats: u32,
    /// Step: whether this frame is being resimulated after a rollback. The state must not depend on it.
    pub is_replay: tkw_bool,
    /// Step: whether it was confirmed already, so that its sounds and scores have fired. The state must not
    /// depend on it.
    pub was_confirmed: tkw_bool,
    /// End: a `TKW_ENDED_*`.
    pub end_reason: u32,
    /// Whether `digest` is set.
    pub has_digest: tkw_bool,
    /// Checkpoint, end: the majority's digest.
    pub digest: tkw_digest,
}

/// Input flag: this is the player's first frame.
pub const TKW_INPUT_JOINED: u16 = 1;
/// Input flag: the relay substituted this input, because the player's arrived too late.
pub const TKW_INPUT_FILLED: u16 = 2;
/// Input flag: this is a prediction. It differs between clients, so the state must not depend on it.
pub const TKW_INPUT_PREDICTED: u16 = 4;

/// One player's input for one frame.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_input {
    /// The input, or null if nobody is in the seat.
    pub bytes: *const u8,
    /// The room's `input_bytes`, or 0 if nobody is in the seat.
    pub len: u32,
    /// Any of `TKW_INPUT_*`.
    pub flags: u16,
    /// A `TKW_LEFT_*` on the first frame without the player; otherwise 0.
    pub left: u16,
}

/// A reliable one-off message that runs on one frame for every player.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_command {
    /// The command's payload.
    pub bytes: *const u8,
    /// The length of `bytes`.
    pub len: u32,
    /// Who sent it; `TKW_NO_SEAT` is the relay.
    pub seat: u32,
}

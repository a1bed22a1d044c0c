//! The settings that everyone in a room shares.

use core::ptr::null;

use tickwire::frame_sync::{self, Mode, RoomConfig};

use crate::prelude::*;

/// The maximum number of seats (player slots) in a room.
pub const TKW_MAX_SEATS: u32 = 32;
/// The maximum number of local players on one connection.
pub const TKW_MAX_LOCAL_SEATS: u32 = 8;
/// The maximum size of an input, in bytes.
pub const TKW_MAX_INPUT_BYTES: u32 = 64;
/// The maximum size of a saved state, in bytes.
pub const TKW_MAX_STATE_BYTES: u32 = 4_194_304;
/// The longest settings of a game.
pub const TKW_MAX_SETTINGS_BYTES: u32 = 64;
/// The longest name of a room.
pub const TKW_MAX_NAME_BYTES: u32 = 64;
/// The longest ticket.
pub const TKW_MAX_TICKET_BYTES: u32 = 2048;
/// The smallest supported packet size (MTU), in bytes.
pub const TKW_MIN_PACKET_BYTES: u32 = 32;
/// The maximum packet size, in bytes. A buffer of this size is always large enough.
pub const TKW_MAX_PACKET_BYTES: u32 = 1200;

const _: () = {
    assert!(TKW_MAX_SEATS == frame_sync::MAX_SEATS as u32);
    assert!(TKW_MAX_LOCAL_SEATS == frame_sync::MAX_LOCAL_SEATS as u32);
    assert!(TKW_MAX_INPUT_BYTES == frame_sync::MAX_INPUT_BYTES as u32);
    assert!(TKW_MAX_STATE_BYTES == frame_sync::MAX_STATE_BYTES);
    assert!(TKW_MAX_SETTINGS_BYTES == frame_sync::MAX_SETTINGS_BYTES as u32);
    assert!(TKW_MAX_NAME_BYTES == frame_sync::MAX_NAME_BYTES as u32);
    assert!(TKW_MAX_TICKET_BYTES == frame_sync::MAX_TICKET_BYTES as u32);
    assert!(TKW_MIN_PACKET_BYTES == frame_sync::MIN_PACKET_BYTES as u32);
    assert!(TKW_MAX_PACKET_BYTES == frame_sync::MAX_PACKET_BYTES as u32);
};

/// A room that runs whenever a player is in it, with no lobby and no end.
pub const TKW_MODE_ARENA: u32 = 0;
/// A room that gathers players in a lobby, starts when all are ready, and ends.
pub const TKW_MODE_MATCH: u32 = 1;

/// The rules of a room. On a relay with many rooms, the first player's rules create the room.
///
/// Later clients must have the same `game_id`, tick rate and `input_bytes`, and at least the room's `seats`,
/// `state_bytes`, `window_ms` and `command_bytes`. They take the other settings from the room.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_room_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Identifies the game and the version of its logic.
    pub game_id: u32,
    /// The length of one seat's input: 1 to 64.
    pub input_bytes: u32,
    /// The maximum size of a saved state: 1 byte to 4 MiB.
    pub state_bytes: u32,
    /// Frames per second: 10 to 120. Default 20.
    pub tick_hz: u32,
    /// The tick rate's fraction, in ten-thousandths of a hertz: 59.7275 Hz is 59 and 7275. Default 0.
    pub tick_fraction: u32,
    /// The maximum number of players: 1 to 32. Default 4.
    pub seats: u32,
    /// The input window, which is how early or late an input may reach the relay: 50 to 2000. Default 500.
    pub window_ms: u32,
    /// Buffer space for one seat's commands: up to 8192. Each takes 6 bytes more than its length, until half a second
    /// after its frame. A command is at most 255 bytes long. Default 32, or 0 without the feature `commands`.
    pub command_bytes: u32,
    /// How often clients compare checksums, to detect a desync: up to 1 minute; zero means every frame. Default 2000.
    pub checkpoint_interval_ms: u32,
    /// How often a client uploads a snapshot for late joiners: up to 1 hour. Default 10000.
    pub snapshot_interval_ms: u32,
    /// How long a silent connection keeps its seats: 1 s to 1 hour. Default 15000.
    pub timeout_ms: u32,
    /// Whether everyone waits for a player whose input is 150 ms late, as in GGPO. Then no input is filled, and a slow
    /// machine slows the game. Default false: the game goes on, and the relay fills the input.
    pub wait_for_late: tkw_bool,
    /// How long the `held` bits keep their value: up to 1 hour. Default 250.
    pub hold_time_ms: u32,
    /// A `TKW_MODE_*`. Default `TKW_MODE_ARENA`.
    pub mode: u32,
    /// The fewest seats that a match starts with. Default 1.
    pub min_players: u32,
    /// Whether players may join a match that has begun. Default false.
    pub late_join: tkw_bool,
    /// The wait before a match starts or resumes: up to 1 minute. Default 1000.
    pub countdown_ms: u32,
    /// When the relay fills in for late inputs, the bits that keep their last value at first. Default (empty): all.
    pub held: *const u8,
    /// The input that the relay substitutes for a late one, apart from the `held` bits. Default (empty): zeros.
    pub neutral: *const u8,
    /// Game-defined bytes, such as the map, given to every player at the start.
    pub settings: *const u8,
    /// 0 or `input_bytes`.
    pub held_len: u32,
    /// 0 or `input_bytes`.
    pub neutral_len: u32,
    /// Up to 64.
    pub settings_len: u32,
    /// Whether to end the game on a desync that has no majority and that reloading does not cure. Set it for ranked
    /// games. Default false: everyone adopts the most common state, or among equals that of the player who joined
    /// first.
    pub end_on_desync: tkw_bool,
}

/// The core's form of a room, not yet checked against its limits.
pub(super) unsafe fn read_room<'a>(room: *const tkw_room_config) -> Result<RoomConfig<'a>> {
    let from = unsafe { borrow_sized(room)? };
    let mut room = RoomConfig::new(from.game_id, narrow8(from.input_bytes), from.state_bytes);
    room.tick_hz = narrow8(from.tick_hz);
    room.tick_fraction = narrow16(from.tick_fraction);
    room.seats = narrow8(from.seats);
    room.window = millis(from.window_ms);
    room.command_bytes = narrow16(from.command_bytes);
    room.checkpoint_interval = millis(from.checkpoint_interval_ms);
    room.snapshot_interval = millis(from.snapshot_interval_ms);
    room.timeout = millis(from.timeout_ms);
    room.wait_for_late = from.wait_for_late != 0;
    room.hold_time = millis(from.hold_time_ms);
    room.mode = match from.mode {
        TKW_MODE_ARENA => Mode::Arena,
        TKW_MODE_MATCH => Mode::Match,
        _ => return Err(Failure(TKW_ERROR_ENUM)),
    };
    room.min_players = narrow8(from.min_players);
    room.late_join = from.late_join != 0;
    room.end_on_desync = from.end_on_desync != 0;
    room.countdown = millis(from.countdown_ms);
    unsafe {
        room.held = array(from.held, from.held_len)?;
        room.neutral = array(from.neutral, from.neutral_len)?;
        room.settings = array(from.settings, from.settings_len)?;
    }
    Ok(room)
}

pub(super) unsafe fn checked_room<'a>(room: *const tkw_room_config) -> Result<RoomConfig<'a>> {
    let room = unsafe { read_room(room)? };
    room.check()?;
    Ok(room)
}

/// Any room, to read the defaults of other configurations from.
pub(super) const SOME_ROOM: RoomConfig<'static> = RoomConfig::new(0, 1, 1);

/// Fills in the defaults for a game. `struct_size` is `sizeof *room`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_room_config_defaults(
    room: *mut tkw_room_config,
    struct_size: u32,
    game_id: u32,
    input_bytes: u32,
    state_bytes: u32,
) -> tkw_result {
    run(|| unsafe {
        out_defaults(room, struct_size)?.set(tkw_room_config {
            struct_size,
            game_id,
            input_bytes,
            state_bytes,
            tick_hz: SOME_ROOM.tick_hz.into(),
            tick_fraction: SOME_ROOM.tick_fraction.into(),
            seats: SOME_ROOM.seats.into(),
            window_ms: to_millis(SOME_ROOM.window),
            command_bytes: SOME_ROOM.command_bytes.into(),
            checkpoint_interval_ms: to_millis(SOME_ROOM.checkpoint_interval),
            snapshot_interval_ms: to_millis(SOME_ROOM.snapshot_interval),
            timeout_ms: to_millis(SOME_ROOM.timeout),
            wait_for_late: SOME_ROOM.wait_for_late.into(),
            hold_time_ms: to_millis(SOME_ROOM.hold_time),
            mode: TKW_MODE_ARENA,
            min_players: SOME_ROOM.min_players.into(),
            late_join: SOME_ROOM.late_join.into(),
            countdown_ms: to_millis(SOME_ROOM.countdown),
            held: null(),
            neutral: null(),
            settings: null(),
            held_len: 0,
            neutral_len: 0,
            settings_len: 0,
            end_on_desync: SOME_ROOM.end_on_desync.into(),
        })
    })
}

/// Checks the rules. With `TKW_ERROR_CONFIG`, `why` names the setting and its limits. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_room_config_check(
    room: *const tkw_room_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_room(room)?.check(), why) })
}

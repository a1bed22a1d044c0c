//! A client's own settings.

use core::ptr::null;

use tickwire::frame_sync::{ResumeToken, SessionConfig};

use crate::frame_sync::room::{SOME_ROOM, read_room, tkw_room_config};
use crate::net::*;
use crate::prelude::*;

/// Firmware would otherwise link all of migration, used or not.
const HAS_CLUSTERS: bool = cfg!(not(target_os = "none"));

/// The settings of a `tkw_session`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_session_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Players on this connection: up to 8, or 0 for a spectator. Default 1.
    pub local_seats: u32,
    /// Input delay in frames: less than the input window. Each frame of delay removes one frame of prediction. Default
    /// 0.
    pub input_delay: u32,
    /// Set this above `input_delay` for automatic input delay, which follows the ping within the two limits. Default 0.
    pub max_input_delay: u32,
    /// How many frames of latency the automatic input delay leaves to prediction. Default 2.
    pub prediction_budget: u32,
    /// Maximum prediction, in frames past the last frame with all inputs. Zero is lockstep. The default, 65535, gives
    /// the most: two windows. A machine that is too slow for its rollbacks predicts less by itself.
    pub max_prediction: u32,
    /// States kept for rollback: 2 to 255. More slots mean fewer resimulated frames. Default 8 on a 64-bit machine, and
    /// otherwise 4.
    pub save_slots: u32,
    /// The maximum extra frames that one advance runs while catching up: 2 to 65535. Default 16.
    pub step_budget: u32,
    /// Drift correction: whether ticks may be up to 2% longer or shorter, to follow the relay's clock. Default true.
    pub trim: tkw_bool,
    /// Whether to also send inputs peer to peer, to players who opt in too, for lower latency. Those players learn this
    /// client's IP address. It needs a `packet_bytes` of 80 or more. Default false.
    pub direct_inputs: tkw_bool,
    /// A `TKW_SECURITY_*`. The session never falls back to a weaker mode. Default encrypted.
    pub security: u32,
    /// The maximum packet size (MTU) in either direction: 32 to 1200. Default 1200. If the path drops packets of that
    /// size, both ends try smaller ones.
    pub packet_bytes: u32,
    /// Bandwidth limit in bytes per second, each way: at least 32 for each tick. Default 250000.
    pub link_rate: u32,
    /// Whether the game gets its confirmed history as `TKW_REQUEST_RECORD`. Default false.
    pub record: tkw_bool,
    /// Whether to join any open room with exactly the same rules and settings, or else to make one. `room_name` then
    /// names a queue, of up to 51 bytes, and `tkw_session_room_name` tells the room. It needs encryption, and a
    /// `packet_bytes` of 544 or more. Default false.
    pub quick_match: tkw_bool,
    /// Whether the game sends each packet to `tkw_session_node_address`, so that the session can follow its room
    /// through a cluster. It takes what `quick_match` takes. The size macros allow for neither, and bare metal has
    /// neither. Default false.
    pub follows_cluster: tkw_bool,
    /// Which room, on a relay that has many. Anyone on the path can read it. Default (empty): the connect token's
    /// room, if there is one.
    pub room_name: *const c_char,
    /// Bytes for the server's own code to check before it admits this client. Only the encrypted mode hides them.
    pub ticket: *const u8,
    /// The room's key, or null if it has none.
    pub key: *const tkw_key,
    /// The resume token of an earlier session, to reconnect to its seats, or null.
    pub resume: *const tkw_resume_token,
    /// The bits of an input that are buttons, so that a tap between two ticks is kept even while a stick moves. The
    /// other bits are always the latest. Default (empty): any input that is set and replaced between two ticks is still
    /// sent once.
    pub buttons: *const u8,
    /// The relay's public key, to pin it. Default (null): the connect token's, or else any key, which stops
    /// eavesdroppers but not impostors.
    pub relay_key: *const tkw_public_key,
    /// A connect token from the game's backend, if the relay asks for one. Default empty.
    pub token: *const c_char,
    /// The length of `token`.
    pub token_len: u32,
    /// Up to 64.
    pub room_name_len: u32,
    /// Up to 2048.
    pub ticket_len: u32,
    /// 0 or the room's `input_bytes`.
    pub buttons_len: u32,
}

/// The core's form of both configurations, not yet checked against their limits.
pub(crate) unsafe fn read_config<'a>(
    room: *const tkw_room_config,
    config: *const tkw_session_config,
) -> Result<SessionConfig<'a>> {
    let (mut config, from) = unsafe { (SessionConfig::new(read_room(room)?), borrow_sized(config)?) };
    config.local_seats = narrow8(from.local_seats);
    config.input_delay = narrow8(from.input_delay);
    config.max_input_delay = narrow8(from.max_input_delay);
    config.prediction_budget = narrow8(from.prediction_budget);
    config.max_prediction = narrow16(from.max_prediction);
    // These two may be as large as their types, so it takes a zero to fail the check.
    config.save_slots = from.save_slots.try_into().unwrap_or(0);
    config.step_budget = from.step_budget.try_into().unwrap_or(0);
    config.trim = from.trim != 0;
    config.direct_inputs = from.direct_inputs != 0;
    config.packet_bytes = narrow16(from.packet_bytes);
    config.link_rate = from.link_rate;
    config.record = from.record != 0;
    require(HAS_CLUSTERS || from.quick_match | from.follows_cluster == 0, TKW_ERROR_UNSUPPORTED)?;
    config.quick_match = HAS_CLUSTERS && from.quick_match != 0;
    config.follows_cluster = HAS_CLUSTERS && from.follows_cluster != 0;
    config.security = read_security(from.security)?;
    unsafe {
        config.relay_key = optional(from.relay_key)?.map(Into::into);
        config.token = utf8(from.token, from.token_len)?;
        config.room_name = utf8(from.room_name, from.room_name_len)?;
        config.ticket = array(from.ticket, from.ticket_len)?;
        config.buttons = array(from.buttons, from.buttons_len)?;
        config.key = optional(from.key)?.map(Into::into);
        config.resume = optional(from.resume)?.map(|token| ResumeToken(token.bytes));
    }
    Ok(config)
}

/// Fills in the defaults for one player. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_config_defaults(
    config: *mut tkw_session_config,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = SessionConfig::new(SOME_ROOM);
        out_defaults(config, struct_size)?.set(tkw_session_config {
            struct_size,
            local_seats: defaults.local_seats.into(),
            input_delay: defaults.input_delay.into(),
            max_input_delay: defaults.max_input_delay.into(),
            prediction_budget: defaults.prediction_budget.into(),
            max_prediction: defaults.max_prediction.into(),
            save_slots: defaults.save_slots.into(),
            step_budget: defaults.step_budget.into(),
            trim: defaults.trim.into(),
            direct_inputs: defaults.direct_inputs.into(),
            security: TKW_SECURITY_ENCRYPTED,
            packet_bytes: defaults.packet_bytes.into(),
            link_rate: defaults.link_rate,
            record: defaults.record.into(),
            quick_match: defaults.quick_match.into(),
            follows_cluster: defaults.follows_cluster.into(),
            room_name: null(),
            ticket: null(),
            key: null(),
            resume: null(),
            buttons: null(),
            relay_key: null(),
            token: null(),
            token_len: 0,
            room_name_len: 0,
            ticket_len: 0,
            buttons_len: 0,
        })
    })
}

/// Like `tkw_room_config_check`, for a room and a session's settings together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_config_check(
    room: *const tkw_room_config,
    config: *const tkw_session_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_config(room, config)?.check(), why) })
}

/// Whether this build, the security mode and the packet size allow `follows_cluster`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_config_can_follow_cluster(
    room: *const tkw_room_config,
    config: *const tkw_session_config,
    can_follow: *mut tkw_bool,
) -> tkw_result {
    run(|| unsafe {
        out(can_follow)?.set((read_config(room, config)?.can_follow_cluster() && HAS_CLUSTERS).into())
    })
}

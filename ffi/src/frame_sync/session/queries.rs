//! A session's read-only queries.

use tickwire::frame_sync::{Frame, Session};

use super::{get, get_with_slot, tkw_session};
use crate::frame_sync::request::Pending;
use crate::frame_sync::{TKW_NO_SEAT, tkw_frame, tkw_seats};
use crate::net::{tkw_resume_token, tkw_traffic};
use crate::prelude::*;

/// Who is in the room, as last reported by the relay. The game's rules must use steps instead.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_roster {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The seats with a player.
    pub taken: tkw_seats,
    /// The seats that are ready to start, or after a match, that have asked for a rematch.
    pub ready: tkw_seats,
    /// The seats whose inputs the relay is filling in, or that the game is waiting for.
    pub lagging: tkw_seats,
    /// The seat that may change a match's settings, kick, and end it; or `TKW_NO_SEAT`.
    pub owner: u32,
    /// The length of `settings`.
    pub settings_len: u32,
    /// The game's settings, in the session's memory.
    pub settings: *const u8,
    /// For a node or a station, the seat of the player who hosts; or `TKW_NO_SEAT`.
    pub host: u32,
    /// For a node or a station, the players who could become the host. Each machine appears as its lowest seat.
    pub heirs: tkw_seats,
}

/// A session's network and rollback statistics. Counters wrap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_stats {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// How much faster the relay's clock runs, in parts per million.
    pub drift_ppm: i32,
    /// The smoothed round-trip time (ping) to the relay.
    pub round_trip: tkw_duration,
    /// Jitter: the mean excess of a round-trip time over the shortest one.
    pub jitter: tkw_duration,
    /// The length of the current tick.
    pub tick_length: tkw_duration,
    /// How far the game is behind its target time.
    pub behind: tkw_duration,
    /// How far the game is ahead of its target time. This or `behind` is zero.
    pub ahead: tkw_duration,
    /// Ticks so far.
    pub ticks: u32,
    /// Ticks that were 20% longer or shorter, to get back in time with the relay.
    pub off_pace_ticks: u32,
    /// Ticks on which the game could not advance.
    pub stalls: u32,
    /// Rollbacks that a wrong prediction caused.
    pub rollbacks: u32,
    /// The length of the latest rollback, in frames.
    pub rollback_depth: u32,
    /// Frames that were resimulated.
    pub replayed_steps: u32,
    /// This client's inputs that arrived too late, so that the relay substituted them.
    pub filled_inputs: u32,
    /// Reloads from the relay's snapshot.
    pub resyncs: u32,
    /// The input delay that applies, in frames.
    pub input_delay: u32,
    /// How many frames the game is past the last one for which it has every player's input.
    pub predicted_frames: u32,
    /// The current limit on predicted frames. It is lower than configured while this machine is too slow for its
    /// rollbacks.
    pub prediction_limit: u32,
    /// Zero.
    pub reserved: u32,
}

/// One player's ping and frame advantage. A remote player's figures are up to about a second old.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_seat_stats {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// How many frames this client's game is ahead of that player's at the same instant. Negative is behind.
    pub frame_advantage: tkw_fixed,
    /// The player's round-trip time (ping) to the relay.
    pub round_trip: tkw_duration,
    /// The round-trip time of the peer-to-peer path to that player, while inputs arrive on it.
    pub direct_round_trip: tkw_duration,
    /// Whether `direct_round_trip` is set.
    pub has_direct_round_trip: tkw_bool,
    /// Zero.
    pub reserved: u32,
}

/// Two states at one frame that should have been the same.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_desync {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The checkpoint that they are at.
    pub frame: tkw_frame,
    /// This client's state before the repair, in the session's memory.
    pub ours: *const u8,
    /// The state that replaced it.
    pub theirs: *const u8,
    /// The length of `ours`.
    pub ours_len: u32,
    /// The length of `theirs`.
    pub theirs_len: u32,
    /// The first byte that differs. If one state is a prefix of the other, this is its length.
    pub offset: u32,
    /// Zero.
    pub reserved: u32,
}

/// Saved states share a table with the buffer of an open save, and a borrow of them would end C's access to that.
unsafe fn view_saves<'a>(session: *const tkw_session) -> Result<&'a Session<'static>> {
    let (session, slot) = unsafe { get_with_slot(session)? };
    require(!matches!(slot.pending(), Pending::Save { .. }), TKW_ERROR_NOT_NOW)?;
    Ok(session)
}

/// This connection's seats. Local player 0 has the lowest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_seats(session: *const tkw_session, seats: *mut tkw_seats) -> tkw_result {
    run(|| unsafe { out(seats)?.set(get(session)?.seats().to_bits()) })
}

/// Who is in the room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_roster(
    session: *const tkw_session,
    roster: *mut tkw_roster,
) -> tkw_result {
    run(|| unsafe {
        let from = get(session)?.roster();
        out_sized(roster)?.set(tkw_roster {
            struct_size: size::<tkw_roster>(),
            taken: from.taken.to_bits(),
            ready: from.ready.to_bits(),
            lagging: from.lagging.to_bits(),
            owner: from.owner.map_or(TKW_NO_SEAT, u32::from),
            settings_len: from.settings.len() as u32,
            settings: from.settings.as_ptr(),
            host: from.host.map_or(TKW_NO_SEAT, u32::from),
            heirs: from.heirs.to_bits(),
        })
    })
}

/// The frame that the game's state is at.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_frame(session: *const tkw_session, frame: *mut tkw_frame) -> tkw_result {
    run(|| unsafe { out(frame)?.set(get(session)?.frame().0) })
}

/// Every frame before this one has been stepped with its final inputs, so its sounds and scores can fire. It goes
/// back only for a rematch, and with `TKW_EVENT_REWOUND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_confirmed_frame(
    session: *const tkw_session,
    frame: *mut tkw_frame,
) -> tkw_result {
    run(|| unsafe { out(frame)?.set(get(session)?.confirmed_frame().0) })
}

/// No change of host undoes the frames before this one, so their scores and purchases can be kept. Without host
/// migration, it is the confirmed frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_durable_frame(
    session: *const tkw_session,
    frame: *mut tkw_frame,
) -> tkw_result {
    run(|| unsafe { out(frame)?.set(get(session)?.durable_frame().0) })
}

/// The frame that the next input is for; `TKW_EMPTY` while this client sends no inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_input_frame(
    session: *const tkw_session,
    frame: *mut tkw_frame,
) -> tkw_result {
    run(|| unsafe { out(frame)?.set(get(session)?.input_frame().ok_or(TKW_EMPTY)?.0) })
}

/// The interpolation factor for drawing between the last two frames, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_blend(
    session: *const tkw_session,
    now: tkw_instant,
    blend: *mut tkw_fixed,
) -> tkw_result {
    run(|| unsafe { out(blend)?.set(get(session)?.blend(Instant::from_micros(now)).to_bits()) })
}

/// How long it is until the match starts or resumes; zero if it is not counting down.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_countdown(
    session: *const tkw_session,
    now: tkw_instant,
    countdown: *mut tkw_duration,
) -> tkw_result {
    run(|| unsafe { out(countdown)?.set(get(session)?.countdown(Instant::from_micros(now)).as_micros()) })
}

/// This client's own state at a recent checkpoint, or `TKW_EMPTY`. Take it as soon as `TKW_EVENT_DESYNC` is read.
/// While a save is open it gives `TKW_ERROR_NOT_NOW`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_checkpoint_state(
    session: *const tkw_session,
    frame: tkw_frame,
    state: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out_bytes(state, len)?.set(view_saves(session)?.checkpoint_state(Frame(frame)).ok_or(TKW_EMPTY)?)
    })
}

/// Both states of a desync, for 30 s from its checkpoint, or `TKW_EMPTY`. Only a client whose state was changed by the
/// repair has them, if it has at least four save slots. While a save is open it gives `TKW_ERROR_NOT_NOW`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_desync(
    session: *const tkw_session,
    desync: *mut tkw_desync,
) -> tkw_result {
    run(|| unsafe {
        let (desync, from) = (out_sized(desync)?, view_saves(session)?.desync().ok_or(TKW_EMPTY)?);
        desync.set(tkw_desync {
            struct_size: size::<tkw_desync>(),
            frame: from.frame.0,
            ours: from.ours.as_ptr(),
            theirs: from.theirs.as_ptr(),
            ours_len: from.ours.len() as u32,
            theirs_len: from.theirs.len() as u32,
            offset: from.offset as u32,
            reserved: 0,
        })
    })
}

/// How far a join or a reload has got, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_join_progress(
    session: *const tkw_session,
    progress: *mut tkw_fixed,
) -> tkw_result {
    run(|| unsafe { out(progress)?.set(get(session)?.join_progress().to_bits()) })
}

/// What `tkw_session_config.resume` takes after a restart; `TKW_EMPTY` until the relay has accepted this client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_resume_token(
    session: *const tkw_session,
    token: *mut tkw_resume_token,
) -> tkw_result {
    run(|| unsafe {
        out(token)?.set(tkw_resume_token { bytes: get(session)?.resume_token().ok_or(TKW_EMPTY)?.0 })
    })
}

/// With `follows_cluster`, the "HOST:PORT" of the node that all packets must go to, in UTF-8 not NUL-terminated.
/// `TKW_EMPTY` means the address that the game began with. Look after each advance, before sending. Reach the node as
/// you did the first; over UDP, its host is an IP address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_node_address(
    session: *const tkw_session,
    address: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe { out_bytes(address, len)?.set(get(session)?.node_address().ok_or(TKW_EMPTY)?.as_bytes()) })
}

/// The name of the room that a quick match has found, in UTF-8 not NUL-terminated; `TKW_EMPTY` until the relay has told
/// it. Friends can join by it, and a resume token needs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_room_name(
    session: *const tkw_session,
    name: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe { out_bytes(name, len)?.set(get(session)?.room_name().ok_or(TKW_EMPTY)?.as_bytes()) })
}

/// The statistics so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_stats(session: *const tkw_session, stats: *mut tkw_stats) -> tkw_result {
    run(|| unsafe {
        let from = get(session)?.stats();
        out_sized(stats)?.set(tkw_stats {
            struct_size: size::<tkw_stats>(),
            drift_ppm: from.drift_ppm,
            round_trip: from.round_trip.as_micros(),
            jitter: from.jitter.as_micros(),
            tick_length: from.tick_length.as_micros(),
            behind: from.behind.as_micros(),
            ahead: from.ahead.as_micros(),
            ticks: from.ticks,
            off_pace_ticks: from.off_pace_ticks,
            stalls: from.stalls,
            rollbacks: from.rollbacks,
            rollback_depth: from.rollback_depth,
            replayed_steps: from.replayed_steps,
            filled_inputs: from.filled_inputs,
            resyncs: from.resyncs,
            input_delay: from.input_delay,
            predicted_frames: from.predicted_frames,
            prediction_limit: from.prediction_limit,
            reserved: 0,
        })
    })
}

/// The ping and frame advantage of the player in `seat`; `TKW_EMPTY` if there is none, or it has yet to report.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_seat_stats(
    session: *const tkw_session,
    seat: u32,
    stats: *mut tkw_seat_stats,
) -> tkw_result {
    run(|| unsafe {
        let (stats, from) = (out_sized(stats)?, get(session)?.seat_stats(narrow8(seat)).ok_or(TKW_EMPTY)?);
        stats.set(tkw_seat_stats {
            struct_size: size::<tkw_seat_stats>(),
            frame_advantage: from.frame_advantage.to_bits(),
            round_trip: from.round_trip.as_micros(),
            direct_round_trip: from.direct_round_trip.map_or(0, Duration::as_micros),
            has_direct_round_trip: from.direct_round_trip.is_some().into(),
            reserved: 0,
        })
    })
}

/// Packet and byte counters for this session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_traffic(
    session: *const tkw_session,
    traffic: *mut tkw_traffic,
) -> tkw_result {
    run(|| unsafe { out_sized(traffic)?.set(get(session)?.traffic().into()) })
}

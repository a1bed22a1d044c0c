//! What a game can read from a session.

use tickwire::frame_sync::Frame;

use super::{tkw_session, view};
use crate::frame_sync::request::Pending;
use crate::frame_sync::{TKW_NO_SEAT, tkw_frame, tkw_seats};
use crate::net::{tkw_resume_token, tkw_traffic};
use crate::prelude::*;

/// Who is in the room, as of the latest news from the relay. The game's rules must use steps instead.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_roster {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The seats with a player.
    pub taken: tkw_seats,
    /// The seats that are ready to start.
    pub ready: tkw_seats,
    /// The seats whose inputs the relay is filling in.
    pub lagging: tkw_seats,
    /// The seat that may change a match's settings, kick, and end it; or `TKW_NO_SEAT`.
    pub owner: u32,
    /// The length of `settings`.
    pub settings_len: u32,
    /// The game's settings, in the session's memory.
    pub settings: *const u8,
}

/// Measurements of a session. Counters wrap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_stats {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// How much faster the relay's clock runs, in parts per million.
    pub drift_ppm: i32,
    /// The smoothed round trip to the relay.
    pub round_trip: tkw_duration,
    /// By how much a round trip exceeds the best, on average.
    pub jitter: tkw_duration,
    /// The length of the current tick.
    pub tick_length: tkw_duration,
    /// How far the game is behind the time that it aims for.
    pub behind: tkw_duration,
    /// How far it is ahead of that time. This or `behind` is zero.
    pub ahead: tkw_duration,
    /// Ticks so far.
    pub ticks: u32,
    /// Ticks that were a fifth longer or shorter, to close a gap.
    pub off_pace_ticks: u32,
    /// Ticks on which the game could not move on.
    pub stalls: u32,
    /// Rollbacks that a wrong prediction caused.
    pub rollbacks: u32,
    /// How many frames the latest one went back.
    pub rollback_depth: u32,
    /// Steps that were run again.
    pub replayed_steps: u32,
    /// Inputs of this client's that the relay filled in.
    pub filled_inputs: u32,
    /// Reloads from the relay's snapshot.
    pub resyncs: u32,
}

/// This connection's seats. Local player 0 has the lowest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_seats(session: *const tkw_session, seats: *mut tkw_seats) -> tkw_result {
    run(|| unsafe { out(seats)?.set(view(session)?.seats().to_bits()) })
}

/// Who is in the room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_roster(
    session: *const tkw_session,
    roster: *mut tkw_roster,
) -> tkw_result {
    run(|| unsafe {
        let from = view(session)?.roster();
        out_sized(roster)?.set(tkw_roster {
            struct_size: size::<tkw_roster>(),
            taken: from.taken.to_bits(),
            ready: from.ready.to_bits(),
            lagging: from.lagging.to_bits(),
            owner: from.owner.map_or(TKW_NO_SEAT, u32::from),
            settings_len: from.settings.len() as u32,
            settings: from.settings.as_ptr(),
        })
    })
}

/// The frame that the game's state is at.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_frame(session: *const tkw_session, frame: *mut tkw_frame) -> tkw_result {
    run(|| unsafe { out(frame)?.set(view(session)?.frame().0) })
}

/// Every frame before this one has been stepped with its final inputs, so its sounds and scores can fire.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_confirmed_frame(
    session: *const tkw_session,
    frame: *mut tkw_frame,
) -> tkw_result {
    run(|| unsafe { out(frame)?.set(view(session)?.confirmed_frame().0) })
}

/// The frame that the next input is for; `TKW_EMPTY` while this client gives no inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_input_frame(
    session: *const tkw_session,
    frame: *mut tkw_frame,
) -> tkw_result {
    run(|| unsafe { out(frame)?.set(view(session)?.input_frame().ok_or(TKW_EMPTY)?.0) })
}

/// Where to draw between the last two frames, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_blend(
    session: *const tkw_session,
    now: tkw_instant,
    blend: *mut tkw_fixed,
) -> tkw_result {
    run(|| unsafe { out(blend)?.set(view(session)?.blend(Instant::from_micros(now)).to_bits()) })
}

/// How long it is until the match starts or resumes; zero if it is not counting down.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_countdown(
    session: *const tkw_session,
    now: tkw_instant,
    countdown: *mut tkw_duration,
) -> tkw_result {
    run(|| unsafe { out(countdown)?.set(view(session)?.countdown(Instant::from_micros(now)).as_micros()) })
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
        let (state, session) = (out_bytes(state, len)?, object::get(session)?);
        // The checkpoint shares a table with the buffer that C is writing, and a borrow of it would end that access.
        require(!matches!(session.slot.pending(), Pending::Save { .. }), TKW_ERROR_NOT_NOW)?;
        state.set(session.core.checkpoint_state(Frame(frame)).ok_or(TKW_EMPTY)?)
    })
}

/// What `tkw_session_config.resume` takes after a restart; `TKW_EMPTY` until the relay has accepted this client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_resume_token(
    session: *const tkw_session,
    token: *mut tkw_resume_token,
) -> tkw_result {
    run(|| unsafe {
        out(token)?.set(tkw_resume_token { bytes: view(session)?.resume_token().ok_or(TKW_EMPTY)?.0 })
    })
}

/// Measurements so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_stats(session: *const tkw_session, stats: *mut tkw_stats) -> tkw_result {
    run(|| unsafe {
        let from = view(session)?.stats();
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
        })
    })
}

/// What has passed through this session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_traffic(
    session: *const tkw_session,
    traffic: *mut tkw_traffic,
) -> tkw_result {
    run(|| unsafe { out_sized(traffic)?.set(view(session)?.traffic().into()) })
}

//! A session's calls that change the room.

use super::{get_mut, tkw_session};
use crate::prelude::*;

/// Sets the input of this connection's player number `local`, counted from 0. The session sends the latest input on
/// every tick. An input that is set and replaced between two ticks is still sent once. `len` must be the room's
/// `input_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_set_input(
    session: *mut tkw_session,
    local: u32,
    input: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.set_input(narrow8(local), array(input, len)?)?) })
}

/// Changes the input delay, in frames, or its minimum if it is automatic. It is clamped to one frame less than the
/// input window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_set_input_delay(session: *mut tkw_session, frames: u32) -> tkw_result {
    run(|| unsafe {
        get_mut(session)?.core.set_input_delay(narrow8(frames));
        Ok(())
    })
}

/// Changes `max_input_delay`. 0 turns the automatic delay off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_set_max_input_delay(
    session: *mut tkw_session,
    frames: u32,
) -> tkw_result {
    run(|| unsafe {
        get_mut(session)?.core.set_max_input_delay(narrow8(frames));
        Ok(())
    })
}

/// Sends a command that runs exactly once for everyone: on the next input's frame, or soon after if it is late.
/// Even while it is playing, expect `TKW_ERROR_FULL`, and `TKW_ERROR_NOT_NOW` just before the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_send_command(
    session: *mut tkw_session,
    local: u32,
    bytes: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.send_command(narrow8(local), array(bytes, len)?)?) })
}

/// In a lobby, says whether this connection's players are ready. The match starts when all are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_set_ready(session: *mut tkw_session, ready: tkw_bool) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.set_ready(ready != 0)?) })
}

/// In a lobby, replaces the game's settings. A change makes every player unready. For the owner or a trusted client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_set_settings(
    session: *mut tkw_session,
    settings: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.set_settings(array(settings, len)?)?) })
}

/// Pauses a match, about a round trip from now, or resumes it after the countdown. For any player.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_set_paused(session: *mut tkw_session, paused: tkw_bool) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.set_paused(paused != 0)?) })
}

/// Removes the connection that holds `seat`. For a match's owner or a trusted client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_kick(session: *mut tkw_session, seat: u32) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.kick(narrow8(seat))?) })
}

/// Ends the game with a last checkpoint. For a match's owner or a trusted client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_end(session: *mut tkw_session) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.end()?) })
}

/// After a match has ended, asks for another. Once every remaining player has asked, the room returns to its lobby with
/// the same seats, owner and settings. The next match has a new seed, and its frames count from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_rematch(session: *mut tkw_session) -> tkw_result {
    run(|| unsafe { Ok(get_mut(session)?.core.rematch()?) })
}

/// Leaves the room. Keep the session running until it is `TKW_STATUS_CLOSED`, which takes a round trip and at
/// most 3 s; otherwise the seats stay taken until the relay's timeout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_leave(session: *mut tkw_session) -> tkw_result {
    run(|| unsafe {
        get_mut(session)?.core.leave();
        Ok(())
    })
}

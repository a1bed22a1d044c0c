//! A relay's control calls and queries.

use tickwire::frame_sync::{Frame, PeerId};

use super::{get, get_mut, tkw_relay};
use crate::frame_sync::{tkw_frame, tkw_seats};
use crate::net::{tkw_address, tkw_traffic};
use crate::prelude::*;

/// An open connection.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_peer {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Its number until it leaves. A later connection may get the same one.
    pub id: u32,
    /// The round-trip time that the client reports, to within 8 ms.
    pub round_trip: tkw_duration,
    /// The client's address.
    pub address: tkw_address,
    /// Its seats; none for a spectator.
    pub seats: tkw_seats,
    /// Zero.
    pub reserved: u32,
}

/// Sends a command from the relay. It runs exactly once for everyone, on the next frame that is not yet final.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_send_command(
    relay: *mut tkw_relay,
    bytes: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(get_mut(relay)?.core.send_command(array(bytes, len)?)?) })
}

/// In a lobby, replaces the game's settings. A change makes every player unready.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_set_settings(
    relay: *mut tkw_relay,
    settings: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(get_mut(relay)?.core.set_settings(array(settings, len)?)?) })
}

/// Pauses the game, about a round trip from now, or resumes it after the countdown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_set_paused(relay: *mut tkw_relay, paused: tkw_bool) -> tkw_result {
    run(|| unsafe { Ok(get_mut(relay)?.core.set_paused(paused != 0)?) })
}

/// Removes the connection whose id is `peer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_kick(relay: *mut tkw_relay, peer: u32) -> tkw_result {
    run(|| unsafe { Ok(get_mut(relay)?.core.kick(PeerId(narrow8(peer)))?) })
}

/// Ends the game with a last checkpoint, as soon as every player can stop on the same frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_end(relay: *mut tkw_relay) -> tkw_result {
    run(|| unsafe { Ok(get_mut(relay)?.core.end()?) })
}

/// Ends the game at `frame`, or as soon as it can if that is too near. An end can only be brought forward.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_end_at(relay: *mut tkw_relay, frame: tkw_frame) -> tkw_result {
    run(|| unsafe { Ok(get_mut(relay)?.core.end_at(Frame(frame))?) })
}

/// Tells every client that the relay is stopping, and admits no more clients. Drain the packets afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_shut_down(relay: *mut tkw_relay) -> tkw_result {
    run(|| unsafe {
        get_mut(relay)?.core.shut_down();
        Ok(())
    })
}

/// The open connections, from index 0 until `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_peer_at(
    relay: *const tkw_relay,
    index: u32,
    peer: *mut tkw_peer,
) -> tkw_result {
    run(|| unsafe {
        let peer = out_sized(peer)?;
        let from = get(relay)?.peers().nth(index as usize).ok_or(TKW_EMPTY)?;
        peer.set(tkw_peer {
            struct_size: size::<tkw_peer>(),
            id: from.id.0.into(),
            round_trip: from.round_trip.as_micros(),
            address: from.address.into(),
            seats: from.seats.to_bits(),
            reserved: 0,
        })
    })
}

/// How many frames have begun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_frame(relay: *const tkw_relay, frame: *mut tkw_frame) -> tkw_result {
    run(|| unsafe { out(frame)?.set(get(relay)?.frame().0) })
}

/// Whether the relay has shut down, or the game has ended and no rematch has followed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_is_over(relay: *const tkw_relay, is_over: *mut tkw_bool) -> tkw_result {
    run(|| unsafe { out(is_over)?.set(get(relay)?.is_over().into()) })
}

/// Packet and byte counters for this relay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_traffic(relay: *const tkw_relay, traffic: *mut tkw_traffic) -> tkw_result {
    run(|| unsafe { out_sized(traffic)?.set(get(relay)?.traffic().into()) })
}

//! A client: one or more players, or a spectator.

mod config;
mod control;
mod queries;
mod status;

pub use {config::*, control::*, queries::*, status::*};

use tickwire::frame_sync::Session;

use super::lender::{self, Parts};
use super::request::RequestSlot;
use super::{tkw_request, tkw_room_config};
use crate::net::{read_entropy, tkw_address, tkw_entropy};
use crate::prelude::*;

/// A connection to a relay that keeps one game in sync with everyone else's. On each pass of the game loop:
///
/// 1. `tkw_session_handle_packet` for every packet that has arrived;
/// 2. `tkw_session_set_input`, then `tkw_session_advance`;
/// 3. `tkw_session_poll_request`, then `_poll_transmit` and `_poll_event`, each until `TKW_EMPTY`;
/// 4. draw, or sleep until a packet or `tkw_session_next_deadline`.
pub struct tkw_session {
    core: Session<'static>,
    slot: RequestSlot,
    packet_bytes: u16,
}

impl Object for tkw_session {
    const KIND: [u8; 4] = *b"SESS";

    fn max_bytes() -> usize {
        object::header_bytes::<Self>().max(lender::max_bytes())
    }
}

unsafe fn get<'a>(session: *const tkw_session) -> Result<&'a Session<'static>> {
    unsafe { get_with_slot(session).map(|(core, _)| core) }
}

unsafe fn get_with_slot<'a>(session: *const tkw_session) -> Result<(&'a Session<'static>, &'a RequestSlot)> {
    match unsafe { lender::get(session) } {
        Some((lender, slot)) => Ok((lender.session(), slot)),
        None => unsafe { object::get(session).map(|own| (&own.core, &own.slot)) },
    }
}

unsafe fn get_mut<'a>(session: *mut tkw_session) -> Result<Parts<'a, Session<'static>>> {
    match unsafe { lender::get_mut(session) } {
        Some(Parts { core, slot }) => Ok(Parts { core: core.session_mut(), slot }),
        None => unsafe { object::get_mut(session).map(|own| Parts::new(&mut own.core, &mut own.slot)) },
    }
}

/// For the calls that a lent session does not take.
unsafe fn drive<'a>(session: *mut tkw_session) -> Result<&'a mut tkw_session> {
    let session = unsafe { lender::refuse(session).and_then(|()| object::get_mut(session))? };
    session.slot.close();
    Ok(session)
}

/// The size of the block that `tkw_session_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_bytes(
    room: *const tkw_room_config,
    config: *const tkw_session_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(room, config)?;
        config.check()?;
        out(bytes)?.set(object::bytes::<tkw_session>(config.memory_bytes())?)
    })
}

/// Makes a session, which connects as soon as it is advanced. `room` is the rules if this client makes the
/// room, and otherwise the largest room that it can join. Its keys come from `entropy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_init(
    memory: *mut c_void,
    memory_bytes: u32,
    room: *const tkw_room_config,
    config: *const tkw_session_config,
    entropy: *const tkw_entropy,
    session: *mut *mut tkw_session,
) -> tkw_result {
    run(|| unsafe {
        let (config, entropy) = (read_config(room, config)?, read_entropy(entropy)?);
        config.check()?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), session)?;
        block.fill(tkw_session {
            core: Session::new(&config, entropy, tables)?,
            slot: RequestSlot::default(),
            packet_bytes: config.packet_bytes,
        })
    })
}

/// Destroys the object, so that its block can be reused. This does not notify the relay: see `tkw_session_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_finish(session: *mut tkw_session) -> tkw_result {
    run(|| unsafe { drive(session).and_then(|_| object::finish(session)) })
}

/// Handles a packet from the relay. Anything else is dropped and counted, which is no error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_handle_packet(
    session: *mut tkw_session,
    now: tkw_instant,
    packet: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let packet = array(packet, len)?;
        drive(session)?.core.handle_packet(Instant::from_micros(now), packet);
        Ok(())
    })
}

/// With `direct_inputs`, handles a packet that is not from the relay. Anything but another player's is dropped and
/// counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_handle_direct(
    session: *mut tkw_session,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet) = (borrow(from)?.core()?, array(packet, len)?);
        drive(session)?.core.handle_direct(Instant::from_micros(now), from, packet);
        Ok(())
    })
}

/// Advances to `now`. Afterwards, drain the requests and then the packets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_advance(session: *mut tkw_session, now: tkw_instant) -> tkw_result {
    run(|| unsafe {
        drive(session)?.core.advance(Instant::from_micros(now));
        Ok(())
    })
}

/// The next request for the game, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_poll_request(
    session: *mut tkw_session,
    request: *mut tkw_request,
) -> tkw_result {
    run(|| unsafe {
        let request = out_sized(request)?;
        let Parts { core, slot } = get_mut(session)?;
        request.set(slot.publish(session, core.poll_request().ok_or(TKW_EMPTY)?))
    })
}

/// The next packet for the relay, or `TKW_EMPTY`. `buffer` must hold the session's `packet_bytes`. Read the clock
/// again for `now`: that tells the session how long the game's steps took.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_poll_transmit(
    session: *mut tkw_session,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (len, session) = (out(len)?, drive(session)?);
        let buffer = scratch(buffer, capacity, session.packet_bytes.into())?;
        len.set(session.core.poll_transmit(Instant::from_micros(now), buffer).ok_or(TKW_EMPTY)?.len() as u32)
    })
}

/// With `direct_inputs`, the next packet for another player and where it goes, or `TKW_EMPTY`. Drain these after
/// `tkw_session_poll_transmit`, and send them from the same socket, since the relay has seen that address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_poll_direct(
    session: *mut tkw_session,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    to: *mut tkw_address,
) -> tkw_result {
    run(|| unsafe {
        let (len, to, session) = (out(len)?, out(to)?, drive(session)?);
        let buffer = scratch(buffer, capacity, session.packet_bytes.into())?;
        let (address, packet) =
            session.core.poll_direct(Instant::from_micros(now), buffer).ok_or(TKW_EMPTY)?;
        len.set(packet.len() as u32)?;
        to.set(address.into())
    })
}

/// When to call `tkw_session_advance` again, if no packet comes first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_session_next_deadline(
    session: *const tkw_session,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        lender::refuse(session)?;
        out(deadline)?.set(get(session)?.next_deadline().as_micros())
    })
}

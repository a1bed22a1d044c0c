//! A handheld on a shared radio channel.

use tickwire::frame_sync::NodeConfig;
use tickwire::net::ENTROPY_BYTES;
use tickwire::radio::{FRAME_BYTES, Station};

use super::node::but_for_memory;
use super::request::RequestSlot;
use super::session::read_config;
use super::{tkw_relay, tkw_room_config, tkw_session, tkw_session_config};
use crate::net::{read_entropy, tkw_entropy};
use crate::prelude::*;

/// The longest frame that a station sends.
pub const TKW_RADIO_FRAME_BYTES: u32 = 32;
const _: () = assert!(TKW_RADIO_FRAME_BYTES as usize == FRAME_BYTES);

/// One device on a packet radio that broadcasts frames and drops damaged ones. It listens for a host, joins one or else
/// becomes one, and plays on when any other device is switched off. On each pass of the game loop:
///
/// 1. `tkw_station_handle_frame` for every frame that has arrived;
/// 2. `tkw_session_set_input`, then `tkw_station_advance`;
/// 3. `tkw_session_poll_request`, `tkw_station_poll_transmit` and `tkw_session_poll_event`, each until `TKW_EMPTY`;
/// 4. sleep until a frame or `tkw_station_next_deadline`.
pub struct tkw_station {
    pub(super) core: Station<'static>,
    pub(super) slot: RequestSlot,
}

impl Object for tkw_station {
    const KIND: [u8; 4] = *b"STAT";
}

/// The settings of a `tkw_station`, beside those of its session.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_station_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// As in a relay's settings, for whenever this device hosts.
    pub log_bytes: u32,
    /// It must differ from every other's in range. If it stays the same after a reset, as a part of the chip's id
    /// does, the device gets its seat back at once.
    pub device: u16,
    /// Zero.
    pub reserved: u16,
}

unsafe fn get_mut<'a>(station: *mut tkw_station) -> Result<&'a mut Station<'static>> {
    let station = unsafe { object::get_mut(station)? };
    station.slot.close();
    Ok(&mut station.core)
}

#[inline(never)]
unsafe fn checked<'a>(
    room: *const tkw_room_config,
    session: *const tkw_session_config,
    own: *const tkw_station_config,
    why: *mut tkw_text,
) -> Result<(NodeConfig<'a>, u16)> {
    let (mut session, own) = unsafe { (read_config(room, session)?, borrow_sized(own)?) };
    let mut config = Station::config(session.room);
    session.room = config.session.room;
    session.packet_bytes = session.packet_bytes.min(config.session.packet_bytes);
    session.link_rate = session.link_rate.min(config.session.link_rate);
    (config.session, config.relay.log_bytes) = (session, (own.log_bytes != 0).then_some(own.log_bytes));
    unsafe { explain(but_for_memory(Station::new(&config, 0, [0; ENTROPY_BYTES], &mut [])), why)? };
    Ok((config, own.device))
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_config_defaults(
    config: *mut tkw_station_config,
    struct_size: u32,
    device: u16,
) -> tkw_result {
    let defaults = tkw_station_config { struct_size, log_bytes: 0, device, reserved: 0 };
    run(|| unsafe { out_defaults(config, struct_size)?.set(defaults) })
}

/// Like `tkw_room_config_check`, for all the settings of a station.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_config_check(
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    config: *const tkw_station_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { checked(room, session_config, config, why).map(drop) })
}

/// The size of the block that `tkw_station_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_bytes(
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    config: *const tkw_station_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (config, _) = checked(room, session_config, config, core::ptr::null_mut())?;
        out(bytes)?.set(object::bytes::<tkw_station>(config.memory_bytes())?)
    })
}

/// Makes a station, which begins to listen. A frame is too short for encryption, so the session's `security` must be
/// tagged, with a `key`, or plain. The station lowers `packet_bytes` and `link_rate` to suit a radio, and takes a
/// snapshot at every checkpoint. The room may have up to 8 seats, and `seats` times `tick_hz` may be up to 240.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_init(
    memory: *mut c_void,
    memory_bytes: u32,
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    config: *const tkw_station_config,
    entropy: *const tkw_entropy,
    station: *mut *mut tkw_station,
) -> tkw_result {
    run(|| unsafe {
        let (config, device) = checked(room, session_config, config, core::ptr::null_mut())?;
        let entropy = read_entropy(entropy)?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), station)?;
        block.fill(tkw_station {
            core: Station::new(&config, device, entropy, tables)?,
            slot: RequestSlot::default(),
        })
    })
}

/// Destroys the object, so that its block can be reused. This does not notify the other players: see
/// `tkw_session_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_finish(station: *mut tkw_station) -> tkw_result {
    run(|| unsafe { get_mut(station).and_then(|_| object::finish(station)) })
}

/// Returns a borrowed handle to the session, as `tkw_node_session` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_session(
    station: *mut tkw_station,
    session: *mut *mut tkw_session,
) -> tkw_result {
    run(|| unsafe { object::get(station).and_then(|_| out(session)?.set(station.cast())) })
}

/// Returns a borrowed handle to the relay, as `tkw_node_relay` does; `TKW_EMPTY` unless this device hosts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_relay(
    station: *mut tkw_station,
    relay: *mut *mut tkw_relay,
) -> tkw_result {
    run(|| unsafe {
        let relay = out(relay)?;
        require(object::get(station)?.core.is_hosting(), TKW_EMPTY)?;
        relay.set(station.cast())
    })
}

/// Handles any received radio frame, whoever it is addressed to. `now` should be its time of arrival.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_handle_frame(
    station: *mut tkw_station,
    now: tkw_instant,
    frame: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let frame = array(frame, len)?;
        get_mut(station)?.handle_frame(Instant::from_micros(now), frame);
        Ok(())
    })
}

/// Advances to `now`. Afterwards, drain the session's requests and then the frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_advance(station: *mut tkw_station, now: tkw_instant) -> tkw_result {
    run(|| unsafe {
        get_mut(station)?.advance(Instant::from_micros(now));
        Ok(())
    })
}

/// The next frame to broadcast at once, or `TKW_EMPTY`. `buffer` must hold `TKW_RADIO_FRAME_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_poll_transmit(
    station: *mut tkw_station,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (len, station) = (out(len)?, get_mut(station)?);
        let buffer = scratch(buffer, capacity, FRAME_BYTES)?.first_chunk_mut().ok_or(TKW_ERROR_BUFFER)?;
        len.set(station.poll_transmit(Instant::from_micros(now), buffer).ok_or(TKW_EMPTY)?.len() as u32)
    })
}

/// When to call `tkw_station_advance` again, if no frame comes first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_station_next_deadline(
    station: *const tkw_station,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(station)?.core.next_deadline().as_micros()) })
}

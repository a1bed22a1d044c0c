//! A player's machine in a room that the players host themselves.

use tickwire::frame_sync::{ConfigError, Node, NodeConfig};
use tickwire::net::ENTROPY_BYTES;

use super::relay::{Plan, screen};
use super::request::RequestSlot;
use super::session::read_config;
use super::{tkw_relay, tkw_relay_config, tkw_room_config, tkw_session, tkw_session_config};
use crate::net::{Decisions, read_entropy, tkw_address, tkw_applicant, tkw_entropy};
use crate::prelude::*;

/// A session, and a relay that it runs or is ready to run. If the host is lost, the other nodes choose a new one and
/// play on. Everyone in the room learns a node's address. On each pass of the game loop:
///
/// 1. `tkw_node_handle_packet` for every packet that has arrived;
/// 2. `tkw_session_set_input`, then `tkw_node_advance`;
/// 3. `tkw_session_poll_request`, `tkw_node_poll_transmit` and `tkw_session_poll_event`, each until `TKW_EMPTY`;
/// 4. draw, or sleep until a packet or `tkw_node_next_deadline`.
pub struct tkw_node {
    pub(super) core: Node<'static>,
    pub(super) slot: RequestSlot,
    pub(super) decisions: Decisions,
    packet_bytes: u16,
}

impl Object for tkw_node {
    const KIND: [u8; 4] = *b"NODE";
}

unsafe fn get_mut<'a>(node: *mut tkw_node) -> Result<&'a mut tkw_node> {
    let node = unsafe { object::get_mut(node)? };
    node.slot.close();
    Ok(node)
}

/// The core checks the settings before the memory, so a constructor that is given none serves as their check.
pub(super) fn but_for_memory<T>(made: Result<T, ConfigError>) -> Result<(), ConfigError> {
    made.err().filter(|error| !matches!(error, ConfigError::Memory { .. })).map_or(Ok(()), Err)
}

#[inline(never)]
pub(crate) unsafe fn read_node_config<'a>(
    room: *const tkw_room_config,
    session: *const tkw_session_config,
    relay: *const tkw_relay_config,
    why: *mut tkw_text,
) -> Result<NodeConfig<'a>> {
    let session = unsafe { read_config(room, session)? };
    let mut config = NodeConfig::new(session.room);
    (config.session, config.may_host) = (session, !relay.is_null());
    if config.may_host {
        let plan = unsafe { Plan::read(room, relay)? };
        if plan.record {
            if let Ok(why) = unsafe { out(why) } {
                why.set(tkw_text::new("a node records through its session, not its relay"))?;
            }
            return Err(Failure(TKW_ERROR_CONFIG));
        }
        config.relay = plan.config;
    }
    let host = Some(tickwire::net::Address::link(0));
    unsafe { explain(but_for_memory(Node::new(&config, host, [0; ENTROPY_BYTES], &mut [])), why)? };
    Ok(config)
}

/// Like `tkw_room_config_check`, for all the settings of a node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_config_check(
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    relay_config: *const tkw_relay_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { read_node_config(room, session_config, relay_config, why).map(drop) })
}

/// The size of the block that `tkw_node_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_bytes(
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    relay_config: *const tkw_relay_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let config = read_node_config(room, session_config, relay_config, core::ptr::null_mut())?;
        out(bytes)?.set(object::bytes::<tkw_node>(config.memory_bytes())?)
    })
}

/// Makes a node that joins the room at `host`, or if that is null, hosts a new one.
///
/// `relay_config` is for whenever it hosts, with the session's `key` and `room_name` in place of its own. If it is
/// null, the node never hosts, and needs no memory for a relay. To take over, a node also needs exactly the same `room`
/// as the first host, but for the game's `settings`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_init(
    memory: *mut c_void,
    memory_bytes: u32,
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    relay_config: *const tkw_relay_config,
    host: *const tkw_address,
    entropy: *const tkw_entropy,
    node: *mut *mut tkw_node,
) -> tkw_result {
    run(|| unsafe {
        let config = read_node_config(room, session_config, relay_config, core::ptr::null_mut())?;
        let (host, entropy) = (optional(host)?.map(tkw_address::core).transpose()?, read_entropy(entropy)?);
        require(host.is_some() || config.may_host, TKW_ERROR_NULL)?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), node)?;
        block.fill(tkw_node {
            core: Node::new(&config, host, entropy, tables)?,
            slot: RequestSlot::default(),
            decisions: Decisions::default(),
            packet_bytes: config.session.packet_bytes,
        })
    })
}

/// Destroys the object, so that its block can be reused. To the others that is a crash: a host hands over with
/// `tkw_session_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_finish(node: *mut tkw_node) -> tkw_result {
    run(|| unsafe { get_mut(node).and_then(|_| object::finish(node)) })
}

/// Returns a borrowed handle to the session. Use it for everything except packets, the time and `_finish`. The handle
/// lasts as long as the node, and a call on it counts as a call on the node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_session(node: *mut tkw_node, session: *mut *mut tkw_session) -> tkw_result {
    run(|| unsafe { object::get(node).and_then(|_| out(session)?.set(node.cast())) })
}

/// Returns a borrowed handle to the relay in the same way, for its events and a host's own calls; `TKW_EMPTY` unless
/// this node hosts. Once the node stops hosting, those calls give `TKW_ERROR_NOT_NOW`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_relay(node: *mut tkw_node, relay: *mut *mut tkw_relay) -> tkw_result {
    run(|| unsafe {
        let relay = out(relay)?;
        object::get(node)?.core.relay().ok_or(TKW_EMPTY)?;
        relay.set(node.cast())
    })
}

/// Where the room is now, which is where a new client joins; `TKW_EMPTY` if it is on this node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_host(node: *const tkw_node, address: *mut tkw_address) -> tkw_result {
    run(|| unsafe { out(address)?.set(object::get(node)?.core.host().ok_or(TKW_EMPTY)?.into()) })
}

/// Handles any received packet. One that is for neither the session nor the relay is dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_handle_packet(
    node: *mut tkw_node,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet) = (borrow(from)?.core()?, array(packet, len)?);
        get_mut(node)?.core.handle_packet(Instant::from_micros(now), from, packet);
        Ok(())
    })
}

/// The same, but like `tkw_relay_screen_packet` it admits no new client without a `tkw_relay_decide`. Use it on every
/// node, since any of them may become the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_screen_packet(
    node: *mut tkw_node,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *const u8,
    len: u32,
    applicant: *mut tkw_applicant,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet, place) = (borrow(from)?.core()?, array(packet, len)?, out_sized(applicant)?);
        let tkw_node { core, decisions, .. } = get_mut(node)?;
        let mut result = Err(Failure(TKW_EMPTY));
        let screen = screen(decisions, place, &mut result);
        core.handle_packet_screened(Instant::from_micros(now), from, packet, screen);
        result
    })
}

/// Advances to `now`. Afterwards, drain the session's requests and then the packets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_advance(node: *mut tkw_node, now: tkw_instant) -> tkw_result {
    run(|| unsafe {
        get_mut(node)?.core.advance(Instant::from_micros(now));
        Ok(())
    })
}

/// The next packet and where it goes, or `TKW_EMPTY`. `buffer` must hold the session's `packet_bytes`. Send them all
/// from one socket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_poll_transmit(
    node: *mut tkw_node,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    to: *mut tkw_address,
) -> tkw_result {
    run(|| unsafe {
        let (len, to, node) = (out(len)?, out(to)?, get_mut(node)?);
        let buffer = scratch(buffer, capacity, node.packet_bytes.into())?;
        let (address, packet) =
            node.core.poll_transmit(Instant::from_micros(now), buffer).ok_or(TKW_EMPTY)?;
        len.set(packet.len() as u32)?;
        to.set(address.into())
    })
}

/// When to call `tkw_node_advance` again, if no packet comes first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_node_next_deadline(
    node: *const tkw_node,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(node)?.core.next_deadline().as_micros()) })
}

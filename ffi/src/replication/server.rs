//! The server's side.

use tickwire::state_sync::replication::{ClientId, Server, ServerEvent};

use super::config::with_server_config;
use super::*;

/// The object's kind decides whether the client sees it.
pub const TKW_SHOW_BY_KIND: u32 = 0;
/// The client sees it wherever it is.
pub const TKW_SHOW_ALWAYS: u32 = 1;
/// The client does not see it, unless it owns it.
pub const TKW_SHOW_NEVER: u32 = 2;

fn read_owner(owner: u32) -> Option<ClientId> {
    (owner != TKW_ACTION_SERVER).then(|| client_id(owner))
}

/// The size of the block that `tkw_replication_server_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_bytes(
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_server_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        with_server_config(rules, config, |config| {
            out(bytes)?.set(object::bytes::<tkw_replication_server>(config?.memory_bytes())?)
        })
    })
}

/// Makes a server with no objects and no clients. Its keys come from `entropy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_init(
    memory: *mut c_void,
    memory_bytes: u32,
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_server_config,
    entropy: *const tkw_entropy,
    server: *mut *mut tkw_replication_server,
) -> tkw_result {
    run(|| unsafe {
        let entropy = read_entropy(entropy)?;
        with_server_config(rules, config, |config| {
            let (block, tables) = Reservation::new(memory, memory_bytes, config?.memory_bytes(), server)?;
            block.fill(tkw_replication_server(Server::new(config?, entropy, tables)?, Decisions::default()))
        })
    })
}

/// Destroys the object, so that its block can be reused. This does not notify the clients: see
/// `tkw_action_server_shut_down`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_finish(server: *mut tkw_replication_server) -> tkw_result {
    run(|| unsafe { object::finish(Replication::own(server)?) })
}

/// Returns a borrowed handle to the action server, for everything except packets, datagrams, events, the deadline and
/// `_finish`. The handle lasts as long as this server, and a call on it counts as a call on this server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_actions(
    server: *mut tkw_replication_server,
    actions: *mut *mut tkw_action_server,
) -> tkw_result {
    run(|| unsafe { Replication::get(server).and_then(|_| out(actions)?.set(server.cast())) })
}

/// The next event for the game to handle, or `TKW_EMPTY`. It sets `action` only with `TKW_REPLICATION_EVENT_ACTION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_poll_event(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    event: *mut tkw_replication_event,
    action: *mut tkw_action_event,
) -> tkw_result {
    run(|| unsafe {
        let (event, action) = (out_sized(event)?, out_sized(action)?);
        match Replication::get_mut(server)?.poll_event(Instant::from_micros(now)).ok_or(TKW_EMPTY)? {
            ServerEvent::Action(it) => {
                action.set(it.into())?;
                event.set(tkw_replication_event::of(TKW_REPLICATION_EVENT_ACTION))
            }
            it => event.set(it.into()),
        }
    })
}

/// When to poll again, if no packet comes first. It may be in the past.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_next_deadline(
    server: *const tkw_replication_server,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(Replication::get(server)?.next_deadline().as_micros()) })
}

/// An object that exists, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_object(
    server: *const tkw_replication_server,
    now: tkw_instant,
    id: u32,
    found: *mut tkw_object,
) -> tkw_result {
    run(|| unsafe {
        out(found)?.set(
            Replication::get(server)?
                .object(Instant::from_micros(now), ObjectId(id))
                .ok_or(TKW_EMPTY)?
                .into(),
        )
    })
}

/// Every such object in turn, until `TKW_EMPTY`. Start `cursor` at 0, and each call moves it on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_next_object(
    server: *const tkw_replication_server,
    now: tkw_instant,
    cursor: *mut u32,
    found: *mut tkw_object,
) -> tkw_result {
    run(|| unsafe {
        let (cursor, found, server) = (borrow_mut(cursor)?, out(found)?, Replication::get(server)?);
        let (index, object) =
            server.object_from(Instant::from_micros(now), *cursor as usize).ok_or(TKW_EMPTY)?;
        *cursor = index as u32 + 1;
        found.set(object.into())
    })
}

/// Adds an object, which keeps to `motion` until it is given another. `owner` is a client or `TKW_ACTION_SERVER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_spawn(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    object_kind: u32,
    owner: u32,
    motion: *const tkw_motion,
    state: *const u8,
    len: u32,
    id: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (id, motion, state) = (out(id)?, borrow(motion)?.core(), array(state, len)?);
        let (server, kind) = (Replication::get_mut(server)?, kind_index(object_kind)?);
        id.set(server.spawn(Instant::from_micros(now), kind, read_owner(owner), &motion, state)?.0)
    })
}

/// Despawns an object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_despawn(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    id: u32,
) -> tkw_result {
    run(|| unsafe { Ok(Replication::get_mut(server)?.despawn(Instant::from_micros(now), ObjectId(id))?) })
}

/// Sets an object's position and velocity. The object keeps that motion until the next call, or until the world's edge;
/// calling every frame is fine. For an object that a client moves, this is a teleport.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_set_motion(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    id: u32,
    motion: *const tkw_motion,
) -> tkw_result {
    run(|| unsafe {
        Ok(Replication::get_mut(server)?.set_motion(
            Instant::from_micros(now),
            ObjectId(id),
            &borrow(motion)?.core(),
        )?)
    })
}

/// Puts an object elsewhere, with no blending. A client that moves it is overruled, and goes on from there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_teleport(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    id: u32,
    motion: *const tkw_motion,
) -> tkw_result {
    run(|| unsafe {
        Ok(Replication::get_mut(server)?.teleport(
            Instant::from_micros(now),
            ObjectId(id),
            &borrow(motion)?.core(),
        )?)
    })
}

/// Sets an object's state. Each client that sees it gets the latest, but may miss one in between.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_set_state(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    id: u32,
    state: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        Ok(Replication::get_mut(server)?.set_state(
            Instant::from_micros(now),
            ObjectId(id),
            array(state, len)?,
        )?)
    })
}

/// Transfers an object's ownership to a client, or to `TKW_ACTION_SERVER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_set_owner(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    id: u32,
    owner: u32,
) -> tkw_result {
    run(|| unsafe {
        Ok(Replication::get_mut(server)?.set_owner(
            Instant::from_micros(now),
            ObjectId(id),
            read_owner(owner),
        )?)
    })
}

/// Makes an object the centre of a client's view. If it is the client's own, it is its avatar.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_set_focus(
    server: *mut tkw_replication_server,
    client: u32,
    id: u32,
) -> tkw_result {
    run(|| unsafe { Ok(Replication::get_mut(server)?.set_focus(client_id(client), ObjectId(id))?) })
}

/// Chooses whether a client sees an object. `show` is a `TKW_SHOW_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_set_visible(
    server: *mut tkw_replication_server,
    client: u32,
    id: u32,
    show: u32,
) -> tkw_result {
    run(|| unsafe {
        let is_visible = match show {
            TKW_SHOW_BY_KIND => None,
            TKW_SHOW_ALWAYS => Some(true),
            TKW_SHOW_NEVER => Some(false),
            _ => return Err(Failure(TKW_ERROR_ENUM)),
        };
        Ok(Replication::get_mut(server)?.set_visible(client_id(client), ObjectId(id), is_visible)?)
    })
}

/// Handles a packet from any address, and decrypts it in place. Admits any client that has the same rules and the key
/// or a connect token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_handle_packet(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *mut u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet) = (borrow(from)?.core()?, array_mut(packet, len)?);
        object::get_mut(Replication::own(server)?)?.0.handle_packet(Instant::from_micros(now), from, packet);
        Ok(())
    })
}

/// The same, but like `tkw_action_server_screen_packet` it admits nobody without a `tkw_action_server_decide`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_screen_packet(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *mut u8,
    len: u32,
    receipt: *mut tkw_receipt,
    applicant: *mut tkw_applicant,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet) = (borrow(from)?.core()?, array_mut(packet, len)?);
        let (receipt, place) = (out_sized(receipt)?, out_sized(applicant)?);
        let tkw_replication_server(core, decisions) = object::get_mut(Replication::own(server)?)?;
        let mut screened = tkw_receipt::NOTHING;
        let screen = screen_client(decisions, place, &mut screened);
        core.handle_packet_screened(Instant::from_micros(now), from, packet, screen);
        receipt.set(screened)
    })
}

/// The next packet and where it goes, or `TKW_EMPTY`. `capacity` is the packet limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_poll_transmit(
    server: *mut tkw_replication_server,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    to: *mut tkw_address,
) -> tkw_result {
    run(|| unsafe {
        let (len, to, buffer) = (out(len)?, out(to)?, packet_buffer(buffer, capacity)?);
        let (address, packet) = object::get_mut(Replication::own(server)?)?
            .0
            .poll_transmit(Instant::from_micros(now), buffer)
            .ok_or(TKW_EMPTY)?;
        to.set(address.into())?;
        len.set(packet.len() as u32)
    })
}

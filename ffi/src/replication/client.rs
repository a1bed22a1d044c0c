//! A player's side.

use tickwire::state_sync::replication::{Client, ClientEvent};

use super::config::with_client_config;
use super::*;

/// The size of the block that `tkw_replication_client_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_bytes(
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_client_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        with_client_config(rules, config, |config| {
            out(bytes)?.set(object::bytes::<tkw_replication_client>(config?.memory_bytes())?)
        })
    })
}

/// Makes a client that begins to connect to its server. Its keys come from `entropy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_init(
    memory: *mut c_void,
    memory_bytes: u32,
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_client_config,
    entropy: *const tkw_entropy,
    client: *mut *mut tkw_replication_client,
) -> tkw_result {
    run(|| unsafe {
        let entropy = read_entropy(entropy)?;
        with_client_config(rules, config, |config| {
            let (block, tables) = Reservation::new(memory, memory_bytes, config?.memory_bytes(), client)?;
            block.fill(tkw_replication_client(Client::new(config?, entropy, tables)?))
        })
    })
}

/// Destroys the object, so that its block can be reused. This does not notify the server: see
/// `tkw_action_client_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_finish(client: *mut tkw_replication_client) -> tkw_result {
    run(|| unsafe { object::finish(Replication::own(client)?) })
}

/// Returns a borrowed handle to the action client, for everything except packets, datagrams, events, the deadline and
/// `_finish`. The handle lasts as long as this client, and a call on it counts as a call on this client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_actions(
    client: *mut tkw_replication_client,
    actions: *mut *mut tkw_action_client,
) -> tkw_result {
    run(|| unsafe { Replication::get(client).and_then(|_| out(actions)?.set(client.cast())) })
}

/// The next event for the game to handle, or `TKW_EMPTY`. It sets `action` only with `TKW_REPLICATION_EVENT_ACTION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_poll_event(
    client: *mut tkw_replication_client,
    now: tkw_instant,
    event: *mut tkw_replication_event,
    action: *mut tkw_action_event,
) -> tkw_result {
    run(|| unsafe {
        let (event, action) = (out_sized(event)?, out_sized(action)?);
        match Replication::get_mut(client)?.poll_event(Instant::from_micros(now)).ok_or(TKW_EMPTY)? {
            ClientEvent::Action(it) => {
                action.set(it.into())?;
                event.set(tkw_replication_event::of(TKW_REPLICATION_EVENT_ACTION))
            }
            it => event.set(it.into()),
        }
    })
}

/// When to poll again, if no packet comes first. It may be in the past.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_next_deadline(
    client: *const tkw_replication_client,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(Replication::get(client)?.next_deadline().as_micros()) })
}

/// An object that is in view, from the event of its spawn until that of its despawn; or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_object(
    client: *const tkw_replication_client,
    now: tkw_instant,
    id: u32,
    found: *mut tkw_object,
) -> tkw_result {
    run(|| unsafe {
        out(found)?.set(
            Replication::get(client)?
                .object(Instant::from_micros(now), ObjectId(id))
                .ok_or(TKW_EMPTY)?
                .into(),
        )
    })
}

/// Every such object in turn, until `TKW_EMPTY`. Start `cursor` at 0, and each call moves it on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_next_object(
    client: *const tkw_replication_client,
    now: tkw_instant,
    cursor: *mut u32,
    found: *mut tkw_object,
) -> tkw_result {
    run(|| unsafe {
        let (cursor, found, client) = (borrow_mut(cursor)?, out(found)?, Replication::get(client)?);
        let (index, object) =
            client.object_from(Instant::from_micros(now), *cursor as usize).ok_or(TKW_EMPTY)?;
        *cursor = index as u32 + 1;
        found.set(object.into())
    })
}

/// Spawns an object of this client's own, which shows at once. If the server refuses it, it is despawned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_spawn(
    client: *mut tkw_replication_client,
    now: tkw_instant,
    object_kind: u32,
    motion: *const tkw_motion,
    state: *const u8,
    len: u32,
    id: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (id, motion, state) = (out(id)?, borrow(motion)?.core(), array(state, len)?);
        let client = Replication::get_mut(client)?;
        id.set(client.spawn(Instant::from_micros(now), kind_index(object_kind)?, &motion, state)?.0)
    })
}

/// Sets the position and velocity of an object that this client moves. The object keeps that motion until the next
/// call; calling every frame is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_set_motion(
    client: *mut tkw_replication_client,
    now: tkw_instant,
    id: u32,
    motion: *const tkw_motion,
) -> tkw_result {
    run(|| unsafe {
        Ok(Replication::get_mut(client)?.set_motion(
            Instant::from_micros(now),
            ObjectId(id),
            &borrow(motion)?.core(),
        )?)
    })
}

/// Sets the state of an object that this client moves, if its kind has `owner_sets_state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_set_state(
    client: *mut tkw_replication_client,
    id: u32,
    state: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(Replication::get_mut(client)?.set_state(ObjectId(id), array(state, len)?)?) })
}

/// Handles a packet from the server, and decrypts it in place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_handle_packet(
    client: *mut tkw_replication_client,
    now: tkw_instant,
    packet: *mut u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        object::get_mut(Replication::own(client)?)?
            .0
            .handle_packet(Instant::from_micros(now), array_mut(packet, len)?);
        Ok(())
    })
}

/// The next packet for the server, or `TKW_EMPTY`. `capacity` is the packet limit, down to
/// `TKW_MIN_REPLICATION_PACKET_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_poll_transmit(
    client: *mut tkw_replication_client,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (len, buffer) = (out(len)?, packet_buffer(buffer, capacity)?);
        let packet =
            object::get_mut(Replication::own(client)?)?.0.poll_transmit(Instant::from_micros(now), buffer);
        len.set(packet.ok_or(TKW_EMPTY)?.len() as u32)
    })
}

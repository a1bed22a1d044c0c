//! A player's side.

use tickwire::state_sync::action::Client;

use super::client_config::with_config;
use super::*;

/// One player's connection to a `tkw_action_server`, and to the other clients. On each pass of your loop, with a
/// monotonic clock:
///
/// 1. `tkw_action_client_handle_packet` for every packet, from the server or a peer;
/// 2. `_act` for what the player does;
/// 3. `_poll_event`, where every action starts, and then `_poll_transmit`, each until `TKW_EMPTY`;
/// 4. sleep until a packet or `_next_deadline`.
pub struct tkw_action_client(pub(super) Client<'static>);

impl Object for tkw_action_client {
    const KIND: [u8; 4] = *b"ACLI";
}

/// The size of the block that `tkw_action_client_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_bytes(
    rules: *const tkw_action_rules,
    config: *const tkw_action_client_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        with_config(rules, config, |config| {
            out(bytes)?.set(object::bytes::<tkw_action_client>(config?.memory_bytes())?)
        })
    })
}

/// Makes a client that begins to connect to its server. Its keys come from `entropy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_init(
    memory: *mut c_void,
    memory_bytes: u32,
    rules: *const tkw_action_rules,
    config: *const tkw_action_client_config,
    entropy: *const tkw_entropy,
    client: *mut *mut tkw_action_client,
) -> tkw_result {
    run(|| unsafe {
        let entropy = read_entropy(entropy)?;
        with_config(rules, config, |config| {
            let (block, tables) = Reservation::new(memory, memory_bytes, config?.memory_bytes(), client)?;
            block.fill(tkw_action_client(Client::new(config?, entropy, tables)?))
        })
    })
}

/// Destroys the object, so that its block can be reused. This does not notify the server: see
/// `tkw_action_client_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_finish(client: *mut tkw_action_client) -> tkw_result {
    run(|| unsafe { object::finish(lender::own(client)?) })
}

/// Performs an action, or requests it, and gives its id. Do not apply it until `TKW_ACTION_EVENT_START`, which under
/// predict and mutual comes with the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_act(
    client: *mut tkw_action_client,
    now: tkw_instant,
    action_kind: u32,
    payload: *const u8,
    len: u32,
    id: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (id, client, payload) = (out(id)?, lender::client_mut(client)?, array(payload, len)?);
        id.set(client.act(Instant::from_micros(now), kind_index(action_kind)?, payload)?.0.into())
    })
}

/// The next event for the game to handle, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_poll_event(
    client: *mut tkw_action_client,
    now: tkw_instant,
    event: *mut tkw_action_event,
) -> tkw_result {
    run(|| unsafe {
        out_sized(event)?.set(
            object::get_mut(lender::own(client)?)?
                .0
                .poll_event(Instant::from_micros(now))
                .ok_or(TKW_EMPTY)?
                .into(),
        )
    })
}

/// Begins to leave. Go on polling until `TKW_ACTION_EVENT_CLOSED`, and drain the packets once more: the last
/// actions get up to two seconds to arrive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_leave(
    client: *mut tkw_action_client,
    now: tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        lender::client_mut(client)?.leave(Instant::from_micros(now));
        Ok(())
    })
}

/// When to poll again, if no packet comes first. It may be in the past.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_next_deadline(
    client: *const tkw_action_client,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        out(deadline)?.set(object::get(lender::own(client.cast_mut())?)?.0.next_deadline().as_micros())
    })
}

/// The `TKW_POLICY_*` that an action of this kind would use now, which is never combined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_policy(
    client: *const tkw_action_client,
    action_kind: u32,
    policy: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out(policy)?
            .set(lender::client(client)?.policy(kind_index(action_kind)?).ok_or(TKW_ERROR_NOT_FOUND)? as u32)
    })
}

/// This client's id; `TKW_EMPTY` while it is not connected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_id(client: *const tkw_action_client, id: *mut u32) -> tkw_result {
    run(|| unsafe { out(id)?.set(lender::client(client)?.id().ok_or(TKW_EMPTY)?.0.into()) })
}

/// The token with which a restarted client reconnects as this one; `TKW_EMPTY` until the server has accepted it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_resume_token(
    client: *const tkw_action_client,
    token: *mut tkw_resume_token,
) -> tkw_result {
    run(|| unsafe {
        out(token)?
            .set(tkw_resume_token { bytes: lender::client(client)?.resume_token().ok_or(TKW_EMPTY)?.0 })
    })
}

/// The code that the server's game gave, after `TKW_ACTION_CLOSED_TICKET`; otherwise `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_refusal_code(
    client: *const tkw_action_client,
    code: *mut u32,
) -> tkw_result {
    run(|| unsafe { out(code)?.set(lender::client(client)?.refusal_code().ok_or(TKW_EMPTY)?) })
}

/// How many of this client's actions the server has yet to decide on or to start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_unverified(
    client: *const tkw_action_client,
    count: *mut u32,
) -> tkw_result {
    run(|| unsafe { out(count)?.set(lender::client(client)?.unverified() as u32) })
}

/// What the server's clock reads when this machine's reads `now`: the time to put in PDUs, once connected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_server_time(
    client: *const tkw_action_client,
    now: tkw_instant,
    server_time: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        out(server_time)?.set(lender::client(client)?.server_time(Instant::from_micros(now)).as_micros())
    })
}

/// The measurements of the server's clock, and the ping.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_clock(
    client: *const tkw_action_client,
    stats: *mut tkw_clock_stats,
) -> tkw_result {
    run(|| unsafe { out_sized(stats)?.set(lender::client(client)?.clock().into()) })
}

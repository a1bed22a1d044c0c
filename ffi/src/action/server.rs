//! The server's side.

use tickwire::state_sync::action::Server;

use super::rules::read_list;
use super::server_config::with_config;
use super::*;

/// Validates and forwards the actions of many clients, and keeps their clocks, lists and status tables. On each pass of
/// your loop, with a monotonic clock:
///
/// 1. `tkw_action_server_handle_packet` for every packet;
/// 2. `_poll_event`, answering each request, and then `_poll_transmit`, each until `TKW_EMPTY`;
/// 3. sleep until a packet or `_next_deadline`.
pub struct tkw_action_server(pub(super) Server<'static>, pub(super) Decisions);

impl Object for tkw_action_server {
    const KIND: [u8; 4] = *b"ASRV";
}

/// The size of the block that `tkw_action_server_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_bytes(
    rules: *const tkw_action_rules,
    config: *const tkw_action_server_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        with_config(rules, config, |config| {
            out(bytes)?.set(object::bytes::<tkw_action_server>(config?.memory_bytes())?)
        })
    })
}

/// Makes a server with no clients. Its keys and challenges come from `entropy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_init(
    memory: *mut c_void,
    memory_bytes: u32,
    rules: *const tkw_action_rules,
    config: *const tkw_action_server_config,
    entropy: *const tkw_entropy,
    server: *mut *mut tkw_action_server,
) -> tkw_result {
    run(|| unsafe {
        let entropy = read_entropy(entropy)?;
        with_config(rules, config, |config| {
            let (block, tables) = Reservation::new(memory, memory_bytes, config?.memory_bytes(), server)?;
            block.fill(tkw_action_server(Server::new(config?, entropy, tables)?, Decisions::default()))
        })
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_finish(server: *mut tkw_action_server) -> tkw_result {
    run(|| unsafe { object::finish(lender::own(server)?) })
}

/// The next event for the game to handle, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_poll_event(
    server: *mut tkw_action_server,
    now: tkw_instant,
    event: *mut tkw_action_event,
) -> tkw_result {
    run(|| unsafe {
        out_sized(event)?.set(
            object::get_mut(lender::own(server)?)?
                .0
                .poll_event(Instant::from_micros(now))
                .ok_or(TKW_EMPTY)?
                .into(),
        )
    })
}

/// When to poll again, if no packet comes first. It may be in the past.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_next_deadline(
    server: *const tkw_action_server,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        out(deadline)?.set(object::get(lender::own(server.cast_mut())?)?.0.next_deadline().as_micros())
    })
}

/// The clients that have joined and not left, from index 0 until `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_client_at(
    server: *const tkw_action_server,
    index: u32,
    client: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out(client)?.set(lender::server(server)?.clients().nth(index as usize).ok_or(TKW_EMPTY)?.0.into())
    })
}

/// Where a client is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_address(
    server: *const tkw_action_server,
    client: u32,
    address: *mut tkw_address,
) -> tkw_result {
    run(|| unsafe {
        out(address)?
            .set(lender::server(server)?.address(client_id(client)).ok_or(TKW_ERROR_NOT_FOUND)?.into())
    })
}

/// The measurements of a client's clock, and its ping.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_clock(
    server: *const tkw_action_server,
    client: u32,
    stats: *mut tkw_clock_stats,
) -> tkw_result {
    run(|| unsafe {
        out_sized(stats)?
            .set(lender::server(server)?.clock(client_id(client)).ok_or(TKW_ERROR_NOT_FOUND)?.into())
    })
}

/// What a client's clock reads when the server's reads `now`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_client_time(
    server: *const tkw_action_server,
    client: u32,
    now: tkw_instant,
    client_time: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        let (client_time, clock) = (out(client_time)?, lender::server(server)?.clock(client_id(client)));
        let time = clock.and_then(|clock| clock.remote_time(Instant::from_micros(now)));
        client_time.set(time.ok_or(TKW_ERROR_NOT_FOUND)?.as_micros())
    })
}

/// Sets a client's entry in every status table. Set it when the client joins, and no peer sees the client
/// without it. For mutual kinds it should hold the client's address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_set_status(
    server: *mut tkw_action_server,
    client: u32,
    status: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(lender::server_mut(server)?.set_status(client_id(client), array(status, len)?)?) })
}

/// Puts `member` on the local or remote `list` of `owner`, or takes it off, and so chooses who receives its actions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_set_listed(
    server: *mut tkw_action_server,
    owner: u32,
    list: u32,
    member: u32,
    is_listed: tkw_bool,
) -> tkw_result {
    run(|| unsafe {
        Ok(lender::server_mut(server)?.set_listed(
            client_id(owner),
            read_list(list)?,
            client_id(member),
            is_listed != 0,
        )?)
    })
}

/// Whether `member` is on a `TKW_LIST_*` of `owner`, which also tells who should get its PDUs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_is_listed(
    server: *const tkw_action_server,
    owner: u32,
    list: u32,
    member: u32,
    is_listed: *mut tkw_bool,
) -> tkw_result {
    run(|| unsafe {
        out(is_listed)?.set(
            lender::server(server)?.is_listed(client_id(owner), read_list(list)?, client_id(member)).into(),
        )
    })
}

/// Ends a client's connection. `TKW_ACTION_EVENT_LEFT` follows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_kick(server: *mut tkw_action_server, client: u32) -> tkw_result {
    run(|| unsafe { Ok(lender::server_mut(server)?.kick(client_id(client))?) })
}

/// Tells every client that the server has stopped, so that none waits for its timeout. Send the packets afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_shut_down(server: *mut tkw_action_server) -> tkw_result {
    run(|| unsafe { lender::server_mut(server).map(|server| server.shut_down()) })
}

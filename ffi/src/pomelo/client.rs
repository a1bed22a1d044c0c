//! The client's end of a connection.

use tickwire::pomelo::{Catalog, Client, Hello};

use super::client_config::read_config;
use super::{tkw_pomelo_catalog, tkw_pomelo_client_config, tkw_pomelo_event, tkw_pomelo_traffic};
use crate::prelude::*;

/// A pomelo client, without the socket.
///
/// 1. Call `tkw_pomelo_client_poll_event` until `TKW_EMPTY`: at the start, with whatever bytes arrive, and at
///    `_next_deadline`.
/// 2. Open and close the transport as the events say, and report on it with `_handle_open` and `_handle_close`.
/// 3. Once connected, make requests. Each ends in one response or one failure.
/// 4. After any of these, send what `_poll_transmit` gives.
pub struct tkw_pomelo_client(pub(super) Client<'static>);

impl Object for tkw_pomelo_client {
    const KIND: [u8; 4] = *b"PCLI";
}

/// The size of the block that `tkw_pomelo_client_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_bytes(
    config: *const tkw_pomelo_client_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(config)?;
        config.check()?;
        out(bytes)?.set(object::bytes::<tkw_pomelo_client>(config.memory_bytes())?)
    })
}

/// Makes a client that is about to dial. `entropy` seeds the jitter of its retries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_init(
    memory: *mut c_void,
    memory_bytes: u32,
    config: *const tkw_pomelo_client_config,
    entropy: u64,
    client: *mut *mut tkw_pomelo_client,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(config)?;
        config.check()?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), client)?;
        block.fill(tkw_pomelo_client(Client::new(&config, entropy, tables)?))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_finish(client: *mut tkw_pomelo_client) -> tkw_result {
    run(|| unsafe { object::finish(client) })
}

/// Names a route that the game uses. Once any is named, the rest of a handshake is read and discarded. Call this while
/// no transport is open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_keep(
    client: *mut tkw_pomelo_client,
    route: *const c_char,
    route_len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(client)?.0.keep(utf8(route, route_len)?)?) })
}

/// Copies what `tkw_pomelo_catalog_save` wrote, so that the server need not send it again while its versions
/// hold. Call this after `_keep`, while no transport is open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_load(
    client: *mut tkw_pomelo_client,
    saved: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(client)?.0.load(Catalog::from_saved(array(saved, len)?)?)?) })
}

/// A read-only handle for the server's codes and schemas, which are empty while new ones arrive. It lasts as long as
/// the client, and a call on it counts as a call on the client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_catalog(
    client: *const tkw_pomelo_client,
    catalog: *mut *const tkw_pomelo_catalog,
) -> tkw_result {
    run(|| unsafe {
        object::get(client)?;
        out(catalog)?.set(client.cast())
    })
}

/// The transport is open: starts the handshake. A server may refuse a `client_type` or `version`. `user` is
/// JSON for its own code, such as a login token, or empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_handle_open(
    client: *mut tkw_pomelo_client,
    client_type: *const c_char,
    client_type_len: u32,
    version: *const c_char,
    version_len: u32,
    user: *const c_char,
    user_len: u32,
) -> tkw_result {
    run(|| unsafe {
        let mut hello = Hello::new(utf8(client_type, client_type_len)?, utf8(version, version_len)?);
        hello.user = utf8(user, user_len)?;
        Ok(object::get_mut(client)?.0.handle_open(&hello)?)
    })
}

/// The transport has closed, or failed to open. Poll its last bytes first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_handle_close(client: *mut tkw_pomelo_client) -> tkw_result {
    run(|| unsafe {
        object::get_mut(client)?.0.handle_close();
        Ok(())
    })
}

/// Ends the connection and stops retrying. What has not been transmitted is dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_close(client: *mut tkw_pomelo_client) -> tkw_result {
    run(|| unsafe {
        object::get_mut(client)?.0.close();
        Ok(())
    })
}

/// Dials at once if the client has closed, has given up, or is waiting to retry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_reconnect(client: *mut tkw_pomelo_client) -> tkw_result {
    run(|| unsafe {
        object::get_mut(client)?.0.reconnect();
        Ok(())
    })
}

/// Takes `used` bytes of `input`, which may be empty, until there is an event; call again with the rest. With
/// `TKW_EMPTY` it has taken them all, and nothing more is due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_poll_event(
    client: *mut tkw_pomelo_client,
    now: tkw_instant,
    input: *const u8,
    input_len: u32,
    used: *mut u32,
    event: *mut tkw_pomelo_event,
) -> tkw_result {
    run(|| unsafe {
        let (mut rest, used, event) = (array(input, input_len)?, out(used)?, out_sized(event)?);
        event.set(
            object::get_mut(client)?
                .0
                .poll_event(Instant::from_micros(now), &mut rest)
                .ok_or(TKW_EMPTY)?
                .into(),
        )?;
        used.set(input_len - rest.len() as u32)
    })
}

/// The next package to send, or `TKW_EMPTY`. Over WebSocket, each must be a binary message of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_poll_transmit(
    client: *mut tkw_pomelo_client,
    package: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out_bytes(package, len)?.set(object::get_mut(client)?.0.poll_transmit().ok_or(TKW_EMPTY)?)
    })
}

/// Queues a request, and gives its id. `body` must be protobuf if the route has a schema, and JSON if not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_request(
    client: *mut tkw_pomelo_client,
    now: tkw_instant,
    route: *const c_char,
    route_len: u32,
    body: *const u8,
    body_len: u32,
    id: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (route, body) = (utf8(route, route_len)?, array(body, body_len)?);
        out(id)?.set(object::get_mut(client)?.0.request(Instant::from_micros(now), route, body)?)
    })
}

/// Like `tkw_pomelo_client_request`, but converts `json` to protobuf if the route has a schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_request_json(
    client: *mut tkw_pomelo_client,
    now: tkw_instant,
    route: *const c_char,
    route_len: u32,
    json: *const c_char,
    json_len: u32,
    id: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (route, json) = (utf8(route, route_len)?, utf8(json, json_len)?);
        out(id)?.set(object::get_mut(client)?.0.request_json(Instant::from_micros(now), route, json)?)
    })
}

/// Queues a message that gets no response.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_notify(
    client: *mut tkw_pomelo_client,
    route: *const c_char,
    route_len: u32,
    body: *const u8,
    body_len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(client)?.0.notify(utf8(route, route_len)?, array(body, body_len)?)?) })
}

/// Like `tkw_pomelo_client_notify`, but converts `json` to protobuf if the route has a schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_notify_json(
    client: *mut tkw_pomelo_client,
    route: *const c_char,
    route_len: u32,
    json: *const c_char,
    json_len: u32,
) -> tkw_result {
    run(|| unsafe {
        Ok(object::get_mut(client)?.0.notify_json(utf8(route, route_len)?, utf8(json, json_len)?)?)
    })
}

/// Gives one request `timeout` from now, in place of the configured one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_set_timeout(
    client: *mut tkw_pomelo_client,
    now: tkw_instant,
    id: u32,
    timeout: tkw_duration,
) -> tkw_result {
    run(|| unsafe {
        Ok(object::get_mut(client)?.0.set_timeout(
            Instant::from_micros(now),
            id,
            Duration::from_micros(timeout),
        )?)
    })
}

/// When to poll even if no bytes come; `TKW_NEVER` once the client has given up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_next_deadline(
    client: *const tkw_pomelo_client,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(client)?.0.next_deadline().as_micros()) })
}

/// Whether requests can be made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_is_connected(
    client: *const tkw_pomelo_client,
    is_connected: *mut tkw_bool,
) -> tkw_result {
    run(|| unsafe { out(is_connected)?.set(object::get(client)?.0.is_connected().into()) })
}

/// The time that this connection's last heartbeat took to be answered, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_round_trip(
    client: *const tkw_pomelo_client,
    round_trip: *mut tkw_duration,
) -> tkw_result {
    run(|| unsafe { out(round_trip)?.set(object::get(client)?.0.round_trip().ok_or(TKW_EMPTY)?.as_micros()) })
}

/// Traffic counters, summed over all connections so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_traffic(
    client: *const tkw_pomelo_client,
    traffic: *mut tkw_pomelo_traffic,
) -> tkw_result {
    run(|| unsafe { out_sized(traffic)?.set(object::get(client)?.0.traffic().into()) })
}

//! The server's end of a connection.

use tickwire::pomelo::{Connection, ConnectionConfig};

use super::catalog::get;
use super::{read_code, tkw_pomelo_catalog, tkw_pomelo_event, tkw_pomelo_traffic};
use crate::prelude::*;

/// The server's end of one connection, without the socket. Call `tkw_pomelo_connection_poll_event` until
/// `TKW_EMPTY`, with whatever bytes arrive and at `_next_deadline`. After any call, send what
/// `_poll_transmit` gives. All connections can share one catalog; give a connection the same one each time.
pub struct tkw_pomelo_connection(Connection<'static>);

impl Object for tkw_pomelo_connection {
    const KIND: [u8; 4] = *b"PCON";
}

/// The settings of a `tkw_pomelo_connection`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_connection_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The largest hello or message that can be received. Default 64 KiB.
    pub receive_bytes: u32,
    /// Buffer space for packages that wait to be sent, the answer to the hello among them. Default 256 KiB.
    pub send_bytes: u32,
    /// The interval that the client is told; 0 for none. Some take only whole seconds. Default 3000.
    pub heartbeat_ms: u32,
    /// The maximum time between heartbeats. Default (0): two intervals, or 90 s of silence with none.
    pub heartbeat_timeout_ms: u32,
    /// The time from the start to the client's ack. Default 10000.
    pub handshake_timeout_ms: u32,
}

unsafe fn read_config(config: *const tkw_pomelo_connection_config) -> Result<ConnectionConfig> {
    let (from, mut config) = (unsafe { borrow_sized(config)? }, ConnectionConfig::new());
    config.receive_bytes = from.receive_bytes;
    config.send_bytes = from.send_bytes;
    config.heartbeat = millis(from.heartbeat_ms);
    config.heartbeat_timeout = millis(from.heartbeat_timeout_ms);
    config.handshake_timeout = millis(from.handshake_timeout_ms);
    Ok(config)
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_config_defaults(
    config: *mut tkw_pomelo_connection_config,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = ConnectionConfig::new();
        out_defaults(config, struct_size)?.set(tkw_pomelo_connection_config {
            struct_size,
            receive_bytes: defaults.receive_bytes,
            send_bytes: defaults.send_bytes,
            heartbeat_ms: to_millis(defaults.heartbeat),
            heartbeat_timeout_ms: to_millis(defaults.heartbeat_timeout),
            handshake_timeout_ms: to_millis(defaults.handshake_timeout),
        })
    })
}

/// Checks the settings. With `TKW_ERROR_CONFIG`, `why` names the one at fault. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_config_check(
    config: *const tkw_pomelo_connection_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_config(config)?.check(), why) })
}

/// The size of the block that `tkw_pomelo_connection_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_bytes(
    config: *const tkw_pomelo_connection_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(config)?;
        config.check()?;
        out(bytes)?.set(object::bytes::<tkw_pomelo_connection>(config.memory_bytes())?)
    })
}

/// Makes a connection that waits for a hello, for a transport that was accepted at `now`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_init(
    memory: *mut c_void,
    memory_bytes: u32,
    config: *const tkw_pomelo_connection_config,
    now: tkw_instant,
    connection: *mut *mut tkw_pomelo_connection,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(config)?;
        config.check()?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), connection)?;
        block.fill(tkw_pomelo_connection(Connection::new(&config, Instant::from_micros(now), tables)?))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_finish(connection: *mut tkw_pomelo_connection) -> tkw_result {
    run(|| unsafe { object::finish(connection) })
}

/// Like `tkw_pomelo_client_poll_event`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_poll_event(
    connection: *mut tkw_pomelo_connection,
    now: tkw_instant,
    catalog: *const tkw_pomelo_catalog,
    input: *const u8,
    input_len: u32,
    used: *mut u32,
    event: *mut tkw_pomelo_event,
) -> tkw_result {
    run(|| unsafe {
        let (mut rest, used, event) = (array(input, input_len)?, out(used)?, out_sized(event)?);
        let next =
            object::get_mut(connection)?.0.poll_event(Instant::from_micros(now), get(catalog)?, &mut rest);
        event.set(next.ok_or(TKW_EMPTY)?.into())?;
        used.set(input_len - rest.len() as u32)
    })
}

/// The next package to send, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_poll_transmit(
    connection: *mut tkw_pomelo_connection,
    package: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out_bytes(package, len)?.set(object::get_mut(connection)?.0.poll_transmit().ok_or(TKW_EMPTY)?)
    })
}

/// Answers the hello with what the client has not cached of `catalog`, and the JSON in `user` unless it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_accept(
    connection: *mut tkw_pomelo_connection,
    catalog: *const tkw_pomelo_catalog,
    user: *const c_char,
    user_len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(connection)?.0.accept(get(catalog)?, utf8(user, user_len)?)?) })
}

/// Answers the hello with a code other than 200, and closes. pomelo uses 500, and 501 for a client that is too old.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_refuse(
    connection: *mut tkw_pomelo_connection,
    code: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(connection)?.0.refuse(read_code(code)?)?) })
}

/// Queues the response to a request. `body` must be protobuf if its route has a schema for the server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_respond(
    connection: *mut tkw_pomelo_connection,
    id: u32,
    body: *const u8,
    body_len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(connection)?.0.respond(id, array(body, body_len)?)?) })
}

/// Queues a push, under the route's code if it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_push(
    connection: *mut tkw_pomelo_connection,
    catalog: *const tkw_pomelo_catalog,
    route: *const c_char,
    route_len: u32,
    body: *const u8,
    body_len: u32,
) -> tkw_result {
    run(|| unsafe {
        Ok(object::get_mut(connection)?.0.push(
            get(catalog)?,
            utf8(route, route_len)?,
            array(body, body_len)?,
        )?)
    })
}

/// Queues a kick behind what is waiting, and closes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_kick(
    connection: *mut tkw_pomelo_connection,
    reason: *const c_char,
    reason_len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(connection)?.0.kick(utf8(reason, reason_len)?)?) })
}

/// Closes without sending anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_close(connection: *mut tkw_pomelo_connection) -> tkw_result {
    run(|| unsafe {
        object::get_mut(connection)?.0.close();
        Ok(())
    })
}

/// When to poll even if no bytes come; `TKW_NEVER` once it has closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_next_deadline(
    connection: *const tkw_pomelo_connection,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(connection)?.0.next_deadline().as_micros()) })
}

/// Whether the handshake is done and the connection has not closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_is_connected(
    connection: *const tkw_pomelo_connection,
    is_connected: *mut tkw_bool,
) -> tkw_result {
    run(|| unsafe { out(is_connected)?.set(object::get(connection)?.0.is_connected().into()) })
}

/// Traffic counters so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_connection_traffic(
    connection: *const tkw_pomelo_connection,
    traffic: *mut tkw_pomelo_traffic,
) -> tkw_result {
    run(|| unsafe { out_sized(traffic)?.set(object::get(connection)?.0.traffic().into()) })
}

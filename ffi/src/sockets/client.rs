//! Frame sync on a socket.

use tickwire_host::client::Client;

use super::link::{read_link, tkw_link_profile};
use super::screen::{Screen, tkw_screen};
use crate::frame_sync::*;
use crate::prelude::*;

impl tkw_client {
    fn allocate(core: Client) -> *mut Self {
        object::allocate(Self { core, slot: RequestSlot::default(), is_updating: false })
    }
}

unsafe fn get_mut<'a>(client: *mut tkw_client) -> Result<&'a mut tkw_client> {
    let client = unsafe { object::get_mut(client)? };
    client.slot.close();
    Ok(client)
}

/// Starts to connect to a dedicated relay at `HOST:PORT`, `tcp://HOST:PORT` or `ws://HOST[:PORT][/PATH]`. `KEY@` before
/// the host pins the relay's key. Only the look-up of the name blocks; the relay's answer comes later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_connect(
    address: *const c_char,
    address_len: u32,
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    why: *mut tkw_text,
    client: *mut *mut tkw_client,
) -> tkw_result {
    run(|| unsafe {
        let (client, address) = (out(client)?, utf8(address, address_len)?);
        let core = explain(Client::connect(address, &read_config(room, session_config)?), why)?;
        client.set(tkw_client::allocate(core))
    })
}

/// Hosts a new room on UDP, and plays in it. `7777` takes players on this machine only, `0.0.0.0:7777` those
/// on any IPv4 network, and `[::]:7777` those on IPv6 too. The settings are those of `tkw_node_init`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_host(
    address: *const c_char,
    address_len: u32,
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    relay_config: *const tkw_relay_config,
    why: *mut tkw_text,
    client: *mut *mut tkw_client,
) -> tkw_result {
    run(|| unsafe {
        let (client, address) = (out(client)?, utf8(address, address_len)?);
        check_pointer(relay_config)?;
        let config = read_node_config(room, session_config, relay_config, why)?;
        client.set(tkw_client::allocate(explain(Client::host(address, &config), why)?))
    })
}

/// Like `tkw_client_connect`, but also for a room that a player hosts. If the host is lost, this client follows the new
/// host, or with a `relay_config` may become the host. The other players learn its address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_join(
    address: *const c_char,
    address_len: u32,
    room: *const tkw_room_config,
    session_config: *const tkw_session_config,
    relay_config: *const tkw_relay_config,
    why: *mut tkw_text,
    client: *mut *mut tkw_client,
) -> tkw_result {
    run(|| unsafe {
        let (client, address) = (out(client)?, utf8(address, address_len)?);
        let config = read_node_config(room, session_config, relay_config, why)?;
        client.set(tkw_client::allocate(explain(Client::join(address, &config), why)?))
    })
}

/// Closes the socket and frees the client. This does not notify the room: first call `tkw_session_leave`, and update
/// until the session's status is `TKW_STATUS_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_free(client: *mut tkw_client) -> tkw_result {
    run(|| unsafe { get_mut(client).and_then(|_| object::free(client)) })
}

/// Returns a borrowed handle to the session, as `tkw_node_session` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_session(
    client: *mut tkw_client,
    session: *mut *mut tkw_session,
) -> tkw_result {
    run(|| unsafe { object::get(client).and_then(|_| out(session)?.set(client.cast())) })
}

/// Returns a borrowed handle to the relay, as `tkw_node_relay` does; `TKW_EMPTY` unless this client hosts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_relay(client: *mut tkw_client, relay: *mut *mut tkw_relay) -> tkw_result {
    run(|| unsafe {
        let relay = out(relay)?;
        object::get(client)?.core.relay().ok_or(TKW_EMPTY)?;
        relay.set(client.cast())
    })
}

/// Returns the next request for the game. The first call reads the waiting packets; the last sends, and gives
/// `TKW_EMPTY`. That is `TKW_ERROR_CLOSED` once the session has closed for any reason but its own `tkw_session_leave`.
/// It never blocks. A host's room runs only in these calls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_update(client: *mut tkw_client, request: *mut tkw_request) -> tkw_result {
    run(|| unsafe {
        let request = out_sized(request)?;
        let tkw_client { core, is_updating, .. } = get_mut(client)?;
        if !core::mem::replace(is_updating, true) {
            core.advance();
        }
        let tkw_client { core, slot, .. } = get_mut(client)?;
        if let Some(next) = core.session_mut().poll_request() {
            return request.set(slot.publish(client, next));
        }
        let tkw_client { core, is_updating, .. } = get_mut(client)?;
        *is_updating = false;
        Err(Failure(if core.send().is_ok() { TKW_EMPTY } else { TKW_ERROR_CLOSED }))
    })
}

/// Sleeps until there is something to update, but not past `limit`, which is on its clock or `TKW_NEVER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_wait(client: *mut tkw_client, limit: tkw_instant) -> tkw_result {
    run(|| unsafe {
        get_mut(client)?.core.wait_until(Instant::from_micros(limit));
        Ok(())
    })
}

/// The time on its clock, for `tkw_session_blend` and `tkw_session_countdown`. It starts at 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_now(client: *const tkw_client, now: *mut tkw_instant) -> tkw_result {
    run(|| unsafe { out(now)?.set(object::get(client)?.core.now().as_micros()) })
}

/// Like `tkw_session_status_text`. If the relay never answered, it adds the address and the socket's last error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_status_text(
    client: *const tkw_client,
    text: *mut tkw_text,
) -> tkw_result {
    match unsafe { object::get(client) }.map(|client| client.core.status()) {
        Ok(Ok(_)) => unsafe { tkw_session_status_text(client.cast(), text) },
        Ok(Err(closed)) => run(|| unsafe { out(text)?.set(tkw_text::new(closed)) }),
        Err(failure) => failure.0,
    }
}

/// Where new players join, as `IP:PORT`: its own socket while it hosts, and otherwise its host's. `TKW_EMPTY` if it
/// stays with one relay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_address(client: *const tkw_client, address: *mut tkw_text) -> tkw_result {
    run(|| unsafe {
        let (address, client) = (out(address)?, &object::get(client)?.core);
        address.set(tkw_text::new(client.host_addr().or(client.local_addr()).ok_or(TKW_EMPTY)?))
    })
}

/// Adds simulated latency and loss to the real network, in each direction; null removes them. It applies to the packets
/// to and from the relay, and on a host to all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_impair(
    client: *mut tkw_client,
    link: *const tkw_link_profile,
) -> tkw_result {
    run(|| unsafe {
        get_mut(client)?.core.impair(read_link(link)?);
        Ok(())
    })
}

/// Sets a callback, `screen`, that decides on each new client whenever this client hosts. Set it on every player, since
/// any of them may become the host. The library keeps `user`. With null, everyone who has the room's key or a token
/// comes in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_client_screen(
    client: *mut tkw_client,
    screen: tkw_screen,
    user: *mut c_void,
) -> tkw_result {
    run(|| unsafe {
        let screen = Screen { decide: screen, user };
        get_mut(client)?.core.screen(move |applicant| screen.ask(&applicant.into(), 0));
        Ok(())
    })
}

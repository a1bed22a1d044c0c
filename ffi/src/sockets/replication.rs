//! Replication on a socket.

use tickwire_host::replication::{Client, Server};

use super::link::{read_link, tkw_link_profile};
use super::screen::{Screen, tkw_screen};
use crate::action::{Role, tkw_replication_client, tkw_replication_server, tkw_replication_socket};
use crate::prelude::*;
use crate::replication::*;

impl Role {
    unsafe fn publish(self, socket: *mut *mut tkw_replication_socket) -> Result {
        unsafe { out(socket)? }.set(object::allocate(tkw_replication_socket(self)))
    }
}

/// The same call on whichever there is.
macro_rules! either {
    ($socket:expr, $it:ident => $call:expr) => {
        match &mut object::get_mut($socket)?.0 {
            Role::Client($it) => $call,
            Role::Server($it) => $call,
        }
    };
}

/// Starts to connect to a server at `HOST:PORT`, or `KEY@HOST:PORT` to pin its key. Only the look-up of the name
/// blocks; the server's answer comes as an event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_connect(
    address: *const c_char,
    address_len: u32,
    rules: *const tkw_replication_rules,
    client_config: *const tkw_replication_client_config,
    why: *mut tkw_text,
    socket: *mut *mut tkw_replication_socket,
) -> tkw_result {
    run(|| unsafe {
        let (address, ()) = (utf8(address, address_len)?, check_pointer(socket)?);
        with_client_config(rules, client_config, |config| {
            Role::Client(explain(Client::connect(address, explain(config, why)?), why)?).publish(socket)
        })
    })
}

/// Makes a server on `PORT`, which is for this machine only, or on `IP:PORT`. With a `client_config`, a client in this
/// process plays on it; with null it is a dedicated server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_host(
    address: *const c_char,
    address_len: u32,
    rules: *const tkw_replication_rules,
    server_config: *const tkw_replication_server_config,
    client_config: *const tkw_replication_client_config,
    why: *mut tkw_text,
    socket: *mut *mut tkw_replication_socket,
) -> tkw_result {
    run(|| unsafe {
        let (address, ()) = (utf8(address, address_len)?, check_pointer(socket)?);
        with_server_config(rules, server_config, |config| {
            let bind = || explain(Server::bind(address, explain(config, why)?), why);
            if client_config.is_null() {
                return Role::Server(bind()?).publish(socket);
            }
            with_client_config(rules, client_config, |config| {
                Role::Client(explain(Client::host(bind()?, explain(config, why)?), why)?).publish(socket)
            })
        })
    })
}

/// Closes the socket and frees it all. This notifies nobody: see `tkw_replication_socket_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_free(socket: *mut tkw_replication_socket) -> tkw_result {
    run(|| unsafe { object::free(socket) })
}

/// Returns a borrowed handle to the client, for everything except packets and `_finish`; `TKW_EMPTY` on a dedicated
/// server. The handle lasts as long as the socket, and a call on it counts as a call on the socket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_client(
    socket: *mut tkw_replication_socket,
    client: *mut *mut tkw_replication_client,
) -> tkw_result {
    run(|| unsafe {
        let client = out(client)?;
        object::get(socket)?.client().ok_or(TKW_EMPTY)?;
        client.set(socket.cast())
    })
}

/// Returns a borrowed handle to the server in the same way; `TKW_EMPTY` unless it hosts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_server(
    socket: *mut tkw_replication_socket,
    server: *mut *mut tkw_replication_server,
) -> tkw_result {
    run(|| unsafe {
        let server = out(server)?;
        object::get(socket)?.server().ok_or(TKW_EMPTY)?;
        server.set(socket.cast())
    })
}

/// Its server's address as `KEY@IP:PORT`; `TKW_EMPTY` unless it hosts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_address(
    socket: *const tkw_replication_socket,
    address: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe {
        out(address)?.set(tkw_text::new(object::get(socket)?.server().ok_or(TKW_EMPTY)?.address()))
    })
}

/// Reads the waiting packets, and gives the time on its clock. It never blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_receive(
    socket: *mut tkw_replication_socket,
    now: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(now)?.set(either!(socket, it => it.receive()).as_micros()) })
}

/// Sends what is due. It never blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_send(socket: *mut tkw_replication_socket) -> tkw_result {
    run(|| unsafe {
        either!(socket, it => it.send());
        Ok(())
    })
}

/// Sends, and sleeps until there is something to do, but not past `limit`, which is on its clock or `TKW_NEVER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_wait(
    socket: *mut tkw_replication_socket,
    limit: tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        either!(socket, it => it.wait_until(Instant::from_micros(limit)));
        Ok(())
    })
}

/// Its client leaves, and its server tells everyone that it stops. It blocks until that is sent, for 3 s at most.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_leave(socket: *mut tkw_replication_socket) -> tkw_result {
    run(|| {
        match &mut unsafe { object::get_mut(socket)? }.0 {
            Role::Client(client) => client.leave(),
            Role::Server(server) => server.close(),
        }
        Ok(())
    })
}

/// Like `tkw_client_impair`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_impair(
    socket: *mut tkw_replication_socket,
    link: *const tkw_link_profile,
) -> tkw_result {
    run(|| unsafe {
        either!(socket, it => it.impair(read_link(link)?));
        Ok(())
    })
}

/// Like `tkw_client_screen`, for a socket that hosts; otherwise `TKW_ERROR_NOT_ALLOWED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_socket_screen(
    socket: *mut tkw_replication_socket,
    screen: tkw_screen,
    user: *mut c_void,
) -> tkw_result {
    run(|| {
        let screen = Screen { decide: screen, user };
        let server = unsafe { object::get_mut(socket)? }.server_mut().ok_or(TKW_ERROR_NOT_ALLOWED)?;
        server.screen(move |client, applicant| screen.ask(&applicant.into(), client.0.into()));
        Ok(())
    })
}

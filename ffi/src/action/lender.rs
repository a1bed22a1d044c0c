//! The handle of a replication client or server also serves as that of its action client or server.

use tickwire::state_sync::action::{Client, Server};
use tickwire::state_sync::replication;

#[cfg(has_sockets)]
use super::socket::tkw_replication_socket;
use super::{tkw_action_client, tkw_action_server};
use crate::net::Decisions;
use crate::prelude::*;

/// One player's view of a `tkw_replication_server`'s objects. On each pass of your loop, with a monotonic clock:
///
/// 1. `tkw_replication_client_handle_packet` for every packet, then `_poll_event` until `TKW_EMPTY`;
/// 2. `_set_motion` and `_spawn` for what the player does;
/// 3. `_poll_transmit` until `TKW_EMPTY`, and draw each `_next_object`.
pub struct tkw_replication_client(pub(crate) replication::Client<'static>);

impl Object for tkw_replication_client {
    const KIND: [u8; 4] = *b"RCLI";
}

/// Keeps a game's objects, and each `tkw_replication_client` up to date with those that it can see. On each pass of
/// your loop, with a monotonic clock:
///
/// 1. `tkw_replication_server_handle_packet` for every packet, then `_poll_event` until `TKW_EMPTY`;
/// 2. spawn, move and despawn the server's own objects;
/// 3. `_poll_transmit` until `TKW_EMPTY`, and sleep until a packet or `_next_deadline`.
pub struct tkw_replication_server(pub(crate) replication::Server<'static>, pub(crate) Decisions);

impl Object for tkw_replication_server {
    const KIND: [u8; 4] = *b"RSRV";
}

/// A replication client or server, which is its handle's own or a socket's.
pub(crate) trait Replication: Object {
    type Core;

    unsafe fn get<'a>(handle: *const Self) -> Result<&'a Self::Core>;
    unsafe fn get_mut<'a>(handle: *mut Self) -> Result<&'a mut Self::Core>;

    /// For packets and `_finish`, which a socket does itself.
    unsafe fn own(handle: *mut Self) -> Result<*mut Self> {
        let is_lent = unsafe { object::get(handle).is_err() && Self::get(handle).is_ok() };
        require(!is_lent, TKW_ERROR_LENT).map(|()| handle)
    }
}

impl Replication for tkw_replication_client {
    type Core = replication::Client<'static>;

    unsafe fn get<'a>(handle: *const Self) -> Result<&'a Self::Core> {
        #[cfg(has_sockets)]
        if let Ok(socket) = unsafe { object::get(handle.cast::<tkw_replication_socket>()) } {
            return Ok(socket.client().ok_or(TKW_ERROR_HANDLE)?);
        }
        Ok(&unsafe { object::get(handle)? }.0)
    }

    unsafe fn get_mut<'a>(handle: *mut Self) -> Result<&'a mut Self::Core> {
        #[cfg(has_sockets)]
        if let Ok(socket) = unsafe { object::get_mut(handle.cast::<tkw_replication_socket>()) } {
            return Ok(socket.client_mut().ok_or(TKW_ERROR_HANDLE)?);
        }
        Ok(&mut unsafe { object::get_mut(handle)? }.0)
    }
}

impl Replication for tkw_replication_server {
    type Core = replication::Server<'static>;

    unsafe fn get<'a>(handle: *const Self) -> Result<&'a Self::Core> {
        #[cfg(has_sockets)]
        if let Ok(socket) = unsafe { object::get(handle.cast::<tkw_replication_socket>()) } {
            return Ok(socket.server().ok_or(TKW_ERROR_HANDLE)?);
        }
        Ok(&unsafe { object::get(handle)? }.0)
    }

    unsafe fn get_mut<'a>(handle: *mut Self) -> Result<&'a mut Self::Core> {
        #[cfg(has_sockets)]
        if let Ok(socket) = unsafe { object::get_mut(handle.cast::<tkw_replication_socket>()) } {
            return Ok(socket.server_mut().ok_or(TKW_ERROR_HANDLE)?);
        }
        Ok(&mut unsafe { object::get_mut(handle)? }.0)
    }
}

/// An action client or server, and what may lend one.
pub(super) trait Lent {
    type Lender: Replication;
}

impl Lent for tkw_action_client {
    type Lender = tkw_replication_client;
}

impl Lent for tkw_action_server {
    type Lender = tkw_replication_server;
}

/// A build without replication has no lenders, and so no code to look for one.
unsafe fn lender<T: Lent>(handle: *const T) -> Option<*mut T::Lender> {
    let lender = handle.cast::<T::Lender>();
    (cfg!(feature = "replication") && unsafe { Replication::get(lender) }.is_ok())
        .then_some(lender.cast_mut())
}

/// For packets, events, the deadline and `_finish`, which must go through the lender.
pub(super) unsafe fn own<T: Lent>(handle: *mut T) -> Result<*mut T> {
    require(unsafe { lender(handle) }.is_none(), TKW_ERROR_LENT).map(|()| handle)
}

pub(super) unsafe fn client<'a>(handle: *const tkw_action_client) -> Result<&'a Client<'static>> {
    match unsafe { lender(handle) } {
        Some(lender) => Ok(unsafe { Replication::get(lender)? }.actions()),
        None => Ok(&unsafe { object::get(handle)? }.0),
    }
}

pub(super) unsafe fn client_mut<'a>(handle: *mut tkw_action_client) -> Result<&'a mut Client<'static>> {
    match unsafe { lender(handle) } {
        Some(lender) => Ok(unsafe { Replication::get_mut(lender)? }.actions_mut()),
        None => Ok(&mut unsafe { object::get_mut(handle)? }.0),
    }
}

pub(super) unsafe fn server<'a>(handle: *const tkw_action_server) -> Result<&'a Server<'static>> {
    match unsafe { lender(handle) } {
        Some(lender) => Ok(unsafe { Replication::get(lender)? }.actions()),
        None => Ok(&unsafe { object::get(handle)? }.0),
    }
}

pub(super) unsafe fn server_mut<'a>(handle: *mut tkw_action_server) -> Result<&'a mut Server<'static>> {
    match unsafe { lender(handle) } {
        Some(lender) => Ok(unsafe { Replication::get_mut(lender)? }.actions_mut()),
        None => Ok(&mut unsafe { object::get_mut(handle)? }.0),
    }
}

pub(super) unsafe fn decisions<'a>(handle: *mut tkw_action_server) -> Result<&'a mut Decisions> {
    match unsafe { lender(handle) } {
        Some(lender) => Ok(&mut unsafe { object::get_mut(Replication::own(lender)?)? }.1),
        None => Ok(&mut unsafe { object::get_mut(handle)? }.1),
    }
}

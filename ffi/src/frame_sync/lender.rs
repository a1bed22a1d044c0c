//! The handle of a node, a station or a client also serves as that of its session and of its relay.

use tickwire::frame_sync::{Node, Relay, RelayEvent, Session};

use super::request::RequestSlot;
use super::{tkw_node, tkw_station};
use crate::prelude::*;

/// What holds a session, and a relay while it hosts.
pub(super) trait Lender {
    fn session(&self) -> &Session<'static>;
    fn session_mut(&mut self) -> &mut Session<'static>;
    fn relay(&self) -> Option<&Relay<'static>>;
    fn relay_mut(&mut self) -> Option<&mut Relay<'static>>;

    fn poll_relay_event(&mut self) -> Option<RelayEvent> {
        self.relay_mut()?.poll_event()
    }
}

impl Lender for Node<'static> {
    fn session(&self) -> &Session<'static> {
        self.session()
    }

    fn session_mut(&mut self) -> &mut Session<'static> {
        self.session_mut()
    }

    fn relay(&self) -> Option<&Relay<'static>> {
        self.relay()
    }

    fn relay_mut(&mut self) -> Option<&mut Relay<'static>> {
        self.relay_mut()
    }
}

#[cfg(has_sockets)]
impl Lender for tickwire_host::client::Client {
    fn session(&self) -> &Session<'static> {
        self.session()
    }

    fn session_mut(&mut self) -> &mut Session<'static> {
        self.session_mut()
    }

    fn relay(&self) -> Option<&Relay<'static>> {
        self.relay()
    }

    fn relay_mut(&mut self) -> Option<&mut Relay<'static>> {
        self.relay_mut()
    }

    fn poll_relay_event(&mut self) -> Option<RelayEvent> {
        self.poll_relay_event()
    }
}

/// What a call that changes a session or a relay needs. Any open request has been closed.
pub(super) struct Parts<'a, T: ?Sized> {
    pub core: &'a mut T,
    pub slot: &'a mut RequestSlot,
}

impl<'a, T: ?Sized> Parts<'a, T> {
    pub(super) fn new(core: &'a mut T, slot: &'a mut RequestSlot) -> Self {
        slot.close();
        Self { core, slot }
    }
}

/// The size of the largest lender, without its tables.
pub(super) fn max_bytes() -> usize {
    let bytes = object::header_bytes::<tkw_node>().max(object::header_bytes::<tkw_station>());
    #[cfg(has_sockets)]
    let bytes = bytes.max(object::header_bytes::<super::client::tkw_client>());
    bytes
}

/// What lent `handle`, and its request. A build without migration has no lenders, and so no code to look for one.
pub(super) unsafe fn get<'a, T>(handle: *const T) -> Option<(&'a dyn Lender, &'a RequestSlot)> {
    #[cfg(has_sockets)]
    if let Ok(super::client::tkw_client { core, slot, .. }) = unsafe { object::get(handle.cast()) } {
        return Some((core, slot));
    }
    if !cfg!(feature = "migration") {
        None
    } else if let Ok(tkw_node { core, slot, .. }) = unsafe { object::get(handle.cast()) } {
        Some((core, slot))
    } else {
        let tkw_station { core, slot } = unsafe { object::get(handle.cast()).ok()? };
        Some((core.node(), slot))
    }
}

pub(super) unsafe fn get_mut<'a, T>(handle: *mut T) -> Option<Parts<'a, dyn Lender>> {
    #[cfg(has_sockets)]
    if let Ok(super::client::tkw_client { core, slot, .. }) = unsafe { object::get_mut(handle.cast()) } {
        return Some(Parts::new(core, slot));
    }
    if !cfg!(feature = "migration") {
        None
    } else if let Ok(tkw_node { core, slot, .. }) = unsafe { object::get_mut(handle.cast()) } {
        Some(Parts::new(core, slot))
    } else {
        let tkw_station { core, slot } = unsafe { object::get_mut(handle.cast()).ok()? };
        Some(Parts::new(core.node_mut(), slot))
    }
}

/// For packets, the time and `_finish`, which must go through the lender.
pub(super) unsafe fn refuse<T>(handle: *const T) -> Result {
    require(unsafe { get(handle) }.is_none(), TKW_ERROR_LENT)
}

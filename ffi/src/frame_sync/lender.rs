//! The handle of a node or a station also serves as that of its session and of its relay.

use tickwire::frame_sync::Node;

use super::request::RequestSlot;
use super::{tkw_node, tkw_station};
use crate::prelude::*;

/// What a call that changes a session or a relay needs. Any open request has been closed.
pub(super) struct Parts<'a, T> {
    pub core: &'a mut T,
    pub slot: &'a mut RequestSlot,
}

impl<'a, T> Parts<'a, T> {
    pub(super) fn new(core: &'a mut T, slot: &'a mut RequestSlot) -> Self {
        slot.close();
        Self { core, slot }
    }
}

/// The node that lent `handle`, and its request. A build without migration has none, and so no code to look for one.
pub(super) unsafe fn view<'a, T>(handle: *const T) -> Option<(&'a Node<'static>, &'a RequestSlot)> {
    if !cfg!(feature = "migration") {
        None
    } else if let Ok(tkw_node { core, slot, .. }) = unsafe { object::get(handle.cast()) } {
        Some((core, slot))
    } else {
        let tkw_station { core, slot } = unsafe { object::get(handle.cast()).ok()? };
        Some((core.node(), slot))
    }
}

pub(super) unsafe fn change<'a, T>(handle: *mut T) -> Option<Parts<'a, Node<'static>>> {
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
pub(super) unsafe fn refuse<T>(handle: *const T) -> Outcome {
    require(unsafe { view(handle) }.is_none(), TKW_ERROR_LENT)
}

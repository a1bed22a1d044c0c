//! A client's status table.

use tickwire::state_sync::action::Peer;

use super::{client_id, lender, tkw_action_client};
use crate::prelude::*;

/// An entry of a client's status table.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_action_peer {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The client that this entry describes.
    pub id: u32,
    /// How far its clock is ahead of the server's, in microseconds.
    pub clock_offset: i64,
    /// Whether it is on this client's local list.
    pub is_local: tkw_bool,
    /// Whether it is on this client's remote list.
    pub is_remote: tkw_bool,
    /// Whether no direct path to it is known to work, so that mutual actions go through the server.
    pub is_detoured: tkw_bool,
    /// The length of `status`.
    pub status_len: u32,
    /// The game's bytes, from `tkw_action_server_set_status`.
    pub status: [u8; 256],
}

impl From<Peer<'_>> for tkw_action_peer {
    fn from(peer: Peer<'_>) -> Self {
        Self {
            struct_size: size::<Self>(),
            id: peer.id.0.into(),
            clock_offset: peer.clock_offset,
            is_local: peer.is_local.into(),
            is_remote: peer.is_remote.into(),
            is_detoured: peer.is_detoured.into(),
            status_len: peer.status.len() as u32,
            status: padded(peer.status),
        }
    }
}

/// The entry for a client's number, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_peer(
    client: *const tkw_action_client,
    id: u32,
    peer: *mut tkw_action_peer,
) -> tkw_result {
    run(|| unsafe {
        out_sized(peer)?.set(lender::client(client)?.peer(client_id(id)).ok_or(TKW_EMPTY)?.into())
    })
}

/// The entries, this client's included, from index 0 until `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_peer_at(
    client: *const tkw_action_client,
    index: u32,
    peer: *mut tkw_action_peer,
) -> tkw_result {
    run(|| unsafe {
        out_sized(peer)?.set(lender::client(client)?.peers().nth(index as usize).ok_or(TKW_EMPTY)?.into())
    })
}

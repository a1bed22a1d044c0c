//! The object behind the functions in `sockets`. It is here because it lends a session.

use tickwire_host::client::Client;

use super::request::RequestSlot;
use crate::prelude::*;

/// A session with a socket, a clock and random numbers around it. On each pass of the game loop:
///
/// 1. `tkw_session_set_input`, on the session from `tkw_client_session`;
/// 2. `tkw_client_update`, serving each request, for as long as it gives `TKW_OK`;
/// 3. draw, or `tkw_client_wait`.
pub struct tkw_client {
    pub(crate) core: Client,
    pub(crate) slot: RequestSlot,
    /// Whether the game is in the middle of an update's requests.
    pub(crate) is_updating: bool,
}

impl Object for tkw_client {
    const KIND: [u8; 4] = *b"CLNT";
}

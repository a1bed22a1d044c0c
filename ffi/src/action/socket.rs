//! The object behind the functions in `sockets`. It is here because it lends an action client and server.

use tickwire_host::replication::{Client, Server};

use crate::prelude::*;

/// A replication client, a server or both, with a UDP socket, a clock and random numbers around them. On each pass of
/// your loop:
///
/// 1. `tkw_replication_socket_receive`, which gives the time for the other calls;
/// 2. drain the events of its server and its client, and play;
/// 3. `tkw_replication_socket_wait`, or `_send` and draw.
pub struct tkw_replication_socket(pub(crate) Role);

#[allow(clippy::large_enum_variant, reason = "they differ by a tenth")]
pub(crate) enum Role {
    /// One that hosts has its server inside.
    Client(Client),
    Server(Server),
}

impl Object for tkw_replication_socket {
    const KIND: [u8; 4] = *b"RSCK";
}

impl tkw_replication_socket {
    pub(crate) fn client(&self) -> Option<&Client> {
        if let Role::Client(client) = &self.0 { Some(client) } else { None }
    }

    pub(crate) fn client_mut(&mut self) -> Option<&mut Client> {
        if let Role::Client(client) = &mut self.0 { Some(client) } else { None }
    }

    pub(crate) fn server(&self) -> Option<&Server> {
        match &self.0 {
            Role::Client(client) => client.server(),
            Role::Server(server) => Some(server),
        }
    }

    pub(crate) fn server_mut(&mut self) -> Option<&mut Server> {
        match &mut self.0 {
            Role::Client(client) => client.server_mut(),
            Role::Server(server) => Some(server),
        }
    }
}

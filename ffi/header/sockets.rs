//! What cbindgen reads for `tickwire_sockets.h`.

#[path = "../src/frame_sync/client.rs"]
mod client;
#[path = "../src/action/socket.rs"]
mod socket;
#[path = "../src/sockets/mod.rs"]
mod sockets;

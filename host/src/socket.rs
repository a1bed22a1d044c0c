//! Socket options that make TCP and UDP behave alike on every system.

use std::io;
use std::net::SocketAddr;

use socket2::{Domain, Socket, Type};

/// A socket that does not block. On `[::]` it takes IPv4 too, which Windows and the BSDs do only when asked.
pub fn bind(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    socket.set_nonblocking(true)?;
    if address.is_ipv6()
        && let Err(error) = socket.set_only_v6(false)
    {
        log::debug!("{address} takes IPv6 only: {error}");
    }
    // A restart need not wait for old connections. On Windows the option would share a port that is in use.
    if kind == Type::STREAM && !cfg!(windows) {
        socket.set_reuse_address(true)?;
    }
    socket.bind(&address.into())?;
    Ok(socket)
}

/// Asks for buffers of `bytes` each way. Linux grants what it may; macOS and the BSDs refuse, so they are asked for less.
pub fn size_buffers(socket: &Socket, bytes: usize) {
    for set in [Socket::set_recv_buffer_size, Socket::set_send_buffer_size] {
        if !(0..6).any(|halvings| set(socket, bytes >> halvings).is_ok()) {
            log::debug!("a socket keeps its usual buffer");
        }
    }
}

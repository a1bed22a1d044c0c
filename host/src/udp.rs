//! A UDP socket that never blocks, and behaves alike on every system.
//!
//! ```
//! use tickwire_host::udp::UdpSocket;
//!
//! let mut server = UdpSocket::bind("127.0.0.1:0".parse()?)?;
//! let address = server.local_addr()?;
//! let client = UdpSocket::bind_for(address)?;
//! client.send_to(b"ping", address)?;
//! // On each pass of your loop:
//! while let Some((packet, from)) = server.recv_from()? {
//!     assert_eq!((&*packet, from), (&b"ping"[..], client.local_addr()?));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(missing_docs)]

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use socket2::Type;

use crate::socket;

/// Holds any datagram. Windows reports an error for one that does not fit, and other systems cut it short.
const BUFFER_BYTES: usize = 1 << 16;
/// Holds a tick's packets of a thousand rooms. The system may grant less.
const SERVER_BUFFER_BYTES: usize = 4 << 20;
/// The most transient errors that one call reads past, in case one of them lasts.
const MAX_TRANSIENT_ERRORS: usize = 1024;
/// How Windows tells a UDP socket that an earlier packet's time to live ran out.
const WSAENETRESET: i32 = 10052;

/// A non-blocking UDP socket with its own receive buffer. No datagram and no unreachable peer makes a read fail.
pub struct UdpSocket {
    pub(crate) inner: mio::net::UdpSocket,
    buffer: Box<[u8]>,
}

impl UdpSocket {
    /// Listens on `address`. On `[::]` it takes IPv4 too.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        socket::bind(address, Type::DGRAM).map(Self::new)
    }

    /// Binds a free port from which `peer` can be reached: on loopback if that is enough, or else on every interface.
    pub fn bind_for(peer: SocketAddr) -> io::Result<Self> {
        let local = match peer.ip() {
            ip if ip.is_loopback() => loopback(peer),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Self::bind((local, 0).into())
    }

    /// Like [`bind`](Self::bind), with system buffers for many clients.
    pub(crate) fn bind_server(address: SocketAddr) -> io::Result<Self> {
        let socket = socket::bind(address, Type::DGRAM)?;
        socket::size_buffers(&socket, SERVER_BUFFER_BYTES);
        Ok(Self::new(socket))
    }

    fn new(socket: socket2::Socket) -> Self {
        Self { inner: mio::net::UdpSocket::from_std(socket.into()), buffer: vec![0; BUFFER_BYTES].into() }
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.inner.local_addr()
    }

    /// Sends one datagram. After an error that datagram is lost, and the socket can still be used.
    pub fn send_to(&self, packet: &[u8], to: SocketAddr) -> io::Result<()> {
        self.inner.send_to(packet, to).map(drop)
    }

    /// The next datagram and its sender, or `None` if none is waiting. It may be decrypted in place.
    ///
    /// An error is the local system's, such as a network that is down. The socket can still be used later.
    pub fn recv_from(&mut self) -> io::Result<Option<(&mut [u8], SocketAddr)>> {
        let received = self.read(|error| log::trace!("a packet was lost: {error}"))?;
        Ok(received.map(|(len, from)| (&mut self.buffer[..len], from)))
    }

    /// Like [`recv_from`](Self::recv_from), but gives a length for [`packet`](Self::packet), and reports the errors
    /// that it reads past.
    pub(crate) fn read(
        &mut self,
        mut on_transient: impl FnMut(io::Error),
    ) -> io::Result<Option<(usize, SocketAddr)>> {
        let mut skipped = 0;
        loop {
            match self.inner.recv_from(&mut self.buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(error) if is_transient(&error) && skipped < MAX_TRANSIENT_ERRORS => on_transient(error),
                result => return result.map(Some),
            }
            skipped += 1;
        }
    }

    pub(crate) fn packet(&self, len: usize) -> &[u8] {
        &self.buffer[..len]
    }
}

impl fmt::Debug for UdpSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

/// Looks up a server's `HOST:PORT`, which may block. `0.0.0.0` and `[::]` stand for this machine.
///
/// It prefers IPv4, since `localhost` names both kinds and a server usually listens on that one.
///
/// # Errors
///
/// [`InvalidInput`](ErrorKind::InvalidInput) if the address has another form. Any other kind if the host is unknown.
pub fn resolve(address: &str) -> io::Result<SocketAddr> {
    if !address
        .rsplit_once(':')
        .is_some_and(|(host, port)| !host.is_empty() && matches!(port.parse(), Ok(1u16..)))
    {
        let cause = "the address must be HOST:PORT, with a port from 1 to 65535";
        return Err(io::Error::new(ErrorKind::InvalidInput, cause));
    }
    let found = address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    let mut server = found.ok_or_else(|| io::Error::new(ErrorKind::NotFound, "the host has no address"))?;
    // A server may print 0.0.0.0 as its address. Linux and macOS take that for this machine, and Windows refuses it.
    if server.ip().is_unspecified() {
        server.set_ip(loopback(server));
    }
    Ok(server)
}

fn loopback(family: SocketAddr) -> IpAddr {
    if family.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() }
}

/// Whether a failed read tells of an earlier packet's fate, so that the next read may succeed.
pub(crate) fn is_transient(error: &io::Error) -> bool {
    use ErrorKind::{ConnectionRefused, ConnectionReset, HostUnreachable, Interrupted, NetworkUnreachable};
    matches!(
        error.kind(),
        ConnectionRefused | ConnectionReset | HostUnreachable | Interrupted | NetworkUnreachable
    ) || (cfg!(windows) && error.raw_os_error() == Some(WSAENETRESET))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, Instant};

    #[test]
    fn a_datagram_above_any_packet_size_is_read_whole() {
        let mut server = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let address = server.local_addr().unwrap();
        let (client, start) = (UdpSocket::bind_for(address).unwrap(), Instant::now());
        assert!(client.local_addr().unwrap().ip().is_loopback());
        assert_eq!(server.recv_from().unwrap(), None);
        // About the most that macOS sends.
        client.send_to(&[7; 9000], address).unwrap();
        loop {
            assert!(start.elapsed() < Duration::from_secs(60));
            if let Some((packet, from)) = server.recv_from().unwrap() {
                break assert_eq!((&*packet, from), (&[7; 9000][..], client.local_addr().unwrap()));
            }
        }
    }

    #[test]
    fn a_wildcard_address_is_this_machine_and_a_port_is_needed() {
        assert_eq!(resolve("0.0.0.0:7").unwrap().to_string(), "127.0.0.1:7");
        assert_eq!(resolve("[::]:7").unwrap().to_string(), "[::1]:7");
        for address in ["127.0.0.1", "127.0.0.1:0", ":7"] {
            assert_eq!(resolve(address).unwrap_err().kind(), ErrorKind::InvalidInput);
        }
    }
}

//! Many datagrams in one system call, where the system has such calls.

use std::net::SocketAddr;
use std::ops::Range;

pub(super) use self::system::receive;
use crate::udp::UdpSocket;

/// The most datagrams in one call.
const DATAGRAMS: usize = 32;
/// Longer than any packet, so a datagram that is cut to this is still refused.
const DATAGRAM_BYTES: usize = 2048;
/// The buffer that [`receive`] needs.
pub(super) const RECEIVE_BYTES: usize = DATAGRAMS * DATAGRAM_BYTES;

/// Datagrams that wait to be sent together.
#[derive(Debug, Default)]
pub(super) struct Queue {
    bytes: Vec<u8>,
    datagrams: Vec<(SocketAddr, Range<usize>)>,
}

impl Queue {
    pub fn push(&mut self, socket: &UdpSocket, to: SocketAddr, packet: &[u8]) {
        self.datagrams.push((to, self.bytes.len()..self.bytes.len() + packet.len()));
        self.bytes.extend_from_slice(packet);
        if self.datagrams.len() == DATAGRAMS {
            self.flush(socket);
        }
    }

    /// A packet that cannot be sent is lost like any other: one client's path must not stop the rest.
    pub fn flush(&mut self, socket: &UdpSocket) {
        let mut rest = &self.datagrams[..];
        while let [(to, _), ..] = rest {
            let sent = system::send(socket, rest, &self.bytes);
            rest = &rest
                [sent.inspect_err(|error| log::debug!("a packet to {to} was lost: {error}")).unwrap_or(1)..];
        }
        self.bytes.clear();
        self.datagrams.clear();
    }
}

/// Only nix wraps `recvmmsg`, and only rustix tells plainly how many datagrams `sendmmsg` has sent.
#[cfg(target_os = "linux")]
mod system {
    use std::io::{self, IoSlice, IoSliceMut};
    use std::os::fd::AsRawFd;

    use nix::errno::Errno;
    use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrStorage, recvmmsg};
    use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, SocketAddrAny, sendmmsg};

    use super::{DATAGRAM_BYTES, DATAGRAMS, Range, SocketAddr, UdpSocket};

    /// Hands `take` some of the datagrams that are waiting, and says whether there may be more.
    pub fn receive(
        socket: &mut UdpSocket,
        buffer: &mut [u8],
        mut take: impl FnMut(SocketAddr, &[u8]),
    ) -> io::Result<bool> {
        let mut headers = MultiHeaders::<SockaddrStorage>::preallocate(DATAGRAMS, None);
        let mut slices: Vec<_> = buffer.chunks_mut(DATAGRAM_BYTES).map(|it| [IoSliceMut::new(it)]).collect();
        let datagrams =
            match recvmmsg(socket.inner.as_raw_fd(), &mut headers, &mut slices, MsgFlags::empty(), None) {
                Err(Errno::EAGAIN) => return Ok(false),
                result => result?,
            };
        let mut count = 0;
        for datagram in datagrams {
            let from = datagram.address.and_then(|from| {
                let v4 = from.as_sockaddr_in().map(|&it| SocketAddr::from(it));
                v4.or_else(|| from.as_sockaddr_in6().map(|&it| it.into()))
            });
            from.into_iter().for_each(|from| take(from, datagram.iovs().next().unwrap_or_default()));
            count += 1;
        }
        Ok(count == DATAGRAMS)
    }

    /// Sends one or more of the first datagrams, and gives how many. An error is the very first one's.
    pub fn send(
        socket: &UdpSocket,
        datagrams: &[(SocketAddr, Range<usize>)],
        bytes: &[u8],
    ) -> io::Result<usize> {
        let parts = |(to, range): &(SocketAddr, Range<usize>)| {
            (SocketAddrAny::from(*to), [IoSlice::new(&bytes[range.clone()])], SendAncillaryBuffer::default())
        };
        let mut parts: Vec<_> = datagrams.iter().map(parts).collect();
        let mut headers: Vec<_> = parts
            .iter_mut()
            .map(|(to, slices, control)| MMsgHdr::new_with_addr(to, slices, control))
            .collect();
        Ok(sendmmsg(&socket.inner, &mut headers, SendFlags::empty())?)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;

    use super::{Range, SocketAddr, UdpSocket};

    pub fn receive(
        socket: &mut UdpSocket,
        _: &mut [u8],
        take: impl FnOnce(SocketAddr, &[u8]),
    ) -> io::Result<bool> {
        Ok(socket.recv_from()?.map(|(packet, from)| take(from, packet)).is_some())
    }

    pub fn send(
        socket: &UdpSocket,
        datagrams: &[(SocketAddr, Range<usize>)],
        bytes: &[u8],
    ) -> io::Result<usize> {
        let (to, range) = &datagrams[0];
        socket.send_to(&bytes[range.clone()], *to).map(|()| 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, Instant};

    #[test]
    fn datagrams_arrive_in_order_past_one_that_cannot_be_sent() {
        let mut server = UdpSocket::bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let (address, mut queue) = (server.local_addr().unwrap(), Queue::default());
        let client = UdpSocket::bind_for(address).unwrap();
        let packets: Vec<_> = (0..70).map(|len| vec![len as u8; len]).collect();
        for packet in &packets {
            queue.push(&client, address, packet);
            if packet.len() == 10 {
                queue.push(&client, address, &[0; 1 << 16]);
            }
        }
        queue.flush(&client);
        let (mut got, mut buffer, start) = (Vec::new(), vec![0; RECEIVE_BYTES], Instant::now());
        while got.len() < packets.len() {
            assert!(start.elapsed() < Duration::from_secs(60));
            let take = |from, packet: &[u8]| {
                assert_eq!(from, client.local_addr().unwrap());
                got.push(packet.to_vec());
            };
            receive(&mut server, &mut buffer, take).unwrap();
        }
        assert_eq!(got, packets);
    }
}

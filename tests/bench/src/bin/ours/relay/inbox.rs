//! Reads a socket's packets with their times of arrival in one system call, so that the clients cost less than the relay.

use std::net::UdpSocket;
use std::os::fd::AsRawFd;

use tickwire::frame_sync::MAX_PACKET_BYTES;
use tickwire::time::{Duration, Instant};

/// A tick brings about one packet.
const PACKETS: usize = 3;

/// The control message of `SO_TIMESTAMP`.
#[repr(C)]
struct Stamp {
    header: libc::cmsghdr,
    time: libc::timeval,
}

pub fn stamp_arrivals(socket: &UdpSocket) {
    let (on, len): (libc::c_int, _) = (1, size_of::<libc::c_int>() as u32);
    // SAFETY: this option reads one `int`.
    let result = unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_TIMESTAMP,
            (&raw const on).cast(),
            len,
        )
    };
    assert_eq!(result, 0, "the kernel cannot stamp packets");
}

pub struct Inbox([[u8; MAX_PACKET_BYTES]; PACKETS]);

impl Inbox {
    pub fn new() -> Self {
        Self([[0; MAX_PACKET_BYTES]; PACKETS])
    }

    pub fn drain(&mut self, socket: &UdpSocket, mut take: impl FnMut(Instant, &[u8])) {
        let mut count = PACKETS;
        while count == PACKETS {
            // SAFETY: these are C structs, for which zeros are valid.
            let (mut headers, mut stamps): ([libc::mmsghdr; PACKETS], [Stamp; PACKETS]) =
                unsafe { std::mem::zeroed() };
            let mut slices = self
                .0
                .each_mut()
                .map(|it| libc::iovec { iov_base: it.as_mut_ptr().cast(), iov_len: it.len() });
            for ((header, slice), stamp) in headers.iter_mut().zip(&mut slices).zip(&mut stamps) {
                (header.msg_hdr.msg_iov, header.msg_hdr.msg_iovlen) = (slice, 1);
                header.msg_hdr.msg_control = std::ptr::from_mut(stamp).cast();
                header.msg_hdr.msg_controllen = size_of::<Stamp>();
            }
            // SAFETY: each header points to a buffer and a stamp of the lengths that it gives, and they outlive the call.
            let result = unsafe {
                libc::recvmmsg(
                    socket.as_raw_fd(),
                    headers.as_mut_ptr(),
                    PACKETS as u32,
                    0,
                    std::ptr::null_mut(),
                )
            };
            count = result.try_into().unwrap_or(0);
            for ((header, stamp), buffer) in headers.iter().zip(&stamps).zip(&self.0).take(count) {
                assert_eq!(stamp.header.cmsg_type, libc::SCM_TIMESTAMP);
                let libc::timeval { tv_sec, tv_usec } = stamp.time;
                let arrival = Instant::from_secs(tv_sec as u64) + Duration::from_micros(tv_usec as u64);
                take(arrival, &buffer[..header.msg_len as usize]);
            }
        }
    }
}

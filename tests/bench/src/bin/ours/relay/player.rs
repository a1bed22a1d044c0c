//! A real session on a socket of its own, which wakes only for its ticks.

use std::net::{SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;
use std::time::{SystemTime, UNIX_EPOCH};

use tickwire::frame_sync::{MAX_PACKET_BYTES, Session, SessionConfig};
use tickwire::math::Rng;
use tickwire::time::{Duration, Instant};
use tickwire_bench::checksum::Checksum;
use tickwire_bench::entropy;
use tickwire_bench::frame_sync::next_random_input;

/// On the clock that the kernel stamps packets with.
pub fn now() -> Instant {
    Instant::ZERO + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().into()
}

pub struct Player {
    pub session: Session<'static>,
    /// When the latest packet reached the socket, however much later it was read.
    pub last_arrival: Instant,
    socket: UdpSocket,
    game: Checksum,
    rng: Rng,
    input: u16,
}

impl Player {
    pub fn new(config: &SessionConfig<'_>, relay: SocketAddr, number: usize) -> Self {
        let open = || {
            let socket = UdpSocket::bind("127.0.0.1:0")?;
            socket.connect(relay)?;
            socket.set_nonblocking(true).map(|()| socket)
        };
        let socket =
            open().unwrap_or_else(|cause| panic!("cannot open socket {number} (see ulimit -n): {cause}"));
        // The first request turns the stamps on.
        arrival(&socket);
        let session = Session::owned(config, entropy(number)).expect("the settings are valid");
        Self {
            session,
            last_arrival: Instant::ZERO,
            socket,
            game: Checksum::default(),
            rng: Rng::new(number as u64),
            input: 0,
        }
    }

    pub fn update(&mut self, buffer: &mut [u8; MAX_PACKET_BYTES]) {
        while let Ok(len) = self.socket.recv(buffer) {
            self.last_arrival = arrival(&self.socket).expect("the kernel stamps packets");
            self.session.handle_packet(self.last_arrival, &buffer[..len]);
        }
        self.input = next_random_input(&mut self.rng, self.input);
        self.session.set_input(0, &self.input.to_le_bytes()).expect("the input fits");
        let now = now();
        self.session.update(now, &mut self.game);
        while let Some(packet) = self.session.poll_transmit(now, buffer) {
            // A packet that cannot be sent is lost like any other.
            _ = self.socket.send(packet);
        }
    }
}

fn arrival(socket: &UdpSocket) -> Option<Instant> {
    const SIOCGSTAMP: libc::Ioctl = 0x8906;
    let mut time = libc::timeval { tv_sec: 0, tv_usec: 0 };
    // SAFETY: this request writes one `timeval`.
    let is_stamped = unsafe { libc::ioctl(socket.as_raw_fd(), SIOCGSTAMP, &mut time) } == 0;
    is_stamped.then(|| Instant::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64))
}

//! A real session on a socket of its own, which wakes only for its ticks.

use std::net::{SocketAddr, UdpSocket};
use std::time::{SystemTime, UNIX_EPOCH};

use tickwire::frame_sync::{MAX_PACKET_BYTES, Session, SessionConfig};
use tickwire::math::Rng;
use tickwire::time::Instant;
use tickwire_bench::checksum::Checksum;
use tickwire_bench::entropy;
use tickwire_bench::frame_sync::next_random_input;

use super::inbox::{Inbox, stamp_arrivals};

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
        stamp_arrivals(&socket);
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

    pub fn update(&mut self, inbox: &mut Inbox, buffer: &mut [u8; MAX_PACKET_BYTES]) {
        inbox.drain(&self.socket, |arrival, packet| {
            self.last_arrival = arrival;
            self.session.handle_packet(arrival, packet);
        });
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

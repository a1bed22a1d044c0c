//! `Client`, over a transport that is no socket.

use std::time::Duration;

use tickwire::frame_sync::{Address, Frame, MAX_PACKET_BYTES, Relay, RelayConfig, SessionConfig};
use tickwire::time::Instant;
use tickwire_host::client::{Client, Transport};
use tickwire_tests::TIMEOUT;
use tickwire_tests::fixtures::{ROOM, Race};

struct InProcess {
    relay: Relay<'static>,
    started: std::time::Instant,
    buffer: [u8; MAX_PACKET_BYTES],
}

impl InProcess {
    fn now(&self) -> Instant {
        Instant::ZERO + self.started.elapsed().into()
    }
}

impl Transport for InProcess {
    fn send(&mut self, packet: &[u8]) {
        self.relay.handle_packet(self.now(), Address::link(0), packet);
    }

    fn receive(&mut self) -> Option<&[u8]> {
        self.relay.advance(self.now());
        Some(self.relay.poll_transmit(self.now(), &mut self.buffer)?.1)
    }

    fn wait(&mut self, timeout: Duration) {
        std::thread::sleep(timeout.min((self.relay.next_deadline() - self.now()).into()));
    }
}

#[test]
fn a_client_plays_over_a_transport_of_its_own() {
    let relay = Relay::owned(&RelayConfig::new(ROOM), tickwire_host::entropy().unwrap()).unwrap();
    let transport = InProcess { relay, started: std::time::Instant::now(), buffer: [0; MAX_PACKET_BYTES] };
    let mut client = Client::over(Box::new(transport), &SessionConfig::new(ROOM)).unwrap();
    let mut race = Race::default();
    while race.0[0] == 0 || client.session().confirmed_frame() < Frame(10) {
        assert!(client.now() < Instant::ZERO + TIMEOUT.into());
        client.session_mut().set_input(0, &[1]).unwrap();
        client.update(&mut race).unwrap();
        client.wait();
    }
    client.leave(&mut race).unwrap();
}

//! `frame_sync::Relay`, with its gate: 4 seats, a state of 256 bytes, and the least log.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::client::ROOM;
use firmware::probe::any;
use tickwire::frame_sync::{Address, Applicant, Gate, Relay, RelayConfig};

const CONFIG: RelayConfig<'static> = {
    let mut config = RelayConfig::new(ROOM);
    (config.spectators, config.gate.handshakes, config.gate.ticket_bytes) = (0, 1, 0);
    config.log_bytes = Some(config.min_log_bytes());
    config
};

firmware::probe!(main, ram = size_of::<Relay>() + CONFIG.memory_bytes());

fn main() {
    let (relay, gate, applicant) = (any::<&mut Relay>, any::<&mut Gate>, any::<&Applicant>);
    calls![Relay::new(any(), any(), any()), relay().handle_packet_screened(any(), any(), any(), |_| any())];
    calls![relay().advance(any()), relay().poll_transmit(any(), any()), relay().poll_event()];
    calls![relay().next_deadline(), relay().send_command(any()), relay().set_settings(any())];
    calls![relay().set_paused(any()), relay().kick(any()), relay().end(), relay().end_at(any())];
    calls![
        relay().shut_down(),
        relay().peers().last(),
        relay().frame(),
        relay().is_over(),
        relay().traffic()
    ];
    calls![Gate::new(any(), any(), any()), Gate::is_handshake(any()), gate().poll_transmit(any())];
    calls![gate().handle_packet(any(), any(), any(), any()), relay().admit(any(), any(), |_| any())];
    calls![gate().set_unix_time(any(), any()), relay().set_unix_time(any(), any())];
    calls![applicant().room_name(), applicant().room(), applicant().ticket(), applicant().has_key(any())];
    calls![Address::link(any()), any::<Address>().to_link(), any::<Address>().to_socket()];
}

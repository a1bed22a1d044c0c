//! `state_sync::replication::Client`: the small client of the replication page, with its packet buffer.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::probe::any;
use tickwire::math::{Fixed, Vec3};
use tickwire::state_sync::replication::{Client, ClientConfig, Kind, MIN_PACKET_BYTES, Rules};
use tickwire::time::Duration;

const SIZE: Fixed = Fixed::from_int(100);
const KINDS: [Kind; 2] = [Kind::new(Fixed::ONE), Kind::shot(SIZE, Fixed::ONE, Duration::from_secs(1))];
const CONFIG: ClientConfig<'static> = {
    let mut rules = Rules::new(1, Vec3::new(SIZE, SIZE, Fixed::ZERO), &KINDS);
    (rules.state_bytes, rules.moved_objects, rules.pending_spawns) = (4, 1, 1);
    (rules.actions.clients, rules.actions.payload_bytes, rules.actions.status_bytes) = (4, 8, 0);
    let mut config = ClientConfig::new(rules);
    (config.view_objects, config.packet_bytes) = (8, MIN_PACKET_BYTES as u16);
    config.actions.link.stream_bytes = 0;
    (config.actions.unverified_actions, config.actions.scheduled_actions) = (2, 2);
    config.actions.security = tickwire::net::Security::Plain;
    config
};

// The client itself is on the stack, as a program would have it, so that RAM and stack add up to all that it needs.
firmware::probe!(main, ram = CONFIG.memory_bytes() + MIN_PACKET_BYTES);

fn main() {
    let mut made = Client::new(any(), any(), any());
    let Ok(client) = &mut made else { return };
    calls![client.handle_packet(any(), any()), client.poll_event(any())];
    calls![client.spawn(any(), any(), any(), any()), client.set_motion(any(), any(), any())];
    calls![client.set_state(any(), any()), client.object(any(), any()), client.objects(any()).last()];
    calls![client.poll_transmit(any(), any()), client.next_deadline()];
    calls![client.actions_mut().act(any(), any(), any()), client.actions_mut().leave(any())];
}

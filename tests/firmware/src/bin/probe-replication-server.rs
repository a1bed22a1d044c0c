//! `state_sync::replication::Server`: 4 clients and 32 objects.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::probe::any;
use tickwire::math::{Fixed, Vec3};
use tickwire::state_sync::replication::{Kind, Rules, Server, ServerConfig};

const CONFIG: ServerConfig<'static> = {
    let mut rules = Rules::new(1, Vec3::ZERO, const { &[Kind::new(Fixed::ONE)] });
    rules.actions.clients = 4;
    let mut config = ServerConfig::new(rules);
    config.objects = 32;
    config
};

firmware::probe!(main, ram = size_of::<Server>() + CONFIG.memory_bytes());

fn main() {
    let server = any::<&mut Server>;
    calls![
        Server::new(any(), any(), any()),
        server().handle_packet(any(), any(), any()),
        server().poll_event(any())
    ];
    calls![server().spawn(any(), any(), any(), any(), any()), server().despawn(any(), any())];
    calls![server().set_motion(any(), any(), any()), server().teleport(any(), any(), any())];
    calls![server().set_state(any(), any(), any()), server().set_owner(any(), any(), any())];
    calls![server().set_focus(any(), any()), server().set_visible(any(), any(), any())];
    calls![server().object(any(), any()), server().objects(any()).last()];
    calls![server().poll_transmit(any(), any()), server().next_deadline()];
}

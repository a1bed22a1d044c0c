//! `state_sync::action::Server`: the defaults.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::probe::any;
use tickwire::state_sync::action::{Kind, Policy, Rules, Server, ServerConfig};
use tickwire::time::Duration;

const RULES: Rules<'static> = Rules::new(1, &[Kind::new(Policy::Predict, Duration::ZERO)]);

firmware::probe!(main, ram = size_of::<Server>() + ServerConfig::new(RULES).memory_bytes());

fn main() {
    let server = any::<&mut Server>;
    calls![
        Server::new(any(), any(), any()),
        server().handle_packet_screened(any(), any(), any(), |_, _| any()),
        server().poll_event(any())
    ];
    calls![
        server().accept(any(), any()),
        server().amend(any(), any(), any()),
        server().refuse(any(), any(), any())
    ];
    calls![server().act(any(), any(), any(), any()), server().poll_transmit(any(), any())];
    calls![server().write_datagram(any(), any(), any()), server().next_deadline(), server().clients().last()];
    calls![server().clock(any()), server().set_status(any(), any()), server().kick(any())];
    calls![server().address(any()), server().set_unix_time(any(), any()), server().traffic()];
    calls![server().set_listed(any(), any(), any(), any()), server().is_listed(any(), any(), any())];
}

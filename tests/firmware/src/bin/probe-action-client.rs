//! `state_sync::action::Client`: the defaults, and a state of 64 bytes.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::probe::any;
use tickwire::state_sync::action::{Client, ClientConfig, Kind, Policy, Rules, Timing};
use tickwire::time::Duration;

const RULES: Rules<'static> = Rules::new(1, &[Kind::new(Policy::Predict, Duration::ZERO)]);

firmware::probe!(main, ram = size_of::<Client>() + ClientConfig::new(RULES, 64).memory_bytes());

fn main() {
    let (client, timing) = (any::<&mut Client>, any::<&Timing>);
    calls![
        Client::new(any(), any(), any()),
        client().handle_packet(any(), any()),
        client().poll_event(any())
    ];
    calls![client().act(any(), any(), any()), client().poll_transmit(any(), any()), client().next_deadline()];
    calls![client().write_datagram(any(), any(), any()), client().leave(any()), client().policy(any())];
    calls![client().unverified(), client().peer(any()), client().peers().last(), client().cache().last()];
    calls![client().resume_token(), client().refusal_code(), client().traffic()];
    calls![client().server_time(any()), timing().elapsed(any()), timing().progress(any())];
}

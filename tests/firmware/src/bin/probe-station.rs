//! `radio::Station`, with `migration`: 4 seats, 2 save slots of 256 bytes, a window of 250 ms, no commands and the least log.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::client::ROOM;
use firmware::probe::{AnyGame, any};
use tickwire::frame_sync::{Node, NodeConfig};
use tickwire::radio::Station;
use tickwire::time::Duration;

const CONFIG: NodeConfig<'static> = {
    let mut room = ROOM;
    (room.window, room.command_bytes) = (Duration::from_millis(250), 0);
    let mut config = Station::config(room);
    config.session.save_slots = 2;
    config.relay.log_bytes = Some(config.relay.min_log_bytes());
    config
};

firmware::probe!(main, ram = size_of::<Station>() + CONFIG.memory_bytes());

fn main() {
    let (station, node) = (any::<&mut Station>, any::<&mut Node>);
    calls![Station::new(any(), any(), any(), any()), station().handle_frame(any(), any())];
    calls![station().update(any(), &mut AnyGame), station().poll_transmit(any(), any())];
    calls![station().next_deadline(), station().is_hosting(), station().node()];
    calls![station().session_mut().poll_event(), station().session_mut().leave()];
    calls![station().session().durable_frame(), node().host(), node().traffic(), node().relay_mut()];
    calls![Node::new(any(), any(), any(), any()), node().update(any(), &mut AnyGame)];
    calls![node().handle_packet_screened(any(), any(), any(), |_| any()), node().poll_transmit(any(), any())];
}

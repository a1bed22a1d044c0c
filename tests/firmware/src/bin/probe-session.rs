//! `frame_sync::Session`: 4 seats, and 4 save slots of 256 bytes.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::client::CONFIG;
use firmware::probe::{AnyGame, any};
use tickwire::frame_sync::{Save, Session};

firmware::probe!(main, ram = size_of::<Session>() + CONFIG.memory_bytes());

fn main() {
    let session = any::<&mut Session>;
    calls![Session::new(any(), any(), any()), session().handle_packet(any(), any())];
    calls![session().update(any(), &mut AnyGame), session().poll_transmit(any(), any())];
    calls![session().poll_event(), session().next_deadline(), session().set_input(any(), any())];
    calls![session().input_frame(), session().set_input_delay(any()), session().send_command(any(), any())];
    calls![session().set_ready(any()), session().set_settings(any()), session().set_paused(any())];
    calls![session().kick(any()), session().end(), session().leave(), session().status(), session().roster()];
    calls![
        session().frame(),
        session().confirmed_frame(),
        session().blend(any()),
        session().countdown(any())
    ];
    calls![session().checkpoint_state(any()), session().resume_token(), session().stats()];
    calls![session().handle_direct(any(), any(), any()), session().poll_direct(any(), any())];
    calls![session().set_max_input_delay(any()), session().rematch(), session().seat_stats(any())];
    calls![session().desync(), session().join_progress()];
    calls![any::<&Save>().wants_digest(), any::<Save>().finish_with_digest(any(), any())];
}

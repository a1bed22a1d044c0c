//! `time`: one `ClockSync`.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::probe::any;
use tickwire::time::{ClockSync, Duration, Instant, Ping};

firmware::probe!(main, ram = size_of::<ClockSync>());

fn main() {
    let (sync, now) = (any::<&mut ClockSync>, any::<Instant>);
    calls![ClockSync::new(), Ping::new(now()), sync().handle_pong(now(), any()), sync().remote_time(now())];
    calls![sync().round_trip(), sync().best_round_trip(), sync().jitter(), sync().drift_ppm()];
    calls![now() + Duration::from_millis(any()), now() - Instant::from_secs(any()), now().as_millis()];
    calls![now().to_ticks_ceil(any())];
}

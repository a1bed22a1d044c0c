//! The flash and RAM of the client that `client-ticks` times. Its save slots are not counted.
#![no_std]
#![no_main]

use firmware::client::{CONFIG, Client, MEMORY_BYTES, SAVE_SLOT_BYTES};
use firmware::probe::any;

firmware::probe!(main, ram = size_of::<Client>() + MEMORY_BYTES - SAVE_SLOT_BYTES);

fn main() {
    firmware::calls![
        *any::<&mut _>() = Client::new(&CONFIG, any(), any::<&mut [u8; MEMORY_BYTES]>()),
        any::<&mut Client>().turn(any(), any(), any(), any())
    ];
}

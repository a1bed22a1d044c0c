//! `auth`: one key.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::probe::any;
use tickwire::auth::{Digest, Key};

firmware::probe!(main, ram = size_of::<Key>());

fn main() {
    calls![Key::from_phrase(any()), Digest::of(any()), Digest::own(any()), any::<Digest>().to_own()];
}

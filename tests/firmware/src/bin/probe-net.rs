//! Keys and tokens as text, and with the feature `encryption` what is made from them.
#![no_std]
#![no_main]

use firmware::calls;
use firmware::probe::any;
use tickwire::net::{PrivateKey, PublicKey, ResumeToken, TokenKey};

firmware::probe!(main, ram = 0);

fn main() {
    let text = any::<&str>;
    calls![text().parse::<PrivateKey>(), text().parse::<PublicKey>()];
    calls![text().parse::<TokenKey>(), text().parse::<ResumeToken>()];
    #[cfg(feature = "encryption")]
    calls![any::<&PrivateKey>().public_key(), any::<&TokenKey>().mint(any(), any())];
}

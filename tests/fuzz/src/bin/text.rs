//! What users type or paste: addresses, keys, tokens, and the hex that `tickwire inspect` reads.
//! Each reads back as it is shown.
#![no_main]

#[path = "../../../../host/src/bin/tickwire/inspect/hex.rs"]
mod hex;
// Only for `plain_text`.
#[allow(dead_code, unused_imports)]
#[path = "../../../../host/src/bin/tickwire/table/mod.rs"]
mod table;

use std::fmt::{Debug, Display};
use std::str::FromStr;

use table::plain_text;
use tickwire::frame_sync::{RoomConfig, Session, SessionConfig};
use tickwire::net::{Claims, PrivateKey, PublicKey, ResumeToken, TokenKey};
use tickwire_fuzz::{Tape, note_depth, target};
use tickwire_host::stream::Address;

/// What `hex` needs of the command around it.
mod failure {
    pub type Result<T> = std::result::Result<T, Failure>;

    pub struct Failure;

    impl Failure {
        pub fn input(cause: String) -> Self {
            assert!(!cause.contains(char::is_control));
            Self
        }
    }
}

target!(run, seeds);

fn run(input: &[u8]) {
    if let Ok(address) = Tape(input).text().parse::<Address>() {
        let shown = address.to_string();
        assert!(!shown.contains(|c: char| c.is_ascii_control()));
        assert_eq!(shown.parse(), Ok(address));
    }
    if let Ok(token) = Tape(input).text().parse::<ResumeToken>() {
        assert!(Tape(input).text().to_ascii_lowercase().contains(&token.to_string()));
    }
    read_key::<PrivateKey>(Tape(input).text());
    read_key::<PublicKey>(Tape(input).text());
    read_key::<TokenKey>(Tape(input).text());
    read_token(Tape(input).text());
    if let Ok(bytes) = hex::parse(&plain_text(input)) {
        note_depth(!bytes.is_empty());
        assert_eq!(hex::parse(&hex::format(&bytes)).ok(), Some(bytes));
    }
}

fn read_key<K: FromStr + Display + Debug + PartialEq>(text: &str) {
    if let Ok(key) = text.parse::<K>() {
        assert_eq!(key.to_string().parse().ok(), Some(key));
    }
    note_depth(text.contains(':') && text.parse::<K>().is_ok());
}

/// A connect token that passes the check makes a session, in the memory that is said to be enough.
fn read_token(token: &str) {
    let mut config = SessionConfig::new(RoomConfig::new(1, 1, 1));
    config.token = token;
    let mut memory = vec![0; config.memory_bytes()];
    let is_made = Session::new(&config, [1; 32], &mut memory).is_ok();
    assert_eq!(is_made, config.check().is_ok());
    note_depth(is_made && !token.is_empty());
}

fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        "tcp://127.0.0.1:3010",
        " WS://[::1]/a/b?c=d#e",
        "ws://localhost:80",
        "\u{FEFF}000102030405060708090a0b0c0D0E0F\n",
        "[0x1, \\xfF] 0a:0b # c\r\n00",
    ];
    let (key, claims) = (TokenKey { number: 3, secret: [0xA7; 32] }, Claims::new("room", "player", 1));
    let tokens = [None, Some(PublicKey([9; 32]))].map(|pin| key.mint(&claims, pin).unwrap().to_string());
    let keys = [key.to_string(), PublicKey(key.secret).to_string()];
    texts.map(String::from).into_iter().chain(tokens).chain(keys).map(Vec::from).collect()
}

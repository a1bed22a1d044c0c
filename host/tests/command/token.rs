use std::time::UNIX_EPOCH;

use tickwire::net::{Claims, PublicKey, TokenKey};

use crate::Shell;

const MINT: &str = "token mint --token-key-file key --room a --player ann";

#[test]
fn a_token_has_the_claims_of_the_flags_however_its_key_was_saved() {
    let (shell, key, relay) = (Shell::new(), TokenKey { number: 7, secret: [0xAB; 32] }, PublicKey([9; 32]));
    let utf16 = format!("\u{feff}{key}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let untidy = format!("\u{feff}\r\n\t7: {}\u{a0}\r\n\r\n", "AB".repeat(32));
    for saved in [key.to_string().into_bytes(), untidy.into_bytes(), utf16] {
        shell.write("key", saved);
        let now = || UNIX_EPOCH.elapsed().unwrap().as_secs();
        let before = now();
        let minted = shell.json(&format!("{MINT} --lifetime-s 9000 --seats 2 --trusted --relay-key {relay}"));
        let mut claims = Claims::new("a", "ann", minted["expires_unix_s"].as_u64().unwrap());
        (claims.seats, claims.is_trusted) = (2, true);
        assert!((before..=now()).contains(&(claims.expires_at - 9000)));
        assert_eq!(minted["token"], key.mint(&claims, Some(relay)).unwrap().to_string());
    }
}

#[test]
fn a_new_key_is_private_and_never_overwrites() {
    let shell = Shell::new();
    assert_eq!(shell.run("token new-key key").exits(0, "").text(), "");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&shell.path("key").metadata().unwrap()) & 0o777, 0o600);
    let key = shell.read("key");
    shell.run("token new-key key").exits(2, "never overwritten");
    shell.run("token new-key other").exits(0, "");
    assert!(shell.read("key") == key && shell.read("other") != key);
}

#[test]
fn bad_input_names_its_cause_and_not_the_secret() {
    let (shell, digits) = (Shell::new(), "ab".repeat(32));
    shell.run(MINT).exits(2, "cannot read \"key\"");
    for text in
        [String::new(), digits[1..].into(), format!("256:{digits}"), format!("1:{digits}\n2:{digits}")]
    {
        shell.write("key", text);
        let run = shell.run(MINT).exits(2, "not a token key");
        assert!(!String::from_utf8_lossy(&run.0.stderr).contains("abab"));
    }
    shell.write("key", digits);
    for (line, cause) in [
        (format!("{MINT}{}", "n".repeat(62)), "--player is over the limit of 64 bytes"),
        (MINT.replace(" a ", &format!(" {} ", "é".repeat(33))), "--room is over the limit of 64 bytes"),
        (format!("{MINT} --lifetime-s 0"), "--lifetime-s"),
        (format!("{MINT} --seats 9"), "0..=8"),
        (format!("{MINT} --relay-key abc"), "64 hexadecimal digits"),
        ("token new-key no/such/folder".into(), "cannot write"),
    ] {
        shell.run(&line).exits(2, cause);
    }
}

//! Modes, pinned keys and connect tokens, on the real command.

use std::fs;
use std::path::Path;

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::net::{Claims, PublicKey, TokenKey};

use crate::child::tickwire;
use crate::player::{config, config_with, refused};
use crate::process::Running;

/// What a command that must succeed prints.
#[track_caller]
pub fn run(folder: &Path, line: &str) -> String {
    let output = tickwire(folder, line).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn holder(token: &str) -> SessionConfig<'_> {
    config_with("", |it| it.token = token)
}

fn public_key(relay: &Running) -> PublicKey {
    relay.events[0]["public_key"].as_str().unwrap().parse().unwrap()
}

/// The client and the relay's log both give the reason.
#[track_caller]
fn assert_refused(relay: &mut Running, config: &SessionConfig<'_>, refusal: Refusal, reason: &str) {
    let count =
        |relay: &Running| relay.events_of("refuse").iter().filter(|it| it["reason"] == reason).count();
    let (before, client) = (count(relay), relay.add(config));
    relay.wait_for(client, refused(refusal));
    relay.wait_until(|relay| count(relay) > before);
}

#[test]
fn sockets_take_a_weaker_mode_only_when_told() {
    let key = Some(Key::from_phrase("k"));
    for (flags, security, key, is_taken) in [
        ("", Security::Plain, None, false),
        ("--key k", Security::Tagged, key, false),
        ("--socket-security tagged", Security::Plain, None, false),
        ("--socket-security tagged --key k", Security::Tagged, key, true),
        ("--socket-security plain", Security::Plain, None, true),
        ("--socket-security plain", Security::Encrypted, None, true),
    ] {
        let mut relay = Running::serve(flags);
        for player in relay.add_one_of_each(&config_with("a", |it| (it.security, it.key) = (security, key))) {
            relay.wait_for(player, if is_taken { Status::Playing } else { refused(Refusal::Security) });
        }
        if !is_taken {
            assert_eq!(relay.wait_for_event("refuse")["reason"], "security");
        }
    }
}

#[test]
fn a_key_file_keeps_a_pin_good_across_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let (path, start) = (folder.path().join("id"), |flags| Running::start(folder.path(), flags));
    let key = public_key(&start("--private-key-file id"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    let saved = format!("\u{feff} {} \r\n\r\n", fs::read_to_string(&path).unwrap().trim().to_uppercase());
    fs::write(&path, &saved).unwrap();

    let pinned = config_with("a", |it| it.relay_key = Some(key));
    for (flags, status) in [("--private-key-file id", Status::Playing), ("", refused(Refusal::RelayKey))] {
        let mut relay = start(flags);
        let player = relay.add(&pinned);
        relay.wait_for(player, status);
    }
    assert_eq!(fs::read_to_string(&path).unwrap(), saved);
}

#[test]
fn each_bad_token_is_refused_with_its_reason() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mint = |file, flags| {
        run(folder, &format!("token mint --token-key-file {file} --room a --player ann {flags}"))
    };
    run(folder, "token new-key ours");
    run(folder, "token new-key theirs");
    let relay = &mut Running::start(folder, "--token-key-file ours");
    let key: TokenKey = fs::read_to_string(folder.join("ours")).unwrap().parse().unwrap();
    let an_hour_ago = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() - 3600;
    let expired = key.mint(&Claims::new("a", "ann", an_hour_ago), None).unwrap().to_string();
    let good = mint("ours", "");

    assert_refused(relay, &config("a"), Refusal::Token, "token");
    assert_refused(relay, &holder(&mint("theirs", "")), Refusal::Token, "token");
    assert_refused(relay, &holder(&expired), Refusal::TokenExpired, "token_expired");
    assert_refused(relay, &config_with("b", |it| it.token = &good), Refusal::TokenRoom, "token_room");
    let greedy = config_with("", |it| (it.token, it.local_seats) = (&good, 2));
    assert_refused(
        relay,
        &greedy,
        Refusal::OverLimit { setting: Setting::LocalSeats, limit: 1 },
        "over_limit",
    );
    let for_another_relay = format!("--relay-key {}", PublicKey([9; 32]));
    let misled = relay.add(&holder(&mint("ours", &for_another_relay)));
    relay.wait_for(misled, refused(Refusal::RelayKey));
    assert_eq!(relay.events_of("open").len(), 0);

    let player = relay.add(&holder(&good));
    relay.wait_for(player, Status::Playing);
}

#[test]
fn tokens_of_two_keys_give_each_player_one_connection_and_its_rights() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    run(folder, "token new-key old");
    run(folder, "token new-key new --number 2");
    let mut relay = Running::start(folder, "--token-key-file old --token-key-file new");
    let key = public_key(&relay);
    let mut enter = |flags| {
        let token = run(folder, &format!("token mint --room a --relay-key {key} --token-key-file {flags}"));
        let player = relay.add(&holder(&token));
        relay.wait_for(player, Status::Playing);
        player
    };
    let [first, server, second] =
        ["old --player ann", "new --player bob --trusted", "new --player ann"].map(&mut enter);
    relay.wait_for(first, refused(Refusal::Expired));
    assert_eq!([second, server].map(|player| relay.players[player].session.seat(0)), [Some(0), Some(1)]);
    assert_eq!(relay.wait_for_event("open")["room"], "a");

    assert_eq!(relay.players[second].session.set_paused(true), Err(CallError::NotAllowed));
    relay.players[server].session.set_paused(true).unwrap();
    relay.wait_for_event("pause");
    relay.players[server].session.set_paused(false).unwrap();
    relay.wait_for_event("resume");
    relay.players[server].session.end().unwrap();
    assert_eq!(relay.wait_for_event("end")["reason"], "finished");
}

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::path::Path;

use serde_json::{Value, json};
use tickwire::auth::Key;
use tickwire::frame_sync::*;

use crate::child::tickwire;
use crate::player::{config, config_with, refused};
use crate::process::Running;
use crate::raw;

fn summary_of_recording(folder: &Path, room: &Value) -> Value {
    let output = tickwire(folder, "replay --json").arg(room["recording"].as_str().unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_late_joiner_agrees_and_comings_and_goings_are_recorded() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "\"caf\u{e9}\"\n\u{1b}[2J\u{2028}\u{1f3ae}");
    let mut relay = Running::start(folder.path(), "--record games");
    relay.add(&config(name));
    relay.wait_for_event("snapshot");
    let joiner = relay.add(&config(name));
    relay.wait_for(joiner, Status::Playing);
    let entered = relay.players[joiner].session.frame();
    relay.wait_until(|relay| {
        let [first, second] = &relay.players[..] else { unreachable!() };
        second.digests.iter().any(|own| own.0 > entered + 10 && first.digests.contains(own))
    });
    relay.players[0].session.leave();
    let leave = relay.wait_for_event("leave");
    assert_eq!(
        [&leave["room"], &leave["seats"], &leave["reason"]],
        [&json!(name), &json!([0]), &json!("quit")]
    );
    assert_eq!((relay.events_of("join").len(), relay.events_of("desync").len()), (2, 0));

    let room = relay.wait_for_event("open");
    relay.wait_until(|_| summary_of_recording(folder.path(), &room)["leaves"] == 1);
    drop(relay);
    let summary = summary_of_recording(folder.path(), &room);
    assert_eq!((&summary["is_cut_off"], &summary["joins"]), (&json!(true), &json!(2)));
}

#[test]
fn a_relay_killed_in_mid_game_leaves_a_recording_and_its_clients_with_a_reason() {
    let folder = tempfile::tempdir().unwrap();
    let mut relay = Running::start(folder.path(), "--record . --tcp 127.0.0.1:0");
    let players = relay.add_one_of_each(&config("a"));
    relay.wait_for_agreement(&players);
    let room = relay.wait_for_event("open");
    relay.wait_until(|_| summary_of_recording(folder.path(), &room)["joins"] == 3);
    relay.child.kill().unwrap();
    relay.child.wait().unwrap();

    relay.wait_until(|relay| {
        relay.skipped += std::time::Duration::from_millis(100);
        relay.players.iter().all(|player| player.session.status() == Status::Closed(CloseReason::NoAnswer))
    });
    assert!(relay.transports.iter().all(|transport| transport.trouble().is_some()));
    let summary = summary_of_recording(folder.path(), &room);
    assert!(summary["is_cut_off"] == true && summary["frames"].as_u64() > Some(0), "{summary}");
}

#[test]
fn the_metrics_port_tells_health_and_counts() {
    let mut relay = Running::serve("");
    let players = relay.add_one_of_each(&config("a"));
    relay.wait_for_agreement(&players);
    let counts =
        ["rooms", "opened_rooms_total", "connections", "tcp_connections"].map(|name| relay.metric(name));
    assert_eq!(counts, [1, 1, 3, 2]);
    assert_eq!(relay.wait_for_event("open")["memory_bytes"], relay.metric("room_memory_bytes"));
    for name in ["received_packets_total", "sent_bytes_total", "tick_lateness_seconds_bucket{le=\"+Inf\"}"] {
        assert!(relay.metric(name) > 10, "{name}");
    }

    let port = relay.port("metrics");
    let _silent: Vec<_> = (0..100).map(|_| raw::connect(&port)).collect();
    for (request, start, end) in [
        ("GET /health?probe=1", "HTTP/1.1 200 ", "\r\n\r\nok\n"),
        ("HEAD /health", "HTTP/1.1 200 ", "\r\n\r\n"),
        ("GET /", "HTTP/1.1 404 ", "GET /metrics.\n"),
        ("\u{1}\u{2}", "HTTP/1.1 400 ", "\n"),
        (&format!("GET /{}", "a".repeat(21_000)), "HTTP/1.1 400 ", "\n"),
    ] {
        let response = raw::http(&port, request);
        assert!(response.starts_with(start) && response.ends_with(end), "{response}");
    }
}

#[test]
fn a_room_key_decides_who_comes_in() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("key"), "\u{feff}open sesame\r\n").unwrap();
    let mut relay = Running::start(folder.path(), "--key-file key --max-rooms 1");
    let holder = |room, phrase| config_with(room, |it| it.key = Some(Key::from_phrase(phrase)));
    for (config, status) in [
        (holder("a", "open sesame"), Status::Playing),
        (config("a"), refused(Refusal::Key)),
        (holder("a", "open barley"), refused(Refusal::Key)),
        (holder("b", "open sesame"), refused(Refusal::RelayFull)),
    ] {
        let player = relay.add(&config);
        relay.wait_for(player, status);
    }
    relay.wait_until(|relay| relay.events_of("refuse").iter().any(|event| event["limit"] == "--max-rooms"));
}

#[cfg(unix)]
#[test]
fn a_signal_stops_the_relay_cleanly() {
    for signal in ["INT", "TERM"] {
        let folder = tempfile::tempdir().unwrap();
        let mut relay = Running::start(folder.path(), "--record . --tcp 127.0.0.1:0");
        let players = relay.add_one_of_each(&config("a"));
        relay.wait_for_agreement(&players);
        crate::child::signal(&relay.child, signal);

        for player in players {
            relay.wait_for(player, Status::Closed(CloseReason::RelayStopped));
        }
        relay.wait_for_event("stop");
        assert_eq!(relay.child.wait().unwrap().code(), Some(0));
        assert_eq!(relay.wait_for_event("close")["reason"], "stopped");
        assert_eq!(summary_of_recording(folder.path(), &relay.wait_for_event("open"))["is_cut_off"], false);
    }
}

#[cfg(unix)]
#[test]
fn a_failed_write_is_reported_once_and_the_room_plays_on() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"ulimit -f 0; exec "$0" relay --udp 127.0.0.1:0 --json --record ."#;
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_tickwire")]).current_dir(&folder);
    let mut relay = Running::spawn(command);
    relay.add(&config("a"));
    relay.wait_for_event("recording_failure");
    let checkpoints = relay.events_of("checkpoint").len();
    relay.wait_until(|relay| relay.events_of("checkpoint").len() > checkpoints + 3);
    assert_eq!(relay.events_of("recording_failure").len(), 1);
}

#[test]
fn bad_usage_names_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("empty"), "\n").unwrap();
    crate::security::run(folder.path(), "token new-key k");
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken_tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    // With the port taken, a flag that wrongly passes fails the test instead of hanging it.
    let udp = format!("relay --udp {}", taken.local_addr().unwrap());
    for (line, cause) in [
        ("relay --udp 7777".into(), "a host and a port"),
        (udp.clone(), "cannot listen"),
        (format!("{udp} --key a --key-file empty"), "cannot be used with"),
        (format!("{udp} --key-file empty"), "holds no phrase"),
        (format!("{udp} --key-file missing"), "cannot read \"missing\""),
        (format!("{udp} --tickets empty"), "tickwire token"),
        (format!("{udp} --token-key-file empty"), "not a token key"),
        (format!("{udp} --token-key-file k --key a"), "cannot be used with"),
        (format!("{udp}{}", " --token-key-file k".repeat(2)), "different numbers"),
        (format!("{udp}{}", " --token-key-file k".repeat(3)), "at most twice"),
        (format!("{udp} --private-key-file empty"), "not a private key"),
        (format!("{udp} --private-key-file k"), "not a private key"),
        (format!("{udp} --private-key-file no/such/folder"), "cannot write"),
        (format!("{udp} --socket-security none"), "encrypted, tagged, plain"),
        (format!("{udp} --record empty"), "cannot record to \"empty\""),
        (format!("{udp} --list-rooms yes"), "--tcp"),
        (format!("{udp} --max-per-ip 0"), "--max-per-ip"),
        (format!("relay --tcp {}", taken_tcp.local_addr().unwrap()), "another address with --tcp"),
        (format!("{udp} --max-spectators 224"), "0..=223"),
    ] {
        let output = tickwire(folder.path(), &line).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && stderr.contains(cause), "{line}: {stderr}");
    }
}

//! The command line of examples/cpp.

use std::process::Command;

use serde_json::Value;

use crate::program::{Program, built};

/// The exit status, the JSON lines, and standard error.
fn run(arguments: &[&str]) -> (Option<i32>, Vec<Value>, String) {
    let output = Command::new(built("cpp/planes/planes")).arg("--json").args(arguments).output().unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    let objects = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (output.status.code(), objects, String::from_utf8(output.stderr).unwrap())
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn it_plays_its_frames_in_a_locked_room_and_leaves() {
    let (mut relay, address) = Program::relay(&["--key", "open sesame"]);
    let connect = format!("--connect={address}");
    let (status, lines, _) = run(&[&connect, "--room", "café", "--key", "open sesame", "--frames", "100"]);
    let result = lines.last().unwrap();
    assert_eq!((status, &result["event"], &result["ok"]), (Some(0), &"result".into(), &true.into()));
    assert!(result["frames"].as_u64() >= Some(100), "{result}");
    assert_eq!(lines[0]["status"], "connecting");
    let agreed = lines.iter().find(|line| line["event"] == "agreed").unwrap();
    relay.wait_for("checkpoint", |it| it["frame"] == agreed["frame"] && it["digest"] == agreed["digest"]);
    relay.wait_for("leave", |event| event["room"] == "café");

    let (status, lines, error) = run(&[&connect, "--key", "open barley"]);
    assert_eq!((status, &lines.last().unwrap()["ok"]), (Some(1), &false.into()));
    assert!(error.contains("key"), "{error}");

    let (status, _, error) =
        run(&["--connect", &format!("{}@{address}", "1".repeat(64)), "--key", "open sesame"]);
    assert!(status == Some(1) && error.contains("not the pinned one"), "{error}");
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn a_bad_flag_is_named() {
    let (_relay, address) = Program::relay(&[]);
    let (connect, long_name) = (format!("--connect={address}"), "x".repeat(65));
    for (arguments, cause) in [
        (&[][..], "--connect HOST:PORT is needed"),
        (&["--connect"], "--connect needs a value"),
        (&["--connect", "127.0.0.1"], "HOST:PORT"),
        (&["--connect", &format!("quic://{address}")], "ws://"),
        (&["--connect", "127.0.0.1:65536"], "a port from 1 to 65535"),
        (&[&connect, "--frames", "-1"], "--frames must be"),
        (&[&connect, "--frames", "99999999999"], "--frames must be"),
        (&[&connect, "--loss", "5%"], "--loss must be"),
        (&[&connect, "--loss", "nan"], "--loss must be"),
        (&["--connect", "abc@127.0.0.1:1"], "not a key"),
        (&[&connect, "--token", "abc"], "connect token is cut short"),
        (&[&connect, "--room", &long_name], "64"),
        (&[&connect, "--\x1b[2J"], r#"unknown argument "--\u001b[2J""#),
    ] {
        let (status, lines, error) = run(arguments);
        assert!(status == Some(2) && lines.is_empty() && error.contains(cause), "{arguments:?}: {error}");
    }
}

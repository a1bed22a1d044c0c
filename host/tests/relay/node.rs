//! A client on the npm pomelo-protocol package, and the manual's backend. `.ci/pomelo` runs these.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tickwire::frame_sync::{Refusal, Status};

use crate::player::{config, refused};
use crate::process::Running;
use crate::security::{holder, run};

const CLIENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/pomelo/relay-client.js");

#[test]
#[ignore = "needs Node"]
fn the_manuals_backend_mints_tokens_that_a_relay_takes() {
    let (folder, page) = (tempfile::tempdir().unwrap(), include_str!("../../../docs/hosting.md"));
    let folder = folder.path();
    let recipe = page.split_once("```js\n").unwrap().1.split_once("```").unwrap().0;
    std::fs::write(folder.join("mint.mjs"), recipe).unwrap();
    run(folder, "token new-key token.key --number 200");
    let mut relay = Running::start(folder, "--token-key-file token.key");
    let node = |claims: &Value| {
        let script = format!("import {{ mint }} from './mint.mjs'; console.log(mint({claims}));");
        let mut command = Command::new("node");
        command
            .args(["--input-type=module", "--eval", &script])
            .current_dir(folder)
            .output()
            .expect("Node is missing")
    };
    let (room, key) = ("caf\u{e9} \u{1f3ae}", relay.events[0]["public_key"].clone());
    for (claims, status) in [
        (json!({ "room": room, "player": "ann" }), Status::Playing),
        (
            json!({ "room": room, "player": "b".repeat(64), "relayKey": key, "trusted": true }),
            Status::Playing,
        ),
        (json!({ "room": room, "player": "cy", "lifetimeS": -3600 }), refused(Refusal::TokenExpired)),
        (json!({ "room": room, "player": "cy", "relayKey": "09".repeat(32) }), refused(Refusal::RelayKey)),
    ] {
        let output = node(&claims);
        assert!(output.status.success(), "{output:?}");
        let player = relay.add(&holder(str::from_utf8(&output.stdout).unwrap()));
        relay.wait_for(player, status);
    }
    assert_eq!(relay.wait_for_event("open")["room"], room);
    assert_eq!([0, 1].map(|player| relay.players[player].session.set_paused(true).is_ok()), [false, true]);
    for claims in [
        json!({ "room": room, "player": "\u{e9}".repeat(33) }),
        json!({ "room": room, "player": "cy", "relayKey": "not hex" }),
    ] {
        assert!(String::from_utf8_lossy(&node(&claims).stderr).contains("RangeError: "), "{claims}");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_node_client_lists_the_rooms_and_watches_one() {
    for scheme in ["tcp", "ws"] {
        let (mut relay, name) = (Running::serve("--socket-security plain"), "caf\u{e9} \u{1f3ae}");
        let player = relay.add(&config(name));
        relay.wait_for(player, Status::Playing);

        let address = format!("{scheme}://{}", relay.port("tcp"));
        let mut node = Command::new("node").args([CLIENT, &address]).stdout(Stdio::piped()).spawn().unwrap();
        relay.wait_until(|_| node.try_wait().unwrap().is_some());
        let output = node.wait_with_output().unwrap();
        assert!(output.status.success(), "{scheme}");
        let room = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["rooms"][0];
        assert_eq!(
            [&room["name"], &room["state"], &room["players"]],
            [&json!(name), &json!("playing"), &json!(1)]
        );
        relay.wait_until(|relay| relay.events_of("admit").iter().any(|event| event["seats"] == json!([])));
    }
}

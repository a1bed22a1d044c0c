//! The WebGL library and the package's .jslib, in Chromium. `.ci/browser` builds the page.

use std::process::Command;

use serde_json::Value;

use crate::program::{Program, agreed_frames, built, wait_until};
use crate::{FRAMES, assert_no_desync, checkpoints, fly, frame};

/// Planes' rooms time a player out after 15 s.
const HIDDEN_SECONDS: u64 = 20;

/// A player whose tab is hidden for a while after its first checkpoint.
fn browser(relay: &mut Program) -> Program {
    let address = format!("ws://{}", relay.wait_for("listening", |_| true)["tcp"].as_str().unwrap());
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/browser/run.js")).arg(built("browser"));
    Program::start("Chromium", node.args([address, HIDDEN_SECONDS.to_string()]))
}

#[test]
#[ignore = "needs what .ci/browser builds"]
fn linux_agrees_with_a_tab_that_is_hidden_for_a_while() {
    play_with_a_browser(Vec::new());
}

#[test]
#[ignore = "needs what .ci/platforms --all builds"]
fn windows_agrees_with_linux_and_a_tab() {
    let mut wine = Command::new("wine");
    wine.arg(built("platforms/windows/planes.exe"));
    play_with_a_browser(vec![("Windows", wine), ("C++", Command::new(built("platforms/linux/planes")))]);
}

fn play_with_a_browser(others: Vec<(&'static str, Command)>) {
    let (mut relay, address) = Program::relay(&["--tcp", "127.0.0.1:0"]);
    let mut players = vec![fly("Rust", Command::new(built("debug/planes")), address), browser(&mut relay)];
    players.extend(others.into_iter().map(|(name, planes)| fly(name, planes, address)));
    wait_until("all to join", || {
        players.iter_mut().for_each(Program::assert_running);
        relay.events("join").len() == players.len()
    });
    let all_in = frame(relay.events("join").last().unwrap());

    let hidden = players[1].wait_for("visible", |_| true);
    let [millis, frames, timers] = ["after_ms", "frames", "timers"].map(|key| hidden[key].as_u64().unwrap());
    // Left alone, the page's timer would fire 100 times a second.
    assert!(millis > 15_000 && frames <= 1 && timers < millis / 1000, "the tab was not throttled: {hidden}");

    let shown = relay.events("checkpoint").last().map_or(0, frame);
    wait_until("all to agree, also after the tab is back", || {
        assert_no_desync(&mut relay);
        assert_eq!(relay.events("leave"), [] as [Value; 0]);
        let reports: Vec<_> = players.iter_mut().map(checkpoints).collect();
        agreed_frames(&reports, all_in) >= FRAMES && agreed_frames(&reports, shown) > 0
    });
}

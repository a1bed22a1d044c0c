//! The examples in every language, on a real relay. `.ci/cpp` builds them, and runs these tests.
#![cfg(unix)]

mod browser;
mod c_cluster;
mod c_firmware;
mod cpp_client;
mod libretro;
mod program;

use std::net::SocketAddr;
use std::process::Command;

use microbit_qemu::{Board, Image, bridge_to_udp, parse_checkpoint};
use planes_rules::FIRE;
use serde_json::Value;
use tickwire::math::Rng;

use crate::program::{Checkpoints, Program, agreed_frames, built, wait_until};

const FRAMES: u32 = 600;
/// The boards do not encrypt, and their cables reach the relay through a socket.
const FOR_BOARDS: &[&str] = &["--socket-security", "plain"];

fn fly(name: &'static str, mut planes: Command, relay: SocketAddr) -> Program {
    planes.args(["--connect", &relay.to_string(), "--json", "--loss", "0.05", "--frames", "1000000"]);
    Program::start(name, &mut planes)
}

fn csharp() -> Command {
    let mut dotnet = Command::new("dotnet");
    dotnet.arg(built("dotnet/bin/Planes/release/Planes.dll"));
    dotnet
}

fn frame(event: &Value) -> u32 {
    event["frame"].as_u64().unwrap().try_into().unwrap()
}

fn checkpoints(player: &mut Program) -> (&'static str, Checkpoints) {
    let digest = |event: &Value| (frame(event), event["digest"].as_str().unwrap().to_owned());
    (player.name, player.events("checkpoint").iter().map(digest).collect())
}

fn assert_no_desync(relay: &mut Program) {
    assert_eq!(relay.events("desync"), [] as [Value; 0], "the players' states differ");
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn rust_cpp_csharp_and_a_microbit_agree_with_loss_and_late_joins() {
    let image = Image::build().unwrap();
    let (mut relay, address) = Program::relay(FOR_BOARDS);
    let mut players = vec![
        fly("Rust", Command::new(built("debug/planes")), address),
        fly("C++", Command::new(built("cpp/planes/planes")), address),
    ];
    wait_until("both to join", || {
        players.iter_mut().for_each(Program::assert_running);
        relay.events("join").len() == 2
    });

    // The other two must start from a state that one of those has saved.
    let both_in = frame(&relay.events("join")[1]);
    wait_until("a snapshot", || {
        assert_no_desync(&mut relay);
        relay.events("snapshot").iter().any(|event| frame(event) > both_in)
    });
    players.push(fly("C#", csharp(), address));
    let mut board = Board::start(&image, 0).unwrap();
    bridge_to_udp(board.uart().unwrap(), address).unwrap();

    let (mut on_board, mut thumbs, mut all_in) = (Checkpoints::new(), Rng::new(1), None);
    wait_until("all four to agree", || {
        for line in board.poll_log().unwrap() {
            println!("micro:bit: {line}");
            on_board.extend(parse_checkpoint(&line).map(|(frame, digest)| (frame, digest.into())));
        }
        // At the start, the buttons would choose the board's role.
        if !on_board.is_empty() {
            board.hold(thumbs.next_u32() as u8 & FIRE).unwrap();
        }
        assert_no_desync(&mut relay);
        all_in = all_in.or_else(|| relay.events("join").get(3).map(frame));
        let mut reports: Vec<_> = players.iter_mut().map(checkpoints).collect();
        reports.push(("micro:bit", on_board.clone()));
        agreed_frames(&reports, all_in.unwrap_or(u32::MAX)) >= FRAMES
    });
    assert_eq!(relay.events("leave"), [] as [Value; 0]);
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn cpp_and_csharp_open_a_direct_path_and_agree() {
    let (mut relay, address) = Program::relay(&[]);
    let programs = [("C++", Command::new(built("cpp/planes/planes"))), ("C#", csharp())];
    let mut players = programs.map(|(name, mut planes)| {
        planes.arg("--direct");
        fly(name, planes, address)
    });
    let seats = players.each_mut().map(|player| player.wait_for("direct", |_| true)["seat"].as_u64());
    assert!(matches!(seats, [Some(0), Some(1)] | [Some(1), Some(0)]), "{seats:?}");
    let opened = relay.events("checkpoint").last().map_or(0, frame);
    wait_until("both to agree", || agreed_frames(&players.each_mut().map(checkpoints), opened) >= 80);
    assert_no_desync(&mut relay);
}

//! The one command, as a user runs it.

use std::net::UdpSocket;
use std::process::{Command, Output};

fn run(args: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_microbit-qemu")).args(args.split(' ')).output().unwrap()
}

#[test]
#[ignore = "needs QEMU and a Cortex-M target; .ci/cross runs it"]
fn the_board_plays_on_the_relay_that_the_command_starts() {
    let output = run("--udp 127.0.0.1:0 --checkpoints 2");
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{output:?}");
    assert!(log.contains("planes starts on USB") && log.contains("status Playing"), "{log}");
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let output = run(&format!("--udp {address}"));
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("cannot listen on {address}")));
}

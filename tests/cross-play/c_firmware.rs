//! examples/c-firmware, on the soft-float archive and on the hard-float one.

use std::net::{SocketAddr, TcpListener};
use std::process::Command;

use microbit_qemu::{bridge_to_udp, parse_checkpoint};

use crate::program::{Checkpoints, Program, agreed_frames, built, wait_until};

fn boot(machine: &'static str, relay: SocketAddr) -> Program {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args(["-machine", machine, "-display", "none", "-monitor", "none", "-chardev", "stdio,id=log"]);
    qemu.args(["-semihosting-config", "enable=on,chardev=log", "-serial"]);
    qemu.arg(format!("tcp:{},nodelay=on", listener.local_addr().unwrap()));
    qemu.arg("-kernel").arg(built(&format!("cpp/{machine}/coins.elf")));
    std::thread::spawn(move || bridge_to_udp(listener.accept()?.0, relay));
    Program::start(machine, &mut qemu)
}

/// Each has a digest, the coin's place by way of floats, and the scores.
fn checkpoints(board: &mut Program) -> (&'static str, Checkpoints) {
    let lines = board.lines();
    assert!(!lines.iter().any(|line| line.starts_with("error") || line.starts_with("desync")));
    let parsed = lines.iter().filter_map(|line| parse_checkpoint(line));
    (board.name, parsed.map(|(frame, state)| (frame, state.to_owned())).collect())
}

fn both_have_scored(state: &str) -> bool {
    state.split_once(" scores ").unwrap().1.split(' ').filter(|&score| score != "0").count() == 2
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn a_cortex_m0_and_a_cortex_m4f_play_coins_and_agree() {
    let (_relay, address) = Program::relay(crate::FOR_BOARDS);
    let mut boards = ["microbit", "mps2-an386"].map(|machine| boot(machine, address));
    wait_until("both boards to score and agree", || {
        let reports = boards.each_mut().map(checkpoints);
        agreed_frames(&reports, 0) >= 400 && reports[0].1.values().any(|state| both_have_scored(state))
    });
}

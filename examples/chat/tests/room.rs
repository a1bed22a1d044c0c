//! Two chat processes in the room of a real pomelo server. `.ci/pomelo` runs this.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;

use tickwire_tests::{PomeloServer, TIMEOUT};

fn chat(address: &str, name: &str, typed: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chat"));
    command.args([address, name, "--timeout-secs", "120"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let child = command.spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(typed.as_bytes()).unwrap();
    child
}

#[test]
#[ignore = "needs Node"]
fn tcp_and_websocket_share_a_room() {
    let server = PomeloServer::start(&[]);
    let mut ada = chat(&server.address("tcp"), "Ada", "anyone?\n");
    let (screen, (sender, lines)) = (BufReader::new(ada.stdout.take().unwrap()), mpsc::channel());
    thread::spawn(move || screen.lines().try_for_each(|line| sender.send(line.unwrap())));
    let next_line = || lines.recv_timeout(TIMEOUT).unwrap();
    assert_eq!(next_line(), "<Ada> anyone?");

    let bo = chat(&server.address("ws"), "Bo", "你好 😀\r\n\"\u{1b}[2J").wait_with_output().unwrap();
    let expected = ["<Bo> 你好 😀", "<Bo> \"\u{FFFD}[2J"];
    assert!(bo.status.success());
    assert_eq!(String::from_utf8(bo.stdout).unwrap().lines().collect::<Vec<_>>(), expected);
    assert_eq!([next_line(), next_line()], expected);
    // This closes its input.
    assert!(ada.wait().unwrap().success());
}

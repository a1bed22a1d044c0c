//! Every kind of output under `ulimit -f`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Relay, Run, Shell};

fn limited(shell: &Shell, line: &str) -> Command {
    let mut command = Command::new("sh");
    let script = format!(r#"ulimit -f 0; exec "$0" {line}"#);
    command.args(["-c", &script, env!("CARGO_BIN_EXE_tickwire")]).current_dir(shell.path(""));
    command
}

#[test]
fn a_write_past_the_limit_is_an_error_and_not_a_signal() {
    let shell = Shell::new();
    shell.write("track.csv", "t_ms,x,y\n0,0,0\n1000,3,4\n");
    for (line, cause) in [
        ("sim --frames 50 --record out", "cannot write --record"),
        ("sim --frames 50 --plot out", "cannot write --plot"),
        ("reckon track.csv --plot out", "cannot write --plot"),
        ("cron '* * * * * *' > out", "cannot write to standard output"),
        ("replay missing 2> out", ""),
    ] {
        Run(limited(&shell, line).output().unwrap()).exits(2, cause);
    }
}

#[test]
fn a_relay_outlives_its_log_file() {
    let shell = Shell::new();
    let child = limited(&shell, "relay --udp 127.0.0.1:0 > log").stderr(Stdio::piped()).spawn().unwrap();
    let mut relay = Relay { child, first_line: String::new() };
    BufReader::new(relay.child.stderr.as_mut().unwrap()).read_line(&mut relay.first_line).unwrap();
    assert!(relay.first_line.contains("the relay goes on"), "{}", relay.first_line);
}

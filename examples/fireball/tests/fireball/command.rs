//! The program itself.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

use fireball::party::Party;
use fireball::rules::{FULL_HEALTH, WIZARD, value};
use serde_json::Value;
use terminal_ui::timers::Timers;
use tickwire::state_sync::replication::Object;
use tickwire::time::Instant;

use crate::args;

fn command(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fireball"));
    command.args(flags.split_whitespace());
    command
}

fn run(flags: &str) -> (Option<i32>, String) {
    let Output { status, stdout, stderr } = command(flags).output().unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[test]
fn without_a_terminal_bots_play_a_match_that_its_seed_settles() {
    let (status, text) = run("");
    assert!(
        status == Some(0) && text.contains("\nhits") && text.contains("\nwinner") && !text.contains("none"),
        "{text}"
    );
    let [first, again, other] = [2, 2, 3].map(|seed| run(&format!("--json --seconds 20 --seed {seed}")).1);
    assert!(first == again && first != other);
    let result: Value = serde_json::from_str(&first).unwrap();
    assert!(result["hits"].as_u64() > Some(0) && result["wizards"] == 4, "{result}");
}

#[test]
fn a_bad_flag_is_named() {
    for flags in ["--policy best", "--bots 8", "--loss 2", "--connect 127.0.0.1:0", "--listen 7777"] {
        let (status, text) = run(flags);
        assert!(status == Some(2) && text.contains(flags.split(' ').next().unwrap()), "{text}");
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn sighup_ends_the_game_in_order() {
    use std::os::unix::process::CommandExt;

    let mut command = command("--listen 127.0.0.1:0 --bots 1 --json");
    // SAFETY: `signal` is async-signal-safe. It is called in case the tests run under `nohup`.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        });
    }
    let mut server = Server(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("listening"));
    // SAFETY: it takes no pointer.
    assert_eq!(unsafe { libc::kill(server.0.id() as _, libc::SIGHUP) }, 0);
    // The result is printed once every player has left.
    assert!(lines.next().unwrap().contains("seconds") && server.0.wait().unwrap().success());
}

#[test]
fn bots_in_two_processes_hit_each_other_over_udp() {
    let flags = "--listen 127.0.0.1:0 --bots 2 --policy mutual --json";
    let mut server = Server(command(flags).stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let line: Value = serde_json::from_str(&line).unwrap();
    let [address, key] = ["listening", "public_key"].map(|name| line[name].as_str().unwrap());

    let (status, text) = run(&format!("--connect {address} --policy verify"));
    assert!(status == Some(1) && text.contains("the same --policy"), "{text}");

    let (status, text) =
        run(&format!("--connect {}@{address} --policy mutual --seconds 60", "09".repeat(32)));
    assert!(status == Some(1) && text.contains("pinned"), "{text}");

    let args = args(&format!("--connect {key}@{address} --policy mutual"));
    let (mut party, timers) = (Party::new(&args, 1).unwrap(), Timers::start().unwrap());
    let is_hurt = |it: Object| it.kind == WIZARD && value(&it) < FULL_HEALTH;
    while !party.players[0].0.objects(timers.now()).any(is_hurt) {
        assert!(timers.now() < Instant::from_secs(300), "nobody was hit");
        party.update(timers.now()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

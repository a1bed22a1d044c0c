//! The README's game, in processes of its own.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use tickwire_tests::PATIENCE;
use tickwire_tests::fixtures::LocalRelay;

struct Racer {
    process: Child,
    places: Receiver<[u8; 4]>,
}

impl Racer {
    fn start(relay: &LocalRelay) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_readme"));
        let mut process =
            command.arg(&relay.address).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (output, (sender, places)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        let mut lines = output.lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        Self { process, places }
    }

    fn wait_for(&self, wanted: impl Fn([u8; 4]) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !wanted(self.places.recv_timeout(deadline - Instant::now()).unwrap()) {}
    }
}

impl Drop for Racer {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn a_second_player_joins_the_race_and_both_hear_the_relay_stop() {
    let relay = LocalRelay::start().unwrap();
    let first = Racer::start(&relay);
    first.wait_for(|places| matches!(places, [10..=255, 0, 0, 0]));
    let mut racers = [first, Racer::start(&relay)];
    for racer in &racers {
        racer.wait_for(|places| matches!(places, [20..=255, 10..=255, 0, 0]));
    }

    drop(relay);
    for Racer { process, .. } in &mut racers {
        let mut error = String::new();
        process.stderr.take().unwrap().read_to_string(&mut error).unwrap();
        assert!(!process.wait().unwrap().success() && error.contains("RelayStopped"), "{error}");
    }
}

//! The README's game, in processes of its own.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use tickwire_tests::TIMEOUT;
use tickwire_tests::fixtures::LocalRelay;

struct Boat {
    distance: u32,
    speed: u8,
}

fn parse(line: &str) -> Option<Boat> {
    let (distance, speed) = line.split_once(" m at speed ")?;
    Some(Boat { distance: distance.parse().ok()?, speed: speed.parse().ok()? })
}

struct Rower {
    process: Child,
    boats: Receiver<Boat>,
}

impl Rower {
    fn start(relay: &LocalRelay) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_readme"));
        let mut process =
            command.arg(&relay.address).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (output, (sender, boats)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        let mut lines = output.lines().map_while(|line| parse(&line.ok()?));
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        Self { process, boats }
    }

    fn wait_for(&self, wanted: impl Fn(&Boat) -> bool) -> Boat {
        let deadline = Instant::now() + TIMEOUT;
        let mut boats =
            std::iter::repeat_with(|| self.boats.recv_timeout(deadline - Instant::now()).unwrap());
        boats.find(wanted).unwrap()
    }
}

impl Drop for Rower {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn the_boat_speeds_up_with_a_second_rower_and_goes_on_without_the_first() {
    let relay = LocalRelay::start().unwrap();
    let first = Rower::start(&relay);
    first.wait_for(|boat| boat.speed == 1 && boat.distance >= 10);
    let mut second = Rower::start(&relay);
    let together = first.wait_for(|boat| boat.speed == 2);
    second.wait_for(|boat| boat.speed == 2 && boat.distance >= together.distance);

    drop(first);
    second.wait_for(|boat| boat.speed == 1 && boat.distance > together.distance + 40);

    drop(relay);
    let mut error = String::new();
    second.process.stderr.take().unwrap().read_to_string(&mut error).unwrap();
    assert!(!second.process.wait().unwrap().success() && error.contains("RelayStopped"), "{error}");
}

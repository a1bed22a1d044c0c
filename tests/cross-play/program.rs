//! A running program, and every line that it has printed.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

const TIMEOUT: Duration = Duration::from_secs(400);

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// A file in Cargo's target folder.
pub fn built(path: &str) -> PathBuf {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(path);
    assert!(file.exists(), "{file:?} is missing: .ci/cpp builds it");
    file
}

pub struct Program {
    pub name: &'static str,
    child: Child,
    lines: Arc<Mutex<Vec<String>>>,
}

impl Program {
    pub fn start(name: &'static str, command: &mut Command) -> Self {
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let (output, lines) = (child.stdout.take().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let shared = lines.clone();
        std::thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                println!("{name}: {line}");
                shared.lock().unwrap().push(line);
            }
        });
        Self { name, child, lines }
    }

    /// `tickwire relay`, on a free port of loopback.
    pub fn relay(flags: &[&str]) -> (Self, SocketAddr) {
        let mut command = Command::new(built("debug/tickwire"));
        let mut relay =
            Self::start("relay", command.args(["relay", "--json", "--udp", "127.0.0.1:0"]).args(flags));
        let address = relay.wait_for("listening", |_| true)["udp"].as_str().unwrap().parse().unwrap();
        (relay, address)
    }

    pub fn assert_running(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "{} has ended", self.name);
    }

    /// Fails if the program has ended.
    pub fn lines(&mut self) -> Vec<String> {
        self.assert_running();
        self.lines.lock().unwrap().clone()
    }

    /// The JSON lines of one kind.
    pub fn events(&mut self, kind: &str) -> Vec<Value> {
        let objects = self.lines().into_iter().map(|line| serde_json::from_str::<Value>(&line).unwrap());
        objects.filter(|object| object["event"] == kind).collect()
    }

    pub fn wait_for(&mut self, kind: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut found = None;
        wait_until(&format!("{kind} from {}", self.name), || {
            found = self.events(kind).into_iter().find(&is_wanted);
            found.is_some()
        });
        found.unwrap()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// What one player has said of its state at each checkpoint.
pub type Checkpoints = BTreeMap<u32, String>;

/// The longest run of frames, after `start`, in which all players reported every checkpoint. Any that differs
/// fails the test.
///
/// A starved process reports only the latest of those that it catches up through, which starts a new run.
pub fn agreed_frames(players: &[(&str, Checkpoints)], start: u32) -> u32 {
    let mut reports = BTreeMap::<u32, Vec<(&str, &str)>>::new();
    for (name, checkpoints) in players {
        for (&frame, state) in checkpoints {
            reports.entry(frame).or_default().push((name, state));
        }
    }
    let frames: Vec<_> = reports.keys().collect();
    let interval = frames.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(0);
    let (mut longest, mut run, mut expected) = (0, 0, None);
    for (frame, states) in reports {
        assert!(states.iter().all(|(_, state)| *state == states[0].1), "at frame {frame}: {states:#?}");
        if frame > start && states.len() == players.len() {
            run = if expected == Some(frame) { run + interval } else { 0 };
            (longest, expected) = (longest.max(run), Some(frame + interval));
        }
    }
    longest
}

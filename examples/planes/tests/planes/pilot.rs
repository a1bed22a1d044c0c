//! A `planes` process that flies by itself, and what it prints.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

pub const TIMEOUT: Duration = Duration::from_secs(120);

/// Dropping it kills the process.
pub struct Pilot {
    pub process: Child,
    lines: Receiver<Value>,
    /// The kinds of line so far.
    events: BTreeSet<String>,
    /// Its own digest at each checkpoint so far.
    pub digests: BTreeMap<u64, String>,
}

impl Pilot {
    pub fn start(flags: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planes"));
        command.args(["--json", "--frames", "9000"]).args(flags.split(' '));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        let parsed = output.lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
        std::thread::spawn(move || parsed.into_iter().try_for_each(|line| sender.send(line)));
        Self { process, lines, events: BTreeSet::new(), digests: BTreeMap::new() }
    }

    /// Reads up to the next line of this kind.
    #[track_caller]
    pub fn expect(&mut self, event: &str) -> Value {
        loop {
            let line = self.lines.recv_timeout(TIMEOUT).unwrap();
            assert!(line["event"] != "desync" && line["status"] != "closed", "{line}");
            if line["event"] == "checkpoint" {
                self.digests.insert(line["frame"].as_u64().unwrap(), line["digest"].as_str().unwrap().into());
            }
            self.events.insert(line["event"].as_str().unwrap().into());
            if line["event"] == event {
                return line;
            }
        }
    }

    /// The same, unless there has been one. On a busy machine, a host may stall and be replaced at any time.
    #[track_caller]
    pub fn expect_once(&mut self, event: &str) {
        if !self.events.contains(event) {
            self.expect(event);
        }
    }

    /// The frame of its latest checkpoint.
    pub fn frame(&self) -> u64 {
        self.digests.keys().last().copied().unwrap_or(0)
    }

    pub fn play_to(&mut self, frame: u64) {
        while self.frame() < frame {
            self.expect("checkpoint");
        }
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: libc::c_int) {
        // SAFETY: it takes no pointers, and the id is our child's until we wait for that.
        assert_eq!(unsafe { libc::kill(self.process.id() as libc::pid_t, signal) }, 0);
    }
}

impl Drop for Pilot {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

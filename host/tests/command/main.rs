//! The `tickwire` command, run as a user runs it.

mod cron;
#[cfg(unix)]
mod file_size;
mod hosted;
mod inspect;
mod interface;
#[cfg(unix)]
mod manual;
mod reckon;
mod replay;
mod sim;
mod token;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

/// A scratch folder to run commands in.
struct Shell(tempfile::TempDir);

struct Run(Output);

impl Shell {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire"));
        command.args(line.split(' ')).current_dir(&self.0).env_remove("RUST_LOG");
        command
    }

    fn run(&self, line: &str) -> Run {
        Run(self.command(line).output().unwrap())
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exits(0, "").json()
    }
}

/// A relay that runs until this is dropped.
struct Relay {
    child: Child,
    first_line: String,
}

impl Relay {
    fn start(mut command: Command) -> Self {
        let mut relay =
            Self { child: command.stdout(Stdio::piped()).spawn().unwrap(), first_line: String::new() };
        BufReader::new(relay.child.stdout.as_mut().unwrap()).read_line(&mut relay.first_line).unwrap();
        assert!(relay.first_line.contains("listening"), "{command:?} did not start");
        relay
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Run {
    #[track_caller]
    fn exits(self, status: i32, cause: &str) -> Self {
        let stderr = String::from_utf8_lossy(&self.0.stderr);
        assert_eq!(self.0.status.code(), Some(status), "{stderr}");
        assert!(stderr.contains(cause), "{cause:?} is not in {stderr:?}");
        self
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.0.stdout).unwrap()
    }

    fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }
}

/// A page of the manual.
fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)).unwrap()
}

//! The command as a child process. The cluster's tests use this too.

use std::path::Path;
use std::process::Command;

/// How long a test waits for anything.
pub const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(120);

pub fn tickwire(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire"));
    command.args(line.split_whitespace()).current_dir(folder);
    command
}

#[cfg(unix)]
pub fn signal(child: &std::process::Child, name: &str) {
    let status = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status();
    assert!(status.unwrap().success());
}

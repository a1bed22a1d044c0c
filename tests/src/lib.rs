//! What tests in several packages share.

pub mod fixtures;
#[cfg(doctest)]
mod manual;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// How long a test waits for anything before it fails.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// A real server from npm, on a free port of loopback. It ends when this is dropped.
pub struct PomeloServer {
    process: Child,
    port: String,
}

impl PomeloServer {
    /// Starts `pomelo/server.js` with `flags`, and waits until it listens.
    pub fn start(flags: &[&str]) -> Self {
        let mut command = Command::new("node");
        command.args(["--no-deprecation", "server.js", "--port", "0", "--watch-stdin"]).args(flags);
        command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/pomelo"));
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("Node is missing");
        let (log, (sender, ports)) = (process.stdout.take().expect("it is piped"), mpsc::channel());
        thread::spawn(move || {
            for line in BufReader::new(log).lines().map_while(Result::ok) {
                match line.strip_prefix("listening on 127.0.0.1:") {
                    Some(port) => _ = sender.send(port.to_owned()),
                    // Shown only if the test fails.
                    None => println!("server: {line:.200}"),
                }
            }
        });
        let mut server = Self { process, port: String::new() };
        server.port =
            ports.recv_timeout(TIMEOUT).expect("the server did not start: run `npm ci` in tests/pomelo");
        server
    }

    /// Its address for the scheme `tcp` or `ws`.
    pub fn address(&self, scheme: &str) -> String {
        format!("{scheme}://127.0.0.1:{}", self.port)
    }
}

impl Drop for PomeloServer {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

//! `tickwire relay` as a child process.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use super::child::{signal, tickwire};
use super::etcd::{free_port, http};

pub struct Node {
    /// Of both UDP and TCP.
    pub address: String,
    metrics: String,
    command: Command,
    child: Child,
    /// Those of all its runs.
    events: Arc<Mutex<Vec<Value>>>,
}

fn spawn(command: &mut Command, events: Arc<Mutex<Vec<Value>>>) -> Child {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    // A node that is killed may leave half a line.
    let parsed = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
    thread::spawn(move || {
        parsed.filter(|it| it["event"] != "checkpoint").for_each(|it| events.lock().unwrap().push(it))
    });
    child
}

impl Node {
    pub fn start(folder: &Path, flags: &str) -> Self {
        let [address, metrics] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
        let line = format!("relay --udp {address} --tcp {address} --metrics {metrics} --json {flags}");
        let (mut command, events) = (tickwire(folder, &line), Arc::<Mutex<_>>::default());
        Self { address, metrics, child: spawn(&mut command, events.clone()), command, events }
    }

    pub fn restart(&mut self) {
        assert!(self.has_exited());
        self.child = spawn(&mut self.command, self.events.clone());
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    pub fn signal(&self, name: &str) {
        signal(&self.child, name);
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.events.lock().unwrap().iter().filter(|event| event["event"] == kind).cloned().collect()
    }

    /// The room of each event of this kind.
    pub fn rooms(&self, kind: &str) -> Vec<String> {
        self.events(kind).iter().map(|event| event["room"].as_str().unwrap().into()).collect()
    }

    pub fn latest_events(&self, room: Option<&str>) -> String {
        let events = self.events.lock().unwrap();
        let events = Vec::from_iter(events.iter().filter(|it| {
            it["event"] != "snapshot" && room.is_none_or(|room| it["room"].is_null() || it["room"] == room)
        }));
        events[events.len().saturating_sub(20)..].iter().map(|event| format!("{event}\n")).collect()
    }

    /// The status of a `GET`, or 0 if the node is not there.
    pub fn status(&self, path: &str) -> u16 {
        http(&self.metrics, &format!("GET {path}"), "")
            .split(' ')
            .nth(1)
            .map_or(0, |code| code.parse().unwrap())
    }

    /// The value of a series, named without `tickwire_`.
    pub fn metric(&self, series: &str) -> Option<u64> {
        let (page, name) = (http(&self.metrics, "GET /metrics", ""), format!("tickwire_{series} "));
        page.lines().find_map(|line| line.strip_prefix(&name))?.parse().ok()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

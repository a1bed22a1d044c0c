//! Prints events on a thread of its own, so that a slow reader cannot stall the rooms.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use super::lines::Line;
use crate::failure::Failure;
use crate::output;

/// Lines that may wait for the reader. Later ones are counted and dropped.
const BACKLOG_LINES: usize = 65_536;
/// How long a stopping relay waits for its reader.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Printer {
    lines: SyncSender<String>,
    /// Hangs up when the thread is done.
    done: Receiver<()>,
    as_json: bool,
    dropped: u64,
}

impl Printer {
    pub fn start(as_json: bool) -> Self {
        let (lines, backlog) = mpsc::sync_channel::<String>(BACKLOG_LINES);
        let (running, done) = mpsc::channel();
        thread::spawn(move || {
            let _running = running;
            if let Err(Failure::Input(cause)) = backlog.iter().try_for_each(|line| output::print(&line)) {
                output::tell("warning", format!("{cause}; the relay goes on without printing events"));
            }
        });
        Self { lines, done, as_json, dropped: 0 }
    }

    pub fn print(&mut self, line: Line) {
        if self.dropped > 0 && self.send(Line::dropped(self.dropped)) {
            self.dropped = 0;
        }
        if !self.send(line) {
            self.dropped += 1;
        }
    }

    fn send(&self, line: Line) -> bool {
        self.lines.try_send(if self.as_json { line.into_json() } else { line.into_text() }).is_ok()
    }

    pub fn finish(mut self, last: Line) {
        self.print(last);
        drop(self.lines);
        _ = self.done.recv_timeout(DRAIN_TIMEOUT);
    }
}

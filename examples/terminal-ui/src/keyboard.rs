//! Reads the terminal on a thread of its own, because crossterm never returns from reading one that is gone.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ratatui::crossterm::event::{self, Event};
use ratatui::crossterm::terminal;

/// Longer than crossterm waits for a terminal's answer.
const QUERY_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Keyboard {
    pub supports_kitty_protocol: bool,
    /// An error is the last.
    pub events: Receiver<io::Result<Event>>,
}

impl Keyboard {
    /// The terminal must be in raw mode. The thread lasts until the process ends.
    pub fn start() -> Self {
        let ((answer, answers), (sender, events)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            _ = answer.send(terminal::supports_keyboard_enhancement().unwrap_or(false));
            loop {
                let event = event::read();
                let has_failed = event.is_err();
                if sender.send(event).is_err() || has_failed {
                    break;
                }
            }
        });
        Self { supports_kitty_protocol: answers.recv_timeout(QUERY_TIMEOUT).unwrap_or(false), events }
    }
}

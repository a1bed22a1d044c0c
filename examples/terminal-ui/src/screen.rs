//! What a game shows in the terminal.

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use tickwire::time::Instant;

use crate::error::Result;
use crate::palette;

/// What [`run`](crate::terminal::run) drives. It reads no clock and no terminal, so tests can drive it too.
pub trait Screen {
    /// Says that the terminal reports when keys are released.
    fn expect_releases(&mut self) {}

    /// The keys that are down will not be seen to come up.
    fn lose_focus(&mut self) {}

    fn handle_key(&mut self, key: KeyEvent) -> Result;

    /// Begins to close, as for the quit key.
    fn quit(&mut self);

    fn update(&mut self, now: Instant) -> Result;

    /// When to update again, if that is before the next picture.
    fn next_deadline(&self, _now: Instant) -> Instant {
        Instant::MAX
    }

    /// Sleeps until there may be news, or for `timeout` at most.
    fn wait(&mut self, timeout: std::time::Duration) {
        std::thread::sleep(timeout);
    }

    fn draw(&self, frame: &mut Frame<'_>, now: Instant);

    fn is_done(&self) -> bool;
}

/// In raw mode Ctrl-C is a key like any other.
pub fn is_quit(key: KeyEvent) -> bool {
    let is_ctrl_c = key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL);
    key.kind == KeyEventKind::Press
        && (is_ctrl_c || matches!(key.code, KeyCode::Esc | KeyCode::Char('q' | 'Q')))
}

/// Draws a line of keys, and what they do.
pub fn draw_help(frame: &mut Frame<'_>, area: Rect, help: &[(&str, &str)]) {
    let entry = |&(key, action): &(&str, &str)| {
        [format!(" {key}").fg(palette::ACCENT), format!(" {action} ").fg(palette::DIM)]
    };
    // Entries go until the line fits, but never the last, which says how to quit.
    let Some((quit, others)) = help.split_last() else { return };
    let mut lines = (0..=others.len())
        .rev()
        .map(|count| others[..count].iter().chain([quit]).flat_map(entry).collect::<Line<'_>>());
    if let Some(line) = lines.find(|line| line.width() <= usize::from(area.width)) {
        frame.render_widget(line.centered(), area);
    }
}

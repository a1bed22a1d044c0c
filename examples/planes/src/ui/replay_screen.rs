//! The screen of a recording.

use planes_rules::TICK_HZ;
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::LineGauge;
use terminal_ui::error::Result;
use terminal_ui::palette;
use terminal_ui::screen::{Screen, is_quit};
use tickwire::math::Fixed;
use tickwire::time::Instant;

use super::scene::Scene;
use crate::playback::{Playback, Summary};

const SEEK_FRAMES: u32 = 5 * TICK_HZ;
const SLOWEST: f64 = 0.125;
const FASTEST: f64 = 16.0;
const HELP: &[(&str, &str)] =
    &[("space", "pause"), ("←→", "seek"), ("↑↓", "speed"), ("home", "restart"), ("q", "quit")];

pub struct ReplayScreen<'a> {
    playback: Playback<'a>,
    summary: &'a Summary,
    speed: f64,
    /// How far the picture is from the previous frame to the current one. At 1 the next step is due.
    blend: f64,
    last_update: Instant,
    is_paused: bool,
    is_done: bool,
}

impl<'a> ReplayScreen<'a> {
    pub fn new(playback: Playback<'a>, summary: &'a Summary) -> Self {
        let last_update = Instant::ZERO;
        Self { playback, summary, speed: 1.0, blend: 1.0, last_update, is_paused: false, is_done: false }
    }

    fn notice(&self) -> Option<&'static str> {
        match self.playback.position() >= self.summary.frames {
            true if self.summary.is_cut_off => Some("The recording is cut off here"),
            true => Some("The end"),
            false => self.is_paused.then_some("Paused"),
        }
    }

    fn draw_progress(&self, frame: &mut Frame<'_>, area: Rect) {
        let (position, length) = (self.playback.position(), self.summary.frames);
        let panel = palette::panel("Replay");
        let [bar, facts] = Layout::vertical([Constraint::Length(1); 2]).areas(panel.inner(area));
        let gauge = LineGauge::default()
            .ratio((f64::from(position) / f64::from(length.max(1))).min(1.0))
            .label(format!("{} / {}", minutes(position), minutes(length)))
            .filled_symbol("━")
            .filled_style(palette::ACCENT)
            .unfilled_style(palette::FAINT);
        let text = format!("speed {}×   {} checkpoints agree", self.speed, self.summary.checkpoints);
        frame.render_widget(panel, area);
        frame.render_widget(gauge, bar);
        frame.render_widget(Line::from(text).fg(palette::DIM), facts);
    }
}

fn minutes(frames: u32) -> String {
    let seconds = frames / TICK_HZ;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

impl Screen for ReplayScreen<'_> {
    fn handle_key(&mut self, key: KeyEvent) -> Result {
        let position = self.playback.position();
        match key.code {
            _ if key.kind == KeyEventKind::Release => {}
            _ if is_quit(key) => self.quit(),
            KeyCode::Char(' ') => self.is_paused = !self.is_paused,
            KeyCode::Up => self.speed = (self.speed * 2.0).min(FASTEST),
            KeyCode::Down => self.speed = (self.speed / 2.0).max(SLOWEST),
            KeyCode::Left => self.playback.seek(position.saturating_sub(SEEK_FRAMES))?,
            KeyCode::Right => self.playback.seek(position + SEEK_FRAMES)?,
            KeyCode::Home => self.playback.seek(0)?,
            _ => {}
        }
        Ok(())
    }

    fn quit(&mut self) {
        self.is_done = true;
    }

    fn update(&mut self, now: Instant) -> Result {
        let elapsed = std::time::Duration::from(now - std::mem::replace(&mut self.last_update, now));
        if !self.is_paused {
            self.blend += elapsed.as_secs_f64() * self.speed * f64::from(TICK_HZ);
        }
        while self.blend > 1.0 {
            self.blend = if self.playback.step()? { self.blend - 1.0 } else { 1.0 };
        }
        Ok(())
    }

    fn draw(&self, frame: &mut Frame<'_>, _now: Instant) {
        let (game, blend) = (&self.playback.game, Fixed::from_f64(self.blend));
        let footer = Scene { game, session: None, blend, own_seat: None, notice: self.notice(), help: HELP }
            .draw(frame);
        self.draw_progress(frame, footer);
    }

    fn is_done(&self) -> bool {
        self.is_done
    }
}

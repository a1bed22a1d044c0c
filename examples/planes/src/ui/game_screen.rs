//! The screen of a live game.

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind};
use terminal_ui::error::Result;
use terminal_ui::screen::{Screen, is_quit};
use tickwire::frame_sync::Status;
use tickwire::time::Instant;

use super::controls::{Control, Controls};
use super::graph::Graph;
use super::news::News;
use super::scene::Scene;
use crate::game::{own_seat, press};
use crate::net::Player;

const HELP: &[(&str, &str)] = &[
    ("←→", "steer"),
    ("space", "fire"),
    ("↑", "straight"),
    ("1 2", "lag"),
    ("3 4", "loss"),
    ("0", "clear"),
    ("q", "quit"),
];
/// A spectator has no use for this many entries at the start of the help.
const FLYING_KEYS: usize = 3;

pub struct GameScreen<'p, 'a> {
    player: &'p mut Player<'a>,
    controls: Controls,
    graph: Graph,
    news: News,
    frame_limit: Option<u32>,
    is_leaving: bool,
}

impl<'p, 'a> GameScreen<'p, 'a> {
    pub fn new(player: &'p mut Player<'a>, frame_limit: Option<u32>) -> Self {
        Self {
            player,
            controls: Controls::default(),
            graph: Graph::default(),
            news: News::default(),
            frame_limit,
            is_leaving: false,
        }
    }

    fn notice<'n>(&self, news: Option<&'n str>) -> Option<&'n str> {
        let session = self.player.session();
        let is_filled = session.seats().iter().any(|seat| session.roster().lagging.contains(seat));
        match session.status() {
            _ if self.is_leaving => Some("Leaving…"),
            Status::Connecting => Some("Connecting…"),
            Status::Joining => Some("Joining…"),
            Status::Paused => Some("Paused"),
            Status::Ended(_) => Some("The game is over"),
            _ if news.is_some() => news,
            _ if self.player.is_out_of_sync() => Some("Out of sync"),
            _ if is_filled => Some("Your inputs arrive too late"),
            _ => None,
        }
    }
}

fn control(key: KeyCode) -> Option<Control> {
    match key {
        KeyCode::Left | KeyCode::Char('a' | 'A') => Some(Control::Left),
        KeyCode::Right | KeyCode::Char('d' | 'D') => Some(Control::Right),
        KeyCode::Up | KeyCode::Char('w' | 'W') => Some(Control::Straight),
        KeyCode::Char(' ') => Some(Control::Fire),
        _ => None,
    }
}

impl Screen for GameScreen<'_, '_> {
    fn expect_releases(&mut self) {
        self.controls.has_releases = true;
    }

    fn lose_focus(&mut self) {
        self.controls.release_all();
    }

    fn handle_key(&mut self, key: KeyEvent) -> Result {
        match (control(key.code), key.kind) {
            (Some(control), KeyEventKind::Release) => self.controls.release(control),
            (Some(control), _) => self.controls.press(control),
            (None, KeyEventKind::Release) => {}
            (None, _) if is_quit(key) => self.quit(),
            (None, _) => self.player.set_impairment(self.player.impairment().with_key(key.code)),
        }
        Ok(())
    }

    fn quit(&mut self) {
        self.is_leaving = true;
        self.player.client.session_mut().leave();
    }

    fn update(&mut self, now: Instant) -> Result {
        let mut buttons = 0;
        if let Some(seat) = own_seat(self.player.session()) {
            buttons = self.controls.buttons(self.player.game.world.planes[seat].is_loaded());
            press(self.player.client.session_mut(), buttons);
        }

        let input_frame = self.player.session().input_frame();
        self.player.update(now)?;
        // Most updates fall between ticks. A tap is spent only once the session has taken it.
        if input_frame.is_some() && self.player.session().input_frame() != input_frame {
            self.controls.tick(buttons);
        }

        while let Some(event) = self.player.poll_event() {
            self.news.note(now, event, self.player);
        }
        let session = self.player.session();
        self.graph.observe(now, session.stats(), session.traffic());
        if self.frame_limit.is_some_and(|limit| self.player.frames_played() >= limit) {
            self.quit();
        }
        Ok(())
    }

    fn next_deadline(&self, _now: Instant) -> Instant {
        self.player.next_deadline()
    }

    fn wait(&mut self, timeout: std::time::Duration) {
        self.player.wait(timeout);
    }

    fn draw(&self, frame: &mut Frame<'_>, now: Instant) {
        let (session, game) = (self.player.session(), &self.player.game);
        let (own_seat, news) = (own_seat(session), self.news.notice(now, self.player));
        let help = if own_seat.is_some() { HELP } else { &HELP[FLYING_KEYS..] };
        let scene = Scene {
            game,
            session: Some(session),
            blend: session.blend(now),
            own_seat,
            notice: self.notice(news.as_deref()),
            help,
        };
        let footer = scene.draw(frame);
        self.graph.draw(frame, footer, self.player.impairment());
    }

    fn is_done(&self) -> bool {
        self.player.is_closed()
    }
}

//! The game in a terminal.

mod arena;
mod panels;

use kit::error::Result;
use kit::screen::{Screen, is_quit};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind};
use tickwire::math::Vec2;
use tickwire::time::Instant;

use crate::cli::Args;
use crate::client::Client;
use crate::party::Party;
use crate::rules::point;
use crate::wires::POLL_PERIOD;

pub struct Duel<'a> {
    /// The first of its players is at the keyboard.
    pub party: Party,
    args: &'a Args,
    shows_truth: bool,
    has_releases: bool,
    /// The directions whose keys are down. Where releases are not reported, the last one pressed.
    held: Vec<Vec2>,
    is_leaving: bool,
}

impl<'a> Duel<'a> {
    pub fn new(mut party: Party, args: &'a Args) -> Result<Self> {
        for index in 0..=args.bots() {
            party.add_player(args, index > 0)?;
        }
        Ok(Self { party, args, shows_truth: false, has_releases: false, held: Vec::new(), is_leaving: false })
    }

    fn client(&self) -> &Client {
        &self.party.players[0].client
    }

    fn steer(&mut self, direction: Vec2, is_down: bool) {
        let was_reversed = self.held.contains(&-direction);
        self.held.retain(|&held| self.has_releases && held != direction);
        // With no releases to go by, a wizard walks on until the opposite key stops it.
        if is_down && (self.has_releases || !was_reversed) {
            self.held.push(direction);
        }
    }
}

impl Screen for Duel<'_> {
    fn expect_releases(&mut self) {
        self.has_releases = true;
    }

    fn lose_focus(&mut self) {
        self.held.clear();
    }

    fn handle_key(&mut self, key: KeyEvent) -> Result {
        let is_down = key.kind != KeyEventKind::Release;
        let code = key.code.as_char().map_or(key.code, |letter| KeyCode::Char(letter.to_ascii_lowercase()));
        match code {
            KeyCode::Left | KeyCode::Char('a') => self.steer(point(-1, 0), is_down),
            KeyCode::Right | KeyCode::Char('d') => self.steer(point(1, 0), is_down),
            KeyCode::Up | KeyCode::Char('w') => self.steer(point(0, 1), is_down),
            KeyCode::Down | KeyCode::Char('s') => self.steer(point(0, -1), is_down),
            _ if !is_down => {}
            _ if is_quit(key) => self.quit(),
            KeyCode::Char(' ') => self.party.players[0].client.intent.casts = true,
            KeyCode::Char('e') => self.party.players[0].client.intent.taunts = true,
            KeyCode::Char('t') => self.shows_truth ^= key.kind == KeyEventKind::Press,
            _ => self.party.wires.set_impairment(self.party.wires.impairment().with_key(code)),
        }
        Ok(())
    }

    fn quit(&mut self) {
        self.is_leaving = true;
        self.party.leave();
    }

    fn update(&mut self, now: Instant) -> Result {
        let client = self.client();
        let is_down = client.actions.id().and_then(|me| client.status(me)).is_some_and(|it| it.health == 0);
        if is_down && !self.has_releases {
            self.held.clear();
        }
        self.party.players[0].client.intent.direction =
            self.held.iter().fold(Vec2::ZERO, |sum, &held| sum + held);
        if self.args.seconds.is_some_and(|seconds| now >= Instant::from_secs(seconds)) {
            self.quit();
        }
        self.party.update(now)?;
        if self.is_leaving { Ok(()) } else { self.party.check() }
    }

    fn next_deadline(&self, now: Instant) -> Instant {
        now + POLL_PERIOD
    }

    fn draw(&self, frame: &mut Frame<'_>, _now: Instant) {
        panels::draw(frame, self);
    }

    fn is_done(&self) -> bool {
        self.party.has_left()
    }
}

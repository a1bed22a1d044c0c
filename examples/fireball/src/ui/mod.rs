//! The game in a terminal.

mod arena;
mod panels;

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind};
use terminal_ui::error::Result;
use terminal_ui::impairment::Impairment;
use terminal_ui::screen::{Screen, is_quit};
use tickwire::math::Vec2;
use tickwire::state_sync::replication::{Client, Object};
use tickwire::time::Instant;

use crate::cli::Args;
use crate::party::{POLL_PERIOD, Party};
use crate::player::{Player, own_wizard};
use crate::rules::{WIZARD, WIZARDS, point};

pub struct Duel<'a> {
    /// The first of its players is at the keyboard.
    pub party: Party,
    args: &'a Args,
    now: Instant,
    impairment: Impairment,
    shows_truth: bool,
    has_releases: bool,
    /// The directions whose keys are down. Where releases are not reported, the last one pressed.
    held: Vec<Vec2>,
    is_done: bool,
}

impl<'a> Duel<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let (mut party, now, impairment) =
            (Party::new(args, 1 + args.bots())?, Instant::ZERO, args.impairment());
        party.players[0].1.bot = None;
        Ok(Self {
            party,
            args,
            now,
            impairment,
            shows_truth: false,
            has_releases: false,
            held: Vec::new(),
            is_done: false,
        })
    }

    fn client(&self) -> &Client<'static> {
        &self.party.players[0].0
    }

    fn player(&self) -> &Player {
        &self.party.players[0].1
    }

    fn objects(&self, kind: u8) -> impl Iterator<Item = Object> {
        self.client().objects(self.now).filter(move |it| it.kind == kind)
    }

    /// A wizard as its owner has it, or anything as the server does, if they are in this process.
    fn truth(&self, object: &Object) -> Option<Object> {
        let owner = self
            .party
            .players
            .iter()
            .find(|(client, _)| object.kind == WIZARD && client.id() == object.owner);
        match owner {
            Some((client, _)) => client.object(self.now, object.id),
            None => self.party.server.as_ref()?.0.object(self.now, object.id),
        }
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

/// The index of an object's owner, for its name and its colour.
fn seat(object: &Object) -> usize {
    object.owner.map_or(0, |owner| owner.index() % WIZARDS)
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
            KeyCode::Char(' ') => self.party.players[0].1.intent.casts = true,
            KeyCode::Char('e') => self.party.players[0].1.intent.taunts = true,
            KeyCode::Char('t') => self.shows_truth ^= key.kind == KeyEventKind::Press,
            _ => {
                self.impairment = self.impairment.with_key(code);
                self.party.impair(self.impairment);
            }
        }
        Ok(())
    }

    fn quit(&mut self) {
        self.party.leave();
        self.is_done = true;
    }

    fn update(&mut self, now: Instant) -> Result {
        self.now = now;
        if !self.has_releases && own_wizard(self.client(), now).is_none() {
            self.held.clear();
        }
        self.party.players[0].1.intent.direction = self.held.iter().fold(Vec2::ZERO, |sum, &held| sum + held);
        if self.args.seconds.is_some_and(|seconds| now >= Instant::from_secs(seconds)) {
            self.quit();
        }
        if self.is_done { Ok(()) } else { self.party.update(now) }
    }

    fn next_deadline(&self, now: Instant) -> Instant {
        now + POLL_PERIOD
    }

    fn draw(&self, frame: &mut Frame<'_>, _now: Instant) {
        panels::draw(frame, self);
    }

    fn is_done(&self) -> bool {
        self.is_done
    }
}

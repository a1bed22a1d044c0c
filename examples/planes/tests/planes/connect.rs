//! A player's way into and out of a room, on virtual time.

use clap::Parser;
use planes::cli::Args;
use planes::game::own_seat;
use planes::net::{Bots, Player};
use tickwire::frame_sync::Event;
use tickwire::time::{Duration, Instant};

use crate::support::Folder;

/// A room with one free seat, which outlives its players.
struct Room {
    bots: Bots,
    now: Instant,
}

impl Room {
    fn new() -> Self {
        Self { bots: Bots::new(None).unwrap(), now: Instant::ZERO }
    }

    fn args(&self) -> Args {
        Args::parse_from(["planes", "--connect", &self.bots.address])
    }

    fn play_until(&mut self, player: &mut Player<'_>, done: impl Fn(&Player<'_>) -> bool) -> Vec<Event> {
        let (limit, mut events) = (self.now + Duration::from_secs(60), Vec::new());
        while !done(player) {
            assert!(self.now < limit, "{events:?}");
            self.now += Duration::from_millis(5);
            player.autopilot();
            player.update(self.now).unwrap();
            self.bots.update(self.now);
            events.extend(std::iter::from_fn(|| player.poll_event()));
        }
        events
    }

    fn join<'a>(&mut self, args: &'a Args) -> Player<'a> {
        let mut player = Player::new(args).unwrap();
        self.play_until(&mut player, |player| player.frames_played() >= 50);
        player
    }

    fn leave(&mut self, player: &mut Player<'_>) -> terminal_ui::error::Result {
        player.client.session_mut().leave();
        self.play_until(player, |player| player.is_closed());
        player.finish()
    }
}

#[test]
fn the_stored_token_returns_to_the_seat_until_it_expires() {
    let (folder, mut room) = (Folder::new(), Room::new());
    let args = Args { resume: Some(folder.path("token")), ..room.args() };
    let crashed = room.join(&args);
    let token = folder.read("token");

    let mut restarted = room.join(&args);
    assert!(restarted.has_resumed());
    assert_eq!(own_seat(restarted.session()), own_seat(crashed.session()));
    room.leave(&mut restarted).unwrap();

    assert!(!room.join(&args).has_resumed());
    assert_ne!(folder.read("token"), token);
}

#[test]
fn a_file_that_is_not_a_token_is_left_alone() {
    let (folder, room) = (Folder::new(), Room::new());
    folder.write("token", b"Remember the milk.");
    let error = Player::new(&Args { resume: Some(folder.path("token")), ..room.args() }).err().unwrap();
    assert!(error.to_string().contains("not a resume token"));
    assert_eq!(folder.read("token"), b"Remember the milk.");
}

#[test]
fn a_refusal_is_a_fault() {
    let mut room = Room::new();
    let args = Args { key: Some("a key for a room that has none".into()), ..room.args() };
    let mut player = Player::new(&args).unwrap();
    room.play_until(&mut player, |player| player.is_closed());
    assert!(player.finish().unwrap_err().to_string().contains("the key does not match"));
}

#[test]
fn a_desync_is_a_fault_until_a_reload_repairs_it() {
    let mut room = Room::new();
    let args = room.args();
    let mut player = room.join(&args);
    // A rollback may undo the damage, so it is done again on every frame.
    while !player.is_out_of_sync() {
        player.game.world.round = 99;
        let next = player.frames_played() + 1;
        assert!(next < 1000);
        room.play_until(&mut player, |player| player.frames_played() >= next || player.is_out_of_sync());
    }
    assert!(player.finish().unwrap_err().to_string().contains("not repaired"));

    let events = room.play_until(&mut player, |player| !player.is_out_of_sync());
    assert!(events.iter().any(|event| matches!(event, Event::Reloaded { .. })));
    room.leave(&mut player).unwrap();
}

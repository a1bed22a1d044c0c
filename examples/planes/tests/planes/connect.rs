//! A player's way into and out of a room, on virtual time.

use std::cell::RefCell;
use std::rc::Rc;

use clap::Parser;
use planes::cli::Args;
use planes::game::own_seat;
use planes::net::{Embedded, Player};
use tickwire::frame_sync::Event;
use tickwire::time::{Duration, Instant};
use tickwire_host::client::Transport;

use crate::support::Folder;

/// A room with one free seat, which outlives its players.
#[derive(Clone)]
struct Room(Rc<RefCell<Embedded>>, Vec<u8>);

impl Transport for Room {
    fn send(&mut self, packet: &[u8]) {
        self.0.borrow_mut().send(packet);
    }

    fn receive(&mut self) -> Option<&[u8]> {
        self.1 = self.0.borrow_mut().receive()?.into();
        Some(&self.1)
    }

    fn wait(&mut self, _: std::time::Duration) {}

    fn advance(&mut self, now: Instant) {
        self.0.borrow_mut().advance(now);
    }
}

fn room() -> Room {
    Room(Rc::new(RefCell::new(Embedded::new().unwrap())), Vec::new())
}

fn resuming(folder: &Folder) -> Args {
    Args { resume: Some(folder.path("token")), ..Args::parse_from(["planes"]) }
}

fn play_until(player: &mut Player<'_>, now: &mut Instant, done: impl Fn(&Player<'_>) -> bool) -> Vec<Event> {
    let (limit, mut events) = (*now + Duration::from_secs(60), Vec::new());
    while !done(player) {
        assert!(*now < limit, "{events:?}");
        *now += Duration::from_millis(5);
        player.client.autopilot();
        player.update(*now).unwrap();
        events.extend(std::iter::from_fn(|| player.poll_event()));
    }
    events
}

fn leave(player: &mut Player<'_>, now: &mut Instant) -> kit::error::Result {
    player.client.session.leave();
    play_until(player, now, |player| player.is_closed());
    player.finish()
}

#[test]
fn the_stored_token_returns_to_the_seat_until_it_expires() {
    let (folder, room, now) = (Folder::new(), room(), &mut Instant::from_secs(0));
    let args = resuming(&folder);
    let join = |now: &mut Instant| {
        let mut player = Player::new(&args, room.clone()).unwrap();
        play_until(&mut player, now, |player| player.frames_played() >= 50);
        player
    };
    let crashed = join(now);
    let token = folder.read("token");

    let mut restarted = join(now);
    assert!(restarted.has_resumed());
    assert_eq!(own_seat(&restarted.client.session), own_seat(&crashed.client.session));
    leave(&mut restarted, now).unwrap();

    assert!(!join(now).has_resumed());
    assert_ne!(folder.read("token"), token);
}

#[test]
fn a_file_that_is_not_a_token_is_left_alone() {
    let folder = Folder::new();
    folder.write("token", b"Remember the milk.");
    let error = Player::new(&resuming(&folder), room()).err().unwrap();
    assert!(error.to_string().contains("not a resume token"));
    assert_eq!(folder.read("token"), b"Remember the milk.");
}

#[test]
fn a_refusal_is_a_fault() {
    let args = Args { key: Some("a key for a room that has none".into()), ..Args::parse_from(["planes"]) };
    let mut player = Player::new(&args, room()).unwrap();
    play_until(&mut player, &mut Instant::from_secs(0), |player| player.is_closed());
    assert!(player.finish().unwrap_err().to_string().contains("the key does not match"));
}

#[test]
fn a_desync_is_a_fault_until_a_reload_repairs_it() {
    let (args, now) = (Args::parse_from(["planes"]), &mut Instant::from_secs(0));
    let mut player = Player::new(&args, room()).unwrap();
    play_until(&mut player, now, |player| player.frames_played() >= 50);
    // A rollback may undo the damage, so it is done again on every frame.
    while !player.is_out_of_sync() {
        player.client.game.world.round = 99;
        let next = player.frames_played() + 1;
        assert!(next < 1000);
        play_until(&mut player, now, |player| player.frames_played() >= next || player.is_out_of_sync());
    }
    assert!(player.finish().unwrap_err().to_string().contains("not repaired"));

    let events = play_until(&mut player, now, |player| !player.is_out_of_sync());
    assert!(events.iter().any(|event| matches!(event, Event::Reloaded { .. })));
    leave(&mut player, now).unwrap();
}

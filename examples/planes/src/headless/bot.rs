//! The bot in a real room, in real time.

use terminal_ui::error::Result;
use terminal_ui::signals::Signals;
use terminal_ui::timers::Timers;
use tickwire::frame_sync::{Event, Status};

use super::Report;
use crate::cli::{Args, HEADLESS_FRAMES};
use crate::net::Player;

pub fn fly(mut player: Player<'_>, args: &Args, report: Report) -> Result {
    let frames = args.frames.unwrap_or(HEADLESS_FRAMES);
    let mut timers = Timers::start()?;
    let signals = Signals::watch()?;
    report.event(Event::Status(Status::Connecting), &player)?;
    report.hosting(&player)?;
    // If the output is gone, the seat is still left first.
    let mut printed = Ok(());
    while !player.is_closed() {
        timers.set_logic(player.next_deadline())?;
        player.wait(timers.until_next());
        player.autopilot();
        player.update(timers.now())?;
        while let Some(event) = player.poll_event() {
            printed = printed.and_then(|()| report.event(event, &player));
        }
        if player.frames_played() >= frames || signals.ask_to_quit() || printed.is_err() {
            player.client.session_mut().leave();
        }
    }
    let outcome = player.finish();
    printed?;
    report.flight(&player, &outcome)?;
    outcome
}

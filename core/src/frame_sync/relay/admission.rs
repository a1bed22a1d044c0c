//! Admission: checks a client's settings, and assigns its seats.

use super::members::Members;
use crate::frame_sync::error::{Refusal, Setting};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::hello::Hello;

pub(super) fn check_rules(room: &RoomParams, hello: &Hello<'_>) -> Result<(), Refusal> {
    let theirs = hello.room.params();
    let checks = [
        (Setting::GameId, theirs.game_id == room.game_id, room.game_id),
        (Setting::TickHz, theirs.tick_hz == room.tick_hz, room.tick_hz.into()),
        (Setting::TickFraction, theirs.tick_fraction == room.tick_fraction, room.tick_fraction.into()),
        (Setting::InputBytes, theirs.input_bytes == room.input_bytes, room.input_bytes.into()),
        (Setting::Seats, theirs.seats >= room.seats, room.seats.into()),
        (Setting::StateBytes, theirs.state_bytes >= room.state_bytes, room.state_bytes),
        (Setting::Window, theirs.window >= room.window, room.window() * room.tick.micros() / 1000),
        (Setting::CommandBytes, theirs.command_bytes >= room.command_bytes, room.command_bytes.into()),
        (Setting::Mode, hello.has_lobbies || !room.is_match(), 1),
    ];
    checks
        .into_iter()
        .try_for_each(|(setting, suits, room)| suits.then_some(()).ok_or(Refusal::Differs { setting, room }))
}

/// The lowest free seats, counting those of the members that are `replaced` as free.
pub(super) fn find_seats(
    room: &RoomParams,
    members: &Members<'_>,
    wanted: u8,
    replaced: [Option<usize>; 2],
) -> Result<Seats, Refusal> {
    let others =
        || members.iter().filter(|&(peer, _)| !replaced.contains(&Some(peer.into()))).map(|(_, it)| it.seats);
    let free = others().fold(Seats::first(room.seats), Seats::without);
    let seats = Seats::of(free.iter().take(wanted.into()));
    let spectators = others().filter(|seats| seats.is_empty()).count();
    let is_full =
        seats.len() < wanted || (wanted == 0 && spectators + room.seat_count() >= members.capacity());
    if is_full { Err(Refusal::RoomFull) } else { Ok(seats) }
}

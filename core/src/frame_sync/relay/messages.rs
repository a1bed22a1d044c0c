//! Client messages: who may send which, and what each does to a room.

use super::log::Log;
use super::members::{Member, Presence};
use super::readers::Reading;
use super::requests::Request;
use super::room::{Migration, Room};
use crate::features::LOBBIES;
use crate::frame_sync::error::{CallError, LeaveReason};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::step::Command;
use crate::frame_sync::wire::inputs::{Inputs, Layout};
use crate::frame_sync::wire::message::ClientMessage;
use crate::frame_sync::wire::{self, Item};
use crate::net::DropReason;

enum Progress {
    Done,
    Wait,
}

#[cold]
pub(super) fn expel(room: &mut Room<'_>, peer: u8) {
    room.connections.peers.traffic.count_drop(DropReason::Malformed);
    room.remove(peer, LeaveReason::Misbehaved);
}

/// Handles messages until they run out or one has to wait, and gives their length.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn read_messages(room: &mut Room<'_>, peer: u8, stream: &[u8]) -> usize {
    let mut taken = 0;
    // A message may close the connection.
    while let Some(rest @ [_, ..]) = stream.get(taken..)
        && let Some(member) = room.members.get_mut(peer)
    {
        let layout = Layout { seats: member.seats.len(), input_bytes: room.log.room.params.input_bytes };
        member.is_blocked = false;
        let (result, len) = match wire::split(rest, layout) {
            Ok((Item::Inputs(inputs), len)) => {
                let result = take_inputs(member, &inputs, layout, &mut room.log);
                if let Ok(Progress::Done) = result {
                    room.rounds.note_inputs(member.seats);
                }
                (result, len)
            }
            Ok((Item::Other { kind, body }, len)) => match ClientMessage::read_body(kind, body) {
                Some(message) => (handle_message(room, peer, message), len),
                None => {
                    expel(room, peer);
                    break;
                }
            },
            Err(_) => break,
        };
        if let Ok(Progress::Wait) = result {
            room.members.get_mut(peer).into_iter().for_each(|member| member.is_blocked = true);
            break;
        }
        room.connections.peers.traffic.count_result(result.map(drop));
        taken += len;
    }
    taken
}

/// Takes any message but inputs.
#[inline(never)]
fn handle_message(room: &mut Room<'_>, peer: u8, message: ClientMessage<'_>) -> Result<Progress, DropReason> {
    let member = room.members.get_mut(peer).ok_or(DropReason::UnknownPeer)?;
    let seats = if member.is_seated { member.seats } else { Seats::NONE };
    match message {
        ClientMessage::Seek(frame) => member.input_frame = frame,
        ClientMessage::Command { local, bytes } => {
            let seat = seats.iter().nth(local.into()).ok_or(DropReason::Forbidden)?;
            match room.log.command(Command { seat: Some(seat), bytes }) {
                Err(CallError::Full) => return Ok(Progress::Wait),
                Err(CallError::Length) => return Err(DropReason::Forbidden),
                _ => {}
            }
        }
        ClientMessage::Vote { frame, epoch, digest, held } => {
            // A vote from before a reload is about a state that is gone.
            let is_current =
                room.connections.peers.connection(peer.into()).is_some_and(|it| it.epoch() == epoch);
            let (checkpoints, mut cx) = room.checkpoints();
            if is_current && !checkpoints.vote(peer, (frame, digest, held), &mut cx) {
                return Ok(Progress::Wait);
            }
        }
        ClientMessage::Enter if !member.seats.is_empty() && member.presence != Presence::Entered => {
            member.presence = Presence::EnterRequested;
            if !room.events.has_enough() {
                room.enter(peer);
            }
        }
        ClientMessage::Leave if room.events.has_enough() => return Ok(Progress::Wait),
        ClientMessage::Leave => room.remove(peer, LeaveReason::Quit),
        ClientMessage::Timing(timing) => room.timings.note(peer, timing),
        ClientMessage::Report(_) | ClientMessage::Tail(_) => {
            let seat = seats.lowest().filter(|_| room.log.store.reader(peer).state == Reading::Held);
            let Some(Some(Migration { membership, election })) = room.migration.first_mut() else {
                return Err(DropReason::Forbidden);
            };
            match (message, seat.ok_or(DropReason::Forbidden)?) {
                (ClientMessage::Report(report), seat) => election.note_report(seat, report),
                (ClientMessage::Tail(bytes), seat) => {
                    election.extend(seat, bytes, &mut room.log, &mut membership.directory)
                }
                _ => {}
            }
        }
        ClientMessage::Unknown => {}
        _ => handle_control(room, peer, seats, message)?,
    }
    Ok(Progress::Done)
}

/// Never waits. Those messages that could be repeated without end go through the member's [`Request`]s.
#[inline(never)]
fn handle_control(
    room: &mut Room<'_>,
    peer: u8,
    seats: Seats,
    message: ClientMessage<'_>,
) -> Result<(), DropReason> {
    let (state, member) = (&room.log.room, room.members.get_mut(peer).ok_or(DropReason::UnknownPeer)?);
    let (is_player, is_trusted) =
        (state.params.is_match() && !seats.is_empty(), LOBBIES && member.is_trusted);
    let is_in_charge = is_trusted || (is_player && seats.contains(state.owner));
    // A message that has been overtaken, such as a pause after the end, is no fault.
    match message {
        ClientMessage::Reload => member.requests.put(Request::Reload, true),
        ClientMessage::BadSnapshot => {
            member.requests.put(Request::Reload, true);
            member.doubts_snapshot = true;
            if room.log.store.has_current(peer) {
                let (checkpoints, mut cx) = room.checkpoints();
                checkpoints.snapshots.doubt(peer, &mut cx);
            }
        }
        ClientMessage::Rematch if is_player => member.wants_rematch = room.log.is_closed,
        ClientMessage::Ready { is_ready, settings } if is_player => {
            let is_author = member.is_author || member.requests.has(Request::Settings);
            member.requests.put(Request::Ready, is_ready && (is_author || settings == state.settings_mark()));
        }
        ClientMessage::Pause(paused) if is_player || is_trusted => {
            member.requests.put(Request::Pause, paused)
        }
        ClientMessage::Settings(settings) if is_in_charge => {
            room.lifecycle.want_settings(settings).ok_or(DropReason::Forbidden)?;
            member.requests.put(Request::Settings, true);
            if settings != state.settings.as_slice() {
                member.requests.cancel(Request::Ready);
            }
        }
        ClientMessage::End if is_in_charge => {
            let (lifecycle, mut cx) = room.lifecycle();
            _ = lifecycle.end(&mut cx);
        }
        ClientMessage::Kick { seat, epoch, read } if is_in_charge => {
            if let Some(connection) =
                room.connections.peers.connection(peer.into()).filter(|it| it.epoch() == epoch)
            {
                kick(room, seat, room.log.store.reader(peer).log_offset(connection.distance_to(read)));
            }
        }
        _ => return Err(DropReason::Forbidden),
    }
    let (lifecycle, mut cx) = room.lifecycle();
    lifecycle.serve_requests(peer, &mut cx);
    Ok(())
}

/// Removes the player who held `seat` where the log was at `offset`, if it still does.
fn kick(room: &mut Room<'_>, seat: u8, offset: u32) {
    let store = &room.log.store;
    let was_seen =
        room.log.seating.joined_at(seat).is_some_and(|at| store.behind(at) >= store.behind(offset));
    let holder = room.members.iter_mut().find(|(_, it)| was_seen && it.is_seated && it.seats.contains(seat));
    if let Some((peer, member)) = holder {
        member.is_kicked = true;
        if !room.events.has_enough() {
            room.remove(peer, LeaveReason::Kicked);
        }
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn take_inputs(
    member: &mut Member,
    inputs: &Inputs<'_>,
    layout: Layout,
    log: &mut Log<'_>,
) -> Result<Progress, DropReason> {
    let is_own = member.is_seated && layout.seats > 0 && inputs.changed.is_within(Seats::first(layout.seats));
    if !is_own || inputs.advance.is_some() || !inputs.filled.is_empty() {
        return Err(DropReason::Forbidden);
    } else if !log.take_inputs(member.seats, member.input_frame, inputs) {
        return Ok(Progress::Wait);
    }
    member.input_frame += 1;
    Ok(Progress::Done)
}

//! Makes a running room out of a log and a directory that have come from its players.

use super::members::{Member, Presence};
use super::room::{Migration, Room};
use crate::frame_sync::applicant::Applicant;
use crate::frame_sync::error::{LeaveReason, Refusal};
use crate::frame_sync::wire::migration::{Listing, Report, Term};
use crate::frame_sync::wire::record::{Clock, Record};
use crate::time::Duration;

fn member_of(listing: &Listing) -> Member {
    Member { seniority: listing.join, is_seated: true, ..Member::new(listing.seats, listing.is_trusted) }
}

/// The slot that a listed player has, or else a free one.
fn slot_for(room: &Room<'_>, listing: &Listing) -> Option<u8> {
    let own = room.members.iter().find(|(_, member)| member.seniority == listing.join).map(|(peer, _)| peer);
    own.or_else(|| {
        room.connections.peers.vacancy(|slot| room.members.get(slot as u8).is_none()).map(|it| it as u8)
    })
}

/// Opens a listed player's connection. Its stream waits for its report.
pub(super) fn readmit(
    room: &mut Room<'_>,
    listing: &Listing,
    applicant: &Applicant<'_>,
) -> Result<(), Refusal> {
    let peer = slot_for(room, listing).ok_or(Refusal::RoomFull)?;
    let is_kicked = room.members.get(peer).is_some_and(|member| member.is_kicked);
    room.connect(peer, applicant, Member { is_kicked, ..member_of(listing) }, Some(peer.into()))?;
    room.log.store.hold_reader(peer);
    Ok(())
}

/// Keeps the seats of a player who has not reported, until it does or times out.
pub(super) fn keep_place(room: &mut Room<'_>, listing: &Listing, is_apart: bool) {
    if let Some(peer) = slot_for(room, listing).filter(|&peer| room.members.get(peer).is_none()) {
        room.connections.peers.reset(peer.into());
        room.members.insert(peer, member_of(listing));
        room.timings.open(peer);
        if is_apart {
            // Its state may be of a log that nobody else has, so no vote waits for it.
            room.log.store.resume_reader(peer, None);
        }
    }
    if is_apart || listing.seats.is_within(room.log.room.filled) {
        room.log.seating.note_absent(listing.seats);
    }
}

/// Frees the seats that are nobody's, as when the log was cut between a player's join and its listing.
pub(super) fn free_unheld_seats(room: &mut Room<'_>) {
    let unheld = room.log.room.taken.without(room.members.seats(|_, _| true));
    for seat in unheld.iter() {
        room.log.leave(seat, LeaveReason::TimedOut);
        let (lifecycle, mut cx) = room.lifecycle();
        lifecycle.roster_changed(Duration::ZERO, &mut cx);
    }
}

/// Begins `term` where the log now ends.
pub(super) fn begin_term(room: &mut Room<'_>, term: Term, clock: Clock) {
    let record = Record::Term { term, clock };
    room.log.take_over(term, &record);
    if !room.log.room.is_started() {
        room.log.store.publish_start(room.log.frame);
    }
    let (seed, jump) = (room.random.u64(), room.random.u64() as u16);
    room.lifecycle.begin(seed, &room.log);
    room.checkpoints.begin(room.log.room.decided, &room.log);
    room.rematch.fill_with(Default::default);
    if let Some(Some(Migration { membership, .. })) = room.migration.first_mut() {
        membership.directory.apply(&record);
        membership.directory.keep_within(room.log.room.taken);
        membership.begin();
        let joins = membership.directory.iter().map(|(_, listing)| listing.join);
        let latest =
            joins.reduce(|a, b| if b.wrapping_sub(a) as i32 > 0 { b } else { a }).unwrap_or_default();
        // The last host may have given out further numbers, to players who must not pass for newer ones.
        room.members.count_joins_from(latest.wrapping_add(jump.into()));
    }
}

/// Sends a player the log from where it has reported if its log `is_ours` so far, or else the next snapshot.
pub(super) fn resume(room: &mut Room<'_>, peer: u8, report: Report, is_ours: bool) {
    let offset = (report.can_resume && is_ours).then_some(report.offset);
    if room.log.store.resume_reader(peer, offset)
        && let Some(member) = room.members.get_mut(peer)
    {
        member.presence = if report.is_live { Presence::Entered } else { Presence::Joining };
        // Only now can it tell which of its commands the log has.
        room.log.append_always(Record::Entered(member.name(peer)));
    }
}

//! Reads the stream from the relay: the opening, the snapshot, then the log.

use super::link::Link;
use super::migration::Migration;
use super::rollback::{LoadState, Rollback};
use crate::auth::Digest;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::{Opening, RoomState};
use crate::frame_sync::wire::ParseError;
use crate::frame_sync::wire::record::{PeerRef, Record};
use crate::frame_sync::wire::timing::Timing;
use crate::mem::clamped;

/// What a record means for this client, beyond the timeline.
pub(super) enum Effect {
    None,
    Open(Opening),
    Filled(Seats),
    Roster,
    Leave(u8),
    Settings,
    Clock {
        has_moved: bool,
    },
    Entered,
    Verdict(Frame, Option<Digest>),
    Tie(Frame),
    Dissent {
        frame: Frame,
        is_tie: bool,
    },
    /// Others have been.
    Outvoted(Frame, Seats),
    /// With a serial, it is asked of this client.
    Upload(Frame, Option<u8>),
    UploadOver,
    Timing(Seats, Timing),
    Handover,
}

/// Takes the next record into the timeline. Gives `None` if it has to wait for space, or is a verdict and those are held.
#[inline(always)]
pub(super) fn read_next(
    link: &mut Link<'_>,
    rollback: &mut Rollback<'_>,
    (migration, holds_verdicts): (Option<&mut Migration<'_>>, bool),
) -> Result<Option<Effect>, ParseError> {
    if let Some(len) = rollback.download(link.unread())? {
        link.consume(len);
        return Ok(Some(Effect::None));
    }
    let mut place = None;
    let (record, len) = match Record::read_into(&mut place, link.unread(), rollback.room().layout()) {
        Ok((record, len)) => (record, *len),
        Err(_) if link.is_inbox_full() => return Err(ParseError::Malformed),
        Err(why) => return Err(why),
    };
    let effect = if rollback.load_state() == LoadState::Awaiting
        && !matches!(record, Record::Settings(_) | Record::Unknown)
    {
        let Record::Begin(body) = record else { return Err(ParseError::Malformed) };
        let opening = rollback.timeline.begin(body).ok_or(ParseError::Malformed)?;
        let fits = rollback.room().params.state_bytes as usize <= rollback.saves.slot_bytes();
        fits.then_some(Effect::Open(opening)).ok_or(ParseError::Malformed)?
    } else if (holds_verdicts && matches!(record, Record::Verdict { .. }))
        || !rollback.timeline.has_space_for(record)
    {
        return Ok(None);
    } else {
        let effect = effect_of(record, rollback.room(), link.me);
        rollback.timeline.apply(record).ok_or(ParseError::Malformed)?;
        if let Some(migration) = migration.filter(|_| rollback.load_state() != LoadState::Awaiting) {
            migration.read(record, clamped(link.unread(), 0, len));
        }
        effect
    };
    link.consume(len);
    Ok(Some(effect))
}

fn effect_of(record: &Record<'_>, room: &RoomState<'_>, me: PeerRef) -> Effect {
    match *record {
        Record::Inputs(inputs) if inputs.filled.is_empty() => Effect::None,
        Record::Inputs(inputs) => Effect::Filled(inputs.filled),
        Record::Join { .. } | Record::Lobby { .. } | Record::Rematch { .. } | Record::Member(_) => {
            Effect::Roster
        }
        Record::Leave { seat, .. } => Effect::Leave(seat),
        Record::Settings(_) => Effect::Settings,
        Record::Clock(clock) => {
            Effect::Clock { has_moved: room.clock.time_of(clock.frame, room.params.tick) != clock.at }
        }
        Record::Entered(who) if who == me => Effect::Entered,
        Record::Verdict { frame, digest } => Effect::Verdict(frame, digest),
        Record::Tie { frame } => Effect::Tie(frame),
        Record::Dissent { frame, who, is_tie, .. } if who == me => Effect::Dissent { frame, is_tie },
        Record::Dissent { frame, seats, is_tie: false, .. } if !seats.is_empty() => {
            Effect::Outvoted(frame, seats)
        }
        Record::Upload { frame, who, serial } => Effect::Upload(frame, (who == me).then_some(serial)),
        Record::UploadOver => Effect::UploadOver,
        Record::Timing(seats, timing) => Effect::Timing(seats, timing),
        Record::Term { .. } => Effect::Clock { has_moved: true },
        Record::Handover { .. } => Effect::Handover,
        _ => Effect::None,
    }
}

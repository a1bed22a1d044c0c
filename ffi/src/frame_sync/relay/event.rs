//! Relay events.

use tickwire::frame_sync::{PeerId, RelayEvent};

use super::{get, get_mut, tkw_relay};
use crate::frame_sync::{lender, tkw_frame, tkw_seats};
use crate::prelude::*;

/// `peer` was admitted and is loading, with `seats` kept for it.
pub const TKW_RELAY_EVENT_ADMITTED: u32 = 1;
/// `peer` came back from a new address or with its resume token.
pub const TKW_RELAY_EVENT_RETURNED: u32 = 2;
/// `peer` has caught up, and takes `seats` from `frame` on.
pub const TKW_RELAY_EVENT_JOINED: u32 = 3;
/// `peer` has given up `seats`. `reason` is a `TKW_LEFT_*`.
pub const TKW_RELAY_EVENT_LEFT: u32 = 4;
/// A match is counting down to its first frame.
pub const TKW_RELAY_EVENT_STARTED: u32 = 5;
/// The game halts at `frame`.
pub const TKW_RELAY_EVENT_PAUSED: u32 = 6;
/// The game goes on.
pub const TKW_RELAY_EVENT_RESUMED: u32 = 7;
/// A majority agreed on `digest` at `frame`.
pub const TKW_RELAY_EVENT_CHECKPOINT: u32 = 8;
/// A desync was detected at `frame`. `seats` were outvoted and will reload, unless `is_tie` is set.
pub const TKW_RELAY_EVENT_DESYNC: u32 = 9;
/// Joiners now start from the state at `frame`, which is `state_len` long.
pub const TKW_RELAY_EVENT_SNAPSHOT: u32 = 10;
/// An upload from `peer` did not match the agreed digest, and was thrown away.
pub const TKW_RELAY_EVENT_BAD_SNAPSHOT: u32 = 11;
/// The game is over at `frame`, with a `digest` if one was agreed. `reason` is a `TKW_ENDED_*`.
pub const TKW_RELAY_EVENT_ENDED: u32 = 12;
/// Reloading did not break a tie, so everyone loads the state of `peer` at `frame`.
pub const TKW_RELAY_EVENT_ADOPTED: u32 = 13;
/// All players want a rematch, so the room is back in its lobby, and frames count from 0.
pub const TKW_RELAY_EVENT_REMATCH: u32 = 14;

/// An event from a relay. Its kind says what the other fields mean; those that it does not use are zero.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct tkw_relay_event {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_RELAY_EVENT_*`.
    pub kind: u32,
    /// A connection's id.
    pub peer: u32,
    /// The seats that the event concerns.
    pub seats: tkw_seats,
    /// The frame that the event concerns.
    pub frame: tkw_frame,
    /// The reason, for a leave or an end.
    pub reason: u32,
    /// The length of a snapshot.
    pub state_len: u32,
    /// Whether no digest had a majority.
    pub is_tie: tkw_bool,
    /// Whether `digest` is set.
    pub has_digest: tkw_bool,
    /// The majority's digest.
    pub digest: tkw_digest,
}

impl From<RelayEvent> for tkw_relay_event {
    fn from(event: RelayEvent) -> Self {
        let of = |kind| Self { struct_size: size::<Self>(), kind, ..Self::default() };
        let about = |peer: PeerId, kind| Self { peer: peer.0.into(), ..of(kind) };
        match event {
            RelayEvent::Admitted { peer, seats, .. } => {
                Self { seats: seats.to_bits(), ..about(peer, TKW_RELAY_EVENT_ADMITTED) }
            }
            RelayEvent::Returned { peer, .. } => about(peer, TKW_RELAY_EVENT_RETURNED),
            RelayEvent::Joined { peer, seats, frame, .. } => {
                Self { seats: seats.to_bits(), frame: frame.0, ..about(peer, TKW_RELAY_EVENT_JOINED) }
            }
            RelayEvent::Left { peer, seats, reason, .. } => {
                Self { seats: seats.to_bits(), reason: reason as u32, ..about(peer, TKW_RELAY_EVENT_LEFT) }
            }
            RelayEvent::Started => of(TKW_RELAY_EVENT_STARTED),
            RelayEvent::Paused { frame, .. } => Self { frame: frame.0, ..of(TKW_RELAY_EVENT_PAUSED) },
            RelayEvent::Resumed => of(TKW_RELAY_EVENT_RESUMED),
            RelayEvent::Checkpoint { frame, digest, .. } => Self {
                frame: frame.0,
                has_digest: 1,
                digest: digest.into(),
                ..of(TKW_RELAY_EVENT_CHECKPOINT)
            },
            RelayEvent::Desync { frame, outvoted, is_tie, .. } => Self {
                frame: frame.0,
                seats: outvoted.to_bits(),
                is_tie: is_tie.into(),
                ..of(TKW_RELAY_EVENT_DESYNC)
            },
            RelayEvent::Snapshot { frame, state_bytes, .. } => {
                Self { frame: frame.0, state_len: state_bytes, ..of(TKW_RELAY_EVENT_SNAPSHOT) }
            }
            RelayEvent::Adopted { frame, peer, .. } => {
                Self { frame: frame.0, ..about(peer, TKW_RELAY_EVENT_ADOPTED) }
            }
            RelayEvent::BadSnapshot { peer, .. } => about(peer, TKW_RELAY_EVENT_BAD_SNAPSHOT),
            RelayEvent::Ended(ending) => {
                let ((has_digest, digest), reason) =
                    (tkw_digest::optional(ending.digest), ending.reason as u32);
                Self { frame: ending.frame.0, reason, has_digest, digest, ..of(TKW_RELAY_EVENT_ENDED) }
            }
            RelayEvent::Rematch => of(TKW_RELAY_EVENT_REMATCH),
            _ => of(0),
        }
    }
}

/// The next event, or `TKW_EMPTY`. Reading is optional: the latest 12 are kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_poll_event(
    relay: *mut tkw_relay,
    event: *mut tkw_relay_event,
) -> tkw_result {
    run(|| unsafe {
        let (event, _) = (out_sized(event)?, get(relay)?);
        let next = match lender::get_mut(relay) {
            Some(lender) => lender.core.poll_relay_event(),
            None => get_mut(relay)?.core.poll_event(),
        };
        event.set(next.ok_or(TKW_EMPTY)?.into())
    })
}

//! Quick match: which players may meet, and the names of their rooms.

use std::io;
use std::sync::Arc;

use tickwire::auth::Digest;
use tickwire::frame_sync::cluster::write_rules;
use tickwire::frame_sync::{Applicant, MAX_QUEUE_BYTES, Refusal, Setting};

/// The same for all who name one queue and have the very same rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Queue(pub u128);

impl Queue {
    /// `None` unless the applicant asks for a quick match.
    pub fn of(applicant: &Applicant<'_>) -> Result<Option<Self>, Refusal> {
        let name = applicant.room_name();
        if applicant.claims().is_some_and(|claims| claims.is_quick_match != applicant.is_quick_match()) {
            Err(Refusal::TokenRoom)
        } else if !applicant.is_quick_match() {
            Ok(None)
        } else if name.len() > MAX_QUEUE_BYTES {
            Err(Refusal::OverLimit { setting: Setting::RoomName, limit: MAX_QUEUE_BYTES as u32 })
        } else if applicant.seats() == 0 {
            Err(Refusal::NoSuchRoom)
        } else {
            let bytes = [&[name.len() as u8], name.as_bytes(), &write_rules(&applicant.room())].concat();
            Ok(Some(Self(u128::from_le_bytes(Digest::of(&bytes).0))))
        }
    }
}

/// The name of the room that `applicant` would make. A quick match's is its queue's, `#` and 12 random digits.
pub(super) fn new_room_name(applicant: &Applicant<'_>) -> io::Result<Arc<str>> {
    let name = applicant.room_name();
    Ok(if applicant.is_quick_match() {
        format!("{name}#{:012x}", getrandom::u64()? >> 16).into()
    } else {
        name.into()
    })
}

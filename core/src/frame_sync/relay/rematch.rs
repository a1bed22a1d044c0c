//! After a match: who wants another, and when the room may go back to its lobby.

use super::log::Log;
use super::members::Members;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::wire::record::Record;

#[derive(Default)]
pub(super) struct Rematch {
    /// Who has asked and who is there, as the log last said.
    told: (Seats, Seats),
    /// For how many ticks all have agreed.
    agreed_ticks: u32,
}

impl Rematch {
    /// Tells everyone of a change, and says whether it is time.
    pub(super) fn tick(&mut self, ticks: u32, members: &Members<'_>, log: &mut Log<'_>) -> bool {
        let present = members.seats(|_, it| it.is_seated);
        let asked = members.seats(|_, it| it.is_seated && it.wants_rematch);
        if asked != present || asked.is_empty() {
            // Seats only ever ask and go, so these are few.
            if !asked.with(self.told.0).is_empty()
                && core::mem::replace(&mut self.told, (asked, present)) != self.told
            {
                log.append_always(Record::Rematch { asked, present });
            }
            return false;
        }
        self.agreed_ticks += ticks;
        // A spectator is a little behind, and should see the end.
        members.iter().all(|(peer, _)| log.store.is_caught_up(peer))
            || self.agreed_ticks > log.room.params.vote_timeout()
    }
}

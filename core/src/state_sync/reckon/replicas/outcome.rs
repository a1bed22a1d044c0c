//! The outcomes of handling a PDU, and their counters.

use crate::state_sync::reckon::Dropped;

/// What a PDU did to the replica with its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Change {
    /// The PDU created the replica.
    Created,
    /// The replica has a new path, and perhaps a new payload.
    Updated,
    /// The replica has a new path, and was teleported to it.
    Teleported,
    /// The old object was destroyed without notice, and a new object has its id.
    Replaced,
    /// The object was destroyed.
    Destroyed,
}

/// How many PDUs were accepted, and how many were dropped for each reason in [`Dropped`]. The counts wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Stats {
    /// Those that changed a replica.
    pub accepted: u32,
    /// [`Dropped::Malformed`].
    pub malformed: u32,
    /// [`Dropped::Stale`].
    pub stale: u32,
    /// [`Dropped::Early`].
    pub early: u32,
    /// [`Dropped::Forbidden`].
    pub forbidden: u32,
    /// [`Dropped::Overruled`].
    pub overruled: u32,
    /// [`Dropped::Oversized`].
    pub oversized: u32,
    /// [`Dropped::Full`].
    pub full: u32,
}

impl Stats {
    pub(super) fn count(&mut self, dropped: Option<Dropped>) {
        let counter = match dropped {
            None => &mut self.accepted,
            Some(Dropped::Malformed) => &mut self.malformed,
            Some(Dropped::Stale) => &mut self.stale,
            Some(Dropped::Early) => &mut self.early,
            Some(Dropped::Forbidden) => &mut self.forbidden,
            Some(Dropped::Overruled) => &mut self.overruled,
            Some(Dropped::Oversized) => &mut self.oversized,
            Some(Dropped::Full) => &mut self.full,
        };
        *counter = counter.wrapping_add(1);
        if let Some(reason) = dropped {
            trace!("dropped: {:?}", reason);
        }
    }
}

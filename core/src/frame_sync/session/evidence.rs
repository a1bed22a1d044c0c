//! Keeps both states of a desync, for the game's programmer to compare.
//!
//! A repair brings the other state by itself: it is the snapshot that replaces ours, or what our own game comes to when it
//! plays the same frames again.

use crate::auth::Digest;
use crate::frame_sync::frame::Frame;

/// Two states at one frame that should have been the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Desync<'a> {
    /// The checkpoint that they are at.
    pub frame: Frame,
    /// This client's state before the repair.
    pub ours: &'a [u8],
    /// The state that replaced it.
    pub theirs: &'a [u8],
    /// The first byte that differs. If one state is a prefix of the other, this is its length.
    pub offset: usize,
}

/// The save slots that hold the states.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub frame: Frame,
    pub digest: Digest,
    pub ours: u8,
    pub theirs: Option<u8>,
    /// The game has been told that there are both.
    pub is_reported: bool,
}

impl Evidence {
    /// With fewer, none can be spared.
    pub(super) const LEAST_SLOTS: i32 = 4;
    /// How long the states are kept.
    pub(super) const SECS: u32 = 30;

    pub(super) fn holds(&self, slot: u8) -> bool {
        self.ours == slot || self.theirs == Some(slot)
    }
}

//! Desync repair when no state has a majority.

use crate::time::{Duration, Instant};

/// A game that needs more adoptions than this within [`SPAN`] is not deterministic.
const MAX_ADOPTIONS: usize = 3;
const SPAN: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Remedy {
    /// Every player replays from the last agreed snapshot, which cures a passing fault in any of them.
    Reload,
    /// Everyone takes one player's state.
    Adopt,
    End,
}

pub(super) struct Ties {
    may_adopt: bool,
    /// The players have reloaded, and have not agreed since.
    has_reloaded: bool,
    /// When each of the latest adoptions stops counting, oldest first.
    expiries: [Instant; MAX_ADOPTIONS],
}

impl Ties {
    pub(super) fn new(may_adopt: bool) -> Self {
        Self { may_adopt, has_reloaded: false, expiries: [Instant::ZERO; MAX_ADOPTIONS] }
    }

    pub(super) fn remedy(&self, now: Instant) -> Remedy {
        let [oldest, ..] = self.expiries;
        if !self.has_reloaded {
            Remedy::Reload
        } else if self.may_adopt && now >= oldest {
            Remedy::Adopt
        } else {
            Remedy::End
        }
    }

    pub(super) fn forget(&mut self) {
        *self = Self::new(self.may_adopt);
    }

    pub(super) fn note_reload(&mut self) {
        self.has_reloaded = true;
    }

    /// An adoption counts from its start, so that uploads that keep failing end the game too.
    pub(super) fn note_adoption(&mut self, now: Instant) {
        let [_, second, third] = self.expiries;
        self.expiries = [second, third, now + SPAN];
    }

    pub(super) fn note_agreement(&mut self) {
        self.has_reloaded = false;
    }
}

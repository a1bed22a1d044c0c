//! The rules that a server and its clients share.

use super::error::ConfigError;
use super::policy::Policy;
use super::wire::{DETOUR_BYTES, MESSAGE_OVERHEAD};
use crate::mem::larger;
use crate::time::Duration;

/// One of a client's broadcast lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum List {
    /// Nearby clients. This list is empty until [`Server::set_listed`](super::Server::set_listed) fills it.
    Local = 1,
    /// Distant recipients, such as a party's members. It is filled the same way.
    Remote = 2,
    /// Every client.
    Global = 4,
}

/// A kind of action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Kind {
    /// Who decides.
    pub policy: Policy,
    /// How long it takes: up to an hour.
    pub duration: Duration,
    /// Its place among the combined kinds: the lowest is the most important, and on a tie the first. Default 0.
    pub rank: u8,
    /// Which of the actor's lists receives it. Default [`List::Global`].
    pub list: List,
}

impl Kind {
    /// A kind that every client receives.
    pub const fn new(policy: Policy, duration: Duration) -> Self {
        Self { policy, duration, rank: 0, list: List::Global }
    }

    /// The same with another rank.
    #[must_use]
    pub const fn ranked(self, rank: u8) -> Self {
        Self { rank, ..self }
    }

    /// The same kind, sent to another list.
    #[must_use]
    pub const fn heard_by(self, list: List) -> Self {
        Self { list, ..self }
    }
}

/// A game's actions and sizes. A server refuses a client whose rules differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Rules<'a> {
    /// Identifies the game and its version.
    pub game_id: u32,
    /// Up to 256 kinds. An action names its kind by the index here.
    pub kinds: &'a [Kind],
    /// The share of the combined kinds that is important, rounded up. Default 75.
    pub important_percent: u8,
    /// The maximum number of clients: 1 to 1024. Default 8.
    pub clients: u16,
    /// The longest payload of an action: up to 2048. Default 32.
    pub payload_bytes: u16,
    /// The longest status of a client. Default 32.
    pub status_bytes: u8,
    /// How many of its own decisions a client caches, and how many of the server's messages: at least 2. There is
    /// no cache without a combined kind. Default 16.
    pub cached_actions: u8,
}

impl<'a> Rules<'a> {
    /// The defaults for these kinds.
    pub const fn new(game_id: u32, kinds: &'a [Kind]) -> Self {
        Self {
            game_id,
            kinds,
            important_percent: 75,
            clients: 8,
            payload_bytes: 32,
            status_bytes: 32,
            cached_actions: 16,
        }
    }

    /// Whether `kind` is a combined kind that ranks within the important share.
    pub fn is_important(&self, kind: u8) -> bool {
        let combined = self.kinds.iter().enumerate().filter(|(_, kind)| kind.policy == Policy::Combined);
        let places = combined.map(|(index, kind)| (kind.rank, index));
        places.clone().find(|&(_, index)| index == usize::from(kind)).is_some_and(|place| {
            let above = places.clone().filter(|other| *other < place).count();
            above.saturating_mul(100) < places.count().saturating_mul(self.important_percent.into())
        })
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        ConfigError::check("kinds", self.kinds.len() as u64, 0, 256)?;
        for kind in self.kinds {
            ConfigError::check_span("duration in ms", kind.duration, 0, 3_600_000)?;
        }
        ConfigError::check("important_percent", self.important_percent.into(), 0, 100)?;
        ConfigError::check("clients", self.clients.into(), 1, 1024)?;
        ConfigError::check("payload_bytes", self.payload_bytes.into(), 0, 2048)?;
        ConfigError::check("cached_actions", self.cached_actions.into(), 2, 255)
    }

    const fn uses(&self, policy: Policy) -> bool {
        let mut kinds = self.kinds;
        while let [kind, rest @ ..] = kinds {
            if kind.policy as u8 == policy as u8 {
                return true;
            }
            kinds = rest;
        }
        false
    }

    /// Whether clients send actions to each other.
    pub(super) const fn has_mutual(&self) -> bool {
        self.uses(Policy::Mutual) || self.uses(Policy::Combined)
    }

    /// The entries in each half of a cache.
    pub(super) const fn cached(&self) -> usize {
        if self.uses(Policy::Combined) { self.cached_actions as usize } else { 0 }
    }

    /// The longest message, with its length.
    pub(super) const fn message_bytes(&self) -> usize {
        larger(larger(self.payload_bytes as usize, self.status_bytes as usize), DETOUR_BYTES)
            + MESSAGE_OVERHEAD
    }
}

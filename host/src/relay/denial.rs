//! A refusal, with the limit behind it.

use tickwire::frame_sync::{Refusal, Setting};

use super::event::Limit;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Denial(pub Refusal, pub Option<Limit>);

impl Denial {
    pub fn per_ip(limit: usize) -> Self {
        Self(Refusal::OverLimit { setting: Setting::Connections, limit: limit as u32 }, Some(Limit::PerIp))
    }

    pub fn full(limit: Limit) -> Self {
        Self(Refusal::RelayFull, Some(limit))
    }
}

impl From<Refusal> for Denial {
    fn from(refusal: Refusal) -> Self {
        Self(refusal, None)
    }
}

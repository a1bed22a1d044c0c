//! A table's settings, and the memory that follows from them.

use super::directory::Directory;
use super::slot::Slot;
use crate::math::Fixed;
use crate::mem::{table_bytes, total};
use crate::state_sync::reckon::batch::Batch;
use crate::state_sync::reckon::smoother::BlendTime;
use crate::state_sync::reckon::{ConfigError, Format, MAX_PAYLOAD_BYTES, Smoother};
use crate::time::Duration;

const MAX_REPLICAS: u32 = 1 << 20;

/// The settings of [`Replicas`](super::Replicas).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ReplicasConfig {
    /// The maximum number of replicas: 1 to 1,048,576.
    pub replicas: u32,
    /// The longest payload that is accepted: up to 32. Default 32.
    pub payload_bytes: u8,
    /// What the PDUs were encoded with. Default [`Format::SPACE`].
    pub format: Format,
    /// How corrections are smoothed. A server wants [`Smoother::Snap`]. Default [`Smoother::Cubic`].
    pub smoother: Smoother,
    /// How long the smoothing takes: 1 ms to 10 s. Default 200 ms.
    pub blend_time: Duration,
    /// A correction longer than this snaps. Default none.
    pub snap_distance: Fixed,
    /// How long a replica lasts without a PDU. Default 60 s, which outlasts six lost heartbeats.
    pub timeout: Duration,
}

impl ReplicasConfig {
    /// The defaults.
    pub const fn new(replicas: u32) -> Self {
        Self {
            replicas,
            payload_bytes: MAX_PAYLOAD_BYTES as u8,
            format: Format::SPACE,
            smoother: Smoother::Cubic,
            blend_time: Duration::from_millis(200),
            snap_distance: Fixed::MAX,
            timeout: Duration::from_secs(60),
        }
    }

    /// The size of the block that [`Replicas::new`](super::Replicas::new) needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        let slots = self.replicas as usize;
        total(&[
            table_bytes::<Slot>(slots),
            table_bytes::<u8>(slots.saturating_mul(self.payload_bytes as usize)),
            Directory::memory(slots),
            Batch::memory(slots),
        ])
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.format.check()?;
        ConfigError::Replicas.unless((1..=MAX_REPLICAS).contains(&self.replicas))?;
        ConfigError::PayloadBytes.unless(usize::from(self.payload_bytes) <= MAX_PAYLOAD_BYTES)?;
        ConfigError::BlendTime.unless(BlendTime::LIMITS.contains(&self.blend_time))?;
        ConfigError::Timeout.unless(self.timeout > Duration::ZERO)
    }
}

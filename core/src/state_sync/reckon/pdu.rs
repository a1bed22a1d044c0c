//! The message, as a value.

use bytemuck::{Pod, Zeroable};

use super::model::{Model, Motion};
use super::path::Path;
use crate::mem::{clamped, copy};
use crate::time::{Duration, Instant};

/// The longest payload.
pub const MAX_PAYLOAD_BYTES: usize = 32;
/// A buffer of this size holds any PDU of any format.
pub const MAX_PDU_BYTES: usize = 96;

pub(super) const GENERATION_BITS: u32 = 5;
pub(crate) const GENERATION_MASK: u8 = (1 << GENERATION_BITS) - 1;
pub(super) const TELEPORT_BITS: u32 = 2;
pub(super) const TELEPORT_MASK: u8 = (1 << TELEPORT_BITS) - 1;
/// The step of a PDU's time. An object has at most one PDU in each.
pub(super) const TICK: Duration = Duration::from_millis(1);
/// How far apart two clocks may be.
pub(super) const MAX_SKEW: Duration = Duration::from_secs(1);

/// One dead reckoning update (protocol data unit): an object's whole motion at one instant. No PDU depends on an
/// earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Pdu<'a> {
    /// Which object. On the wire an id under 128 takes one byte, and one under 16,384 two.
    pub id: u32,
    /// How many times this id has been reused, modulo 32.
    pub generation: u8,
    /// The teleport flag, as a count modulo 4 so that it survives loss. A receiver that sees it change does not blend.
    pub teleports: u8,
    /// When the object had this motion. The wire keeps whole milliseconds.
    pub time: Instant,
    /// Whether the object has been destroyed. The wire then leaves out model and motion.
    pub is_destroyed: bool,
    /// How to extrapolate.
    pub model: Model,
    /// The motion, in the model's frame.
    pub motion: Motion,
    /// Up to [`MAX_PAYLOAD_BYTES`] of the game's own, such as health.
    pub payload: &'a [u8],
}

impl Pdu<'_> {
    /// A PDU of generation 0 with no payload.
    pub const fn new(id: u32, time: Instant, model: Model, motion: Motion) -> Self {
        Self { id, generation: 0, teleports: 0, time, is_destroyed: false, model, motion, payload: &[] }
    }

    /// The trajectory that this PDU describes.
    pub fn path(&self) -> Path {
        Path::new(self.model, self.time, &self.motion)
    }
}

/// A payload that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub(crate) struct Payload {
    bytes: [u8; MAX_PAYLOAD_BYTES],
    len: u8,
}

impl Payload {
    pub fn new(from: &[u8]) -> Self {
        let mut bytes = [0; MAX_PAYLOAD_BYTES];
        Self { len: copy(&mut bytes, from) as u8, bytes }
    }

    pub fn get(&self) -> &[u8] {
        clamped(&self.bytes, 0, self.len.into())
    }
}

/// The latest time at or before `now` that a PDU can carry.
pub(crate) fn whole_tick(now: Instant) -> Instant {
    Instant::from_millis(now.as_millis())
}

//! One replica: what is kept of it, and what the game sees.

use bytemuck::{Pod, Zeroable};

use super::Replicas;
use crate::math::Vec3;
use crate::mem;
use crate::state_sync::reckon::pdu::{GENERATION_MASK, MAX_SKEW, TELEPORT_MASK};
use crate::state_sync::reckon::smoother::Blend;
use crate::state_sync::reckon::{Dropped, Motion, Path, Pdu};
use crate::time::Instant;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Slot {
    /// In a vacant slot, it starts at the time of the last PDU in which the object was alive.
    pub path: Path,
    pub blend: Blend,
    /// The time of the newest PDU. The path starts sooner if that was ahead of our clock.
    pub time: Instant,
    /// Zero once it is removed without a final PDU. In any other vacant slot, when that came.
    pub expires: Instant,
    pub owner: u32,
    pub generation: u8,
    pub teleports: u8,
    pub payload_len: u8,
    pub state: u8,
}

impl Slot {
    pub const VACANT: u8 = 0;
    pub const LIVE: u8 = 1;
    /// Live, with a correction that its owner has yet to take up.
    pub const CORRECTED: u8 = 2;

    #[inline]
    pub fn is_live(&self) -> bool {
        self.state != Self::VACANT
    }

    /// Whether `pdu`, which has this slot's id, may take its place.
    pub fn admit(&self, now: Instant, owner: u32, pdu: &Pdu<'_>) -> Result<(), Dropped> {
        let generations = pdu.generation.wrapping_sub(self.generation) & GENERATION_MASK;
        // One object's PDU can come just after the start of the next. Otherwise the time decides, so that an owner
        // who has restarted its count is heard.
        let is_newer = if generations != 0 && (pdu.time - self.time).max(self.time - pdu.time) <= MAX_SKEW {
            generations <= GENERATION_MASK / 2
        } else {
            let was_clock_set_back = self.time > now + MAX_SKEW + MAX_SKEW;
            pdu.time > self.time || was_clock_set_back || (generations == 0 && self.is_back_in_view(now, pdu))
        };
        // A final PDU needs no answer to the correction, only a time after it.
        let ignores_correction =
            if pdu.is_destroyed { !is_newer } else { is_newer && !self.has_teleports_of(pdu) };
        if self.is_live() && owner != self.owner {
            Err(Dropped::Forbidden)
        } else if self.state == Self::CORRECTED && generations == 0 && ignores_correction {
            Err(Dropped::Overruled)
        } else if !is_newer {
            Err(Dropped::Stale)
        } else {
            Ok(())
        }
    }

    /// Whether `pdu` is a server's way to show again an object that it had taken out of the view.
    fn is_back_in_view(&self, now: Instant, pdu: &Pdu<'_>) -> bool {
        if pdu.is_destroyed {
            false
        } else if self.expires == Instant::ZERO {
            pdu.time == self.time && (!self.is_live() || self.state == Self::LIVE)
        } else {
            // One that the final PDU merely overtook would be younger.
            !self.is_live() && now > self.expires && pdu.time >= self.path.start && now - pdu.time > MAX_SKEW
        }
    }

    pub fn has_teleports_of(&self, pdu: &Pdu<'_>) -> bool {
        self.teleports == pdu.teleports & TELEPORT_MASK
    }
}

/// The local copy of a remote object.
#[derive(Clone, Copy)]
pub struct Replica<'a> {
    pub(super) table: &'a Replicas<'a>,
    pub(super) slot: &'a Slot,
    pub(super) index: usize,
}

impl<'a> Replica<'a> {
    /// Its id.
    pub fn id(&self) -> u32 {
        self.table.directory.id(self.index)
    }

    /// The owner, whose PDUs move it.
    pub fn owner(&self) -> u32 {
        self.slot.owner
    }

    /// Its place in [`Replicas::positions_at`]: under the configured number of replicas, and the same for as long as
    /// it lives.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Where to draw it.
    #[inline]
    pub fn position_at(&self, now: Instant) -> Vec3 {
        self.slot.blend.position(self.table.blend_time, now, self.slot.path.position_at(now))
    }

    /// The same with its orientation and its rates, in the world's frame.
    pub fn motion_at(&self, now: Instant) -> Motion {
        self.slot.blend.motion(self.table.blend_time, now, self.slot.path.motion_at(now))
    }

    /// Its extrapolated path, with no smoothing.
    pub fn path(&self) -> &'a Path {
        &self.slot.path
    }

    /// The game's bytes in its newest PDU.
    pub fn payload(&self) -> &'a [u8] {
        let row = mem::row(&self.table.payloads, self.index, self.table.config.payload_bytes.into());
        mem::clamped(row, 0, self.slot.payload_len.into())
    }

    /// Its newest PDU, as for someone who has just joined.
    pub fn pdu(&self) -> Pdu<'a> {
        let Slot { path, time, generation, teleports, .. } = *self.slot;
        Pdu {
            generation,
            teleports,
            payload: self.payload(),
            ..Pdu::new(self.id(), time, path.model(), path.motion)
        }
    }
}

summary!(Replica<'_>, |it| id: it.id(), owner: it.owner(), path: it.path());

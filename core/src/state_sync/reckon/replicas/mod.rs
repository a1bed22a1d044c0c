//! The receiver's side: a table of other people's objects.

mod config;
mod directory;
mod outcome;
mod slot;

pub use config::ReplicasConfig;
pub use outcome::{Change, Stats};
pub use slot::Replica;

use bytemuck::Zeroable;

pub(crate) use self::directory::Directory;
use self::slot::Slot;
use super::batch::Batch;
use super::error::{CallError, ConfigError, Dropped};
use super::model::{Model, Motion};
use super::path::Path;
use super::pdu::{GENERATION_MASK, MAX_SKEW, Pdu, TELEPORT_MASK, TICK, whole_tick};
use super::smoother::{Blend, BlendTime, Smoother};
use crate::math::Vec3;
use crate::mem::{self, Arena, Table};
use crate::time::Instant;

/// Extrapolated copies of remote objects, on a client, a server or a node of a mesh.
///
/// Feed it PDUs in any order, drain [`poll_expired`](Self::poll_expired), and ask where things are as often as you
/// draw. An *owner* is your own number for a PDU's sender, such as a connection id. Only an object's owner can move it.
pub struct Replicas<'m> {
    config: ReplicasConfig,
    blend_time: BlendTime,
    slots: Table<'m, Slot>,
    payloads: Table<'m, u8>,
    directory: Directory<'m>,
    batch: Batch<'m>,
    len: usize,
    stats: Stats,
}

impl<'m> Replicas<'m> {
    /// An empty table in a block of at least [`ReplicasConfig::memory_bytes`].
    pub fn new(config: &ReplicasConfig, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        config.check()?;
        let too_small = ConfigError::Memory { needed: config.memory_bytes() };
        too_small.unless(memory.len() >= config.memory_bytes())?;
        Self::new_in(config, Arena::new(memory)).ok_or(too_small)
    }

    /// An empty table that allocates its memory, once.
    #[cfg(feature = "std")]
    pub fn owned(config: &ReplicasConfig) -> Result<Self, ConfigError> {
        config.check()?;
        Self::new_in(config, Arena::Heap).ok_or(ConfigError::Memory { needed: config.memory_bytes() })
    }

    fn new_in(config: &ReplicasConfig, mut arena: Arena<'m>) -> Option<Self> {
        let slots = config.replicas as usize;
        Some(Self {
            config: *config,
            blend_time: BlendTime::new(config.blend_time),
            slots: arena.take(slots)?,
            payloads: arena.take(slots.saturating_mul(config.payload_bytes.into()))?,
            directory: Directory::new(&mut arena, slots),
            batch: Batch::new(&mut arena, slots)?,
            len: 0,
            stats: Stats::default(),
        })
    }

    /// Takes one PDU off the front of `packet` and handles it. Call it until `packet` is empty.
    pub fn handle_bytes<'a>(
        &mut self,
        now: Instant,
        owner: u32,
        packet: &mut &'a [u8],
    ) -> Result<(Pdu<'a>, Change), Dropped> {
        let pdu =
            self.config.format.decode(now, packet).inspect_err(|&reason| self.stats.count(Some(reason)))?;
        Ok((pdu, self.handle_pdu(now, owner, &pdu)?))
    }

    /// Applies a PDU. A server passes on those that are accepted.
    pub fn handle_pdu(&mut self, now: Instant, owner: u32, pdu: &Pdu<'_>) -> Result<Change, Dropped> {
        let outcome = self.accept(now, owner, pdu);
        self.stats.count(outcome.err());
        outcome
    }

    /// Removes a replica that has timed out or whose owner was removed, and gives its id.
    pub fn poll_expired(&mut self, now: Instant) -> Option<u32> {
        self.expire_by(now + self.config.timeout);
        let index = self.directory.oldest()?;
        (self.slots.get(index)?.expires <= now).then_some(())?;
        self.vacate(index, None);
        Some(self.directory.id(index))
    }

    /// Removes a replica whose object lives on, as when it leaves the view. Its last PDU or any newer one brings it back.
    pub fn remove(&mut self, id: u32) -> Result<(), CallError> {
        let index = self.get(id).ok_or(CallError::NotFound)?.index;
        self.vacate(index, None);
        Ok(())
    }

    /// When to call [`poll_expired`](Self::poll_expired) next; [`Instant::MAX`] if there are no replicas.
    pub fn next_deadline(&self) -> Instant {
        self.directory
            .oldest()
            .and_then(|index| self.slots.get(index))
            .map_or(Instant::MAX, |slot| slot.expires)
    }

    /// Makes every replica of an owner who has left expire at once.
    pub fn remove_owner(&mut self, owner: u32) {
        for (index, slot) in self.slots.iter_mut().enumerate().rev() {
            if slot.is_live() && slot.owner == owner {
                slot.expires = Instant::ZERO;
                self.directory.make_oldest(index);
            }
        }
    }

    /// Transfers an object's ownership. The new owner's sender must have the same generation. If the old owner is
    /// leaving, call this before [`remove_owner`](Self::remove_owner).
    pub fn set_owner(&mut self, id: u32, owner: u32) -> Result<(), CallError> {
        let index = self.get(id).ok_or(CallError::NotFound)?.index;
        let slot = self.slots.get_mut(index).ok_or(CallError::NotFound)?;
        (slot.owner, slot.state) = (owner, Slot::LIVE);
        Ok(())
    }

    /// Overrules an owner: puts its object on a path of the server's choice. `motion` is in the world's frame.
    ///
    /// Send the PDU to everyone, and have the owner give it to
    /// [`Sender::handle_correction`](super::Sender::handle_correction). Until then its PDUs are
    /// [`Dropped::Overruled`]. Others see a teleport.
    pub fn correct(
        &mut self,
        now: Instant,
        id: u32,
        model: Model,
        motion: &Motion,
    ) -> Result<Pdu<'_>, CallError> {
        let Replica { index, slot: &old, .. } = self.get(id).ok_or(CallError::NotFound)?;
        let time = whole_tick(now.max(old.time + TICK));
        let path = Path::new(model, time, &self.config.format.round(&model.localize(motion))?);
        // Counting on while the owner is still behind could come round to the count that it has.
        let teleports = old.teleports.wrapping_add((old.state == Slot::LIVE).into()) & TELEPORT_MASK;
        self.store(
            index,
            Slot { path, blend: Blend::zeroed(), time, teleports, state: Slot::CORRECTED, ..old },
        );
        self.get(id).map(|replica| replica.pdu()).ok_or(CallError::NotFound)
    }

    /// The replica with this id.
    #[inline]
    pub fn get(&self, id: u32) -> Option<Replica<'_>> {
        self.at(self.directory.find(id)?)
    }

    /// The replica with this [`index`](Replica::index).
    #[inline]
    pub fn at(&self, index: usize) -> Option<Replica<'_>> {
        self.slots.get(index).filter(|slot| slot.is_live()).map(|slot| Replica { table: self, slot, index })
    }

    /// Every replica, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = Replica<'_>> {
        (0..self.directory.used()).filter_map(|index| self.at(index))
    }

    /// How many replicas there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Writes each replica's [`position_at`](Replica::position_at) at its [`index`](Replica::index), as far as
    /// `positions` and the table reach. An index with no replica gets zero.
    ///
    /// The bits are the same, but lines and parabolas are worked out several at a time with vector instructions.
    pub fn positions_at(&self, now: Instant, positions: &mut [Vec3]) {
        let single = |slot: &Slot| slot.blend.position(self.blend_time, now, slot.path.position_at(now));
        let done =
            self.batch.positions(now, positions, |index| self.slots.get(index).map_or(Vec3::ZERO, single));
        for (position, slot) in positions.iter_mut().zip(self.slots.iter()).skip(done) {
            *position = single(slot);
        }
    }

    /// Counters of accepted and dropped PDUs.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    fn accept(&mut self, now: Instant, owner: u32, pdu: &Pdu<'_>) -> Result<Change, Dropped> {
        if pdu.time > now + MAX_SKEW {
            return Err(Dropped::Early);
        } else if now - pdu.time >= self.config.timeout {
            return Err(Dropped::Stale);
        } else if pdu.payload.len() > usize::from(self.config.payload_bytes) && !pdu.is_destroyed {
            return Err(Dropped::Oversized);
        }
        let expires = now + self.config.timeout;
        self.expire_by(expires);
        let alive_at = pdu.is_destroyed.then(|| self.last_alive(pdu)).flatten().unwrap_or(Instant::MAX);
        let (index, old) = self.claim(now, owner, pdu)?;
        let mut slot = Slot {
            time: pdu.time,
            expires,
            owner,
            generation: pdu.generation & GENERATION_MASK,
            teleports: pdu.teleports & TELEPORT_MASK,
            payload_len: pdu.payload.len() as u8,
            state: Slot::LIVE,
            ..Slot::zeroed()
        };
        let change = match old {
            _ if pdu.is_destroyed => {
                self.store(index, slot);
                self.vacate(index, Some((now, alive_at)));
                // Even if its creation is still on the way, the slot now knows better.
                return old.map(|_| Change::Destroyed).ok_or(Dropped::Stale);
            }
            None => Change::Created,
            Some(old) if old.generation != slot.generation => Change::Replaced,
            Some(old) if !old.has_teleports_of(pdu) => Change::Teleported,
            Some(_) => Change::Updated,
        };
        // It has happened, whatever our clock says.
        slot.path = Path::new(pdu.model, pdu.time.min(now), &pdu.motion);
        if let Some(old) = old.filter(|_| change == Change::Updated && self.config.smoother != Smoother::Snap)
        {
            let shown = old.blend.motion(self.blend_time, now, old.path.motion_at(now));
            if shown.position.is_within(slot.path.position_at(now), self.config.snap_distance) {
                let speedup = old.blend.speedup.next(self.blend_time, pdu.time - old.time);
                slot.blend =
                    Blend::new(self.config.smoother, (self.blend_time, speedup), now, &shown, &slot.path);
            }
        }
        mem::copy(mem::row_mut(&mut self.payloads, index, self.config.payload_bytes.into()), pdu.payload);
        self.store(index, slot);
        Ok(change)
    }

    /// The time of the last PDU in which `pdu`'s object was alive.
    fn last_alive(&self, pdu: &Pdu<'_>) -> Option<Instant> {
        let slot = self.slots.get(self.directory.find(pdu.id)?)?;
        let time = if slot.is_live() { slot.time } else { slot.path.start };
        (slot.generation == pdu.generation & GENERATION_MASK).then_some(time)
    }

    /// The slot that `pdu` may write, now the newest in use, and the live replica that it holds.
    fn claim(&mut self, now: Instant, owner: u32, pdu: &Pdu<'_>) -> Result<(usize, Option<Slot>), Dropped> {
        let known = self.directory.find(pdu.id).and_then(|index| Some((index, self.slots.get(index)?)));
        let index = if let Some((index, slot)) = known {
            slot.admit(now, owner, pdu)?;
            if slot.is_live() {
                self.directory.make_newest(index);
                return Ok((index, Some(*slot)));
            }
            self.directory.reclaim(index);
            index
        } else {
            self.directory.insert(pdu.id).ok_or(if pdu.is_destroyed {
                Dropped::Stale
            } else {
                Dropped::Full
            })?
        };
        self.len += 1;
        Ok((index, None))
    }

    fn store(&mut self, index: usize, slot: Slot) {
        self.batch.set(index, &slot.path, slot.blend.end);
        if let Some(place) = self.slots.get_mut(index) {
            *place = slot;
        }
    }

    /// Leaves only what tells later PDUs from earlier ones. `destroyed` has when a final PDU came, and the time of the one before.
    fn vacate(&mut self, index: usize, destroyed: Option<(Instant, Instant)>) {
        if let Some(&Slot { time, generation, .. }) = self.slots.get(index) {
            let mut slot = Slot { time, generation, ..Slot::zeroed() };
            (slot.expires, slot.path.start) = destroyed.unwrap_or((Instant::ZERO, time));
            self.store(index, slot);
            self.directory.release(index);
            self.len = self.len.saturating_sub(1);
        }
    }

    /// Brings later expiries forward, so that a clock that was set back neither puts them off nor upsets their order.
    fn expire_by(&mut self, latest: Instant) {
        for index in self.directory.newest_first() {
            match self.slots.get_mut(index) {
                Some(slot) if slot.expires > latest => slot.expires = latest,
                _ => break,
            }
        }
    }
}

summary!(Replicas<'_>, |it| len: it.len(), stats: it.stats());

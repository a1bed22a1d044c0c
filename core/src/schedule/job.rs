//! A job's stored form: its place in the queue, and how it repeats.

use super::trigger::Period;
use super::{AddError, Missed, Trigger};
use crate::heap::Entry;
use crate::time::{Duration, Instant};
use bytemuck::{Pod, Zeroable};
use core::num::{NonZeroU32, NonZeroU64};

pub(super) const SLOT_BITS: u32 = 24;
const SECOND: u64 = Duration::from_secs(1).as_micros();

/// The handle of a job. Once the job has ended it is stale, and names no other job that takes the slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct JobId(pub(super) Handle);

impl JobId {
    /// The handle as a number, which is never 0.
    pub const fn to_bits(self) -> u64 {
        self.0.0
    }

    /// The reverse of [`JobId::to_bits`]. Any other number gives a stale handle.
    pub const fn from_bits(bits: u64) -> Self {
        Self(Handle(bits))
    }
}

/// A [`JobId`] in a form that a table can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub(super) struct Handle(pub(super) u64);

impl Handle {
    pub(super) const MAX: Self = Self(u64::MAX);

    /// The handle of the job added after this one. Its high bits count jobs, which tells a stale handle from a live
    /// one and breaks ties as well.
    pub(super) fn successor(self, slot: usize) -> Self {
        let serial = ((self.0 >> SLOT_BITS) + 1) << SLOT_BITS;
        Self(serial.max(1 << SLOT_BITS) | slot as u64)
    }

    pub(super) fn slot(self) -> usize {
        (self.0 & ((1 << SLOT_BITS) - 1)) as usize
    }
}

/// A job's next run.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Queued {
    pub(super) id: Handle,
    pub(super) due: Instant,
}

impl Entry for Queued {
    fn slot(&self) -> usize {
        self.id.slot()
    }

    fn precedes(&self, other: &Self) -> bool {
        // One wide comparison has no branch to mispredict.
        let key = |run: &Self| u128::from(run.due.as_micros()) << 64 | u128::from(run.id.0);
        key(self) < key(other)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Repeat {
    Every(Duration),
    /// `carry` is what rounding took from the due time, in units of `1 / rate` microseconds.
    Hertz {
        rate: u16,
        carry: u16,
    },
    /// A slot of the cron table.
    Cron(usize),
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub(super) tag: u32,
    /// Negative for ever.
    runs_left: i32,
    /// A [`Repeat`], under three flags.
    rule: u64,
}

impl Job {
    const SKIP: u64 = 1 << 63;
    const HERTZ: u64 = 1 << 62;
    const CRON: u64 = 1 << 61;

    pub(super) fn new(tag: u32, count: i32, repeat: Repeat, missed: Missed) -> Self {
        let mut job =
            Self { tag, runs_left: count, rule: if missed == Missed::Skip { Self::SKIP } else { 0 } };
        job.set_repeat(repeat);
        job
    }

    pub(super) fn simple(trigger: &Trigger, tag: u32) -> Result<Self, AddError> {
        let repeat = match trigger.period {
            _ if trigger.count == 0 || trigger.count < Trigger::FOREVER => return Err(AddError::Count),
            _ if trigger.start == Instant::MAX => return Err(AddError::NeverRuns),
            _ if trigger.count == 1 => Repeat::Every(Duration::ZERO),
            Period::Every(period) if period > Duration::ZERO && period <= Trigger::MAX_PERIOD => {
                Repeat::Every(period)
            }
            Period::Hertz(rate @ 1..) => Repeat::Hertz { rate, carry: 0 },
            _ => return Err(AddError::Period),
        };
        Ok(Self::new(tag, trigger.count, repeat, trigger.missed))
    }

    pub(super) fn skips(&self) -> bool {
        self.rule & Self::SKIP != 0
    }

    pub(super) fn repeat(&self) -> Repeat {
        if self.rule & Self::CRON != 0 {
            Repeat::Cron(self.rule as u32 as usize)
        } else if self.rule & Self::HERTZ != 0 {
            Repeat::Hertz { rate: self.rule as u16, carry: (self.rule >> 16) as u16 }
        } else {
            Repeat::Every(Duration::from_micros(self.rule & !Self::SKIP))
        }
    }

    fn set_repeat(&mut self, repeat: Repeat) {
        let bits = match repeat {
            Repeat::Every(period) => period.as_micros(),
            Repeat::Hertz { rate, carry } => Self::HERTZ | u64::from(carry) << 16 | u64::from(rate),
            Repeat::Cron(slot) => Self::CRON | slot as u64,
        };
        self.rule = self.rule & Self::SKIP | bits;
    }

    /// Counts a simple job's run that was `due`, and returns the time of the next if there is one.
    pub(super) fn advance(&mut self, due: Instant, now: Instant) -> Option<Instant> {
        match self.runs_left {
            1 => return None,
            2.. => self.runs_left -= 1,
            _ => {}
        }
        let next = due + self.beat()?;
        if self.skips() && next <= now { Some(next + self.skip(now - next)?) } else { Some(next) }
    }

    /// Moves on by one beat, and returns how far that is. It needs no 64-bit division, which a small core lacks.
    fn beat(&mut self) -> Option<Duration> {
        match self.repeat() {
            Repeat::Every(period) => Some(period),
            Repeat::Hertz { rate, carry } => {
                let (exact, hertz) = (SECOND as u32 + u32::from(carry), NonZeroU32::new(rate.into())?);
                self.set_repeat(Repeat::Hertz { rate, carry: (exact % hertz) as u16 });
                Some(Duration::from_micros((exact / hertz).into()))
            }
            Repeat::Cron(_) => None,
        }
    }

    /// Moves on to the first beat that is more than `passed` away, and returns how far that is.
    fn skip(&mut self, passed: Duration) -> Option<Duration> {
        let passed = passed.as_micros();
        let (whole, rest) = match self.repeat() {
            Repeat::Every(period) => (passed - passed % NonZeroU64::new(period.as_micros())?, period),
            Repeat::Hertz { rate, carry } => {
                // The beat repeats each second, so whole seconds stay out of the products.
                let (hertz, carry, part) = (NonZeroU64::new(rate.into())?, u64::from(carry), passed % SECOND);
                let beats = ((part + 1) * hertz.get() - 1 - carry) / SECOND + 1;
                let exact = beats * SECOND + carry;
                self.set_repeat(Repeat::Hertz { rate, carry: (exact % hertz) as u16 });
                (passed - part, Duration::from_micros(exact / hertz))
            }
            Repeat::Cron(_) => return None,
        };
        Some(Duration::from_micros(whole) + rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn handles_wrap_past_zero() {
        assert_eq!(Handle(u64::MAX).successor(0), Handle(1 << SLOT_BITS));
    }
}

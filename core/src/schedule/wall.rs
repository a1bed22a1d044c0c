//! Cron jobs, and the wall clock that they follow.

use super::cron::{Cron, Pattern};
use super::job::{Handle, Job, Queued, Repeat};
use super::{AddError, JobId, Missed, Scheduler, Trigger};
use crate::time::{Duration, Instant};
use bytemuck::{Pod, Zeroable};

/// One reading of both clocks.
#[derive(Clone, Copy)]
pub(super) struct WallClock {
    at: Instant,
    unix_ms: u64,
    /// The latest time that a run has stood for. It is kept here, because a job may be cancelled and added again.
    ran_through: u64,
    /// `poll_run` reaches the calendar only through this, so the linker drops it from a program that has no cron job.
    pub(super) advance: fn(&mut Scheduler<'_>, slot: usize, skip: bool, now: Instant) -> Option<Instant>,
}

impl WallClock {
    fn unix_ms(&self, now: Instant) -> u64 {
        let ahead = self.unix_ms.saturating_add((now - self.at).as_millis());
        ahead.saturating_sub((self.at - now).as_micros().div_ceil(1000))
    }

    /// The time after which to look for a job's next run.
    fn search_start(&self, now: Instant) -> u64 {
        self.unix_ms(now).max(self.ran_through)
    }

    fn instant(&self, unix_ms: u64) -> Instant {
        self.at + Duration::from_millis(unix_ms.saturating_sub(self.unix_ms))
            - Duration::from_millis(self.unix_ms.saturating_sub(unix_ms))
    }
}

/// Times are in Unix milliseconds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CronJob {
    /// First, because the pool overwrites the start of a free slot and `id` must stay stale.
    next: u64,
    /// Runs up to here were jumped over by a correction of the clock, and are made as one.
    jumped_to: u64,
    id: Handle,
    pattern: Pattern,
}

impl Scheduler<'_> {
    /// Says that the wall clock reads `unix_ms` at `now`. Call it before adding a cron job, and again whenever the
    /// clock is set or may have drifted. Simple jobs are not affected.
    ///
    /// - Set forwards, the runs in between are missed, and each job treats them as its [`Missed`] says.
    /// - Set back, no job repeats a run.
    /// - Beyond [`SchedulerConfig::clock_step_limit`](super::SchedulerConfig::clock_step_limit), the old time is taken to have been
    ///   wrong: the runs jumped over are made as one, and jobs that are set back start afresh.
    pub fn set_wall_clock(&mut self, now: Instant, unix_ms: u64) {
        let limit = self.clock_step_limit.as_millis();
        let (was, ran_through) = self.wall.map_or((unix_ms, 0), |old| (old.unix_ms(now), old.ran_through));
        let jumped = unix_ms.saturating_sub(was) > limit;
        let ran_through = if was.saturating_sub(unix_ms) > limit { 0 } else { ran_through };
        let clock = *self.wall.insert(WallClock { at: now, unix_ms, ran_through, advance: advance_cron });
        for job in self.crons.slots.iter_mut() {
            if self.queue.get(job.id.slot()).is_none_or(|queued| queued.id != job.id) {
                continue;
            }
            job.jumped_to = if jumped { unix_ms } else { job.jumped_to.min(unix_ms) };
            // A run that is overdue stays due.
            job.next =
                job.pattern.next_after(clock.search_start(now)).map_or(job.next, |next| next.min(job.next));
            self.queue.set(Queued { id: job.id, due: clock.instant(job.next) });
        }
    }

    /// Adds a job that runs at each time after `now` that `cron` matches.
    ///
    /// After an early run or a small step back of the clock, it starts after the latest time that any cron job has run
    /// for, so a job that is cancelled and added again repeats no run.
    pub fn add_cron(
        &mut self,
        now: Instant,
        cron: &Cron,
        missed: Missed,
        tag: u32,
    ) -> Result<JobId, AddError> {
        let clock = self.wall.ok_or(AddError::NoWallClock)?;
        let next = cron.next_after(clock.search_start(now)).ok_or(AddError::NeverRuns)?;
        let slot = self.crons.vacancy().ok_or(AddError::CronFull)?;
        let id =
            self.enqueue(Job::new(tag, Trigger::FOREVER, Repeat::Cron(slot), missed), clock.instant(next))?;
        self.crons.insert(CronJob { next, jumped_to: 0, id: id.0, pattern: cron.0 });
        Ok(id)
    }
}

/// Counts a run of the cron job in `slot`, and returns the time of the next if there is one.
fn advance_cron(scheduler: &mut Scheduler<'_>, slot: usize, skip: bool, now: Instant) -> Option<Instant> {
    let (clock, job) = (scheduler.wall.as_mut()?, scheduler.crons.slots.get_mut(slot)?);
    let through = job.next.max(if skip { clock.unix_ms(now) } else { job.jumped_to });
    clock.ran_through = clock.ran_through.max(through);
    job.next = job.pattern.next_after(through)?;
    Some(clock.instant(job.next))
}

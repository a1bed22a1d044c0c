//! Timers and cron jobs.
//!
//! ```
//! use tickwire::schedule::{SchedulerConfig, Missed, Scheduler, Trigger};
//! use tickwire::time::Instant;
//!
//! const LOGIC: u32 = 0;
//! const RENDER: u32 = 1;
//! const CONFIG: SchedulerConfig = SchedulerConfig::new(2);
//!
//! let mut memory = [0; CONFIG.memory_bytes()];
//! let mut scheduler = Scheduler::new(&CONFIG, &mut memory)?;
//! let mut now = Instant::ZERO;
//! scheduler.add(Trigger::hertz(now, 20), LOGIC)?;
//! scheduler.add(Trigger::hertz(now, 60).missed(Missed::Skip), RENDER)?;
//!
//! let (mut steps, mut frames) = (0, 0);
//! while now < Instant::from_secs(1) {
//!     while let Some(run) = scheduler.poll_run(now) {
//!         match run.tag {
//!             LOGIC => steps += 1,
//!             _ => frames += 1,
//!         }
//!     }
//!     now = scheduler.next_deadline(); // a real loop sleeps until then
//! }
//! assert_eq!((steps, frames), (20, 60));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod cron;
mod error;
mod job;
mod pool;
mod trigger;
mod wall;

pub use config::{ConfigError, SchedulerConfig};
pub use cron::{Cron, CronError, CronField};
pub use error::AddError;
pub use job::JobId;
pub use trigger::{Missed, Trigger};

use crate::heap::Heap;
use crate::mem::{Arena, Table};
use crate::time::{Duration, Instant};
use job::{Handle, Job, Queued, Repeat};
use pool::Pool;
use wall::{CronJob, WallClock};

/// One run of a job, for the caller to carry out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Run {
    /// The job's handle.
    pub job: JobId,
    /// What the job was added with.
    pub tag: u32,
    /// When the run was due. If it stands for several missed runs, when the first was.
    pub due: Instant,
    /// The job has ended with this run, and its slot is free.
    pub is_last: bool,
}

/// A fixed number of jobs, ordered by when they are due and then by when they were added.
///
/// Call [`poll_run`](Self::poll_run) until it gives `None`, then sleep until [`next_deadline`](Self::next_deadline).
/// Jobs may be added and cancelled between any two calls, so a job can cancel itself or add others. `now` is a reading
/// of a monotonic clock; if it does step back, jobs wait for it.
pub struct Scheduler<'m> {
    queue: Heap<'m, Queued, 4>,
    jobs: Table<'m, Job>,
    crons: Pool<'m, CronJob>,
    newest: Handle,
    /// The newest job that may run early. Between a run and the next `None`, that excludes those that handlers add.
    newest_early: Handle,
    accuracy: Duration,
    clock_step_limit: Duration,
    wall: Option<WallClock>,
}

impl<'m> Scheduler<'m> {
    /// An empty scheduler in a block of at least [`SchedulerConfig::memory_bytes`].
    pub fn new(config: &SchedulerConfig, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::new_in(config, Arena::new(memory))
    }

    /// An empty scheduler that allocates its memory, once.
    #[cfg(feature = "std")]
    pub fn owned(config: &SchedulerConfig) -> Result<Self, ConfigError> {
        Self::new_in(config, Arena::Heap)
    }

    fn new_in(config: &SchedulerConfig, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        config.check()?;
        let short = ConfigError::Memory { needed: config.memory_bytes() };
        Ok(Self {
            queue: Heap::new(config.jobs, &mut arena).ok_or(short)?,
            jobs: arena.take(config.jobs as usize).ok_or(short)?,
            crons: Pool::new(config.cron_jobs, &mut arena).ok_or(short)?,
            newest: Handle(0),
            newest_early: Handle::MAX,
            accuracy: config.accuracy,
            clock_step_limit: config.clock_step_limit,
            wall: None,
        })
    }

    /// Adds a job, in O(log n). Each of its runs carries `tag`.
    #[inline]
    pub fn add(&mut self, trigger: Trigger, tag: u32) -> Result<JobId, AddError> {
        self.enqueue(Job::simple(&trigger, tag)?, trigger.start)
    }

    /// Ends a job and frees its slot, in O(log n). With a stale handle, does nothing and returns `false`.
    pub fn cancel(&mut self, job: JobId) -> bool {
        let live = self.due(job).is_some();
        if live {
            self.release(job.0.slot());
        }
        live
    }

    /// The next run that is due, or is within [`SchedulerConfig::accuracy`] of it.
    ///
    /// A job that is added after a run does not run early until this has given `None`, so a handler can add its own job
    /// again a moment ahead.
    #[inline]
    pub fn poll_run(&mut self, now: Instant) -> Option<Run> {
        let newest_early = core::mem::replace(&mut self.newest_early, Handle::MAX);
        let Queued { id, due } = *self.queue.first()?;
        if due > now && (due - now >= self.accuracy || id.0 > newest_early.0) {
            return None;
        }
        self.newest_early = Handle(newest_early.0.min(self.newest.0));
        let job = self.jobs.get_mut(id.slot())?;
        let (tag, skip) = (job.tag, job.skips());
        let next = match job.repeat() {
            Repeat::Cron(slot) => self.wall.and_then(|clock| (clock.advance)(self, slot, skip, now)),
            _ => job.advance(due, now),
        };
        let next = next.filter(|&next| next < Instant::MAX);
        match next {
            Some(due) => self.queue.set(Queued { id, due }),
            None => self.release(id.slot()),
        }
        Some(Run { job: JobId(id), tag, due, is_last: next.is_none() })
    }

    /// When the first job is due; [`Instant::MAX`] if there is none.
    pub fn next_deadline(&self) -> Instant {
        self.queue.first().map_or(Instant::MAX, |first| first.due)
    }

    /// When a job is next due; `None` if it has ended.
    pub fn due(&self, job: JobId) -> Option<Instant> {
        self.queue.get(job.0.slot()).filter(|queued| queued.id == job.0).map(|queued| queued.due)
    }

    /// How many jobs there are.
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Whether there are no jobs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn enqueue(&mut self, job: Job, due: Instant) -> Result<JobId, AddError> {
        let slot = self.queue.vacancy().ok_or(AddError::Full)?;
        *self.jobs.get_mut(slot).ok_or(AddError::Full)? = job;
        self.newest = self.newest.successor(slot);
        self.queue.set(Queued { id: self.newest, due });
        Ok(JobId(self.newest))
    }

    #[inline]
    fn release(&mut self, slot: usize) {
        if let Some(Repeat::Cron(cron)) = self.jobs.get(slot).map(Job::repeat) {
            self.crons.release(cron);
        }
        self.queue.remove(slot);
    }
}

summary!(Scheduler<'_>, |it| len: it.len(), next_deadline: it.next_deadline());

//! A scheduler's settings, and the memory that follows from them.

use super::job::{self, Job, Queued};
use super::wall::CronJob;
use crate::heap::Heap;
use crate::mem;
use crate::time::Duration;
use core::fmt;

/// The limits and settings of a [`Scheduler`](super::Scheduler).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SchedulerConfig {
    /// The maximum number of jobs.
    pub jobs: u32,
    /// How many of them may be cron jobs. Default 0.
    pub cron_jobs: u32,
    /// A job runs early if it is due in less than this, so that close jobs share a wake-up. With 0, none runs early.
    /// Default 10 ms.
    pub accuracy: Duration,
    /// A larger change of the wall clock corrects a wrong time: see [`Scheduler::set_wall_clock`](super::Scheduler::set_wall_clock). Default 3 hours.
    pub clock_step_limit: Duration,
}

impl SchedulerConfig {
    /// The limit of [`SchedulerConfig::jobs`].
    pub const MAX_JOBS: u32 = 1 << job::SLOT_BITS;

    /// Room for `jobs` simple jobs, and the defaults.
    pub const fn new(jobs: u32) -> Self {
        Self {
            jobs,
            cron_jobs: 0,
            accuracy: Duration::from_millis(10),
            clock_step_limit: Duration::from_secs(3 * 3600),
        }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub const fn check(&self) -> Result<(), ConfigError> {
        if self.jobs > Self::MAX_JOBS {
            Err(ConfigError::Jobs)
        } else if self.cron_jobs > self.jobs {
            Err(ConfigError::CronJobs)
        } else {
            Ok(())
        }
    }

    /// The size of the block that [`Scheduler::new`](super::Scheduler::new) needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        mem::total(&[
            Heap::<Queued>::table_bytes(self.jobs),
            mem::table_bytes::<Job>(self.jobs as usize),
            mem::table_bytes::<CronJob>(self.cron_jobs as usize),
        ])
    }
}

/// Why a [`Scheduler`](super::Scheduler) could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConfigError {
    /// `jobs` is above [`SchedulerConfig::MAX_JOBS`].
    Jobs,
    /// `cron_jobs` is above `jobs`.
    CronJobs,
    /// The supplied memory is too small.
    Memory {
        /// The required size in bytes.
        needed: usize,
    },
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jobs => write!(f, "jobs must be at most {}", SchedulerConfig::MAX_JOBS),
            Self::CronJobs => f.write_str("cron_jobs must be at most jobs"),
            Self::Memory { needed } => write!(f, "the memory block must hold {needed} bytes"),
        }
    }
}

impl core::error::Error for ConfigError {}

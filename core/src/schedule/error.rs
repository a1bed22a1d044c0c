//! Errors from adding a job.

use core::fmt;

/// Why a job was not added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum AddError {
    /// There are already [`jobs`](super::SchedulerConfig::jobs) jobs.
    Full,
    /// There are already [`cron_jobs`](super::SchedulerConfig::cron_jobs) cron jobs.
    CronFull,
    /// The count is neither positive nor -1.
    Count,
    /// The job repeats, but its period or rate is zero, or its period is above
    /// [`Trigger::MAX_PERIOD`](super::Trigger::MAX_PERIOD).
    Period,
    /// [`Scheduler::set_wall_clock`](super::Scheduler::set_wall_clock) has not been called.
    NoWallClock,
    /// The trigger never matches a future time.
    NeverRuns,
}

impl fmt::Display for AddError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full => "the scheduler is full: cancel a job, or raise jobs",
            Self::CronFull => "there is no room for a cron job: cancel one, or raise cron_jobs",
            Self::Count => "the count must be positive, or -1 for ever",
            Self::Period => {
                "a repeating job needs a period or rate above zero, and a period within 1000 years"
            }
            Self::NoWallClock => "set the wall clock before adding a cron job",
            Self::NeverRuns => "the trigger names no time to come",
        })
    }
}

impl core::error::Error for AddError {}

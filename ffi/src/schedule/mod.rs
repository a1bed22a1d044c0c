//! Timers and cron jobs.

mod cron;
mod jobs;

pub use {cron::*, jobs::*};

use tickwire::schedule::{ConfigError, Scheduler, SchedulerConfig};

use crate::prelude::*;

/// Jobs, ordered by when they are due and then by when they were added. Call `tkw_scheduler_poll_run` until
/// `TKW_EMPTY`, then sleep until `tkw_scheduler_next_deadline`. Jobs may be added and cancelled between any
/// two calls.
pub struct tkw_scheduler(Scheduler<'static>);

impl Object for tkw_scheduler {
    const KIND: [u8; 4] = *b"SCHD";
}

/// The limits and settings of a `tkw_scheduler`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_scheduler_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The maximum number of jobs: up to 16777216.
    pub jobs: u32,
    /// How many of them may be cron jobs. Default 0.
    pub cron_jobs: u32,
    /// Zero.
    pub reserved: u32,
    /// A job runs early if it is due in less than this, so that close jobs share a wake-up. Default 10 ms.
    pub accuracy: tkw_duration,
    /// A larger change of the wall clock corrects a wrong time. Default 3 hours.
    pub clock_step_limit: tkw_duration,
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self(if matches!(error, ConfigError::Memory { .. }) { TKW_ERROR_MEMORY } else { TKW_ERROR_CONFIG })
    }
}

unsafe fn read_config(config: *const tkw_scheduler_config) -> Result<SchedulerConfig> {
    let from = unsafe { borrow_sized(config)? };
    let mut config = SchedulerConfig::new(from.jobs);
    config.cron_jobs = from.cron_jobs;
    config.accuracy = Duration::from_micros(from.accuracy);
    config.clock_step_limit = Duration::from_micros(from.clock_step_limit);
    Ok(config)
}

fn table_bytes(config: &SchedulerConfig) -> Result<usize, ConfigError> {
    config.check().map(|()| config.memory_bytes())
}

/// Fills in the defaults for `jobs` simple jobs. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_config_defaults(
    config: *mut tkw_scheduler_config,
    struct_size: u32,
    jobs: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = SchedulerConfig::new(jobs);
        out_defaults(config, struct_size)?.set(tkw_scheduler_config {
            struct_size,
            jobs,
            cron_jobs: defaults.cron_jobs,
            reserved: 0,
            accuracy: defaults.accuracy.as_micros(),
            clock_step_limit: defaults.clock_step_limit.as_micros(),
        })
    })
}

/// Checks the settings. With `TKW_ERROR_CONFIG`, `why` names the limits. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_config_check(
    config: *const tkw_scheduler_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_config(config)?.check(), why) })
}

/// The size of the block that `tkw_scheduler_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_bytes(
    config: *const tkw_scheduler_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe { out(bytes)?.set(object::bytes::<tkw_scheduler>(table_bytes(&read_config(config)?)?)?) })
}

/// Makes a scheduler with no jobs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_init(
    memory: *mut c_void,
    memory_bytes: u32,
    config: *const tkw_scheduler_config,
    scheduler: *mut *mut tkw_scheduler,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(config)?;
        let (block, tables) = Reservation::new(memory, memory_bytes, table_bytes(&config)?, scheduler)?;
        block.fill(tkw_scheduler(Scheduler::new(&config, tables)?))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_finish(scheduler: *mut tkw_scheduler) -> tkw_result {
    run(|| unsafe { object::finish(scheduler) })
}

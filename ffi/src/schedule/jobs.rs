//! Adding, running and cancelling jobs.

use tickwire::schedule::{AddError, JobId, Missed, Trigger};

use super::tkw_scheduler;
use crate::prelude::*;

/// The handle of a job, which is never 0. Once the job has ended, it names no other.
pub type tkw_job = u64;

/// The count of a job that runs until it is cancelled.
pub const TKW_FOREVER: i32 = -1;
/// Runs whose time passed while nobody polled are all made, in a burst. For game logic.
pub const TKW_MISSED_CATCH_UP: u32 = 0;
/// One run is made for them all, and the job keeps to its schedule. For drawing and sampling.
pub const TKW_MISSED_SKIP: u32 = 1;

/// One run of a job, for the caller to carry out.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_run {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// What the job was added with.
    pub tag: u32,
    /// The job's handle.
    pub job: tkw_job,
    /// When the run was due. If it stands for several missed runs, when the first was.
    pub due: tkw_instant,
    /// The job has ended with this run, and its slot is free.
    pub is_last: tkw_bool,
    /// Zero.
    pub reserved: u32,
}

impl From<AddError> for Failure {
    fn from(error: AddError) -> Self {
        Self(match error {
            AddError::Full | AddError::CronFull => TKW_ERROR_FULL,
            AddError::Count | AddError::Period => TKW_ERROR_RANGE,
            AddError::NoWallClock => TKW_ERROR_NO_WALL_CLOCK,
            AddError::NeverRuns => TKW_ERROR_NEVER_RUNS,
            _ => TKW_ERROR_OTHER,
        })
    }
}

pub(super) fn read_missed(missed: u32) -> Result<Missed> {
    match missed {
        TKW_MISSED_CATCH_UP => Ok(Missed::CatchUp),
        TKW_MISSED_SKIP => Ok(Missed::Skip),
        _ => Err(Failure(TKW_ERROR_ENUM)),
    }
}

unsafe fn add(scheduler: *mut tkw_scheduler, trigger: Trigger, tag: u32, job: *mut tkw_job) -> Result {
    unsafe { out(job)?.set(object::get_mut(scheduler)?.0.add(trigger, tag)?.to_bits()) }
}

/// Adds a job that runs once. Each run of a job carries its `tag`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_add_once(
    scheduler: *mut tkw_scheduler,
    at: tkw_instant,
    tag: u32,
    job: *mut tkw_job,
) -> tkw_result {
    run(|| unsafe { add(scheduler, Trigger::once(Instant::from_micros(at)), tag, job) })
}

/// Adds a job that runs at `start` and each `period` after it, `count` times or `TKW_FOREVER`. `missed` is a
/// `TKW_MISSED_*`. The period is above zero and within 1000 years.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_add_every(
    scheduler: *mut tkw_scheduler,
    start: tkw_instant,
    period: tkw_duration,
    count: i32,
    missed: u32,
    tag: u32,
    job: *mut tkw_job,
) -> tkw_result {
    run(|| unsafe {
        let trigger = Trigger::every(Instant::from_micros(start), Duration::from_micros(period));
        add(scheduler, trigger.count(count).missed(read_missed(missed)?), tag, job)
    })
}

/// The same for 1 to 65535 runs per second, with no drift even if the period is no whole number of microseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_add_hertz(
    scheduler: *mut tkw_scheduler,
    start: tkw_instant,
    rate: u32,
    count: i32,
    missed: u32,
    tag: u32,
    job: *mut tkw_job,
) -> tkw_result {
    run(|| unsafe {
        let trigger =
            Trigger::hertz(Instant::from_micros(start), rate.try_into().map_err(|_| TKW_ERROR_RANGE)?);
        add(scheduler, trigger.count(count).missed(read_missed(missed)?), tag, job)
    })
}

/// Ends a job; `TKW_EMPTY` if it has ended already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_cancel(scheduler: *mut tkw_scheduler, job: tkw_job) -> tkw_result {
    run(|| unsafe { require(object::get_mut(scheduler)?.0.cancel(JobId::from_bits(job)), TKW_EMPTY) })
}

/// The next run that is due, or is within the accuracy of it; otherwise `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_poll_run(
    scheduler: *mut tkw_scheduler,
    now: tkw_instant,
    due: *mut tkw_run,
) -> tkw_result {
    run(|| unsafe {
        let due = out_sized(due)?;
        let next = object::get_mut(scheduler)?.0.poll_run(Instant::from_micros(now)).ok_or(TKW_EMPTY)?;
        due.set(tkw_run {
            struct_size: size::<tkw_run>(),
            tag: next.tag,
            job: next.job.to_bits(),
            due: next.due.as_micros(),
            is_last: next.is_last.into(),
            reserved: 0,
        })
    })
}

/// When the first job is due; `TKW_NEVER` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_next_deadline(
    scheduler: *const tkw_scheduler,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(scheduler)?.0.next_deadline().as_micros()) })
}

/// When a job is next due; `TKW_EMPTY` if it has ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_due(
    scheduler: *const tkw_scheduler,
    job: tkw_job,
    due: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        out(due)?.set(object::get(scheduler)?.0.due(JobId::from_bits(job)).ok_or(TKW_EMPTY)?.as_micros())
    })
}

/// How many jobs there are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_scheduler_count(scheduler: *const tkw_scheduler, count: *mut u32) -> tkw_result {
    run(|| unsafe { out(count)?.set(object::get(scheduler)?.0.len() as u32) })
}

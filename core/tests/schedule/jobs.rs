//! Simple jobs, case by case.

use crate::{drain, scheduler};
use tickwire::schedule::{AddError, ConfigError, JobId, Missed, Scheduler, SchedulerConfig, Trigger};
use tickwire::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(100);

fn at(millis: u64) -> Instant {
    Instant::from_millis(millis)
}

fn tags(scheduler: &mut Scheduler<'_>, now: Instant) -> Vec<u32> {
    drain(scheduler, now).iter().map(|run| run.tag).collect()
}

#[test]
fn jobs_due_in_under_ten_milliseconds_share_a_wake_up() {
    let mut jobs = scheduler(&SchedulerConfig::new(3));
    for due in [110, 100, 109] {
        jobs.add(Trigger::once(at(due.into())), due).unwrap();
    }
    assert_eq!(jobs.next_deadline(), at(100));
    assert_eq!(tags(&mut jobs, at(100)), [100, 109]);
    assert_eq!(jobs.next_deadline(), at(110));
}

#[test]
fn with_no_batching_nothing_runs_early() {
    let mut config = SchedulerConfig::new(1);
    config.accuracy = Duration::ZERO;
    let mut jobs = scheduler(&config);
    jobs.add(Trigger::once(at(100)), 1).unwrap();
    assert_eq!(jobs.poll_run(Instant::from_micros(99_999)), None);
    assert_eq!(tags(&mut jobs, at(100)), [1]);
    assert_eq!((jobs.next_deadline(), jobs.is_empty()), (Instant::MAX, true));
}

#[test]
fn ties_run_in_the_order_of_adding_whatever_their_slots() {
    let mut jobs = scheduler(&SchedulerConfig::new(5));
    let earlier: Vec<_> = (0..5).map(|_| jobs.add(Trigger::once(at(0)), 9).unwrap()).collect();
    assert!(earlier.into_iter().all(|job| jobs.cancel(job)));
    for tag in 0..5 {
        jobs.add(Trigger::every(at(0), PERIOD), tag).unwrap();
    }
    assert_eq!(tags(&mut jobs, at(100)), [0, 1, 2, 3, 4, 0, 1, 2, 3, 4]);
}

#[test]
fn missed_runs_are_caught_up_or_skipped() {
    for (missed, expected, next) in
        [(Missed::CatchUp, &[0, 100, 200][..], None), (Missed::Skip, &[0], Some(at(400)))]
    {
        let mut jobs = scheduler(&SchedulerConfig::new(1));
        let job = jobs.add(Trigger::every(at(0), PERIOD).count(3).missed(missed), 0).unwrap();
        let dues: Vec<_> = drain(&mut jobs, at(350)).iter().map(|run| run.due.as_millis()).collect();
        assert_eq!((&dues[..], jobs.due(job)), (expected, next));
    }
}

#[test]
fn sixty_hertz_does_not_drift() {
    let mut jobs = scheduler(&SchedulerConfig::new(1));
    jobs.add(Trigger::hertz(at(7), 60).missed(Missed::Skip), 0).unwrap();
    for _ in 0..60 * 3600 {
        jobs.poll_run(jobs.next_deadline()).unwrap();
    }
    assert_eq!(jobs.next_deadline(), at(3_600_007));
    let a_century_on = at(100 * 365 * 86_400_000 + 7);
    assert_eq!(drain(&mut jobs, a_century_on).len(), 1);
    assert_eq!((jobs.next_deadline() - a_century_on).as_micros(), 16_666);
}

#[test]
fn a_job_can_cancel_itself_and_add_an_earlier_one() {
    let mut jobs = scheduler(&SchedulerConfig::new(2));
    jobs.add(Trigger::every(at(50), PERIOD), 1).unwrap();
    jobs.add(Trigger::once(at(60)), 2).unwrap();
    let run = jobs.poll_run(at(500)).unwrap();
    assert!(jobs.cancel(run.job));
    jobs.add(Trigger::once(at(0)), 3).unwrap();
    assert_eq!(tags(&mut jobs, at(500)), [3, 2]);
}

#[test]
fn a_stale_handle_leaves_the_next_job_in_its_slot_alone() {
    let mut jobs = scheduler(&SchedulerConfig::new(1));
    let stale = jobs.add(Trigger::once(at(0)), 1).unwrap();
    assert_eq!(jobs.add(Trigger::once(at(0)), 2), Err(AddError::Full));
    assert!(jobs.poll_run(at(0)).unwrap().is_last);
    let live = jobs.add(Trigger::once(at(0)), 3).unwrap();
    for bits in [stale.to_bits(), 0, u64::MAX] {
        assert!(!jobs.cancel(JobId::from_bits(bits)));
    }
    assert!(jobs.cancel(JobId::from_bits(live.to_bits())));
}

#[test]
fn senseless_triggers_are_refused() {
    let mut jobs = scheduler(&SchedulerConfig::new(1));
    for (trigger, error) in [
        (Trigger::every(at(0), PERIOD).count(0), AddError::Count),
        (Trigger::every(at(0), PERIOD).count(-2), AddError::Count),
        (Trigger::every(at(0), Duration::ZERO), AddError::Period),
        (Trigger::every(at(0), Duration::MAX), AddError::Period),
        (Trigger::hertz(at(0), 0), AddError::Period),
        (Trigger::once(at(0)).count(2), AddError::Period),
        (Trigger::once(Instant::MAX), AddError::NeverRuns),
    ] {
        assert_eq!(jobs.add(trigger, 0), Err(error), "{trigger:?}");
    }
    assert!(jobs.is_empty());
}

#[test]
fn jobs_end_with_the_clock() {
    let mut jobs = scheduler(&SchedulerConfig::new(3));
    jobs.add(Trigger::every(Instant::MAX - PERIOD, Trigger::MAX_PERIOD), 0).unwrap();
    jobs.add(Trigger::every(at(0), PERIOD).missed(Missed::Skip), 1).unwrap();
    jobs.add(Trigger::hertz(at(0), u16::MAX).missed(Missed::Skip), 2).unwrap();
    assert_eq!(tags(&mut jobs, Instant::MAX), [1, 2, 0]);
    assert!(jobs.is_empty());
}

#[test]
fn memory_is_as_the_manual_says() {
    let mut config = SchedulerConfig::new(10);
    assert_eq!(config.memory_bytes(), 7 + 10 * 36);
    config.cron_jobs = 2;
    assert_eq!(config.memory_bytes(), 7 + 10 * 36 + 2 * 104);
    assert_eq!(
        Scheduler::new(&config, &mut [0; 500]).err(),
        Some(ConfigError::Memory { needed: config.memory_bytes() })
    );
    config.cron_jobs = 11;
    assert_eq!(Scheduler::new(&config, &mut [0; 5000]).err(), Some(ConfigError::CronJobs));
    assert_eq!(Scheduler::new(&SchedulerConfig::new(u32::MAX), &mut []).err(), Some(ConfigError::Jobs));
}

#[test]
fn a_job_that_its_handler_adds_again_waits_for_the_next_wake_up() {
    let (mut jobs, period) = (scheduler(&SchedulerConfig::new(1)), Duration::from_millis(5));
    let mut now = Instant::ZERO;
    jobs.add(Trigger::once(now + period), 0).unwrap();
    for _ in 0..3 {
        assert!(jobs.poll_run(now).is_some());
        jobs.add(Trigger::once(now + period), 0).unwrap();
        now += Duration::from_micros(1);
        assert_eq!(jobs.poll_run(now), None);
    }
}

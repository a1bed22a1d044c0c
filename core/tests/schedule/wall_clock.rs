//! Cron jobs in a scheduler whose wall clock is set.

use crate::{drain, scheduler};
use tickwire::math::Rng;
use tickwire::schedule::{AddError, Cron, JobId, Missed, Scheduler, SchedulerConfig, Trigger};
use tickwire::time::{Duration, Instant};

const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;
const YEAR: u64 = 365 * 24 * HOUR;
/// 31 January 2024, UTC.
const NOON: u64 = 1_706_702_400_000;
const EACH_MINUTE: &str = "0 * * * * *";

fn at(millis: u64) -> Instant {
    Instant::from_millis(millis)
}

fn empty() -> Scheduler<'static> {
    let mut config = SchedulerConfig::new(3);
    config.cron_jobs = 2;
    scheduler(&config)
}

fn add(jobs: &mut Scheduler<'_>, expression: &str, missed: Missed) -> Result<JobId, AddError> {
    jobs.add_cron(at(0), &Cron::parse(expression).unwrap(), missed, 0)
}

/// One job, added at noon, when the steady clock reads zero.
fn at_noon(expression: &str, missed: Missed) -> Scheduler<'static> {
    let mut jobs = empty();
    jobs.set_wall_clock(at(0), NOON);
    add(&mut jobs, expression, missed).unwrap();
    jobs
}

#[test]
fn a_run_made_early_is_not_made_again() {
    let mut jobs = at_noon(EACH_MINUTE, Missed::Skip);
    assert_eq!(drain(&mut jobs, at(MINUTE - 9)).len(), 1);
    jobs.set_wall_clock(at(MINUTE - 5), NOON + MINUTE - 5);
    assert_eq!(jobs.next_deadline(), at(2 * MINUTE));
}

#[test]
fn set_forwards_the_runs_between_are_missed() {
    for (missed, step, runs) in
        [(Missed::CatchUp, HOUR, 60), (Missed::Skip, HOUR, 1), (Missed::CatchUp, YEAR, 1)]
    {
        let mut jobs = at_noon(EACH_MINUTE, missed);
        let simple = jobs.add(Trigger::once(at(HOUR)), 1).unwrap();
        jobs.set_wall_clock(at(1000), NOON + step);
        assert_eq!(drain(&mut jobs, at(1000)).len(), runs);
        assert_eq!((jobs.next_deadline(), jobs.due(simple)), (at(1000 + MINUTE), Some(at(HOUR))));
    }
}

#[test]
fn set_back_a_little_no_run_repeats() {
    let mut jobs = at_noon("0 1 12 * * *", Missed::Skip);
    assert_eq!(drain(&mut jobs, at(MINUTE)).len(), 1);
    jobs.set_wall_clock(at(MINUTE), NOON + MINUTE - HOUR);
    assert_eq!(jobs.next_deadline(), at(MINUTE + 25 * HOUR));
}

#[test]
fn set_back_far_jobs_follow_the_new_time() {
    let mut jobs = at_noon(EACH_MINUTE, Missed::CatchUp);
    jobs.set_wall_clock(at(0), NOON + YEAR);
    assert_eq!(drain(&mut jobs, at(MINUTE)).len(), 2);
    jobs.set_wall_clock(at(MINUTE), NOON + MINUTE);
    assert_eq!(drain(&mut jobs, at(4 * MINUTE)).len(), 3);
}

#[test]
fn a_clock_that_jitters_loses_and_repeats_nothing() {
    let mut jobs = at_noon("* * * * * *", Missed::CatchUp);
    let mut rng = Rng::new(3);
    let (mut now, mut furthest, mut runs) = (0, 0, 0);
    for _ in 0..5000 {
        now += u64::from(rng.below(700));
        let wall = now + u64::from(rng.below(4000));
        jobs.set_wall_clock(at(now), NOON + wall);
        if rng.below(2) == 0 {
            runs += drain(&mut jobs, at(now)).len() as u64;
            furthest = furthest.max(wall + 9);
            assert_eq!(runs, furthest / 1000);
        }
    }
}

#[test]
fn an_ended_job_frees_its_slots_and_stays_ended() {
    let mut jobs = at_noon("2024 1 31 12 1,2 0", Missed::CatchUp);
    let other = add(&mut jobs, "0 0 0 * * *", Missed::Skip).unwrap();
    assert_eq!(add(&mut jobs, EACH_MINUTE, Missed::Skip), Err(AddError::CronFull));
    assert_eq!(drain(&mut jobs, at(HOUR)).iter().map(|run| run.is_last).collect::<Vec<_>>(), [false, true]);
    assert!(jobs.cancel(other));
    jobs.add(Trigger::once(at(YEAR)), 1).unwrap();
    jobs.set_wall_clock(at(HOUR), NOON - YEAR);
    assert_eq!((jobs.len(), jobs.next_deadline()), (1, at(YEAR)));
    for _ in 0..2 {
        add(&mut jobs, EACH_MINUTE, Missed::Skip).unwrap();
    }
}

#[test]
fn a_refused_job_takes_no_slot() {
    let mut jobs = empty();
    assert_eq!(add(&mut jobs, EACH_MINUTE, Missed::Skip), Err(AddError::NoWallClock));
    jobs.set_wall_clock(at(0), NOON);
    assert_eq!(add(&mut jobs, "0 0 0 30 2 *", Missed::Skip), Err(AddError::NeverRuns));
    let simple = [(); 3].map(|()| jobs.add(Trigger::once(at(0)), 1).unwrap());
    assert_eq!(add(&mut jobs, EACH_MINUTE, Missed::Skip), Err(AddError::Full));
    for job in &simple[..2] {
        jobs.cancel(*job);
        add(&mut jobs, EACH_MINUTE, Missed::Skip).unwrap();
    }
}

#[test]
fn absurd_clocks_end_the_job() {
    for now in [Instant::ZERO, Instant::MAX - Duration::from_secs(1), Instant::MAX] {
        let mut jobs = at_noon(EACH_MINUTE, Missed::CatchUp);
        jobs.set_wall_clock(now, u64::MAX);
        assert_eq!((drain(&mut jobs, now).len(), jobs.len()), (1, 0));
    }
}

#[test]
fn a_job_that_is_added_again_after_an_early_run_waits_for_the_next_time() {
    let (nightly, now) = (Cron::parse("0 0 3 * * *").unwrap(), at(15 * HOUR - 5));
    let mut jobs = at_noon("0 0 3 * * *", Missed::Skip);
    let run = jobs.poll_run(now).unwrap();
    assert!(jobs.cancel(run.job));
    jobs.add_cron(now, &nightly, Missed::Skip, 0).unwrap();
    assert_eq!((drain(&mut jobs, now), jobs.next_deadline()), (vec![], at(39 * HOUR)));
}

#[test]
fn set_back_a_little_the_times_that_one_run_stood_for_do_not_run() {
    for (missed, step) in [(Missed::Skip, HOUR), (Missed::CatchUp, YEAR)] {
        let mut jobs = at_noon(EACH_MINUTE, missed);
        jobs.set_wall_clock(at(0), NOON + step);
        assert_eq!(drain(&mut jobs, at(0)).len(), 1);
        jobs.set_wall_clock(at(0), NOON + step - 10 * MINUTE);
        assert_eq!(jobs.next_deadline(), at(11 * MINUTE));
    }
}

#[test]
fn steps_within_the_limit_repeat_no_run_however_they_add_up() {
    let mut jobs = at_noon(EACH_MINUTE, Missed::Skip);
    assert_eq!(drain(&mut jobs, at(MINUTE - 5)).len(), 1);
    for back in [3 * HOUR, 6 * HOUR] {
        jobs.set_wall_clock(at(MINUTE - 5), NOON + MINUTE - 5 - back);
        assert_eq!(jobs.next_deadline(), at(2 * MINUTE + back));
    }
}

/// The model is a job's next time, and the last time that any job has run for.
#[test]
fn random_steps_stalls_and_replacements_repeat_and_lose_no_time() {
    const PERIODS: [u64; 2] = [1000, 5000];
    let crons = ["* * * * * *", "*/5 * * * * *"].map(|text| Cron::parse(text).unwrap());
    let after = |time: u64, tag: usize| (time / PERIODS[tag] + 1) * PERIODS[tag];
    for seed in 0..200 {
        let (mut rng, mut jobs) = (Rng::new(seed), empty());
        let missed = [(); 2].map(|()| [Missed::CatchUp, Missed::Skip][rng.below(2) as usize]);
        // The steady clock starts late enough to show every overdue time.
        let (mut now, mut wall, mut ran_through) = (HOUR, NOON, 0);
        jobs.set_wall_clock(at(now), wall);
        let mut ids = [0, 1].map(|tag| jobs.add_cron(at(now), &crons[tag], missed[tag], tag as u32).unwrap());
        let (mut next, mut own_last) = ([0, 1].map(|tag| after(wall, tag)), [0; 2]);
        for _ in 0..500 {
            match rng.below(8) {
                0 => {
                    wall = wall + u64::from(rng.below(12_000)) - 6000;
                    jobs.set_wall_clock(at(now), wall);
                    next = [0, 1].map(|tag| next[tag].min(after(wall.max(ran_through), tag)));
                }
                // To within 15 ms of one of the next few seconds.
                1 | 2 => {
                    let to = after(wall + u64::from(rng.below(3000)), 0) + u64::from(rng.below(30)) - 15;
                    (now, wall) = (now + to.saturating_sub(wall), wall.max(to));
                }
                3 => {
                    let tag = rng.below(2) as usize;
                    assert!(jobs.cancel(ids[tag]));
                    ids[tag] = jobs.add_cron(at(now), &crons[tag], missed[tag], tag as u32).unwrap();
                    next[tag] = after(wall.max(ran_through), tag);
                }
                _ => match jobs.poll_run(at(now)) {
                    None => assert!(next.iter().all(|&next| next > wall), "seed {seed}"),
                    Some(run) => {
                        let (tag, time) = (run.tag as usize, run.due.as_millis() + wall - now);
                        assert!(time == next[tag] && time > own_last[tag] && time < wall + 10, "seed {seed}");
                        own_last[tag] = if missed[tag] == Missed::Skip { time.max(wall) } else { time };
                        (next[tag], ran_through) =
                            (after(own_last[tag], tag), ran_through.max(own_last[tag]));
                    }
                },
            }
            assert_eq!(
                ids.map(|id| jobs.due(id)),
                next.map(|next| Some(at(next + now - wall))),
                "seed {seed}"
            );
        }
    }
}

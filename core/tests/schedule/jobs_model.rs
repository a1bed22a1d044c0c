//! The scheduler against a sorted list.

use tickwire::math::Rng;
use tickwire::schedule::{AddError, JobId, Missed, SchedulerConfig, Trigger};
use tickwire::time::{Duration, Instant};

/// Beat `n` is at `start + n * span / beats` microseconds.
struct Job {
    id: JobId,
    /// Also the order of adding.
    tag: u32,
    start: u64,
    span: u64,
    beats: u64,
    beat: u64,
    count: i32,
    missed: Missed,
}

impl Job {
    fn random(rng: &mut Rng, now: u64, tag: u32) -> (Self, Trigger) {
        // A coarse grid makes ties common.
        let start = (now / 5000 + u64::from(rng.below(20))).saturating_sub(4) * 5000;
        let (period, rate) = (5000 * u64::from(1 + rng.below(9)), 1 + rng.below(300) as u16);
        let (trigger, span, beats) = match rng.below(2) {
            0 => (Trigger::every(Instant::from_micros(start), Duration::from_micros(period)), period, 1),
            _ => (Trigger::hertz(Instant::from_micros(start), rate), 1_000_000, rate.into()),
        };
        let count = [Trigger::FOREVER, 1, 2, 30][rng.below(4) as usize];
        let missed = [Missed::CatchUp, Missed::Skip][rng.below(2) as usize];
        let job = Self { id: JobId::from_bits(0), tag, start, span, beats, beat: 0, count, missed };
        (job, trigger.count(count).missed(missed))
    }

    fn due(&self) -> Instant {
        Instant::from_micros(self.start + self.beat * self.span / self.beats)
    }

    fn run(&mut self, now: Instant) -> (JobId, u32, Instant, bool) {
        let due = self.due();
        self.count -= 1;
        self.beat += 1;
        while self.missed == Missed::Skip && self.due() <= now {
            self.beat += 1;
        }
        (self.id, self.tag, due, self.count == 0)
    }
}

#[test]
fn random_use_agrees_with_a_sorted_list() {
    for seed in 0..200 {
        let mut rng = Rng::new(seed);
        let mut config = SchedulerConfig::new(rng.below(40));
        config.accuracy = Duration::from_millis([0, 1, 10][rng.below(3) as usize]);
        let mut scheduler = crate::scheduler(&config);
        let (mut list, mut handles, mut now) = (Vec::<Job>::new(), vec![JobId::from_bits(0)], Instant::ZERO);
        // The tag at the first run since a poll last gave nothing.
        let mut woke_at = None;
        for tag in 0..2000 {
            match rng.below(20) {
                0..3 => {
                    let (job, trigger) = Job::random(&mut rng, now.as_micros(), tag);
                    let added = scheduler.add(trigger, tag);
                    assert_eq!(added.err(), (list.len() == config.jobs as usize).then_some(AddError::Full));
                    list.extend(added.map(|id| Job { id, ..job }));
                    handles.extend(added);
                }
                3..6 => {
                    let id = handles[handles.len() - 1 - rng.below(handles.len().min(40) as u32) as usize];
                    let job = list.iter().position(|job| job.id == id).map(|index| list.remove(index));
                    assert_eq!(scheduler.due(id), job.as_ref().map(Job::due), "seed {seed}");
                    assert_eq!(scheduler.cancel(id), job.is_some(), "seed {seed}");
                }
                6 => {
                    now += Duration::from_micros(
                        rng.below(if tag % 50 == 0 { 3_000_000 } else { 20_000 }).into(),
                    )
                }
                // On a beat, or a microsecond to either side.
                7 if !list.is_empty() => {
                    let beat = list[rng.below(list.len() as u32) as usize].due();
                    now =
                        now.max(beat + Duration::from_micros(rng.below(3).into()) - Duration::from_micros(1));
                }
                _ => {
                    let first = list.first_mut().filter(|job| {
                        let may_be_early = woke_at.is_none_or(|woke_at| job.tag < woke_at);
                        job.due() <= now || (may_be_early && job.due() < now + config.accuracy)
                    });
                    woke_at = first.as_ref().and(woke_at.or(Some(tag)));
                    let run = scheduler.poll_run(now).map(|run| (run.job, run.tag, run.due, run.is_last));
                    assert_eq!(run, first.map(|job| job.run(now)), "seed {seed}");
                    list.retain(|job| job.count != 0);
                }
            }
            list.sort_by_key(|job| (job.due(), job.tag));
            assert_eq!(scheduler.next_deadline(), list.first().map_or(Instant::MAX, Job::due), "seed {seed}");
            assert_eq!(scheduler.len(), list.len(), "seed {seed}");
        }
    }
}

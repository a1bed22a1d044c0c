//! The only place that reads real time, and that decides when to run the logic and when to draw.

use tickwire::schedule::{JobId, Missed, Scheduler, SchedulerConfig, Trigger};
use tickwire::time::{Duration, Instant};

use crate::error::{Error, Result};

const DRAW_HZ: u16 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    Logic,
    Draw,
}

pub struct Timers {
    epoch: std::time::Instant,
    scheduler: Scheduler<'static>,
    logic: Option<JobId>,
}

impl Timers {
    pub fn start() -> Result<Self> {
        let mut config = SchedulerConfig::new(2);
        // A session that is woken early has nothing to do yet.
        config.accuracy = Duration::ZERO;
        let scheduler = Scheduler::owned(&config).map_err(fault)?;
        Ok(Self { epoch: std::time::Instant::now(), scheduler, logic: None })
    }

    pub fn now(&self) -> Instant {
        Instant::ZERO + self.epoch.elapsed().into()
    }

    /// Pictures keep a fixed beat, and those that were missed are skipped.
    pub fn start_drawing(&mut self) -> Result {
        self.add(Trigger::hertz(Instant::ZERO, DRAW_HZ).missed(Missed::Skip), Timer::Draw).map(drop)
    }

    /// Moves the logic timer. It has no fixed beat, because a session stretches its ticks to keep pace with the relay.
    pub fn set_logic(&mut self, deadline: Instant) -> Result {
        if let Some(job) = self.logic.take() {
            self.scheduler.cancel(job);
        }
        if deadline < Instant::MAX {
            self.logic = Some(self.add(Trigger::once(deadline), Timer::Logic)?);
        }
        Ok(())
    }

    /// The next timer that is due.
    pub fn poll(&mut self, now: Instant) -> Option<Timer> {
        let run = self.scheduler.poll_run(now)?;
        Some(if run.tag == Timer::Draw as u32 { Timer::Draw } else { Timer::Logic })
    }

    /// How long the loop may sleep.
    pub fn until_next(&self) -> std::time::Duration {
        (self.scheduler.next_deadline() - self.now()).into()
    }

    fn add(&mut self, trigger: Trigger, timer: Timer) -> Result<JobId> {
        self.scheduler.add(trigger, timer as u32).map_err(fault)
    }
}

fn fault(cause: impl std::error::Error) -> Error {
    Error::Fault(format!("cannot set a timer: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_draws_once_and_only_the_latest_logic_deadline_counts() {
        let mut timers = Timers::start().unwrap();
        timers.start_drawing().unwrap();
        for millis in [10, 1005] {
            timers.set_logic(Instant::from_millis(millis)).unwrap();
        }
        let mut due =
            |millis| Vec::from_iter(std::iter::from_fn(|| timers.poll(Instant::from_millis(millis))));
        assert_eq!(due(1000), [Timer::Draw]);
        assert_eq!(due(1004), []);
        assert_eq!(due(1017), [Timer::Logic, Timer::Draw]);
    }
}

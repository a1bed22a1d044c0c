//! What the passing of time brings: ticks, rounds of packets, and timeouts.

use super::pace::Target;
use super::{Session, Stage};
use crate::frame_sync::error::{CloseReason, LeaveReason};
use crate::frame_sync::traffic::bump;
use crate::time::{Duration, Instant};

/// Inputs aim to reach the relay this long before it sends, plus the jitter up to `MAX_JITTER`.
const MARGIN: Duration = Duration::from_millis(2);
const MAX_JITTER: Duration = Duration::from_millis(40);
/// The most silence that one round can count, so that our own sleep is not blamed on the relay.
const MAX_ROUND_MICROS: u64 = 250_000;
/// For this long after its last packet, the relay counts as heard.
const HEARD_MICROS: u32 = 1_000_000;
/// How long a leave waits for the relay's word.
const FAREWELL_MICROS: u32 = 3_000_000;
/// How long the log may lag without gaining before the link counts as too slow.
const SLOW_MICROS: u32 = 4_000_000;
const CATCH_UP_PAUSE: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Timers {
    last_round: Instant,
    pub next_round: Instant,
    pub silent_micros: u32,
    leaving_micros: u32,
    /// How long the log has lagged, and by how many frames when that began.
    lagging_micros: u32,
    first_lag: i32,
}

impl Session<'_> {
    /// Lets time pass. Afterwards, drain the requests and then the packets.
    pub fn advance(&mut self, now: Instant) {
        let now = self.clock.read(now);
        if self.closed.is_some() {
            return;
        }
        if let Err(refusal) = self.caller.advance(now) {
            return self.close(CloseReason::Refused(refusal));
        }
        (self.progress.steps_left, self.progress.is_hurried) = (self.step_budget, false);
        self.progress.guessing_to = None;
        if now < self.timers.next_round && now < self.pacer.next_deadline() && !self.pacer.is_seeking() {
            return;
        }

        let (head, ticks) = (self.pacer.head, self.pacer.ticks);
        let time = self.target_time(now);
        if let Some(time) = time {
            let has_whole_log = self.has_whole_log();
            self.pacer.advance(now, &Target { ledger: &self.timeline.ledger, time, has_whole_log });
        }
        if self.pacer.ticks != ticks && self.pacer.head > self.timeline.ledger.sealed + self.prediction() {
            bump(&mut self.pacer.stalls);
        }

        // A round follows each tick, so that inputs leave at once. Without ticks, rounds keep their own time.
        let tick = u64::from(self.pacer.usual_micros);
        let ticked = self.pacer.head != head;
        if ticked {
            self.timers.next_round = self.timers.last_round + Duration::from_micros(tick / 2);
        }
        if now >= self.timers.next_round {
            self.timers.next_round = now + Duration::from_micros(if ticked { tick + tick / 2 } else { tick });
            self.begin_round(now, time);
        }
    }

    /// When to call [`Session::advance`] again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        if self.closed.is_some() {
            return Instant::MAX;
        }
        let now = self.clock.now();
        let mut deadline = self.timers.next_round.min(self.caller.next_deadline());
        if self.has_target() {
            deadline = deadline.min(self.pacer.next_deadline());
        }
        if self.progress.is_hurried {
            deadline = deadline.min(now + CATCH_UP_PAUSE);
        }
        self.clock.to_callers(deadline)
    }

    /// How many frames the game may be ahead of the sealed one.
    pub(super) fn prediction(&self) -> u32 {
        let limit = if self.seats.is_spectator() { 0 } else { self.max_prediction };
        u32::from(limit).min(2 * self.timeline.ledger.shape.window())
    }

    fn has_target(&self) -> bool {
        self.channel.sync.samples() > 0 && self.stage != Stage::Awaiting
    }

    /// The relay's time that this client's frames should follow, once it has both a clock and a log.
    fn target_time(&self, now: Instant) -> Option<Instant> {
        let sync = &self.channel.sync;
        let relay_now = sync.remote_time(now).filter(|_| self.has_target())?;
        let path = Duration::from_micros(sync.best_round_trip().as_micros() / 2)
            + sync.jitter().min(MAX_JITTER)
            + MARGIN;
        // A player runs ahead so that inputs arrive in time; a spectator, behind, so that frames have arrived.
        Some(if self.seats.is_spectator() {
            relay_now - path - Duration::from_micros((2 * self.pacer.usual_micros).into())
        } else {
            relay_now + path
        })
    }

    fn begin_round(&mut self, now: Instant, time: Option<Instant>) {
        let timers = &mut self.timers;
        let elapsed =
            (now - core::mem::replace(&mut timers.last_round, now)).as_micros().min(MAX_ROUND_MICROS) as u32;
        timers.silent_micros = timers.silent_micros.saturating_add(elapsed);
        if self.seats.is_leaving() {
            timers.leaving_micros = timers.leaving_micros.saturating_add(elapsed);
            self.seats.announce_leave(&mut self.channel);
        }
        // A game that updates less often than it ticks is not catching up by stepping what is due.
        let ticks =
            if elapsed < 2 * self.pacer.usual_micros { 1 } else { elapsed / self.pacer.usual_micros.max(1) };
        self.progress.steps_left = self.progress.steps_left.saturating_add(ticks as u16 - 1);
        let ledger = &self.timeline.ledger;
        if timers.leaving_micros > FAREWELL_MICROS {
            return self.close(CloseReason::Left(LeaveReason::Quit));
        } else if timers.silent_micros > ledger.shape.timeout.saturating_mul(self.pacer.usual_micros) {
            return self.close(CloseReason::NoAnswer);
        } else if !self.is_accepted {
            return;
        }
        // A log far ahead of our idea of the relay's clock means that our own clock stood still.
        let doubtful = !self.seats.is_spectator() && ledger.sealed > self.pacer.head + ledger.shape.window();
        self.watch_lag(elapsed, time);
        self.vote();
        self.ask_for_reload();
        self.requests.flush(&mut self.channel);
        self.channel.begin_round(now, ticks, self.timers.silent_micros < HEARD_MICROS, doubtful);
    }

    fn watch_lag(&mut self, elapsed: u32, time: Option<Instant>) {
        let (ledger, timers) = (&self.timeline.ledger, &mut self.timers);
        let is_heard = timers.silent_micros < HEARD_MICROS;
        let lag = time
            .filter(|_| {
                self.pacer.is_seeking() && is_heard && self.stage == Stage::Running && !self.is_blocked
            })
            .map_or(0, |time| {
                ledger.clock.frame_at(time, ledger.shape.tick_hz).up_to(ledger.stop()) - ledger.sealed
            });
        if lag <= 2 * i32::from(ledger.shape.window) {
            timers.lagging_micros = 0;
            return;
        }
        if timers.lagging_micros == 0 {
            timers.first_lag = lag;
        }
        timers.lagging_micros += elapsed;
        if timers.lagging_micros >= SLOW_MICROS {
            timers.lagging_micros = 0;
            self.news.slow_link |= lag >= timers.first_lag.saturating_sub(ledger.shape.window.into());
        }
    }
}

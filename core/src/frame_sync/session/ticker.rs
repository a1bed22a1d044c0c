//! Keeps the game's ticks in step with the relay's clock: it aims the pacer by the lead, and reports how that goes.

use super::config::SessionConfig;
use super::inputs::LocalInputs;
use super::lag::LagWatch;
use super::lead::{Lead, path_micros};
use super::link::Link;
use super::pace::{Pacer, Target};
use super::rollback::{LoadState, Rollback};
use crate::features::DIAGNOSTICS;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::timing::Timing;
use crate::mem::Arena;
use crate::net::bump;
use crate::time::{Estimate, Instant};

pub(super) struct Ticker<'m> {
    pub pacer: Pacer,
    pub lead: Lead<'m>,
    lag: [LagWatch; DIAGNOSTICS as usize],
}

impl<'m> Ticker<'m> {
    pub(super) const fn memory(config: &SessionConfig<'_>) -> usize {
        Lead::memory(config.room.seats)
    }

    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Self {
        Self {
            pacer: Pacer::new(config.room.tick().micros(), config.trim),
            lead: Lead::new(arena, config.room.seats, config.shared_medium),
            lag: core::array::from_fn(|_| LagWatch::default()),
        }
    }

    /// Runs the ticks that are due, and gives the time on the relay's clock that they aim at.
    pub(super) fn run(
        &mut self,
        now: Instant,
        (link, rollback, inputs): (&Link<'_>, &Rollback<'_>, &LocalInputs<'_>),
        is_host_lost: bool,
    ) -> Option<Instant> {
        let (room, ticks) = (rollback.room(), self.pacer.ticks);
        let (params, clock) = (&room.params, link.clock());
        let lead = self.game_lead_micros(clock, params, inputs);
        let horizon = if is_host_lost {
            // Inputs for frames that a new host may never reach would only make everyone wait for its clock.
            0
        } else if params.waits_for_late && !inputs.is_spectator() {
            // Neither term is more than a window.
            params.frames_in((lead + path_micros(clock)).max(0) as u32) + params.grace_frames()
        } else {
            2 * params.window()
        };
        let time = link.relay_time(now, lead)?;
        self.pacer.advance(&Target { room, time, horizon, has_whole_log: link.has_whole_log() });
        if self.pacer.ticks != ticks && rollback.reach(self.pacer.head) < self.pacer.head {
            bump(&mut self.pacer.stalls);
        }
        Some(time)
    }

    /// How far the game should be ahead of the relay's clock.
    fn game_lead_micros(&self, clock: &Estimate, params: &RoomParams, inputs: &LocalInputs<'_>) -> i32 {
        let tick = params.tick.micros() as i32;
        if inputs.is_spectator() {
            // Behind, so that frames have arrived.
            return -path_micros(clock) - 2 * tick;
        }
        // Inputs leave at the same time whatever the delay, so it spares the player who takes it.
        self.lead.input_micros(clock, params) - inputs.delay.frames(params.window()) as i32 * tick
    }

    pub(super) fn timing(&self, clock: &Estimate, params: &RoomParams, inputs: &LocalInputs<'_>) -> Timing {
        let game_lead = self.game_lead_micros(clock, params, inputs).saturating_sub(self.pacer.gap_micros);
        self.lead.own(clock, params, game_lead)
    }

    /// Reports this client's timing, and lets an automatic delay follow the others'. `direct_micros` gives a seat's
    /// transit time on a direct path.
    pub(super) fn share_timing(
        &mut self,
        (micros, is_live): (u32, bool),
        (link, params, inputs): (&mut Link<'_>, &RoomParams, &mut LocalInputs<'_>),
        direct_micros: impl Fn(u8) -> Option<i32>,
    ) {
        let is_due = self.lead.timings.first_mut().is_some_and(|timings| timings.is_report_due(micros));
        if !is_due && !inputs.delay.is_automatic() {
            return;
        }
        let own = self.timing(link.clock(), params, inputs);
        let Some(timings) = self.lead.timings.first_mut() else { return };
        if is_due {
            timings.report(own, link);
        }
        if inputs.delay.is_automatic() {
            let elapsed = (!self.pacer.is_seeking() && is_live).then_some(micros);
            inputs.delay.follow(timings.lag_micros(own, direct_micros), self.pacer.usual_micros, elapsed);
        }
    }

    /// Says whether to report a slow link. `time` is what [`Ticker::run`] gave, unless the session holds up the log itself.
    pub(super) fn watch_lag(
        &mut self,
        micros: u32,
        time: Option<Instant>,
        link: &Link<'_>,
        rollback: &Rollback<'_>,
    ) -> bool {
        let (Some(watch), room) = (self.lag.first_mut(), rollback.room()) else { return false };
        let waits_for_log = self.pacer.is_seeking()
            && link.client.connection.is_heard()
            && matches!(rollback.load_state(), LoadState::Running)
            && !(room.params.waits_for_late && link.has_whole_log());
        let due = time
            .filter(|_| waits_for_log)
            .map(|time| room.clock.frame_at(time, room.params.tick).up_to(room.stop()));
        watch.observe(due.map_or(0, |due| due - room.complete), room.params.window, micros)
    }
}

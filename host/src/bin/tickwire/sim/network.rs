//! What a plan is played on, and the kind with a relay that stays.

use tickwire::frame_sync::{Entry, Frame, RelayEvent, Session};
use tickwire::sim::{AirStats, LinkProfile, Sim};
use tickwire::time::{Duration, Instant};

use super::bot::Player;
use super::plan::Plan;
use crate::failure::{Failure, Result};

/// One player's machine.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub session: &'a Session<'static>,
    pub player: &'a Player,
    pub is_off: bool,
}

pub trait Network: Sized {
    /// One without players, which will end on the plan's last frame and hands `recorder` its log.
    fn new(plan: &Plan<'_>, recorder: impl FnMut(Entry<'_>) + 'static) -> Result<Self>;

    /// Starts the next player.
    fn add(&mut self, plan: &Plan<'_>) -> Result<()>;

    fn machines(&self) -> impl Iterator<Item = Machine<'_>>;

    fn now(&self) -> Instant;

    /// The relay's frame; `None` while no relay runs the room.
    fn frame(&self) -> Option<Frame>;

    fn is_over(&self) -> bool;

    fn run_until(&mut self, limit: Duration, done: impl FnMut(&Self) -> bool);

    /// The relay's events since the last call. The players' are dropped.
    fn take_events(&mut self) -> Vec<(Instant, RelayEvent)>;

    fn freeze(&mut self, player: usize, span: Duration);

    fn set_link(&mut self, player: usize, link: LinkProfile);

    /// Switches off the player who runs the relay, if one does.
    fn kill_host(&mut self) {}

    /// For each host that was killed, how long it took until play went on, if it has.
    fn handovers(&self) -> Vec<Option<Duration>> {
        Vec::new()
    }

    fn air(&self) -> Option<AirStats> {
        None
    }
}

impl Network for Sim<Player> {
    fn new(plan: &Plan<'_>, recorder: impl FnMut(Entry<'_>) + 'static) -> Result<Self> {
        let mut sim = Self::new(&plan.relay(), plan.args.seed).map_err(Failure::input)?;
        sim.direct = plan.direct_link();
        sim.relay.end_at(Frame(plan.frames)).map_err(Failure::input)?;
        sim.record(recorder);
        Ok(sim)
    }

    fn add(&mut self, plan: &Plan<'_>) -> Result<()> {
        let player = self.clients.len();
        // A host has nothing between it and the relay, and shares its clock.
        let (link, drift_ppm) = if plan.args.network.host && player == 0 {
            (LinkProfile::default(), 0)
        } else {
            (plan.link(player), plan.drift_ppm(player))
        };
        self.add(&plan.session(), link, Player::new(plan, player)).map_err(Failure::input)?;
        self.clients[player].set_drift(drift_ppm);
        Ok(())
    }

    fn machines(&self) -> impl Iterator<Item = Machine<'_>> {
        self.clients.iter().map(|it| Machine { session: &it.session, player: &it.game, is_off: false })
    }

    fn now(&self) -> Instant {
        self.now()
    }

    fn frame(&self) -> Option<Frame> {
        Some(self.relay.frame())
    }

    fn is_over(&self) -> bool {
        self.relay.is_over()
    }

    fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) {
        self.run_until(limit, |sim| done(sim));
    }

    fn take_events(&mut self) -> Vec<(Instant, RelayEvent)> {
        self.clients.iter_mut().for_each(|client| client.events.clear());
        std::mem::take(&mut self.events)
    }

    fn freeze(&mut self, player: usize, span: Duration) {
        self.clients[player].freeze(span);
    }

    fn set_link(&mut self, player: usize, link: LinkProfile) {
        self.clients[player].set_link(link);
    }
}

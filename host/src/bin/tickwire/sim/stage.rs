//! Playing a plan: the lobby, the match with its incidents, and the wait for the last player.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use tickwire::frame_sync::{Ending, Frame, RelayEvent, Status};
use tickwire::sim::{Client, Sim};
use tickwire::time::Duration;

use super::args::Freeze;
use super::bot::Player;
use super::chronicle::Chronicle;
use super::gauges::Gauges;
use super::outcome::{Desyncs, Outcome};
use super::plan::Plan;
use super::prediction::Predictions;
use crate::destination::Destination;
use crate::failure::{Failure, Result};

/// Events are drained, and progress shown, after at most this much virtual time.
const SLICE: Duration = Duration::from_secs(2);
/// How long anything may take beyond what the plan explains.
const PATIENCE: Duration = Duration::from_secs(120);

enum Cue {
    Trace,
    Join,
    Freeze(Freeze),
}

pub struct Stage<'a> {
    plan: &'a Plan<'a>,
    sim: Sim<Player>,
    chronicle: Rc<RefCell<Chronicle>>,
    cues: VecDeque<(Frame, Cue)>,
    predictions: Predictions,
    desyncs: Desyncs,
    ending: Option<Ending>,
}

impl<'a> Stage<'a> {
    pub fn new(plan: &'a Plan<'a>, record: Option<Destination>) -> Result<Self> {
        let mut sim = Sim::new(&plan.relay(), plan.args.seed).map_err(Failure::input)?;
        sim.direct = plan.direct_link();
        sim.relay.end_at(Frame(plan.frames)).map_err(Failure::input)?;
        let chronicle = Rc::new(RefCell::new(Chronicle::new(&plan.room(), record)?));
        let follower = chronicle.clone();
        sim.record(move |entry| follower.borrow_mut().follow(entry));
        let mut stage = Self {
            plan,
            sim,
            chronicle,
            cues: cues(plan),
            predictions: Predictions::new(plan.seats()),
            desyncs: Desyncs::default(),
            ending: None,
        };
        (0..plan.players).try_for_each(|_| stage.add_player())?;
        Ok(stage)
    }

    fn add_player(&mut self) -> Result<()> {
        let (plan, player) = (self.plan, self.sim.clients.len());
        self.sim
            .add(&plan.session(), plan.link(player), Player::new(plan, player))
            .map_err(Failure::input)?;
        self.sim.clients[player].set_drift(plan.drift_ppm(player));
        Ok(())
    }

    pub fn play(
        &mut self,
        mut gauges: Option<&mut Gauges>,
        mut progress: impl FnMut(Frame),
    ) -> Result<Outcome> {
        // A room that waits for late players stands still while one is silent.
        let patience = PATIENCE + self.plan.silence();
        let mut deadline = self.sim.now() + patience;
        while !self.sim.relay.is_over() && self.sim.now() < deadline {
            let before = self.sim.relay.frame();
            let next_cue = self.cues.front().map_or(Frame(self.plan.frames + 1), |(frame, _)| *frame);
            let stop = if gauges.is_some() { before + 1 } else { next_cue };
            self.sim.run_until(SLICE.min(deadline - self.sim.now()), |sim| {
                self.predictions.sample(&sim.clients);
                sim.relay.frame() >= stop || sim.relay.is_over()
            });
            self.take_events();
            self.chronicle.borrow().check()?;
            let frame = self.sim.relay.frame();
            while let Some((_, cue)) = self.cues.pop_front_if(|(due, _)| *due <= frame) {
                self.act(cue)?;
            }
            if frame > before {
                deadline = self.sim.now() + patience;
                gauges.iter_mut().for_each(|gauges| gauges.sample(frame, &self.sim.clients));
                progress(frame);
            }
        }
        if self.sim.relay.is_over() {
            self.wait_for_players();
        }
        let mut chronicle = self.chronicle.borrow_mut();
        chronicle.close()?;
        Ok(Outcome::new(
            self.plan,
            &self.sim.clients,
            &chronicle,
            &self.predictions,
            self.desyncs.count,
            self.ending,
        ))
    }

    fn act(&mut self, cue: Cue) -> Result<()> {
        match cue {
            Cue::Join => self.add_player()?,
            Cue::Freeze(Freeze { player, millis, .. }) => {
                self.sim.clients[player].freeze(Duration::from_millis(millis.into()));
            }
            Cue::Trace => {
                let mut link = self.plan.link(0);
                link.trace = self.plan.trace.as_ref().and_then(|trace| trace.starting_at(self.sim.now()));
                self.sim.clients[0].set_link(link);
            }
        }
        Ok(())
    }

    /// Lets the frozen, the distant and the outvoted reach the end too.
    fn wait_for_players(&mut self) {
        let limit = self.plan.silence() + self.plan.transfer_time() + PATIENCE;
        self.sim.run_until(limit, |sim| {
            self.predictions.sample(&sim.clients);
            sim.clients.iter().all(is_done)
        });
        self.take_events();
    }

    fn take_events(&mut self) {
        self.sim.clients.iter_mut().for_each(|client| client.events.clear());
        for (_, event) in self.sim.events.drain(..) {
            match event {
                RelayEvent::Desync { frame, .. } => self.desyncs.note(frame),
                RelayEvent::Ended(ending) => self.ending = Some(ending),
                _ => {}
            }
        }
    }
}

fn cues(plan: &Plan<'_>) -> VecDeque<(Frame, Cue)> {
    let trace = plan.trace.iter().map(|_| (0, Cue::Trace));
    let join = plan.args.join_at.map(|frame| (frame, Cue::Join));
    let freezes = plan.args.freeze.iter().map(|&freeze| (freeze.frame, Cue::Freeze(freeze)));
    // The relay is at frame 0 all through the lobby, so only frame 1 shows that play has begun.
    let mut cues: Vec<_> =
        trace.chain(join).chain(freezes).map(|(at, cue)| (Frame(at.max(1)), cue)).collect();
    cues.sort_by_key(|(frame, _)| frame.0);
    cues.into()
}

fn is_done(client: &Client<Player>) -> bool {
    matches!(client.session.status(), Status::Ended(_) | Status::Closed(_))
}

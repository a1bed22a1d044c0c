//! Playing a plan: the lobby, the match with its incidents, and the wait for the last player.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use tickwire::frame_sync::{Ending, Frame, RelayEvent, Status};
use tickwire::time::Duration;

use super::args::Freeze;
use super::chronicle::Chronicle;
use super::gauges::Gauges;
use super::network::{Machine, Network};
use super::outcome::{Desyncs, Outcome};
use super::plan::Plan;
use super::prediction::Predictions;
use crate::destination::Destination;
use crate::failure::Result;

/// Events are drained, and progress shown, after at most this much virtual time.
const SLICE: Duration = Duration::from_secs(2);
/// How long anything may take beyond what the plan explains.
const PATIENCE: Duration = Duration::from_secs(120);

enum Cue {
    Trace,
    Join,
    Freeze(Freeze),
    KillHost,
}

pub struct Stage<'a, N> {
    plan: &'a Plan<'a>,
    network: N,
    chronicle: Rc<RefCell<Chronicle>>,
    cues: VecDeque<(Frame, Cue)>,
    predictions: Predictions,
    desyncs: Desyncs,
    ending: Option<Ending>,
}

impl<'a, N: Network> Stage<'a, N> {
    pub fn new(plan: &'a Plan<'a>, record: Option<Destination>) -> Result<Self> {
        let chronicle = Rc::new(RefCell::new(Chronicle::new(&plan.room(), record)?));
        let follower = chronicle.clone();
        let mut network = N::new(plan, move |entry| follower.borrow_mut().follow(entry))?;
        (0..plan.players).try_for_each(|_| network.add(plan))?;
        Ok(Self {
            plan,
            network,
            chronicle,
            cues: cues(plan),
            predictions: Predictions::new(plan.seats()),
            desyncs: Desyncs::default(),
            ending: None,
        })
    }

    pub fn play(
        mut self,
        mut gauges: Option<&mut Gauges>,
        mut progress: impl FnMut(Frame),
    ) -> Result<Outcome> {
        // A room that waits for late players stands still while one is silent, and so does a lone guest.
        let patience = PATIENCE + self.plan.silence();
        let (mut deadline, mut reached) = (self.network.now() + patience, Frame(0));
        while !self.network.is_over() && self.network.now() < deadline {
            let next_cue = self.cues.front().map_or(Frame(self.plan.frames + 1), |(frame, _)| *frame);
            let stop = if gauges.is_some() { next_cue.min(reached + 1) } else { next_cue };
            self.network.run_until(SLICE.min(deadline - self.network.now()), |network| {
                self.predictions.sample(network.machines());
                has_reached(network, stop) || network.is_over()
            });
            self.take_events();
            self.chronicle.borrow().check()?;
            let frame = self.network.frame();
            while let Some((_, cue)) = self.cues.pop_front_if(|(due, _)| has_reached(&self.network, *due)) {
                self.act(cue)?;
            }
            if let Some(frame) = frame.filter(|&frame| frame > reached) {
                (deadline, reached) = (self.network.now() + patience, frame);
                gauges.iter_mut().for_each(|gauges| gauges.sample(frame, self.network.machines()));
                progress(frame);
            }
        }
        if self.network.is_over() {
            self.wait_for_players();
        }
        let mut chronicle = self.chronicle.borrow_mut();
        chronicle.close()?;
        Ok(Outcome::new(
            self.plan,
            &self.network,
            &chronicle,
            &self.predictions,
            self.desyncs.count,
            self.ending,
        ))
    }

    fn act(&mut self, cue: Cue) -> Result<()> {
        match cue {
            Cue::Join => self.network.add(self.plan)?,
            Cue::Freeze(Freeze { player, millis, .. }) => {
                self.network.freeze(player, Duration::from_millis(millis.into()));
            }
            Cue::Trace => {
                let mut link = self.plan.link(0);
                link.trace = self.plan.trace.as_ref().and_then(|trace| trace.starting_at(self.network.now()));
                self.network.set_link(0, link);
            }
            Cue::KillHost => self.network.kill_host(),
        }
        Ok(())
    }

    /// Lets the frozen, the distant and the outvoted reach the end too.
    fn wait_for_players(&mut self) {
        let limit = self.plan.silence() + self.plan.transfer_time() + PATIENCE;
        self.network.run_until(limit, |network| {
            self.predictions.sample(network.machines());
            network.machines().all(is_done) && self.chronicle.borrow().has_ended
        });
        self.take_events();
    }

    fn take_events(&mut self) {
        for (_, event) in self.network.take_events() {
            match event {
                RelayEvent::Desync { frame, .. } => self.desyncs.note(frame),
                RelayEvent::Ended(ending) => self.ending = Some(ending),
                _ => {}
            }
        }
    }
}

/// While the room has no host it is at no frame, so a cue waits for the next.
fn has_reached(network: &impl Network, frame: Frame) -> bool {
    network.frame().is_some_and(|at| at >= frame)
}

fn cues(plan: &Plan<'_>) -> VecDeque<(Frame, Cue)> {
    let trace = plan.trace.iter().map(|_| (0, Cue::Trace));
    let join = plan.args.join_at.map(|frame| (frame, Cue::Join));
    let freezes = plan.args.freeze.iter().map(|&freeze| (freeze.frame, Cue::Freeze(freeze)));
    let kills = plan.args.kill_host.iter().map(|&frame| (frame, Cue::KillHost));
    // The relay is at frame 0 all through the lobby, so only frame 1 shows that play has begun.
    let mut cues: Vec<_> =
        trace.chain(kills).chain(join).chain(freezes).map(|(at, cue)| (Frame(at.max(1)), cue)).collect();
    cues.sort_by_key(|(frame, _)| frame.0);
    cues.into()
}

fn is_done(machine: Machine<'_>) -> bool {
    machine.is_off || matches!(machine.session.status(), Status::Ended(_) | Status::Closed(_))
}

//! Playing a plan: the lobby, the match with its incidents, and the wait for the last player.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use tickwire::frame_sync::{Ending, Frame, RelayEvent, Status};
use tickwire::time::Duration;

use super::args::Freeze;
use super::gauges::Gauges;
use super::match_log::MatchLog;
use super::network::{Machine, Network};
use super::outcome::{Desyncs, Outcome};
use super::plan::Plan;
use super::prediction::Predictions;
use crate::destination::Destination;
use crate::failure::Result;

/// Events are drained, and progress shown, after at most this much virtual time.
const SLICE: Duration = Duration::from_secs(2);
/// How long anything may take beyond what the plan explains.
const GRACE_TIME: Duration = Duration::from_secs(120);

enum Incident {
    Trace,
    Join,
    Freeze(Freeze),
    KillHost,
}

pub struct Runner<'a, N> {
    plan: &'a Plan<'a>,
    network: N,
    match_log: Rc<RefCell<MatchLog>>,
    incidents: VecDeque<(Frame, Incident)>,
    predictions: Predictions,
    desyncs: Desyncs,
    ending: Option<Ending>,
}

impl<'a, N: Network> Runner<'a, N> {
    pub fn new(plan: &'a Plan<'a>, record: Option<Destination>) -> Result<Self> {
        let match_log = Rc::new(RefCell::new(MatchLog::new(&plan.room(), record)?));
        let follower = match_log.clone();
        let mut network = N::new(plan, move |entry| follower.borrow_mut().follow(entry))?;
        (0..plan.players).try_for_each(|_| network.add(plan))?;
        Ok(Self {
            plan,
            network,
            match_log,
            incidents: incidents(plan),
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
        let timeout = GRACE_TIME + self.plan.silence();
        let (mut deadline, mut reached) = (self.network.now() + timeout, Frame(0));
        while !self.network.is_over() && self.network.now() < deadline {
            let next_incident =
                self.incidents.front().map_or(Frame(self.plan.frames + 1), |(frame, _)| *frame);
            let stop = if gauges.is_some() { next_incident.min(reached + 1) } else { next_incident };
            self.network.run_until(SLICE.min(deadline - self.network.now()), |network| {
                self.predictions.sample(network.machines());
                has_reached(network, stop) || network.is_over()
            });
            self.take_events();
            self.match_log.borrow().check()?;
            let frame = self.network.frame();
            while let Some((_, incident)) =
                self.incidents.pop_front_if(|(due, _)| has_reached(&self.network, *due))
            {
                self.act(incident)?;
            }
            if let Some(frame) = frame.filter(|&frame| frame > reached) {
                (deadline, reached) = (self.network.now() + timeout, frame);
                gauges.iter_mut().for_each(|gauges| gauges.sample(frame, self.network.machines()));
                progress(frame);
            }
        }
        if self.network.is_over() {
            self.wait_for_players();
        }
        let mut match_log = self.match_log.borrow_mut();
        match_log.close()?;
        Ok(Outcome::new(
            self.plan,
            &self.network,
            &match_log,
            &self.predictions,
            self.desyncs.count,
            self.ending,
        ))
    }

    fn act(&mut self, incident: Incident) -> Result<()> {
        match incident {
            Incident::Join => self.network.add(self.plan)?,
            Incident::Freeze(Freeze { player, millis, .. }) => {
                self.network.freeze(player, Duration::from_millis(millis.into()));
            }
            Incident::Trace => {
                let mut link = self.plan.link(0);
                link.trace = self.plan.trace.as_ref().and_then(|trace| trace.starting_at(self.network.now()));
                self.network.set_link(0, link);
            }
            Incident::KillHost => self.network.kill_host(),
        }
        Ok(())
    }

    /// Lets the frozen, the distant and the outvoted reach the end too.
    fn wait_for_players(&mut self) {
        let limit = self.plan.silence() + self.plan.transfer_time() + GRACE_TIME;
        self.network.run_until(limit, |network| {
            self.predictions.sample(network.machines());
            network.machines().all(is_done) && self.match_log.borrow().has_ended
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

/// While the room has no host it is at no frame, so an incident waits for the next.
fn has_reached(network: &impl Network, frame: Frame) -> bool {
    network.frame().is_some_and(|at| at >= frame)
}

fn incidents(plan: &Plan<'_>) -> VecDeque<(Frame, Incident)> {
    let trace = plan.trace.iter().map(|_| (0, Incident::Trace));
    let join = plan.args.join_at.map(|frame| (frame, Incident::Join));
    let freezes = plan.args.freeze.iter().map(|&freeze| (freeze.frame, Incident::Freeze(freeze)));
    let kills = plan.args.kill_host.iter().map(|&frame| (frame, Incident::KillHost));
    // The relay is at frame 0 all through the lobby, so only frame 1 shows that play has begun.
    let mut incidents: Vec<_> = trace
        .chain(kills)
        .chain(join)
        .chain(freezes)
        .map(|(at, incident)| (Frame(at.max(1)), incident))
        .collect();
    incidents.sort_by_key(|(frame, _)| frame.0);
    incidents.into()
}

fn is_done(machine: Machine<'_>) -> bool {
    machine.is_off || matches!(machine.session.status(), Status::Ended(_) | Status::Closed(_))
}

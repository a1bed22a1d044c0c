//! Four bots and a relay on virtual time.

use planes_rules::{ROOM, SEATS, TICK_HZ};
use terminal_ui::error::{Error, Result};
use terminal_ui::impairment::Impairment;
use tickwire::frame_sync::{Ending, Frame, RelayConfig, SessionConfig, Status};
use tickwire::sim::{Client, Sim};
use tickwire::time::Duration;

use super::Report;
use crate::cli::{Args, HEADLESS_FRAMES};
use crate::game::{Dogfight, own_seat};
use crate::recorder::Recorder;

const USUAL_NETWORK: Impairment = Impairment { lag_ms: 50, loss_percent: 5.0 };
/// How long joining and ending may take.
const TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Outcome<'a> {
    pub game: &'a Dogfight,
    pub network: Impairment,
    pub ending: Ending,
    pub rollbacks: [u32; SEATS],
    pub all_agree: bool,
}

pub fn simulate(args: &Args, report: Report) -> Result {
    let network = USUAL_NETWORK.with_flags(args.lag_ms, args.loss);
    let mut sim = Sim::new(&RelayConfig::new(ROOM), args.seed)?;
    sim.audit(Dogfight::new(None));
    let mut recorder = args.record.as_deref().map(Recorder::create).transpose()?;
    for _ in 0..SEATS {
        let mut config = SessionConfig::new(ROOM);
        config.record = recorder.is_some();
        sim.add(&config, network.link(), Dogfight::new(recorder.take()))?;
    }

    let ending = play(&mut sim, args.frames.unwrap_or(HEADLESS_FRAMES));
    sim.clients[0].game.close_recording()?;
    let ending = ending?;

    let mut rollbacks = [0; SEATS];
    for Client { session, .. } in &sim.clients {
        if let Some(seat) = own_seat(session) {
            rollbacks[seat] = session.stats().rollbacks;
        }
    }
    // The audit has compared every confirmed state with a plain run of the relay's log.
    let all_agree = ending.digest.is_some() && sim.clients.iter().all(|it| it.findings.wrong.is_empty());
    report.simulation(&Outcome { game: &sim.clients[0].game, network, ending, rollbacks, all_agree })?;
    if all_agree { Ok(()) } else { Err(Error::Fault("the bots' states differ".into())) }
}

fn play(sim: &mut Sim<Dogfight>, frames: u32) -> Result<Ending> {
    run_until_all(sim, TIMEOUT, |status| status == Status::Playing)?;
    sim.relay
        .end_at(Frame(frames))
        .map_err(|error| Error::Fault(format!("cannot end the match: {error}")))?;
    let length = Duration::from_secs((frames / TICK_HZ).into());
    run_until_all(sim, length + TIMEOUT, |status| matches!(status, Status::Ended(_)))?;
    let Status::Ended(ending) = sim.clients[0].session.status() else { unreachable!("all have ended") };
    Ok(ending)
}

fn run_until_all(sim: &mut Sim<Dogfight>, limit: Duration, is_there: impl Fn(Status) -> bool) -> Result {
    let is_done = sim.run_until(limit, |sim| {
        for Client { session, game, .. } in &mut sim.clients {
            game.feed.confirm(session.confirmed_frame());
        }
        sim.clients.iter().all(|client| is_there(client.session.status()))
    });
    if is_done { Ok(()) } else { Err(Error::Fault("the network is too bad for the bots to finish".into())) }
}

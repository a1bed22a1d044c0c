//! Bots play a script in the library's simulator, which records the relay's log as `tickwire sim` does.

use std::cell::Cell;
use std::rc::Rc;

use tickwire::frame_sync::{
    Entry, Frame, Game, RelayConfig, Session, SessionConfig, Start, StateError, Status, Step,
};
use tickwire::net::Security;
use tickwire::sim::{Bot, LinkProfile, Sim};
use tickwire::time::Duration;
use tickwire_bench::arguments::Arguments;
use tickwire_bench::frame_sync::{Mixer, Script};
use tickwire_bench::meter::{measure, report};

use crate::frame_sync::{Player, room_config, set_input, time_limit};

pub fn run(arguments: &mut Arguments) {
    let script = Script::new(arguments);
    let mut config = SessionConfig::new(room_config(&script));
    config.security = Security::Plain;
    let mut sim = Sim::new(&RelayConfig::new(config.room), 1).expect("the settings are valid");
    sim.relay.end_at(Frame(script.frames)).expect("it has not ended");
    let logged = Rc::new(Cell::new(0));
    let counter = logged.clone();
    sim.record(move |entry| counter.update(|steps| steps + u32::from(matches!(entry, Entry::Step(_)))));
    for _ in 0..script.players {
        let link = LinkProfile::with_delay(Duration::from_micros(script.delay_micros / 2));
        sim.add(&config, link, Scripted(Player(Mixer::new(&script)), &script)).expect("so are these");
    }

    let limit = Duration::from_micros(time_limit(&script));
    measure(|| assert!(sim.run_until(limit, |sim| sim.relay.is_over()), "the game is stuck"));
    assert_eq!(logged.get(), script.frames);
    report("steps", script.verify(sim.clients.iter().map(|client| &client.game.0.0)));
}

struct Scripted<'a>(Player, &'a Script);

impl Game for Scripted<'_> {
    fn start(&mut self, _: Start<'_>) {}

    fn step(&mut self, step: Step<'_>) {
        self.0.step(step);
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        self.0.save(buffer)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.0.load(state)
    }
}

impl Bot for Scripted<'_> {
    fn control(&mut self, session: &mut Session<'_>) {
        if session.status() == Status::Lobby {
            session.set_ready(true).expect("it is in the lobby");
        }
        set_input(session, self.1);
    }
}
